package overlay

import (
	"io/fs"
	"path"
	"strings"

	"github.com/vsh/vsh/internal/kernel/chunks"
)

// The original bytes of files whose content is changed are kept up to these sizes, outside the
// quota. Other originals are read from the host, as long as their attributes hold.
const (
	maxKeptFile  = maxCopiedFile
	maxKeptTotal = 64 << 20
	maxKeptIndex = 256 << 20
)

// An origin is a file as the host had it when the overlay first changed it. It is never changed in place.
type origin struct {
	attributes
	kept    bool
	content chunks.Content
	target  string // of a symlink

	// stale says that the script has overwritten the file although the host had changed it since
	// the script last read it. Then seen is what it read, if that is at hand.
	stale bool
	seen  *origin
}

func (o *origin) cost() int64 {
	if o == nil {
		return 0
	}
	return o.content.Cost + int64(len(o.target)) + o.seen.cost()
}

// label returns the name by which a path of the mount is shown: as it is in the workspace, and
// absolute in any other mount.
func (m *mount) label(name string) string {
	if m.index == 1 {
		return name
	}
	return path.Join(m.path, name)
}

// unlabel undoes label. The mount is nil if the shell has no such mount.
func (f *FS) unlabel(label string) (inner *mount, name string) {
	if !path.IsAbs(label) {
		return f.workspace, label
	}
	for _, m := range f.mounts[2:] {
		rest, inside := strings.CutPrefix(label, m.path+"/")
		if inside && (inner == nil || len(rest) < len(name)) {
			inner, name = m, rest
		}
	}
	return inner, name
}

func (f *FS) origin(m *mount, lower string) *origin {
	o, _ := f.origins.Get(m.label(lower))
	return o
}

func (f *FS) setOrigin(label string, o *origin) {
	old, _ := f.origins.Get(label)
	f.kept += o.cost() - old.cost()
	if o == nil {
		f.origins.Delete(f.owner, label)
	} else {
		f.origins.Set(f.owner, strings.Clone(label), o)
	}
}

// recordOrigin notes how the host has the file that supplies p, unless that is known.
func (f *FS) recordOrigin(p *place) {
	if p.lower == "" || f.origin(p.mount, p.lower) != nil {
		return
	}
	if attrs, err := p.mount.layer.lstat(p.lower); err == nil {
		f.recordOriginAs(p, attrs)
	}
}

func (f *FS) recordOriginAs(p *place, attrs attributes) {
	if !p.mount.reviewed || p.lower == "" || f.origin(p.mount, p.lower) != nil {
		return
	}
	o := &origin{attributes: attrs}
	if attrs.mode.Type() == fs.ModeSymlink {
		target, err := p.mount.layer.readlink(p.lower)
		o.target, o.kept = target, err == nil
	}
	f.setOrigin(p.mount.label(p.lower), o)
}

// isComparedByEntries reports whether a name may be that of a file of git's which the host
// rewrites without changing what it says. Without its bytes, each such time would be a conflict.
func isComparedByEntries(name string) bool { return name == "index" || name == "packed-refs" }

// keepOrigin reads the bytes of an original that is about to get other content, while the host
// still has them. It returns the origin if they are at hand.
func (f *FS) keepOrigin(m *mount, lower string) *origin {
	if !m.reviewed || m.layer == nil || lower == "" || f.replaying {
		return nil
	}
	o := f.origin(m, lower)
	if o == nil || !o.mode.IsRegular() {
		return nil
	}
	if o.kept {
		return o
	}
	fits := o.size <= maxKeptFile && f.kept+o.size <= maxKeptTotal
	if !fits && (!isComparedByEntries(path.Base(lower)) || f.kept+o.size > maxKeptIndex) {
		return nil
	}
	content, err := f.readLower(m, lower, o.size, o.sparse)
	now, statErr := m.layer.lstat(lower)
	if err != nil || statErr != nil || !o.matches(now) {
		return nil
	}
	f.watchIndex(m, lower)
	kept := *o
	kept.content, kept.kept = content, true
	f.setOrigin(m.label(lower), &kept)
	return &kept
}

// prepareName comes before a file gets or loses the name at p by a creation or a move.
func (f *FS) prepareName(p *place) {
	f.pinPackedRef(p)
	if p.mount.reviewed && p.mount.layer != nil && !f.replaying && f.isVacated(p) {
		f.keepOrigin(p.mount, p.relative())
	}
}

// isVacated reports whether p is the name of a host's file that is no longer there in the overlay.
func (f *FS) isVacated(p *place) bool {
	if p.node != nil && len(p.node.links) > 0 {
		return false
	}
	if f.origins.IsDeferred() { // most names are new, which the host can tell more cheaply
		_, err := p.mount.layer.kind(p.relative())
		return err == nil
	}
	return true
}
