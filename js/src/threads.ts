import type * as nodeThreads from "node:worker_threads";
import { messageOf } from "./error.js";
import type { GuestEvent, RunningGuest } from "./guest.js";
import { type End, receive, send } from "./mailbox.js";
import { nodeModule } from "./node.js";
import type { Order } from "./thread.js";

interface Thread {
  worker: nodeThreads.Worker;
  end: End;
}

const program = "./thread.js"; // a name in a variable is left alone by bundlers for the browser
const mostIdle = 2;
const idle: Thread[] = [];

function newThread(): Thread {
  const { MessageChannel, Worker } = nodeModule("worker_threads") as typeof nodeThreads;
  const { port1, port2 } = new MessageChannel();
  const counter = (): Int32Array => new Int32Array(new SharedArrayBuffer(4));
  const end: End = { port: port1, sent: counter(), received: counter() };
  const workerData: End = { port: port2, sent: end.received, received: end.sent };
  const worker = new Worker(new URL(program, import.meta.url), { workerData, transferList: [port2], execArgv: [], resourceLimits: { stackSizeMb: 8 } });
  return { worker, end };
}

/** Runs a guest on one of Node's threads, which blocks while Go serves a call. */
export function startOnThread(module: WebAssembly.Module, report: (event: GuestEvent) => void): RunningGuest {
  const thread = idle.pop() ?? newThread();
  const { worker, end } = thread;
  const order = (message: Order): void => send(end, message);
  let state: "running" | "broken" | GuestEvent["type"] = "running";
  const onEvent = (event: GuestEvent): void => {
    state = event.type;
    report(event);
  };
  const onError = (thrown: unknown): void => {
    state = "broken";
    report({ type: "failed", cause: `its thread failed: ${messageOf(thrown)}`, memorySize: 0 });
  };
  worker.on("message", onEvent).on("error", onError).ref();
  worker.postMessage(module);
  return {
    read(address, size) {
      order({ type: "read", address, size });
      return receive(end);
    },
    write: (address, data) => order({ type: "write", address, data }),
    resume(result) {
      state = "running";
      order({ type: "resume", result });
    },
    stop() {
      worker.off("message", onEvent).off("error", onError).unref();
      if (state === "call") order({ type: "stop" });
      if (state === "running" || state === "broken" || idle.length === mostIdle) void worker.on("error", () => undefined).terminate();
      else idle.push(thread);
    },
  };
}
