package overlay

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/pmap"
)

// A ChangeKind says what happened to a path.
type ChangeKind string

// The kinds of change.
const (
	Created  ChangeKind = "created"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
	Renamed  ChangeKind = "renamed"
)

// A Change is a net difference in the workspace or a mount. A folder has one only if it is empty, or has a new mode.
type Change struct {
	Path string     `json:"path"` // relative to the workspace, or absolute in another mount
	Kind ChangeKind `json:"kind"`
	From string     `json:"from,omitempty"` // the old path of a renamed file
	Dir  bool       `json:"dir,omitempty"`
}

// A delta is a path of a mount whose version may differ. Either side may be nil.
type delta struct {
	path          string
	before, after *version
}

// isVoid reports whether a delta amounts to nothing, as when a file was only touched.
func (d delta) isVoid() bool {
	if d.before != nil && d.before.isHosts && d.after.isBorrowed() && d.after.lower == d.path {
		return d.before.isRegular() && (!d.after.ownMode || d.after.mode == d.before.mode)
	}
	return same(d.before, d.after)
}

// ChangesSince returns the differences between a snapshot and now, at a cost in proportion to
// what was changed in between. It reserves each path, as short names in a deep folder make long ones.
func (f *FS) ChangesSince(meter *budget.Meter, since Snapshot) (changes []Change) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for m := range f.reviewedMounts {
		changes = append(changes, summarize(m, f.differences(meter, &since.state, m))...)
	}
	return changes
}

func (f *FS) reviewedMounts(yield func(*mount) bool) {
	for _, m := range f.mounts {
		if m.reviewed && !yield(m) {
			return
		}
	}
}

// summarize lists deltas as people think of them: with renames, and without the folders that only hold them.
func summarize(m *mount, deltas []delta) (changes []Change) {
	deleted := map[uint64]string{}
	parents := map[string]bool{}
	for _, d := range deltas {
		dir, _ := splitLower(d.path)
		parents[dir] = true
		if d.after == nil && !d.before.isDir() {
			deleted[d.before.ino] = m.label(d.path)
		}
	}
	moved := map[string]bool{}
	changes = slices.Grow(changes, len(deltas))
	for _, d := range deltas {
		change := Change{Path: m.label(d.path), Kind: Modified, Dir: d.after.isDir()}
		switch {
		case d.after == nil:
			change.Kind = Deleted
			change.Dir = d.before.isDir()
		case d.before == nil && deleted[d.after.ino] != "":
			change.Kind = Renamed
			change.From = deleted[d.after.ino]
			moved[change.From] = true
			delete(deleted, d.after.ino)
		case d.before == nil:
			change.Kind = Created
		}
		if !change.Dir || !parents[d.path] || change.Kind == Modified {
			changes = append(changes, change)
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return moved[c.Path] })
}

// differences returns the deltas that amount to something.
func (f *FS) differences(meter *budget.Meter, old *state, m *mount) []delta {
	return slices.DeleteFunc(f.deltas(meter, old, m), delta.isVoid)
}

// deltas returns the paths of a mount that were touched since old, in order.
func (f *FS) deltas(meter *budget.Meter, old *state, m *mount) (deltas []delta) {
	if old.inodes == f.inodes {
		return nil
	}
	before, after := map[string]*version{}, map[string]*version{}
	for _, path := range f.touched(meter, old, m) {
		meter.Work(stepsPerPath)
		if before[path] != nil || after[path] != nil {
			continue // a folder above it was replaced
		}
		a := f.locate(old, m, path)
		b := f.locate(&f.state, m, path)
		if !a.kind.IsDir() && !b.kind.IsDir() { // most paths, which need not go through the maps
			deltas = append(deltas, delta{path, f.visibleVersion(old, &a), f.visibleVersion(&f.state, &b)})
			continue
		}
		replaced := !a.exists || !b.exists || a.ino() != b.ino()
		f.collect(meter, old, &a, replaced, before)
		f.collect(meter, &f.state, &b, replaced, after)
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		deltas = append(deltas, delta{path, before[path], after[path]})
	}
	slices.SortFunc(deltas, compareDeltas)
	if old.inodes.Len() == 0 {
		f.recallDeleted(m, deltas)
	}
	// What only the host has had a hand in is no change of the overlay's.
	return slices.DeleteFunc(deltas, func(d delta) bool {
		return d.before == nil && (d.after == nil || d.after.isHosts && f.locate(old, m, d.path).exists)
	})
}

// recallDeleted gives its old side to a file that the script has changed and the host has since removed.
func (f *FS) recallDeleted(m *mount, deltas []delta) {
	for i, d := range deltas {
		if d.before != nil || d.after == nil || d.after.isDir() || d.after.isHosts {
			continue
		}
		if o := f.origin(m, d.path); o != nil && !o.mode.IsDir() {
			deltas[i].before = o.version(m, d.path)
		}
	}
}

func compareDeltas(a, b delta) int { return strings.Compare(a.path, b.path) }

// touched returns the paths of a mount whose node or entry differs between old and now.
func (f *FS) touched(meter *budget.Meter, old *state, m *mount) (paths []string) {
	for ino := range pmap.Diff(old.inodes, f.inodes) {
		meter.Tick()
		var entries [2]pmap.Map[string, uint64]
		var names []string
		nodes := [2]*node{old.node(ino), f.node(ino)}
		for i, s := range []*state{old, &f.state} {
			// A file that came or went is found among the entries of its folder.
			if n := nodes[i]; n != nil && n.mount == m.index && (n.mode.IsDir() || nodes[1-i] != nil) {
				entries[i], names = n.entries, append(names, s.paths(meter, n)...)
			}
		}
		names = slices.Compact(names)
		paths = append(paths, names...)
		for entry := range pmap.Diff(entries[0], entries[1]) {
			for _, dir := range names {
				meter.Tick()
				meter.Reserve(len(dir) + len(entry))
				paths = append(paths, join(dir, entry))
			}
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "." })
}

// paths returns the names of n within its mount, but for those too long to be resolved.
func (s *state) paths(meter *budget.Meter, n *node) (paths []string) {
	if len(n.links) == 0 {
		return []string{"."}
	}
	for _, l := range n.links {
		names, length := append(make([]string, 0, 8), l.name), len(l.name)
		for dir := s.node(l.dir); len(dir.links) > 0 && length < maxPath; dir = s.node(dir.links[0].dir) {
			names, length = append(names, dir.links[0].name), length+1+len(dir.links[0].name)
		}
		if length < maxPath {
			meter.Reserve(length)
			slices.Reverse(names)
			paths = append(paths, strings.Join(names, "/"))
		}
	}
	return paths
}

// locate finds a path of a mount in s, following no symlink.
func (f *FS) locate(s *state, m *mount, path string) place {
	p := s.top(m)
	whole := join(p.path, path)
	end := len(whole) - len(path) - 1
	for name := range strings.SplitSeq(path, "/") {
		if !p.exists || !p.kind.IsDir() {
			return place{}
		}
		end += 1 + len(name)
		p, _ = f.child(s, &p, whole[:end], unknownKind)
	}
	return p
}

// collect notes the version at p, and with below set those of all that is under it.
func (f *FS) collect(meter *budget.Meter, s *state, p *place, below bool, versions map[string]*version) {
	note := func(p *place) error {
		v := f.visibleVersion(s, p)
		if v == nil {
			return fs.SkipDir
		}
		meter.Work(stepsPerPath)
		meter.Reserve(len(p.path))
		versions[p.relative()] = v
		return nil
	}
	if note(p) == nil && below {
		_ = f.descend(s, p, note) // what cannot be listed cannot have been changed
	}
}

func (f *FS) visibleVersion(s *state, p *place) *version {
	if view := f.Unseal(f.View()); !p.exists || view.hides(p) {
		return nil
	}
	return f.versionAt(s, p)
}

// versionAt returns what a state has at p. In an earlier state, a file that it had not touched is
// the host's as it was before the change.
func (f *FS) versionAt(s *state, p *place) *version {
	if s == &f.state || p.node != nil || p.lower == "" || !p.mount.reviewed {
		return f.presentVersion(p)
	}
	o := f.origin(p.mount, p.lower)
	if o == nil {
		return nil // the host has made it since
	}
	v := o.version(p.mount, p.lower)
	v.isHosts = p.lower == p.relative()
	return v
}

// stepsPerPath is the work of looking a path up in two states.
const stepsPerPath = 10
