import re
import subprocess

import pytest

from vsh_sandbox import find_program


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The options that reach a real `vsh serve` on loopback."""
    command = [find_program(), "serve", "--listen", "127.0.0.1:0", "--store", str(tmp_path_factory.mktemp("store"))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        welcome = "".join(process.stdout.readline() for _ in range(3))
        yield {"url": re.search(r"curl (\S+)/v1/run", welcome)[1], "token": re.search(r"Bearer (\w+)", welcome)[1]}
        process.terminate()


@pytest.fixture(params=["local", "server"])
def place(request):
    """The options of a local shell, and then of a server's."""
    return request.getfixturevalue("server") if request.param == "server" else {}
