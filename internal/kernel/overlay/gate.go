package overlay

import (
	"io/fs"
	"slices"
	"strings"
	"syscall"
)

// The gate is the way of every change to the tree. It refuses what is read-only, gives the host's
// file a node, and records that file's origin. The functions after it keep the entries of folders
// and the links of nodes in step, and the counts that the quotas go by. Callers hold the lock.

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

// gate returns the node at the end of the trail, ready to be changed. The folders above it have nodes then too.
func (f *FS) gate(t trail) (*node, error) {
	p := t.end()
	if err := p.checkWritable(); err != nil {
		return nil, err
	}
	var dir *node
	ino := p.ino()
	if p.node == nil && !p.isMountPoint() {
		var err error
		if dir, err = f.gate(t[:len(t)-1]); err != nil {
			return nil, err
		}
		ino, _ = dir.entries.Get(p.name()) // another trail may have brought it in
	}
	if n := f.node(ino); n != nil {
		p.node = f.own(n)
		f.catchUp(p)
		return p.node, nil
	}
	return f.bringIn(p, dir)
}

// bringIn makes the node of an untouched file. Its content stays the host's.
func (f *FS) bringIn(p *place, dir *node) (*node, error) {
	attrs, err := f.lowerAttributes(p)
	if err != nil {
		return nil, err
	}
	n := &node{owner: f.owner, ino: p.ino(), mount: p.mount.index, mode: attrs.mode, lower: p.lower, stamp: attrs.stamp()}
	n.atime, n.mtime, n.ctime = attrs.mtime, attrs.mtime, attrs.mtime
	if p.kind == fs.ModeSymlink {
		if n.target, err = p.readlink(); err != nil {
			return nil, err
		}
	}
	if f.node(n.ino) != nil { // a file that was moved away has the number, and the host has made another
		n.ino = f.newIno()
	}
	if dir != nil {
		f.recordOriginAs(p, attrs)
		f.bind(dir, p.name(), n)
	}
	f.inodes.Set(f.owner, n.ino, n)
	f.bytes += n.cost()
	p.node = n
	return n, nil
}

func (f *FS) newIno() uint64 {
	f.lastIno++
	return f.lastIno
}

// gateParent returns the folder that holds the end of the trail, ready for a change of entries.
func (f *FS) gateParent(t trail) (*node, error) {
	p := t.end()
	if p.isMountPoint() {
		return nil, syscall.EBUSY
	}
	if err := p.checkWritable(); err != nil {
		return nil, err
	}
	parents := t[:len(t)-1]
	if err := f.permit(parents.end(), Writable|Executable); err != nil && !f.replaying {
		return nil, err
	}
	return f.gate(parents)
}

// permit checks the owner's permission bits: scripts own all that they can change.
func (f *FS) permit(p *place, want fs.FileMode) error {
	info, err := f.stat(p)
	if err == nil && info.mode&want != want {
		return syscall.EACCES
	}
	return err
}

// addName gives n the missing name at the end of the trail. A node without names is a new file.
func (f *FS) addName(t trail, n *node) error {
	dir, err := f.gateParent(t)
	if err != nil {
		return err
	}
	isNew := len(n.links) == 0
	if !f.hasRoomForName() || isNew && n.cost() > max(f.room(n.cost()), 0) {
		return syscall.ENOSPC
	}
	p := t.end()
	now := f.now()
	if isNew {
		if n.ino == 0 {
			n.ino = f.newIno()
		}
		n.owner = f.owner
		n.mount = p.mount.index
		n.atime, n.mtime = now, now
		f.inodes.Set(f.owner, n.ino, n)
		f.bytes += n.cost()
	}
	if ghost, _ := dir.entries.Get(p.name()); ghost != whiteout && p.mount.reviewed {
		f.setOrigin(p.mount.label(p.relative()), nil) // the script has seen that it is gone
	}
	f.prepareName(p)
	f.bind(dir, p.name(), n)
	n.ctime, dir.mtime, dir.ctime = now, now, now
	p.node = n
	p.kind = n.mode.Type()
	p.exists = true
	return nil
}

// bind gives n a name in dir, which has nothing visible by that name.
func (f *FS) bind(dir *node, name string, n *node) {
	name = strings.Clone(name) // not a slice of a long path
	if ghost, _ := dir.entries.Get(name); ghost != whiteout {
		f.inodes.Delete(f.owner, ghost)
	}
	f.setEntry(dir, name, n.ino)
	n.links = append(n.links, link{dir.ino, name})
}

func (f *FS) setEntry(dir *node, name string, ino uint64) {
	f.entries -= int64(dir.entries.Len())
	dir.entries.Set(f.owner, name, ino)
	f.entries += int64(dir.entries.Len())
}

// unbind takes a name from n, which is in dir. If the host has that name, a whiteout covers it.
func (f *FS) unbind(dir *node, name string, n *node) {
	if f.hostHas(dir, name) {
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

func (f *FS) hostHas(dir *node, name string) bool {
	if dir.lower == "" {
		return false
	}
	_, err := f.mounts[dir.mount].layer.kind(join(dir.lower, name))
	return err != syscall.ENOENT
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
	p := t.end()
	f.pinPackedRef(p)
	if isComparedByEntries(p.name()) {
		f.keepOrigin(p.mount, p.lower)
	}
	if len(n.links) == 1 {
		f.noteOverwrite(p)
	}
	f.unbind(dir, p.name(), n)
	if len(n.links) == 0 {
		f.release(n)
	}
	return nil
}

// release forgets a node that has lost its last name. Open handles keep it as an orphan.
func (f *FS) release(n *node) {
	f.inodes.Delete(f.owner, n.ino)
	f.bytes -= n.cost()
	f.entries -= int64(n.entries.Len())
	for _, ino := range n.entries.All() {
		if left := f.node(ino); left != nil { // a ghost, or a folder of the host's that is being covered
			f.release(left)
		}
	}
	f.openMu.Lock()
	defer f.openMu.Unlock()
	if open := f.open[n.ino]; open != nil {
		open.orphan = n
		f.orphans += n.cost()
	}
}
