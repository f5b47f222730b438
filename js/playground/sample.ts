export const sample: Record<string, string> = {
  ".env": "API_KEY=not-for-agents\n",
  "README.md": "# Orders\n\nTODO: describe the report.\n",
  "data/orders.csv": "city,total\nOslo,120\nLima,80\nOslo,45\nPune,200\n",
  "package.json": '{ "name": "orders", "version": "1.0.0" }\n',
  "src/report.js": "// TODO: round the total\nexport const total = (rows) =>\n  rows.reduce((sum, r) => sum + r.total, 0);\n",
  "src/total.py": 'import csv, sys\n\ntotals = [int(row["total"]) for row in csv.DictReader(sys.stdin)]\nprint(sum(totals), "in", len(totals), "orders")\n',
};

export const examples: Record<string, string> = {
  "Sum a CSV": "awk -F, '/Oslo/ {sum += $2} END {print sum}' data/orders.csv",
  "Edit many files": "grep -rl TODO . | xargs sed -i s/TODO/DONE/",
  "Look for the secret": "ls -A; cat .env; grep -r API_KEY .",
  "Run Python": "python3 src/total.py < data/orders.csv",
  "Delete everything": "rm -rf ./*",
  "Loop for ever": "while :; do :; done",
};
