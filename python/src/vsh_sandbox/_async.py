"""The shell for asyncio. Each call waits on a thread of its own, so that no pool limits how many run at once."""

import asyncio
import concurrent.futures
import functools
import inspect
import threading
from collections.abc import Awaitable, Callable, Generator
from typing import Any, Self, TypeVar, Unpack

from ._backend import Pending, wait
from ._commands import Command, Process
from ._files import Files
from ._options import Options, Path, RunOptions
from ._shell import Shell, Stream
from ._types import Change, Chunk, CommitReport, Diff, DirEntry, HistoryEntry, Result, VshError

T = TypeVar("T")


async def in_thread(function: Callable[..., T], *args: object) -> T:
    future: concurrent.futures.Future[T] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function(*args))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


async def wait_async(pending: Pending) -> Any:
    """Waits for an answer. Cancelling the task ends the call."""
    try:
        return await in_thread(wait, pending)
    except asyncio.CancelledError:
        pending.cancel()
        raise


class AsyncStream:
    """A Stream for `async for`."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Chunk:
        try:
            chunk = await in_thread(self._stream._advance)
        except asyncio.CancelledError:
            self._stream.close()
            raise
        if chunk is None:
            raise StopAsyncIteration
        return chunk

    @property
    def result(self) -> Result:
        return self._stream.result

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._stream.close()


class AsyncFiles:
    """Files, with methods to await."""

    def __init__(self, files: Files) -> None:
        self._files = files

    async def read_bytes(self, path: Path) -> bytes:
        return await in_thread(self._files.read_bytes, path)

    async def read_text(self, path: Path) -> str:
        return await in_thread(self._files.read_text, path)

    async def write(self, path: Path, data: str | bytes) -> None:
        await in_thread(self._files.write, path, data)

    async def remove(self, path: Path) -> None:
        await in_thread(self._files.remove, path)

    async def list(self, path: Path = ".") -> list[DirEntry]:
        return await in_thread(self._files.list, path)


def _on_loop(command: Command, loop: asyncio.AbstractEventLoop) -> Command:
    """Has a coroutine run on the shell's event loop, where the program's clients and locks belong."""

    async def await_it(outcome: Awaitable[int | None]) -> int | None:
        return await outcome

    def run(process: Process) -> int | None:
        outcome = command(process)
        if not inspect.isawaitable(outcome):
            return outcome
        future = asyncio.run_coroutine_threadsafe(await_it(outcome), loop)
        while not concurrent.futures.wait([future], timeout=0.05).done:
            if process.killed.is_set():
                future.cancel()
                return None
        return future.result()

    return run if callable(command) else command


class AsyncShell:
    """A Shell with methods to await. Open it with `async with` or `await`. Cancelling a run's task ends the run."""

    def __init__(self, **options: Unpack[Options]) -> None:
        self._options = options
        self._state: bytes | None = None
        self._opened: Shell | None = None

    @classmethod
    def load(cls, state: bytes, **options: Unpack[Options]) -> Self:
        shell = cls(**options)
        shell._state = state
        return shell

    async def _open(self) -> Self:
        if self._opened is None:
            options = self._options.copy()
            if options.get("commands"):
                loop = asyncio.get_running_loop()
                options["commands"] = {name: _on_loop(command, loop) for name, command in options["commands"].items()}
            make = Shell if self._state is None else functools.partial(Shell.load, self._state)
            self._opened = await in_thread(lambda: make(**options))
            self._state = None
        return self

    def __await__(self) -> Generator[Any, None, Self]:
        return self._open().__await__()

    async def __aenter__(self) -> Self:
        return await self._open()

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def sync(self) -> Shell:
        """The same shell, with methods that block."""
        if self._opened is None:
            raise VshError("closed", "the shell is not open; use `async with AsyncShell() as sh` or `await AsyncShell()`")
        return self._opened

    @property
    def id(self) -> str | None:
        return self.sync.id

    @property
    def files(self) -> AsyncFiles:
        return AsyncFiles(self.sync.files)

    async def run(self, script: str, **options: Unpack[RunOptions]) -> Result:
        return Result._parse(await wait_async(self.sync._start(script, options, stream=False)))

    def stream(self, script: str, **options: Unpack[RunOptions]) -> AsyncStream:
        return AsyncStream(self.sync.stream(script, **options))

    async def changes(self) -> list[Change]:
        return await in_thread(self.sync.changes)

    async def status(self) -> str:
        return await in_thread(self.sync.status)

    async def diff(self) -> Diff:
        return await in_thread(self.sync.diff)

    async def commit(self, *paths: str) -> CommitReport:
        return await in_thread(self.sync.commit, *paths)

    async def discard(self, *paths: str) -> None:
        await in_thread(self.sync.discard, *paths)

    async def history(self) -> list[HistoryEntry]:
        return await in_thread(self.sync.history)

    async def undo(self, count: int = 1) -> list[HistoryEntry]:
        return await in_thread(self.sync.undo, count)

    async def fork(self) -> Self:
        fork = type(self)()
        fork._opened = await in_thread(self.sync.fork)
        return fork

    async def save(self) -> bytes:
        return await in_thread(self.sync.save)

    async def close(self) -> None:
        if self._opened is not None:
            await in_thread(self._opened.close)
