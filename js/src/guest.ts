import { messageOf } from "./error.js";

/** What a guest tells wasm/engine_js.go. After a call it stands still until it is resumed. */
export type GuestEvent = { memorySize: number } & (
  | { type: "call"; function: number; args: Uint8Array }
  | { type: "returned" }
  | { type: "trapped" | "failed"; cause: string }
);

/** What Go may do to a guest. It reads and writes only while it serves a call. */
export interface RunningGuest {
  read(address: number, size: number): Uint8Array;
  write(address: number, data: Uint8Array): void;
  /** Answers a call. */
  resume(result: number, call: GuestEvent): void;
  /** Runs an export on a stack of its own, while every other stands still. Not every engine can. */
  startThread?(name: string, argument: number): void;
  /** Ends the guest, and its events. */
  stop(): void;
}

type Entry = (argument?: number) => void;

/** The part of JavaScript Promise Integration that lets a module wait for a promise. */
export interface StackSwitching {
  Suspending: new (wrapped: WebAssembly.ImportValue) => WebAssembly.ImportValue;
  promising(entry: Entry): (argument?: number) => Promise<void>;
}

/** An instance of a module that wasm/internal/instrument has rewritten. */
export class Guest {
  private memory?: WebAssembly.Memory;
  private exports: WebAssembly.Exports = {};

  private memorySize(): number {
    return this.memory?.buffer.byteLength ?? 0;
  }

  /** Returns the last event of a further thread. */
  async runThread(name: string, argument: number, switching: StackSwitching): Promise<GuestEvent> {
    try {
      await switching.promising(this.exports[name] as Entry)(argument);
      return { type: "returned", memorySize: this.memorySize() };
    } catch (thrown) {
      return { type: "trapped", cause: messageOf(thrown), memorySize: this.memorySize() };
    }
  }

  view(address: number, size: number): Uint8Array {
    return new Uint8Array((this.memory as WebAssembly.Memory).buffer, address, size);
  }

  /** Returns the last event. Only with stack switching may ask return a promise. */
  async run(module: WebAssembly.Module, ask: (call: GuestEvent) => number | Promise<number>, switching?: StackSwitching): Promise<GuestEvent> {
    const imports: WebAssembly.Imports = {};
    WebAssembly.Module.imports(module).forEach((wanted, index) => {
      const call = (...values: (number | bigint)[]): number | Promise<number> => {
        const args = BigInt64Array.from(values, (value) => (typeof value === "bigint" ? value : BigInt(value >>> 0)));
        return ask({ type: "call", function: index, args: new Uint8Array(args.buffer), memorySize: this.memorySize() });
      };
      (imports[wanted.module] ??= {})[wanted.name] = switching ? new switching.Suspending(call) : call;
    });
    let type: "failed" | "trapped" = "failed";
    try {
      const { exports } = await WebAssembly.instantiate(module, imports);
      this.memory = exports["vsh.memory"] as WebAssembly.Memory | undefined;
      this.exports = exports;
      type = "trapped";
      for (const entry of [exports["vsh.start"], exports._start]) {
        if (typeof entry === "function") await (switching?.promising(entry as Entry) ?? entry)();
      }
      return { type: "returned", memorySize: this.memorySize() };
    } catch (thrown) {
      return { type, cause: messageOf(thrown), memorySize: this.memorySize() };
    }
  }
}
