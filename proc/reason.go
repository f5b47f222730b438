package proc

import (
	"errors"
	"io"
	"io/fs"
	"syscall"
)

var reasons = [...]struct {
	errno syscall.Errno
	text  string
}{
	{syscall.ENOENT, "No such file or directory"}, {syscall.EACCES, "Permission denied"},
	{syscall.EEXIST, "File exists"}, {syscall.ENOTDIR, "Not a directory"}, {syscall.EISDIR, "Is a directory"},
	{syscall.EINVAL, "Invalid argument"}, {syscall.EROFS, "Read-only file system"},
	{syscall.ENOSPC, "No space left on device"}, {syscall.ENOTEMPTY, "Directory not empty"},
	{syscall.ELOOP, "Too many levels of symbolic links"}, {syscall.ENAMETOOLONG, "File name too long"},
	{syscall.EBADF, "Bad file descriptor"}, {syscall.EPIPE, "Broken pipe"}, {syscall.ESPIPE, "Illegal seek"},
	{syscall.EXDEV, "Invalid cross-device link"}, {syscall.EPERM, "Operation not permitted"},
	{syscall.EBUSY, "Device or resource busy"}, {syscall.EMFILE, "Too many open files"},
	{syscall.EMLINK, "Too many links"}, {syscall.EFBIG, "File too large"}, {syscall.ESRCH, "No such process"},
	{syscall.ENOEXEC, "Exec format error"}, {syscall.ESTALE, "Stale file handle"},
	{syscall.E2BIG, "Argument list too long"}, {syscall.EIO, "Input/output error"},
	{syscall.ERANGE, "Numerical result out of range"}, {syscall.ENXIO, "No such device or address"},
	{syscall.EOVERFLOW, "Value too large for defined data type"},
}

// Reason words an error as the C library does, without the name of the file.
func Reason(err error) string {
	if pathErr, ok := err.(*fs.PathError); ok {
		err = pathErr.Err
	}
	if errno, ok := err.(syscall.Errno); ok {
		for _, reason := range reasons {
			if reason.errno == errno {
				return reason.text
			}
		}
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "unexpected end of file"
	}
	return err.Error()
}
