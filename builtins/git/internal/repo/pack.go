package repo

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"os"
	"sort"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/vfs"
)

var packKinds = [...]string{1: "commit", 2: "tree", 3: "blob", 4: "tag"}

const (
	offsetDelta = 6
	idDelta     = 7

	indexHeader = 8 + 256*4
	baseCache   = 24 << 20
	// longestChain is more than git ever makes, and ends a chain of deltas that is a loop.
	longestChain = 10_000
)

// A pack is read on demand, its index a bucket of ids at a time.
type pack struct {
	name        string
	index, data *vfs.File
	count       int
	ends        [257]int // of the buckets, one for each first byte
	buckets     [256]*bucket
	reader      *bufio.Reader
}

type bucket struct{ ids, offsets []byte }

func (b *bucket) len() int    { return len(b.offsets) / 4 }
func (b *bucket) id(i int) ID { return ID(b.ids[i*len(ID{}):]) }

func (b *bucket) search(id ID) int {
	return sort.Search(b.len(), func(i int) bool { return bytes.Compare(b.ids[i*len(id):][:len(id)], id[:]) >= 0 })
}

// A packed is where an object is in a pack.
type packed struct {
	*pack
	offset int64
}

func (r *Repo) openPack(view *vfs.View, name string) *pack {
	r.keep(12 << 10)
	p := &pack{name: name, reader: bufio.NewReaderSize(nil, 2048)}
	var err error
	if p.index, err = view.Open(name+".idx", os.O_RDONLY, 0); err == nil {
		p.data, err = view.Open(name+".pack", os.O_RDONLY, 0)
	}
	if err != nil {
		Fatalf("cannot open %s.pack: %v", name, err)
	}
	header := p.readIndex(0, indexHeader)
	if string(header[:8]) != "\xfftOc\x00\x00\x00\x02" {
		Fatalf("index file %s.idx is corrupt, or not of version 2", name)
	}
	for i := range 256 {
		if p.ends[i+1] = int(binary.BigEndian.Uint32(header[8+4*i:]) & math.MaxInt32); p.ends[i+1] < p.ends[i] {
			Fatalf("non-monotonic index %s.idx", name)
		}
	}
	p.count = p.ends[256]
	return p
}

func (p *pack) readIndex(offset int64, size int) []byte {
	data := make([]byte, size)
	if n, _ := p.index.ReadAt(data, offset); n < size {
		Fatalf("index file %s.idx is too small", p.name)
	}
	return data
}

func (r *Repo) bucket(p *pack, first byte) *bucket {
	if start, n := int64(p.ends[first]), p.ends[int(first)+1]-p.ends[first]; p.buckets[first] == nil {
		r.keep(budget.Times(n, 24))
		p.buckets[first] = &bucket{p.readIndex(indexHeader+20*start, 20*n), p.readIndex(indexHeader+24*int64(p.count)+4*start, 4*n)}
	}
	return p.buckets[first]
}

func (r *Repo) findPacked(id ID) (packed, bool) {
	for _, p := range r.packs {
		b := r.bucket(p, id[0])
		if i := b.search(id); i < b.len() && b.id(i) == id {
			offset := int64(binary.BigEndian.Uint32(b.offsets[4*i:]))
			if offset > math.MaxInt32 {
				offset = int64(binary.BigEndian.Uint64(p.readIndex(indexHeader+28*int64(p.count)+8*(offset&math.MaxInt32), 8)))
			}
			return packed{p, offset}, true
		}
	}
	return packed{}, false
}

func (at packed) corrupt() {
	Fatalf("the object at offset %d of %s.pack is corrupt", at.offset, at.name)
}

// entry reads a whole object, or a delta and where its base is.
func (r *Repo) entry(at packed) (o object, base packed) {
	at.reader.Reset(io.NewSectionReader(at.data, at.offset, 1<<40))
	first, err := at.reader.ReadByte()
	size, kind, ok := uint64(first&15), int(first>>4&7), err == nil
	if first >= 0x80 {
		high, err := binary.ReadUvarint(at.reader)
		size, ok = size|high<<4, err == nil && high < 1<<27
	}
	switch kind {
	case offsetDelta:
		base = packed{at.pack, at.offset - readOffset(at.reader)}
		ok = ok && base.offset > 0 && base.offset < at.offset
	case idDelta:
		var id ID
		_, _ = io.ReadFull(at.reader, id[:])
		base, _ = r.findPacked(id)
		ok = ok && base.pack != nil
	case 1, 2, 3, 4:
		o.kind = packKinds[kind]
	default:
		ok = false
	}
	if ok = ok && r.startInflating(at.reader) == nil; ok {
		o.data, ok = r.inflate(int(size))
	}
	if !ok {
		at.corrupt()
	}
	return o, base
}

// readOffset reads a number in the form that packs and the index have for distances.
func readOffset(source io.ByteReader) int64 {
	n := int64(-1)
	for range 8 {
		c, _ := source.ReadByte()
		if n = (n+1)<<7 | int64(c&0x7f); c < 0x80 {
			break
		}
	}
	return n
}

func (r *Repo) unpack(at packed) object {
	type link struct {
		at    packed
		delta string
	}
	var chain []link
	o, cached := r.bases[at]
	for !cached {
		var base packed
		if o, base = r.entry(at); base.pack == nil {
			if len(chain) > 0 || o.kind == "tree" {
				r.remember(at, o)
			}
			break
		} else if len(chain) == longestChain {
			at.corrupt()
		}
		r.Meter.Reserve(len(o.data))
		chain, at = append(chain, link{at, o.data}), base
		o, cached = r.bases[at]
	}
	for i := len(chain) - 1; i >= 0; i-- {
		var ok bool
		if o.data, ok = ApplyDelta(r.Meter, o.data, chain[i].delta); !ok {
			chain[i].at.corrupt()
		}
		r.Meter.Release(len(chain[i].delta))
		r.remember(chain[i].at, o)
	}
	return o
}

// remember caches an object that others may be deltas of, if there is room.
func (r *Repo) remember(at packed, o object) {
	size := len(o.data) + 96
	if r.baseSize+size > baseCache || !r.Meter.TryReserve(4*size) {
		clear(r.bases)
		r.Meter.Release(r.baseSize)
		r.kept, r.baseSize = r.kept-r.baseSize, 0
		return
	}
	r.Meter.Release(3 * size)
	r.bases[at], r.baseSize, r.kept = o, r.baseSize+size, r.kept+size
}

// ApplyDelta returns what a delta makes of its base, or false if it is corrupt.
func ApplyDelta(m *budget.Meter, base, delta string) (string, bool) {
	code := bytesOf(delta)
	baseSize, n := binary.Uvarint(code)
	size, k := binary.Uvarint(code[max(0, n):])
	if n <= 0 || k <= 0 || baseSize != uint64(len(base)) || size > math.MaxInt32 {
		return "", false
	}
	m.Fit(int(size))
	out := make([]byte, 0, size)
	for code = code[n+k:]; len(code) > 0; {
		op, source := code[0], code[1:]
		start, length := uint64(0), uint64(op)
		if code = code[1:]; op >= 0x80 {
			var fields uint64
			for bit := range 7 {
				if op&(1<<bit) != 0 && len(code) > 0 {
					fields, code = fields|uint64(code[0])<<(8*bit), code[1:]
				}
			}
			if source, start, length = bytesOf(base), fields&math.MaxUint32, fields>>32; length == 0 {
				length = 0x10000
			}
		} else {
			code = code[min(int(op), len(code)):]
		}
		if op == 0 || start+length > uint64(len(source)) || uint64(len(out))+length > size {
			return "", false
		}
		out = append(out, source[start:start+length]...)
	}
	return asString(out), uint64(len(out)) == size
}
