package overlay

import (
	"io"
	"io/fs"
	"strings"
)

// The original bytes of changed files are kept up to these sizes, outside the quota. A larger
// file is read from the host again, as long as its fingerprint holds.
const (
	maxKeptFile  = 1 << 20
	maxKeptTotal = 64 << 20
)

// An origin is a workspace file as the host had it when the overlay first changed it.
type origin struct {
	attributes
	data string // content, or a symlink's target
	kept bool
}

func (f *FS) recordOrigin(p *place, withContent bool) {
	if p.mount != f.workspace || p.lower == "" {
		return
	}
	if _, known := f.origins.Get(p.lower); known {
		return
	}
	attrs, err := p.mount.layer.lstat(p.lower)
	if err != nil {
		return
	}
	o := &origin{attributes: attrs}
	switch {
	case attrs.mode.Type() == fs.ModeSymlink:
		o.data, err = p.mount.layer.readlink(p.lower)
		o.kept = err == nil
	case attrs.mode.IsRegular() && withContent && attrs.size <= maxKeptFile && f.kept+attrs.size <= maxKeptTotal:
		if file, err := p.mount.layer.open(p.lower); err == nil {
			data, err := io.ReadAll(io.NewSectionReader(file, 0, attrs.size))
			o.data, o.kept = string(data), err == nil
			_ = file.Close()
		}
	}
	f.kept += int64(len(o.data))
	f.origins.Set(f.owner, strings.Clone(p.lower), o)
}
