package overlay

import (
	"io"
	"io/fs"
	"slices"
	"syscall"
)

// checkWritable is the half of the gate that changes nothing.
func (p *place) checkWritable() error {
	switch {
	case p.mount.frozen.Load():
		return fs.ErrClosed
	case p.mount.index == 0 || p.fixed:
		return syscall.EROFS
	case p.mount.readOnly:
		return &denial{syscall.EROFS, p.path, "read-only"}
	case p.isPinned():
		return &denial{syscall.EACCES, p.path, "ignore"}
	}
	return nil
}

// Freeze refuses every later change, for a shell that has been closed.
func (f *FS) Freeze() {
	for _, m := range f.mounts {
		m.frozen.Store(true)
	}
}

// gate returns the node at the end of the trail, ready to be changed. Every change to the
// tree gets its node here, so read-only mode and the record of origins cannot be missed.
func (f *FS) gate(t trail) (*node, error) {
	p := t.end()
	if err := p.checkWritable(); err != nil {
		return nil, err
	}
	if n := f.node(p.ino()); n != nil { // another trail may have brought it in
		p.node = f.own(n)
		return p.node, nil
	}
	info, err := f.stat(p)
	if err != nil {
		return nil, err
	}
	n := &node{owner: f.owner, ino: p.ino(), mount: p.mount.index, mode: info.mode, lower: p.lower,
		atime: info.atime, mtime: info.mtime, ctime: info.ctime}
	if p.kind == fs.ModeSymlink {
		if n.target, err = p.readlink(); err != nil {
			return nil, err
		}
	}
	if !p.isMountPoint() {
		dir, err := f.gate(t[:len(t)-1])
		if err != nil {
			return nil, err
		}
		f.recordOrigin(p, true)
		f.bind(dir, p.name(), n)
	}
	f.inodes.Set(f.owner, n.ino, n)
	f.bytes += n.cost()
	p.node = n
	return n, nil
}

// gateParent returns the folder that holds the end of the trail, ready for a change of entries.
func (f *FS) gateParent(t trail) (*node, error) {
	if p := t.end(); p.isMountPoint() {
		return nil, syscall.EBUSY
	} else if err := p.checkWritable(); err != nil {
		return nil, err
	}
	t = t[:len(t)-1]
	if err := f.permit(t.end(), 0o300); err != nil {
		return nil, err
	}
	return f.gate(t)
}

// permit checks the owner's permission bits: scripts own all that they can change.
func (f *FS) permit(p *place, want fs.FileMode) error {
	info, err := f.stat(p)
	if err == nil && info.mode&want != want {
		return syscall.EACCES
	}
	return err
}

func (f *FS) room() int64 { return f.config.MaxBytes - f.bytes - f.orphans }

// addName gives n the missing name at the end of the trail.
func (f *FS) addName(t trail, n *node) error {
	dir, err := f.gateParent(t)
	if err != nil {
		return err
	}
	isNew := len(n.links) == 0
	if f.entries >= f.config.MaxEntries || isNew && n.cost() > max(f.room(), 0) {
		return syscall.ENOSPC
	}
	p, now := t.end(), f.now()
	if isNew {
		if n.ino == 0 {
			f.lastIno++
			n.ino = f.lastIno
		}
		n.owner, n.mount, n.atime, n.mtime = f.owner, p.mount.index, now, now
		f.inodes.Set(f.owner, n.ino, n)
		f.bytes += n.cost()
	}
	f.bind(dir, p.name(), n)
	n.ctime, dir.mtime, dir.ctime = now, now, now
	p.node, p.kind, p.exists = n, n.mode.Type(), true
	return nil
}

func (f *FS) bind(dir *node, name string, n *node) {
	name = string([]byte(name)) // not a slice of a long path
	f.setEntry(dir, name, n.ino)
	n.links = append(n.links, link{dir.ino, name})
}

func (f *FS) setEntry(dir *node, name string, ino uint64) {
	f.entries -= int64(dir.entries.Len())
	dir.entries.Set(f.owner, name, ino)
	f.entries += int64(dir.entries.Len())
}

// unbind takes a name from n, which is in dir.
func (f *FS) unbind(dir *node, name string, n *node) {
	covers := false
	if dir.lower != "" {
		_, err := f.mounts[dir.mount].layer.kind(join(dir.lower, name))
		covers = err != syscall.ENOENT
	}
	if covers {
		f.setEntry(dir, name, whiteout)
	} else {
		dir.entries.Delete(f.owner, name)
		f.entries--
	}
	i := slices.Index(n.links, link{dir.ino, name})
	n.links = append(n.links[:i:i], n.links[i+1:]...)
	now := f.now()
	n.ctime, dir.mtime, dir.ctime = now, now, now
}

// removeName deletes the entry at the end of the trail, and its file with its last name.
func (f *FS) removeName(t trail) error {
	dir, err := f.gateParent(t)
	if err != nil {
		return err
	}
	n, err := f.gate(t)
	if err != nil {
		return err
	}
	if f.unbind(dir, t.end().name(), n); len(n.links) > 0 {
		return nil
	}
	f.inodes.Delete(f.owner, n.ino)
	f.bytes -= n.cost()
	f.entries -= int64(n.entries.Len())
	f.openMu.Lock()
	defer f.openMu.Unlock()
	if open := f.open[n.ino]; open != nil {
		open.orphan = n
		f.orphans += n.cost()
	}
	return nil
}

// edit runs a change of n's content, which is told how many more bytes it may use.
func (f *FS) edit(n *node, change func(room int64)) {
	before := n.cost()
	change(f.room())
	if len(n.links) == 0 {
		f.orphans += n.cost() - before
	} else {
		f.bytes += n.cost() - before
	}
}

// detach reads into n the first keep bytes of the lower file that supplies its content.
func (f *FS) detach(n *node, keep int64) (err error) {
	if n.lower == "" {
		return nil
	}
	var loaded content
	if keep > 0 {
		file, err := f.mounts[n.mount].layer.open(n.lower)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		buffer := make([]byte, chunkSize)
		for loaded.size < keep {
			count, err := file.ReadAt(buffer[:min(chunkSize, keep-loaded.size)], loaded.size)
			if loaded.writeAt(f.owner, buffer[:count], loaded.size, f.room()-loaded.bytes) < count {
				return syscall.ENOSPC
			}
			if err == io.EOF || err == io.ErrUnexpectedEOF {
				break
			} else if err != nil {
				return toErrno(err)
			}
		}
	}
	f.edit(n, func(int64) { n.content, n.lower = loaded, "" })
	return nil
}
