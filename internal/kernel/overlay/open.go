package overlay

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// An openInode counts the handles on a file, and keeps it once it has lost its last name.
type openInode struct {
	handles int
	orphan  *node
}

// Open opens a file with the flags of os.OpenFile.
func (v *View) Open(name string, flag int, perm fs.FileMode) (*File, error) {
	file := &File{fs: v.fs, name: name, flag: flag}
	var err error
	if !file.writable() && flag&(os.O_CREATE|os.O_TRUNC) == 0 {
		err = v.look("open", name, true, file.attach)
	} else {
		err = v.change("open", name, func() error { return v.openToWrite(file, perm) })
	}
	if err != nil {
		return nil, err
	}
	return file, nil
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
		err = f.detach(n, maxFileSize)
	}
	p.lower = n.lower
	return err
}

func (f *FS) truncate(n *node, size int64) error {
	if err := f.detach(n, size); err != nil {
		return err
	}
	f.edit(n, func(int64) { n.content.truncate(f.owner, size) })
	n.mtime = f.now()
	n.ctime = n.mtime
	return nil
}

// attach makes file a handle on the existing file at p.
func (file *File) attach(p place) (err error) {
	switch {
	case p.node != nil && file.readable() && p.node.mode&Readable == 0:
		return syscall.EACCES
	case p.kind.IsRegular() && p.lower != "":
		if file.lower, err = p.mount.layer.open(p.lower); err != nil {
			return err
		}
	case p.kind&^(fs.ModeDir) != 0 && p.lower != "" && p.mount.index != 0:
		return syscall.EACCES // the host's devices, sockets and FIFOs lead out of the sandbox
	}
	file.register(p)
	return nil
}

func (file *File) register(p place) {
	f := file.fs
	file.place, file.ino = p, p.ino()
	if !p.kind.IsRegular() {
		return
	}
	f.openMu.Lock()
	defer f.openMu.Unlock()
	if file.inode = f.open[file.ino]; file.inode == nil {
		if f.open == nil {
			f.open = map[uint64]*openInode{}
		}
		file.inode = &openInode{}
		f.open[file.ino] = file.inode
	}
	file.inode.handles++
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
		delete(f.open, file.ino)
	}
	f.openMu.Unlock()
	if last && file.inode.orphan != nil {
		f.mu.Lock()
		f.orphans -= file.inode.orphan.cost()
		f.mu.Unlock()
	}
	return nil
}
