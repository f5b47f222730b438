package overlay

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/chunks"
)

// An openInode counts the handles on a file, and keeps it once it has lost its last name.
type openInode struct {
	ino     uint64
	handles int
	orphan  *node
}

// Open opens a file with the flags of os.OpenFile.
func (v *View) Open(name string, flag int, perm fs.FileMode) (*File, error) {
	file := &File{fs: v.fs, name: name, flag: flag, skims: v.Skims || v.isGits}
	var err error
	if !file.writable() && flag&(os.O_CREATE|os.O_TRUNC) == 0 {
		err = v.fail("open", name, v.openToRead(file))
	} else {
		err = v.change("open", name, func() error { return v.openToWrite(file, perm) })
	}
	if err != nil {
		return nil, err
	}
	v.fs.foldManySightings()
	return file, nil
}

func (v *View) openToRead(file *File) error {
	var room [8]place
	v.fs.mu.RLock()
	defer v.fs.mu.RUnlock()
	if v.opensUnseen() && v.openAsRegular(room[:], file) {
		return nil
	}
	t, err := v.resolve(room[:], file.name, true)
	if err != nil {
		return err
	}
	if !t.end().exists {
		v.fs.noteAbsence(t.end())
		return syscall.ENOENT
	}
	v.noteWay(t[:len(t)-1])
	return file.attach(*t.end())
}

func (v *View) openToWrite(file *File, perm fs.FileMode) error {
	create, exclusive := file.flag&os.O_CREATE != 0, file.flag&(os.O_CREATE|os.O_EXCL) == os.O_CREATE|os.O_EXCL
	var room [8]place
	t, err := v.resolve(room[:], file.name, !exclusive)
	if create && errors.Is(err, syscall.ENOTDIR) && strings.HasSuffix(file.name, "/") { // Linux does not look at the last part
		t, err = v.resolve(room[:], strings.TrimRight(file.name, "/"), false)
	}
	if err != nil {
		return err
	}
	p := t.end()
	switch {
	case create && strings.HasSuffix(file.name, "/"):
		return syscall.EISDIR
	case !p.exists && (!create || strings.HasPrefix(p.path, "/dev/fd/")):
		return syscall.ENOENT
	case !p.exists:
		if err := v.fs.addName(t, &node{mode: perm & modeBits &^ v.Umask}); err != nil {
			return err
		}
		file.register(*p)
		return nil
	case exclusive:
		return syscall.EEXIST
	case p.kind.IsDir():
		return syscall.EISDIR
	case p.kind.IsRegular() && (file.writable() || file.flag&os.O_TRUNC != 0):
		if err := v.fs.prepareContent(t, file.flag); err != nil {
			return err
		}
	}
	return file.attach(*p)
}

func (f *FS) prepareContent(t trail, flag int) error {
	p := t.end()
	if err := firstError(p.checkWritable(), f.permit(p, Writable)); err != nil {
		return err
	}
	n, err := f.gate(t)
	if err != nil {
		return err
	}
	if flag&os.O_TRUNC != 0 {
		err = f.truncate(n, 0)
	} else {
		err = f.detach(n, chunks.MaxFileSize)
	}
	if flag&os.O_TRUNC != 0 || flag&(os.O_APPEND|os.O_RDWR) == 0 {
		f.noteOverwrite(p)
	}
	p.lower = n.lower
	return err
}

// attach makes file a handle on the existing file at p.
func (file *File) attach(p place) error {
	switch {
	case p.node != nil && file.readable() && p.node.mode&Readable == 0:
		return syscall.EACCES
	case p.kind.IsRegular() && p.lower != "":
		if err := file.openLower(&p); err != nil {
			return err
		}
	case p.kind&^(fs.ModeDir) != 0 && p.lower != "" && p.mount.index != 0:
		return syscall.EACCES // the host's devices, sockets and FIFOs lead out of the sandbox
	}
	if p.kind.IsRegular() && file.readable() && file.flag&os.O_TRUNC == 0 {
		file.fs.noteRead(&p, file)
	}
	file.register(p)
	return nil
}

func (file *File) openLower(p *place) (err error) {
	file.lower, err = p.mount.layer.open(p.lower)
	if err != nil || p.node == nil || p.node.inherited == 0 {
		return err
	}
	// What lies under a patched file's chunks must still be what they were written over.
	taken, known := file.fs.origins.Get(p.mount.label(p.lower))
	now, err := file.statLower(p)
	if err != nil || known && (now.size != taken.size || now.mtime != taken.mtime) {
		_ = file.lower.Close() // it was not used
		return syscall.ESTALE
	}
	return nil
}

// statLower describes the open file of the host, or where that cannot be asked, what has its name.
func (file *File) statLower(p *place) (attributes, error) {
	if open, ok := file.lower.(interface{ stat() (attributes, error) }); ok {
		return open.stat()
	}
	return p.mount.layer.lstat(p.lower)
}

func (file *File) register(p place) {
	f := file.fs
	file.place = p
	if !p.kind.IsRegular() {
		return
	}
	f.openMu.Lock()
	defer f.openMu.Unlock()
	ino := p.ino()
	file.inode = f.open[ino]
	if file.inode == nil {
		if f.open == nil {
			f.open = map[uint64]*openInode{}
		}
		file.inode = &openInode{ino: ino}
		f.open[ino] = file.inode
	}
	file.inode.handles++
}

func (f *FS) isOpen(ino uint64) bool {
	f.openMu.Lock()
	defer f.openMu.Unlock()
	return f.open[ino] != nil
}

// renumberOpen keeps the handles on a file that gets a number which was never used.
func (f *FS) renumberOpen(from, to uint64) {
	f.openMu.Lock()
	defer f.openMu.Unlock()
	if open := f.open[from]; open != nil {
		delete(f.open, from)
		open.ino = to
		f.open[to] = open
	}
}

// Close releases the handle.
func (file *File) Close() error {
	file.mu.Lock()
	defer file.mu.Unlock()
	if file.closed {
		return file.fail("close", fs.ErrClosed)
	}
	if file.closed = true; file.lower != nil {
		_ = file.lower.Close() // it was only read
	}
	if file.inode == nil {
		return nil
	}
	f := file.fs
	f.openMu.Lock()
	file.inode.handles--
	last := file.inode.handles == 0
	if last {
		delete(f.open, file.inode.ino)
	}
	f.openMu.Unlock()
	if last && file.inode.orphan != nil {
		f.mu.Lock()
		f.orphans -= file.inode.orphan.cost()
		f.mu.Unlock()
	}
	return nil
}
