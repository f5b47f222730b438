package gitformat

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"sort"

	"github.com/vsh/vsh/internal/kernel/budget"
)

var packKinds = [...]string{1: "commit", 2: "tree", 3: "blob", 4: "tag"}

const (
	offsetDelta = 6
	idDelta     = 7

	packIndexHeader = 8 + 256*4
	baseCache       = 24 << 20
	// longestChain is more than git ever makes, and ends a chain of deltas that is a loop.
	longestChain = 10_000
)

// A Pack is read on demand, its index a bucket of ids at a time.
type Pack struct {
	Shelf Shelf
	Name  string // within the shelf, without ".pack"
	Count int    // of its objects

	index, data File
	ends        [257]int // of the buckets, one for each first byte
	buckets     [256]*bucket
}

// A bucket is the part of a pack's index for the ids that have one first byte, in order.
type bucket struct{ ids, offsets []byte }

func (b *bucket) len() int    { return len(b.offsets) / 4 }
func (b *bucket) id(i int) ID { return ID(b.ids[i*len(ID{}):]) }

func (b *bucket) search(id ID) int {
	return sort.Search(b.len(), func(i int) bool { return bytes.Compare(b.ids[i*len(id):][:len(id)], id[:]) >= 0 })
}

// A packed is where an object is in a pack.
type packed struct {
	pack   *Pack
	offset int64
}

func (s *Store) openPack(shelf Shelf, name string) *Pack {
	s.keep(12 << 10)
	p := &Pack{Shelf: shelf, Name: name}
	var err error
	p.index, err = shelf.Open(name + ".idx")
	if err == nil {
		p.data, err = shelf.Open(name + ".pack")
	}
	if err != nil {
		fatalf("cannot open %s.pack: %v", name, err)
	}
	header := p.readIndex(0, packIndexHeader)
	if string(header[:8]) != "\xfftOc\x00\x00\x00\x02" {
		fatalf("index file %s.idx is corrupt, or not of version 2", name)
	}
	for i := range 256 {
		p.ends[i+1] = int(binary.BigEndian.Uint32(header[8+4*i:]) & math.MaxInt32)
		if p.ends[i+1] < p.ends[i] {
			fatalf("non-monotonic index %s.idx", name)
		}
	}
	p.Count = p.ends[256]
	return p
}

func (p *Pack) readIndex(offset int64, size int) []byte {
	data := make([]byte, size)
	if n, _ := io.ReadFull(io.NewSectionReader(p.index, offset, int64(size)), data); n < size {
		fatalf("index file %s.idx is too small", p.Name)
	}
	return data
}

func (s *Store) bucket(p *Pack, first byte) *bucket {
	if p.buckets[first] == nil {
		start := int64(p.ends[first])
		count := p.ends[int(first)+1] - p.ends[first]
		s.keep(budget.Times(count, 24))
		p.buckets[first] = &bucket{
			ids:     p.readIndex(packIndexHeader+20*start, 20*count),
			offsets: p.readIndex(packIndexHeader+24*int64(p.Count)+4*start, 4*count),
		}
	}
	return p.buckets[first]
}

func (s *Store) findPacked(id ID) (packed, bool) {
	for _, p := range s.packs {
		b := s.bucket(p, id[0])
		i := b.search(id)
		if i == b.len() || b.id(i) != id {
			continue
		}
		offset := int64(binary.BigEndian.Uint32(b.offsets[4*i:]))
		if offset > math.MaxInt32 { // it is the number of an entry in the table of large offsets
			at := packIndexHeader + 28*int64(p.Count) + 8*(offset&math.MaxInt32)
			offset = int64(binary.BigEndian.Uint64(p.readIndex(at, 8)))
		}
		return packed{p, offset}, true
	}
	return packed{}, false
}

func (at packed) check(ok bool) {
	if !ok {
		fatalf("the object at offset %d of %s.pack is corrupt", at.offset, at.pack.Name)
	}
}

// A deltaBase is what a delta applies to: an entry before it in its pack, or else the object with an id.
type deltaBase struct {
	offset int64
	id     ID
}

// entry reads a whole object, or a delta and where its base is.
func (s *Store) entry(at packed) (o Object, base packed) {
	o, named := s.readEntryAt(at)
	switch {
	case o.Kind != "":
		return o, packed{}
	case named.offset > 0:
		return o, packed{at.pack, named.offset}
	}
	base, found := s.findPacked(named.id)
	at.check(found)
	return o, base
}

func (s *Store) readEntryAt(at packed) (Object, deltaBase) {
	s.source.Reset(io.NewSectionReader(at.pack.data, at.offset, 1<<40))
	return s.readEntry(at)
}

// readEntry reads the entry that the source has come to. A delta has no kind.
func (s *Store) readEntry(at packed) (o Object, base deltaBase) {
	first, err := s.source.ReadByte()
	at.check(err == nil)
	size := uint64(first & 15)
	if first >= 0x80 {
		high, err := binary.ReadUvarint(s.source)
		at.check(err == nil && high < 1<<27)
		size |= high << 4
	}
	switch kind := int(first >> 4 & 7); kind {
	case offsetDelta:
		base.offset = at.offset - readOffset(s.source)
		at.check(base.offset > 0 && base.offset < at.offset)
	case idDelta:
		_, _ = io.ReadFull(s.source, base.id[:]) // a part of an id is not found
	case 1, 2, 3, 4:
		o.Kind = packKinds[kind]
	default:
		at.check(false)
	}
	at.check(s.startInflating() == nil)
	data, ok := s.inflate(int(size))
	at.check(ok)
	o.Data = data
	return o, base
}

// readOffset reads a number in the form that packs and the index have for distances.
func readOffset(source io.ByteReader) int64 {
	n := int64(-1)
	for range 8 {
		c, _ := source.ReadByte()
		n = (n+1)<<7 | int64(c&0x7f)
		if c < 0x80 {
			break
		}
	}
	return n
}

// unpack follows deltas down to a whole or cached object, and applies them on the way back.
func (s *Store) unpack(at packed) Object {
	type link struct {
		at    packed
		delta string
	}
	var chain []link
	o, cached := s.bases[at]
	for !cached {
		var base packed
		o, base = s.entry(at)
		if base.pack == nil {
			if len(chain) > 0 || o.Kind == "tree" {
				s.remember(at, o)
			}
			break
		}
		at.check(len(chain) < longestChain)
		s.meter.Reserve(len(o.Data))
		chain = append(chain, link{at, o.Data})
		at = base
		o, cached = s.bases[at]
	}
	for i := len(chain) - 1; i >= 0; i-- {
		data, ok := ApplyDelta(s.meter, o.Data, chain[i].delta)
		chain[i].at.check(ok)
		o.Data = data
		s.meter.Release(len(chain[i].delta))
		s.remember(chain[i].at, o)
	}
	return o
}

// remember caches an object that others may be deltas of, if there is ample room.
func (s *Store) remember(at packed, o Object) {
	size := len(o.Data) + 96
	if s.baseSize+size > baseCache || !s.meter.TryReserve(4*size) {
		clear(s.bases)
		s.meter.Release(s.baseSize)
		*s.kept -= s.baseSize
		s.baseSize = 0
		return
	}
	s.meter.Release(3 * size)
	s.bases[at] = o
	s.baseSize += size
	*s.kept += size
}
