"""conda-forge has no AG2, so these go by its documented parameters and answers, and stand in for its `tool`."""

import sys
from types import SimpleNamespace

from vsh_sandbox.ag2 import LocalShellEnvironment, LocalShellTool


def test_the_environment_answers_as_ag2s_does(tmp_path):
    (tmp_path / ".env").write_text("KEY=1")
    shell = LocalShellEnvironment(path=tmp_path, blocked=["rm -rf"], ignore=["**/.env"], env={"A": "a"}, timeout=0.5)
    assert shell.run("echo $A | tee f; exit 2") == "a\n[exit code: 2]"
    assert (tmp_path / "f").read_text() == "a\n"
    assert shell.run("rm -rf f") == "Command not allowed: 'rm -rf f'"
    assert shell.run("cat $(echo .env)") == f"Access denied: {tmp_path}/.env"
    assert shell.run("sleep 9").startswith("Command timed out after 0.5s")
    shell.close()
    assert tmp_path.exists()


def test_a_temporary_folder_is_removed():
    shell = LocalShellEnvironment()
    assert shell.run("pwd") == str(shell.workdir)
    shell.close()
    assert not shell.workdir.exists()


def test_the_tool_is_made_with_ag2s_function(tmp_path, monkeypatch):
    def tool(function, **arguments):
        return SimpleNamespace(function=function, **arguments)

    monkeypatch.setitem(sys.modules, "autogen.beta.tools.final", SimpleNamespace(tool=tool))
    made = LocalShellTool(tmp_path / "new")
    assert (made.name, made.workdir) == ("run_shell_command", tmp_path / "new")
    assert made.function(command="pwd") == str(made.workdir)
