// Runs the wasip1 build of vsh over the current folder: node wasi.mjs vsh.wasm --workspace . -c SCRIPT
import { readFileSync } from "node:fs";
import process from "node:process";
import { setFlagsFromString } from "node:v8";

setFlagsFromString("--no-turbo-fast-api-calls"); // with them, Node 20 crashes as a module's memory grows
process.removeAllListeners("warning"); // that WASI is experimental
const { WASI } = await import("node:wasi");
const [file, ...args] = process.argv.slice(2);
const wasi = new WASI({ version: "preview1", args: ["vsh", ...args], env: { PWD: "/work" }, preopens: { "/work": "." } });
const { instance } = await WebAssembly.instantiate(readFileSync(file), wasi.getImportObject());
process.exitCode = wasi.start(instance);
