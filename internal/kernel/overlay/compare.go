package overlay

import (
	"fmt"
	"io"
	"io/fs"

	"github.com/vsh/vsh/internal/kernel/budget"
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
	if err := r.checkUnchanged(); err != nil {
		return nil, err
	}
	return r.v.bytes()
}

// WriteTo writes what Content returns, without holding it all.
func (r Revision) WriteTo(w io.Writer) (int64, error) {
	if r.v == nil || r.Mode.IsDir() {
		return 0, nil
	}
	if err := r.checkUnchanged(); err != nil {
		return 0, err
	}
	file, err := r.v.open()
	defer func() { _ = file.Close() }()
	if err != nil {
		return 0, err
	}
	size := max(r.v.size, int64(len(r.v.text)))
	return io.Copy(w, io.LimitReader(io.NewSectionReader(file, 0, size), size))
}

func (r Revision) checkUnchanged() error {
	if o, known := r.fs.origins.Get(r.v.lower); known && !o.kept {
		if now, err := r.v.layer.lstat(r.v.lower); err != nil || now != o.attributes {
			return fmt.Errorf("%s: %w", r.v.lower, ErrConflict)
		}
	}
	return nil
}

// EachChange calls visit with both sides of each pending change, and with linked set if the
// new side has other names. Visit must not use the filesystem.
func (f *FS) EachChange(visit func(c Change, before, after Revision, linked bool) error) error {
	return f.EachChangeSince(Snapshot{}, visit)
}

// EachChangeSince is EachChange for the differences between a snapshot and now.
func (f *FS) EachChangeSince(since Snapshot, visit func(c Change, before, after Revision, linked bool) error) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	deltas, byPath := f.differences(budget.Unlimited(), &since.state), map[string]delta{}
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
