// Runs WASI modules for wasm/engine_js.go. A module's calls are synchronous while the shell may have to wait,
// so each needs a stack of its own: a suspended one where the engine has them, and otherwise a thread's.
import { messageOf } from "./error.js";
import { Guest, type GuestEvent, type RunningGuest, type StackSwitching } from "./guest.js";
import { nodeModule } from "./node.js";
import { startOnThread } from "./threads.js";

type Compiled = { module: WebAssembly.Module; imports: WebAssembly.ModuleImportDescriptor[]; hasStart: boolean } | { failure: string };

const switching = "Suspending" in WebAssembly ? (WebAssembly as unknown as StackSwitching) : undefined;

/** Whether this engine can run the tools of a pack. */
export const runsTools: boolean = switching !== undefined || nodeModule("worker_threads") !== undefined;

async function compile(binary: BufferSource): Promise<Compiled> {
  if (!runsTools) return { failure: "WASI modules need Node, or a browser with WebAssembly's promise integration (JSPI)" };
  try {
    const module = await WebAssembly.compile(binary);
    const hasStart = WebAssembly.Module.exports(module).some(({ name, kind }) => name === "_start" && kind === "function");
    return { module, imports: WebAssembly.Module.imports(module), hasStart };
  } catch (thrown) {
    return { failure: messageOf(thrown) };
  }
}

function startOnStack(module: WebAssembly.Module, report: (event: GuestEvent) => void): RunningGuest {
  const guest = new Guest();
  let stopped = false;
  const waiting = new WeakMap<GuestEvent, (result: number) => void>();
  // A guest that has been stopped is never resumed, and becomes garbage.
  const ask = (event: GuestEvent): Promise<number> =>
    new Promise((resolve) => {
      waiting.set(event, resolve);
      if (!stopped) report(event);
    });
  void guest.run(module, ask, switching).then(ask);
  return {
    read: (address, size) => guest.view(address, size),
    write: (address, data) => guest.view(address, data.length).set(data),
    resume: (result, call) => waiting.get(call)?.(result),
    startThread: (name, argument) => void guest.runThread(name, argument, switching as StackSwitching).then(ask),
    stop: () => (stopped = true),
  };
}

export const engine = {
  compile: (binary: BufferSource, report: (outcome: Compiled) => void): void => void compile(binary).then(report),
  start: switching ? startOnStack : startOnThread,
};
