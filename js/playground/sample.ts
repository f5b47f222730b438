import { Shell } from "../dist/index.js";
import type { Folder } from "./folder.js";

/** The sample's files that are no secret. Scripts also find them, unchanged, in /sample. */
export const sample: Record<string, string> = {
  ".gitignore": ".env\n",
  "README.md": "# Orders\n\nTODO: describe the report.\n",
  "data/orders.csv": "city,total\nOslo,120\nLima,80\nOslo,45\nPune,200\n",
  "package.json": '{ "name": "orders", "version": "1.0.0" }\n',
  "src/report.js": "// TODO: round the total\nexport const total = (rows) =>\n  rows.reduce((sum, r) => sum + r.total, 0);\n",
  "src/total.py": 'import csv, sys\n\ntotals = [int(row["total"]) for row in csv.DictReader(sys.stdin)]\nprint(sum(totals), "in", len(totals), "orders")\n',
};

export const visitor = {
  GIT_AUTHOR_NAME: "Visitor",
  GIT_AUTHOR_EMAIL: "visitor@example.com",
  GIT_COMMITTER_NAME: "Visitor",
  GIT_COMMITTER_EMAIL: "visitor@example.com",
};

/** Returns the sample with its secret, as a git repository that has one commit. */
export async function sampleRepository(): Promise<Folder> {
  const shell = await Shell.create({ files: { ...sample, ".env": "API_KEY=not-for-agents\n" }, env: visitor });
  const { stdout } = await shell.run("git init -qb main && git add . && git commit -qm 'Start the report' && find . -type f -printf '%P\\n'");
  const folder: Folder = {};
  for (const path of stdout.trimEnd().split("\n")) folder[path] = await shell.files.readBytes(path);
  await shell.close();
  return folder;
}
