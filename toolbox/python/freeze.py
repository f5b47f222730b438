"""Prints, as C, the modules that are linked into the interpreter: vsh's own, and those that every start would look for.

Its arguments are vsh's module and the standard library's folder.
"""

import marshal
import sys
from pathlib import Path

STANDARD = ["encodings/__init__.py", "encodings/aliases.py", "encodings/utf_8.py", "linecache.py"]


def print_entry(name: str, source: Path, shown_as: str) -> None:
    code = marshal.dumps(compile(source.read_bytes(), shown_as, "exec"))
    is_package = source.name == "__init__.py"
    print(f'{{"{name}", (const unsigned char[]){{{",".join(map(str, code))}}}, {len(code)}, {int(is_package)}}},')


own, library = map(Path, sys.argv[1:])
print("static const struct _frozen frozen_modules[] = {")
print_entry(own.stem, own, f"<frozen {own.stem}>")
for path in STANDARD:
    module = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    print_entry(module, library / path, f"/usr/lib/python3.13/{path}")
print("{0}};")
