package gitformat

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/vsh/vsh/internal/kernel/budget"
)

const packHeader = 12

// A packEntry is an object of a pack that is being indexed. The id of a delta is zero until it is resolved.
type packEntry struct {
	offset int64
	id     ID
	crc    uint32
}

// An indexer names the objects of a pack, which may come from anyone. It trusts no count or size
// in it: memory is reserved as entries are really read.
type indexer struct {
	*Store
	pack     *Pack
	entries  []packEntry
	byOffset map[int64][]int // the deltas of the entry at an offset
	byID     map[ID][]int    // and those that name their base
}

// IndexPack checks a pack, and returns its index and its checksum. The base of every delta must be in it.
func IndexPack(meter *budget.Meter, file File, size int64) (index []byte, checksum ID) {
	x := &indexer{
		Store:    &Store{meter: meter, kept: new(int), source: bufio.NewReaderSize(nil, 2048)},
		pack:     &Pack{Name: "the received", data: file},
		byOffset: map[int64][]int{},
		byID:     map[ID][]int{},
	}
	checksum = x.verify(size)
	x.scan(size - sha1.Size)
	for _, e := range slices.Clone(x.entries) { // as they are before any delta is resolved
		if !e.id.IsZero() && len(x.byOffset[e.offset])+len(x.byID[e.id]) > 0 {
			o, _ := x.entry(packed{x.pack, e.offset})
			x.resolveDeltas(e, o, 1)
		}
	}
	if slices.ContainsFunc(x.entries, func(e packEntry) bool { return e.id.IsZero() }) {
		fatalf("the pack has unresolved deltas")
	}
	return x.encode(checksum), checksum
}

func (x *indexer) verify(size int64) (checksum ID) {
	if size < packHeader+sha1.Size {
		fatalf("early EOF")
	}
	x.meter.Work(int(size >> 10))
	hash := sha1.New()
	_, err := io.Copy(hash, io.NewSectionReader(x.pack.data, 0, size-sha1.Size))
	_, _ = x.pack.data.ReadAt(checksum[:], size-sha1.Size) // a part of it does not match
	if err != nil || checksum != ID(hash.Sum(nil)) {
		fatalf("pack is corrupted (SHA1 mismatch)")
	}
	return checksum
}

// scan reads each entry once, names the whole objects, and notes the base of each delta.
func (x *indexer) scan(end int64) {
	var header [packHeader]byte
	_, _ = x.pack.data.ReadAt(header[:], 0) // it has been read before
	if string(header[:8]) != "PACK\x00\x00\x00\x02" {
		fatalf("protocol error: bad pack header")
	}
	offset := int64(packHeader)
	for range binary.BigEndian.Uint32(header[8:]) {
		at := packed{x.pack, offset}
		at.check(offset < end)
		x.meter.Reserve(192)
		source := io.NewSectionReader(x.pack.data, offset, end-offset)
		x.source.Reset(source)
		o, base := x.readEntry(at)
		x.meter.Work(len(o.Data) >> 8)
		read, _ := source.Seek(0, io.SeekCurrent)
		length := read - int64(x.source.Buffered())

		e := packEntry{offset: offset, crc: x.crcOf(offset, length)}
		switch {
		case o.Kind != "":
			e.id = Hash(o.Kind, o.Data)
		case base.offset > 0:
			x.byOffset[base.offset] = append(x.byOffset[base.offset], len(x.entries))
		default:
			x.byID[base.id] = append(x.byID[base.id], len(x.entries))
		}
		x.entries = append(x.entries, e)
		offset += length
	}
	if offset != end {
		fatalf("pack has junk at the end")
	}
}

func (x *indexer) crcOf(offset, length int64) uint32 {
	hash := crc32.NewIEEE()
	x.source.Reset(io.NewSectionReader(x.pack.data, offset, length))
	_, _ = x.source.WriteTo(hash) // it has been read before
	return hash.Sum32()
}

// resolveDeltas names the objects that are deltas of one, and then those that are deltas of them.
func (x *indexer) resolveDeltas(base packEntry, o Object, depth int) {
	deltas := slices.Concat(x.byOffset[base.offset], x.byID[base.id])
	delete(x.byID, base.id) // a pack may have the base twice
	x.meter.Reserve(len(o.Data))
	defer x.meter.Release(len(o.Data))
	for _, i := range deltas {
		e := &x.entries[i]
		at := packed{x.pack, e.offset}
		at.check(depth < longestChain)
		delta, _ := x.readEntryAt(at)
		data, ok := ApplyDelta(x.meter, o.Data, delta.Data)
		at.check(ok)
		x.meter.Work(len(data) >> 8)
		e.id = Hash(o.Kind, data)
		x.resolveDeltas(*e, Object{o.Kind, data}, depth+1)
	}
}

// encode writes an index of version 2.
func (x *indexer) encode(checksum ID) []byte {
	slices.SortFunc(x.entries, func(a, b packEntry) int { return bytes.Compare(a.id[:], b.id[:]) })
	data := []byte("\xfftOc\x00\x00\x00\x02")
	count := 0
	for first := range 256 {
		for count < len(x.entries) && int(x.entries[count].id[0]) == first {
			count++
		}
		data = binary.BigEndian.AppendUint32(data, uint32(count))
	}
	for _, e := range x.entries {
		data = append(data, e.id[:]...)
	}
	for _, e := range x.entries {
		data = binary.BigEndian.AppendUint32(data, e.crc)
	}
	for _, e := range x.entries {
		if e.offset > math.MaxInt32 {
			fatalf("a pack of more than 2 GiB is not supported in vsh")
		}
		data = binary.BigEndian.AppendUint32(data, uint32(e.offset))
	}
	data = append(data, checksum[:]...)
	own := sha1.Sum(data)
	return append(data, own[:]...)
}

// A PackWriter makes a pack of whole objects in memory. What it has written stays charged.
type PackWriter struct {
	meter    *budget.Meter
	data     bytes.Buffer
	count    uint32
	deflater *zlib.Writer
}

// NewPackWriter returns a writer of an empty pack.
func NewPackWriter(meter *budget.Meter) *PackWriter {
	meter.Reserve(1 << 20)
	w := &PackWriter{meter: meter, deflater: zlib.NewWriter(nil)}
	w.data.WriteString("PACK\x00\x00\x00\x02\x00\x00\x00\x00")
	return w
}

// Add appends an object.
func (w *PackWriter) Add(o Object) {
	w.meter.Fit(3 * len(o.Data))
	w.meter.Work(len(o.Data) / 32)
	before := w.data.Len()
	first := byte(slices.Index(packKinds[:], o.Kind)<<4 | len(o.Data)&15)
	if high := uint64(len(o.Data) >> 4); high > 0 {
		w.data.Write(binary.AppendUvarint([]byte{first | 0x80}, high))
	} else {
		w.data.WriteByte(first)
	}
	w.deflater.Reset(&w.data)
	_, _ = w.deflater.Write(bytesOf(o.Data)) // a buffer takes all
	_ = w.deflater.Close()
	w.meter.Reserve(3 * (w.data.Len() - before))
	w.count++
}

// Finish returns the pack.
func (w *PackWriter) Finish() []byte {
	data := w.data.Bytes()
	binary.BigEndian.PutUint32(data[8:], w.count)
	sum := sha1.Sum(data)
	return append(data, sum[:]...)
}
