// Times this package beside the native program and just-bash, and checks that their output agrees.
// The workloads are those of cmd/vsh-bench, made smaller and kept to what just-bash answers rightly.
//   npm run bench -- VSH [--folder] [--pack DIR] [--only REGEX]
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Bash, OverlayFs } from "just-bash";
import { Shell } from "vsh";
import { contents, fill } from "./workspace.js";

type Contender = (script: string) => Promise<string> | string;

const { values: flags, positionals: [program] } = parseArgs({
  allowPositionals: true,
  options: { folder: { type: "boolean" }, pack: { type: "string" }, only: { type: "string", default: "" } },
});
if (!program) throw new Error("usage: npm run bench -- VSH [--folder] [--pack DIR] [--only REGEX]");

const folder = mkdtempSync(join(tmpdir(), "vsh-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
fill(folder);
const files = contents(folder);

const native: Contender = (script) => execFileSync(program, ["-w", folder, "-c", script], { encoding: "utf8" });

const shell = await Shell.create({ ...(flags.folder ? { workspace: folder } : { files }), packs: flags.pack ? [flags.pack] : [], limits: { timeout: -1 } });
const wasm: Contender = async (script) => (await shell.run(script, { isolated: true })).stdout;

const peer = new Bash({
  cwd: "/workspace",
  executionLimits: { maxCommandCount: Infinity, maxLoopIterations: Infinity, maxWorkUnits: Infinity, maxAwkIterations: Infinity, maxJqIterations: Infinity, maxSedIterations: Infinity },
  ...(flags.folder
    ? { fs: new OverlayFs({ root: folder, mountPoint: "/workspace" }) }
    : { files: Object.fromEntries(Object.entries(files).map(([path, data]) => [`/workspace/${path}`, data])) }),
});
await peer.exec("mkdir -p /tmp");
const justBash: Contender = async (script) => (await peer.exec(script)).stdout;

/** Returns the best of at least three times, or NaN if the output is not what is wanted. */
async function time(run: Contender, script: string, wanted: string): Promise<number> {
  let best = Infinity;
  for (let round = 0, begun = performance.now(); round < 3 || performance.now() - begun < 1000; round++) {
    const start = performance.now();
    if ((await run(script)) !== wanted) return NaN;
    best = Math.min(best, performance.now() - start);
  }
  return best;
}

const show = (value: number): string => (Number.isNaN(value) ? "n/a" : value.toFixed(2));

/** Prints a row, and returns the ratios to the native program and to just-bash. */
async function race(name: string, script: string, ours: Contender, theirs?: Contender): Promise<[number, number]> {
  const wanted = await native(script);
  const own = await time(ours, script, wanted);
  if (Number.isNaN(own)) throw new Error(`${name}: the package and the program disagree`);
  const ratios: [number, number] = [own / (await time(native, script, wanted)), theirs ? own / (await time(theirs, script, wanted)) : NaN];
  console.log(`| ${name} | ${own.toFixed(0)} ms | ${ratios.map(show).join(" | ")} |`);
  return ratios;
}

const inNewNode = (code: string): Contender => (script) =>
  execFileSync(process.execPath, ["--input-type=module", "-e", `const script = process.argv[1]; ${code}; process.stdout.write(stdout)`, script], { encoding: "utf8" });

console.log("| Workload | Time | To native vsh | To just-bash |\n|---|--:|--:|--:|");
await race("a new process", "echo ready",
  inNewNode('import { Shell } from "vsh"; const { stdout } = await (await Shell.create()).run(script)'),
  inNewNode('import { Bash } from "just-bash"; const { stdout } = await new Bash().exec(script)'));

const rows: [number, number][] = [];
for (const line of readFileSync("bench/workloads.txt", "utf8").trim().split("\n")) {
  const [name = "", script = ""] = line.split("\t");
  if (name.match(flags.only)) rows.push(await race(name, script, wasm, justBash));
}
const geometricMean = (ratios: number[]): number => Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
console.log(`| Geometric mean of the workloads | | ${([0, 1] as const).map((i) => show(geometricMean(rows.map((row) => row[i]).filter(Boolean)))).join(" | ")} |`);

if (flags.pack) {
  const tools = (process.env["VSH_TOOLS"] = mkdtempSync(join(tmpdir(), "vsh-tools-")));
  process.on("exit", () => rmSync(tools, { recursive: true }));
  execFileSync(program, ["tools", "add", flags.pack]);
  await race("Python: start-up", "python3 -c 'print(1)'", wasm);
  await race("Python: a loop", "python3 -c 'print(sum(len(str(i * i)) for i in range(1000000)))'", wasm);
}
await shell.close();
