import { type Data, init, Shell, type ShellOptions } from "../dist/index.js";
import moduleURL from "../dist/vsh.wasm?url";

export interface Rules {
  ignore: string[];
  readOnly: boolean;
}

export interface View {
  paths: string[];
  changed: string[];
  patch: string;
  notes: string[];
}

export type Request =
  | { type: "open"; rules: Rules; files: Record<string, Data> }
  | { type: "rules"; rules: Rules }
  | { type: "run"; script: string }
  | { type: "complete"; word: string; isCommand: boolean }
  | { type: "stop" };

export type Reply =
  | { type: "progress"; loaded: number; total: number }
  | { type: "output"; data: Uint8Array }
  | { type: "completions"; words: string[] }
  | { type: "done"; status: string; view?: View };

const mostPaths = 500;
const mostOutput = 1 << 20; // more would swamp the page
const reply = (message: Reply): void => postMessage(message);

const tools: ShellOptions = import.meta.env.HAS_TOOLBOX
  ? { packs: [new URL("..", location.href)] } // the page's folder
  : { commands: { python3: () => Promise.reject(new Error("this page was built without the tool pack; run toolbox/build first")) } };

let shell: Shell;
let files: Record<string, Data> = {};
let running = new AbortController();

async function load(): Promise<void> {
  const response = await fetch(moduleURL);
  if (!response.ok || !response.body) throw new Error(`cannot load vsh.wasm: the server answered ${response.status}`);
  const total = Number(response.headers.get("content-length"));
  let loaded = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      reply({ type: "progress", loaded: (loaded += chunk.length), total });
      next.enqueue(chunk);
    },
  });
  await init(new Response(response.body.pipeThrough(counter)));
}

async function view(): Promise<View> {
  const paths: string[] = [];
  const walk = async (dir: string): Promise<void> => {
    for (const entry of await shell.files.list(dir || ".").catch(() => [])) {
      if (paths.length === mostPaths) return;
      paths.push(dir + entry.name + (entry.type === "folder" ? "/" : ""));
      if (entry.type === "folder" && entry.name !== ".git") await walk(`${dir}${entry.name}/`);
    }
  };
  await walk("");
  return { paths, changed: (await shell.changes()).map((change) => change.path), ...(await shell.diff()) };
}

async function run(script: string): Promise<string> {
  running = new AbortController();
  let room = mostOutput;
  const show = (data: Uint8Array): void => {
    if (room > 0) reply({ type: "output", data: data.slice(0, room) });
    room -= data.length;
  };
  try {
    const result = await shell.run(script, { signal: running.signal, onStdout: show, onStderr: show });
    return `Exit ${result.exitCode} in ${Math.round(result.durationMs)} ms${room < 0 ? "; output cut at 1 MiB" : ""}`;
  } catch (error) {
    if (running.signal.aborted) return "Stopped";
    throw error;
  }
}

async function complete(word: string, isCommand: boolean): Promise<string[]> {
  const script = isCommand ? 'compgen -c -- "$WORD"' : 'for f in "$WORD"*; do if [[ -d $f ]]; then echo "$f/"; elif [[ -e $f ]]; then echo "$f"; fi; done';
  const { stdout } = await shell.run(script, { env: { WORD: word }, isolated: true, timeout: 2000 });
  return [...new Set(stdout.split("\n").filter(Boolean))].sort();
}

async function serve(request: Exclude<Request, { type: "stop" }>): Promise<void> {
  await loading;
  if (request.type === "complete") return reply({ type: "completions", words: await complete(request.word, request.isCommand) });
  let status = "Ready";
  if (request.type === "run") {
    status = await run(request.script);
  } else {
    const old = shell as Shell | undefined;
    const options = { ...tools, ...request.rules, files: request.type === "open" ? request.files : files };
    shell = request.type === "open" ? await Shell.create(options) : await Shell.load(await shell.save(), options);
    files = options.files;
    await old?.close();
  }
  reply({ type: "done", status, view: await view() });
}

const loading = load();
let queue = Promise.resolve();
onmessage = ({ data }: MessageEvent<Request>): void => {
  if (data.type === "stop") running.abort();
  else queue = queue.then(() => serve(data)).catch((error: unknown) => reply({ type: "done", status: String(error) }));
};
