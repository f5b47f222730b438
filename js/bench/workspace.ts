import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Makes the workspace of cmd/vsh-bench at a tenth of its size: some of Go's sources, and a made-up web log in two formats. */
export function fill(folder: string): void {
  const sources = join(execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim(), "src");
  for (const name of ["encoding", "go", "net", "sync"]) {
    cpSync(join(sources, name), join(folder, "src", name), { recursive: true, filter: (path) => !path.endsWith("testdata") });
  }
  let state = 1;
  const below = (n: number): number => (state = (state * 48271) % 2147483647) % n;
  const pick = <T>(...choices: T[]): T => choices[below(choices.length)] as T;
  const requests = Array.from({ length: 40_000 }, () => ({
    method: pick("GET", "GET", "POST", "PUT"),
    path: `/${pick("users", "orders", "static")}/${below(5000)}`,
    status: pick(200, 200, 200, 301, 404, 500),
    bytes: below(100_000),
  }));
  writeFileSync(join(folder, "access.log"), requests.map((request) => `192.0.2.${below(256)} ${Object.values(request).join(" ")}\n`).join(""));
  writeFileSync(join(folder, "access.jsonl"), requests.slice(0, 10_000).map((request) => `${JSON.stringify(request)}\n`).join(""));
}

export function contents(folder: string): Record<string, Uint8Array> {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => statSync(join(folder, path)).isFile());
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path))]));
}
