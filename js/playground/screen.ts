import { FitAddon } from "@xterm/addon-fit";
import { type IMarker, Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";

const theme = { background: "#151b23", foreground: "#dde3ea", green: "#7ee787" };

/** Text as it can be shown, with nothing in it that controls the terminal. */
export const visible = (text: string): string => text.replace(/[^\P{Cc}\t\n]/gu, "?");

/** A terminal that can redraw the line being typed. It asks xterm where the cursor went, so widths and tabs need no rules here. */
export class Screen {
  readonly terminal = new Terminal({ convertEol: true, fontSize: 13, lineHeight: 1.3, fontFamily: "monospace", theme });
  private rowsAboveCursor: number | undefined; // of the line, once it has been drawn

  constructor(private readonly element: HTMLElement) {
    const fit = new FitAddon();
    this.terminal.loadAddon(fit);
    this.terminal.open(element);
    new ResizeObserver(() => fit.fit()).observe(element);
    this.terminal.focus();
  }

  write(data: string | Uint8Array): Promise<void> {
    return new Promise((resolve) => this.terminal.write(data, resolve));
  }

  /** Brings the terminal into view, and gives it the focus. */
  show(): void {
    this.terminal.scrollToBottom();
    this.terminal.focus();
    this.element.scrollIntoView({ block: "center" });
  }

  /** Draws the line, with the cursor between its two parts, over what was last drawn of it. */
  async drawLine(before: string, after: string): Promise<void> {
    if (this.rowsAboveCursor === undefined) await this.startLine();
    await this.write(`${up(this.rowsAboveCursor ?? 0)}\r\x1b[J`);
    // A space makes a full row wrap now, and so stands where the next character will be.
    this.rowsAboveCursor = await this.rowsTakenBy(`${before} `);
    const column = Math.min(this.terminal.buffer.active.cursorX, this.terminal.cols);
    const rowsBelow = await this.rowsTakenBy(`\x1b[${column}G${after}`);
    await this.write(`${up(rowsBelow)}\x1b[${column}G`);
  }

  /** Leaves the line as it stands, for output to follow. */
  async endLine(text: string): Promise<void> {
    await this.drawLine(text, "");
    await this.write("\n");
    this.rowsAboveCursor = undefined;
  }

  async clear(): Promise<void> {
    await this.write("\x1b[H\x1b[2J");
    this.rowsAboveCursor = undefined;
  }

  private async startLine(): Promise<void> {
    await this.write("\x1b[m"); // which also waits for the output before it
    if (this.terminal.buffer.active.cursorX > 0) await this.write("\n");
  }

  /** Writes text, and returns by how many rows the cursor went down. */
  private async rowsTakenBy(text: string): Promise<number> {
    const start = this.terminal.registerMarker() as IMarker | undefined; // a full-screen program's buffer has none
    await this.write(text);
    const { baseY, cursorY } = this.terminal.buffer.active;
    const rows = start ? baseY + cursorY - start.line : 0;
    start?.dispose();
    return rows;
  }
}

const up = (rows: number): string => (rows > 0 ? `\x1b[${rows}A` : "");
