import assert from "node:assert/strict";
import { test } from "node:test";
import { init } from "vsh";
import { shell } from "./support.js";

test("the larger module has git", async (t) => {
  await init(new URL(import.meta.resolve("vsh/vsh-git.wasm")));
  const sh = await shell(t, { files: { a: "1\n" } });
  const { stdout, stderr } = await sh.run("git init -q; git add a; git -c user.name=A -c user.email=a@example.com commit -qm first; echo 2 >a; git log --format=%s; git status -s");
  assert.equal(stdout, "first\n M a\n", stderr);
});
