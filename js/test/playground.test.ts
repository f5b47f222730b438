import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, beforeEach, describe, test } from "node:test";
import { Playground } from "./browser.js";
import { folder } from "./support.js";

for (const browser of ["Chromium", "Firefox"] as const) {
  describe(`the playground in ${browser}`, () => {
    let p: Playground;
    before(async () => (p = await Playground.open(browser)));
    after(() => p.close());

    async function applyRule(patterns: string): Promise<void> {
      await p.page.$eval("textarea#ignore", (area, value) => (area.value = value), patterns);
      await p.click("Apply");
      await p.ready();
    }
    const ruleShown = (): Promise<string> => p.page.$eval("textarea#ignore", (area) => area.value);
    const terminalHasFocus = (): Promise<boolean> => p.page.evaluate(() => document.activeElement?.closest("#terminal") != null);

    beforeEach(async () => {
      p.agrees = true;
      await p.type("", "Control+c", "Control+l");
      await p.click("Load the sample");
      await p.ready();
      p.questions.length = 0;
    });

    test("pasted lines run only as whole commands", async () => {
      await p.paste("if false; then\nrm -rf src\nfi\n");
      await p.see("#terminal", "$ if false; then\n> rm -rf src\n> fi\n$");
      assert.equal(await p.run("ls src | wc -l"), "2\n");
    });

    test("here-documents and open quotes go on, and keep their tabs", async () => {
      await p.paste("cat > pasted <<E\n\trm README.md\nE\n");
      await p.type("echo 'a", "Enter", "b", "Tab", "c");
      await p.see("#terminal", /^> b +c$/m);
      await p.type("' > typed", "Enter");
      assert.equal(await p.run("cat -T pasted typed; ls README.md"), "^Irm README.md\na\nb^Ic\nREADME.md\n");
    });

    test("work outlives a reload, and is not replaced unasked", async () => {
      await p.run("echo mine > work; v=kept");
      await p.page.reload();
      await p.ready();
      p.agrees = false;
      await p.click("Load the sample");
      await p.choose({ other: "" });
      await p.page.evaluate(() => {
        const dataTransfer = { types: ["Files"], items: [] };
        document.dispatchEvent(Object.assign(new Event("drop", { cancelable: true }), { dataTransfer }));
      });
      assert.equal(p.questions.length, 3);
      assert.equal(await p.run("cat work; echo $v"), "mine\nkept\n");
    });

    test("a rule never costs a change, and the form shows what is in force", async () => {
      await p.run("rm README.md; echo more >> package.json");
      for (const covered of ["README.md", "package.json"]) {
        await applyRule(covered);
        await p.see("#failure", /The rules were not changed.*Keep or discard/s);
        assert.equal(await ruleShown(), ".env");
      }
      await applyRule(".env\ndata");
      assert.match(await p.run("cat data/orders.csv"), /Permission denied/);
      await p.see("#diff", /deleted README.md.*modified package.json/s);
      await applyRule(".env");
    });

    test("a list on one line hides all that it names", async () => {
      await p.choose({ ".env": "secret", "a.pem": "secret" });
      await applyRule(".env, *.pem");
      assert.equal(await p.run("cat .env a.pem"), "cat: .env: Permission denied\ncat: a.pem: Permission denied\n");
      await applyRule(".env");
    });

    test("Ctrl-C also cancels the commands that wait", async () => {
      await p.paste("echo started; sleep 100\ntouch second\ntouch third\n");
      await p.see("#terminal", /^started$/m);
      await p.press("Control+c");
      await p.see("#status", "Stopped");
      assert.equal(await p.run("git status --short"), "");
    });

    test("the patch has the same bytes, and what was kept", async (t) => {
      await p.choose({ menu: "caf\xe9\nold\n", note: "1\n", junk: "" });
      await p.run("sed -i s/old/new/ menu; echo 2 >> note; echo x > junk");
      await p.see("#diff .added", "+new");
      await p.click("Keep note");
      await p.click("Discard junk");
      await p.ready();
      assert.equal(await p.text("#diff summary"), "modified menu");
      assert.ok(await terminalHasFocus());
      await p.run("echo 3 >> note");
      const dir = folder(t);
      writeFileSync(join(dir, "menu"), "caf\xe9\nold\n", "latin1");
      writeFileSync(join(dir, "note"), "1\n");
      execFileSync("git", ["apply"], { cwd: dir, input: await p.download() });
      assert.equal(readFileSync(join(dir, "menu"), "latin1") + readFileSync(join(dir, "note"), "latin1"), "caf\xe9\nnew\n1\n2\n3\n");
    });

    test("all of a large folder can be reached, and its scripts run", async () => {
      const files = Object.fromEntries(Array.from({ length: 600 }, (_, i) => [`many/${i}`, ""]));
      await p.choose({ ...files, "z/<b>last": "found\n", run: "#!/bin/sh\necho ran\n" });
      assert.equal(await p.run("./run"), "ran\n");
      await p.see("#tree button", /^599$/m);
      await p.click("z/");
      await p.click("Show z/<b>last");
      await p.see("#terminal", /^found$/m);
    });

    test("git works, and a command can be undone", async () => {
      assert.match(await p.run("git status"), /On branch main\nnothing to commit/);
      await p.click("Delete everything");
      await p.see("#diff", "deleted README.md");
      await p.click("Undo rm -rf ./*");
      await p.see("#history del", "rm -rf ./*");
      assert.equal(await p.run("git status --short"), "");
    });

    test("on a narrow screen, a chosen file is in view", async (t) => {
      await p.page.setViewport({ width: 375, height: 667 });
      t.after(() => p.page.setViewport({ width: 1200, height: 640 }));
      await p.click("Show src/report.js");
      await p.see("#terminal", "round the total");
      const { top, bottom } = await p.page.$eval("#terminal", (terminal) => terminal.getBoundingClientRect().toJSON() as DOMRect);
      assert.ok(top > -1 && bottom < 668, `the terminal is from ${top} to ${bottom}`);
      assert.ok(await p.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    });

    test("completion, readline's keys and the history", async () => {
      await p.run("mkdir 'my notes'; echo inside > 'my notes/to do'");
      await p.type("cat my", "Tab", "t", "Tab", "Enter");
      await p.see("#terminal", "$ cat my\\ notes/to\\ do\ninside\n");
      await p.type("two one ecoh", "Control+b", "Control+t", "Alt+b", "Control+k", "Control+a", "Control+y", " ", "Alt+d", "Control+d", "Enter");
      await p.see("#terminal", "$ echo one\none\n$");
      await p.type("", "Control+l", "Control+r");
      await p.type("cat m", "Enter", "ArrowUp", "ArrowUp", "Enter");
      await p.see("#terminal", /^inside\n\$ echo one\none$/m);
    });

    test("a line of several rows and wide characters is edited in place", async () => {
      const long = `${"日本".repeat(25)} ${"x".repeat(70)}`;
      await p.type("", "Control+l");
      await p.paste(`cho ${long} | wc -c`);
      await p.press("Home", "e", "End", "Backspace", "m", "Enter");
      await p.see("#terminal", /^122$/m);
      assert.equal((await p.text("#terminal")).replace(/\s/g, ""), `$echo${long.replace(" ", "")}|wc-m122$`);
    });

    test("the examples work whatever has become of the sample", async () => {
      await p.run("rm -r data; sed -i s/TODO/DONE/ README.md src/*; cd src");
      await p.click("Sum a CSV");
      await p.see("#terminal", /^165$/m);
      await p.click("Edit many files");
      await p.see("#history", "rg DONE");
      await p.see("#status", "Exit 0");
      await p.click("Loop for ever");
      await p.see("#status", "Running");
      await p.page.click("#stop");
      await p.see("#status", "Stopped");
      assert.ok(await terminalHasFocus());
    });

    test("each control has a name, and Tab leaves the terminal", async () => {
      await p.run("touch new");
      const unnamed = await p.page.$$eval("button, input, textarea, summary", (all) =>
        all.filter((control) => !control.ariaLabel && !(control.closest("label") ?? control).textContent).map((control) => control.outerHTML));
      assert.deepEqual(unnamed, []);
      await p.type("", "Tab");
      assert.equal(await p.page.evaluate(() => document.activeElement?.id), "download");
    });

    test("Python runs under the same rules, or the page says that it cannot", async () => {
      if (browser === "Firefox") return p.see("#tools", "This browser cannot run Python");
      assert.equal(await p.text("#tools"), "");
      await p.click("Run Python");
      await p.see("#terminal", "445 in 4 orders");
      assert.match(await p.run("python3 -c 'open(\".env\")'"), /PermissionError/);
      await p.paste("python3 -uc $'print(111 * 7)\\nwhile True: pass'\n");
      await p.see("#terminal", /^777$/m);
      await p.press("Control+c");
      await p.see("#status", "Stopped");
    });

    test("read-only mode, and no fault or foreign request in all this", async () => {
      await p.page.click("#read-only");
      await applyRule(".env");
      assert.match(await p.run("touch new"), /Read-only file system/);
      assert.deepEqual(p.faults, []);
    });
  });
}
