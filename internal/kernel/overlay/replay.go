package overlay

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/pmap"
)

// replay makes deltas in a mount that has no changes, through the resolver and the gate like
// any others. It is how a commit and a discard keep the rest, and how a saved overlay comes back.
func (f *FS) replay(m *mount, deltas []delta) error {
	view := f.Unseal(f.View())
	view.restoring = true
	freed := map[uint64]bool{} // the numbers of lower files that are gone, for them to be moved
	for _, d := range slices.Backward(deltas) {
		t, err := view.resolve(nil, join(m.path, d.path), false)
		if err != nil || !t.end().exists || t.end().path != join(m.path, d.path) {
			continue
		}
		if p := t.end(); !p.kind.IsDir() || (d.after == nil || !d.after.mode.IsDir()) && f.checkEmpty(p) == nil {
			if freed[p.ino()] = true; f.removeName(t) != nil {
				return fmt.Errorf("%s: %w", d.path, syscall.EACCES)
			}
		}
	}
	made, finals := map[uint64]*node{}, map[*node]*version{}
	for _, d := range deltas {
		if d.after != nil && d.after.ino < firstLowerIno {
			f.lastIno = max(f.lastIno, d.after.ino)
		}
	}
	for _, d := range deltas {
		if d.after == nil {
			continue
		}
		v := d.after
		n := made[v.ino]
		if n == nil || v.mode.IsDir() || n.mode.Type() != v.mode.Type() {
			n = &node{mode: v.mode | 0o700, content: v.content, target: v.text}
			if v.mode.IsRegular() {
				n.lower = v.lower
			}
			if f.node(v.ino) == nil && (v.ino < firstLowerIno || freed[v.ino]) && !v.mode.IsDir() {
				n.ino = v.ino
			}
		}
		n, err := view.put(join(m.path, d.path), n)
		if err != nil {
			return fmt.Errorf("%s: %w", d.path, err)
		}
		made[v.ino], finals[n] = n, v
	}
	for n, v := range finals { // last, as filling a folder needs its permission and moves its time
		n.mode, n.atime, n.mtime = v.mode, v.mtime, v.mtime
	}
	return nil
}

// put gives n a name, making the folders above it that the host has removed. A folder that exists stays.
func (v *View) put(name string, n *node) (*node, error) {
	t, err := v.resolve(nil, name, false)
	if err == syscall.ENOENT || err == syscall.ENOTDIR || err == nil && t.end().path != name {
		if _, err = v.put(path.Dir(name), &node{mode: folder}); err == nil {
			t, err = v.resolve(nil, name, false)
		}
	}
	if err == nil && t.end().exists {
		if p := t.end(); p.kind.IsDir() && n.mode.IsDir() {
			return v.fs.gate(t)
		} else if p.kind.IsDir() {
			return nil, syscall.ENOTEMPTY
		}
		err = v.fs.removeName(t)
	}
	if err != nil {
		return nil, err
	}
	return n, v.fs.addName(t, n)
}

// keepOnly rebuilds the workspace's overlay from the deltas that are to stay pending.
func (f *FS) keepOnly(deltas []delta) error {
	old, limits := f.state, f.config
	f.owner = pmap.NewOwner()
	for ino, n := range old.inodes.All() {
		if n.mount == f.workspace.index {
			f.inodes.Delete(f.owner, ino)
			f.bytes, f.entries = f.bytes-n.cost(), f.entries-int64(n.entries.Len())
		}
	}
	f.origins, f.kept = pmap.Map[string, *origin]{}, 0
	f.config.MaxBytes, f.config.MaxEntries = maxFileSize, maxFileSize // it was all within the quota before
	err := f.replay(f.workspace, deltas)
	if f.config.MaxBytes, f.config.MaxEntries = limits.MaxBytes, limits.MaxEntries; err != nil {
		f.state = old
		return err
	}
	for _, d := range deltas {
		o, _ := old.origins.Get(d.path)
		if d.settled {
			continue
		} else if f.setOrigin(d.path, o); d.after != nil && d.after.lower != "" {
			o, _ = old.origins.Get(d.after.lower)
			f.setOrigin(d.after.lower, o)
		}
	}
	return nil
}

func (f *FS) setOrigin(path string, o *origin) {
	if old, known := f.origins.Get(path); known {
		f.kept -= int64(len(old.data))
		f.origins.Delete(f.owner, path)
	}
	if o != nil {
		f.kept += int64(len(o.data))
		f.origins.Set(f.owner, path, o)
	}
}

// A selection is workspace paths, each with all that is below it. An empty one is everything.
type selection []string

func (f *FS) selection(paths []string, deltas []delta) (s selection, err error) {
	for _, name := range paths {
		clean := path.Clean(name)
		if within(clean, f.workspace.path) {
			clean = path.Join(".", clean[len(f.workspace.path):])
		}
		if s = append(s, clean); !slices.ContainsFunc(deltas, func(d delta) bool { return s[len(s)-1:].covers(d.path) }) && clean != "." {
			return nil, &fs.PathError{Op: "select", Path: name, Err: ErrNoChange}
		}
	}
	return s, nil
}

func (s selection) covers(path string) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(dir string) bool { return dir == "." || within(path, dir) })
}

// leadsTo reports whether a selected path lies below dir.
func (s selection) leadsTo(dir string) bool {
	return slices.ContainsFunc(s, func(path string) bool { return strings.HasPrefix(path, dir+"/") })
}

// Discard drops the pending changes to the given workspace paths, or all of them.
func (f *FS) Discard(paths ...string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	deltas := f.deltas(budget.Unlimited(), &state{}, f.workspace)
	chosen, err := f.selection(paths, deltas)
	if err != nil {
		return err
	}
	return f.keepOnly(slices.DeleteFunc(deltas, func(d delta) bool {
		return chosen.covers(d.path) || d.before != nil && d.before.mode.IsDir() && chosen.leadsTo(d.path)
	}))
}
