package wasm

import (
	"errors"
	"io"
	"syscall"
)

// An errno is what a host function returns, in WASI's numbering. Helpers end a call early by
// panicking with one.
type errno uint32

const (
	success        errno = 0
	errTooBig      errno = 1
	errAgain       errno = 6
	errBadFile     errno = 8
	errNoChild     errno = 12
	errFault       errno = 21
	errInvalid     errno = 28
	errIO          errno = 29
	errLoop        errno = 32
	errTooManyOpen errno = 33
	errNameTooLong errno = 37
	errNoEntry     errno = 44
	errNoExec      errno = 45
	errNotFolder   errno = 54
	errNotSocket   errno = 57
	errUnsupported errno = 58
	errRange       errno = 68
	errNoSeek      errno = 70
)

var errnos = [...]struct {
	host  syscall.Errno
	guest errno
}{
	{syscall.ENOENT, errNoEntry}, {syscall.E2BIG, errTooBig}, {syscall.EACCES, 2}, {syscall.EBADF, errBadFile},
	{syscall.EBUSY, 10}, {syscall.EEXIST, 20}, {syscall.EFBIG, 22}, {syscall.EINVAL, errInvalid}, {syscall.EISDIR, 31},
	{syscall.ELOOP, errLoop}, {syscall.EMFILE, errTooManyOpen}, {syscall.EMLINK, 34}, {syscall.ENAMETOOLONG, errNameTooLong},
	{syscall.ENOEXEC, errNoExec}, {syscall.ENOSPC, 51}, {syscall.ENOTDIR, errNotFolder}, {syscall.ENOTEMPTY, 55},
	{syscall.ENXIO, 60}, {syscall.EOVERFLOW, 61}, {syscall.EPERM, 63}, {syscall.EPIPE, 64}, {syscall.EROFS, 69},
	{syscall.ESPIPE, errNoSeek}, {syscall.ESRCH, 71}, {syscall.ESTALE, 72}, {syscall.EXDEV, 75},
}

func toErrno(err error) errno {
	if err == nil || err == io.EOF {
		return success
	}
	host, _ := errors.AsType[syscall.Errno](err)
	for _, pair := range errnos {
		if pair.host == host {
			return pair.guest
		}
	}
	return errIO
}

// check ends the call if there was an error.
func check(err error) {
	if code := toErrno(err); code != success {
		panic(code)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
