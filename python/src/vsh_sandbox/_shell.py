import contextlib
import dataclasses
import threading
from collections.abc import Mapping
from typing import Any, Self, Unpack

from ._backend import Backend, Pending, call, wait
from ._files import Files
from ._local import open_local
from ._options import Options, RunOptions, spell, to_bytes
from ._types import JSON, Change, Chunk, CommitReport, Diff, HistoryEntry, Result, VshError


def open_backend(options: Mapping[str, Any], state: bytes | None = None, tools: JSON | None = None) -> Backend:
    if options.get("url") is None:
        return open_local(options, state, tools)
    from ._remote import open_remote  # http.client is slow to import

    return open_remote(options, state, tools)


class Stream:
    """A run that is under way. Iterate over its output, and then read `result`. Closing it sooner ends the run."""

    def __init__(self, pending: Pending) -> None:
        self._pending = pending
        self._result: Result | None = None
        self._over = False

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Chunk:
        chunk = self._advance()
        if chunk is None:
            raise StopIteration
        return chunk

    def _advance(self) -> Chunk | None:
        if self._over:
            return None
        self._over = True  # unless a chunk comes
        event = wait(self._pending)
        if isinstance(event, Chunk):
            self._over = False
            return event
        self._result = dataclasses.replace(Result._parse(event), stdout="", stderr="", truncated=False)
        return None

    @property
    def result(self) -> Result:
        """The result, without the output."""
        if self._result is None:
            raise VshError("bad_request", "the run has not been read to its end")
        return self._result

    def close(self) -> None:
        if self._result is None:
            self._pending.cancel()
        self._over = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        """Ends a run that a loop has broken out of, which would keep the shell waiting."""
        if not self._over:
            with contextlib.suppress(RuntimeError):  # Python is ending
                threading.Thread(target=self._pending.cancel, daemon=True).start()  # this thread may hold a lock


class Shell:
    """Keeps its folder, variables, functions, jobs and files from one run to the next. Threads may share it: runs take turns."""

    def __init__(self, **options: Unpack[Options]) -> None:
        self._backend = open_backend(options)

    @classmethod
    def _over(cls, backend: Backend) -> Self:
        shell = cls.__new__(cls)
        shell._backend = backend
        return shell

    @classmethod
    def load(cls, state: bytes, **options: Unpack[Options]) -> Self:
        """Brings back what `save` returned. The workspace, rules and commands come from the options."""
        return cls._over(open_backend(options, to_bytes(state)))

    @property
    def id(self) -> str | None:
        """What a server calls the shell, or None if it is local."""
        return self._backend.id

    @property
    def files(self) -> Files:
        """Relative paths start at the workspace."""
        return Files(self._backend)

    def _start(self, script: str, options: RunOptions, stream: bool) -> Pending:
        params: JSON = {**options, "script": script}
        stdin = params.pop("stdin", None)
        return self._backend.start("run", spell(params), None if stdin is None else to_bytes(stdin), stream)

    def run(self, script: str, **options: Unpack[RunOptions]) -> Result:
        return Result._parse(wait(self._start(script, options, stream=False)))

    def stream(self, script: str, **options: Unpack[RunOptions]) -> Stream:
        """Starts a run whose output comes as it is written, uncut. The script waits while that is not read."""
        return Stream(self._start(script, options, stream=True))

    def changes(self) -> list[Change]:
        """Lists all that is pending in the workspace."""
        return Change._list(call(self._backend, "changes"))

    def status(self) -> str:
        """Says in a line for each path what a commit would do, with the conflicts that it would meet."""
        text: str = call(self._backend, "status")["text"]
        return text

    def diff(self) -> Diff:
        answer = call(self._backend, "diff")
        return Diff(answer["patch"], answer["notes"])

    def commit(self, *paths: str) -> CommitReport:
        """Writes the pending changes to the workspace: all, or those to the paths."""
        answer = call(self._backend, "commit", {"paths": paths} if paths else {})
        return CommitReport(Change._list(answer["written"]), answer.get("heldBack") or [], answer.get("merged") or [])

    def discard(self, *paths: str) -> None:
        call(self._backend, "discard", {"paths": paths} if paths else {})

    def history(self) -> list[HistoryEntry]:
        """Returns the latest runs, the oldest first."""
        return HistoryEntry._list(call(self._backend, "history"))

    def undo(self, count: int = 1) -> list[HistoryEntry]:
        """Takes back what the last runs that changed files did to them, and returns those runs.

        What was committed is taken back by a pending change.
        """
        return HistoryEntry._list(call(self._backend, "undo", {"count": count}))

    def fork(self) -> Self:
        """Returns an independent copy, without jobs."""
        return self._over(self._backend.fork())

    def save(self) -> bytes:
        """Returns the pending changes, folder, variables and functions, for `load`."""
        state: bytes = call(self._backend, "save")
        return state

    def close(self) -> None:
        """Ends the current run and all jobs. Pending changes are dropped."""
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
