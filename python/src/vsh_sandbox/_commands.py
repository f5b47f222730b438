"""Commands written in Python."""

import asyncio
import contextlib
import inspect
import threading
from collections.abc import Awaitable, Callable

from ._backend import Backend, call
from ._files import Files
from ._options import to_bytes
from ._types import JSON, VshError


class Process:
    """What a command sees. Once it has been killed, its methods raise a VshError."""

    def __init__(self, backend: Backend, invocation: JSON, killed: threading.Event) -> None:
        self._backend = backend
        self.args: list[str] = invocation["args"]
        """Without the command's name."""
        self.env: dict[str, str] = dict(entry.split("=", 1) for entry in invocation["env"])
        self.cwd: str = invocation["cwd"]
        self.files = Files(backend)
        """Relative paths start at cwd."""
        self.killed = killed
        """Set when a signal, a closed pipe or a limit has ended the command. Nothing can interrupt Python for it."""

    def read_bytes(self) -> bytes:
        """Reads standard input to its end."""
        data: bytes = call(self._backend, "stdin")
        return data

    def read_text(self) -> str:
        return self.read_bytes().decode("utf-8", "surrogateescape")

    def write(self, data: str | bytes) -> None:
        call(self._backend, "stdout", data=to_bytes(data))

    def write_error(self, data: str | bytes) -> None:
        call(self._backend, "stderr", data=to_bytes(data))


Command = Callable[[Process], int | Awaitable[int | None] | None]
"""Returns its exit status, or None for 0. If it raises, it prints the message and fails with 1.

Each call has a thread of its own, and an `async def` also an event loop of its own.
"""


async def _await(outcome: Awaitable[int | None]) -> int | None:
    return await outcome


def run_command(command: Command, backend: Backend, invocation: JSON, killed: threading.Event) -> None:
    try:
        outcome = command(Process(backend, invocation, killed))
        ending = _ending(asyncio.run(_await(outcome)) if inspect.isawaitable(outcome) else outcome)
    except SystemExit as error:  # as argparse raises
        ending = {"thrown": error.code} if isinstance(error.code, str) else _ending(error.code)
    except BaseException as error:
        ending = {"thrown": (str(error) or type(error).__name__).encode(errors="replace").decode()}
    with contextlib.suppress(VshError):  # the process has gone already
        call(backend, "exit", ending)


def _ending(status: object) -> JSON:
    if status is None:
        return {"status": 0}
    if isinstance(status, int) and not isinstance(status, bool):
        return {"status": status & 255}
    return {"thrown": "the command returned something that is not an exit status"}
