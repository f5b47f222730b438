package overlay

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/pmap"
)

// A pending is a delta that is to be in the overlay.
type pending struct {
	delta
	retaken bool // its base is what the host has now
}

// keepOnly rebuilds a mount's overlay from the deltas that are to stay, which are in order. It is
// how a commit, a discard and an undo change what is pending. After an error nothing has changed.
func (f *FS) keepOnly(m *mount, rest []pending) error {
	old := f.state
	f.owner = pmap.NewOwner()
	f.clearMount(m, &old)
	troubled := f.watch()
	err := f.withoutQuotas(func() error { return f.replay(m, rest) })
	if err = firstError(troubled(), err); err != nil {
		f.state = old
		return err
	}
	restore := func(name string) {
		o, _ := old.origins.Get(m.label(name))
		f.setOrigin(m.label(name), o)
	}
	for _, d := range rest {
		if d.retaken {
			continue
		}
		restore(d.path)
		restore(d.path + packedSuffix)
		if !d.after.isRegular() || d.after.lower == "" {
			continue
		}
		if _, known := old.origins.Get(m.label(d.after.lower)); known { // an undo can bring a new source
			restore(d.after.lower)
		}
	}
	return nil
}

func (f *FS) clearMount(m *mount, old *state) {
	for ino, n := range old.inodes.All() {
		if n.mount == m.index {
			f.inodes.Delete(f.owner, ino)
			f.bytes -= n.cost()
			f.entries -= int64(n.entries.Len())
		}
	}
	f.origins = pmap.Map[string, *origin]{}
	f.kept = 0
	for label, o := range old.origins.All() {
		if owner, _ := f.unlabel(label); owner != m {
			f.setOrigin(label, o)
		}
	}
}

// withoutQuotas is for putting back what was within them before.
func (f *FS) withoutQuotas(do func() error) error {
	maxBytes, maxEntries := f.config.MaxBytes, f.config.MaxEntries
	defer func() { f.config.MaxBytes, f.config.MaxEntries = maxBytes, maxEntries }()
	f.config.MaxBytes, f.config.MaxEntries = chunks.MaxFileSize, chunks.MaxFileSize
	return do()
}

// A replayer makes deltas in a mount that has no changes, through the resolver and the gate like any others.
type replayer struct {
	*FS
	view  View
	mount *mount
	freed map[uint64]bool  // the numbers of the host's files that are gone, for them to be moved
	made  map[uint64]*node // by the numbers of their versions
	from  map[*node]*version
}

func (f *FS) replay(m *mount, deltas []pending) error {
	wasReadOnly := m.readOnly
	m.readOnly = false // what is pending may still be looked at
	f.replaying = true
	defer func() { m.readOnly, f.replaying = wasReadOnly, false }()
	r := &replayer{f, f.Unseal(f.View()), m, map[uint64]bool{}, map[uint64]*node{}, map[*node]*version{}}
	r.view.restoring = true
	for _, d := range slices.Backward(deltas) {
		if err := r.clear(d.delta); err != nil {
			return fmt.Errorf("%s: %w", d.path, err)
		}
		if d.after != nil && d.after.ino < firstLowerIno {
			f.lastIno = max(f.lastIno, d.after.ino)
		}
	}
	for _, d := range deltas {
		if err := r.make(d.delta); err != nil {
			return fmt.Errorf("%s: %w", d.path, err)
		}
	}
	for n, v := range r.from { // last, as filling a folder needs its permission and moves its time
		n.mode = v.mode
		n.atime, n.mtime = v.mtime, v.mtime
	}
	return nil
}

// clear removes what the host has at a delta's path, unless that is a folder which stays or is not empty.
func (r *replayer) clear(d delta) error {
	name := join(r.mount.path, d.path)
	t, err := r.view.resolve(nil, name, false)
	if err != nil || !t.end().exists || t.end().path != name {
		return nil
	}
	p := t.end()
	if p.kind.IsDir() && (d.after.isDir() || r.checkEmpty(p) != nil) {
		return nil
	}
	r.freed[p.ino()] = true
	return r.removeName(t)
}

func (r *replayer) make(d delta) error {
	v := d.after
	if v == nil {
		return nil
	}
	n := r.made[v.ino]
	if n == nil || !isOneFile(r.from[n], v) {
		n = r.newNode(v)
	}
	n, err := r.put(join(r.mount.path, d.path), n)
	if err != nil {
		return err
	}
	if n.ino != v.ino && r.made[v.ino] == nil && r.node(v.ino) == nil && v.isRegular() {
		r.renumberOpen(v.ino, n.ino)
	}
	r.made[v.ino] = n
	r.from[n] = v
	return nil
}

// isOneFile reports whether two versions with one number are names of the same file.
func isOneFile(a, b *version) bool {
	return !a.isDir() && a.mode == b.mode && a.lower == b.lower && a.content == b.content && a.text == b.text
}

func (r *replayer) newNode(v *version) *node {
	n := &node{mode: v.mode | 0o700, ownMode: v.ownMode, source: v.source, content: v.content, target: v.text}
	if v.isRegular() && v.lower != "" {
		n.lower, n.inherited = v.lower, v.inherited
		n.stamp = v.taken.stamp()
	}
	if !v.isDir() && r.node(v.ino) == nil && (v.ino < firstLowerIno || r.freed[v.ino]) {
		n.ino = v.ino
	} else if v.ino >= firstLowerIno && v.source == 0 {
		n.source = v.ino
	}
	return n
}

// put gives n a name, making the folders above it that the host has removed. A folder that exists stays.
func (r *replayer) put(name string, n *node) (*node, error) {
	t, err := r.view.resolve(nil, name, false)
	if err == syscall.ENOENT || err == syscall.ENOTDIR || err == nil && t.end().path != name {
		if _, err = r.put(path.Dir(name), &node{mode: folder}); err == nil {
			t, err = r.view.resolve(nil, name, false)
		}
	}
	if err != nil {
		return nil, err
	}
	if p := t.end(); p.exists && p.kind == fs.ModeDir && n.mode.IsDir() {
		return r.gate(t)
	} else if p.exists {
		// If that is a folder with files that the host has added, the plan finds the conflict.
		if err := r.removeName(t); err != nil {
			return nil, err
		}
	}
	return n, r.addName(t, n)
}

// putVersions gives paths other versions, of which nil is no file. All else stays as it is, and
// after an error so does everything.
func (f *FS) putVersions(wanted map[*mount]map[string]*version) error {
	old := f.state
	for m := range f.reviewedMounts {
		if len(wanted[m]) == 0 {
			continue
		}
		troubled := f.watch()
		err := f.keepOnly(m, f.withVersions(m, wanted[m]))
		if err = firstError(troubled(), err); err != nil {
			f.state = old
			return err
		}
	}
	if f.bytes > max(old.bytes, f.config.MaxBytes) {
		f.state = old
		return syscall.ENOSPC
	}
	return nil
}

// withVersions returns a mount's deltas with other new sides for some paths. One that is the
// host's version again is no delta, so it follows the host.
func (f *FS) withVersions(m *mount, wanted map[string]*version) (rest []pending) {
	left := maps.Clone(wanted)
	for _, d := range f.deltas(budget.Unlimited(), &state{}, m) {
		v, isWanted := left[d.path]
		delete(left, d.path)
		if isWanted {
			d.after = v
		}
		if !isWanted || !isOriginal(d.before, v) {
			rest = append(rest, pending{delta: d})
		}
	}
	for name, v := range left {
		if now, _ := f.onHost(m, name); !isOriginal(now, v) {
			rest = append(rest, pending{delta: delta{path: name, after: v}, retaken: true})
		}
	}
	slices.SortFunc(rest, func(a, b pending) int { return compareDeltas(a.delta, b.delta) })
	return rest
}

func isOriginal(original, v *version) bool {
	if original == nil || v == nil {
		return original == v
	}
	return v.isHosts && v.taken == original.taken || same(original, v)
}
