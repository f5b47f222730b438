package overlay

import (
	"bytes"
	"encoding/binary"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// An openDir is a host folder. On Linux it makes the calls that os.Root makes, without
// os.Root's stat of every listed entry, and with no following of links at all.
type openDir struct {
	fd     int
	listed atomic.Bool // a listing has moved the descriptor's offset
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

func (d *openDir) close() { _ = unix.Close(d.fd) }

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

func (d *openDir) list() (entries []Entry, err error) {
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
	}
}

func (d *openDir) open(name string) (lowerFile, error) {
	// The name was a regular file a moment ago. If it has become a FIFO, this does not wait.
	fd, err := openAt(d.fd, name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	return hostFile(fd), nil
}

func (d *openDir) readlink(name string) (string, error) {
	target := make([]byte, maxPath)
	n, err := unix.Readlinkat(d.fd, name, target)
	return string(target[:max(n, 0)]), err
}

type hostFile int

// ReadAt may return less than it could, which this package's callers allow for.
func (fd hostFile) ReadAt(b []byte, off int64) (int, error) {
	for {
		n, err := unix.Pread(int(fd), b, off)
		if n == 0 && len(b) > 0 {
			return 0, io.EOF
		}
		if err != unix.EINTR {
			return max(n, 0), err
		}
	}
}

func (fd hostFile) stat() (attributes, error) {
	var st unix.Stat_t
	err := unix.Fstat(int(fd), &st)
	return attributesOfStat(&st), err
}

func (fd hostFile) Close() error { return unix.Close(int(fd)) }
