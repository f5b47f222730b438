"""A shell in the child process."""

import base64
import contextlib
import threading
import weakref
from collections.abc import Mapping
from typing import Any

from . import _bridge
from ._backend import Pending, call, wait
from ._commands import Command, run_command
from ._options import spell, to_bytes
from ._types import JSON, VshError


class Handle:
    """An object of the child's: a shell, a set of tools or a process."""

    id: str | None = None

    def __init__(self, bridge: _bridge.Bridge, number: int, commands: "_Commands | None" = None) -> None:
        self._bridge = bridge
        self._number = number
        self._commands = commands  # which last as long as a shell or one of its forks does
        self._finalizer: weakref.finalize[Any, Any] | None = None

    def closed_when_dropped(self) -> "Handle":
        self._finalizer = weakref.finalize(self, _close_later, self._bridge, self._number)
        self._finalizer.atexit = False  # type: ignore[misc]  # it is a property, which the stubs take for a slot
        return self

    def start(self, method: str, params: JSON, data: bytes | None = None, stream: bool = False) -> Pending:
        return self._bridge.start(self._number, method, params, data, stream)

    def fork(self) -> "Handle":
        return Handle(self._bridge, call(self, "fork"), self._commands).closed_when_dropped()

    def close(self) -> None:
        if self._finalizer is not None:
            self._finalizer.detach()
        if self._bridge.failure is None:
            call(self, "close")


def _close_later(bridge: _bridge.Bridge, number: int) -> None:
    """Closes on another thread, as the collector may have interrupted this one within a lock."""

    def close() -> None:
        with contextlib.suppress(VshError):
            bridge.start(number, "close", {})

    with contextlib.suppress(RuntimeError):  # Python is ending
        threading.Thread(target=close, daemon=True).start()


class _Commands:
    def __init__(self, bridge: _bridge.Bridge, commands: Mapping[str, Command]) -> None:
        self._bridge = bridge
        self._commands = dict(commands)
        for name, command in self._commands.items():
            if not callable(command):
                raise VshError("bad_request", f"the command {name} must be a function")

    def __call__(self, process: int, invocation: JSON) -> None:
        killed = self._bridge.killed[process] = threading.Event()

        def run() -> None:
            run_command(self._commands[invocation["name"]], Handle(self._bridge, process), invocation, killed)
            self._bridge.killed.pop(process, None)

        threading.Thread(target=run, name=f"vsh command {invocation['name']}", daemon=True).start()


def open_local(options: Mapping[str, Any], state: bytes | None, tools: JSON | None) -> Handle:
    """Makes a shell, or with `tools` a set of tools, from a saved state if there is one."""
    spec = dict(options)
    files = spec.pop("files", None) or {}
    functions = spec.pop("commands", None) or {}
    history = spec.pop("history", None)
    params = {
        "spec": spell(spec | {"history": history or None}),
        "noHistory": history == 0,
        "files": [{"path": path, "data": base64.b64encode(to_bytes(content)).decode()} for path, content in files.items()],
        "commands": list(functions),
        **(tools or {}),
    }
    bridge = _bridge.current()
    commands = _Commands(bridge, functions)
    opening = bridge.start(0, "openShell" if tools is None else "openTools", params, state)
    bridge.starters[opening.id] = commands
    return Handle(bridge, wait(opening), commands).closed_when_dropped()
