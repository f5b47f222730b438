package hostfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// Uncache lets the system forget what it holds in memory of a file and has on disk too. It is only a hint.
func Uncache(file *os.File) { _ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) }
