import type * as nodeFS from "node:fs";
import { check, messageOf } from "./error.js";
import { nodeModule } from "./node.js";

/** A run that waits for a support file cannot be stopped, so that wait is bounded. One that waits for a module can. */
const supportFileTimeoutMs = 30_000;

/** Returns the address of a pack's folder, with a slash at its end. */
export function packURL(pack: unknown): string {
  check(pack instanceof URL || (typeof pack === "string" && pack !== ""), "each of packs must be a path or a URL");
  const location = (/^(https?|file):/.test(String(pack)) ? undefined : nodeModule("url")?.pathToFileURL(String(pack))) ?? pack;
  check(URL.canParse(location, globalThis.location?.href), `${pack} is not a URL`);
  return new URL(location, globalThis.location?.href).href.replace(/\/?$/, "/");
}

/** Lists a folder as a pack's SIZES does, so that a pack on the disk needs none. */
function listSizes(fs: typeof nodeFS, folder: URL, prefix = ""): string {
  return fs.readdirSync(folder, { withFileTypes: true }).map((entry) => {
    const name = encodeURIComponent(entry.name);
    if (entry.isDirectory()) return listSizes(fs, new URL(`${name}/`, folder), `${prefix}${entry.name}/`);
    return entry.isFile() ? `${fs.statSync(new URL(name, folder)).size} ${prefix}${entry.name}\n` : "";
  }).join("");
}

async function read(pack: string, name: string): Promise<Uint8Array> {
  const url = new URL(name.split("/").map(encodeURIComponent).join("/"), pack);
  const fs = nodeModule("fs");
  if (fs && url.protocol === "file:") return name === "SIZES" ? new TextEncoder().encode(listSizes(fs, new URL(pack))) : fs.readFileSync(url);
  const response = await fetch(url, { signal: name.endsWith(".wasm") ? null : AbortSignal.timeout(supportFileTimeoutMs) });
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

/** Gives packfs.go a file's bytes, or the reason why not. */
export function readPackFile(pack: string, name: string, report: (answer: Uint8Array | string) => void): void {
  void read(pack, name).catch(messageOf).then(report);
}
