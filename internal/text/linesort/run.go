package linesort

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A record stands for an entry while it is sorted.
type record struct {
	prefix       uint64 // the next prefixSize bytes to compare, then how many are left, up to one more than those
	offset, size uint32 // of the bytes that are compared
}

const (
	prefixSize = 7
	recordSize = 16
)

// A Scratch is memory that one call of Sort leaves to the next.
type Scratch struct {
	records []record
	arena   []byte
}

// Size returns the bytes that s holds, which Sort takes to be charged already.
func (s *Scratch) Size() int { return cap(s.records)*recordSize + cap(s.arena) }

// Sort returns the lines of text, each of which ends in delim, as a run: for each entry in
// order, the sizes of its keys and of the whole, and its bytes. The run stays charged by its capacity.
func (o *Order) Sort(m *budget.Meter, s *Scratch, text []byte, delim byte) []byte {
	count := bytes.Count(text, []byte{delim})
	s.records = budget.Grow(m, s.records[:0], 2*count, recordSize)
	records, arena, runSize := s.records[:2*count], text, 0
	keyed := len(o.Keys) > 0
	if keyed {
		arena = budget.Grow(m, s.arena[:0], len(text)+(8+8*len(o.Keys))*count, 1)
	}
	for i, at := 0, 0; i < count; i++ {
		line := text[at : at+bytes.IndexByte(text[at:], delim)]
		offset, size, keySize := at, len(line), 0
		if at += len(line) + 1; keyed { // the two sizes go before the entry
			offset = len(arena) + 8
			arena = o.appendKeys(m, room(m, arena, 8)[:offset], line)
			keySize = len(arena) - offset
			arena, size = append(arena, line...), size+keySize
			binary.LittleEndian.PutUint64(arena[offset-8:], uint64(keySize)|uint64(size)<<32)
		}
		if runSize += varintSize(keySize) + varintSize(size) + size; o.keysOnly() {
			size = keySize
		}
		records[i] = record{offset: uint32(offset), size: uint32(size)}
	}
	if uint64(len(arena)) > math.MaxUint32 {
		m.Reserve(math.MaxInt) // more than a record can address
	}
	records, scratch := records[:count], records[count:]
	m.Work(count)
	loadPrefixes(arena, records, 0)
	if radixSort(m, arena, records, scratch, 0); o.backward() {
		slices.Reverse(records)
	}
	if keyed {
		s.arena = arena
	}
	m.Reserve(runSize)
	run := make([]byte, 0, runSize)
	for _, r := range records {
		sizes := uint64(r.size) << 32
		if keyed {
			sizes = binary.LittleEndian.Uint64(arena[r.offset-8:])
		}
		run = binary.AppendUvarint(binary.AppendUvarint(run, sizes&math.MaxUint32), sizes>>32)
		run = append(run, arena[r.offset:][:sizes>>32]...)
	}
	return run
}

func varintSize(n int) int { return (bits.Len(uint(n)|1) + 6) / 7 }

func loadPrefixes(arena []byte, records []record, depth uint32) {
	for i := range records {
		r := &records[i]
		rest, left := arena[r.offset+depth:], min(r.size-depth, prefixSize+1)
		if len(rest) < 8 {
			var padded [8]byte
			copy(padded[:], rest)
			rest = padded[:]
		}
		r.prefix = binary.BigEndian.Uint64(rest)&^(math.MaxUint64>>(8*min(left, prefixSize))) | uint64(left)
	}
}

// radixSort is stable. The records agree before depth, where their prefixes start. It recurses
// only on groups that are at most half of the whole, so its stack stays small.
func radixSort(m *budget.Meter, arena []byte, records, scratch []record, depth uint32) {
	for len(records) > 24 {
		m.Scan(len(records) * recordSize)
		var differing uint64
		for i := range records {
			differing |= records[i].prefix ^ records[0].prefix
		}
		if differing == 0 {
			if byte(records[0].prefix) <= prefixSize {
				return
			}
			depth += prefixSize
			loadPrefixes(arena, records, depth)
			continue
		}
		shift := max(bits.Len64(differing)-8, 0) & 63
		var ends [256]uint32
		for i := range records {
			ends[byte(records[i].prefix>>shift)]++
		}
		total := uint32(0)
		for i, n := range &ends {
			ends[i], total = total, total+n
		}
		for _, r := range records {
			end := &ends[byte(r.prefix>>shift)]
			scratch[*end] = r
			*end++
		}
		copy(records, scratch)
		var largest []record
		start := uint32(0)
		for _, end := range &ends {
			if end > start+1 {
				group := records[start:end]
				if len(group) > len(largest) {
					group, largest = largest, group
				}
				radixSort(m, arena, group, scratch, depth)
			}
			start = end
		}
		records = largest
	}
	for i := 1; i < len(records); i++ {
		r, j := records[i], i
		for ; j > 0; j-- {
			other := records[j-1]
			if other.prefix < r.prefix || other.prefix == r.prefix && (byte(r.prefix) <= prefixSize ||
				bytes.Compare(arena[other.offset+depth:other.offset+other.size], arena[r.offset+depth:r.offset+r.size]) <= 0) {
				break
			}
			records[j] = other
		}
		records[j] = r
	}
}
