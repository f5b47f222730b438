import { type Folder, readChosen, readDropped } from "./folder.js";
import { Prompt } from "./prompt.js";
import { examples, sample } from "./sample.js";
import type { Reply, Request, Rules, View } from "./worker.js";

const byID = <T extends HTMLElement>(id: string): T => document.getElementById(id) as T;
const status = byID("status");
const progress = byID<HTMLProgressElement>("progress");
const stop = byID<HTMLButtonElement>("stop");
const download = byID<HTMLButtonElement>("download");
const chooser = byID<HTMLInputElement>("folder");

const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
const prompt = new Prompt(byID("terminal"), send);
let patch = "";

function send(request: Request): void {
  if (request.type === "run") [status.textContent, stop.disabled] = ["Running…", false];
  else if (request.type === "open" || request.type === "rules") status.textContent = "Loading…";
  worker.postMessage(request);
}

function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, textContent: string, className = ""): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), { textContent, className });
}

function scriptButton(label: string, script: string, className?: string): HTMLButtonElement {
  return Object.assign(element("button", label, className), { title: script, onclick: () => prompt.enter(script) });
}

function rules(): Rules {
  const lines = byID<HTMLTextAreaElement>("ignore").value.split("\n");
  return { ignore: lines.filter((line) => !/^\s*(#|$)/.test(line)), readOnly: byID<HTMLInputElement>("read-only").checked };
}

function colour(patchLines: string[]): HTMLElement[] {
  const classes: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };
  let inHeader = false;
  return patchLines.map((line) => {
    const startsFile = line.startsWith("diff ");
    inHeader = startsFile || (inHeader && !line.startsWith("@@"));
    return element("span", line, startsFile ? "file" : inHeader ? "header" : classes[line.charAt(0)]);
  });
}

function show(view: View): void {
  const mostLines = 5000;
  byID("tree").replaceChildren(...view.paths.map((path) => {
    const parts = path.match(/[^/]+\/?/g) ?? [];
    const item = element("li", "");
    const script = `${path.endsWith("/") ? "ls -l" : "cat"} '/workspace/${path.replaceAll("'", "'\\''")}'`;
    item.style.paddingLeft = `${parts.length - 1}em`;
    item.append(scriptButton(parts.at(-1) ?? "", script, view.changed.includes(path) ? "changed" : ""));
    return item;
  }));
  patch = view.patch;
  download.disabled = patch === "";
  const lines = patch.match(/[^\n]*\n/g) ?? [];
  const notes = lines.length > mostLines ? [...view.notes, "The rest is in the download."] : view.notes;
  byID("diff").replaceChildren(
    ...colour(lines.slice(0, mostLines)),
    ...notes.map((note) => element("span", `${note}\n`, "hunk")),
  );
}

function open(folder: Promise<Folder>): void {
  folder.then(
    (files) => send({ type: "open", files, rules: rules() }),
    (error: unknown) => (status.textContent = String(error)),
  );
}

worker.onerror = (event): void => {
  status.textContent = `The shell's worker failed: ${event.message || "its script did not load"}`;
};
worker.onmessage = ({ data }: MessageEvent<Reply>): void => {
  switch (data.type) {
    case "progress":
      status.textContent = `Loading… ${(data.loaded / 1e6).toFixed(1)} MB`;
      if (data.loaded <= data.total) progress.value = data.loaded / data.total;
      else progress.removeAttribute("value"); // the length was that of the compressed file
      return;
    case "output":
      return prompt.output(data.data);
    case "completions":
      return prompt.offer(data.words);
    case "done":
      [status.textContent, stop.disabled, progress.hidden] = [data.status, true, true];
      if (data.view) show(data.view);
      return prompt.ready();
  }
};

byID("examples").append(...Object.entries(examples).map(([label, script]) => scriptButton(label, script)));
byID("sample").onclick = () => send({ type: "open", files: sample, rules: rules() });
byID("choose").onclick = () => chooser.click();
byID("settings").onsubmit = (event) => {
  event.preventDefault();
  send({ type: "rules", rules: rules() });
};
stop.onclick = () => send({ type: "stop" });
chooser.onchange = () => chooser.files?.length && open(readChosen(chooser.files));
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  if (event.dataTransfer) open(readDropped(event.dataTransfer.items));
};
download.onclick = () => {
  const href = URL.createObjectURL(new Blob([patch]));
  Object.assign(element("a", ""), { href, download: "changes.patch" }).click();
  URL.revokeObjectURL(href);
};
send({ type: "open", files: sample, rules: rules() });
