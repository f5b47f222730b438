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
	success         errno = 0
	errTooBig       errno = 1
	errAccess       errno = 2
	errAddressInUse errno = 3
	errNoFamily     errno = 5
	errAgain        errno = 6
	errBadFile      errno = 8
	errNoChild      errno = 12
	errRefused      errno = 14
	errExists       errno = 20
	errFault        errno = 21
	errInProgress   errno = 26
	errInterrupted  errno = 27
	errInvalid      errno = 28
	errIO           errno = 29
	errIsFolder     errno = 31
	errLoop         errno = 32
	errTooManyOpen  errno = 33
	errMessageSize  errno = 35
	errNameTooLong  errno = 37
	errNoRoute      errno = 40
	errNoEntry      errno = 44
	errNoExec       errno = 45
	errNoSystem     errno = 52
	errNotFolder    errno = 54
	errNotSocket    errno = 57
	errUnsupported  errno = 58
	errNotTerminal  errno = 59
	errNoDevice     errno = 60
	errNotPermitted errno = 63
	errNoProtocol   errno = 66
	errRange        errno = 68
	errNoSeek       errno = 70
	errNoProcess    errno = 71
	errTimedOut     errno = 73
)

// errnos gives each error as the host, WASI and Linux number it.
var errnos = [...]struct {
	host  syscall.Errno
	wasi  errno
	linux int32
}{
	{syscall.ENOENT, errNoEntry, 2},
	{syscall.EAGAIN, errAgain, 11},
	{syscall.E2BIG, errTooBig, 7},
	{syscall.EACCES, errAccess, 13},
	{syscall.EADDRINUSE, errAddressInUse, 98},
	{syscall.EADDRNOTAVAIL, 4, 99},
	{syscall.EAFNOSUPPORT, errNoFamily, 97},
	{syscall.EBADF, errBadFile, 9},
	{syscall.EBUSY, 10, 16},
	{syscall.ECHILD, errNoChild, 10},
	{syscall.ECONNREFUSED, errRefused, 111},
	{syscall.ECONNRESET, 15, 104},
	{syscall.EDESTADDRREQ, 17, 89},
	{syscall.EEXIST, errExists, 17},
	{syscall.EFAULT, errFault, 14},
	{syscall.EFBIG, 22, 27},
	{syscall.EINPROGRESS, errInProgress, 115},
	{syscall.EINTR, errInterrupted, 4},
	{syscall.EINVAL, errInvalid, 22},
	{syscall.EIO, errIO, 5},
	{syscall.EISCONN, 30, 106},
	{syscall.EISDIR, errIsFolder, 21},
	{syscall.ELOOP, errLoop, 40},
	{syscall.EMFILE, errTooManyOpen, 24},
	{syscall.EMLINK, 34, 31},
	{syscall.EMSGSIZE, errMessageSize, 90},
	{syscall.ENAMETOOLONG, errNameTooLong, 36},
	{syscall.ENETUNREACH, errNoRoute, 101},
	{syscall.ENOBUFS, 42, 105},
	{syscall.ENOEXEC, errNoExec, 8},
	{syscall.ENOSPC, 51, 28},
	{syscall.ENOSYS, errNoSystem, 38},
	{syscall.ENOTCONN, 53, 107},
	{syscall.ENOTDIR, errNotFolder, 20},
	{syscall.ENOTEMPTY, 55, 39},
	{syscall.ENOTSOCK, errNotSocket, 88},
	{syscall.ENOTTY, errNotTerminal, 25},
	{syscall.ENXIO, errNoDevice, 6},
	{syscall.EOPNOTSUPP, errUnsupported, 95},
	{syscall.EOVERFLOW, 61, 75},
	{syscall.EPERM, errNotPermitted, 1},
	{syscall.EPIPE, 64, 32},
	{syscall.EPROTONOSUPPORT, errNoProtocol, 93},
	{syscall.ERANGE, errRange, 34},
	{syscall.EROFS, 69, 30},
	{syscall.ESPIPE, errNoSeek, 29},
	{syscall.ESRCH, errNoProcess, 3},
	{syscall.ESTALE, 72, 116},
	{syscall.ETIMEDOUT, errTimedOut, 110},
	{syscall.EXDEV, 75, 18},
}

func toErrno(err error) errno {
	if err == nil || err == io.EOF {
		return success
	}
	host, _ := errors.AsType[syscall.Errno](err)
	for i := range errnos {
		if errnos[i].host == host {
			return errnos[i].wasi
		}
	}
	return errIO
}

// linuxNumber returns 0 for success.
func (e errno) linuxNumber() int32 {
	for i := range errnos {
		if errnos[i].wasi == e {
			return errnos[i].linux
		}
	}
	return 0
}

// forLinux returns the error as the result of a system call.
func (e errno) forLinux() errno { return errno(-e.linuxNumber()) }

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

// done is check for a system call that returns nothing else.
func done(err error) int {
	check(err)
	return 0
}
