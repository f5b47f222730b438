"""What subprocess needs of the C module of this name, on vsh's children."""

import _vsh
import errno
import os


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
    _restore_signals: bool,
    _new_session: bool,
    _process_group: int,
    gid: int | None,
    groups: list[int] | None,
    uid: int | None,
    umask: int,
    preexec_fn: object,
    _allow_vfork: bool,
) -> int:
    if preexec_fn is not None:
        raise OSError(errno.ENOTSUP, "preexec_fn is not supported in vsh")
    if groups or uid not in (None, os.getuid()) or gid not in (None, os.getgid()):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))
    if cwd is not None and not os.path.isdir(cwd):
        os.listdir(cwd)  # raises the error that names the folder

    given = {fd: fd for fd in keep if fd != report}
    given.update((fd, fd if source == -1 else source) for fd, source in enumerate((stdin, stdout, stderr)))
    fds = b"".join(given.get(fd, -1).to_bytes(4, "little", signed=True) for fd in range(max(given) + 1))

    folder = os.fsencode(cwd or "")
    found = [path for path in executables if os.path.exists(os.path.join(folder, path))]
    runnable = [path for path in found if os.access(os.path.join(folder, path), os.X_OK)]
    # A bare name lets the shell search too, and so note the command as one that it lacks.
    name = os.path.basename(executables[0]) if len(executables) > 1 else executables[0]
    own_umask = os.umask(umask) if umask >= 0 else None
    try:
        return _vsh.spawn((runnable or found or [name])[0], tuple(map(os.fsencode, args)), env if env is None else tuple(env), folder, fds)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(args[0])) from None
    finally:
        if own_umask is not None:
            os.umask(own_umask)
