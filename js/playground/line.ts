/** The line that is being typed, with the editing keys of readline. It knows nothing of the screen. */
export class Line {
  before = ""; // the text, either side of the cursor
  after = "";
  private killed = "";
  private recalled = 0; // how far back in the history the text came from
  private draft = ""; // what had been typed before that

  constructor(readonly history: string[]) {}

  get text(): string {
    return this.before + this.after;
  }

  /** Starts afresh, with this text. */
  reset(text = ""): void {
    [this.before, this.after] = [text, ""];
    this.recalled = 0;
  }

  /** Does what a key means, as xterm spells it. Other control keys do nothing. */
  press(key: string): void {
    const characterBefore = characters(this.before).at(-1) ?? "";
    const characterAfter = characters(this.after)[0] ?? "";
    const wordBefore = /[\p{L}\p{N}]*[^\p{L}\p{N}]*$/u.exec(this.before)?.[0] ?? "";
    const wordAfter = /^[^\p{L}\p{N}]*[\p{L}\p{N}]*/u.exec(this.after)?.[0] ?? "";
    switch (meanings[key]) {
      case "start": return this.move(-this.before.length);
      case "end": return this.move(this.after.length);
      case "left": return this.move(-characterBefore.length);
      case "right": return this.move(characterAfter.length);
      case "word left": return this.move(-wordBefore.length);
      case "word right": return this.move(wordAfter.length);
      case "backspace": return void this.cut(-characterBefore.length);
      case "delete": return void this.cut(characterAfter.length);
      case "kill to start": return this.kill(-this.before.length);
      case "kill to end": return this.kill(this.after.length);
      case "kill word left": return this.kill(-wordBefore.length);
      case "kill word right": return this.kill(wordAfter.length);
      case "kill to space": return this.kill(-(/\S*\s*$/.exec(this.before)?.[0].length ?? 0));
      case "yank": return this.insert(this.killed);
      case "last argument": return this.insert(this.history.at(-1)?.trim().split(/\s+/).at(-1) ?? "");
      case "transpose": return this.transpose();
      case "older": return this.recall(this.recalled + 1);
      case "newer": return this.recall(this.recalled - 1);
      case undefined: if (!/\p{Cc}/u.test(key)) this.insert(key);
    }
  }

  insert(text: string): void {
    this.before += text;
  }

  /** Recalls the nearest line that holds the text: this one, unless `further`, or an older one. */
  search(text: string, further: boolean): void {
    for (let back = Math.max(this.recalled + Number(further), 1); back <= this.history.length; back++) {
      if (this.history.at(-back)?.includes(text)) return this.recall(back);
    }
  }

  private move(distance: number): void {
    const { text } = this;
    const cursor = this.before.length + distance;
    [this.before, this.after] = [text.slice(0, cursor), text.slice(cursor)];
  }

  /** Removes and returns the text between the cursor and a distance from it. */
  private cut(distance: number): string {
    this.move(Math.min(distance, 0));
    const removed = this.after.slice(0, Math.abs(distance));
    this.after = this.after.slice(removed.length);
    return removed;
  }

  private kill(distance: number): void {
    this.killed = this.cut(distance) || this.killed;
  }

  private transpose(): void {
    if (this.before === "") return;
    this.move(characters(this.after)[0]?.length ?? 0);
    const all = characters(this.before);
    this.before = [...all.slice(0, -2), ...all.slice(-2).reverse()].join("");
  }

  private recall(back: number): void {
    if (back < 0 || back > this.history.length) return;
    if (this.recalled === 0) this.draft = this.text;
    this.reset(back === 0 ? this.draft : this.history.at(-back));
    this.recalled = back;
  }
}

const segmenter = new Intl.Segmenter();
const characters = (text: string): string[] => Array.from(segmenter.segment(text), (part) => part.segment);

export const control = (letter: string): string => String.fromCharCode(letter.charCodeAt(0) - 64);
const escape = "\x1b";

const keys = {
  "start": [control("A"), `${escape}[H`],
  "end": [control("E"), `${escape}[F`],
  "left": [control("B"), `${escape}[D`],
  "right": [control("F"), `${escape}[C`],
  "word left": [`${escape}b`, `${escape}[1;5D`, `${escape}[1;3D`],
  "word right": [`${escape}f`, `${escape}[1;5C`, `${escape}[1;3C`],
  "backspace": [control("H"), "\x7f"],
  "delete": [control("D"), `${escape}[3~`],
  "kill to start": [control("U")],
  "kill to end": [control("K")],
  "kill word left": [`${escape}\x7f`],
  "kill word right": [`${escape}d`],
  "kill to space": [control("W")],
  "yank": [control("Y")],
  "last argument": [`${escape}.`],
  "transpose": [control("T")],
  "older": [control("P"), `${escape}[A`],
  "newer": [control("N"), `${escape}[B`],
};

const meanings: Record<string, keyof typeof keys | undefined> = Object.create(null);
for (const [meaning, spellings] of Object.entries(keys)) {
  for (const key of spellings) meanings[key] = meaning as keyof typeof keys;
}
