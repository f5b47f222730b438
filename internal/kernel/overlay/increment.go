package overlay

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/vsh/vsh/internal/kernel/codec"
	"github.com/vsh/vsh/internal/kernel/pmap"
)

// An increment lists the nodes, entries and parts of chunks that differ between two snapshots.
// It goes by inode where a saved overlay goes by path, so moving a folder costs one entry.

// Size estimates the bytes of an increment from nothing to s.
func (s Snapshot) Size() int64 {
	const perName = 96
	return s.state.bytes + s.state.kept + perName*(s.state.entries+int64(s.state.origins.Len()))
}

// EncodeSince writes the increment from old to s, for package vsh's Delta.
func (s Snapshot) EncodeSince(w codec.Writer, old Snapshot) {
	from, to := &old.state, &s.state
	w.Int(int64(from.inodes.Len()), from.bytes, from.entries, int64(s.lastIno))
	encodeDiff(w, from.inodes, to.inodes, func(ino uint64) { w.Int(int64(ino)) }, func(before, n *node) {
		encodeNode(w, cmp.Or(before, &node{}), n)
	})
	encodeDiff(w, from.origins, to.origins, func(path string) { w.Text(path) }, func(_, o *origin) {
		encodeMode(w, o.mode)
		if w.Int(o.size, o.mtime); o.kept {
			w.List([]string{o.data})
		} else {
			w.List(nil)
		}
	})
}

// encodeDiff writes each key that differs, whether it is still there, and if so its value.
func encodeDiff[K cmp.Ordered, V comparable](w codec.Writer, from, to pmap.Map[K, V], key func(K), value func(before, after V)) {
	keys := slices.Collect(pmap.Diff(from, to))
	w.Len(len(keys))
	for _, k := range keys {
		key(k)
		if after, present := to.Get(k); present {
			before, _ := from.Get(k)
			w.Int(1)
			value(before, after)
		} else {
			w.Int(0)
		}
	}
}

func encodeNode(w codec.Writer, before, n *node) {
	encodeMode(w, n.mode)
	w.Int(int64(n.mount), n.atime, n.mtime, n.ctime, n.content.size, n.content.bytes)
	w.Text(n.lower, n.target)
	w.Len(len(n.links))
	for _, l := range n.links {
		w.Int(int64(l.dir))
		w.Text(l.name)
	}
	encodeDiff(w, before.entries, n.entries, func(name string) { w.Text(name) }, func(_, ino uint64) { w.Int(int64(ino)) })
	encodeDiff(w, before.content.chunks, n.content.chunks, func(index int64) { w.Int(index) }, func(old, ch *chunk) {
		start, end := differingPart(cmp.Or(old, &chunk{}).data, ch.data)
		w.Int(int64(len(ch.data)), int64(start), int64(end-start))
		_, _ = w.Write(ch.data[start:end])
	})
}

// differingPart returns the span of data outside which it is as old was.
func differingPart(old, data []byte) (start, end int) {
	const stride = 256
	shared := min(len(old), len(data))
	for start+stride <= shared && bytes.Equal(old[start:start+stride], data[start:start+stride]) {
		start += stride
	}
	for start < shared && old[start] == data[start] {
		start++
	}
	for end = len(data); end > start && end <= shared && old[end-1] == data[end-1]; {
		end--
	}
	return start, end
}

// DecodeIncrement applies what EncodeSince wrote, for package vsh's Apply. Quotas are not
// checked, as what was once stored must come back. After an error the caller restores a snapshot.
func (f *FS) DecodeIncrement(r *codec.Reader) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.Int() != int64(f.inodes.Len()) || r.Int() != f.bytes || r.Int() != f.entries {
		r.Fail(errors.New("it does not follow from this shell's files"))
	}
	f.lastIno = max(f.lastIno, uint64(r.Int()))
	r.Each(func() {
		n := &node{owner: f.owner, ino: uint64(r.Int())}
		if old := f.node(n.ino); old != nil {
			n.entries, n.content = old.entries, old.content
			f.bytes, f.entries = f.bytes-old.cost(), f.entries-int64(old.entries.Len())
		}
		if r.Int() == 0 {
			f.inodes.Delete(f.owner, n.ino)
			return
		}
		f.decodeNode(r, n)
		f.inodes.Set(f.owner, n.ino, n)
		f.bytes, f.entries = f.bytes+n.cost(), f.entries+int64(n.entries.Len())
	})
	r.Each(func() {
		if path := r.Text(); r.Int() == 0 {
			f.setOrigin(path, nil)
		} else {
			f.setOrigin(path, decodeOrigin(r))
		}
	})
}

func (f *FS) decodeNode(r *codec.Reader, n *node) {
	n.mode, _ = decodeMode(r)
	n.mount = int(r.Int())
	for _, field := range []*int64{&n.atime, &n.mtime, &n.ctime, &n.content.size, &n.content.bytes} {
		*field = r.Int()
	}
	n.lower = r.Text()
	n.target = r.Text()
	if n.mount < 1 || n.mount >= len(f.mounts) || n.lower != "" && f.mounts[n.mount].layer == nil {
		r.Fail(errors.New("it has changes to a folder that is not mounted"))
	} else if n.lower != "" && n.lower != "." && !validPath(n.lower) {
		r.Fail(codec.ErrMalformed)
	}
	r.Each(func() {
		dir := uint64(r.Int())
		n.links = append(n.links, link{dir, r.Text()})
	})
	r.Each(func() {
		if name := r.Text(); r.Int() == 0 {
			n.entries.Delete(f.owner, name)
		} else {
			n.entries.Set(f.owner, name, uint64(r.Int()))
		}
	})
	r.Each(func() {
		if index := r.Int(); r.Int() == 0 {
			n.content.chunks.Delete(f.owner, index)
		} else {
			f.decodeChunk(r, &n.content, index)
		}
	})
}

func (f *FS) decodeChunk(r *codec.Reader, c *content, index int64) {
	length := r.Int()
	start := r.Int()
	part := r.Bytes()
	if length > chunkSize || start < 0 || start > length-int64(len(part)) {
		r.Fail(codec.ErrMalformed)
		return
	}
	data := make([]byte, length)
	copy(data, c.data(index))
	copy(data[start:], part)
	c.chunks.Set(f.owner, index, &chunk{f.owner, data})
}
