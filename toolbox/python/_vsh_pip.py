"""Gives a virtual environment pip without copying its 900 files into the workspace. ensurepip calls it."""

import os
import sys
import sysconfig

SHARED = "/usr/lib/python3.13/site-packages"

SCRIPT = """\
#!{python}
import sys
from pip._internal.cli.main import main
sys.exit(main())
"""


def lend_pip() -> int:
    if sys.prefix == sys.base_prefix:
        print(f"Requirement already satisfied: pip in {SHARED}")
        return 0
    with open(os.path.join(sysconfig.get_path("purelib"), "vsh-pip.pth"), "w") as paths:
        print(SHARED, file=paths)
    for name in "pip", "pip3", f"pip{sysconfig.get_python_version()}":
        path = os.path.join(sysconfig.get_path("scripts"), name)
        with open(path, "w") as script:
            script.write(SCRIPT.format(python=sys.executable))
        os.chmod(path, 0o755)
    return 0
