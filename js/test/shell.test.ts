import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { init, Shell, Tools } from "vsh";
import { folder, shell } from "./support.js";

test("a failed load says why, and a compiled module loads after it", async () => {
  await assert.rejects(init(new URL("file:///missing/vsh.wasm")), { code: "load_failed", message: /missing/ });
  await init(await WebAssembly.compile(readFileSync(new URL("../dist/vsh.wasm", import.meta.url))));
  assert.equal("Go" in globalThis || "fs" in globalThis, false);
});

test("the package has the version of the Go code", async (t) => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8")) as { version: string };
  assert.equal((await (await shell(t)).run("echo $VSH_VERSION")).stdout, `${version}\n`);
});

test("files, changes and the diff", async (t) => {
  const sh = await shell(t, { files: { "src/a.txt": "b\na\n", raw: new Uint8Array([0, 255]) } });
  const result = await sh.run("sort src/a.txt - | tr -d '\\n'; sed -i s/b/é/ src/a.txt", { stdin: "c\n" });
  assert.deepEqual([result.stdout, result.stderr], ["abc", ""]);
  assert.deepEqual(await sh.changes(), [{ path: "src/a.txt", kind: "modified" }]);
  assert.match((await sh.diff()).patch, /^-b\n\+é\n/m);
  assert.deepEqual(await sh.files.readBytes("raw"), new Uint8Array([0, 255]));
  await sh.files.write("new/b", "\ufeffx");
  assert.equal(await sh.files.readText("new/b"), "\ufeffx");
  await sh.files.remove("raw");
  assert.deepEqual((await sh.files.list()).map((entry) => `${entry.type} ${entry.name}`), ["folder new", "folder src"]);
  assert.equal((await sh.run("echo 1; echo 2 >&2; echo 3", { merged: true })).stdout, "1\n2\n3\n");
  await sh.discard();
  assert.deepEqual(await sh.changes(), []);
  await sh.run("printf 'caf\\351\\n' >latin");
  assert.match((await sh.diff()).patch, /GIT binary patch/);
});

test("ignore, read-only and policy", async (t) => {
  const sh = await shell(t, { files: { ".env": "KEY=1", a: "" }, ignore: [".env"], readOnly: true, policy: { block: ["rm"] } });
  assert.equal((await sh.run("ls -A; cat .env")).stdout, "a\n");
  await assert.rejects(sh.files.readText(".env"), { code: "denied" });
  await assert.rejects(sh.files.write("b", ""), { code: "denied" });
  assert.match((await sh.run("touch b")).stderr, /Read-only/);
  assert.equal((await sh.run("rm a")).exitCode, 126);
});

test("endless loops end with 124", async (t) => {
  const sh = await shell(t, { limits: { timeout: "200ms" } });
  for (const script of ["while :; do :; done", "yes | cat >/dev/null", "awk 'BEGIN { for (;;); }'", "jq -n 'last(repeat(1))'", "sleep 99"]) {
    assert.equal((await sh.run(script)).exitCode, 124, script);
  }
});

test("endless recursion ends at the depth limit", async (t) => {
  const sh = await shell(t, { limits: { timeout: -1 } });
  for (const script of [
    "f() { f; }; f",
    "f() { echo $(f); }; f",
    "x='eval \"$x\"'; eval \"$x\"",
    "awk 'function f(n) { return 1 + f(n) } BEGIN { f(1) }'",
    "jq -n 'def f: 1 + f; f'",
  ]) {
    assert.equal((await sh.run(script)).limit, "depth", script);
  }
  for (const script of ["(".repeat(50_000), `echo ${"$(".repeat(50_000)}`, `echo $((${"(".repeat(50_000)}`, `jq . <<<'${"[".repeat(200_000)}'`, `grep -E '${"(".repeat(50_000)}'`]) {
    assert.notEqual((await sh.run(script)).exitCode, 0, script.slice(0, 20));
  }
  assert.equal((await sh.run("f() { (($1)) && f $(($1 - 1)) || echo -n; }; f 900; echo ok")).stdout, "ok\n");
});

test("output streams, and a signal stops a busy run", async (t) => {
  const sh = await shell(t);
  const stop = new AbortController();
  let seen = "";
  const onStdout = (chunk: Uint8Array): void => {
    seen += Buffer.from(chunk).toString();
    setTimeout(() => stop.abort(), 50);
  };
  await assert.rejects(sh.run("echo go; while :; do :; done", { signal: stop.signal, onStdout }), { code: "canceled" });
  assert.equal(seen, "go\n");
  await assert.rejects(sh.run("yes", { onStdout: () => assert.fail("full") }), { code: "canceled" });
  assert.equal((await sh.run("echo alive")).stdout, "alive\n");
});

test("commands in JavaScript", async (t) => {
  let killed = false;
  const sh = await shell(t, {
    files: { "d/end": "!" },
    commands: {
      async shout({ args, env, files, readText, write }) {
        void write((await readText()).toUpperCase() + args.join() + env.X + (await files.readText("end")));
        return 3;
      },
      broken: () => Promise.reject(new Error("no luck")),
      async flood({ write }) {
        for (;;) await write("y\n");
      },
      hang: ({ signal }) => new Promise<void>(() => signal.addEventListener("abort", () => (killed = true))),
    },
  });
  assert.equal((await sh.run("cd d; printf a | X=c shout b; echo $?")).stdout, "Abc!3\n");
  assert.equal((await sh.run("broken 2>&1; echo $?")).stdout, "broken: no luck\n1\n");
  assert.equal((await sh.run("flood | head -1")).stdout, "y\n");
  assert.equal((await sh.run("flood >/dev/null", { timeout: 100 })).exitCode, 124);
  assert.equal((await sh.run("hang", { timeout: 200 })).exitCode, 124);
  assert.ok(killed);
});

test("fork, save and load", async (t) => {
  const sh = await shell(t);
  await sh.run("x=1; echo a >f");
  const fork = await sh.fork();
  await fork.run("x=2; echo b >f");
  await fork.close();
  await assert.rejects(fork.run(":"), { code: "closed" });
  const loaded = await Shell.load(await sh.save());
  assert.equal((await loaded.run("echo $x; cat f")).stdout, "1\na\n");
  await assert.rejects(Shell.load(new Uint8Array(9)), { code: "bad_state" });
});

test("a seed gives the same bytes", async (t) => {
  const run = async (seed: number): Promise<string> => (await (await shell(t, { deterministic: true, seed })).run("date +%F; echo $RANDOM $RANDOM")).stdout;
  assert.match(await run(1), /^2025-01-01\n/);
  assert.equal(await run(1), await run(1));
  assert.notEqual(await run(1), await run(2));
});

test("a real folder changes only on commit", async (t) => {
  const path = folder(t);
  writeFileSync(join(path, "a"), "old\n");
  const sh = await shell(t, { workspace: path });
  assert.equal((await sh.run("grep -r old . 2>&1; echo new >a")).stdout, "./a:old\n");
  assert.equal(readFileSync(join(path, "a"), "utf8"), "old\n");
  await sh.commit();
  assert.equal(readFileSync(join(path, "a"), "utf8"), "new\n");
});

test("a real folder's links, modes and large files", async (t) => {
  const [path, outside] = [folder(t), folder(t)];
  writeFileSync(join(outside, "secret"), "no\n");
  writeFileSync(join(path, ".env"), "no\n");
  mkdirSync(join(path, "d"));
  writeFileSync(join(path, "d/big"), "0123456\n".repeat(50_000), { mode: 0o700 });
  utimesSync(join(path, "d/big"), 1e9, 1e9);
  for (const [name, target] of Object.entries({ in: "d", out: outside, hidden: ".env" })) symlinkSync(target, join(path, name));
  execFileSync("mkfifo", [join(path, "fifo")]);
  const sh = await shell(t, { workspace: path, ignore: [".env"] });
  const { stdout } = await sh.run("cat out/secret hidden fifo missing; uniq -c in/big; stat -c '%a %s %Y' d/big; find . -type l | sort; readlink in");
  assert.equal(stdout, "  50000 0123456\n700 400000 1000000000\n./hidden\n./in\n./out\nd\n");
});

test("what Go saved over a folder is committed here, unless someone has changed it", { skip: !process.env.VSH }, async (t) => {
  const [workspace, state] = [folder(t), join(folder(t), "state")];
  for (const name of ["a", "b", "c"]) writeFileSync(join(workspace, name), "old\n");
  execFileSync(process.env.VSH ?? "", ["-w", workspace, "--state", state, "-c", "echo new | tee a >b; mv c moved"]);
  writeFileSync(join(workspace, "b"), "odd\n");
  const sh = await Shell.load(readFileSync(state), { workspace });
  await sh.commit("a", "c", "moved");
  assert.equal(readFileSync(join(workspace, "moved"), "utf8"), "old\n");
  assert.equal(readFileSync(join(workspace, "a"), "utf8"), "new\n");
  await assert.rejects(sh.commit("b"), { code: "conflict" });
});

test("saved shells pass between Go and JavaScript", { skip: !process.env.VSH }, async (t) => {
  const [cwd, state] = [folder(t), join(folder(t), "state")];
  const native = (script: string): string => execFileSync(process.env.VSH ?? "", ["--state", state, "-c", script], { cwd, encoding: "utf8" });
  native("x=go; echo 1 >f");
  const sh = await Shell.load(readFileSync(state));
  await sh.run("x+=js; echo 2 >>f");
  writeFileSync(state, await sh.save());
  assert.equal(native("echo $x; cat f"), "gojs\n1\n2\n");
});

test("Node runs until a call is answered, and no longer", () => {
  const program = `import { Shell } from "vsh";
    const sh = await Shell.create({ limits: { timeout: "1000h" } });
    process.stdout.write((await sh.run("sleep 0.2; echo done; sleep 9999 &")).stdout);`;
  assert.equal(execFileSync(process.execPath, ["--input-type=module", "-e", program], { encoding: "utf8", timeout: 300_000 }), "done\n");
});

test("wrong arguments are typed errors, and the shell lives on", async (t) => {
  const wrong = { name: "VshError", code: "bad_request" };
  for (const options of [null, { ignor: [] }, { ignore: ".env" }, { files: { "../a": "" } }, { files: { a: 1 } }, { files: { a: "", "a/b": "" } },
    { limits: { memory: -1 } }, { limits: { steps: NaN } }, { policy: { blockPatterns: ["("] } }, { commands: { a: 1 } }, { workspace: "/missing" }, { packs: "a" }, { packs: [1] }, { limits: { disk: "lots" } }]) {
    await assert.rejects(Shell.create(options as never), wrong, JSON.stringify(options));
  }
  const sh = await shell(t);
  await assert.rejects(sh.run(1 as never), wrong);
  await assert.rejects(sh.run(":", { timeout: "soon" }), wrong);
  await assert.rejects(sh.files.readText("missing"), { code: "no_such_file" });
  assert.equal((await sh.run("echo ok")).stdout, "ok\n");
});

test("agent tools", async (t) => {
  const tools = await Tools.create({ files: { a: "hello\n" } });
  t.after(() => tools.close());
  assert.deepEqual([tools.list[0]?.name, tools.list[0]?.inputSchema.type], ["bash", "object"]);
  assert.equal((await tools.declarations("anthropic")).length, tools.list.length);
  assert.match((await tools.call("bash", { command: "tee b <a" })).text, /hello/);
  assert.equal((await tools.call("bash", { command: 1 })).isError, true);
  assert.deepEqual(await tools.shell.changes(), [{ path: "b", kind: "created" }]);
});
