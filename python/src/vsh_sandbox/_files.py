import os
from datetime import datetime

from ._backend import Backend, call
from ._options import Path, to_bytes
from ._types import JSON, DirEntry, VshError


class Files:
    """The filesystem as scripts see it, under the same rules."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def read_bytes(self, path: Path) -> bytes:
        data: bytes = call(self._backend, "readFile", _at(path))
        return data

    def read_text(self, path: Path) -> str:
        """Reads UTF-8. Other bytes become surrogates, which `write` turns back."""
        return self.read_bytes(path).decode("utf-8", "surrogateescape")

    def write(self, path: Path, data: str | bytes) -> None:
        """Makes the folders that are missing."""
        call(self._backend, "writeFile", _at(path), to_bytes(data))

    def remove(self, path: Path) -> None:
        """Removes a file, or an empty folder."""
        call(self._backend, "remove", _at(path))

    def list(self, path: Path = ".") -> list[DirEntry]:
        entries = call(self._backend, "readDir", _at(path))
        return [DirEntry(e["name"], e["type"], e["size"], datetime.fromisoformat(e["modified"])) for e in entries]


def _at(path: Path) -> JSON:
    name = path if isinstance(path, str) else os.fspath(path).replace(os.sep, "/")
    if not name:
        raise VshError("bad_request", "the path is empty")
    return {"path": name}
