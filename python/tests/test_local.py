import asyncio
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from vsh_sandbox import AsyncShell, Change, Shell, VshError, _bridge


def test_a_folder_changes_only_on_commit(tmp_path, monkeypatch):
    Shell().close()  # so that the child has started in another folder
    monkeypatch.chdir(tmp_path)
    Path("a").write_text("old\n")
    with Shell(workspace=".") as sh:
        sh.run("sed -i s/old/new/ a")
        assert Path("a").read_text() == "old\n"
        assert sh.status().split() == ["modified", "a", "+1", "-1"]
        assert sh.commit().written == [Change("a", "modified")]
        assert Path("a").read_text() == "new\n"
        sh.run("echo mine >a")
        Path("a").write_text("theirs!\n")
        with pytest.raises(VshError) as caught:
            sh.commit()
        assert caught.value.code == "conflict"


def test_what_was_committed_to_files_is_saved():
    files = {"a": "old\n"}
    with Shell(files=files) as sh:
        sh.run("echo new >a")
        sh.commit()
        with Shell.load(sh.save(), files=files) as loaded:
            assert (loaded.files.read_text("a"), loaded.changes()) == ("new\n", [])


def test_commands_in_python():
    stopped = threading.Event()

    def shout(p):
        p.write(p.read_text().upper() + "".join(p.args) + p.env["X"] + p.files.read_text("end"))
        return 3

    def broken(p):
        raise ValueError("no luck")

    def flood(p):
        while True:
            p.write("y\n")

    def hang(p):
        p.killed.wait()
        stopped.set()

    with Shell(files={"d/end": "!"}, commands={"shout": shout, "broken": broken, "flood": flood, "hang": hang}) as sh:
        assert sh.run("cd d; printf a | X=c shout b; echo $?").stdout == "Abc!3\n"
        assert sh.run("flood | head -1").stdout == "y\n"
        assert sh.run("hang", timeout=0.1).timed_out
        assert stopped.wait(20)
        fork = sh.fork()
    del sh
    with fork:
        assert fork.run("broken 2>&1; echo $?").stdout == "broken: no luck\n1\n"


def test_a_coroutine_runs_on_the_shells_loop():
    async def main():
        loop = asyncio.get_running_loop()

        async def where(p):
            p.write(str(asyncio.get_running_loop() is loop))

        async with AsyncShell(commands={"where": where}) as sh:
            assert (await sh.run("where")).stdout == "True"

    asyncio.run(main())


def test_the_fixture_is_deterministic(vsh):
    def output(**options):
        return vsh({"run": "#!/bin/sh\nsleep 3600; date +%T; echo $RANDOM"}, **options).run("./run").stdout

    assert output().startswith("01:00:00\n")
    assert output() == output() != output(seed=2)


def test_a_child_that_dies_gives_a_clear_error():
    with Shell() as sh:
        threading.Timer(0.1, _bridge.current().process.kill).start()
        for script in "sleep 50", ":":
            with pytest.raises(VshError, match="killed by signal 9") as caught:
                sh.run(script)
            assert caught.value.code == "crashed"
    with Shell() as sh:
        assert sh.run("echo again").stdout == "again\n"


PARENT = """
import os, signal, time
from vsh_sandbox import Shell, VshError, _bridge
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
sh = Shell()
sh.run("while :; do sleep 0.01; done &")
copy = os.fork()
if copy == 0:
    time.sleep(60)
    os._exit(0)
print(_bridge.current().process.pid, copy, flush=True)
try:
    sh.run("sleep 50")
except KeyboardInterrupt:
    print(sh.run("echo interrupted").stdout, end="", flush=True)
sh.run("sleep 50")
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def test_ctrl_c_ends_a_run_and_the_child_does_not_outlive_a_killed_parent():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE, text=True) as parent:
        child, copy = map(int, parent.stdout.readline().split())
        try:
            time.sleep(0.5)
            parent.send_signal(signal.SIGINT)
            assert parent.stdout.readline() == "interrupted\n"
            parent.kill()
            deadline = time.monotonic() + 20
            while is_running(child):
                assert time.monotonic() < deadline
                time.sleep(0.01)
        finally:
            os.kill(copy, signal.SIGKILL)


@pytest.mark.skipif("VSH_TEST_PACK" not in os.environ, reason="the package was built without the tool pack")
def test_python_and_git_come_with_the_package():
    with Shell(files={"a.py": "import json; print(json.dumps([6 * 7]))"}, limits={"timeout": 5}) as sh:
        result = sh.run("python3 a.py && git init -q && git status -s")
        assert result.stdout == "[42]\n?? a.py\n", result.stderr
