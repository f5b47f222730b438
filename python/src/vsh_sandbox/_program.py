import os
import sys
from pathlib import Path

from ._types import VshError


def find_program() -> str:
    """Returns the path of the vsh program: $VSH_PROGRAM, or else the one in the package."""
    own = Path(__file__).with_name("bin") / ("vsh.exe" if sys.platform == "win32" else "vsh")
    path = os.environ.get("VSH_PROGRAM") or str(own)
    if not os.path.isfile(path):
        raise VshError("load_failed", f"the vsh program is not at {path}; install the package from a wheel, or set VSH_PROGRAM")
    return path
