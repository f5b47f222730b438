package overlay

import (
	"io"
	"io/fs"
	"os"
	"path"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/pmap"
)

// A File is an open file with an offset. It is safe for concurrent use.
type File struct {
	skims bool // as its view does
	fs    *FS
	name  string
	flag  int
	place place      // as it was when opened
	inode *openInode // if it is a regular file
	lower lowerFile
	// opened is what the lower file was like when it was opened. It answers a Stat that comes
	// before any reading, which saves asking the host again.
	opened      attributes
	knowsOpened atomic.Bool

	mu      sync.Mutex
	offset  int64
	seenEnd int64 // of the lower file, or 0
	closed  bool
}

// Name returns the name that the file was opened by.
func (file *File) Name() string { return file.name }

// Path returns where the file was when it was opened.
func (file *File) Path() string { return file.place.path }

// Type returns the type bits of the file's mode. A FIFO is opened only for package proc
// to put a pipe in its place.
func (file *File) Type() fs.FileMode { return file.place.kind }

// Descriptor returns N if the file is /dev/fd/N, for package proc to put that in its place.
func (file *File) Descriptor() (int, bool) { return file.place.descriptor() }

func (file *File) readable() bool { return file.flag&os.O_WRONLY == 0 }
func (file *File) writable() bool { return file.flag&(os.O_WRONLY|os.O_RDWR) != 0 }

func (file *File) fail(op string, err error) error {
	if err == nil || err == io.EOF {
		return err
	}
	return &fs.PathError{Op: op, Path: file.name, Err: err}
}

// node returns the file's node, if it has one. The caller holds the filesystem's lock.
func (file *File) node() *node {
	if file.inode == nil {
		return file.fs.node(file.place.ino())
	}
	if n := file.fs.node(file.inode.ino); n != nil {
		return n
	}
	return file.inode.orphan
}

// Stat describes the file.
func (file *File) Stat() (*Info, error) {
	file.fs.mu.RLock()
	defer file.fs.mu.RUnlock()
	p := file.place
	if n := file.node(); n != nil {
		p.node, p.lower = n, n.lower
	}
	attrs := file.opened
	if p.node != nil || !file.knowsOpened.Swap(false) {
		var err error
		if attrs, err = file.fs.lowerAttributes(&p); err != nil {
			return nil, file.fail("stat", err)
		}
	}
	info := file.fs.describe(&p, attrs)
	info.name = path.Base(file.name)
	return &info, nil
}

// Read reads at the offset and advances it.
func (file *File) Read(b []byte) (int, error) {
	file.mu.Lock()
	defer file.mu.Unlock()
	n, err := file.readAt(b, file.offset)
	if file.place.kind.IsRegular() {
		file.offset += int64(n)
	}
	return n, file.fail("read", err)
}

// ReadAt fills b from off, or says why it could not.
func (file *File) ReadAt(b []byte, off int64) (n int, err error) {
	file.mu.Lock()
	defer file.mu.Unlock()
	for count := 0; n < len(b) && err == nil; n += count {
		count, err = file.readAt(b[n:], off+int64(n))
	}
	return n, file.fail("read", err)
}

func (file *File) readAt(b []byte, off int64) (count int, err error) {
	switch kind := file.place.kind; {
	case file.closed, !file.readable():
		return 0, syscall.EBADF
	case kind.IsDir():
		return 0, syscall.EISDIR
	case off < 0 || kind != charDevice && !kind.IsRegular():
		return 0, syscall.EINVAL
	case len(b) == 0:
		return 0, nil
	case kind == charDevice:
		return file.readDevice(b)
	}
	file.knowsOpened.Store(false)
	file.fs.mu.RLock()
	n := file.node()
	inOverlay := n != nil && !n.isBorrowed()
	if inOverlay {
		count, err = n.content.ReadOver(file.lower, n.inherited, b, off)
	}
	file.fs.mu.RUnlock()
	if !inOverlay && file.lower == nil {
		return 0, syscall.ESTALE // the overlay was put back to before the file
	} else if !inOverlay && !file.isSkimmedTo(off) {
		count, err = file.lower.ReadAt(b, off)
		file.noteEnd(count < len(b), off+int64(count))
	}
	switch {
	case count > 0:
		return count, nil
	case err == nil, err == io.EOF, err == io.ErrUnexpectedEOF:
		return 0, io.EOF
	}
	return 0, toErrno(err)
}

// isSkimmedTo reports whether a search has come to what was the end when it opened the file, or last read it.
// That saves the call which would find nothing more.
func (file *File) isSkimmedTo(off int64) bool {
	return file.skims && off > 0 && (off == file.opened.size || off == file.seenEnd)
}

func (file *File) noteEnd(stoppedShort bool, at int64) {
	if lower, ok := file.lower.(interface{ endsAt(int64) bool }); ok && stoppedShort && lower.endsAt(at) {
		file.seenEnd = at
	}
}

func (file *File) readDevice(b []byte) (int, error) {
	switch file.place.path {
	case "/dev/null":
		return 0, io.EOF
	case "/dev/zero", "/dev/full":
		clear(b)
	default:
		file.fs.config.Sched.Random(b)
	}
	return len(b), nil
}

// Write writes at the offset and advances it.
func (file *File) Write(b []byte) (int, error) {
	file.mu.Lock()
	defer file.mu.Unlock()
	return file.writeAt(b, &file.offset)
}

// WriteAt writes at off.
func (file *File) WriteAt(b []byte, off int64) (int, error) {
	file.mu.Lock()
	defer file.mu.Unlock()
	return file.writeAt(b, &off)
}

func (file *File) writeAt(b []byte, off *int64) (count int, err error) {
	if file.place.kind == charDevice && file.writable() {
		if file.place.path == "/dev/full" {
			return 0, file.fail("write", syscall.ENOSPC)
		}
		return len(b), nil
	}
	err = file.modify("write", func(f *FS, n *node) error {
		if file.flag&os.O_APPEND != 0 {
			*off = n.content.Size
		}
		if *off < 0 || *off > chunks.MaxFileSize-int64(len(b)) {
			return syscall.EFBIG
		}
		var err error
		count, err = f.write(n, b, *off)
		*off += int64(count)
		return err
	})
	return count, err
}

// modify changes the content. Opening the file for writing has already passed the gate.
func (file *File) modify(op string, change func(*FS, *node) error) error {
	if file.place.mount.frozen.Load() {
		return file.fail(op, fs.ErrClosed)
	}
	if file.closed || !file.writable() || file.inode == nil {
		return file.fail(op, syscall.EBADF)
	}
	f := file.fs
	f.mu.Lock()
	defer f.mu.Unlock()
	n := file.node()
	if n == nil {
		return file.fail(op, syscall.ESTALE)
	}
	if n = f.own(n); len(n.links) == 0 {
		file.inode.orphan = n
	}
	if err := f.detach(n, chunks.MaxFileSize); err != nil {
		return file.fail(op, err)
	}
	return file.fail(op, change(f, n))
}

// Truncate sets the file's length.
func (file *File) Truncate(size int64) error {
	file.mu.Lock()
	defer file.mu.Unlock()
	switch {
	case size < 0 || !file.writable() || file.inode == nil:
		return file.fail("truncate", syscall.EINVAL)
	case size > chunks.MaxFileSize:
		return file.fail("truncate", syscall.EFBIG)
	}
	return file.modify("truncate", func(f *FS, n *node) error { return f.truncate(n, size) })
}

// Share makes the file a copy of source that shares its memory, and reports whether it
// could: source must be in the overlay, and the copy must fit. Either way the file is known to be
// a copy, so that a commit never deletes the original without it.
func (file *File) Share(source *File) (shared bool) {
	file.mu.Lock()
	defer file.mu.Unlock()
	_ = file.modify("write", func(f *FS, n *node) error {
		from := source.node()
		if original := source.identity(from); original != n.ino {
			n.source = original
		}
		if from == nil || !from.mode.IsRegular() || from.lower != "" || n.lower != "" || from.cost() > f.room(from.cost()) {
			return nil
		}
		f.setContent(n, from.content)
		n.mtime = f.now()
		file.offset = from.content.Size
		shared = true
		f.owner = pmap.NewOwner() // neither file may now change a chunk in place
		return nil
	})
	return shared
}

// identity returns the number of the host's file that this one is or stems from, or 0.
func (file *File) identity(n *node) uint64 {
	if n == nil {
		return file.place.ino()
	}
	return n.identity()
}

// Seek sets the offset.
func (file *File) Seek(offset int64, whence int) (int64, error) {
	file.mu.Lock()
	defer file.mu.Unlock()
	switch whence {
	case io.SeekCurrent:
		offset += file.offset
	case io.SeekEnd:
		info, err := file.Stat()
		if err != nil {
			return 0, err
		}
		offset += info.size
	}
	if offset < 0 {
		return 0, file.fail("seek", syscall.EINVAL)
	}
	file.offset = offset
	return offset, nil
}
