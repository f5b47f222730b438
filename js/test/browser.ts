import assert from "node:assert/strict";
import puppeteer, { type Browser, type KeyInput, type Page } from "puppeteer-core";
import { preview } from "vite";

export type BrowserName = "Chromium" | "Firefox";

/** Starts Debian's own build. Firefox is told to do without JSPI, as many browsers still must. */
export function launch(name: BrowserName = "Chromium"): Promise<Browser> {
  const shared = { defaultViewport: { width: 1200, height: 640 }, timeout: 120_000, protocolTimeout: 600_000 };
  if (name === "Chromium") return puppeteer.launch({ ...shared, executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: ["--no-sandbox"] });
  const extraPrefsFirefox = { "javascript.options.wasm_js_promise_integration": false };
  return puppeteer.launch({ ...shared, browser: "firefox", executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr", extraPrefsFirefox });
}

const idle = /^(Ready|Exit|Stopped)/;

/** The built playground, open in a browser. */
export class Playground {
  /** Errors of the page, and requests beyond its own files. */
  readonly faults: string[] = [];
  /** What the page has asked, and what to answer next. */
  readonly questions: string[] = [];
  agrees = true;

  private constructor(
    readonly page: Page,
    readonly close: () => Promise<unknown>,
  ) {}

  static async open(name?: BrowserName): Promise<Playground> {
    const browser = await launch(name);
    const server = await preview({ root: "playground", preview: { host: "127.0.0.1", port: 0 } });
    const home = server.resolvedUrls?.local[0] ?? assert.fail("the server has no address");
    const page = await browser.newPage();
    const playground = new Playground(page, () => browser.close().then(() => server.close()));
    page.setDefaultTimeout(Number(process.env.VSH_PATIENCE_MS ?? 180_000));
    page.on("pageerror", (error) => playground.faults.push(String(error)));
    page.on("request", (request) => request.url().includes(home) || request.url().startsWith("data:") || playground.faults.push(request.url()));
    page.on("dialog", (dialog) => {
      playground.questions.push(dialog.message());
      void (playground.agrees ? dialog.accept() : dialog.dismiss());
    });
    await page.goto(home);
    await playground.ready();
    return playground;
  }

  /** Returns the text of what matches, with a line for each row of the terminal. */
  text(selector: string): Promise<string> {
    const parts = selector === "#terminal" ? "#terminal .xterm-rows > div" : selector;
    return this.page.$$eval(parts, (all) => all.map((part) => (part.textContent ?? "").replaceAll("\u00a0", " ").trimEnd()).join("\n").trimEnd());
  }

  async see(selector: string, wanted: string | RegExp): Promise<void> {
    const deadline = Date.now() + this.page.getDefaultTimeout();
    for (;;) {
      const text = await this.text(selector);
      if (typeof wanted === "string" ? text.includes(wanted) : wanted.test(text)) return;
      assert.ok(Date.now() < deadline, `${selector} lacks ${wanted}:\n${text}\n${await this.text("#failure")}`);
      await new Promise((resolve) => setTimeout(resolve, 30));
    }
  }

  /** Waits for an empty prompt. */
  async ready(): Promise<void> {
    await this.see("#terminal", /\$$/);
    await this.see("#status", idle);
  }

  /** Presses keys, each perhaps after modifiers, as in "Control+a". */
  async press(...chords: string[]): Promise<void> {
    const { keyboard } = this.page;
    for (const chord of chords) {
      const keys = chord.split("+") as KeyInput[];
      for (const key of keys) await keyboard.down(key);
      for (const key of keys.reverse()) await keyboard.up(key);
    }
  }

  async type(text: string, ...chords: string[]): Promise<void> {
    await this.page.focus("#terminal textarea");
    await this.page.keyboard.type(text);
    await this.press(...chords);
  }

  /** Pastes through the browser's own clipboard. */
  async paste(text: string): Promise<void> {
    const source = await this.page.evaluateHandle((value) => document.body.appendChild(Object.assign(document.createElement("textarea"), { value })), text);
    await source.focus();
    await this.press("Control+a", "Control+c");
    await source.evaluate((area) => area.remove());
    await this.type("", "Control+v");
  }

  /** Runs a script on a clear screen, and returns what it printed. */
  async run(script: string): Promise<string> {
    await this.paste(`clear; ${script}; echo '[end]'\n`);
    await this.see("#terminal", /^\[end\]\n.*\$$/m);
    await this.ready();
    const screen = await this.text("#terminal");
    await this.type("", "Control+l");
    await this.see("#terminal", /^.*\$$/);
    return screen.slice(0, screen.lastIndexOf("[end]"));
  }

  async click(name: string): Promise<void> {
    await this.see("#status", idle);
    const find = (wanted: string): Element | undefined =>
      [...document.querySelectorAll("button, summary")].find((control) => (control.ariaLabel ?? control.textContent) === wanted);
    const control = await this.page.waitForFunction(find, {}, name);
    await (control.asElement() as Awaited<ReturnType<Page["$"]>>)?.click();
  }

  /** Gives the page files as its folder chooser would. Their contents are Latin-1. */
  async choose(files: Record<string, string>): Promise<void> {
    await this.page.$eval("input#folder", (input, given) => {
      const chosen = Object.entries(given).map(([path, text]) =>
        Object.defineProperty(new File([Uint8Array.from(text, (char) => char.charCodeAt(0))], path), "webkitRelativePath", { value: `top/${path}` }));
      Object.defineProperty(input, "files", { value: chosen, configurable: true });
      input.dispatchEvent(new Event("change"));
    }, files);
    await this.ready();
  }

  async download(): Promise<Uint8Array> {
    await this.page.evaluate(() => {
      URL.createObjectURL = (blob) => {
        void (blob as Blob).arrayBuffer().then((data) => Object.assign(window, { downloaded: [...new Uint8Array(data)] }));
        return "#";
      };
      HTMLAnchorElement.prototype.click = () => undefined;
      Object.assign(window, { downloaded: undefined });
    });
    await this.click("Download patch");
    return Uint8Array.from((await (await this.page.waitForFunction("window.downloaded")).jsonValue()) as number[]);
  }
}
