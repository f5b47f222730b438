// Runs the shell off the page's thread, and serves the calls of client.ts.
import { init } from "../dist/index.js";
import moduleURL from "../dist/vsh-git.wasm?url";
import { messageOf, Workspace } from "./workspace.js";

export interface Request {
  id: number;
  method: keyof Workspace;
  args: unknown[];
}

export type Reply =
  | { type: "progress"; loaded: number; total: number }
  | { type: "output"; data: Uint8Array }
  | { type: "answer"; id: number; value?: unknown; error?: string };

const reply = (message: Reply): void => postMessage(message);

async function load(): Promise<void> {
  const response = await fetch(moduleURL);
  if (!response.ok || !response.body) throw new Error(`cannot load the shell: the server answered ${response.status}`);
  const total = Number(response.headers.get("content-length"));
  let loaded = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      loaded += chunk.length;
      reply({ type: "progress", loaded, total });
      next.enqueue(chunk);
    },
  });
  await init(new Response(response.body.pipeThrough(counter)));
}

const workspace = new Workspace((data) => reply({ type: "output", data }));
const loading = load();

async function serve({ id, method, args }: Request): Promise<void> {
  try {
    await loading;
    reply({ type: "answer", id, value: await Reflect.apply(workspace[method], workspace, args) });
  } catch (error) {
    reply({ type: "answer", id, error: messageOf(error) });
  }
}

let queue = Promise.resolve();
onmessage = ({ data }: MessageEvent<Request>): void => {
  if (data.method === "stop") void serve(data);
  else queue = queue.then(() => serve(data));
};
