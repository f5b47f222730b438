import assert from "node:assert/strict";
import { test } from "node:test";
import type { Result } from "vsh";
import handler from "./handler.js";

const post = (body: unknown): Promise<Response> => handler.fetch(new Request("http://localhost/", { method: "POST", body: JSON.stringify(body) }));

test("the state carries the shell from one request to the next", async () => {
  const { state } = (await (await post({ script: "x=1; echo a >f" })).json()) as { state: string };
  const { result } = (await (await post({ script: "echo $x; cat f", state })).json()) as { result: Result };
  assert.equal(result.stdout, "1\na\n");
});

test("a bad request gets 400", async () => {
  for (const body of [null, {}, { script: ":", state: "!" }, { script: ":", state: "AAAA" }]) {
    assert.equal((await post(body)).status, 400, JSON.stringify(body));
  }
});
