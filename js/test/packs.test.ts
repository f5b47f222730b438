import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { Shell } from "vsh";
import { setting, shell } from "./support.js";

const pack = join(setting("VSH_TOOLBOX"), "pack");
const options = { packs: [pack], limits: { timeout: "10m" } };

for (const tool of ["python", "node", "node-crypto", "perl", "make", "sqlite3", "yq"]) {
  test(`${tool} gives the answers that it gives in Go`, async (t) => {
    const text = readFileSync(join(setting("VSH_SOURCE"), `toolbox/testdata/${tool}.txt`), "utf8");
    for (const section of text.split(/^#### /m).slice(1)) {
      const [, name, script = "", status = "0", stdout] = /^(.*)\n([^]*?)\n----(?: status (\d+))?\n([^]*)$/.exec(section) ?? assert.fail(section);
      if (script.includes("/opt/")) continue; // the Go test mounts more there
      if (/new Worker|register\(/.test(script) && !("Suspending" in WebAssembly)) continue; // these start threads
      await t.test(name, async (t) => {
        const result = await (await shell(t, options)).run(script);
        assert.deepEqual([result.stdout, result.exitCode], [stdout, Number(status)], result.stderr || undefined);
      });
    }
  });
}

test("a thread runs where the engine can switch stacks, and elsewhere fails to start", async (t) => {
  const result = await (await shell(t, options)).run("python3 -c 'import threading; threading.Thread(target=print, args=[1]).start()'", { merged: true });
  assert.match(result.stdout, "Suspending" in WebAssembly ? /^1\n$/ : /can't start new thread/);
});

test("the rules hold inside a tool", async (t) => {
  const sh = await shell(t, { ...options, files: { ".env": "KEY=1", a: "" }, ignore: [".env"], readOnly: true, policy: { block: ["rm"] } });
  const python = async (code: string): Promise<string> => (await sh.run("python3 -", { stdin: `import os\n${code}`, merged: true })).stdout;
  assert.equal(await python("print(os.listdir())"), "['a']\n");
  assert.match(await python("open('.env')"), /PermissionError/);
  assert.match(await python("open('b', 'w')"), /Read-only file system/);
  assert.equal((await sh.run("python3 -c 'import os; os.system(\"r\" + \"m a\")'")).exitCode, 126);
});

test("tools wait for each other in a pipeline, and move large buffers whole", async (t) => {
  const sh = await shell(t, options);
  const copy = "python3 -c 'import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())'";
  const { stdout, stderr } = await sh.run(`seq 300000 >n; cat n | ${copy} | ${copy} >m; ${copy} <m | cmp - n && echo same`);
  assert.equal(stdout, "same\n", stderr);
});

test("a tool that runs away is stopped, and the next one works", async (t) => {
  const sh = await shell(t, { ...options, limits: { timeout: "10m", memory: "96MiB" } });
  const stop = new AbortController();
  await assert.rejects(sh.run("python3 -uc 'print()\nwhile True: pass'", { signal: stop.signal, onStdout: () => stop.abort() }), { code: "canceled" });
  assert.equal((await sh.run("node -e 'for (;;);'", { timeout: 500 })).exitCode, 124);
  assert.equal((await sh.run("python3 -c 'x = bytes(1 << 30)'")).limit, "memory");
  assert.equal((await sh.run("python3 -c 'while True: print(1)' | head -1")).stdout, "1\n");
  assert.equal((await sh.run("python3 -c 'print(6 * 7)'")).stdout, "42\n");
});

/** Returns a module with a page of memory, whose _start has the instructions. */
function module(...code: number[]): Uint8Array {
  const section = (id: number, ...item: number[]): number[] => [id, item.length + 1, 1, ...item];
  return new Uint8Array([
    ...Buffer.from("\0asm\x01\0\0\0"), ...section(1, 0x60, 0, 0), ...section(3, 0), ...section(5, 0, 1),
    ...section(7, 6, ...Buffer.from("_start"), 0, 0), ...section(10, code.length + 2, 0, ...code, 0x0b),
  ]);
}

test("a script's own modules", async (t) => {
  const growBy2GiB = [0x41, 0x80, 0x80, 0x02, 0x40, 0, 0x1a];
  const files = { empty: module(), trap: module(0), recursion: module(0x10, 0), hungry: module(...growBy2GiB, 0x03, 0x40, 0x0c, 0, 0x0b), invalid: module(0x6a) };
  const sh = await shell(t, { files });
  for (const [name, status] of Object.entries({ empty: 0, trap: 134, recursion: 134, hungry: 137, invalid: 126 })) {
    assert.equal((await sh.run(`chmod +x ${name}; ./${name}`)).exitCode, status, name);
  }
});

/** Serves the pack, with what alter returns in place of each file. */
async function serve(t: TestContext, alter: (name: string, data: Buffer) => Buffer | undefined): Promise<string> {
  const server = createServer((request, response) => {
    const name = decodeURIComponent(request.url ?? "").replace(/^\/.*?\//, "");
    const data = alter(name, readFileSync(join(pack, name)));
    response.writeHead(data ? 200 : 404).end(data);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/${encodeURIComponent(t.name)}`;
}

test("a served pack loads on demand", async (t) => {
  const asked: string[] = [];
  const sh = await shell(t, { ...options, packs: [await serve(t, (name, data) => (asked.push(name), data))] });
  await sh.run("echo | cat");
  assert.deepEqual(asked, ["pack.json", "SIZES"]);
  assert.equal((await sh.run("python3 -c 'import json; print(json.dumps([1]))'")).stdout, "[1]\n");
  assert.ok(asked.some((name) => name.startsWith("python/json/")));
  assert.deepEqual(asked.filter((name) => /yq|unittest/.test(name)), []);
});

test("a pack that is missing or damaged says so", async (t) => {
  await assert.rejects(Shell.create({ packs: ["/missing"] }), { code: "load_failed", message: /missing/ });
  await assert.rejects(Shell.create({ packs: [await serve(t, () => undefined)] }), { code: "load_failed", message: /pack\.json.*404/ });
  const wrongSums = (name: string, data: Buffer): Buffer => (name === "SHA256SUMS" ? Buffer.from(data.toString().replace(/^\w{8}/gm, "00000000")) : data);
  const { exitCode, stderr } = await (await shell(t, { packs: [await serve(t, wrongSums)] })).run("qjs -e 1");
  assert.equal(exitCode, 126);
  assert.match(stderr, /node\.wasm does not have the sum/);
});
