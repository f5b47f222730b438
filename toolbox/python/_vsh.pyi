from types import CodeType

def spawn(
    file: bytes,
    args: tuple[bytes, ...],
    env: tuple[bytes, ...] | None,
    folder: bytes,
    packed_fds: bytes,
    flags: int,
    group: int,
    restore_signals: bool,
    /,
) -> int: ...
def kept_code(path: str, optimize: int, /) -> CodeType | None: ...
def relay_certificate() -> str: ...
