//go:build amd64 || arm64

package overlay

import (
	"io/fs"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// lstatEach describes the chosen names, which are plain. One that it cannot is no regular file.
// It makes the call itself, as the library's copies each name to the heap.
func (d *openDir) lstatEach(names []string, chosen []int, results []attributes) {
	var name [maxName + 1]byte
	var st unix.Stat_t
	for i, place := range chosen {
		length := copy(name[:], names[place])
		name[length] = 0
		_, _, errno := syscall.Syscall6(unix.SYS_NEWFSTATAT, uintptr(d.fd),
			uintptr(unsafe.Pointer(&name)), uintptr(unsafe.Pointer(&st)), unix.AT_SYMLINK_NOFOLLOW, 0, 0)
		results[i] = attributesOfStat(&st)
		if errno != 0 {
			results[i].mode = fs.ModeIrregular
		}
	}
}
