import assert from "node:assert/strict";
import { spawn, spawnSync, type SpawnSyncReturns } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { folder, setting } from "./support.js";

const hosts: Record<string, [string, ...string[]]> = {
  Node: [process.execPath, resolve("scripts/wasi.mjs")],
  wazero: [setting("VSH_WAZERO"), "run", `-cachedir=${setting("VSH_WAZERO")}-cache`, "-mount=.:/work", "-env=PWD=/work"],
};

for (const [name, [program, ...hostArgs]] of Object.entries(hosts)) {
  test(`the wasip1 build under ${name}`, { timeout: 900_000 }, async (t) => {
    const cwd = folder(t);
    const line = (args: string[]): string[] => [...hostArgs, setting("VSH_WASI"), ...args];
    const vsh = (...args: string[]): SpawnSyncReturns<string> => spawnSync(program, line(args), { cwd, encoding: "utf8", timeout: 600_000 });

    await t.test("the preopened folder is the workspace, and a changed file keeps its mode", () => {
      mkdirSync(join(cwd, "d"));
      writeFileSync(join(cwd, "d/a"), "22\n1\n", { mode: 0o700 });
      const { stdout, stderr } = vsh("--workspace", ".", "--commit", "-c", "find . -type f; sort d/a | tee b; sed -i 1d d/a");
      assert.equal(stdout, "./d/a\n1\n22\n", stderr);
      assert.deepEqual(["b", "d/a"].map((path) => readFileSync(join(cwd, path), "utf8")), ["1\n22\n", "1\n"]);
      assert.equal(statSync(join(cwd, "d/a")).mode & 0o777, 0o700);
      assert.deepEqual(readdirSync(join(cwd, "d")), ["a"]);
    });

    await t.test("a committed file keeps its holes", () => {
      const { status, stderr } = vsh("--workspace", ".", "--commit", "-c", "truncate -s 1M sparse; echo end >> sparse");
      assert.equal(status, 0, stderr);
      assert.ok(readFileSync(join(cwd, "sparse")).equals(Buffer.concat([Buffer.alloc(1 << 20), Buffer.from("end\n")])));
    });

    await t.test("an endless loop ends with 124, and endless recursion at the depth limit", () => {
      assert.equal(vsh("--timeout", "1s", "-c", "while :; do :; done").status, 124);
      for (const script of ["f() { f; }; f", "awk 'function f() { return 1 + f() } BEGIN { f() }'"]) {
        assert.match(vsh("-c", script).stderr, /depth limit/, script);
      }
    });

    await t.test("late input and a slow reader lose nothing", async () => {
      const child = spawn(program, line(["-c", "echo asking >&2; read -r n; seq $n"]), { cwd });
      await once(child.stderr, "data");
      await sleep(200);
      child.stdin.end("200000\n");
      await sleep(1000);
      assert.equal((await text(child.stdout)).split("\n").length, 200_001);
    });

    await t.test("the time limit holds while input is awaited", async () => {
      assert.deepEqual(await once(spawn(program, line(["--timeout", "1s", "-c", "cat"]), { cwd }), "exit"), [124, null]);
    });

    await t.test("mcp answers while its input stays open", async () => {
      const child = spawn(program, line(["mcp"]), { cwd });
      const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
      assert.match(String(await once(createInterface(child.stdout), "line")), /"serverInfo"/);
      child.stdin.end();
      assert.deepEqual(await once(child, "exit"), [0, null]);
    });

    await t.test("what cannot work says so", () => {
      assert.match(vsh("serve").stderr, /cannot work in WebAssembly/);
      assert.match(vsh("--allow-net", "localhost", "-c", ":").stderr, /cannot work in WebAssembly/);
      assert.match(vsh("--host-command", "ls", "-c", ":").stderr, /host programs need Linux/);
    });
  });
}
