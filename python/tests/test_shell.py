"""What a local shell and a server's have in common."""

import asyncio
import time
from datetime import timedelta

import pytest

from vsh_sandbox import AsyncShell, Change, Shell, Tools, VshError


def fails(code, function, *args, **options):
    with pytest.raises(VshError) as caught:
        function(*args, **options)
    assert caught.value.code == code, caught.value
    return str(caught.value)


def test_runs_share_their_state(place):
    with Shell(env={"my_name": "é"}, **place) as sh:
        sh.run("x=1; mkdir d; cd d")
        result = sh.run("echo $x $my_name $more $(cat); pwd >&2; : >f; exit 3", stdin="in", env={"more": "2"})
        assert (result.stdout, result.stderr, result.exit_code) == ("1 é 2 in\n", "/workspace/d\n", 3)
        assert Change("d/f", "created") in result.changes
    fails("closed", sh.run, ":")
    sh.close()


def test_limits_and_rules(place):
    with Shell(ignore=[".env"], policy={"block": ["rm"]}, limits={"timeout": timedelta(seconds=20)}, **place) as sh:
        assert sh.run("sleep 9", timeout=0.05).limit == "time"
        assert sh.run("rm x").refusal["rule"] == "rm"
        fails("denied", sh.files.write, ".env", "")
    assert "readOnlyy" in fails("bad_request", Shell, read_onlyy=True, **place)
    assert "ignore" in fails("bad_request", Shell, ignore=".env", **place)


def test_files(place):
    with Shell(files={"given": "1\n"}, **place) as sh:
        odd = "a b/c%2F?#é"
        sh.files.write(odd, b"\x00\xff")
        sh.files.write("/tmp/t", sh.files.read_text(odd))
        assert sh.files.read_bytes("../tmp/t") == b"\x00\xff"
        assert [(e.name, e.type) for e in sh.files.list()] == [("a b", "folder"), ("given", "file")]
        assert sh.changes() == [Change(odd, "created")]
        sh.files.remove(odd)
        fails("no_such_file", sh.files.read_text, odd)
        fails("io", sh.files.read_bytes, "a b")


def test_review_fork_and_save(place):
    with Shell(**place) as sh:
        sh.run("x=1; echo one >a; echo two >b")
        assert "+one\n" in sh.diff().patch
        sh.discard("b")
        with sh.fork() as fork:
            fork.run("echo more >>a")
        with Shell.load(sh.save(), **place) as loaded:
            assert loaded.run("echo $x; cat *").stdout == "1\none\n"
    with pytest.raises(VshError):
        Shell.load(b"nonsense", **place)


def test_undo(place):
    with Shell(files={"a": "1\n"}, **place) as sh:
        for script in "echo 2 >>a", "rm a", "ls":
            sh.run(script)
        assert [entry.script for entry in sh.undo()] == ["rm a"]
        assert [entry.undone for entry in sh.history()] == [False, True, False]
        assert sh.files.read_text("a") == "1\n2\n"
        assert sh.status().split() == ["modified", "a", "+1", "-0"]
        fails("nothing_to_undo", sh.undo, 2)


def test_streaming(place):
    with Shell(**place) as sh:
        with sh.stream(r"printf '\303'; sleep 0.01; printf '\251'; echo e >&2; exit 2") as run:
            assert [(c.stream, c.text) for c in run] == [("stdout", "é"), ("stderr", "e\n")]
        assert (run.result.exit_code, run.result.stdout) == (2, "")
        for chunk in sh.stream("yes", timeout=50):
            assert chunk.text.startswith("y")
            break
        started = time.monotonic()
        assert sh.run("echo alive").stdout == "alive\n"
        assert time.monotonic() - started < 25


def test_async(place):
    async def job(n):
        async with AsyncShell(**place) as sh:
            await sh.files.write("n", str(n))
            return (await sh.run("sleep 0.05; cat n")).stdout

    async def main():
        assert await asyncio.gather(*map(job, range(20))) == [str(n) for n in range(20)]
        async with AsyncShell(**place) as sh:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(sh.run("sleep 50"), 0.1)
            assert [chunk.text async for chunk in sh.stream("echo a | tee f")] == ["a\n"]
            async with await sh.fork() as fork, AsyncShell.load(await fork.save(), **place) as loaded:
                assert await loaded.changes() == [Change("f", "created")]

    asyncio.run(asyncio.wait_for(main(), 40))


def test_tools(place):
    with Tools(files={"a": "hello\n"}, **place) as tools:
        assert tools.tools[0].name == "bash"
        assert "hello" in tools.call("bash", {"command": "tee b <a"}).text
        assert tools.call("bash", {}).is_error
        assert tools.shell.changes() == [Change("b", "created")]


def test_a_servers_shell_can_be_kept(server):
    with Shell(keep=True, labels={"my_task": "1"}, **server) as sh:
        sh.run("x=kept")
    with Shell(id=sh.id, **server) as again:
        assert again.run("echo $x").stdout == "kept\n"
        fails("bad_request", again.commit)
    with Shell(**server) as gone:
        pass
    fails("not_found", Shell, id=gone.id, **server)
    fails("unauthorized", Shell, url=server["url"], token="wrong")
