// Package deflate compresses as RFC 1951 says, and makes the choices that GNU gzip and Info-ZIP
// make, so that sizes, ratios and checksums of their output are the same here.
//
// That is why it is not compress/flate, whose valid output has other bytes. vsh promises GNU's, and
// scripts depend on them: a release is checked by `gzip -n | sha256sum`, and a bundle by `gzip | wc -c`.
// Unpacking has one right answer, so the libraries do that.
package deflate

import (
	"encoding/binary"
	"io"
	"math/bits"

	"github.com/vsh/vsh/internal/kernel/budget"
)

const (
	windowSize  = 1 << 15
	minMatch    = 3
	maxMatch    = 258
	lookahead   = maxMatch + minMatch + 1
	maxDistance = windowSize - lookahead
	// A shortest match from further back costs more than its three bytes.
	farDistance = 4096
	// Size is about the memory that a Writer takes.
	Size = 512 << 10
)

// An effort says how hard a level searches.
type effort struct {
	good  int // search less once a match is this long
	lazy  int // look for no better match at the next byte once one is this long
	nice  int // take a match of this length at once
	chain int // the most candidates to try
}

var efforts = [...]effort{1: {4, 4, 8, 4}, {4, 5, 16, 8}, {4, 6, 32, 32}, {4, 4, 16, 16}, {8, 16, 32, 32},
	{8, 16, 128, 128}, {8, 32, 128, 256}, {32, 128, 258, 1024}, {32, 258, 258, 4096}}

// A Writer compresses what is written to it.
type Writer struct {
	effort
	meter *budget.Meter
	level int
	block block

	window        [2*windowSize + lookahead + 8]byte
	head, earlier [windowSize]uint16 // the last place of each hash, and the place before each place
	at, end       int
	blockStart    int // negative once the block's bytes have left the window
	length, from  int // the match at the byte before at
	holdsByte     bool
}

// NewWriter returns a Writer for a level from 1 to 9. The caller reserves Size.
func NewWriter(m *budget.Meter, out io.Writer, level int) *Writer {
	w := &Writer{meter: m, level: level, effort: efforts[level]}
	w.Reset(out)
	return w
}

// Reset starts a new stream.
func (w *Writer) Reset(out io.Writer) {
	clear(w.head[:])
	w.at, w.end, w.blockStart, w.length, w.holdsByte = 0, 0, 0, 0, false
	w.block.out, w.block.err = out, nil
}

func (w *Writer) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0 && w.block.err == nil; {
		n := copy(w.window[w.end:2*windowSize], rest)
		if w.end, rest = w.end+n, rest[n:]; w.end == 2*windowSize {
			w.compress(w.end - lookahead + 1)
			w.slide()
		}
	}
	return len(data), w.block.err
}

// Close ends the stream.
func (w *Writer) Close() error {
	if w.compress(w.end - lookahead + 1); w.at >= windowSize+maxDistance {
		w.slide()
	}
	clear(w.window[w.end : w.end+minMatch-1])
	if w.compress(w.end); w.holdsByte {
		w.block.literal(w.window[w.at-1])
	}
	w.endBlock(true)
	return w.block.err
}

func (w *Writer) slide() {
	copy(w.window[:windowSize], w.window[windowSize:])
	w.at, w.end, w.from, w.blockStart = w.at-windowSize, w.end-windowSize, w.from-windowSize, w.blockStart-windowSize
	for i := range w.head {
		w.head[i], w.earlier[i] = max(w.head[i], windowSize)-windowSize, max(w.earlier[i], windowSize)-windowSize
	}
}

// insert notes the three bytes at a place, and returns the last place that had their hash.
func (w *Writer) insert(at int) int {
	b := w.window[at : at+3]
	hash := (uint(b[0])<<10 ^ uint(b[1])<<5 ^ uint(b[2])) % windowSize
	last := w.head[hash]
	w.earlier[uint(at)%windowSize], w.head[hash] = last, uint16(at)
	return int(last)
}

// search returns the longest match for the present place that is longer than best.
func (w *Writer) search(candidate, best int) (length, from int) {
	at, tries, oldest := w.at, w.chain, max(0, w.at-maxDistance)
	if candidate == 0 || candidate < oldest || at > 2*windowSize-lookahead {
		return 0, 0
	} else if best >= w.good {
		tries /= 4
	}
	window, order := &w.window, binary.LittleEndian
	left, tail := tries, order.Uint16(window[at+best-1:])
	for {
		if i := int(uint16(candidate)) + best; order.Uint16(window[i-1:i+1]) == tail {
			n := 0
			for n < maxMatch {
				differ := order.Uint64(window[candidate+n:]) ^ order.Uint64(window[at+n:])
				if n += bits.TrailingZeros64(differ) / 8; differ != 0 {
					break
				}
			}
			if n = min(n, maxMatch); n > best {
				if best, length, from, tail = n, n, candidate, order.Uint16(window[at+n-1:]); n >= w.nice {
					break
				}
			}
		}
		if candidate, left = int(w.earlier[uint(candidate)%windowSize]), left-1; candidate <= oldest || left == 0 {
			break
		}
	}
	if tries-left > 64 {
		w.meter.Work((tries - left) / 16)
	}
	return min(length, w.end-at), from
}

func (w *Writer) compress(limit int) {
	w.meter.Work(max(0, limit-w.at) / 4)
	for w.at < limit && w.level <= 3 {
		w.stepGreedily()
	}
	for w.at < limit {
		w.stepLazily()
	}
}

func (w *Writer) stepGreedily() {
	length, from := w.search(w.insert(w.at), minMatch-1)
	if length < minMatch {
		length = 1
		w.block.literal(w.window[w.at])
	} else {
		w.block.match(length, w.at-from)
	}
	full := w.isFull()
	for i := 1; i < length && length <= w.lazy; i++ {
		w.insert(w.at + i)
	}
	if w.at += length; full {
		w.endBlock(false)
	}
}

// stepLazily takes the match at the byte before only if this byte has no longer one.
func (w *Writer) stepLazily() {
	candidate, length, from := w.insert(w.at), 0, 0
	if w.length < w.lazy {
		if length, from = w.search(candidate, max(w.length, minMatch-1)); length == minMatch && w.at-from > farDistance {
			length = 0
		}
	}
	if w.length >= minMatch && length <= w.length {
		w.block.match(w.length, w.at-1-w.from)
		full := w.isFull()
		for i := 1; i < w.length-1; i++ {
			w.insert(w.at + i)
		}
		if w.at, w.length, w.holdsByte = w.at+w.length-1, 0, false; full {
			w.endBlock(false)
		}
		return
	}
	if w.holdsByte {
		if w.block.literal(w.window[w.at-1]); w.isFull() {
			w.endBlock(false)
		}
	}
	w.at, w.length, w.from, w.holdsByte = w.at+1, length, from, true
}

// isFull ends a block early if it has few matches and yet seems to halve its input.
func (w *Writer) isFull() bool {
	b := &w.block
	if n := len(b.tokens); n%4096 != 0 || w.level <= 2 {
		return n == maxTokens
	}
	size, matches := 8*len(b.tokens), 0
	for symbol, count := range b.distances {
		size, matches = size+count*(5+distanceExtra(symbol)), matches+count
	}
	return matches < len(b.tokens)/2 && size/8 < (w.at-w.blockStart)/2
}

func (w *Writer) endBlock(last bool) {
	var raw []byte
	if w.blockStart >= 0 {
		raw = w.window[w.blockStart:w.at]
	}
	w.block.write(raw, last)
	w.blockStart = w.at
}
