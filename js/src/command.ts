import type { Desk } from "./desk.js";
import { messageOf, toBytes, toText } from "./error.js";
import { Files } from "./files.js";
import { call } from "./runtime.js";
import type { Command, CommandContext, Data } from "./types.js";

/** Runs a command for the process that has the handle, and returns what tells it that it was killed. */
export function startCommand(command: Command, handle: number, description: string, desk: Desk): () => void {
  let kill = (): void => undefined;
  desk.post(() => (kill = start(command, handle, description)));
  return () => desk.post(() => kill());
}

function start(command: Command, handle: number, description: string): () => void {
  const { args, env, cwd } = JSON.parse(description) as { args: string[]; env: string[]; cwd: string };
  const killed = new AbortController();
  let writes: Promise<void> = Promise.resolve();
  const writeTo = (stream: string) => (text: Data): Promise<void> => {
    const data = toBytes(text, "data");
    writes = writes.then(() => call<void>(handle, stream, {}, { data }));
    writes.catch(() => undefined); // a command need not await its writes
    return writes;
  };
  const readBytes = (): Promise<Uint8Array> => call(handle, "stdin");
  const context: CommandContext = {
    args, cwd, readBytes,
    env: Object.fromEntries(env.map((entry) => [entry.slice(0, entry.indexOf("=")), entry.slice(entry.indexOf("=") + 1)])),
    files: new Files(handle),
    signal: killed.signal,
    readText: async () => toText(await readBytes()),
    write: writeTo("stdout"),
    writeError: writeTo("stderr"),
  };
  Promise.resolve(context)
    .then(command)
    .then((status = 0) => {
      if (!Number.isInteger(status)) throw new Error("the command returned something that is not an exit status");
      return { status: (status as number) & 255 };
    })
    .catch((thrown: unknown) => ({ thrown: messageOf(thrown) }))
    .then(async (outcome) => {
      await writes.catch(() => undefined);
      await call(handle, "exit", outcome);
    })
    .catch(() => undefined); // the process has gone already
  return () => queueMicrotask(() => killed.abort());
}
