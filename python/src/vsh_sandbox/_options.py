"""The Python spelling of a Spec, the description of a shell that all of vsh's front ends share."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Required, TypedDict

from ._types import JSON, VshError

if TYPE_CHECKING:
    from ._commands import Command

Path = str | os.PathLike[str]
Duration = float | timedelta | str
"""Seconds, or text such as "2m". Zero is never."""
Amount = int | str
"""A count or a number of bytes, or text such as "64MiB"."""


class Limits(TypedDict, total=False):
    timeout: Duration
    job_lifetime: Duration
    memory: Amount
    disk: Amount
    entries: Amount
    processes: Amount
    depth: Amount
    descriptors: Amount
    steps: Amount
    output: Amount


class Policy(TypedDict, total=False):
    allow: Sequence[str]
    allow_patterns: Sequence[str]
    block: Sequence[str]
    block_patterns: Sequence[str]
    block_text: Sequence[str]
    role: str
    tiers: Sequence[Mapping[str, str]]
    dry_run: bool
    secrets: Sequence[str]
    common_secrets: bool
    drop_env: Sequence[str]
    keep_env: Sequence[str]


class Mount(TypedDict, total=False):
    source: Required[Path]
    path: Required[str]
    read_only: bool


class Header(TypedDict):
    destination: str
    name: str
    value: str


class Network(TypedDict, total=False):
    allow: Sequence[str]
    headers: Sequence[Header]
    push: Sequence[str]


class Git(TypedDict, total=False):
    outer_repository: bool
    user_settings: bool


class Host(TypedDict, total=False):
    programs: Sequence[str]
    folders: Sequence[Path]
    network: bool
    cache: Path
    memory: Amount
    processes: Amount
    disk: Amount


class Options(TypedDict, total=False):
    """What a shell is given. docs/settings.md describes each."""

    workspace: Path
    """A folder of the host. Only commit writes to it."""
    files: Mapping[str, str | bytes]
    """A workspace in memory instead, by relative path. A file that starts with #! is executable."""
    dir: str
    ignore: Sequence[str]
    ignore_files: Sequence[Path]
    hide_secrets: bool
    read_only: bool
    mounts: Sequence[Mount]
    env: Mapping[str, str]
    history: Amount
    """How much to keep of the latest runs, for undo: 32 MiB by default, and none for 0."""
    limits: Limits
    policy: Policy
    network: Network
    host: Host
    git: Git
    packs: Sequence[Path]
    commands: "Mapping[str, Command]"
    deterministic: bool
    seed: int

    url: str
    """A vsh server, which then keeps the shell."""
    token: str
    """For the server; by default $VSH_TOKEN."""
    id: str
    """A shell that the server has already, which closing leaves there."""
    keep: bool
    """Closing leaves a new shell on the server too."""
    labels: Mapping[str, str]


class RunOptions(TypedDict, total=False):
    stdin: str | bytes
    cwd: str
    """Changes the working folder first, as cd would."""
    env: Mapping[str, str]
    """For this run only."""
    timeout: Duration
    merged: bool
    """Puts standard error in stdout, in the order written."""
    isolated: bool
    """Runs in a subshell, so that only changes to files last."""


_DURATIONS = {"timeout", "job_lifetime"}
_HOST_PATHS = {"workspace", "source", "folders", "packs"}
_FREE_FORM = {"env", "labels"}  # their keys are the user's


def spell(options: Mapping[str, Any]) -> JSON:
    """Returns options as JSON has them. The program checks them, and names one that is unknown or wrong."""
    return {_camel_case(name): _spell_value(name, value) for name, value in options.items() if value is not None}


def _camel_case(name: str) -> str:
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), name)


def _spell_value(name: str, value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value) if name in _FREE_FORM else spell(value)
    if isinstance(value, list | tuple | set | frozenset):
        return [_spell_value(name, item) for item in value]
    if name in _DURATIONS and isinstance(value, timedelta):
        return f"{value.total_seconds()}s"
    if name in _DURATIONS and isinstance(value, int | float):
        return f"{value}s"
    if name in _HOST_PATHS and isinstance(value, str | os.PathLike):
        if value == "":
            raise VshError("bad_request", f"{name} is empty")
        return os.path.abspath(value)  # the program does not follow os.chdir
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def to_bytes(data: str | bytes) -> bytes:
    if isinstance(data, str):
        return data.encode("utf-8", "surrogateescape")
    return bytes(memoryview(data))
