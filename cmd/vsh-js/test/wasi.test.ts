import assert from "node:assert/strict";
import { spawnSync, type SpawnSyncReturns } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";

const cwd = mkdtempSync(join(tmpdir(), "vsh-wasi-"));
after(() => rmSync(cwd, { recursive: true }));

function vsh(...args: string[]): SpawnSyncReturns<string> {
  const module = resolve(process.env.VSH_WASI ?? assert.fail("VSH_WASI must name the wasip1 build"));
  return spawnSync(process.execPath, ["--no-warnings", resolve("scripts/wasi.mjs"), module, ...args], { cwd, encoding: "utf8", timeout: 120_000 });
}

test("the preopened folder is the workspace", () => {
  mkdirSync(join(cwd, "d"));
  writeFileSync(join(cwd, "d/a"), "2\n1\n");
  const { stdout, stderr } = vsh("--workspace", ".", "--commit", "-c", "find . -type f; sort d/a | tee b");
  assert.equal(stdout, "./d/a\n1\n2\n", stderr);
  assert.equal(readFileSync(join(cwd, "b"), "utf8"), "1\n2\n");
});

test("an endless loop ends with 124", () => {
  assert.equal(vsh("--timeout", "1s", "-c", "while :; do :; done").status, 124);
});

test("endless recursion ends at the depth limit", () => {
  for (const script of ["f() { f; }; f", "awk 'function f() { return 1 + f() } BEGIN { f() }'"]) {
    assert.match(vsh("-c", script).stderr, /depth limit/, script);
  }
});
