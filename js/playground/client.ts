import type { Reply, Request } from "./worker.js";
import type { Workspace } from "./workspace.js";

export interface Listener {
  progress(loaded: number, total: number): void;
  output(data: Uint8Array): void;
}

/** Calls a method of the worker's Workspace. */
export type Ask = <Method extends keyof Workspace>(
  method: Method,
  ...args: Parameters<Workspace[Method]>
) => Promise<Awaited<ReturnType<Workspace[Method]>>>;

export function startWorker(listener: Listener): Ask {
  const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  const waiting = new Map<number, { resolve(value: never): void; reject(error: Error): void }>();
  let lastID = 0;

  worker.onerror = (event): void => {
    for (const call of waiting.values()) call.reject(new Error(`The shell's worker failed: ${event.message || "its script did not load"}`));
  };
  worker.onmessage = ({ data }: MessageEvent<Reply>): void => {
    if (data.type === "progress") return listener.progress(data.loaded, data.total);
    if (data.type === "output") return listener.output(data.data);
    const call = waiting.get(data.id);
    waiting.delete(data.id);
    if (data.error === undefined) call?.resolve(data.value as never);
    else call?.reject(new Error(data.error));
  };

  return (method, ...args) =>
    new Promise((resolve, reject) => {
      const request: Request = { id: ++lastID, method, args };
      waiting.set(request.id, { resolve, reject });
      worker.postMessage(request);
    });
}
