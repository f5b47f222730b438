import assert from "node:assert/strict";
import { type Browser, chromium, type Page } from "playwright-core";
import { preview } from "vite";

export const launch = (): Promise<Browser> => chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });

/** The built playground, open in Chromium. */
export class Playground {
  /** Errors of the page, and requests beyond its own files. */
  readonly faults: string[] = [];

  private constructor(
    readonly page: Page,
    readonly close: () => Promise<unknown>,
  ) {}

  static async open(): Promise<Playground> {
    const browser = await launch();
    const server = await preview({ root: "playground", preview: { host: "127.0.0.1", port: 0 } });
    const home = server.resolvedUrls?.local[0] ?? assert.fail("the server has no address");
    const page = await browser.newPage({ viewport: { width: 1200, height: 640 } });
    const playground = new Playground(page, () => browser.close().then(() => server.close()));
    page.setDefaultTimeout(180_000);
    page.on("pageerror", (error) => playground.faults.push(error.message));
    page.context().on("request", (request) => request.url().includes(home) || playground.faults.push(request.url()));
    await page.goto(home);
    return playground;
  }

  see(selector: string, hasText: string | RegExp): Promise<void> {
    return this.page.locator(selector, { hasText }).first().waitFor();
  }

  /** Types a line once the prompt is there. */
  async type(line: string, key = "Enter"): Promise<void> {
    await this.see("#status", /^(Ready|Exit|Stopped)/);
    await this.page.locator("#terminal textarea").focus();
    await this.page.keyboard.insertText(line);
    await this.page.keyboard.press(key);
  }

  async click(label: string): Promise<void> {
    await this.see("#status", /^(Ready|Exit|Stopped)/);
    await this.page.getByRole("button", { name: label, exact: true }).click();
  }
}
