// Package grams sketches a text by the runs of four bytes in it, without regard to letter case.
// A sketch is a small part of the text's size, and can show that a word is not there.
package grams

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/bits"
	"slices"
)

const (
	gramSize  = 4
	hashBits  = 18
	minBits   = 1 << 9
	maxBits   = 1 << hashBits
	pieceSize = 32 << 10

	// BuilderSize is the memory that a Builder takes, and MaxSize the most that a Sketch does.
	BuilderSize = maxBits + MaxSize + pieceSize
	MaxSize     = maxBits / 8
)

// Fold returns the byte that stands for c, which is the same for both cases of a letter.
func Fold(c byte) byte { return c | 0x20 }

func hash(gram uint32) uint32 { return (gram | 0x20202020) * 0x9e3779b1 >> (32 - hashBits) }

// A Sketch is a set of bits, a power of two of them. Each gram of its text has set the bit of its hash.
type Sketch []byte

func (s Sketch) has(hash uint32) bool { return s[int(hash/8)&(len(s)-1)]&(1<<(hash%8)) != 0 }

// A Builder makes sketches, one at a time.
type Builder struct {
	marks  [maxBits]byte // a byte for each bit, since setting one then needs no reading
	packed [MaxSize]byte
	piece  [pieceSize]byte
}

// Sketch returns that of the first size bytes of a file, and whether they hold a NUL.
// A file that is marked as UTF-16 gets a nil one, which admits everything, as a search may decode it.
func (b *Builder) Sketch(file io.ReaderAt, size int64) (sketch Sketch, hasNUL bool, err error) {
	width := min(max(1<<bits.Len64(uint64(size/2)), minBits), maxBits)
	defer clear(b.marks[:width])
	for at := int64(0); ; at += pieceSize - (gramSize - 1) { // pieces overlap, so that each gram is whole in one
		piece := b.piece[:min(size-at, pieceSize)]
		if _, err := io.ReadFull(io.NewSectionReader(file, at, size), piece); err != nil {
			return nil, false, err
		}
		if at == 0 && (bytes.HasPrefix(piece, []byte("\xff\xfe")) || bytes.HasPrefix(piece, []byte("\xfe\xff"))) {
			return nil, false, nil
		}
		b.mark(piece, uint32(width-1))
		hasNUL = hasNUL || bytes.IndexByte(piece, 0) >= 0
		if at+pieceSize >= size {
			return slices.Clone(shrink(b.pack(width))), hasNUL, nil
		}
	}
}

func (b *Builder) mark(text []byte, mask uint32) {
	marks := &b.marks
	mask &= maxBits - 1 // which spares the checks of bounds
	for ; len(text) >= 8; text = text[4:] {
		word := binary.LittleEndian.Uint64(text)
		marks[hash(uint32(word))&mask] = 1
		marks[hash(uint32(word>>8))&mask] = 1
		marks[hash(uint32(word>>16))&mask] = 1
		marks[hash(uint32(word>>24))&mask] = 1
	}
	for ; len(text) >= gramSize; text = text[1:] {
		marks[hash(binary.LittleEndian.Uint32(text))&mask] = 1
	}
}

// pack turns the marks into bits.
func (b *Builder) pack(width int) Sketch {
	const gather = 0x0102040810204080 // moves the low bit of each byte to the top byte
	packed := b.packed[:width/8]
	for i := range packed {
		packed[i] = byte(binary.LittleEndian.Uint64(b.marks[8*i:]) * gather >> 56)
	}
	return packed
}

// shrink lays one half of a sketch over the other for as long as under a fifth of its bits are set.
func shrink(s Sketch) Sketch {
	for 8*len(s) > minBits && 5*s.count() < 8*len(s) {
		low, high := s[:len(s)/2], s[len(s)/2:]
		for i := 0; i < len(low); i += 8 {
			binary.LittleEndian.PutUint64(low[i:], binary.LittleEndian.Uint64(low[i:])|binary.LittleEndian.Uint64(high[i:]))
		}
		s = low
	}
	return s
}

func (s Sketch) count() (set int) {
	for ; len(s) > 0; s = s[8:] {
		set += bits.OnesCount64(binary.LittleEndian.Uint64(s))
	}
	return set
}

// A Query is what a text must hold to be of interest. The zero Query asks for nothing.
type Query struct {
	hashes  []uint32
	choices [][]Query // of each list, one must hold
}

// Require asks for a word too. A short one makes no difference.
func (q *Query) Require(word []byte) {
	const mostHashes = 64 // more would rule out no more
	for ; len(word) >= gramSize && len(q.hashes) < mostHashes; word = word[1:] {
		q.hashes = append(q.hashes, hash(binary.LittleEndian.Uint32(word)))
	}
}

// RequireAny asks too for one of several things.
func (q *Query) RequireAny(choices []Query) {
	if len(choices) > 0 && !slices.ContainsFunc(choices, Query.IsEmpty) {
		q.choices = append(q.choices, choices)
	}
}

// IsEmpty reports whether every sketch is admitted.
func (q Query) IsEmpty() bool { return q.hashes == nil && q.choices == nil }

// Admits reports whether the text of a sketch may hold what is asked for. If not, it surely does not.
func (q Query) Admits(s Sketch) bool {
	if s == nil {
		return true
	}
	for _, hash := range q.hashes {
		if !s.has(hash) {
			return false
		}
	}
	for _, choices := range q.choices {
		if !slices.ContainsFunc(choices, func(choice Query) bool { return choice.Admits(s) }) {
			return false
		}
	}
	return true
}
