package overlay

import (
	"bytes"
	"cmp"
	"io/fs"
	"slices"

	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/codec"
	"github.com/vsh/vsh/internal/kernel/pmap"
	"github.com/vsh/vsh/internal/kernel/record"
)

// An increment is what differs between two snapshots: nodes, entries, parts of chunks, origins,
// reads and history. It goes by inode, so moving a folder costs one entry, and nothing is copied
// from the host. A saved shell starts with the increment from nothing. docs/formats.md has the layout.

// The ways in which the differences between two tables are written.
const (
	noDifference = iota
	inLine       // a count, and each key with its value
	inText       // the table's new size, and the same as a string, which a reader may put off
	inBlobs      // the same in blobs
)

// smallTable is the most keys that are written in line.
const smallTable = 64

// The ways in which a chunk is written.
const (
	asSpan = iota // the part in which it differs from the one that it replaces
	asBlob
)

// What the content of a version in the history is written as the differences from.
const (
	fromNothing = iota
	fromOldNode // the node with its number, before the increment
	fromNewNode
)

// Size estimates the bytes of an increment from nothing to s.
func (s Snapshot) Size() int64 {
	const perName, perStamp = 96, 24
	st := &s.state
	size := st.bytes + st.kept + st.reads.size + st.history.size
	return size + perName*(st.entries+int64(st.origins.Len())) + perStamp*int64(st.reads.stamps.Len())
}

type encoder struct {
	codec.Writer
	builder  *record.Builder
	old, now *state
}

// Encode writes the increment from one snapshot of the filesystem to another. With anywhere set,
// it does not say which folders of the host the mounts are.
func (f *FS) Encode(w codec.Writer, b *record.Builder, old, now Snapshot, anywhere bool) error {
	from, to := &old.state, &now.state
	e := encoder{w, b, from, to}
	e.Len(len(f.mounts) - 1)
	for _, m := range f.mounts[1:] {
		e.Text(m.label("."))
		if anywhere {
			e.Text("")
		} else {
			e.Text(m.identity())
		}
	}
	e.Int(int64(from.inodes.Len()), from.bytes, from.entries, int64(now.lastIno))
	e.Int(to.bytes, to.entries, to.kept)
	encodeTable(e, from.inodes, to.inodes, encodeNumber, encoder.node)
	encodeTable(e, from.origins, to.origins, encodeName, encoder.origin)
	e.reads(&from.reads, &to.reads)
	e.history(&from.history, &to.history)
	e.baseline(from.baseline, to.baseline)
	if err := f.damage.Load(); err != nil {
		return *err
	}
	return nil
}

// identity returns the folder of the host that a mount shows, if it is one whose changes count.
func (m *mount) identity() string {
	if dir, ok := m.source.(*hostDir); ok && m.reviewed {
		m.realPathOnce.Do(func() { m.realPath = dir.realPath() })
	}
	return m.realPath
}

func encodeNumber[K ~int64 | ~uint64](e encoder, key K) { e.Int(int64(key)) }
func encodeName(e encoder, key string)                  { e.Text(key) }

func encodeTable[K cmp.Ordered, V comparable](e encoder, from, to pmap.Map[K, V], key func(encoder, K), value func(e encoder, before, after V)) {
	keys := slices.Collect(pmap.Diff(from, to))
	differences := func(w codec.Writer) {
		e := e
		e.Writer = w
		e.Len(len(keys))
		for _, k := range keys {
			key(e, k)
			after, present := to.Get(k)
			e.Bool(present)
			if present {
				before, _ := from.Get(k)
				value(e, before, after)
			}
		}
	}
	switch {
	case len(keys) == 0:
		e.Int(noDifference)
	case len(keys) > smallTable:
		e.Int(inBlobs, int64(to.Len()))
		text := e.builder.Draft(differences)
		e.Len(len(text))
		for _, chunk := range text {
			e.Int(e.builder.Blob(chunk), int64(chunk.Len()))
		}
	case from.Len() > smallTable:
		e.Int(inText, int64(to.Len()))
		e.Text(string(record.Text(differences)))
	default:
		e.Int(inLine)
		differences(e.Writer)
	}
}

// fileTypes are numbered from 1 in a saved overlay, where 0 is no file.
var fileTypes = [...]fs.FileMode{0, fs.ModeDir, fs.ModeSymlink, fs.ModeNamedPipe, fs.ModeIrregular, fs.ModeSocket, fs.ModeDevice, charDevice}

func (e encoder) mode(mode fs.FileMode) {
	kind := slices.Index(fileTypes[:], mode.Type())
	if kind < 0 {
		kind = slices.Index(fileTypes[:], fs.ModeIrregular)
	}
	e.Int(int64(kind+1), int64(UnixMode(mode)))
}

func (e encoder) node(before, n *node) {
	before = cmp.Or(before, &node{})
	e.mode(n.mode)
	e.Bool(n.ownMode)
	e.Int(int64(n.mount), int64(n.source), n.mtime, n.atime-n.mtime, n.ctime-n.mtime, n.inherited, int64(n.stamp))
	e.Text(n.lower, n.target)
	e.Len(len(n.links))
	for _, l := range n.links {
		e.Int(int64(l.dir))
		e.Text(l.name)
	}
	encodeTable(e, before.entries, n.entries, encodeName, func(e encoder, _, ino uint64) { e.Int(int64(ino)) })
	e.content(before.content, n.content)
}

func (e encoder) content(before, c chunks.Content) {
	e.Int(c.Size, c.Cost)
	encodeTable(e, before.Chunks, c.Chunks, encodeNumber, encoder.chunk)
}

func (e encoder) chunk(old, chunk *chunks.Chunk) {
	data, isAtHand := chunk.InMemory()
	oldData, err := []byte(nil), error(nil)
	if isAtHand {
		oldData, err = old.Bytes()
	}
	start, end := differingPart(oldData, data)
	if !isAtHand || err != nil || !e.builder.MayInline(end-start) {
		e.Int(asBlob, int64(chunk.Len()), e.builder.Blob(chunk))
		return
	}
	e.Int(asSpan, int64(len(data)), int64(start), int64(end-start))
	_, _ = e.Write(data[start:end])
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
	end = len(data)
	for end > start && end <= shared && old[end-1] == data[end-1] {
		end--
	}
	return start, end
}

func (e encoder) attributes(a attributes) {
	e.mode(a.mode)
	e.Int(a.size, a.mtime, a.ctime-a.mtime, int64(a.inode), int64(a.links))
	e.Bool(a.sparse)
}

func (e encoder) origin(before, o *origin) {
	e.attributes(o.attributes)
	e.Bool(o.kept, o.stale, o.seen != nil)
	e.Text(o.target)
	e.content(cmp.Or(before, &origin{}).content, o.content)
	if o.seen != nil {
		e.attributes(o.seen.attributes)
		e.content(chunks.Content{}, o.seen.content)
	}
}

func (e encoder) reads(from, to *reads) {
	e.Int(to.size, to.since)
	e.Flags(to.forgotten, len(to.indexes) > 0)
	if len(to.indexes) > 0 {
		e.Len(len(to.indexes))
		e.Text(to.indexes...)
	}
	encodeTable(e, from.stamps, to.stamps, encodeNumber, func(e encoder, _, stamp uint64) { e.Int(int64(stamp)) })
	encodeTable(e, from.texts, to.texts, encodeNumber, encoder.origin)
}

func (e encoder) history(from, to *history) {
	e.Int(to.last, to.size, to.items)
	encodeTable(e, from.entries, to.entries, encodeNumber, encoder.entry)
	encodeTable(e, from.relics, to.relics, encodeNumber, func(e encoder, before, r *relic) {
		e.Int(r.wantedBy)
		isAsBefore := before != nil && before.version == r.version
		e.Bool(isAsBefore)
		if !isAsBefore {
			e.version(r.version)
		}
	})
}

func (e encoder) entry(before, entry *entry) {
	e.Int(entry.Time.UnixNano(), int64(entry.ExitCode), int64(entry.MoreChanges), entry.size)
	e.Bool(entry.Undone, entry.TooLarge, entry.borrows)
	e.Text(entry.Script)
	e.Len(len(entry.Changes))
	for _, c := range entry.Changes {
		e.Text(c.Path, string(c.Kind), c.From)
		e.Bool(c.Dir)
	}
	var old pmap.Map[string, *revert]
	if before != nil {
		old = before.reverts
	}
	encodeTable(e, old, entry.reverts, encodeName, func(e encoder, _, r *revert) {
		e.Flags(r.afterIsLost, r.isCommitted, r.wasPacked != "")
		if r.wasPacked != "" {
			e.Text(r.wasPacked)
		}
		e.version(r.before)
		e.version(r.after)
	})
}

func (e encoder) version(v *version) {
	if v == nil {
		e.Int(0)
		return
	}
	e.mode(v.mode)
	e.Int(int64(v.ino), int64(v.source), v.size, v.mtime, v.inherited)
	e.Text(v.lower, v.text)
	hasTaken := v.taken != attributes{}
	e.Bool(v.ownMode, v.isHosts, hasTaken)
	if hasTaken {
		e.attributes(v.taken)
	}
	basis, content := fromNothing, chunks.Content{}
	least := v.content.Cost
	for i, s := range []*state{e.old, e.now} {
		if n := s.node(v.ino); n != nil && least > 0 && v.content.Unshared(&n.content) < least {
			basis, content = fromOldNode+i, n.content
			least = v.content.Unshared(&content)
		}
	}
	e.Int(int64(basis))
	e.content(content, v.content)
}

func (e encoder) baseline(old, baseline *state) {
	e.Bool(baseline != nil, baseline == old)
	if baseline != nil && baseline != old {
		e.Int(baseline.bytes, baseline.entries)
		encodeTable(e, e.now.inodes, baseline.inodes, encodeNumber, encoder.node)
	}
}
