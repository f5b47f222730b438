import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Playground } from "./browser.js";

test("the built playground works in Chromium", async (t) => {
  const playground = await Playground.open();
  const { page } = playground;
  t.after(playground.close);

  await t.test("a pipeline, an edit and its diff", async () => {
    await playground.type("seq 100 | paste -sd+ | bc");
    await playground.see("#terminal", "5050");
    await playground.type("sed -i s/TODO/DONE/ README.md; touch '<b>x'");
    await playground.see("#diff .added", "+DONE");
    await playground.see("#tree button", "<b>x");
    const [download] = await Promise.all([page.waitForEvent("download"), playground.click("Download patch")]);
    assert.match(readFileSync(await download.path(), "utf8"), /^\+DONE/m);
  });

  await t.test("an ignored file stays hidden", async () => {
    await playground.type("cat .env");
    await playground.see("#terminal", "cat: .env: Permission denied");
    assert.doesNotMatch(await page.locator("body").innerText(), /not-for-agents/);
  });

  await t.test("an endless loop is stopped from the page", async () => {
    await playground.click("Loop for ever");
    await playground.see("#status", "Running");
    await page.locator("#stop").click();
    await playground.see("#status", "Stopped");
  });

  await t.test("completion and history", async () => {
    await playground.type("echo $((n += 500)) pack", "Tab");
    await playground.see("#terminal", "500)) package.json");
    await page.keyboard.press("Enter");
    await playground.see("#terminal", "500 package.json");
    await playground.type("", "ArrowUp");
    await page.keyboard.press("Enter");
    await playground.see("#terminal", "1000 package.json");
  });

  await t.test("Python, under the same rules", async () => {
    await playground.click("Run Python");
    await playground.see("#terminal", "445 in 4 orders");
    await playground.type("python3 -c 'print(2 ** 40)' | python3 -c 'print(input()[::-1]); open(\".env\")'");
    await playground.see("#terminal", "6777261159901");
    await playground.see("#terminal", "PermissionError");
    await playground.type("python3 -uc $'print(111 * 7)\\nwhile True: pass'");
    await playground.see("#terminal", "777");
    await page.keyboard.press("Control+c");
    await playground.see("#status", "Stopped");
  });

  await t.test("read-only mode", async () => {
    await page.getByLabel("Read-only").check();
    await playground.click("Apply");
    await playground.type("touch new");
    await playground.see("#terminal", "Read-only file system");
  });

  await t.test("a visitor's folder, on a narrow screen", async () => {
    await page.locator("#folder").setInputFiles("scripts");
    await playground.see("#tree button", "build");
    await page.setViewportSize({ width: 380, height: 720 });
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  });

  assert.deepEqual(playground.faults, []);
});
