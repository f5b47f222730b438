import { Desk } from "./desk.js";
import { check, checkObject, toBytes } from "./error.js";
import { Files } from "./files.js";
import { spellDuration, spellOptions } from "./options.js";
import { call, desks, preferLargerModule } from "./runtime.js";
import type { Change, CommitReport, Completion, Diff, DiffOptions, HistoryEntry, Result, RunOptions, ShellOptions, Status } from "./types.js";

/** Makes a shell or a set of tools in Go, from a saved shell if there is one, and returns its handle. */
export async function open(method: string, options: ShellOptions, more: object = {}, state?: Uint8Array): Promise<number> {
  const desk = new Desk();
  const { params, hooks } = spellOptions(options, desk);
  if (options.network) preferLargerModule();
  const handle = await call<number>(0, method, { ...params, ...more }, { data: state, hooks, desk });
  desks.set(handle, desk);
  return handle;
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
    return new Shell(await open("openShell", options));
  }

  /** Brings back what save returned, here or in Go. The workspace, rules and commands come from the options. */
  static async load(state: Uint8Array, options: ShellOptions = {}): Promise<Shell> {
    check(state instanceof Uint8Array, "state must be a Uint8Array");
    return new Shell(await open("openShell", options, {}, state));
  }

  async run(script: string, options: RunOptions = {}): Promise<Result> {
    check(typeof script === "string", "script must be a string");
    checkObject(options, "options");
    const { stdin, signal, onStdout, onStderr, ...rest } = options;
    check(signal === undefined || signal instanceof AbortSignal, "signal must be an AbortSignal");
    const desk = desks.get(this.handle) ?? new Desk();
    const stop = new AbortController();
    const guard = (listener: RunOptions["onStdout"]): RunOptions["onStdout"] => {
      check(listener === undefined || typeof listener === "function", "onStdout and onStderr must be functions");
      return listener && ((chunk) => desk.post(() => {
        try {
          listener(chunk);
        } catch (thrown) {
          stop.abort(thrown);
        }
      }));
    };
    const hooks = { stdout: guard(onStdout), stderr: guard(onStderr) };
    const data = stdin === undefined ? undefined : toBytes(stdin, "stdin");
    const abort = (): void => stop.abort(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    try {
      const params = { ...rest, script, timeout: spellDuration(rest.timeout) };
      return await call(this.handle, "run", params, { data, hooks, signal: stop.signal });
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }

  /** Lists all that is pending in the workspace. */
  changes(): Promise<Change[]> {
    return call(this.handle, "changes");
  }

  /** Says in short what a commit would do, with the conflicts that it would meet. */
  status(): Promise<Status> {
    return call(this.handle, "status");
  }

  diff(options: DiffOptions = {}): Promise<Diff> {
    return call(this.handle, "diff", options);
  }

  /** Returns the working folder. */
  cwd(): Promise<string> {
    return call(this.handle, "cwd");
  }

  /** Completes the command's name or the path that a line ends in, as Tab does. */
  complete(line: string): Promise<Completion> {
    return call(this.handle, "complete", { line });
  }

  /** Writes the pending changes to the workspace: all, or those to the paths. */
  commit(...paths: string[]): Promise<CommitReport> {
    return call(this.handle, "commit", { paths });
  }

  async discard(...paths: string[]): Promise<void> {
    await call(this.handle, "discard", { paths });
  }

  /** Returns the latest runs, the oldest first. */
  history(): Promise<HistoryEntry[]> {
    return call(this.handle, "history");
  }

  /** Takes back what the last runs that changed files did to them, and returns those runs. What was committed is taken back by a pending change. */
  undo(count = 1): Promise<HistoryEntry[]> {
    return call(this.handle, "undo", { count });
  }

  /** Returns an independent copy, without jobs. */
  async fork(): Promise<Shell> {
    const handle = await call<number>(this.handle, "fork");
    desks.set(handle, desks.get(this.handle) ?? new Desk());
    return new Shell(handle);
  }

  /** Returns the pending changes, folder, variables and functions, and what was committed to `files`, for Shell.load. */
  save(): Promise<Uint8Array> {
    return call(this.handle, "save");
  }

  /** Ends the current run and all jobs, and frees the shell's memory. */
  async close(): Promise<void> {
    await call(this.handle, "close").finally(() => desks.delete(this.handle));
  }
}
