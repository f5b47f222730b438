// Package bzip2 is the compressor that the standard library lacks.
package bzip2

import (
	"bytes"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A Writer compresses what is written to it.
type Writer struct {
	meter *budget.Meter
	out   io.Writer
	err   error

	block              []byte // with runs of four or more already shortened
	limit              int
	runByte            byte
	runLength          int
	blockCRC, totalCRC uint32

	buf     []byte
	pending uint64
	count   int // of the bits that are pending
}

// NewWriter returns a Writer whose blocks are level times 100,000 bytes.
func NewWriter(m *budget.Meter, out io.Writer, level int) *Writer {
	return &Writer{meter: m, out: out, limit: level*100000 - 19, buf: []byte{'B', 'Z', 'h', '0' + byte(level)}}
}

func (w *Writer) Write(data []byte) (int, error) {
	for _, c := range data {
		if c != w.runByte || w.runLength == 255 {
			if w.endRun(); len(w.block) >= w.limit {
				w.endBlock()
			}
		}
		w.runByte, w.runLength = c, w.runLength+1
	}
	return len(data), w.err
}

// Close ends the stream.
func (w *Writer) Close() error {
	if w.endRun(); len(w.block) > 0 {
		w.endBlock()
	}
	w.put(0x177245385090, 48)
	w.put(uint64(w.totalCRC), 32)
	w.put(0, -w.count&7)
	w.flush()
	w.meter.Release(cap(w.block))
	return w.err
}

func (w *Writer) endRun() {
	w.block = budget.Grow(w.meter, w.block, 5, 1)
	for i := range w.runLength {
		// This is the IEEE checksum with the bits in the other order.
		w.blockCRC = ^(crc32.IEEETable[^byte(w.blockCRC)^bits.Reverse8(w.runByte)] ^ ^w.blockCRC>>8)
		if i < 4 {
			w.block = append(w.block, w.runByte)
		}
	}
	if w.runLength >= 4 {
		w.block = append(w.block, byte(w.runLength-4))
	}
	w.runLength = 0
}

func (w *Writer) put(value uint64, width int) {
	for w.pending, w.count = w.pending<<width|value, w.count+width; w.count >= 8; w.count -= 8 {
		w.buf = append(w.buf, byte(w.pending>>(w.count-8)))
	}
}

func (w *Writer) flush() {
	if w.err == nil {
		_, w.err = w.out.Write(w.buf)
	}
	w.buf = w.buf[:0]
}

func (w *Writer) endBlock() {
	const bytesPerByte = 32
	w.meter.Reserve(bytesPerByte * len(w.block))
	crc, rotations := bits.Reverse32(w.blockCRC), sortRotations(w.meter, w.block)
	w.totalCRC = bits.RotateLeft32(w.totalCRC, 1) ^ crc
	w.put(0x314159265359, 48)
	w.put(uint64(crc)<<1, 33)
	w.put(uint64(slices.Index(rotations, 0)), 24)
	alphabet := w.putAlphabet()
	w.putSymbols(moveToFront(w.block, rotations, alphabet), len(alphabet)+2)
	w.flush()
	w.meter.Release(bytesPerByte * len(w.block))
	w.block, w.blockCRC = w.block[:0], 0
}

// putAlphabet writes which bytes the block has, and returns them.
func (w *Writer) putAlphabet() (alphabet []byte) {
	var rows [16]uint64
	var used uint64
	for _, c := range w.block {
		rows[c/16] |= 0x8000 >> (c % 16)
		used |= 0x8000 >> (c / 16)
	}
	w.put(used, 16)
	for c := range 256 {
		if c%16 == 0 && rows[c/16] != 0 {
			w.put(rows[c/16], 16)
		}
		if rows[c/16]&(0x8000>>(c%16)) != 0 {
			alphabet = append(alphabet, byte(c))
		}
	}
	return alphabet
}

// promote moves an item to the front of a list, and returns where it was.
func promote(list []byte, item byte) int {
	i := bytes.IndexByte(list, item)
	copy(list[1:], list[:i])
	list[0] = item
	return i
}

// moveToFront codes the last byte of each rotation by how recent it is. The symbols 0 and 1 are the digits of a run of repeats.
func moveToFront(block []byte, rotations []int32, recent []byte) []uint16 {
	symbols, repeats := make([]uint16, 0, len(block)+1), 0
	add := func(symbol int) {
		for ; repeats > 0; repeats = (repeats - 1) / 2 {
			symbols = append(symbols, uint16(repeats-1)&1)
		}
		symbols = append(symbols, uint16(symbol))
	}
	for _, start := range rotations {
		if start == 0 {
			start = int32(len(block))
		}
		if c := block[start-1]; c == recent[0] {
			repeats++
		} else {
			add(promote(recent, c) + 1)
		}
	}
	add(len(recent) + 1)
	return symbols
}
