"""Drop-ins for AG2's LocalShellTool and LocalShellEnvironment: change the import, and nothing else."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from ._options import Options
from ._tools import Tools
from ._types import VshError


class LocalShellEnvironment:
    """Takes AG2's parameters, and any of a Shell's options. As in AG2, each command's writes reach the folder at once.

    AG2's own LocalShellTool accepts it too.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        cleanup: bool | None = None,
        allowed: Sequence[str] | None = None,
        blocked: Sequence[str] | None = None,
        readonly: bool = False,
        timeout: float = 60,
        max_output: int = 100_000,
        **options: Unpack[Options],
    ) -> None:
        self._workdir = Path(tempfile.mkdtemp(prefix="ag2_shell_") if path is None else path).resolve()
        settings: Mapping[str, Any] = {
            "path": str(self._workdir),
            "cleanup": path is None if cleanup is None else cleanup,
            "allowed": allowed,
            "blocked": blocked,
            "ignore": options.pop("ignore", None),
            "readonly": readonly,
            "timeout": timeout,
            "max_output": max_output,
        }
        try:
            self.tools = Tools("ag2", settings=settings, write_through=True, **options)
        except VshError:
            if path is None and self._workdir.exists():
                self._workdir.rmdir()
            raise

    @property
    def workdir(self) -> Path:
        return self._workdir

    def run(self, command: str, *, context: object = None) -> str:
        return self.tools.call("run_shell_command", {"command": command}).text

    def close(self) -> None:
        self.tools.close()


def LocalShellTool(
    environment: LocalShellEnvironment | str | os.PathLike[str] | None = None,
    name: str = "run_shell_command",
    *,
    description: str = "Execute a shell command in the working directory: {workdir}",
    middleware: Iterable[Any] = (),
) -> Any:
    """Returns a tool for an AG2 Agent, with the folder as its `workdir`."""
    from autogen.beta.tools.final import tool

    shell = environment if isinstance(environment, LocalShellEnvironment) else LocalShellEnvironment(environment)

    def run_shell_command(command: str) -> str:
        return shell.run(command)

    more = {"middleware": middleware} if middleware else {}  # early versions of AG2 take none
    made = tool(run_shell_command, name=name, description=description.format(workdir=shell.workdir), **more)
    made.workdir = shell.workdir
    return made
