package gitformat

import (
	"crypto/sha1"
	"encoding/binary"
	"iter"
	"math"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A Stat is what the index notes of a file so as not to read it again. The fields are in the
// index's order: ctime and mtime with their nanoseconds, device, inode, mode, owner, group, size.
type Stat [10]uint32

// The places of fields in a Stat.
const (
	StatMode = 6
	StatSize = 9
)

// The modes of entries that are not files.
const (
	Gitlink = 0o160000
	Folder  = 0o040000
)

// An IndexEntry is a staged file. Its mode is in Stat.
type IndexEntry struct {
	Path   string
	ID     ID
	Stat   Stat
	Stage  uint8 // in a conflict: 1 for the base, 2 for ours, 3 for theirs
	Intent bool  // the index has only the intent to add it
	Assume bool  // it is taken to be unchanged
	Skip   bool  // it is left out of the work tree
}

const (
	flagAssume   = 0x8000
	flagExtended = 0x4000
	flagSkip     = 0x4000 // these two are in the extended flags
	flagIntent   = 0x2000

	indexHeader = 12
	entryFixed  = 62 // the bytes of an entry before its path
)

// An indexReader is a place in an index.
type indexReader struct {
	meter   *budget.Meter
	text    string // without the checksum
	version uint32
	at      int
}

func checkIndex(ok bool) {
	if !ok {
		fatalf("index file corrupt")
	}
}

func (r *indexReader) number(offset int) uint32 {
	return binary.BigEndian.Uint32(bytesOf(r.text)[r.at+offset:])
}

func (r *indexReader) flags() uint16 {
	r.at += 2
	return binary.BigEndian.Uint16(bytesOf(r.text)[r.at-2:])
}

// ParseIndex returns the number of entries in an index, and the entries in order. Their paths
// are slices of text, and the entry that is yielded is used again for the next.
func ParseIndex(meter *budget.Meter, text string) (count int, entries iter.Seq[*IndexEntry]) {
	end := len(text) - sha1.Size
	checkIndex(end >= indexHeader && text[:4] == "DIRC")
	sum := ID(bytesOf(text)[end:])
	checkIndex(sum.IsZero() || sum == sha1.Sum(bytesOf(text)[:end]))
	r := indexReader{meter: meter, text: text[:end]}
	r.version = r.number(4)
	count = int(r.number(8) & math.MaxInt32)
	checkIndex(r.version >= 2 && r.version <= 4 && count <= end/entryFixed)
	return count, func(yield func(*IndexEntry) bool) {
		r.at = indexHeader
		var e IndexEntry
		nameless := false // only a split index has such entries, and its extension says so
		for range count {
			previousPath, previousStage := e.Path, e.Stage
			r.entry(&e)
			if e.Path == "" {
				nameless = true
				continue
			}
			checkIndex(e.Path > previousPath || e.Path == previousPath && e.Stage > previousStage)
			if !yield(&e) {
				return
			}
		}
		r.checkExtensions()
		checkIndex(!nameless)
	}
}

// entry replaces e, which is the previous entry, by the next.
func (r *indexReader) entry(e *IndexEntry) {
	start := r.at
	checkIndex(start+entryFixed+2 <= len(r.text))
	for i := range e.Stat {
		e.Stat[i] = r.number(4 * i)
	}
	e.ID = ID(bytesOf(r.text)[start+40:])
	r.at += entryFixed - 2
	flags := r.flags()
	e.Stage = uint8(flags >> 12 & 3)
	e.Assume = flags&flagAssume != 0
	var extended uint16
	if flags&flagExtended != 0 {
		extended = r.flags()
	}
	e.Skip = extended&flagSkip != 0
	e.Intent = extended&flagIntent != 0

	shared := "" // what version 4 keeps of the previous path
	if r.version == 4 {
		source := strings.NewReader(r.text[r.at:])
		dropped := readOffset(source)
		checkIndex(dropped <= int64(len(e.Path)))
		shared = e.Path[:len(e.Path)-int(dropped)]
		r.at = len(r.text) - source.Len()
		r.meter.Reserve(len(shared))
	}
	length := strings.IndexByte(r.text[r.at:], 0)
	checkIndex(length >= 0)
	e.Path = shared + r.text[r.at:r.at+length]
	r.at += length + 1
	if r.version != 4 {
		r.at += (start - r.at) & 7
	}
	if e.Stat[StatMode] == Folder {
		fatalf("a sparse index is not supported in vsh")
	}
}

// checkExtensions refuses those that a reader must understand, whose names start in lower case.
func (r *indexReader) checkExtensions() {
	for r.at+8 <= len(r.text) {
		name := r.text[r.at : r.at+4]
		if name == "link" {
			fatalf("a split index is not supported in vsh")
		}
		if name[0] > 'Z' {
			fatalf("the index extension '%s' is not supported in vsh", name)
		}
		r.at += 8 + int(r.number(4)&(math.MaxInt32>>1))
	}
}

// EncodeIndex returns an index of entries that are in order. It stays charged.
func EncodeIndex(meter *budget.Meter, entries iter.Seq[IndexEntry]) []byte {
	data := []byte("DIRC\x00\x00\x00\x02\x00\x00\x00\x00")
	count := uint32(0)
	for e := range entries {
		data = budget.Grow(meter, data, len(e.Path)+100, 1)
		data = appendEntry(data, e)
		count++
	}
	binary.BigEndian.PutUint32(data[8:], count)
	sum := sha1.Sum(data)
	return append(data, sum[:]...)
}

func appendEntry(data []byte, e IndexEntry) []byte {
	start := len(data)
	for _, field := range e.Stat {
		data = binary.BigEndian.AppendUint32(data, field)
	}
	data = append(data, e.ID[:]...)
	extended := bit(e.Skip, flagSkip) | bit(e.Intent, flagIntent)
	flags := uint16(min(len(e.Path), 0xfff)) | uint16(e.Stage)<<12
	flags |= bit(e.Assume, flagAssume) | bit(extended != 0, flagExtended)
	data = binary.BigEndian.AppendUint16(data, flags)
	if extended != 0 {
		data = binary.BigEndian.AppendUint16(data, extended)
		data[7] = 3 // the first version that has them
	}
	data = append(data, e.Path...)
	return append(data, make([]byte, 8-(len(data)-start)%8)...)
}

func bit(set bool, flag uint16) uint16 {
	if set {
		return flag
	}
	return 0
}
