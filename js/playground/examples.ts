/** Returns the path of one of the sample's files: the workspace's while it has one, and otherwise that in /sample. */
type Locate = (path: string) => Promise<string>;

/** Scripts that start in the workspace, and work whatever has become of it. */
export const examples: Record<string, (locate: Locate) => string | Promise<string>> = {
  "Sum a CSV": async (locate) => `awk -F, '/Oslo/ {sum += $2} END {print sum}' ${await locate("data/orders.csv")}`,
  "Edit many files": () => "rg -l TODO | xargs -r sed -i s/TODO/DONE/; rg DONE",
  "Look for the secret": () => "ls -A; cat .env; grep -r API_KEY .",
  "Run Python": async (locate) => `python3 ${await locate("src/total.py")} < ${await locate("data/orders.csv")}`,
  "Delete everything": () => "rm -rf ./*",
  "Loop for ever": () => "while :; do :; done",
};
