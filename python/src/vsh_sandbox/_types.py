"""What the package returns and raises."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self

JSON = dict[str, Any]


class VshError(Exception):
    """A call has failed. A script that fails is a result, not an error.

    The codes are listed in docs/python.md. Among them are "bad_request", "no_such_file", "denied", "conflict", "closed"
    and "crashed".
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Change:
    """A net difference of one path, which is relative to the workspace."""

    path: str
    kind: Literal["created", "modified", "deleted", "renamed"]
    old_path: str | None = None
    is_dir: bool = False

    @classmethod
    def _list(cls, changes: list[JSON] | None) -> list[Self]:
        return [cls(c["path"], c["kind"], c.get("from"), c.get("dir", False)) for c in changes or []]


@dataclass(frozen=True)
class Result:
    """What a run did. Bytes that are not UTF-8 are shown as U+FFFD."""

    stdout: str
    stderr: str
    exit_code: int
    timed_out: bool
    limit: Literal["time", "memory", "depth", "steps", "processes"] | None
    """Which limit ended the run."""
    truncated: bool
    duration: float
    """In seconds."""
    changes: list[Change]
    """This run's."""
    unsupported: list[str]
    """Commands and options that the script wanted and vsh lacks."""
    refusal: JSON | None
    """Why the policy refused the run: its "command", "kind" and "rule"."""

    @classmethod
    def _parse(cls, answer: JSON) -> Self:
        return cls(
            stdout=answer["stdout"],
            stderr=answer["stderr"],
            exit_code=answer["exitCode"],
            timed_out=answer["timedOut"],
            limit=answer.get("limit"),
            truncated=answer["truncated"],
            duration=answer["durationMs"] / 1000,
            changes=Change._list(answer["changes"]),
            unsupported=answer["unsupported"],
            refusal=answer.get("refusal"),
        )


@dataclass(frozen=True)
class Chunk:
    """Some output of a run that is under way."""

    stream: Literal["stdout", "stderr"]
    text: str


@dataclass(frozen=True)
class Diff:
    patch: str
    """For git apply."""
    notes: list[str]
    """What a patch cannot carry, such as git's commits, and conflicts."""


@dataclass(frozen=True)
class CommitReport:
    written: list[Change]
    held_back: list[str]
    """Paths that stay pending, because the host's git could run a program on account of them."""
    merged: list[str]
    """Paths that were written with someone else's changes too."""


@dataclass(frozen=True)
class HistoryEntry:
    """One run."""

    number: int
    time: datetime
    script: str
    exit_code: int
    changes: list[Change]
    """The first hundred."""
    undone: bool

    @classmethod
    def _list(cls, entries: list[JSON]) -> list[Self]:
        return [
            cls(
                e["number"],
                datetime.fromisoformat(e["time"]),
                e["script"],
                e["exitCode"],
                Change._list(e["changes"]),
                e.get("undone", False),
            )
            for e in entries
        ]


@dataclass(frozen=True)
class DirEntry:
    name: str
    type: Literal["file", "folder", "symlink", "other"]
    size: int
    modified: datetime


@dataclass(frozen=True)
class Tool:
    """Something that a model can call."""

    name: str
    description: str
    input_schema: JSON


@dataclass(frozen=True)
class ToolResult:
    text: str
    structured: JSON | None
    is_error: bool
    image: JSON | None = None
    """Its "mimeType" and "base64", if a picture was read."""
