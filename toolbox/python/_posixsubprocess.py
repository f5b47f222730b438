"""What subprocess and multiprocessing need of the C module of this name, on vsh's children."""

import errno
import os

import _vsh

# As libc/include/vsh.h has them.
_CLOSED, _INHERITED = -1, -2
_SEARCH_PATH, _INHERIT_OTHERS, _NEW_GROUP, _NEW_SESSION = 1, 2, 4, 8


def fork_exec(
    args: list[str | bytes],
    executables: tuple[bytes, ...],
    close_fds: bool,
    keep: tuple[int, ...],
    cwd: str | bytes | None,
    env: list[bytes] | None,
    stdin: int,
    _stdin_other_end: int,
    _stdout_other_end: int,
    stdout: int,
    _stderr_other_end: int,
    stderr: int,
    _report_other_end: int,
    report: int,
    restore_signals: bool,
    new_session: bool,
    process_group: int,
    gid: int | None,
    groups: list[int] | None,
    uid: int | None,
    umask: int,
    preexec_fn: object,
    _allow_vfork: bool,
) -> int:
    if preexec_fn not in (None, os.setsid, os.setpgrp):
        raise OSError(errno.ENOTSUP, "preexec_fn is not supported in vsh, but for os.setsid and os.setpgrp")
    if groups or uid not in (None, os.getuid()) or gid not in (None, os.getgid()):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))
    if cwd is not None and not os.path.isdir(cwd):
        os.listdir(cwd)  # raises the error that names the folder

    flags = 0 if close_fds else _INHERIT_OTHERS
    if new_session or preexec_fn is os.setsid:
        flags |= _NEW_SESSION
    if process_group >= 0 or preexec_fn is os.setpgrp:
        flags |= _NEW_GROUP

    given = dict.fromkeys(range(3), _INHERITED)
    given.update((fd, fd) for fd in keep if fd != report)
    given.update((fd, source) for fd, source in enumerate((stdin, stdout, stderr)) if source != -1)
    otherwise = _CLOSED if close_fds else _INHERITED
    fds = b"".join(given.get(fd, otherwise).to_bytes(4, "little", signed=True) for fd in range(max(given) + 1))

    folder = os.fsencode(cwd or "")
    file = _choose(executables, folder)
    if len(executables) > 1 and b"/" not in file:
        flags |= _SEARCH_PATH
    argv = tuple(map(os.fsencode, args))
    entries = None if env is None else tuple(env)

    own_umask = os.umask(umask) if umask >= 0 else None
    try:
        return _vsh.spawn(file, argv, entries, folder, fds, flags, max(process_group, 0), restore_signals)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(args[0])) from None
    finally:
        if own_umask is not None:
            os.umask(own_umask)


def _choose(executables: tuple[bytes, ...], folder: bytes) -> bytes:
    """Returns the first that can run, or else the bare name, so that the shell looks too and notes a command that it lacks."""
    if len(executables) == 1:
        return executables[0]
    for path in executables:
        whole = os.path.join(folder, path)
        if os.access(whole, os.X_OK) and not os.path.isdir(whole):
            return path
        if os.path.islink(whole):  # as a host's virtual environment has, which the shell can follow
            break
    return os.path.basename(executables[0])
