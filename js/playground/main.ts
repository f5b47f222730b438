// Joins the page's parts to the shell, which is in a worker (workspace.ts).
import { startWorker } from "./client.js";
import { button, byID, element } from "./dom.js";
import { examples } from "./examples.js";
import { type Folder, readChosen, readDropped } from "./folder.js";
import { Prompt } from "./prompt.js";
import { listChanges, listHistory, type Reviewer } from "./review.js";
import { Screen } from "./screen.js";
import type { Rules } from "./storage.js";
import { Tree } from "./tree.js";
import type { View } from "./workspace.js";

const home = "/workspace";
const status = byID("status");
const failure = byID("failure");
const progress = byID<HTMLProgressElement>("progress");
const stop = byID<HTMLButtonElement>("stop");
const download = byID<HTMLButtonElement>("download");
const chooser = byID<HTMLInputElement>("folder");
const ignore = byID<HTMLTextAreaElement>("ignore");
const readOnly = byID<HTMLInputElement>("read-only");

let view: View | undefined;
let busy = 0; // how many actions are under way

const screen = new Screen(byID("terminal"));
const ask = startWorker({
  output: (data) => void screen.write(data),
  progress(loaded, total) {
    status.textContent = `Loading… ${(loaded / 1e6).toFixed(1)} MB`;
    if (loaded <= total) progress.value = loaded / total;
    else progress.removeAttribute("value"); // the length was that of the compressed file
  },
});

const prompt = new Prompt(screen, {
  isComplete: (text) => ask("isComplete", text).catch(() => false), // nothing runs that is not known to be whole
  complete: (line) => ask("complete", line).catch(() => ({ insert: "", choices: [] })),
  stop: () => void ask("stop"),
  place: () => (view && view.cwd !== home ? `${view.cwd.replace(`${home}/`, "")} ` : ""),
  async run(script) {
    stop.disabled = false;
    await act("Running…", () => ask("run", script, { columns: screen.terminal.cols, rows: screen.terminal.rows }));
    stop.disabled = true;
  },
});

const quoted = (path: string): string => `'${path.replaceAll("'", "'\\''")}'`;
const tree = new Tree(byID("tree"), (folder) => ask("list", folder), (path) => prompt.enter(`cat ${quoted(`${home}/${path}`)}`));

const reviewer: Reviewer = {
  showChange: (path) => ask("showChange", path),
  keep: (path) => change(() => ask("keep", path)),
  discard: (path) => change(() => ask("discard", path)),
  undo(count) {
    if (count === 1 || confirm(`Take back what the last ${count} commands did to files?`)) change(() => ask("undo", count));
  },
};

/** Does something to the shell. The status changes only when the outcome is stored and shown. */
async function act(doing: string, action: () => Promise<string | void>): Promise<void> {
  const tell = (error: unknown): void => {
    failure.textContent ||= error instanceof Error ? error.message : String(error);
    failure.scrollIntoView({ block: "nearest" });
  };
  busy++;
  status.textContent = doing;
  failure.textContent = "";
  const outcome = await action().catch(tell);
  await ask("settle").then(show).catch(tell);
  if (--busy === 0) status.textContent = outcome ?? "Ready";
}

/** Is act for a button, which may be gone afterwards, so the focus returns to the terminal. */
function change(action: () => Promise<void>): void {
  screen.terminal.focus();
  void act("Working…", action);
}

async function show(latest: View): Promise<void> {
  view = latest;
  const changes = await listChanges(view.changes, view.notes, reviewer);
  await tree.show(view.changes.map(({ path }) => path));
  byID("diff").replaceChildren(changes);
  byID("history").replaceChildren(...listHistory(view.history, reviewer));
  byID("unsaved").textContent = view.unsaved && `Your work is not being kept in this browser: ${view.unsaved}`;
  download.disabled = !view.hasWork;
  prompt.refresh();
}

function showRules(rules: Rules | undefined): void {
  ignore.value = rules?.ignore.join("\n") ?? "";
  readOnly.checked = rules?.readOnly ?? false;
}

/** The form never shows rules that are not in force, so after a refusal it goes back to the old ones. */
async function applyRules(): Promise<void> {
  const patterns = ignore.value.split("\n").filter((line) => !/^\s*(#|$)/.test(line));
  await ask("applyRules", { ignore: patterns, readOnly: readOnly.checked }).catch((error: Error) => {
    showRules(view?.rules);
    throw new Error(`The rules were not changed: ${error.message}`);
  });
}

/** Opens a folder, or with none the sample. */
function open(folder?: Promise<Folder>): void {
  folder?.catch(() => undefined); // its failure is told below, if the folder is still wanted
  if (view?.hasWork && !confirm("This drops the changes that you have made. Download the patch first if you want them. Go on?")) return;
  change(async () => ask("open", await folder));
}

async function runExample(example: (typeof examples)[string]): Promise<void> {
  const script = await example(async (path) => ((await ask("has", path)) ? path : `/sample/${path}`));
  prompt.enter(view && view.cwd !== home ? `cd ${home}; ${script}` : script);
}

async function downloadPatch(): Promise<void> {
  const href = URL.createObjectURL(new Blob([await ask("patch")]));
  Object.assign(element("a"), { href, download: "changes.patch" }).click();
  URL.revokeObjectURL(href);
}

for (const [label, example] of Object.entries(examples)) byID("examples").append(button(label, label, () => void runExample(example)));
byID("sample").onclick = () => open();
byID("choose").onclick = () => chooser.click();
byID("settings").onsubmit = (event) => {
  event.preventDefault();
  change(applyRules);
};
download.onclick = () => change(downloadPatch);
stop.onclick = () => {
  prompt.interrupt();
  screen.show();
};
chooser.onchange = () => {
  if (chooser.files?.length) open(readChosen(chooser.files));
  chooser.value = ""; // so that the same folder can be chosen again
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  open(readDropped(event.dataTransfer.items));
};
onbeforeunload = (event) => {
  if (view && (busy > 0 || (view.hasWork && view.unsaved !== ""))) event.preventDefault();
};

void act("Loading…", async () => void (byID("tools").textContent = await ask("start"))).then(() => {
  progress.hidden = true;
  showRules(view?.rules);
  return prompt.serve(view?.history.map((entry) => entry.script.trimEnd()) ?? []);
});
