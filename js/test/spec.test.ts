import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { gzipSync } from "node:zlib";
import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { init, Shell, Tools } from "vsh";
import { toolsForAI } from "vsh/ai";
import { folder, setting, shell } from "./support.js";

async function output(sh: Shell, script: string): Promise<string> {
  return (await sh.run(script, { merged: true })).stdout;
}

async function site(t: TestContext, listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("in Node a shell has git, and a later init of another module says that it is too late", async (t) => {
  assert.equal(await output(await shell(t, { files: { a: "" } }), "git init -q; git status -s"), "?? a\n");
  await init();
  await assert.rejects(init(new URL(import.meta.resolve("vsh/vsh.wasm"))), { code: "bad_request", message: /already/ });
});

test("a duration is milliseconds as a number, and seconds as text", async (t) => {
  const sh = await shell(t, { limits: { timeout: 0, memory: 0 } });
  assert.equal((await sh.run("sleep 0.2", { timeout: 30 })).exitCode, 124);
  assert.equal((await sh.run("sleep 0.2", { timeout: "30" })).exitCode, 0);
});

test("a file that starts with #! is executable, unless it is told otherwise", async (t) => {
  const files = { a: "#!/bin/sh\necho a", b: { content: "echo b", executable: true }, c: { content: "#!/bin/sh", executable: false }, d: () => "#!/bin/sh\necho d" };
  assert.equal(await output(await shell(t, { files }), "./a; ./b; test -x c || echo no; ./d"), "a\nb\nno\nd\n");
});

test("lazy files load once, when they are needed", async (t) => {
  const loads: string[] = [];
  let down = false;
  const lazy = (name: string) => async (): Promise<string> => {
    loads.push(name);
    await new Promise((resolve) => setTimeout(resolve, 5));
    if (down) throw new Error("down");
    return `${name}\n`;
  };
  const sh = await shell(t, { files: { "d/a": lazy("a"), "d/b": { content: lazy("b"), size: 2 }, flaky: lazy("flaky") } });
  assert.equal(await output(sh, "echo d/*; stat -c %s d/b"), "d/a d/b\n2\n");
  assert.deepEqual(loads, []);
  assert.equal(await output(sh, "cat d/a | cat - d/a d/b"), "a\na\nb\n");
  assert.deepEqual(loads.sort(), ["a", "b"]);
  down = true;
  assert.match(await output(sh, "cat flaky"), /Input\/output error/);
  down = false;
  assert.equal(await output(sh, "cat flaky"), "flaky\n");
});

test("mounts, of files and of a folder", async (t) => {
  const source = folder(t);
  writeFileSync(join(source, "real"), "real\n");
  const sh = await shell(t, { mounts: [{ path: "/data", source, readOnly: true }, { path: "/given", files: { a: "given\n" } }] });
  assert.match(await output(sh, "cat /data/real /given/a; touch /given/b /data/b"), /^real\ngiven\n.*\/data\/b.*Read-only.*\n$/);
  assert.deepEqual(await sh.changes(), []);
});

test("what was committed to files in memory is saved", async (t) => {
  const options = { files: { kept: "kept\n", edited: "old\n", "d/gone": "", moved: () => "moved\n" } };
  let sh = await shell(t, options);
  await sh.run("echo new >edited; rm -r d; mkdir e; mv moved e/; echo x >run; chmod +x run");
  await sh.commit();
  await sh.run("echo pending >>edited");
  for (let round = 0; round < 2; round++) sh = await Shell.load(await sh.save(), options);
  assert.equal(await output(sh, "find . -mindepth 1 | sort | xargs; cat kept edited e/moved; test -x run"), "./e ./e/moved ./edited ./kept ./run\nkept\nnew\npending\nmoved\n");
  assert.deepEqual(await sh.changes(), [{ path: "edited", kind: "modified" }]);
  await sh.commit();
  const damaged = await sh.save();
  damaged[100] = (damaged[100] ?? 0) ^ 1;
  await assert.rejects(Shell.load(damaged, options), { code: "bad_state" });
});

test("status, history and undo", async (t) => {
  const sh = await shell(t, { files: { a: "1\n" } });
  for (const script of ["echo 2 >>a", "rm a", "ls"]) await sh.run(script);
  assert.deepEqual((await sh.undo()).map(({ script }) => script), ["rm a"]);
  assert.deepEqual((await sh.history()).map(({ undone }) => undone), [undefined, true, undefined]);
  assert.deepEqual((await sh.status()).files, [{ path: "a", kind: "modified", added: 1, removed: 0 }]);
  await assert.rejects(sh.undo(2), { code: "nothing_to_undo" });
  const forgetful = await shell(t, { history: 0 });
  await forgetful.run("touch a");
  assert.deepEqual(await forgetful.history(), []);
});

test("a state with commits to files in memory, of version 1, opens", async () => {
  const state = Buffer.from(readFileSync(join(setting("VSH_SOURCE"), "js/test/files-v1.hex"), "utf8").trim(), "hex");
  assert.equal(await output(await Shell.load(state, { files: { a: "old\n", gone: "" } }), "ls; cat a d/b"), "a\nd\nnew\nb\n");
});

test("curl reaches what is allowed, and nothing else", async (t) => {
  let reachedOther = false;
  const other = await site(t, (_, response) => response.end(String((reachedOther = true))));
  const url = await site(t, (request, response) => {
    if (request.url === "/away") response.writeHead(302, { location: other }).end();
    else if (request.url === "/zipped") response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("unzipped"));
    else if (request.url === "/echo") request.pipe(response.setHeader("x-seen", String(request.headers["x-key"])));
  });
  const sh = await shell(t, { env: { U: url }, network: { allow: [url], headers: [{ destination: url, name: "X-Key", value: "k" }] } });
  assert.match(await output(sh, "curl -si -d hello $U/echo"), /^HTTP\/1.1 200 OK\r\n[^]*X-Seen: k\r\n\r\nhello$/);
  assert.equal(await output(sh, "curl -s --compressed $U/zipped"), "unzipped");
  assert.equal(await output(sh, `curl -sL $U/away; echo $?; curl -s ${other}; echo $?`), "7\n7\n");
  assert.equal(reachedOther, false);
  assert.equal((await sh.run("curl -s $U/silent", { timeout: 200 })).exitCode, 124);
});

test("curl goes through a fetch of one's own", async (t) => {
  const fetch = async (request: RequestInfo | URL): Promise<Response> => new Response((request as Request).url);
  const sh = await shell(t, { network: { allow: ["api.test"] }, fetch });
  assert.equal(await output(sh, "curl -s https://api.test/v1"), "https://api.test/v1");
});

test("tools go on from a saved shell", async (t) => {
  const options = { files: { a: "old\n" } };
  const first = await Tools.create(options);
  await first.call("bash", { command: "x=kept; echo new >a" });
  const second = await Tools.load(await first.shell.save(), options);
  t.after(() => Promise.all([first.close(), second.close()]));
  assert.match((await second.call("bash", { command: "echo $x $(cat a)" })).text, /kept new/);
});

test("Vercel's AI SDK runs the tools", async (t) => {
  const tools = await Tools.create({ files: { a: "hello\n" } });
  t.after(() => tools.close());
  const usage = { inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 }, outputTokens: { total: 0, text: 0, reasoning: 0 } };
  const model: MockLanguageModelV3 = new MockLanguageModelV3({
    doGenerate: async ({ prompt }) => ({
      usage,
      warnings: [],
      finishReason: { unified: prompt.length === 1 ? "tool-calls" : "stop", raw: undefined },
      content: prompt.length === 1
        ? [{ type: "tool-call", toolCallId: "1", toolName: "bash", input: '{"command": "tr a-z A-Z <a | tee b"}' }]
        : [{ type: "text", text: JSON.stringify(prompt.at(-1)) }],
    }),
  });
  const { text } = await generateText({ model, tools: toolsForAI(tools), prompt: "Shout.", stopWhen: stepCountIs(3) });
  assert.match(text, /"type":"text","value":"HELLO/);
  assert.deepEqual(await tools.shell.changes(), [{ path: "b", kind: "created" }]);
});
