package overlay

import (
	"io"
	"io/fs"
	"slices"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A Revision is one side of a change. The zero Revision is a file that does not exist.
type Revision struct {
	Path string
	Mode fs.FileMode
	Size int64
	v    *version
}

func revisionOf(label string, v *version) Revision {
	if v == nil {
		return Revision{}
	}
	return Revision{label, v.mode, v.length(), v}
}

// Exists reports whether there is a file on this side.
func (r Revision) Exists() bool { return r.v != nil }

// Open returns the file's bytes, or a symlink's target. The error is ErrConflict if those were
// the host's, and the host has changed them.
func (r Revision) Open() (interface {
	io.ReaderAt
	io.Closer
}, error) {
	if err := r.v.check(); err != nil {
		return nil, err
	}
	return r.v.open()
}

// IsOnHost reports whether the host has the bytes, or most of them.
func (r Revision) IsOnHost() bool { return r.v != nil && r.v.lower != "" }

// SameContent reports whether two sides that exist have the same bytes.
func (r Revision) SameContent(other Revision) bool { return sameContent(r.v, other.v) }

// WriteTo writes the bytes, without holding them all.
func (r Revision) WriteTo(w io.Writer) (int64, error) {
	if r.v == nil || r.Mode.IsDir() {
		return 0, nil
	}
	file, err := r.Open()
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	return io.Copy(w, io.LimitReader(io.NewSectionReader(file, 0, r.Size), r.Size))
}

// A FileChange is a change with both of its sides, and what a commit would do about it.
type FileChange struct {
	Change
	Before, After Revision
	Merged        bool   // the host has changed the file too, and After has both changes
	Conflict      string // why it stops a commit
	HeldBack      string // why a commit leaves it pending
	Linked        bool   // the file has other names
	IsLost        bool   // the content of After was too large to keep
}

// fileChanges is summarize, with the sides.
func fileChanges(m *mount, deltas []delta) (changes []FileChange) {
	byLabel := make(map[string]delta, len(deltas))
	names := map[uint64]int{}
	for _, d := range deltas {
		byLabel[m.label(d.path)] = d
		if d.after.isRegular() {
			names[d.after.ino]++
		}
	}
	summary := summarize(m, deltas)
	changes = slices.Grow(changes, len(summary))
	for _, c := range summary {
		d := byLabel[c.Path]
		change := FileChange{Change: c, Before: revisionOf(c.Path, d.before), After: revisionOf(c.Path, d.after)}
		if c.Kind == Renamed {
			change.Before = revisionOf(c.From, byLabel[c.From].before)
		}
		change.Linked = d.after.isRegular() && d.after.ino != 0 && names[d.after.ino] > 1
		changes = append(changes, change)
	}
	return changes
}

// EachChangeSince calls visit with each difference between a snapshot and now. Visit must not use the filesystem.
func (f *FS) EachChangeSince(since Snapshot, visit func(FileChange)) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for m := range f.reviewedMounts {
		for _, change := range fileChanges(m, f.differences(budget.Unlimited(), &since.state, m)) {
			visit(change)
		}
	}
}
