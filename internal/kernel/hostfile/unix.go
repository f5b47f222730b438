//go:build linux || darwin

package hostfile

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"github.com/spf13/afero"
	"golang.org/x/sys/unix"
)

func detailsOf(info fs.FileInfo) Details {
	st, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return Details{}
	}
	return Details{
		Inode:    st.Ino,
		Changed:  changeTime(st),
		Links:    int(st.Nlink),
		Sparse:   st.Blocks*512 < st.Size,
		UID:      int(st.Uid),
		GID:      int(st.Gid),
		HasOwner: true,
	}
}

func descriptorOf(file afero.File) (fd int, ok bool) {
	if inner, wraps := file.(*afero.BasePathFile); wraps {
		return descriptorOf(inner.File)
	}
	open, ok := file.(interface{ Fd() uintptr })
	if !ok {
		return 0, false
	}
	return int(open.Fd()), true
}

// Lock waits until no other process has a lock on the file, and has one until it is closed.
func Lock(file afero.File) {
	fd, ok := descriptorOf(file)
	for ok && unix.Flock(fd, unix.LOCK_EX) == unix.EINTR {
	}
}

// CopyAttributes gives a file the extended attributes of another, access lists among them.
// Like the kernel after a write, it leaves out those that grant a program privileges.
func CopyAttributes(to, from afero.File) error {
	source, isHost := descriptorOf(from)
	target, _ := descriptorOf(to)
	if !isHost {
		return nil
	}
	names, err := sized(func(b []byte) (int, error) { return unix.Flistxattr(source, b) })
	if errors.Is(err, unix.ENOTSUP) {
		return nil
	}
	for name := range strings.SplitSeq(string(names), "\x00") {
		if err != nil || name == "" || name == "security.capability" {
			continue
		}
		var value []byte
		value, err = sized(func(b []byte) (int, error) { return unix.Fgetxattr(source, name, b) })
		if err == nil {
			err = unix.Fsetxattr(target, name, value, 0)
		}
	}
	return err
}

// sized calls get for the size of its answer, and then for the answer.
func sized(get func([]byte) (int, error)) ([]byte, error) {
	size, err := get(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	answer := make([]byte, size)
	size, err = get(answer)
	return answer[:max(size, 0)], err
}
