"""Compares a small run with starting bash. With the package installed: python python/bench.py"""

import statistics
import subprocess
import time

from vsh_sandbox import Shell

SCRIPT = "echo hello"


def median_seconds(function, times=500):
    samples = []
    for _ in range(times):
        start = time.perf_counter()
        function()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def in_new_shell():
    with Shell() as sh:
        sh.run(SCRIPT)


with Shell() as shell:
    bash = median_seconds(lambda: subprocess.run(["bash", "-c", SCRIPT], capture_output=True, check=True))
    print(f"subprocess.run of bash -c    {bash * 1000:.2f} ms")
    for name, function in ("a run", lambda: shell.run(SCRIPT)), ("a new shell, a run and close", in_new_shell):
        seconds = median_seconds(function)
        print(f"{name:28} {seconds * 1000:.2f} ms, {seconds / bash:.2f} of bash's")
