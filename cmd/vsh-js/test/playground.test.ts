import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { chromium } from "playwright-core";
import { preview } from "vite";

test("the built playground works in Chromium", async (t) => {
  const server = await preview({ root: "playground", preview: { host: "127.0.0.1", port: 0 } });
  t.after(() => server.close());
  const home = server.resolvedUrls?.local[0] ?? assert.fail("the server has no address");
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  page.setDefaultTimeout(120_000);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().includes(home) || faults.push(request.url()));
  const see = (selector: string, hasText: string | RegExp): Promise<void> => page.locator(selector, { hasText }).first().waitFor();
  const type = async (line: string): Promise<void> => {
    await page.locator("#terminal textarea").focus();
    await page.keyboard.insertText(line);
    await page.keyboard.press("Enter");
  };
  const screenshot = async (name: string): Promise<void> => {
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
  };

  await page.goto(home);
  await see("#status", "Ready");
  await type("seq 100 | paste -sd+ | bc");
  await see("#terminal", "5050");
  await type("sed -i s/TODO/DONE/ README.md; touch '<b>x'");
  await see("#diff .added", "+DONE");
  await see("#tree button", "<b>x");
  await type("cat .env");
  await see("#terminal", /cat: \.env: /);
  assert.doesNotMatch(await page.locator("body").innerText(), /not-for-agents/);

  await page.getByText("Loop for ever").click();
  await see("#status", "Running");
  await page.locator("#stop").click();
  await see("#status", "Stopped");

  await page.locator("#terminal textarea").focus();
  await page.keyboard.insertText("wc -l pack");
  await page.keyboard.press("Tab");
  await see("#terminal", "wc -l package.json");
  await page.keyboard.press("Enter");
  await see("#terminal", "1 package.json");
  await screenshot("wide");

  const [download] = await Promise.all([page.waitForEvent("download"), page.locator("#download").click()]);
  assert.match(readFileSync(await download.path(), "utf8"), /^\+DONE/m);
  await page.getByLabel("Read-only").check();
  await page.getByText("Apply").click();
  await see("#status", "Ready");
  await type("touch new");
  await see("#terminal", "Read-only");

  await page.locator("#folder").setInputFiles("scripts");
  await see("#tree button", "build");
  await page.setViewportSize({ width: 380, height: 720 });
  await screenshot("narrow");
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  assert.deepEqual(faults, []);
});
