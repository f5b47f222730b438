// The program of a thread that threads.ts starts. It runs one guest at a time.
import { parentPort, workerData } from "node:worker_threads";
import { Guest, type GuestEvent } from "./guest.js";
import { type End, receive, send } from "./mailbox.js";

export type Order =
  | { type: "read"; address: number; size: number }
  | { type: "write"; address: number; data: Uint8Array }
  | { type: "resume"; result: number }
  | { type: "stop" };

const end = workerData as End;

async function run(module: WebAssembly.Module): Promise<void> {
  const guest = new Guest();
  let stopped = false;
  const ask = (call: GuestEvent): number => {
    parentPort?.postMessage(call);
    for (;;) {
      const order = receive<Order>(end);
      switch (order.type) {
        case "read":
          send(end, guest.view(order.address, order.size).slice());
          break;
        case "write":
          guest.view(order.address, order.data.length).set(order.data);
          break;
        case "resume":
          return order.result;
        case "stop":
          stopped = true;
          throw new Error("stopped"); // WebAssembly 2.0 cannot catch it
      }
    }
  };
  const last = await guest.run(module, ask);
  if (!stopped) parentPort?.postMessage(last);
}

parentPort?.on("message", run);
