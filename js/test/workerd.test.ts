import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { test, type TestContext } from "node:test";
import { build } from "esbuild";
import type { Result } from "vsh";
import { folder, setting } from "./support.js";

const user = setting("VSH_USER"); // has the installed package and the example

/** Bundles a Worker as wrangler does, and serves it with the real workerd. */
async function deploy(t: TestContext, entry: string, flags: string[] = []): Promise<string> {
  const dir = folder(t);
  const { compatibility_date: date } = JSON.parse(readFileSync(join(user, "wrangler.jsonc"), "utf8")) as { compatibility_date: string };
  await build({
    entryPoints: [join(user, entry)],
    outfile: join(dir, "worker.js"),
    bundle: true,
    format: "esm",
    conditions: ["workerd"],
    plugins: [{ name: "wasm", setup: (bundler) => bundler.onResolve({ filter: /\.wasm$/ }, () => ({ path: "./vsh.wasm", external: true })) }],
  });
  copyFileSync(join(user, "node_modules/vsh/dist/vsh.wasm"), join(dir, "vsh.wasm"));
  writeFileSync(join(dir, "config.capnp"), `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [(name = "main", worker = (
        modules = [(name = "worker.js", esModule = embed "worker.js"), (name = "vsh.wasm", wasm = embed "vsh.wasm")],
        compatibilityDate = "${date}", compatibilityFlags = ${JSON.stringify(flags)}))],
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")]);`);
  const { default: program } = (await import("workerd" as string)).default as { default: string };
  const server = spawn(program, ["serve", "--control-fd=3", join(dir, "config.capnp")], { stdio: ["ignore", "inherit", "inherit", "pipe"] });
  t.after(() => server.kill("SIGKILL"));
  const failed = once(server, "exit").then(() => assert.fail("workerd has ended"));
  const [line] = await Promise.race([once(createInterface(server.stdio[3] as Readable), "line"), failed]);
  failed.catch(() => undefined);
  return `http://127.0.0.1:${(JSON.parse(line as string) as { port: number }).port}/`;
}

interface Answer {
  result: Result;
  state: string;
}

async function post(url: string, body: object, signal = AbortSignal.timeout(120_000)): Promise<Answer> {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body), signal });
  const text = await response.text();
  assert.equal(response.status, 200, text);
  return JSON.parse(text) as Answer;
}

const numbers = (count: number): number[] => [...Array(count).keys()];

test("the example is a Worker", async (t) => {
  const url = await deploy(t, "worker.ts");

  await t.test("100 requests at once, which wait for different times", async () => {
    const answers = await Promise.all(numbers(100).map((n) => post(url, { script: `sleep 0.${n % 10}; echo ${n} | cat` })));
    assert.deepEqual(answers.map(({ result }) => result.stdout), numbers(100).map((n) => `${n}\n`));
  });

  await t.test("a saved shell goes on", async () => {
    const { state } = await post(url, { script: "x=1; echo a >f" });
    assert.equal((await post(url, { script: "echo $x; cat f", state })).result.stdout, "1\na\n");
  });

  await t.test("a runaway script is stopped, while others are answered", async () => {
    const runaways = ["while :; do :; done", "x=a; while :; do x=$x$x; done", "sleep 99"].map((script) => post(url, { script }));
    assert.equal((await post(url, { script: "echo alive" })).result.stdout, "alive\n");
    const [endless, growing, asleep] = (await Promise.all(runaways)).map(({ result }) => result.limit);
    assert.match(String(endless), /^(steps|time)$/);
    assert.deepEqual([growing, asleep], ["memory", "time"]);
  });

  await t.test("clients that go away leave nobody waiting", async () => {
    const staying = post(url, { script: "sleep 0.5; echo done" });
    await Promise.allSettled(numbers(5).map(() => post(url, { script: "while sleep 0.01; do :; done" }, AbortSignal.timeout(100))));
    assert.equal((await staying).result.stdout, "done\n");
  });
});

test("a Worker's functions are called in their own request", async (t) => {
  writeFileSync(join(user, "functions.js"), `import { init, Shell } from "vsh";
    import module from "vsh/vsh.wasm";
    await init(module);
    export default { async fetch(request) {
      const sh = await Shell.create({ files: { body: () => request.text() }, commands: { nap: () => scheduler.wait(60) } });
      const { readable, writable } = new IdentityTransformStream();
      const writer = writable.getWriter();
      const whole = new Response(readable).text();
      await sh.run("sleep 0.0$((RANDOM % 10)); nap; cat body", { onStdout: (chunk) => void writer.write(chunk) });
      await Promise.all([writer.close(), sh.close()]);
      return new Response(await whole);
    } };`);
  const url = await deploy(t, "functions.js", ["nodejs_compat"]);
  const sent = numbers(30).map((n) => ({ n }));
  assert.deepEqual(await Promise.all(sent.map((body) => post(url, body))), sent);
});
