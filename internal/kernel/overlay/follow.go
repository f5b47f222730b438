package overlay

import (
	"slices"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/pmap"
)

// A file that a script has only touched, or has rewritten with the same bytes, is no change. It
// keeps a node for its times, but follows the host in all else, as an untouched file does.

// isFollowing reports whether n, which is in dir, is such a file.
func isFollowing(dir, n *node) bool {
	if !n.isBorrowed() || n.ownMode || len(n.links) != 1 || dir.lower == "" {
		return false
	}
	parent, name := splitLower(n.lower)
	return parent == dir.lower && name == n.links[0].name
}

// isGhost reports whether n follows a file that the host has removed. It is then not there.
func (f *FS) isGhost(dir, n *node) bool {
	if !isFollowing(dir, n) {
		return false
	}
	_, err := f.mounts[n.mount].layer.kind(n.lower)
	return err == syscall.ENOENT
}

// catchUp comes before a change to a node. If the node follows a file that the host has changed,
// the change starts from that.
func (f *FS) catchUp(p *place) {
	n := p.node
	if !n.isBorrowed() || n.lower != p.relative() || len(n.links) != 1 {
		return
	}
	attrs, err := p.mount.layer.lstat(n.lower)
	if err != nil || attrs.stamp() == n.stamp || !attrs.mode.IsRegular() {
		return
	}
	info := f.describe(p, attrs)
	n.mode = info.mode
	n.atime, n.mtime, n.ctime = info.atime, info.mtime, info.ctime
	n.stamp = attrs.stamp()
	if p.mount.reviewed {
		f.setOrigin(p.mount.label(n.lower), &origin{attributes: attrs})
	}
}

// FollowHost gives back to the host the files and folders that were changed since a snapshot,
// and are now as the host had them.
func (f *FS) FollowHost(since Snapshot) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.origins.Len() > 0 {
		for _, ino := range slices.Collect(pmap.Diff(since.state.inodes, f.inodes)) {
			f.followHost(f.node(ino))
		}
	}
	f.recharge(0)
}

func (f *FS) followHost(n *node) {
	if n == nil || n.lower != "" || len(n.links) != 1 || !f.mounts[n.mount].reviewed {
		return
	}
	m := f.mounts[n.mount]
	dir := f.node(n.links[0].dir)
	if dir.lower == "" || f.origins.IsDeferred() && !f.hostHas(dir, n.links[0].name) {
		return
	}
	lower := join(dir.lower, n.links[0].name)
	o := f.origin(m, lower)
	ino := lowerIno(m.seed, lower)
	if o == nil || o.mode.Type() != n.mode.Type() || ino != n.ino && f.node(ino) != nil {
		return
	}
	switch {
	case n.mode.IsDir():
		f.followFolder(m, n, lower, ino)
	case n.mode.IsRegular() && n.mode == o.mode && n.content.Size == o.size && !f.isOpen(n.ino):
		f.followFile(m, n, lower, o, ino)
	}
}

func (f *FS) followFile(m *mount, n *node, lower string, o *origin, ino uint64) {
	// A file that was moved here stays a move, whatever its bytes.
	if n.ino >= firstLowerIno && n.ino != ino {
		return
	}
	taken := o.version(m, lower)
	if taken.check() != nil || !sameContent(taken, &version{mode: n.mode, size: n.content.Size, content: n.content}) {
		return
	}
	n = f.renumber(n, ino)
	f.setContent(n, chunks.Content{})
	n.lower = lower
	n.stamp = o.stamp()
	n.source = 0
	n.ownMode = false
	f.setOrigin(m.label(lower), &origin{attributes: o.attributes})
}

// followFolder makes a folder that was removed and made again the host's once more. What the
// script did not put back stays deleted.
func (f *FS) followFolder(m *mount, n *node, lower string, ino uint64) {
	listed, err := m.layer.list(lower)
	if err != nil {
		return
	}
	n = f.renumber(n, ino)
	n.lower = lower
	for _, e := range listed {
		if _, has := n.entries.Get(e.Name); !has && f.origin(m, join(lower, e.Name)) != nil {
			f.setEntry(n, e.Name, whiteout)
		}
	}
	var children []uint64
	for _, child := range n.entries.All() {
		children = append(children, child)
	}
	for _, child := range children {
		f.followHost(f.node(child))
	}
}

// renumber returns a node with one name, ready to be changed, under a number that is its own or free.
func (f *FS) renumber(n *node, ino uint64) *node {
	n = f.own(n)
	old := n.ino
	if old == ino {
		return n
	}
	f.inodes.Delete(f.owner, old)
	n.ino = ino
	f.inodes.Set(f.owner, ino, n)
	f.setEntry(f.own(f.node(n.links[0].dir)), n.links[0].name, ino)
	for name, childIno := range n.entries.All() {
		if childIno == whiteout {
			continue
		}
		child := f.own(f.node(childIno))
		child.links = slices.Clone(child.links)
		child.links[slices.Index(child.links, link{old, name})].dir = ino
	}
	return n
}
