import type * as dns from "node:dns";
import type * as fs from "node:fs";
import type * as path from "node:path";
import type * as url from "node:url";
import type * as threads from "node:worker_threads";
import { onWorkerd } from "./desk.js";

interface Modules {
  dns: typeof dns;
  fs: typeof fs;
  path: typeof path;
  url: typeof url;
  worker_threads: typeof threads;
}

/** Returns one of Node's modules, or nothing elsewhere. It is no import, which bundlers for the browser would try to follow. */
export function nodeModule<Name extends keyof Modules>(name: Name): Modules[Name] | undefined {
  if (onWorkerd) return undefined; // it has stand-ins, with no host behind them
  return globalThis.process?.getBuiltinModule?.(`node:${name}`) as Modules[Name] | undefined;
}

type Callback = (error: unknown, value?: unknown) => void;

/** Returns Node's fs as Go calls it, but answering at once: a trip through Node's threads costs far more than most calls. */
export function promptFS(): object | undefined {
  const real = nodeModule("fs");
  return real && new Proxy(real as unknown as Record<string, unknown>, {
    get(target, name: string): unknown {
      const now = target[`${name}Sync`];
      if (typeof now !== "function") return target[name];
      return (...args: unknown[]): void => {
        const callback = args.pop() as Callback;
        let value: unknown;
        try {
          value = now(...args);
        } catch (error) {
          return callback(error);
        }
        callback(null, value);
      };
    },
  });
}
