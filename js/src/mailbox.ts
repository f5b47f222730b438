import type { MessagePort } from "node:worker_threads";
import { nodeModule } from "./node.js";

/** One end of a channel between two of Node's threads. The counters are of messages sent each way. */
export interface End {
  port: MessagePort;
  sent: Int32Array;
  received: Int32Array;
}

export function send(end: End, message: unknown): void {
  end.port.postMessage(message);
  Atomics.add(end.sent, 0, 1);
  Atomics.notify(end.sent, 0);
}

/** Blocks the thread until there is a message. */
export function receive<Message>(end: End): Message {
  for (;;) {
    const count = Atomics.load(end.received, 0);
    const found = nodeModule("worker_threads")?.receiveMessageOnPort(end.port);
    if (found) return found.message as Message;
    Atomics.wait(end.received, 0, count);
  }
}
