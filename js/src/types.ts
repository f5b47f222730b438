import type { Files } from "./files.js";

export type Data = string | Uint8Array;

/** Milliseconds, or text such as "30s". */
export type Duration = number | string;

/** A count or a number of bytes, or text such as "64MiB". */
export type Amount = number | string;

/** Data, or a function that gives it when it is first needed. */
export type Content = Data | (() => Data | Promise<Data>);

export interface FileEntry {
  content: Content;
  /** By default, a file is executable if it starts with #!. */
  executable?: boolean;
  /** With this, a function is not called just to learn the file's size. */
  size?: number;
}

/** Files by their relative paths. */
export type FileTree = Record<string, Content | FileEntry>;

/** A further folder, of `files` or in Node of the host's `source`. A commit also writes to a source. */
export interface Mount {
  path: string;
  files?: FileTree;
  source?: string;
  readOnly?: boolean;
}

export interface Network {
  /** What curl, git and a pack's tools may reach: a domain, *.domain or a URL prefix, each after any methods. */
  allow?: string[];
  /** Added to the requests for a destination. Scripts never see them. */
  headers?: { destination: string; name: string; value: string }[];
  /** Those of the allowed destinations that git may also push to. */
  push?: string[];
}

/** What git gets of the host in Node, besides the workspace. */
export interface Git {
  /** The workspace's repository, where that lies outside it. A commit then writes there too. */
  outerRepository?: boolean;
  /** The user's identity, and the other settings that change what is stored. */
  userSettings?: boolean;
}

export interface ShellOptions {
  /** A workspace in memory, by relative path. Changes are measured against it. */
  files?: FileTree;
  /** In Node, a real folder to be the workspace. Only commit writes to it. */
  workspace?: string;
  /** Where the workspace appears: /workspace by default. */
  dir?: string;
  /** Gitignore patterns for what scripts can neither see nor change. */
  ignore?: string[];
  /** In Node, files such as .gitignore whose patterns come before those. */
  ignoreFiles?: string[];
  /** Hides .env, private keys and other credentials. A pattern that starts with ! shows some again. */
  hideSecrets?: boolean;
  readOnly?: boolean;
  mounts?: Mount[];
  env?: Record<string, string>;
  limits?: Limits;
  /** How much to keep of the latest runs, for undo: 32 MiB by default, and none for 0. It is part of a saved shell. */
  history?: Amount;
  policy?: Policy;
  network?: Network;
  git?: Git;
  /** Sends the requests that `network` allows, in place of the global one. Refusing private addresses is then its job. */
  fetch?: typeof fetch;
  commands?: Record<string, Command>;
  /** Tool packs, each the URL of its folder or, in Node, its path. A tool loads when it is first run. */
  packs?: (string | URL)[];
  /** Makes time virtual, and lets the seed decide all randomness. */
  deterministic?: boolean;
  seed?: number;
}

/** Zero takes the default. */
export interface Limits {
  /** Of each run: a minute by default, or negative for none. */
  timeout?: Duration;
  jobLifetime?: Duration;
  memory?: Amount;
  processes?: Amount;
  depth?: Amount;
  steps?: Amount;
  disk?: Amount;
  entries?: Amount;
  descriptors?: Amount;
  output?: Amount;
}

/** The fields of a policy file. */
export interface Policy {
  allow?: string[];
  allowPatterns?: string[];
  block?: string[];
  blockPatterns?: string[];
  blockText?: string[];
  role?: string;
  tiers?: { tier: "read-only" | "standard" | "forbidden"; commands: string; args?: string; reason?: string }[];
  dryRun?: boolean;
  secrets?: string[];
  commonSecrets?: boolean;
  dropEnv?: string[];
  keepEnv?: string[];
}

export interface RunOptions {
  stdin?: Data;
  /** Changes the working folder first, as cd would. */
  cwd?: string;
  /** For this run only. */
  env?: Record<string, string>;
  timeout?: Duration;
  /** Puts standard error in stdout, in the order written. */
  merged?: boolean;
  /** Runs in a subshell, so that only changes to files last. */
  isolated?: boolean;
  /** Says that the output goes to a terminal, so that commands lay it out and colour it. */
  terminal?: TerminalSize;
  signal?: AbortSignal;
  /** Takes output as it is written, in place of the result. If it throws, the run is aborted. */
  onStdout?: (chunk: Uint8Array) => void;
  onStderr?: (chunk: Uint8Array) => void;
}

export interface Result {
  stdout: string;
  stderr: string;
  exitCode: number;
  timedOut: boolean;
  limit?: "time" | "memory" | "depth" | "steps" | "processes";
  truncated: boolean;
  durationMs: number;
  /** This run's. */
  changes: Change[];
  unsupported: string[];
  refusal?: { command: string; kind: string; rule?: string };
  dryRun?: boolean;
}

export interface Change {
  path: string;
  kind: "created" | "modified" | "deleted" | "renamed";
  from?: string;
  dir?: boolean;
}

export interface TerminalSize {
  columns: number;
  rows: number;
}

export interface Completion {
  /** At the cursor, quoted as the word needs. */
  insert: string;
  /** All that the word could become. A folder ends in a slash. */
  choices: string[];
}

export interface DiffOptions {
  /** Only these files, folders and globs. */
  paths?: string[];
  /** For a person to read: control characters are spelled out, and it is no longer a patch. */
  visible?: boolean;
}

export interface Diff {
  /** For git apply. */
  patch: string;
  /** What a patch cannot carry, such as git's commits, and conflicts. */
  notes: string[];
}

export interface CommitReport {
  written: Change[];
  /** Written with someone else's changes too. */
  merged?: string[];
  heldBack?: string[];
  /** Why each of those was held back. */
  reasons?: Record<string, string>;
}

export interface Status {
  /** All of it, for a person to read. */
  text: string;
  files: FileStatus[];
  /** Changes that git ignores, by folder. */
  ignored: { path: string; created: number; modified: number; deleted: number; bytes: number }[];
  /** Commits, refs and settings. */
  git: Record<string, unknown>[];
}

export interface FileStatus extends Change {
  /** Lines. */
  added: number;
  removed: number;
  binary?: boolean;
  merged?: boolean;
  /** Why it would stop the commit. */
  conflict?: string;
  /** Why the commit would leave it pending. */
  heldBack?: string;
  note?: string;
}

export interface HistoryEntry {
  number: number;
  /** As in RFC 3339. */
  time: string;
  script: string;
  exitCode: number;
  /** The first hundred. */
  changes: Change[];
  moreChanges?: number;
  undone?: boolean;
  /** What it changed did not fit the history, so it cannot be undone. */
  tooLarge?: boolean;
}

export interface DirEntry {
  name: string;
  type: "file" | "folder" | "symlink" | "other";
  size: number;
  /** As in RFC 3339. */
  modified: string;
}

/** Returns its exit status, or nothing for 0. If it throws, it prints the message and fails with 1. */
export type Command = (context: CommandContext) => Promise<number | void> | number | void;

export interface CommandContext {
  /** Without the command's name. */
  args: string[];
  env: Record<string, string>;
  cwd: string;
  /** Relative paths start at cwd. */
  files: Files;
  /** Aborted when the command is killed. */
  signal: AbortSignal;
  /** Reads standard input to its end. */
  readBytes(): Promise<Uint8Array>;
  readText(): Promise<string>;
  write(data: Data): Promise<void>;
  writeError(data: Data): Promise<void>;
}

export interface ToolOptions extends ShellOptions {
  dialect?: "vsh" | "ag2" | "gemini" | "ollama" | "local-agent" | "magnitude";
  /** The dialect's own settings. */
  settings?: object;
  /** Offers the model a tool that commits. */
  allowCommit?: boolean;
}

export interface Tool {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
  readOnly: boolean;
}

export interface ToolResult {
  text: string;
  structured: Record<string, unknown> | null;
  isError: boolean;
  /** What read_file found, if that was a picture. */
  image?: { mimeType: string; base64: string };
}

export type Provider = "anthropic" | "openai" | "openai-chat" | "gemini" | "ollama";
