"""Builds the wheel, with the program and the tool pack in it.

This is the package's build backend (PEP 517). It needs only Python and Go, so that pip can install the package from a
git URL on a machine that reaches no package index.

    GOOS, GOARCH    the platform of the wheel; by default this one
    VSH_PROGRAM     the program for that platform, if it is built already
    VSH_PACK        the tool pack; by default the one that toolbox/build has left in the cache, if any
    VSH_LICENSES    a file with the licences of what the program links
"""

import base64
import hashlib
import io
import os
import shutil
import subprocess
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent.parent
ROOT = HERE.parent

# The program is linked statically, so one Linux wheel suits every C library.
PLATFORMS = {
    "linux/amd64": ["manylinux2014_x86_64", "musllinux_1_1_x86_64"],
    "linux/arm64": ["manylinux2014_aarch64", "musllinux_1_1_aarch64"],
    "darwin/amd64": ["macosx_12_0_x86_64"],
    "darwin/arm64": ["macosx_12_0_arm64"],
    "windows/amd64": ["win_amd64"],
    "windows/arm64": ["win_arm64"],
}


def go(*arguments: str) -> str:
    if shutil.which("go") is None:
        raise SystemExit("building vsh-sandbox from its source needs Go; a wheel from a release does not")
    environment = {**os.environ, "CGO_ENABLED": "0"}
    return subprocess.run(["go", *arguments], cwd=ROOT, env=environment, check=True, text=True, stdout=subprocess.PIPE).stdout


def program() -> bytes:
    if "VSH_PROGRAM" in os.environ:
        return Path(os.environ["VSH_PROGRAM"]).read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "vsh")
        go("build", "-trimpath", "-ldflags=-s -w", "-o", str(output), "./cmd/vsh")
        return output.read_bytes()


def pack_folder() -> Path | None:
    if "VSH_PACK" in os.environ:
        return Path(os.environ["VSH_PACK"])
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    built = Path(os.environ.get("VSH_TOOLBOX") or cache / "vsh-toolbox") / "pack"
    return built if (built / "SHA256SUMS").is_file() else None


def zipped(folder: Path) -> bytes:
    """Returns a pack as one file, uncompressed so that it is quick to read. Loose, pip would compile its Python sources."""
    if not (folder / "pack.json").is_file():
        raise SystemExit(f"{folder} is not a tool pack")
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return data.getvalue()


def package_files(program_name: str) -> dict[str, bytes]:
    sources = sorted((HERE / "src" / "vsh_sandbox").iterdir())
    files = {f"vsh_sandbox/{path.name}": path.read_bytes() for path in sources if path.is_file()}
    files[program_name] = program()
    pack = pack_folder()
    if pack is not None:
        files["vsh_sandbox/bin/vsh-tools/toolbox.zip"] = zipped(pack)
    return files


def metadata_files(project: dict[str, Any], platforms: list[str]) -> dict[str, bytes]:
    licences = {"LICENSE": ROOT / "LICENSE"}
    if "VSH_LICENSES" in os.environ:
        licences["THIRD-PARTY-LICENSES"] = Path(os.environ["VSH_LICENSES"])
    metadata = [
        "Metadata-Version: 2.4",
        f"Name: {project['name']}",
        f"Version: {project['version']}",
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
        f"License-Expression: {project['license']}",
        *(f"License-File: {name}" for name in licences),
        "Description-Content-Type: text/markdown",
        "",
        (ROOT / "docs" / "python.md").read_text(encoding="utf-8"),
    ]
    wheel = ["Wheel-Version: 1.0", "Generator: vsh", "Root-Is-Purelib: false", *(f"Tag: py3-none-{tag}" for tag in platforms)]
    entry_points = []
    for group, entries in {"console_scripts": project["scripts"], **project["entry-points"]}.items():
        entry_points += [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    texts = {"METADATA": metadata, "WHEEL": wheel, "entry_points.txt": entry_points}
    files = {name: "\n".join([*lines, ""]).encode() for name, lines in texts.items()}
    return files | {f"licenses/{name}": path.read_bytes() for name, path in licences.items()}


def record(files: dict[str, bytes], own_name: str) -> bytes:
    lines = []
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        lines.append(f"{name},sha256={digest},{len(content)}\n")
    return "".join([*lines, f"{own_name},,\n"]).encode()


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    project = tomllib.loads((HERE / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    target = "/".join(go("env", "GOOS", "GOARCH").split())
    if target not in PLATFORMS:
        raise SystemExit(f"there is no wheel for {target}")
    stem = f"vsh_sandbox-{project['version']}"
    program_name = "vsh_sandbox/bin/vsh.exe" if target.startswith("windows") else "vsh_sandbox/bin/vsh"

    files = package_files(program_name)
    for name, content in metadata_files(project, PLATFORMS[target]).items():
        files[f"{stem}.dist-info/{name}"] = content
    record_name = f"{stem}.dist-info/RECORD"
    files[record_name] = record(files, record_name)

    wheel_name = f"{stem}-py3-none-{'.'.join(PLATFORMS[target])}.whl"
    with zipfile.ZipFile(Path(wheel_directory, wheel_name), "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == program_name else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel_name


class UnsupportedOperation(Exception):
    """PEP 517's way to say that there is no source distribution."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("the source of vsh-sandbox is vsh's whole repository; build a wheel, or install from its git URL")
