"""What vsh adds to importing. The build puts a call of each function into the standard library.

It is frozen into the interpreter, and imports only what that has built in, as it runs in the middle of other imports.
"""

import _imp
import posix
import sys
from _frozen_importlib_external import FileLoader, SourceFileLoader, SourceLoader

import _vsh

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import CodeType


def _is_standard(method: object, owner: type, name: str) -> bool:
    """Whether a bound method is still the one that importlib gave the class."""
    code = getattr(getattr(method, "__func__", None), "__code__", None)
    return code is not None and code.co_qualname == f"{owner.__name__}.{name}" and code.co_filename.startswith("<frozen ")


def kept_code(loader: SourceFileLoader, path: str) -> "CodeType | None":
    """Returns a source file's code from the host's cache, unless the loader would read or compile it in its own way."""
    if not _is_standard(loader.source_to_code, SourceLoader, "source_to_code"):
        return None
    if not _is_standard(loader.get_data, FileLoader, "get_data"):
        return None
    code = _vsh.kept_code(path, sys.flags.optimize)
    if code is not None:
        _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
    return code


def why_missing(name: str, path: "Iterable[str] | None") -> str:
    """Returns more to say of a module that was not found, if it is there as a native extension."""
    prefix = name.rpartition(".")[2] + "."
    for folder in sys.path if path is None else path:
        finder = sys.path_importer_cache.get(folder) if isinstance(folder, str) else None
        for entry in getattr(finder, "_path_cache", ()):
            if entry.startswith(prefix) and entry.endswith((".so", ".pyd")):
                advice = "its operator can run the host's own Python with --host-command"
                return f": {folder}/{entry} is native code, which cannot be loaded in vsh; {advice}"
    return ""


def other_site_packages(prefix: str) -> list[str]:
    """Returns the folders of packages that another version of Python has made in a virtual environment."""
    own = f"python{sys.version_info.major}.{sys.version_info.minor}"
    try:
        names = posix.listdir(f"{prefix}/lib")
    except OSError:
        return []
    return [f"{prefix}/lib/{name}/site-packages" for name in sorted(names) if name.startswith("python3") and name != own]
