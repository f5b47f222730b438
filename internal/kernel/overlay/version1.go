package overlay

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/codec"
	"github.com/vsh/vsh/internal/kernel/pmap"
)

// Version 1 of a saved shell lists the changed paths, and version 1 of a delta the changed inodes.
// Neither is written any more.

// DecodeVersion1 fills a new filesystem from a saved overlay, under its own ignore patterns and its quota of entries.
func (f *FS) DecodeVersion1(r *codec.Reader) {
	f.mu.Lock()
	defer f.mu.Unlock()
	r.Each(func() {
		point := r.Text()
		deltas, origins := f.decodePaths(r)
		m := f.mountAt(point)
		if point == "" {
			m = f.workspace
		}
		switch {
		case len(deltas) == 0 || r.Err != nil:
			return
		case m == nil || m.index == 0:
			r.Fail(fmt.Errorf("it has changes under %s, which is not mounted", point))
			return
		}
		// Moved files were saved whole, so its bytes may pass the quota that it was made under.
		maxBytes := f.config.MaxBytes
		f.config.MaxBytes = chunks.MaxFileSize
		err := f.replay(m, deltas)
		f.config.MaxBytes = maxBytes
		if err != nil {
			r.Fail(err)
		}
		for path, o := range origins {
			if m == f.workspace {
				f.setOrigin(path, o)
			}
		}
		if m != f.workspace && m.reviewed { // writes to a mount were never to be committed, and have no base
			f.distrustOrigins(m, deltas)
		}
	})
	f.newOwner()
	if !f.recharge(0) {
		r.Fail(ErrOverBudget)
	}
}

func (f *FS) distrustOrigins(m *mount, deltas []pending) {
	for _, d := range deltas {
		if o := f.origin(m, d.path); o != nil && !o.mode.IsDir() {
			marked := *o
			marked.stale = true
			f.setOrigin(m.label(d.path), &marked)
		}
	}
}

func (f *FS) decodePaths(r *codec.Reader) (deltas []pending, origins map[string]*origin) {
	origins = map[string]*origin{}
	files := map[uint64]*version{}
	r.Each(func() {
		d := delta{path: r.Text()}
		origins[d.path] = decodeOriginVersion1(r)
		d.after = f.decodeVersion1(r)
		if !validPath(d.path) {
			r.Fail(codec.ErrMalformed)
		}
		switch {
		case d.after == nil || d.after.isDir():
		case d.after.mode.Type() == fs.ModeIrregular: // a socket or a device that was moved cannot be made again
			return
		case files[d.after.ino] != nil: // only a file's first name has its content
			d.after = files[d.after.ino]
		default:
			files[d.after.ino] = d.after
		}
		deltas = append(deltas, pending{delta: d})
	})
	return deltas, origins
}

func decodeOriginVersion1(r *codec.Reader) *origin {
	mode, present := decodeMode(r)
	if !present {
		return nil
	}
	o := &origin{attributes: attributes{mode: mode, size: r.Int(), mtime: r.Int()}}
	r.Each(func() {
		o.kept = true
		if data := r.Text(); mode.IsRegular() {
			o.content = chunks.Of([]byte(data))
			o.size = o.content.Size
		} else {
			o.target = data
		}
	})
	if o.size < 0 {
		r.Fail(codec.ErrMalformed)
	}
	return o
}

func (f *FS) decodeVersion1(r *codec.Reader) *version {
	mode, present := decodeMode(r)
	if !present {
		return nil
	}
	v := &version{mode: mode, ownMode: true, ino: uint64(r.Int()), mtime: r.Int(), size: r.Int(), text: r.Text()}
	w := f.sharedWriter()
	r.Each(func() {
		index := r.Int()
		data := r.Bytes()
		if index < 0 || index > chunks.MaxFileSize/chunks.Size {
			return
		}
		if _, err := w.WriteAt(&v.content, data, index*chunks.Size, chunks.MaxFileSize); err != nil {
			r.Fail(err)
		}
	})
	isKnownType := mode.Type()&(fs.ModeSocket|fs.ModeDevice) == 0
	if v.size < v.content.Size || v.size > chunks.MaxFileSize || v.ino == 0 || !isKnownType || len(v.text) >= maxPath {
		r.Fail(codec.ErrMalformed)
	}
	v.content.Size = v.size
	return v
}

// DecodeDeltaVersion1 applies an increment. After an error the caller restores a snapshot.
func (f *FS) DecodeDeltaVersion1(r *codec.Reader) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.newOwner()
	defer f.newOwner()
	if r.Int() != int64(f.inodes.Len()) || r.Int() != f.bytes || r.Int() != f.entries {
		r.Fail(errors.New("it does not follow from this shell's files"))
	}
	f.lastIno = max(f.lastIno, uint64(r.Int()))
	tops := f.topsOfVersion1()
	number := func() uint64 {
		ino := uint64(r.Int())
		if top, isTop := tops[ino]; isTop {
			return top
		}
		return ino
	}
	r.Each(func() {
		n := &node{ino: number()}
		if old := f.node(n.ino); old != nil {
			n.entries, n.content = old.entries, old.content
			f.bytes -= old.cost()
			f.entries -= int64(old.entries.Len())
		}
		if !r.Bool() {
			f.inodes.Delete(f.owner, n.ino)
			return
		}
		f.decodeNodeVersion1(r, n, number)
		f.inodes.Set(f.owner, n.ino, n)
		f.bytes += n.cost()
		f.entries += int64(n.entries.Len())
	})
	r.Each(func() {
		path := r.Text()
		if r.Bool() {
			f.setOrigin(path, decodeOriginVersion1(r))
		} else {
			f.setOrigin(path, nil)
		}
	})
}

// topsOfVersion1 gives the numbers of the mounts' tops, which went by the mounts' order.
func (f *FS) topsOfVersion1() map[uint64]uint64 {
	tops := map[uint64]uint64{}
	for _, m := range f.mounts[1:] {
		tops[lowerIno(uint64(m.index), ".")] = lowerIno(m.seed, ".")
	}
	return tops
}

func (f *FS) decodeNodeVersion1(r *codec.Reader, n *node, number func() uint64) {
	n.mode, _ = decodeMode(r)
	n.ownMode = true
	n.mount = int(r.Int())
	for _, field := range []*int64{&n.atime, &n.mtime, &n.ctime, &n.content.Size, &n.content.Cost} {
		*field = r.Int()
	}
	n.lower = r.Text()
	n.target = r.Text()
	if n.mount < 1 || n.mount >= len(f.mounts) || n.lower != "" && f.mounts[n.mount].layer == nil {
		r.Fail(errors.New("it has changes to a folder that is not mounted"))
	} else if n.lower != "" && n.lower != "." && !validPath(n.lower) {
		r.Fail(codec.ErrMalformed)
	} else if n.isBorrowed() {
		now, _ := f.mounts[n.mount].layer.lstat(n.lower) // it follows the host from here on
		n.stamp = now.stamp()
	}
	r.Each(func() { n.links = append(n.links, link{number(), r.Text()}) })
	r.Each(func() {
		name := r.Text()
		if r.Bool() {
			n.entries.Set(f.owner, name, uint64(r.Int()))
		} else {
			n.entries.Delete(f.owner, name)
		}
	})
	owner := pmap.NewOwner()
	r.Each(func() {
		index := r.Int()
		if !r.Bool() {
			n.content.Chunks.Delete(owner, index)
			return
		}
		always := func(int64) bool { return true }
		n.content.Chunks.Set(owner, index, decodeSpan(r, &f.cache, n.content.At(index), r.Int(), always))
	})
}
