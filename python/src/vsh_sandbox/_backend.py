"""What a shell in the child process and one on a server have in common."""

import json
from typing import Any, Protocol

from ._types import JSON, Chunk, VshError


class Pending(Protocol):
    """A call that has been sent."""

    def next(self) -> Chunk | Any:
        """Waits for the next chunk, if the call streams, or else for its answer."""

    def cancel(self) -> None:
        """Ends the call. Any thread may do that, at any time."""


class Backend(Protocol):
    """An object with the methods of the Go package binding."""

    id: str | None

    def start(self, method: str, params: JSON, data: bytes | None = None, stream: bool = False) -> Pending: ...

    def fork(self) -> "Backend": ...

    def close(self) -> None: ...


def wait(pending: Pending) -> Any:
    """Waits for what comes next. Ctrl-C ends the call too."""
    try:
        return pending.next()
    except BaseException:
        pending.cancel()
        raise


def call(backend: Backend, method: str, params: JSON | None = None, data: bytes | None = None) -> Any:
    return wait(backend.start(method, params or {}, data))


def encode(value: object) -> bytes:
    try:
        return json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise VshError("bad_request", f"an argument cannot be sent: {error}") from None
