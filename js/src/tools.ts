import { check, checkObject } from "./error.js";
import { call } from "./runtime.js";
import { open, Shell } from "./shell.js";
import type { Provider, Tool, ToolOptions, ToolResult } from "./types.js";

/** The tools that a model is given, over a shell of their own. */
export class Tools {
  /** For reviewing and committing what the model has done. */
  readonly shell: Shell;

  private constructor(
    private readonly handle: number,
    readonly list: Tool[],
  ) {
    this.shell = new Shell(handle);
  }

  static async create(options: ToolOptions = {}): Promise<Tools> {
    return Tools.open(options);
  }

  /** Goes on from what `shell.save` returned. The workspace, rules and commands come from the options. */
  static async load(state: Uint8Array, options: ToolOptions = {}): Promise<Tools> {
    check(state instanceof Uint8Array, "state must be a Uint8Array");
    return Tools.open(options, state);
  }

  private static async open(options: ToolOptions, state?: Uint8Array): Promise<Tools> {
    checkObject(options, "options");
    const { dialect = "vsh", settings, allowCommit, ...rest } = options;
    const handle = await open("openTools", rest, { dialect, settings, allowCommit }, state);
    return new Tools(handle, await call(handle, "tools"));
  }

  /** Returns what a provider's request lists under "tools". */
  declarations(provider: Provider): Promise<unknown[]> {
    return call(this.handle, "declarations", { name: provider });
  }

  /** A model's mistakes are told in the result, for it to act on. */
  call(name: string, input: unknown, signal?: AbortSignal): Promise<ToolResult> {
    return call(this.handle, "call", { name, arguments: input }, { signal });
  }

  close(): Promise<void> {
    return this.shell.close();
  }
}
