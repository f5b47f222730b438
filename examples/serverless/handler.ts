// A stateless shell: POST {"script", "state"} and get {"result", "state"}. Send the state back to go on.
import { Shell, type ShellOptions, VshError } from "vsh";

// An edge runtime's clock may stand still while code runs, so it is the steps that end an endless loop there.
const limits = { timeout: "5s", steps: 20_000_000, memory: "32MiB", disk: "4MiB" };
const options: ShellOptions = { limits, history: 0 }; // a history would make the state grow with each run

const fromBase64 = (text: string): Uint8Array => Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
const toBase64 = (data: Uint8Array): string => btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""));

async function handle(request: Request): Promise<Response> {
  let script: string, saved: Uint8Array | undefined;
  try {
    const body = (await request.json()) as { script: string; state?: string };
    [script, saved] = [body.script, body.state ? fromBase64(body.state) : undefined];
  } catch {
    return Response.json({ error: "send a JSON object with a script, and any state in base64" }, { status: 400 });
  }
  let shell: Shell | undefined;
  try {
    shell = await (saved ? Shell.load(saved, options) : Shell.create(options));
    const result = await shell.run(script, { signal: request.signal });
    return Response.json({ result, state: toBase64(await shell.save()) });
  } catch (error) {
    if (!(error instanceof VshError) || !["bad_request", "bad_state"].includes(error.code)) throw error;
    return Response.json({ error: error.message }, { status: 400 });
  } finally {
    await shell?.close();
  }
}

export default { fetch: handle };
