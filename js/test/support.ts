import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { Shell, type ShellOptions } from "vsh";

/** Returns a variable that .ci/js sets. */
export const setting = (name: string): string => process.env[name] ?? assert.fail(`${name} is not set; .ci/js runs this test`);

export async function shell(t: TestContext, options?: ShellOptions): Promise<Shell> {
  const sh = await Shell.create(options);
  t.after(() => sh.close());
  return sh;
}

export function folder(t: TestContext): string {
  const path = mkdtempSync(join(tmpdir(), "vsh-js-"));
  t.after(() => rmSync(path, { recursive: true }));
  return path;
}
