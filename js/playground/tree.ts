import type { DirEntry } from "../dist/index.js";
import { button, element } from "./dom.js";

/** Folders start open until this many names are shown. The others are read when they are opened. */
const openUpTo = 300;

/** The workspace's files. A folder's path is "" or ends in a slash. */
export class Tree {
  private readonly chosenOpen = new Map<string, boolean>();
  private changed = new Set<string>();
  private shown = 0;

  constructor(
    private readonly root: HTMLElement,
    private readonly list: (folder: string) => Promise<DirEntry[]>,
    private readonly choose: (path: string) => void,
  ) {}

  async show(changed: string[]): Promise<void> {
    this.changed = new Set(changed);
    this.shown = 0;
    await this.fill(this.root, "");
  }

  private async fill(list: HTMLElement, folder: string): Promise<void> {
    const entries = await this.list(folder);
    this.shown += entries.length;
    const items = new DocumentFragment();
    for (const { name, type } of entries) {
      const item = items.appendChild(element("li"));
      item.append(type === "folder" ? await this.folder(`${folder}${name}/`, name) : this.file(folder + name, name));
    }
    list.replaceChildren(items);
  }

  private file(path: string, name: string): HTMLElement {
    const chooser = button(name, `Show ${path}`, () => this.choose(path));
    chooser.classList.toggle("changed", this.changed.has(path));
    return chooser;
  }

  private async folder(path: string, name: string): Promise<HTMLElement> {
    const details = element("details");
    const summary = details.appendChild(element("summary", `${name}/`));
    const list = details.appendChild(element("ul"));
    details.open = this.chosenOpen.get(path) ?? (name !== ".git" && this.shown < openUpTo);
    if (details.open) await this.fill(list, path);
    summary.onclick = () => {
      this.chosenOpen.set(path, !details.open);
      if (!details.open) void this.fill(list, path);
    };
    return details;
  }
}
