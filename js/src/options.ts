// Spells ShellOptions as the Spec that all of vsh's front ends share. What JSON cannot carry goes into hooks.
import { startCommand } from "./command.js";
import type { Desk } from "./desk.js";
import { check, checkObject, messageOf, toBytes } from "./error.js";
import { networkServices } from "./network.js";
import { nodeModule } from "./node.js";
import { packURL } from "./packs.js";
import type { Command, Content, Duration, FileEntry, FileTree, Limits, Mount, ShellOptions } from "./types.js";

/** Returns a duration as a Spec has it, where a number is not allowed and "0" means never. */
export function spellDuration(duration: Duration | undefined): Duration | undefined {
  const amount = typeof duration === "string" && /^-?[\d.]+[a-z]*$/.test(duration) ? parseFloat(duration) : duration;
  if (typeof amount !== "number" || !Number.isFinite(amount)) return duration;
  if (amount === 0) return undefined;
  if (amount < 0) return "0";
  return typeof duration === "number" ? `${duration / 1000}s` : duration;
}

function spellLimits(limits: Limits): Limits {
  checkObject(limits, "limits");
  const set: Limits = Object.fromEntries(Object.entries(limits).filter(([, value]) => value !== 0));
  return { ...set, timeout: spellDuration(set.timeout), jobLifetime: spellDuration(set.jobLifetime) };
}

/** Collects the contents of files, and describes each for package binding. */
class Contents {
  readonly list: (Uint8Array | (() => unknown))[] = [];

  describe(files: FileTree): object[] {
    checkObject(files, "files");
    return Object.entries(files).map(([path, given]) => {
      const isEntry = typeof given === "object" && given !== null && !(given instanceof Uint8Array);
      const { content, ...rest } = isEntry ? (given as FileEntry) : { content: given as Content };
      const lazy = typeof content === "function";
      this.list.push(lazy ? content : toBytes(content, `the file ${path}`));
      return { ...rest, path, lazy, content: this.list.length - 1 };
    });
  }

  async load(index: number): Promise<Uint8Array> {
    const loader = this.list[index] as () => unknown;
    return toBytes(await loader(), "what a file's function returns");
  }
}

function splitMounts(mounts: Mount[], contents: Contents): { folders: Mount[]; memoryMounts: object[] } {
  check(Array.isArray(mounts), "mounts must be an array");
  for (const mount of mounts) {
    checkObject(mount, "each of mounts");
    check((mount.files === undefined) !== (mount.source === undefined), "a mount must have either files or a source");
    check(mount.source === undefined || nodeModule("fs") !== undefined, "a folder can be mounted only in Node");
  }
  return {
    folders: mounts.filter((mount) => mount.files === undefined),
    memoryMounts: mounts.flatMap((mount) => (mount.files ? [{ ...mount, files: contents.describe(mount.files) }] : [])),
  };
}

type Service = (...args: never[]) => unknown;
type Report = (value: unknown, failure: string | undefined) => void;

/** Returns the parameters and the hooks of config.go and package binding. The user's functions are called at the desk. */
export function spellOptions(options: ShellOptions, desk: Desk): { params: object; hooks: object } {
  checkObject(options, "options");
  const { files = {}, mounts = [], commands = {}, packs = [], limits = {}, fetch, history, ...rest } = options;
  checkObject(commands, "commands");
  check(Array.isArray(packs), "packs must be an array");
  check(fetch === undefined || typeof fetch === "function", "fetch must be a function");
  check(rest.workspace === undefined || nodeModule("fs") !== undefined, "a folder can be the workspace only in Node");
  check(rest.workspace !== "", "workspace is empty");
  const functions = new Map(Object.entries(commands));
  for (const [name, command] of functions) check(typeof command === "function", `the command ${name} must be a function`);

  const contents = new Contents();
  const { folders, memoryMounts } = splitMounts(mounts, contents);
  const spec = { ...rest, mounts: folders, packs: packs.map(packURL), limits: spellLimits(limits), history: history || undefined };
  const params = { spec, files: contents.describe(files), memoryMounts, commands: [...functions.keys()], noHistory: history === 0 };

  const services: Record<string, Service> = { ...networkServices(fetch), load: (index: number) => contents.load(index) };
  const hooks = {
    contents: contents.list,
    command: (name: string, handle: number, description: string) => startCommand(functions.get(name) as Command, handle, description, desk),
    ask(service: string, args: never[], report: Report): void {
      desk.post(() => {
        void Promise.resolve()
          .then(() => (services[service] as Service)(...args))
          .then((value) => report(value, undefined), (thrown: unknown) => report(undefined, messageOf(thrown)));
      });
    },
  };
  return { params, hooks };
}
