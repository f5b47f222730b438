// Lists and calls the tools of each dialect through the TypeScript SDK, which also holds
// each structured result to the tool's output schema. The argument is the program.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

type Fields = Record<string, unknown>;
type Call = (name: string, args: Fields, expected: RegExp) => Promise<Fields>;

const command: string = "echo hello > made; cat made";

const dialects: Record<string, (call: Call) => Promise<unknown>> = {
  async vsh(call) {
    await call("bash", { command: `${command}; echo > other; sleep 60 &` }, /hello/);
    await call("bash", { command: "rm made" }, /policy refused/);
    await call("write_file", { file_path: "other", content: "one\n" }, /Replaced/);
    await call("edit_file", { file_path: "other", old_string: "one", new_string: "two" }, /Edited/);
    await call("read_file", { file_path: "other" }, /1\ttwo/);
    await call("history", {}, /edit_file other/);
    await call("undo", {}, /Took back 1/);
    await call("show_changes", {}, /\+hello/);
    await call("discard_changes", { paths: ["other"] }, /Discarded/);
    await call("commit_changes", {}, /Committed 1/);
  },
  ag2: (call) => call("run_shell_command", { command }, /^hello$/),
  async gemini(call) {
    await call("run_shell_command", { command }, /"Exit Code": 0/);
    const started = await call("run_shell_command", { command: "echo up; sleep 60", is_background: true }, /"Exit Code": null/);
    await call("list_background_processes", {}, /RUNNING/);
    await call("read_background_output", { pid: (started["Background PIDs"] as number[])[0], delay_ms: 500 }, /up/);
  },
  ollama: (call) => call("run_shell", { command }, /^hello$/),
  async "local-agent"(call) {
    await call("shell", { command, cwd: ".", purpose: "test", dedicatedToolBypassReason: "test" }, /"auditQuality": "exact"/);
    const act: Fields = { dryRun: false, confirm: true };
    const { processId } = await call("start_process", { command: "sleep 60", cwd: ".", ...act }, /processId/);
    await call("tail_log", { processId }, /"bytesRead": 0/);
    await call("stop_process", { processId, ...act }, /"stopped": true/);
  },
  magnitude: (call) => call("shell", { command }, /<stdout>hello\n<\/stdout>/),
};

for (const [dialect, exercise] of Object.entries(dialects)) {
  const dir: string = mkdtempSync(join(tmpdir(), "vsh-mcp-"));
  const state: string = mkdtempSync(join(tmpdir(), "vsh-state-"));
  const args: string[] = ["mcp", "-w", dir, "--dialect", dialect, "--block", "rm", ...(dialect === "vsh" ? ["--allow-commit"] : [])];
  const client = new Client({ name: "check", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.argv[2], args, cwd: dir, env: { XDG_STATE_HOME: state } }));
  const uncalled = new Set<string>((await client.listTools()).tools.map((tool) => tool.name));
  for (const name of uncalled) {
    assert.equal((await client.callTool({ name, arguments: { noSuchParameter: 1 } })).isError, true);
  }
  await exercise(async (name, args, expected) => {
    const result = await client.callTool({ name, arguments: args });
    assert.match((result.content as { text: string }[])[0].text, expected);
    uncalled.delete(name);
    return result.structuredContent as Fields;
  });
  await client.close();
  assert.deepEqual([...uncalled], []);
  assert.equal(readFileSync(join(dir, "made"), "utf8"), "hello\n");
  for (const made of [dir, state]) rmSync(made, { recursive: true });
  console.log(`ok ${dialect}`);
}
