package vfs

import (
	"fmt"
	"io/fs"
)

// A Revision is one side of a pending change. The zero Revision is a file that does not exist.
type Revision struct {
	Path string
	Mode fs.FileMode
	Size int64
	v    *version
	fs   *FS
}

// Exists reports whether there is a file on this side.
func (r Revision) Exists() bool { return r.v != nil }

// Content returns the file's bytes, or a symlink's target.
func (r Revision) Content() ([]byte, error) {
	if r.v == nil || r.Mode.IsDir() {
		return nil, nil
	}
	if o, known := r.fs.origins.Get(r.v.lower); known && !o.kept {
		if now, err := r.v.layer.lstat(r.v.lower); err != nil || now != o.attributes {
			return nil, fmt.Errorf("%s: %w", r.v.lower, ErrConflict)
		}
	}
	return r.v.bytes()
}

// EachChange calls visit with both sides of each pending change, and with linked set if the
// new side has other names. Visit must not use the filesystem.
func (f *FS) EachChange(visit func(c Change, before, after Revision, linked bool) error) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	deltas, byPath := f.differences(&state{}), map[string]delta{}
	for _, d := range deltas {
		byPath[d.path] = d
	}
	revision := func(path string, v *version) Revision {
		if v == nil {
			return Revision{}
		}
		return Revision{path, v.mode, v.size, v, f}
	}
	for _, c := range summarize(deltas) {
		d, from := byPath[c.Path], c.Path
		if c.Kind == Renamed {
			d.before, from = byPath[c.From].before, c.From
		}
		linked := d.after != nil && f.node(d.after.ino) != nil && len(f.node(d.after.ino).links) > 1
		if err := visit(c, revision(from, d.before), revision(c.Path, d.after), linked); err != nil {
			return err
		}
	}
	return nil
}
