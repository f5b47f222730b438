package overlay

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/codec"
)

// savedTypes numbers the types of file in a saved overlay, from 1. A deletion is 0.
var savedTypes = [...]fs.FileMode{0, fs.ModeDir, fs.ModeSymlink, fs.ModeNamedPipe, fs.ModeIrregular}

func encodeMode(w codec.Writer, mode fs.FileMode) {
	kind := slices.Index(savedTypes[:], mode.Type())
	if kind < 0 {
		kind = len(savedTypes) - 1
	}
	w.Int(int64(kind+1), int64(UnixMode(mode)))
}

func decodeMode(r *codec.Reader) (mode fs.FileMode, present bool) {
	kind := r.Int()
	if kind < 0 || kind > int64(len(savedTypes)) {
		r.Fail(codec.ErrMalformed)
	} else if kind > 0 {
		return savedTypes[kind-1] | FileMode(uint32(r.Int())), true
	}
	return 0, false
}

// Encode writes the overlay for package vsh's Save. Moved files are written whole, so that it
// depends on nothing but the untouched files.
func (f *FS) Encode(w codec.Writer) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	w.Len(len(f.mounts) - 1)
	for _, m := range f.mounts[1:] {
		if m == f.workspace {
			w.Text("") // it may be somewhere else next time
		} else {
			w.Text(m.path)
		}
		deltas, written := f.deltas(budget.Unlimited(), &state{}, m), map[uint64]bool{}
		w.Len(len(deltas))
		for _, d := range deltas {
			w.Text(d.path)
			if o, known := f.origins.Get(d.path); known && m == f.workspace {
				encodeMode(w, o.mode)
				w.Int(o.size, o.mtime)
				if o.kept {
					w.List([]string{o.data})
				} else {
					w.List(nil)
				}
			} else {
				w.Int(0)
			}
			if err := encodeVersion(w, d.after, written); err != nil {
				return &fs.PathError{Op: "save", Path: d.path, Err: err}
			}
		}
	}
	return nil
}

func encodeVersion(w codec.Writer, v *version, written map[uint64]bool) error {
	if v == nil {
		w.Int(0)
		return nil
	}
	if written[v.ino] { // another name of the same file
		v = &version{ino: v.ino, mode: v.mode, mtime: v.mtime}
	}
	err := v.load()
	written[v.ino] = true
	encodeMode(w, v.mode)
	w.Int(int64(v.ino), v.mtime, v.content.size)
	w.Text(v.text)
	w.Len(v.content.chunks.Len())
	for index, ch := range v.content.chunks.All() {
		w.Int(index)
		w.Len(len(ch.data))
		_, _ = w.Write(ch.data)
	}
	return err
}

// Decode fills a new filesystem from what Encode wrote, under its own ignore patterns and quotas.
func (f *FS) Decode(r *codec.Reader) {
	f.mu.Lock()
	defer f.mu.Unlock()
	r.Each(func() {
		point, origins := r.Text(), map[string]*origin{}
		var deltas []delta
		r.Each(func() {
			d := delta{path: r.Text()}
			origins[d.path] = decodeOrigin(r)
			if d.after = f.decodeVersion(r); !validPath(d.path) || int64(len(deltas)) > 4*f.config.MaxEntries {
				r.Fail(codec.ErrMalformed)
			}
			deltas = append(deltas, d)
		})
		m := f.mountAt(point)
		if point == "" {
			m = f.workspace
		}
		if len(deltas) == 0 || r.Err != nil {
			return
		} else if m == nil || m.index == 0 {
			r.Fail(fmt.Errorf("it has changes under %s, which is not mounted", point))
			return
		}
		defer func(readOnly bool) { m.readOnly = readOnly }(m.readOnly)
		m.readOnly = false // what was pending may still be looked at
		if err := f.replay(m, deltas); err != nil {
			r.Fail(err)
		}
		for path, o := range origins {
			if m == f.workspace {
				f.setOrigin(path, o)
			}
		}
	})
}

// validPath is fs.ValidPath for names that need not be UTF-8.
func validPath(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." {
			return false
		}
	}
	return true
}

func decodeOrigin(r *codec.Reader) *origin {
	mode, present := decodeMode(r)
	if !present {
		return nil
	}
	o := &origin{attributes: attributes{mode: mode, size: r.Int()}}
	o.mtime = r.Int()
	r.Each(func() { o.data, o.kept = r.Text(), true })
	return o
}

func (f *FS) decodeVersion(r *codec.Reader) *version {
	mode, present := decodeMode(r)
	if !present {
		return nil
	}
	v := &version{mode: mode, ino: uint64(r.Int())}
	v.mtime = r.Int()
	v.size = r.Int()
	v.text = r.Text()
	r.Each(func() {
		index := r.Int()
		if data := r.Bytes(); index >= 0 && index <= maxFileSize/chunkSize {
			v.content.writeAt(f.owner, data, index*chunkSize, maxFileSize)
		}
	})
	if v.size < v.content.size || v.size > maxFileSize || v.ino == 0 || mode.Type() == fs.ModeIrregular || len(v.text) >= maxPath {
		r.Fail(codec.ErrMalformed)
	}
	v.content.size = v.size
	return v
}
