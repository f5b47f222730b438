package overlay

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/codec"
	"github.com/vsh/vsh/internal/kernel/pmap"
	"github.com/vsh/vsh/internal/kernel/record"
)

// structCost is about the memory of a node, an origin, an entry or a version.
const structCost = 256

// A decoding is what all parts of one increment are read with. The tables of a record that is
// read on demand keep it until they are needed.
type decoding struct {
	folders  map[string]string // of the host, by the labels of their mounts
	fs       *FS
	record   *record.Record
	mounts   []*mount // by their numbers in the record; nil for one that this shell lacks
	points   []string
	old, now pmap.Map[uint64, *node]
}

type decoder struct {
	*codec.Reader
	*decoding
	owner pmap.Owner
}

// A WrongFolderError says that a saved shell belongs to another folder of the host.
type WrongFolderError struct{ Saved, Given string }

func (e *WrongFolderError) Error() string {
	if e.Given == "" {
		return fmt.Sprintf("it belongs to the folder %s, which was not given", e.Saved)
	}
	return fmt.Sprintf("it belongs to the folder %s, not to %s", e.Saved, e.Given)
}

// Cache returns where the blobs of a record go that is read whole.
func (f *FS) Cache() *chunks.Cache { return &f.cache }

// Decode applies what Encode wrote, and returns the folders of the host that it was for, by their
// mounts' labels. Quotas and rules are not checked. After an error the caller restores a snapshot.
func (f *FS) Decode(r *codec.Reader, from *record.Record) (folders map[string]string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	d := decoder{r, &decoding{fs: f, record: from, old: f.inodes}, pmap.NewOwner()}
	folders = d.mountTable()
	d.folders = folders
	if r.Int() != int64(f.inodes.Len()) || r.Int() != f.bytes || r.Int() != f.entries {
		r.Fail(errors.New("it does not follow from this shell's files"))
	}
	f.lastIno = max(f.lastIno, uint64(r.Int()))
	f.bytes = r.Int()
	f.entries = r.Int()
	f.kept = r.Int()
	f.inodes = decodeTable(d, f.inodes, decodeNumber[uint64], decoder.node)
	d.now = f.inodes
	d.owner = pmap.NewOwner()
	f.origins = decodeTable(d, f.origins, decodeName, decodeOrigin[string])
	d.reads(&f.reads)
	f.sightings.newEra()
	d.history(&f.history)
	f.baseline = d.baseline(f.baseline)
	f.newOwner()
	return folders
}

func (d decoder) mountTable() map[string]string {
	folders := map[string]string{}
	d.mounts = []*mount{nil}
	d.points = []string{"/"}
	d.Each(func() {
		label := d.Text()
		folders[label] = d.Text()
		m := d.fs.mountAt(label)
		if label == "." {
			m = d.fs.workspace
		} else if m != nil && m.index <= 1 {
			m = nil
		}
		d.mounts = append(d.mounts, m)
		d.points = append(d.points, label)
	})
	return folders
}

func decodeNumber[K ~int64 | ~uint64](d decoder) K { return K(d.Int()) }
func decodeName(d decoder) string                  { return d.Text() }

// decodeTable returns a table with the differences that come next. It puts off the large ones of
// a record that is read on demand, and any that would load a table that has been put off.
func decodeTable[K cmp.Ordered, V comparable](d decoder, from pmap.Map[K, V], key func(decoder) K, value func(decoder, K, V) V) pmap.Map[K, V] {
	apply := func(d decoder) pmap.Map[K, V] {
		table := from
		d.Each(func() {
			k := key(d)
			if !d.Bool() {
				table.Delete(d.owner, k)
				return
			}
			before, _ := table.Get(k)
			table.Set(d.owner, k, value(d, k, before))
		})
		return table
	}
	way := d.Int()
	switch way {
	case noDifference:
		return from
	case inLine:
		return apply(d)
	}
	size := int(d.Int())
	text := d.tableText(way)
	load := func() (table pmap.Map[K, V], err error) {
		data, err := text()
		inner := decoder{&codec.Reader{Data: data, Err: err, Charge: d.Charge}, d.decoding, pmap.NewOwner()}
		table = apply(inner)
		if inner.Err == nil && (table.Len() != size || len(inner.Data) > 0) {
			inner.Fail(codec.ErrMalformed)
		}
		return table, inner.Err
	}
	if d.Err == nil && d.record.IsOnDemand() && (way == inBlobs || from.IsDeferred()) {
		return pmap.Deferred(size, func() pmap.Map[K, V] {
			table, err := load()
			if err != nil {
				d.fs.damage.Store(new(fmt.Errorf("a part of the saved shell cannot be read: %w", err)))
				return pmap.Map[K, V]{}
			}
			return table
		})
	}
	table, err := load()
	if err != nil {
		d.Fail(err)
	}
	return table
}

// tableText reads where the differences of a table are, and returns the way to get them.
func (d decoder) tableText(way int64) func() ([]byte, error) {
	if way == inText {
		text := d.Bytes()
		return func() ([]byte, error) { return text, nil }
	}
	var blobs []*chunks.Chunk
	d.Each(func() {
		number := d.Int()
		blob := d.record.Chunk(number, int(d.Int()))
		// Each blob of a table is used once, so a small record cannot stand for a vast table.
		if way != inBlobs || blob == nil || !d.record.Claim(number) {
			d.Fail(codec.ErrMalformed)
		}
		d.Hold(2 * int64(blob.Len()))
		blobs = append(blobs, blob)
	})
	if d.Err != nil {
		blobs = nil
	}
	return func() (text []byte, _ error) {
		for _, blob := range blobs {
			data, err := blob.Bytes()
			if err != nil {
				return nil, record.ErrDamaged
			}
			text = append(text, data...)
		}
		return text, nil
	}
}

func decodeMode(r *codec.Reader) (mode fs.FileMode, present bool) {
	kind := r.Int()
	if kind < 0 || kind > int64(len(fileTypes)) {
		r.Fail(codec.ErrMalformed)
	} else if kind > 0 {
		return fileTypes[kind-1] | FileMode(uint32(r.Int())), true
	}
	return 0, false
}

// validPath is fs.ValidPath for names that need not be UTF-8.
func validPath(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." || strings.IndexByte(part, 0) >= 0 {
			return false
		}
	}
	return len(name) < maxPath
}

func (d decoder) check(ok bool) {
	if !ok {
		d.Fail(codec.ErrMalformed)
	}
}

func (d decoder) errNoSource(m *mount, lower string) error {
	if saved := d.folders[m.label(".")]; saved != "" {
		return &WrongFolderError{Saved: saved}
	}
	return fmt.Errorf("it needs the content of %s, and %s is empty here", lower, m.path)
}

func (d decoder) node(ino uint64, before *node) *node {
	before = cmp.Or(before, &node{})
	d.Hold(structCost)
	n := &node{ino: ino}
	n.mode, _ = decodeMode(d.Reader)
	n.ownMode = d.Bool()
	m := d.mount()
	n.mount = m.index
	n.source = uint64(d.Int())
	n.mtime = d.Int()
	n.atime = n.mtime + d.Int()
	n.ctime = n.mtime + d.Int()
	n.inherited = d.Int()
	n.stamp = uint64(d.Int())
	n.lower = d.Text()
	n.target = d.Text()
	d.Each(func() { n.links = append(n.links, link{uint64(d.Int()), d.Text()}) })
	n.entries = decodeTable(d, before.entries, decodeName, func(d decoder, _ string, _ uint64) uint64 { return uint64(d.Int()) })
	n.content = d.content(before.content)
	if n.lower != "" && m.layer == nil && n.mode.IsRegular() {
		d.Fail(d.errNoSource(m, n.lower))
	} else if m.layer == nil {
		n.lower = ""
	} else if ino == lowerIno(m.seed, ".") { // the mount may have had no source when it was saved
		n.lower = "."
	}
	d.check(n.lower == "" || n.lower == "." || validPath(n.lower))
	d.check(n.inherited >= 0 && n.inherited <= n.content.Size && len(n.target) < maxPath)
	return n
}

// mount never returns nil, so that its caller can go on to the end.
func (d decoder) mount() *mount {
	number := d.Int()
	switch {
	case number < 1 || number >= int64(len(d.mounts)):
		d.Fail(codec.ErrMalformed)
	case d.mounts[number] == nil:
		d.Fail(fmt.Errorf("it has changes under %s, which is not mounted", d.points[number]))
	default:
		return d.mounts[number]
	}
	return d.fs.workspace
}

func (d decoder) content(before chunks.Content) chunks.Content {
	c := chunks.Content{Size: d.Int(), Cost: d.Int()}
	c.Chunks = decodeTable(d, before.Chunks, decodeNumber[int64], decoder.chunk)
	d.check(c.Size >= 0 && c.Size <= chunks.MaxFileSize)
	return c
}

func (d decoder) chunk(index int64, old *chunks.Chunk) *chunks.Chunk {
	way := d.Int()
	length := d.Int()
	d.check(index >= 0 && index <= chunks.MaxFileSize/chunks.Size && length > 0 && length <= chunks.Size)
	if way == asBlob {
		chunk := d.record.Chunk(d.Int(), int(length))
		d.check(chunk != nil)
		return chunk
	}
	return decodeSpan(d.Reader, &d.fs.cache, old, length, d.record.Spend)
}

// decodeSpan reads the part of a chunk that differs from the one that it replaces.
func decodeSpan(r *codec.Reader, cache *chunks.Cache, old *chunks.Chunk, length int64, mayMake func(int64) bool) *chunks.Chunk {
	r.Hold(structCost / 2)
	start := r.Int()
	part := r.Bytes()
	if r.Err != nil || length < 0 || length > chunks.Size || start < 0 || start > length-int64(len(part)) || !mayMake(length) {
		r.Fail(codec.ErrMalformed)
		return nil
	}
	data := make([]byte, length)
	oldData, err := old.Bytes()
	copy(data, oldData)
	copy(data[start:], part)
	var chunk *chunks.Chunk
	if err == nil {
		chunk, err = cache.Adopt(data)
	}
	if err != nil {
		r.Fail(err)
	}
	return chunk
}

func (d decoder) attributes() (a attributes) {
	a.mode, _ = decodeMode(d.Reader)
	a.size = d.Int()
	a.mtime = d.Int()
	a.ctime = a.mtime + d.Int()
	a.inode = uint64(d.Int())
	a.links = int32(d.Int())
	a.sparse = d.Bool()
	d.check(a.size >= 0)
	return a
}

func decodeOrigin[K any](d decoder, _ K, before *origin) *origin {
	d.Hold(structCost)
	o := &origin{attributes: d.attributes(), kept: d.Bool(), stale: d.Bool()}
	hasSeen := d.Bool()
	o.target = d.Text()
	o.content = d.content(cmp.Or(before, &origin{}).content)
	if hasSeen {
		o.seen = &origin{attributes: d.attributes(), kept: true, content: d.content(chunks.Content{})}
	}
	return o
}

func (d decoder) reads(r *reads) {
	r.size = d.Int()
	r.since = d.Int()
	var hasIndexes bool
	d.Flags(&r.forgotten, &hasIndexes)
	r.indexes = nil
	if hasIndexes {
		d.Each(func() {
			label := d.Text()
			d.check(len(r.indexes) < maxFollowedIndexes && validPath(strings.TrimPrefix(label, "/")))
			r.indexes = append(r.indexes, label)
		})
	}
	r.stamps = decodeTable(d, r.stamps, decodeNumber[uint64], func(d decoder, _, _ uint64) uint64 { return uint64(d.Int()) })
	r.texts = decodeTable(d, r.texts, decodeNumber[uint64], decodeOrigin[uint64])
}

func (d decoder) history(h *history) {
	h.last = d.Int()
	h.size = d.Int()
	h.items = d.Int()
	h.entries = decodeTable(d, h.entries, decodeNumber[int64], decoder.entry)
	h.relics = decodeTable(d, h.relics, decodeNumber[uint64], func(d decoder, _ uint64, before *relic) *relic {
		r := &relic{wantedBy: d.Int()}
		if !d.Bool() {
			r.version = d.version()
		} else if before != nil {
			r.version = before.version
		}
		return r
	})
}

func (d decoder) entry(number int64, before *entry) *entry {
	d.Hold(structCost)
	e := &entry{}
	e.Number = number
	e.Time = time.Unix(0, d.Int()).UTC()
	e.ExitCode = int(d.Int())
	e.MoreChanges = int(d.Int())
	e.size = d.Int()
	e.Undone = d.Bool()
	e.TooLarge = d.Bool()
	e.borrows = d.Bool()
	e.Script = d.Text()
	e.Changes = []Change{}
	d.Each(func() { e.Changes = append(e.Changes, Change{d.Text(), ChangeKind(d.Text()), d.Text(), d.Bool()}) })
	e.reverts = decodeTable(d, cmp.Or(before, &entry{}).reverts, decodeName, func(d decoder, label string, _ *revert) *revert {
		r := &revert{}
		var isPacked bool
		d.Flags(&r.afterIsLost, &r.isCommitted, &isPacked)
		if isPacked {
			r.wasPacked = d.Text()
		}
		r.before = d.version()
		r.after = d.version()
		d.check(validPath(strings.TrimPrefix(label, "/")) && (r.before != nil || r.after != nil))
		return r
	})
	return e
}

// version returns one without a layer, which it gets when it is resolved.
func (d decoder) version() *version {
	mode, present := decodeMode(d.Reader)
	if !present {
		return nil
	}
	d.Hold(structCost)
	v := &version{mode: mode, ino: uint64(d.Int()), source: uint64(d.Int()), size: d.Int(), mtime: d.Int(), inherited: d.Int()}
	v.lower = d.Text()
	v.text = d.Text()
	v.ownMode = d.Bool()
	v.isHosts = d.Bool()
	if d.Bool() {
		v.taken = d.attributes()
	}
	var basis *node
	switch d.Int() {
	case fromOldNode:
		basis, _ = d.old.Get(v.ino)
	case fromNewNode:
		basis, _ = d.now.Get(v.ino)
	}
	v.content = d.content(cmp.Or(basis, &node{}).content)
	d.check(v.size >= 0 && v.size <= chunks.MaxFileSize && v.inherited >= 0 && len(v.text) < maxPath)
	d.check(v.lower == "" || validPath(v.lower))
	return v
}

func (d decoder) baseline(old *state) *state {
	present := d.Bool()
	isAsBefore := d.Bool()
	switch {
	case !present:
		return nil
	case isAsBefore:
		return old
	}
	baseline := &state{bytes: d.Int(), entries: d.Int()}
	baseline.inodes = decodeTable(d, d.now, decodeNumber[uint64], decoder.node)
	return baseline
}
