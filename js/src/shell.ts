import { startCommand } from "./command.js";
import { check, checkObject, toBytes } from "./error.js";
import { Files } from "./files.js";
import { nodeModule } from "./node.js";
import { packURL } from "./packs.js";
import { call } from "./runtime.js";
import type { Change, Command, CommitReport, Diff, Result, RunOptions, ShellOptions } from "./types.js";

export async function open(method: string, options: ShellOptions, params: object = {}, data?: Uint8Array): Promise<number> {
  checkObject(options, "options");
  const { files = {}, commands = {}, packs = [], ...rest } = options;
  checkObject(files, "files");
  checkObject(commands, "commands");
  check(Array.isArray(packs), "packs must be an array");
  check(rest.workspace === undefined || nodeModule("fs") !== undefined, "a folder can be the workspace only in Node");
  check(rest.workspace !== "", "workspace is empty");
  const functions = new Map(Object.entries(commands));
  for (const [name, command] of functions) check(typeof command === "function", `the command ${name} must be a function`);
  const hooks = {
    contents: Object.entries(files).map(([path, content]) => toBytes(content, `the file ${path}`)),
    command: (name: string, handle: number, description: string) => startCommand(functions.get(name) as Command, handle, description),
  };
  const names = { files: Object.keys(files), commands: [...functions.keys()], packs: packs.map(packURL) };
  return call(0, method, { ...params, options: { ...rest, ...names } }, { data, hooks });
}

/** Keeps its folder, variables, functions, jobs and files from one run to the next. Its runs take turns. */
export class Shell {
  /** Relative paths start at the workspace. */
  readonly files: Files;

  /** Use Shell.create or Shell.load. */
  constructor(private readonly handle: number) {
    this.files = new Files(handle);
  }

  static async create(options: ShellOptions = {}): Promise<Shell> {
    return new Shell(await open("create", options));
  }

  /** Brings back what save returned, here or in Go. The workspace, rules and commands come from the options. */
  static async load(state: Uint8Array, options: ShellOptions = {}): Promise<Shell> {
    check(state instanceof Uint8Array, "state must be a Uint8Array");
    return new Shell(await open("load", options, {}, state));
  }

  async run(script: string, options: RunOptions = {}): Promise<Result> {
    check(typeof script === "string", "script must be a string");
    checkObject(options, "options");
    const { stdin, signal, onStdout, onStderr, ...rest } = options;
    check(signal === undefined || signal instanceof AbortSignal, "signal must be an AbortSignal");
    const stop = new AbortController();
    const guard = (listener: RunOptions["onStdout"]): RunOptions["onStdout"] => {
      check(listener === undefined || typeof listener === "function", "onStdout and onStderr must be functions");
      return listener && ((chunk) => {
        try {
          listener(chunk);
        } catch (thrown) {
          stop.abort(thrown);
        }
      });
    };
    const hooks = { stdout: guard(onStdout), stderr: guard(onStderr) };
    const data = stdin === undefined ? undefined : toBytes(stdin, "stdin");
    const abort = (): void => stop.abort(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    try {
      return await call(this.handle, "run", { ...rest, script }, { data, hooks, signal: stop.signal });
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }

  /** Lists all that is pending in the workspace. */
  changes(): Promise<Change[]> {
    return call(this.handle, "changes");
  }

  diff(): Promise<Diff> {
    return call(this.handle, "diff");
  }

  /** Writes the pending changes to the workspace: all, or those to the paths. */
  commit(...paths: string[]): Promise<CommitReport> {
    return call(this.handle, "commit", { paths });
  }

  async discard(...paths: string[]): Promise<void> {
    await call(this.handle, "discard", { paths });
  }

  /** Returns an independent copy, without jobs. */
  async fork(): Promise<Shell> {
    return new Shell(await call(this.handle, "fork"));
  }

  /** Returns the pending changes, folder, variables and functions, for Shell.load. */
  save(): Promise<Uint8Array> {
    return call(this.handle, "save");
  }

  /** Ends the current run and all jobs, and frees the shell's memory. */
  async close(): Promise<void> {
    await call(this.handle, "close");
  }
}
