"""The work by which the interpreter is profiled: importing, compiling and running tests, as an agent's jobs do."""

import importlib
import io
import subprocess
import sys
import unittest

SUITES = """
    argparse ast class collections configparser copy csv dataclasses descr dict difflib enum exceptions format fractions functools
    generators heapq int itertools json list long ordered_dict pathlib pprint re set string struct textwrap tomllib tuple typing
"""
MODULES = "asyncio, dataclasses, decimal, email.message, http.client, inspect, json, logging, pathlib, unittest, xml.dom.minidom"


def compute() -> None:
    """Stands for scripts, which spend more of their time in the interpreter's loop than tests do."""
    csv, json, re = map(importlib.import_module, ("csv", "json", "re"))
    records = [{"key": n, "text": f"record number {n}", "share": n / 7} for n in range(20_000)]
    table = io.StringIO()
    csv.writer(table).writerows(record.values() for record in records)
    totals: dict[str, float] = {}
    for key, text, share in csv.reader(table.getvalue().splitlines()):
        word = re.split(r"\s+", text)[int(key) % 3]
        totals[word] = totals.get(word, 0) + float(share) + sum(n * n % 5 for n in range(20))
    re.findall(r"(\w+)\W+(\d+)", json.dumps(sorted(json.loads(json.dumps(records)), key=lambda record: record["text"])))


for _ in range(12):
    subprocess.run([sys.executable, "-c", f"import {MODULES}"], check=True)
for _ in range(3):
    compute()
tests = unittest.defaultTestLoader.loadTestsFromNames([f"test.test_{name}" for name in SUITES.split()])
unittest.TextTestRunner(io.StringIO()).run(tests)
