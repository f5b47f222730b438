package overlay

import (
	"path"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/gitplan"
	"github.com/vsh/vsh/internal/text/gitformat"
)

// git gc moves a ref from its own file to packed-refs. A run's change to such a ref is then undone
// by its value, and not by its file.

// packedValues reads the packed refs of one state of a mount.
type packedValues struct {
	finder *gitDirFinder
	meter  *budget.Meter
	byDir  map[string]map[string]string
	read   func(name string) *version
}

func (f *FS) newPackedValues(meter *budget.Meter, m *mount, s *state) *packedValues {
	read := func(name string) *version {
		at := f.locate(s, m, name)
		if !at.exists {
			return nil
		}
		return f.presentVersion(&at)
	}
	return &packedValues{f.newGitDirFinder(m, s), meter, map[string]map[string]string{}, read}
}

// split returns the git directory of a ref's file and the ref's name, or "" for any other path.
func (p *packedValues) split(file string) (dir, ref string) {
	if !strings.Contains(file, "refs/") {
		return "", ""
	}
	dir = p.finder.around(path.Dir(file))
	ref = strings.TrimPrefix(file, dir+"/")
	if dir == "" || gitplan.RoleOf(ref) != gitplan.Ref {
		return "", ""
	}
	return dir, ref
}

// of returns what packed-refs has for the ref of a file, or "".
func (p *packedValues) of(file string) string {
	dir, ref := p.split(file)
	if dir == "" {
		return ""
	}
	if p.byDir[dir] == nil {
		p.byDir[dir] = map[string]string{}
		for name, id := range gitformat.PackedRefs(textOf(p.meter, p.read(join(dir, "packed-refs")))) {
			p.byDir[dir][name] = id.String()
		}
	}
	return p.byDir[dir][ref]
}

// textOf returns "" for what is no file that can be read.
func textOf(meter *budget.Meter, v *version) string {
	texts, ok := readAll(meter, maxKeptTotal, v)
	if !ok {
		return ""
	}
	return texts[0]
}

// A repackedRef is one whose packed value is no longer what it was before a run.
type repackedRef struct {
	*undo
	change   *revert
	mount    *mount
	dir, ref string
	packed   string
}

func (u *undo) repackedRef(m *mount, name string, r *revert) *repackedRef {
	if !strings.Contains(name, "refs/") {
		return nil
	}
	if u.packed[m] == nil {
		u.packed[m] = u.fs.newPackedValues(u.memory.meter(), m, &state{})
		u.packed[m].read = func(name string) *version { return u.current(m, name) }
	}
	packed := u.packed[m].of(name)
	if packed == r.wasPacked {
		return nil
	}
	dir, ref := u.packed[m].split(name)
	if dir == "" {
		return nil
	}
	return &repackedRef{u, r, m, dir, ref, packed}
}

// forgetPacked gives back what reading a mount's packed refs has charged.
func (u *undo) forgetPacked(m *mount) {
	if values := u.packed[m]; values != nil {
		values.meter.Close()
		delete(u.packed, m)
	}
}

// revert reports whether the ref could be given its old value.
func (r *repackedRef) revert(current, before, after *version) bool {
	meter := r.memory.meter()
	defer meter.Close()
	valueOf := func(file *version, packed string) string {
		if file == nil {
			return packed
		}
		return strings.TrimSpace(textOf(meter, file))
	}
	now, was, left := valueOf(current, r.packed), valueOf(before, r.change.wasPacked), valueOf(after, r.change.wasPacked)
	switch {
	case now == was:
		return true
	case now != left || before != nil && was == "":
		return false
	case was != "":
		r.want(r.mount, join(r.dir, r.ref), r.newFile(current, was+"\n"), r.change)
		return true
	}
	r.want(r.mount, join(r.dir, r.ref), nil, r.change)
	name := join(r.dir, "packed-refs")
	file := r.current(r.mount, name)
	rest := gitplan.WithoutPacked(textOf(meter, file), map[string]bool{r.ref: true})
	r.want(r.mount, name, r.newFile(file, rest), r.change)
	return true
}

func (r *repackedRef) newFile(like *version, text string) *version {
	v := like.withText(text)
	v.mtime = r.fs.now()
	return v
}
