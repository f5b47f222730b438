import { Desk, goTimers } from "./desk.js";
import { engine } from "./engine.js";
import { check, type ErrorCode, messageOf, VshError } from "./error.js";
import { install } from "./go.js";
import { nodeModule, promptFS } from "./node.js";
import { readPackFile } from "./packs.js";

export type ModuleSource = WebAssembly.Module | BufferSource | Response | URL | string;

interface Extras {
  data?: Uint8Array;
  hooks?: object;
  signal?: AbortSignal;
  desk?: Desk;
}

/** What main.go is given for each call. */
interface Request {
  id: number;
  handle: number;
  method: string;
  params: string;
  data: Uint8Array | undefined;
  hooks: object;
  resolve(answer: string | Uint8Array): void;
  reject(code: ErrorCode, message: string): void;
}

interface Runtime {
  start(request: Request): void;
  cancel(id: number): void;
  pending: Set<Request>;
  failure?: string;
}

async function compile(source: ModuleSource): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) return source;
  const fs = nodeModule("fs");
  if (source instanceof URL && source.protocol === "file:" && fs) return compile(await fs.promises.readFile(source));
  if (source instanceof URL || typeof source === "string") return compile(await fetch(source));
  if (ArrayBuffer.isView(source) || source instanceof ArrayBuffer) return WebAssembly.compile(source);
  const response = source as Response;
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

let larger = false;

/** Has the first shell load the module that also has git and curl, if none is loaded yet. */
export function preferLargerModule(): void {
  larger = true;
}

/** A browser must download the module, so it gets the small one unless it needs the other. */
function ownModule(): URL {
  if (!import.meta.url) throw new Error("this runtime cannot read the package's files; import vsh/vsh.wasm, and give it to init");
  const url = larger || nodeModule("fs") ? new URL("./vsh-git.wasm", import.meta.url) : new URL("./vsh.wasm", import.meta.url);
  // Vite's development server moves a package's code, but not its other files.
  return new URL(url.href.replace("/node_modules/.vite/deps/", "/node_modules/vsh/dist/"));
}

/** Instantiates the module, and returns what starts it. That waits for the first call, as a Worker has no timers or randomness before its first request. */
async function boot(source: ModuleSource | undefined): Promise<() => Runtime> {
  const module = await compile(source ?? ownModule());
  const fs = promptFS();
  let runtime: Runtime | undefined;
  const Go = install({
    Object, Array, Uint8Array, Date, TextEncoder, TextDecoder, crypto, performance, engine, readPackFile,
    ...(fs && { fs, process, path: nodeModule("path") }),
    ...goTimers,
    ready(start: Runtime["start"], cancel: Runtime["cancel"]): void {
      runtime = { start, cancel, pending: new Set() };
    },
  });
  const go = new Go();
  const instance = await WebAssembly.instantiate(module, go.importObject);
  if (!("resume" in instance.exports)) throw new Error("the module is not vsh");
  let exited: Promise<void> | undefined;
  return () => {
    exited ??= go.run(instance).then(() => "it exited", messageOf).then((reason) => runtime && fail(runtime, reason));
    if (!runtime) throw new VshError("load_failed", "cannot load vsh.wasm: the module is not vsh");
    return runtime;
  };
}

function fail(runtime: Runtime, reason: string): void {
  runtime.failure ??= `the WebAssembly module has stopped: ${reason}`;
  for (const request of runtime.pending) request.reject("internal", runtime.failure);
}

let loading: Promise<() => Runtime> | undefined;
let loadedFrom: ModuleSource | undefined;
let lastID = 0;

/** The desk of each open shell, by its handle. */
export const desks = new Map<number, Desk>();

function load(source?: ModuleSource): Promise<() => Runtime> {
  if (!loading) loadedFrom = source;
  return (loading ??= boot(source).catch((cause: unknown) => {
    loading = undefined;
    throw new VshError("load_failed", `cannot load vsh.wasm: ${messageOf(cause)}`, { cause });
  }));
}

const identity = (source: ModuleSource | undefined): unknown => (source instanceof URL ? source.href : source);

/** Loads the module from a source of your choice, before the first shell. Without this, that shell loads the package's own file. */
export async function init(source?: ModuleSource): Promise<void> {
  const isOther = source !== undefined && identity(source) !== identity(loadedFrom);
  check(!loading || !isOther, "a module is already loaded; call init once, before the first shell");
  await load(source);
}

/** Calls a method of the Go object that has the handle. */
export async function call<T>(handle: number, method: string, params: object = {}, extras: Extras = {}): Promise<T> {
  const { data, hooks = {}, signal, desk = desks.get(handle) ?? new Desk() } = extras;
  check(signal === undefined || signal instanceof AbortSignal, "signal must be an AbortSignal");
  const json = encode(params);
  const runtime = (await load())(); // the wait also keeps a hook from re-entering Go
  if (runtime.failure) throw new VshError("internal", runtime.failure);
  const aborted = (): VshError => new VshError("canceled", "the call was aborted", { cause: signal?.reason });
  if (signal?.aborted) throw aborted();
  const id = ++lastID;
  const cancel = (): void => queueMicrotask(() => runtime.cancel(id));
  signal?.addEventListener("abort", cancel);
  const leave = desk.attend();
  let request: Request;
  return new Promise<T>((resolve, reject) => {
    request = {
      id, handle, method, params: json, data, hooks,
      resolve: (answer) => resolve((typeof answer === "string" ? JSON.parse(answer) : answer) as T),
      reject: (code, message) => reject(code === "canceled" ? aborted() : new VshError(code, message)),
    };
    runtime.pending.add(request);
    try {
      runtime.start(request);
    } catch (thrown) {
      fail(runtime, messageOf(thrown));
    }
  }).finally(() => {
    leave();
    runtime.pending.delete(request);
    signal?.removeEventListener("abort", cancel);
  });
}

function encode(params: object): string {
  try {
    return JSON.stringify(params, (key, value: unknown) => {
      // JSON would drop these silently, and a limit or a rule with them.
      const lost = typeof value === "function" || (typeof value === "number" && !Number.isFinite(value));
      if (lost) throw new Error(`${key} cannot be ${typeof value === "number" ? value : "a function"}`);
      return value;
    });
  } catch (cause) {
    throw new VshError("bad_request", messageOf(cause), { cause });
  }
}
