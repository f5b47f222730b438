import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { build, createServer, preview } from "vite";
import { launch } from "./browser.js";

const root = process.env.VSH_USER ?? assert.fail("VSH_USER must name a folder where the package is installed");

test("the installed package runs under Vite with no configuration", async (t) => {
  writeFileSync(join(root, "index.html"), `<script type="module">
    import { Shell } from "vsh";
    Shell.create().then((sh) => sh.run("echo $((6 * 7))")).then((r) => r.stdout, String).then((text) => (document.title = text));
  </script>`);
  await build({ root });
  const address = { host: "127.0.0.1", port: 0 };
  const servers = [await preview({ root, preview: address }), await (await createServer({ root, server: address })).listen()];
  t.after(() => Promise.all(servers.map((server) => server.close())));
  const browser = await launch();
  t.after(() => browser.close());
  for (const server of servers) {
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    await page.goto(server.resolvedUrls?.local[0] ?? "");
    await page.waitForFunction(() => document.title);
    assert.equal(await page.title(), "42");
  }
});
