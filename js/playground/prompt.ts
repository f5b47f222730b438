import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import type { Request } from "./worker.js";

const promptText = "\x1b[32m$\x1b[0m ";
const theme = { background: "#151b23", foreground: "#dde3ea", green: "#7ee787" };

/** A terminal with a line editor: history, completion, and the usual keys. */
export class Prompt {
  private readonly terminal = new Terminal({ convertEol: true, fontSize: 13, lineHeight: 1.3, fontFamily: "monospace", theme });
  private readonly history: string[] = [];
  private recalled = 0;
  private before = ""; // the line, either side of the cursor
  private after = "";
  private cursorRow = 0;
  private busy = true;
  private typedAhead: string[] = [];
  private atLineStart = true;

  constructor(
    element: HTMLElement,
    private readonly send: (request: Request) => void,
  ) {
    const fit = new FitAddon();
    this.terminal.loadAddon(fit);
    this.terminal.open(element);
    new ResizeObserver(() => fit.fit()).observe(element);
    // Tab on an empty line moves the focus on, so that the keyboard is not trapped.
    this.terminal.attachCustomKeyEventHandler((event) => event.key !== "Tab" || (!event.shiftKey && this.before !== ""));
    this.terminal.onData((data) => (data.startsWith("\x1b") ? [data] : [...data]).forEach((key) => this.press(key)));
    this.terminal.focus();
  }

  output(data: Uint8Array): void {
    this.terminal.write(data);
    this.atLineStart = data.at(-1) === 10;
  }

  /** Shows the prompt again, after a run. */
  ready(): void {
    if (!this.busy) return;
    if (!this.atLineStart) this.terminal.write("\n");
    this.busy = false;
    this.atLineStart = true;
    this.draw();
    this.typedAhead.splice(0).forEach((key) => this.press(key));
  }

  /** Runs a script as if it were typed. */
  enter(script: string): void {
    if (this.busy) return;
    this.setLine(script);
    this.press("\r");
    this.terminal.focus();
  }

  offer(words: string[]): void {
    const [first] = words;
    const word = this.word();
    if (this.busy || !first?.startsWith(word)) return;
    let common = first;
    while (!words.every((other) => other.startsWith(common))) common = common.slice(0, -1);
    if (words.length > 1 && common === word) this.leaveLine(`\n${words.join("  ").replace(/\p{Cc}/gu, "?")}\n`);
    this.before += common.slice(word.length).replace(/[^\p{L}\p{N}_./+-]/gu, "\\$&") + (words.length === 1 && !first.endsWith("/") ? " " : "");
    this.draw();
  }

  private word(): string {
    return /[^\s|;&<>(]*$/.exec(this.before)?.[0] ?? "";
  }

  private setLine(line: string): void {
    [this.before, this.after] = [line, ""];
  }

  private press(key: string): void {
    if (this.busy) {
      if (key === "\x03") this.send({ type: "stop" });
      else this.typedAhead.push(key);
      return;
    }
    const line = this.before + this.after;
    const previous = /.$/su.exec(this.before)?.[0] ?? "";
    const next = /^./su.exec(this.after)?.[0] ?? "";
    const moveTo = (index: number): void => void ([this.before, this.after] = [line.slice(0, index), line.slice(index)]);
    const recall = (step: number): void => {
      this.recalled = Math.max(0, Math.min(this.history.length, this.recalled + step));
      this.setLine(this.history[this.recalled] ?? "");
    };
    switch (key) {
      case "\r":
        this.leaveLine("\n");
        this.setLine("");
        if (line.trim() === "") break;
        this.recalled = this.history.push(line);
        this.busy = true;
        return this.send({ type: "run", script: line });
      case "\t": {
        const word = this.word();
        const isCommand = /(^|[|;&(])\s*$/.test(this.before.slice(0, this.before.length - word.length)) && !word.includes("/");
        return this.send({ type: "complete", word, isCommand });
      }
      case "\x03": this.leaveLine("^C\n"); this.setLine(""); break;
      case "\x7f": this.before = this.before.slice(0, this.before.length - previous.length); break;
      case "\x1b[3~": this.after = this.after.slice(next.length); break;
      case "\x15": this.before = ""; break;
      case "\x1b[A": recall(-1); break;
      case "\x1b[B": recall(1); break;
      case "\x1b[C": moveTo(this.before.length + next.length); break;
      case "\x1b[D": moveTo(this.before.length - previous.length); break;
      case "\x01": case "\x1b[H": moveTo(0); break;
      case "\x05": case "\x1b[F": moveTo(line.length); break;
      default: if (key >= " ") this.before += key;
    }
    this.draw();
  }

  private leaveLine(ending: string): void {
    this.draw("");
    this.terminal.write(ending);
    this.cursorRow = 0;
  }

  private draw(after = this.after): void {
    const { cols } = this.terminal;
    const line = (this.before + this.after).replace(/\p{Cc}/gu, "?");
    const up = (rows: number): string => (rows > 0 ? `\x1b[${rows}A` : "");
    const end = 2 + [...line].length;
    const cursor = end - [...after].length;
    const row = Math.floor(cursor / cols);
    // The space makes a full row wrap now, so that the cursor's place is known.
    this.terminal.write(`${up(this.cursorRow)}\r\x1b[J${promptText}${line} ${up(Math.floor(end / cols) - row)}\x1b[${(cursor % cols) + 1}G`);
    this.cursorRow = row;
  }
}
