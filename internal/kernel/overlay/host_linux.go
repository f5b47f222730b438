package overlay

import (
	"bytes"
	"encoding/binary"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// An openDir is a host folder. On Linux it makes the calls that os.Root makes, without
// os.Root's stat of every listed entry, and with no following of links at all.
type openDir struct {
	fd       int
	isPrompt bool        // as hostprompt_linux.go has it; then it cannot be listed
	listed   atomic.Bool // a listing has moved the descriptor's offset

	askOnce sync.Once
	isLocal bool // its filesystem is
}

const dirFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC

func openAt(dir int, name string, flags int) (int, error) {
	for {
		if fd, err := unix.Openat(dir, name, flags, 0); err != unix.EINTR {
			return fd, err
		}
	}
}

func openTop(path string) (*openDir, error) {
	fd, err := openAt(unix.AT_FDCWD, path, dirFlags)
	return &openDir{fd: fd}, err
}

func (d *openDir) close() {
	if d.isPrompt {
		_, _, _ = unix.RawSyscall(unix.SYS_CLOSE, uintptr(d.fd), 0, 0)
	} else {
		_ = unix.Close(d.fd)
	}
}

func (d *openDir) openDir(name string) (*openDir, error) {
	fd, err := openAt(d.fd, name, dirFlags|unix.O_NOFOLLOW)
	return &openDir{fd: fd}, err
}

// hostTypes is indexed by the top four bits of a mode, which are also a listing's types.
var hostTypes = [16]fs.FileMode{
	unix.DT_FIFO: fs.ModeNamedPipe, unix.DT_CHR: fs.ModeDevice | fs.ModeCharDevice, unix.DT_DIR: fs.ModeDir,
	unix.DT_BLK: fs.ModeDevice, unix.DT_LNK: fs.ModeSymlink, unix.DT_SOCK: fs.ModeSocket,
}

func (d *openDir) lstat(name string) (attributes, error) {
	var st unix.Stat_t
	err := unix.Fstatat(d.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return attributesOfStat(&st), err
}

func attributesOfStat(st *unix.Stat_t) attributes {
	return attributes{
		mode:   hostTypes[st.Mode>>12&15] | FileMode(st.Mode),
		size:   st.Size,
		mtime:  st.Mtim.Nano(),
		ctime:  st.Ctim.Nano(),
		inode:  st.Ino,
		links:  int32(st.Nlink),
		sparse: st.Blocks*512 < st.Size,
	}
}

var listBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (d *openDir) list() ([]Entry, error) { return d.readEntries(true) }

// firstEntries returns what one call gives of the listing, in order.
func (d *openDir) firstEntries() []Entry {
	entries, _ := d.readEntries(false)
	slices.SortFunc(entries, compareEntries)
	return entries
}

func (d *openDir) readEntries(all bool) (entries []Entry, err error) {
	own := d
	if d.listed.Swap(true) {
		if own, err = d.openDir("."); err != nil {
			return nil, err
		}
		defer own.close()
	}
	buffer := listBuffers.Get().(*[32 << 10]byte)
	defer listBuffers.Put(buffer)
	for {
		n, err := unix.Getdents(own.fd, buffer[:])
		if n <= 0 {
			return entries, err
		}
		// A record is an inode and an offset of 8 bytes each, its length, a type and a name.
		for records := buffer[:n]; len(records) > 0; records = records[binary.NativeEndian.Uint16(records[16:]):] {
			name := string(records[19 : 19+bytes.IndexByte(records[19:], 0)])
			if name == "." || name == ".." {
				continue
			}
			entry := Entry{name, hostTypes[records[18]&15]}
			if records[18] == unix.DT_UNKNOWN {
				attrs, _ := d.lstat(name)
				entry.Type = attrs.mode.Type()
			}
			entries = append(entries, entry)
		}
		if !all {
			return entries, nil
		}
	}
}

// onlyRegular is openat2's OPENAT2_REGULAR, from Linux 7.2 on.
const onlyRegular = 1 << 32

// opensOnlyRegular reports whether open leaves anything but a regular file untouched.
var opensOnlyRegular = sync.OnceValue(func() bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, "/", &unix.OpenHow{Flags: unix.O_RDONLY | unix.O_CLOEXEC | onlyRegular})
	if err == nil {
		_ = unix.Close(fd)
	}
	return err == unix.EFTYPE
})

func openFileAt(dir int, name string) (int, error) {
	// The name was a regular file a moment ago. If it has become a FIFO, this does not wait.
	const flags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_LARGEFILE
	if !opensOnlyRegular() {
		return openAt(dir, name, flags)
	}
	for {
		switch fd, err := unix.Openat2(dir, name, &unix.OpenHow{Flags: flags | onlyRegular}); err {
		case unix.EINTR:
		case unix.EFTYPE:
			return fd, unix.EACCES
		default:
			return fd, err
		}
	}
}

func (d *openDir) open(name string) (lowerFile, error) {
	fd, err := openFileAt(d.fd, name)
	if err != nil {
		return nil, err
	}
	d.askOnce.Do(func() { d.isLocal = askFilesystem(d.fd).isLocal })
	return hostFile{fd, d.isLocal}, nil
}

func (d *openDir) readlink(name string) (string, error) {
	target := make([]byte, maxPath)
	n, err := unix.Readlinkat(d.fd, name, target)
	return string(target[:max(n, 0)]), err
}

type hostFile struct {
	fd      int
	isLocal bool
}

// endsAt reports whether a read that stopped short at an offset has met the end. A local
// filesystem stops short for no other cause but a block that it cannot read.
func (f hostFile) endsAt(offset int64) bool {
	const smallestBlock = 512
	return f.isLocal && offset%smallestBlock != 0
}

// ReadAt may return less than it could, which this package's callers allow for.
func (f hostFile) ReadAt(b []byte, off int64) (int, error) {
	for {
		n, err := unix.Pread(f.fd, b, off)
		if n == 0 && len(b) > 0 {
			return 0, io.EOF
		}
		if err != unix.EINTR {
			return max(n, 0), err
		}
	}
}

func (f hostFile) stat() (attributes, error) {
	var st unix.Stat_t
	err := unix.Fstat(f.fd, &st)
	return attributesOfStat(&st), err
}

func (f hostFile) Close() error { return unix.Close(f.fd) }
