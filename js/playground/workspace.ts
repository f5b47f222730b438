import {
  type Completion, type DirEntry, type FileStatus, type HistoryEntry, isComplete, runsTools, Shell, type ShellOptions, type TerminalSize,
} from "../dist/index.js";
import type { Folder } from "./folder.js";
import { sample, sampleRepository, visitor } from "./sample.js";
import { type Rules, type Work, WorkStore } from "./storage.js";

/** What the page shows beside the terminal. */
export interface View {
  cwd: string;
  rules: Rules;
  changes: FileStatus[];
  /** What else is pending, such as git's commits. */
  notes: string[];
  hasWork: boolean;
  history: HistoryEntry[];
  /** Why the work is not in the browser's storage, or "". */
  unsaved: string;
}

const mostOutput = 1 << 20; // more would swamp the page
export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

function whyNoTools(): string {
  if (!import.meta.env.HAS_TOOLBOX) return "This page was built without the tool pack, so it has no Python.";
  return runsTools ? "" : "This browser cannot run Python or the other tools of the pack, as it lacks WebAssembly's promise integration (JSPI).";
}

function optionsFor(files: Folder, rules: Rules): ShellOptions {
  const tools: ShellOptions = import.meta.env.HAS_TOOLBOX
    ? { packs: [new URL("..", location.href)] } // the page's folder
    : { commands: { python3: () => Promise.reject(new Error(whyNoTools())) } };
  const mounts = [{ path: "/sample", files: sample, readOnly: true }];
  return { ...tools, ...rules, files, mounts, env: { ...visitor, TERM: "xterm-256color" } };
}

/** The shell, and the work that is kept of it. It lives in the worker, and the page calls its methods one at a time. */
export class Workspace {
  private shell!: Shell;
  private work: Omit<Work, "state"> = { files: {}, rules: { ignore: [".env"], readOnly: false }, keptPatch: "" };
  private store: WorkStore | undefined;
  private filesAreStored = false;
  private unsaved = "";
  /** Set while the store has work that could not be loaded, which only opening a folder may replace. */
  private sparesStore = false;
  private stopper = new AbortController();

  constructor(private readonly print: (output: Uint8Array) => void) {}

  /** Brings back the stored work, or else opens the sample. It returns what the visitor should know of this browser. */
  async start(): Promise<string> {
    try {
      this.store = await WorkStore.open();
      const stored = await this.store.read();
      if (stored) {
        const { state, ...work } = stored;
        this.shell = await Shell.load(state, optionsFor(work.files, work.rules));
        this.work = work;
        this.filesAreStored = true;
        return whyNoTools();
      }
    } catch (error) {
      this.unsaved = messageOf(error);
    }
    await this.open();
    this.sparesStore = this.unsaved !== "";
    return whyNoTools();
  }

  /** Replaces all by a folder, or by the sample. */
  async open(folder?: Folder): Promise<void> {
    const files = folder ?? (await sampleRepository());
    await this.adopt(await Shell.create(optionsFor(files, this.work.rules)));
    this.work = { ...this.work, files, keptPatch: "" };
    this.filesAreStored = false;
    this.sparesStore = false;
  }

  /** Refuses rules under which a pending change would be lost. */
  async applyRules(rules: Rules): Promise<void> {
    const options = optionsFor(this.work.files, rules);
    await (await Shell.create({ ...options, files: {} })).close(); // so that a faulty rule is told of as such
    const refusal = (why: string): Error => new Error(`${why}. Keep or discard that change first.`);
    const loaded = await Shell.load(await this.shell.save(), options).catch((error: unknown) => Promise.reject(refusal(messageOf(error))));
    const remaining = new Set((await loaded.changes()).map((change) => JSON.stringify(change)));
    const lost = (await this.shell.changes()).find((change) => !remaining.has(JSON.stringify(change)));
    if (lost) {
      await loaded.close();
      throw refusal(`they would hide the pending change to ${lost.path}`);
    }
    await this.adopt(loaded);
    this.work.rules = rules;
  }

  /** Returns a few words on how the script ended. */
  async run(script: string, terminal: TerminalSize): Promise<string> {
    const { signal } = this.stopper;
    let room = mostOutput;
    const onStdout = (data: Uint8Array): void => {
      if (room > 0) this.print(data.slice(0, room));
      room -= data.length;
    };
    try {
      const result = await this.shell.run(script, { signal, terminal, onStdout, merged: true });
      return `Exit ${result.exitCode} in ${Math.round(result.durationMs)} ms${room < 0 ? "; output cut at 1 MiB" : ""}`;
    } catch (error) {
      if (signal.aborted) return "Stopped";
      throw error;
    } finally {
      this.stopper = new AbortController();
    }
  }

  /** Stops the script that is running, or that is about to. */
  stop(): void {
    this.stopper.abort();
  }

  isComplete(text: string): Promise<boolean> {
    this.stopper = new AbortController(); // a stop that came too late for the last script is not for this one
    return isComplete(text);
  }

  complete(line: string): Promise<Completion> {
    return this.shell.complete(line);
  }

  list(folder: string): Promise<DirEntry[]> {
    return this.shell.files.list(folder || ".").catch(() => []);
  }

  has(path: string): Promise<boolean> {
    return this.shell.files.readBytes(path).then(() => true, () => false);
  }

  async showChange(path: string): Promise<string> {
    return (await this.shell.diff({ paths: [path], visible: true })).patch;
  }

  /** Returns all that differs from the folder as it was opened, for git apply. */
  async patch(): Promise<string> {
    return this.work.keptPatch + (await this.shell.diff()).patch;
  }

  async keep(path: string): Promise<void> {
    const { patch } = await this.shell.diff({ paths: [path] });
    const { written, heldBack = [], reasons = {} } = await this.shell.commit(path);
    if (written.length > 0) this.work.keptPatch += patch;
    const [held] = heldBack;
    if (held !== undefined) throw new Error(`${held} stays pending, as ${reasons[held]}.`);
  }

  discard(path: string): Promise<void> {
    return this.shell.discard(path);
  }

  async undo(count: number): Promise<void> {
    await this.shell.undo(count);
  }

  /** Stores the work, and returns what there is to show. */
  async settle(): Promise<View> {
    await this.save();
    const status = await this.shell.status();
    const notes = status.text.split("\n").slice(status.files.length).filter(Boolean);
    const hasWork = status.text !== "" || this.work.keptPatch !== "";
    const [cwd, history] = await Promise.all([this.shell.cwd(), this.shell.history()]);
    return { cwd, rules: this.work.rules, changes: status.files, notes, hasWork, history, unsaved: this.unsaved };
  }

  private async save(): Promise<void> {
    if (!this.store || this.sparesStore) return;
    const { files, ...rest } = this.work;
    try {
      await this.store.write({ ...rest, state: await this.shell.save(), ...(!this.filesAreStored && { files }) });
      this.filesAreStored = true;
      this.unsaved = "";
    } catch (error) {
      this.unsaved = messageOf(error);
    }
  }

  private async adopt(shell: Shell): Promise<void> {
    await (this.shell as Shell | undefined)?.close();
    this.shell = shell;
  }
}
