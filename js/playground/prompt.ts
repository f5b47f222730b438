import type { Completion } from "../dist/index.js";
import { control, Line } from "./line.js";
import { type Screen, visible } from "./screen.js";

/** What the prompt asks of the shell. It knows nothing of bash itself. */
export interface PromptShell {
  isComplete(text: string): Promise<boolean>;
  complete(line: string): Promise<Completion>;
  run(script: string): Promise<void>;
  stop(): void;
  /** What stands before the $. */
  place(): string;
}

/** A key, as xterm spells it, text that was pasted, or a whole script from a button. */
type Input = { key: string } | { pasted: string } | { script: string };

const enter = "\r";
const interrupt = control("C");

/** Reads commands and runs them. Input waits in a queue while one runs, and Ctrl-C empties that. */
export class Prompt {
  private readonly line = new Line([]);
  private earlierLines = ""; // of a command that is not yet complete
  private sought: string | undefined; // what Ctrl-R is looking for
  private queue: Input[] = [];
  private wake = (): void => undefined;
  private running = false;

  constructor(
    private readonly screen: Screen,
    private readonly shell: PromptShell,
  ) {
    screen.terminal.attachCustomKeyEventHandler((event) => !this.belongsToBrowser(event));
    screen.terminal.onData((data) => this.receive(data));
  }

  /** Shows the prompt, and serves it for ever. */
  async serve(history: string[]): Promise<never> {
    this.line.history.push(...history);
    for (;;) {
      if (this.queue.length === 0) await this.screen.drawLine(this.promptText() + visible(this.line.before), visible(this.line.after));
      if (this.queue.length === 0) await new Promise<void>((resolve) => (this.wake = resolve));
      const input = this.queue.shift();
      if (input) await this.take(input);
    }
  }

  /** Runs a script as if it were typed. */
  enter(script: string): void {
    this.add({ script });
    this.screen.show();
  }

  /** Draws the prompt again, as the shell's folder may have changed. */
  refresh(): void {
    this.wake();
  }

  interrupt(): void {
    this.queue = [];
    if (this.running) this.shell.stop();
    else this.add({ key: interrupt });
  }

  private belongsToBrowser(event: KeyboardEvent): boolean {
    const letter = event.ctrlKey ? event.key.toLowerCase() : "";
    if (letter === "v" || (letter === "c" && this.screen.terminal.hasSelection())) return true;
    // Tab at an empty prompt moves the focus on, so that the keyboard is not trapped.
    const isEmpty = this.earlierLines + this.line.text === "" && this.queue.length === 0;
    return event.key === "Tab" && (event.shiftKey || isEmpty);
  }

  private receive(data: string): void {
    if (data === interrupt) return this.interrupt();
    if (data.length === 1 || data.startsWith("\x1b")) return this.add({ key: data });
    for (const part of data.split(/(\r\n?|\n)/)) this.add(/[\r\n]/.test(part) ? { key: enter } : { pasted: part });
  }

  private add(input: Input): void {
    this.queue.push(input);
    this.wake();
  }

  private promptText(): string {
    if (this.sought !== undefined) return `(search)\`${this.sought}': `;
    return this.earlierLines === "" ? `\x1b[32m${visible(this.shell.place())}$\x1b[m ` : "> ";
  }

  private async take(input: Input): Promise<void> {
    if (this.sought !== undefined && "key" in input && this.searchOn(input.key, this.sought)) return;
    this.sought = undefined;
    if ("pasted" in input) return this.line.insert(input.pasted);
    if ("script" in input) return this.runInstead(input.script);
    switch (input.key) {
      case enter: return this.acceptLine();
      case interrupt: return this.dropCommand();
      case control("L"): return this.screen.clear();
      case control("R"): return void (this.sought = "");
      case "\t": return this.earlierLines === "" ? this.complete() : this.line.insert("\t"); // as a here-document needs
      default: return this.line.press(input.key);
    }
  }

  /** Takes a key during a search, and reports false if it ends that. */
  private searchOn(key: string, sought: string): boolean {
    if (key === "\x7f") this.sought = sought.slice(0, -1);
    else if (!/\p{Cc}/u.test(key)) this.sought = sought + key;
    else if (key !== control("R")) return false;
    this.line.search(this.sought ?? sought, key === control("R"));
    return true;
  }

  private async endLine(mark = ""): Promise<string> {
    const { text } = this.line;
    await this.screen.endLine(this.promptText() + visible(text) + mark);
    this.line.reset();
    return text;
  }

  private async dropCommand(): Promise<void> {
    await this.endLine("^C");
    this.earlierLines = "";
  }

  private async runInstead(script: string): Promise<void> {
    if (this.earlierLines + this.line.text !== "") await this.dropCommand();
    this.line.reset(script);
    await this.acceptLine();
  }

  private async acceptLine(): Promise<void> {
    const text = `${this.earlierLines}${await this.endLine()}\n`;
    this.earlierLines = (await this.shell.isComplete(text)) ? "" : text;
    const isCancelled = this.queue.some((input) => "key" in input && input.key === interrupt);
    if (this.earlierLines !== "" || text.trim() === "" || isCancelled) return;
    this.line.history.push(text.slice(0, -1));
    this.running = true;
    await this.shell.run(text);
    this.running = false;
  }

  private async complete(): Promise<void> {
    const { insert, choices } = await this.shell.complete(this.line.before);
    this.line.insert(insert);
    if (insert !== "" || choices.length < 2) return;
    await this.screen.endLine(this.promptText() + visible(this.line.text));
    await this.screen.write(`${visible(choices.join("  "))}\n`);
  }
}
