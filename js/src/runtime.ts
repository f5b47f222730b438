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

const longestDelayMs = 2 ** 31 - 1;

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

function ownModule(): URL {
  const url = new URL("./vsh.wasm", import.meta.url);
  // Vite's development server moves a package's code, but not its other files.
  return new URL(url.href.replace("/node_modules/.vite/deps/", "/node_modules/vsh/dist/"));
}

/** Go leaves timers set that it no longer needs, so they must not keep Node running. Each pending call does that. */
function setBackgroundTimeout(callback: () => void, ms: number): unknown {
  const timer = setTimeout(callback, Math.min(ms, longestDelayMs));
  timer.unref?.();
  return timer;
}

async function boot(source: ModuleSource | undefined): Promise<Runtime> {
  const module = await compile(source ?? ownModule());
  const fs = promptFS();
  let runtime: Runtime | undefined;
  const Go = install({
    Object, Array, Uint8Array, Date, TextEncoder, TextDecoder, crypto, performance, engine, readPackFile,
    ...(fs && { fs, process, path: nodeModule("path") }),
    setImmediate: globalThis.setImmediate?.bind(globalThis),
    setTimeout: setBackgroundTimeout,
    ready(start: Runtime["start"], cancel: Runtime["cancel"]): void {
      runtime = { start, cancel, pending: new Set() };
    },
  });
  const go = new Go();
  const exited = go.run(await WebAssembly.instantiate(module, go.importObject));
  if (!runtime) {
    await exited;
    throw new Error("the module is not vsh");
  }
  const started = runtime;
  void exited.then(() => "it exited", messageOf).then((reason) => fail(started, reason));
  return started;
}

function fail(runtime: Runtime, reason: string): void {
  runtime.failure ??= `the WebAssembly module has stopped: ${reason}`;
  for (const request of runtime.pending) request.reject("internal", runtime.failure);
}

let loading: Promise<Runtime> | undefined;
let lastID = 0;

function load(source?: ModuleSource): Promise<Runtime> {
  return (loading ??= boot(source).catch((cause: unknown) => {
    loading = undefined;
    throw new VshError("load_failed", `cannot load vsh.wasm: ${messageOf(cause)}`, { cause });
  }));
}

/** Loads the module from a source of your choice. Without this, the first shell loads the package's own file. */
export async function init(source?: ModuleSource): Promise<void> {
  await load(source);
}

/** Calls a method of the Go object that has the handle. */
export async function call<T>(handle: number, method: string, params: object = {}, extras: Extras = {}): Promise<T> {
  const { data, hooks = {}, signal } = extras;
  check(signal === undefined || signal instanceof AbortSignal, "signal must be an AbortSignal");
  const json = encode(params);
  const runtime = await load(); // which also keeps a hook from re-entering Go
  if (runtime.failure) throw new VshError("internal", runtime.failure);
  const aborted = (): VshError => new VshError("canceled", "the call was aborted", { cause: signal?.reason });
  if (signal?.aborted) throw aborted();
  const id = ++lastID;
  const cancel = (): void => queueMicrotask(() => runtime.cancel(id));
  signal?.addEventListener("abort", cancel);
  return new Promise<T>((resolve, reject) => {
    const keepAlive = setInterval(() => undefined, longestDelayMs);
    const finish = (): void => {
      clearInterval(keepAlive);
      runtime.pending.delete(request);
      signal?.removeEventListener("abort", cancel);
    };
    const request: Request = {
      id, handle, method, params: json, data, hooks,
      resolve(answer) {
        finish();
        resolve((typeof answer === "string" ? JSON.parse(answer) : answer) as T);
      },
      reject(code, message) {
        finish();
        reject(code === "canceled" ? aborted() : new VshError(code, message));
      },
    };
    runtime.pending.add(request);
    try {
      runtime.start(request);
    } catch (thrown) {
      fail(runtime, messageOf(thrown));
    }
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
