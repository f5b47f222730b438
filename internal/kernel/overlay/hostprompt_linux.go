//go:build amd64 || arm64

package overlay

import (
	"io/fs"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/vsh/vsh/internal/kernel/memo"
)

// A second git status is little but system calls, each of a microsecond or two. Telling Go's scheduler of each
// adds a tenth, so those about a prompt folder are made without. The collector must then wait for a call to
// return. So a folder is prompt only if it was read before, and is on a local filesystem: the longest wait
// is for one look at the disk, as for a fault on a page of the program.

// A cName is a plain name for the kernel. The library's calls would copy it to the heap.
type cName [maxName + 1]byte

func (c *cName) set(name string) { c[copy(c[:maxName], name)] = 0 }

// openRemembered returns a prompt folder in parent with its entries, if those are known and still hold, or else nil.
// The descriptor is of the cheaper kind that only serves to look up names. To open one takes no right
// to read the folder, but the fingerprint shows that its mode is still the one under which it was read.
func (l *hostLayer) openRemembered(parent *openDir, path string) (*openDir, []Entry) {
	known, ok := l.memo.Get(l.key(memo.Listing, path)).(*rememberedListing)
	if !ok || !known.isLocal {
		return nil, nil
	}
	const flags = unix.O_PATH | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	var name cName
	_, last := splitLower(path)
	name.set(last)
	fd, _, errno := syscall.RawSyscall(unix.SYS_OPENAT, uintptr(parent.fd), uintptr(unsafe.Pointer(&name)), flags)
	if errno != 0 {
		return nil, nil
	}
	dir := &openDir{fd: int(fd), isPrompt: true}
	var st unix.Stat_t
	_, _, errno = syscall.RawSyscall(unix.SYS_FSTAT, fd, uintptr(unsafe.Pointer(&st)), 0)
	if errno != 0 || fingerprintOf(&st) != known.fingerprint {
		dir.close()
		return nil, nil
	}
	return dir, known.entries
}

// lstatEach describes the chosen names, which are plain. One that it cannot is no regular file.
func (d *openDir) lstatEach(names []string, chosen []int, results []attributes) {
	var name cName
	var st unix.Stat_t
	for i, place := range chosen {
		name.set(names[place])
		if d.lstatInto(&st, &name) {
			results[i] = attributesOfStat(&st)
		} else {
			results[i].mode = fs.ModeIrregular
		}
	}
}

// lstatInto is not inlined, as the scheduler can take its turn only at the start of a function.
//
//go:noinline
func (d *openDir) lstatInto(st *unix.Stat_t, name *cName) (ok bool) {
	const call, flags = unix.SYS_NEWFSTATAT, unix.AT_SYMLINK_NOFOLLOW
	var errno syscall.Errno
	if d.isPrompt {
		_, _, errno = syscall.RawSyscall6(call, uintptr(d.fd), uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(st)), flags, 0, 0)
	} else {
		_, _, errno = syscall.Syscall6(call, uintptr(d.fd), uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(st)), flags, 0, 0)
	}
	return errno == 0
}
