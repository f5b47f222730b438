package overlay

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"syscall"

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

// A Change is a net difference in the workspace. A folder has one only if it is empty.
type Change struct {
	Path string     `json:"path"` // relative to the workspace
	Kind ChangeKind `json:"kind"`
	From string     `json:"from,omitempty"` // the old path of a renamed file
	Dir  bool       `json:"dir,omitempty"`
}

// A version is what one path held at one time.
type version struct {
	ino     uint64
	mode    fs.FileMode
	size    int64
	mtime   int64
	layer   layer
	lower   string // where its content is in that, if not below
	content content
	text    string // a symlink's target, or the kept bytes of an origin
}

// A delta is a path whose version differs. Either side may be nil.
type delta struct {
	path          string
	before, after *version
	settled       bool // the host has it too, and it stays only because it is open
}

// Changes returns the differences between a snapshot and now. Since the zero Snapshot, that
// is all that is pending. It costs in proportion to what was changed in between.
func (f *FS) Changes(since Snapshot) []Change { return f.ChargedChanges(budget.Unlimited(), since) }

// ChargedChanges is Changes that reserves each path, as short names in a deep folder make long ones.
func (f *FS) ChargedChanges(meter *budget.Meter, since Snapshot) []Change {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return summarize(f.differences(meter, &since.state))
}

func summarize(deltas []delta) (changes []Change) {
	source, moved, parents := map[uint64]string{}, map[string]bool{}, map[string]bool{}
	for _, d := range deltas {
		dir, _ := splitLower(d.path)
		if parents[dir] = true; d.after == nil && !d.before.mode.IsDir() {
			source[d.before.ino] = d.path
		}
	}
	for _, d := range deltas {
		change := Change{Path: d.path, Kind: Modified}
		switch {
		case d.after == nil:
			change.Kind, change.Dir = Deleted, d.before.mode.IsDir()
		case d.before == nil:
			change.Kind, change.Dir = Created, d.after.mode.IsDir()
			if from, ok := source[d.after.ino]; ok && !moved[from] {
				change.Kind, change.From, moved[from] = Renamed, from, true
			}
		default:
			change.Dir = d.after.mode.IsDir()
		}
		if !change.Dir || !parents[d.path] || change.Kind == Modified {
			changes = append(changes, change)
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return moved[c.Path] })
}

// differences returns the deltas of the workspace that amount to something.
func (f *FS) differences(meter *budget.Meter, old *state) []delta {
	return slices.DeleteFunc(f.deltas(meter, old, f.workspace), f.isVoid)
}

func (f *FS) isVoid(d delta) bool {
	return d.before != nil && d.after != nil && f.same(d.before, d.after)
}

// deltas returns the paths of a mount that were touched since old, in order.
func (f *FS) deltas(meter *budget.Meter, old *state, m *mount) (deltas []delta) {
	if old.inodes == f.inodes {
		return nil
	}
	before, after := map[string]*version{}, map[string]*version{}
	for _, path := range f.touched(meter, old, m) {
		if before[path] != nil || after[path] != nil {
			continue // a folder above it was replaced
		}
		a, b := f.locate(old, m, path), f.locate(&f.state, m, path)
		if !a.kind.IsDir() && !b.kind.IsDir() { // most paths, which need not go through the maps
			if d := (delta{path: path, before: f.visibleVersion(old, &a), after: f.visibleVersion(&f.state, &b)}); d.before != nil || d.after != nil {
				deltas = append(deltas, d)
			}
			continue
		}
		replaced := !a.exists || !b.exists || a.ino() != b.ino()
		f.collect(meter, old, &a, replaced, before)
		f.collect(meter, &f.state, &b, replaced, after)
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		deltas = append(deltas, delta{path: path, before: before[path], after: after[path]})
	}
	slices.SortFunc(deltas, func(a, b delta) int { return strings.Compare(a.path, b.path) })
	return deltas
}

// touched returns the paths of a mount whose node or entry differs between old and now.
func (f *FS) touched(meter *budget.Meter, old *state, m *mount) (paths []string) {
	for ino := range pmap.Diff(old.inodes, f.inodes) {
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

func (f *FS) versionAt(s *state, p *place) *version {
	if s != &f.state && p.node == nil && p.lower != "" && p.mount == f.workspace { // the host's file, as it was before the change
		o, known := f.origins.Get(p.lower)
		if !known {
			return nil // the host has made it since
		}
		v := &version{ino: p.ino(), mode: o.mode, size: o.size, mtime: o.mtime, layer: p.mount.layer, text: o.data}
		if !o.kept {
			v.lower = p.lower
		}
		return v
	}
	return f.presentVersion(p)
}

func (f *FS) presentVersion(p *place) *version {
	info, err := f.stat(p)
	if err != nil {
		return nil
	}
	v := &version{ino: info.Ino, mode: info.mode, size: info.size, mtime: info.mtime, layer: p.mount.layer, lower: p.lower}
	if p.kind == fs.ModeSymlink {
		v.text, _ = p.readlink()
		v.lower = ""
	} else if p.node != nil {
		v.content = p.node.content
	}
	return v
}

func (f *FS) same(a, b *version) bool {
	switch {
	case a.mode != b.mode:
		return false
	case !a.mode.IsRegular():
		return a.text == b.text
	case a.size != b.size:
		return false
	case a.ino == b.ino && b.lower != "" && a.mtime == b.mtime, a.lower == b.lower && a.text == b.text && a.content == b.content:
		return true
	}
	left, leftErr := a.open()
	right, rightErr := b.open()
	defer func() { _, _ = left.Close(), right.Close() }()
	if leftErr != nil || rightErr != nil {
		return false
	}
	x, y := make([]byte, min(a.size, chunkSize)), make([]byte, min(a.size, chunkSize))
	equalAt := func(off int64) bool {
		n, _ := io.ReadFull(io.NewSectionReader(left, off, chunkSize), x)
		m, _ := io.ReadFull(io.NewSectionReader(right, off, chunkSize), y)
		return bytes.Equal(x[:n], y[:m])
	}
	if a.lower == "" && b.lower == "" && a.text == "" { // holes may be vast
		for index := range pmap.Diff(a.content.chunks, b.content.chunks) {
			if !equalAt(index * chunkSize) {
				return false
			}
		}
		return true
	}
	for off := int64(0); off < a.size; off += chunkSize {
		if !equalAt(off) {
			return false
		}
	}
	return true
}

// open returns the content of a version. The result may be closed even after an error.
func (v *version) open() (lowerFile, error) {
	switch {
	case v.lower != "":
		if file, err := v.layer.open(v.lower); err == nil {
			return file, nil
		}
		return textFile{}, syscall.ESTALE
	case v.text != "":
		return textFile{strings.NewReader(v.text)}, nil
	}
	return contentFile{&v.content}, nil
}

// bytes returns the content, or a symlink's target.
func (v *version) bytes() ([]byte, error) {
	file, err := v.open()
	defer func() { _ = file.Close() }()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(file, 0, max(v.size, int64(len(v.text)))))
}

// load reads into memory the content that a lower file supplies.
func (v *version) load() error {
	if v.lower == "" || !v.mode.IsRegular() {
		return nil
	}
	data, err := v.bytes()
	if err == nil {
		v.content.writeAt(pmap.NewOwner(), data, 0, maxFileSize)
		v.lower = ""
	}
	return err
}

type contentFile struct{ *content }

func (c contentFile) ReadAt(b []byte, off int64) (int, error) {
	if n := c.readAt(b, off); n < len(b) {
		return n, io.EOF
	}
	return len(b), nil
}

func (contentFile) Close() error { return nil }
