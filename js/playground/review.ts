// The pending changes and the history, as lists with a button for each thing that can be done.
import type { FileStatus, HistoryEntry } from "../dist/index.js";
import { button, element } from "./dom.js";

export interface Reviewer {
  showChange(path: string): Promise<string>;
  keep(path: string): void;
  discard(path: string): void;
  undo(count: number): void;
}

/** So many changes start open. The others are compared when they are opened. */
const mostOpen = 10;
const mostLines = 2000;

export async function listChanges(changes: FileStatus[], notes: string[], reviewer: Reviewer): Promise<DocumentFragment> {
  const items = new DocumentFragment();
  for (const [i, change] of changes.entries()) items.append(await changeItem(change, i < mostOpen, reviewer));
  for (const note of notes) items.append(element("li", note, "note"));
  return items;
}

async function changeItem(change: FileStatus, open: boolean, reviewer: Reviewer): Promise<HTMLElement> {
  const { path } = change;
  const name = change.from ? `${change.from} → ${path}` : path;
  const remark = change.conflict ?? change.heldBack ?? change.note;
  const details = Object.assign(element("details"), { open });
  const summary = details.appendChild(element("summary", `${change.kind} ${name}${remark ? ` (${remark})` : ""}`));
  const lines = details.appendChild(element("pre"));
  const fill = async (): Promise<void> => lines.replaceChildren(...colour(await reviewer.showChange(path).catch(String)));
  if (open) await fill();
  else summary.onclick = fill;

  const actions = element("div", "", "actions");
  actions.append(button("Keep", `Keep ${path}`, () => reviewer.keep(path)), button("Discard", `Discard ${path}`, () => reviewer.discard(path)));
  const item = element("li");
  item.append(actions, details);
  return item;
}

function colour(patch: string): HTMLElement[] {
  const classes: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };
  const all = patch.match(/[^\n]*\n?/g) ?? [];
  const spans: HTMLElement[] = [];
  let inHeader = false;
  for (const line of all.slice(0, mostLines)) {
    inHeader = line.startsWith("diff ") || (inHeader && !line.startsWith("@@"));
    if (!inHeader) spans.push(element("span", line, classes[line.charAt(0)]));
    else if (!/^(index|---|\+\+\+) /.test(line) && line !== all[0]) spans.push(element("span", line, "note")); // the summary has the name
  }
  if (all.length > mostLines) spans.push(element("span", "The rest is in the download.", "note"));
  return spans;
}

/** Lists the latest first. An undo takes back the later commands too, so its button says how many that is. */
export function listHistory(history: HistoryEntry[], reviewer: Reviewer): HTMLElement[] {
  let count = 0;
  return [...history].reverse().map((entry) => {
    const script = entry.script.trimEnd();
    const item = element("li");
    const changedFiles = entry.changes.length > 0 && !entry.undone;
    if (changedFiles) {
      const commands = ++count;
      const later = commands > 1 ? `, and the ${commands - 1} after it` : "";
      const actions = item.appendChild(element("div", "", "actions"));
      actions.append(button(later ? `Undo ${commands}` : "Undo", `Undo ${script}${later}`, () => reviewer.undo(commands)));
    }
    item.append(element(entry.undone ? "del" : "code", script));
    if (entry.exitCode !== 0) item.append(element("span", ` exit ${entry.exitCode}`, "note"));
    return item;
  });
}
