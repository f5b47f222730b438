"""What multiprocessing names of the C module of this name. Its Value and Array need none of it."""

import errno
import os


def shm_open(path: str, flags: int, mode: int = 0o777) -> int:
    raise OSError(errno.ENOSYS, "named shared memory is not supported in vsh; multiprocessing's Value and Array are")


def shm_unlink(path: str) -> None:
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
