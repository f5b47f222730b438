// Package linesort orders lines as GNU sort does.
//
// Each line's keys are encoded once, as bytes that compare as the keys do (key.go, encode.go).
// Pieces of the input are radix-sorted into runs (run.go), which are then merged (merge.go).
package linesort

import (
	"bytes"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A Key is a part of a line, and how to compare it. Fields count from 0.
type Key struct {
	StartField, StartChar  int
	EndField, EndChar      int // EndField is -1 for the end of the line; EndChar is 0 for the end of the field
	StartBlanks, EndBlanks bool
	Dictionary, Printable  bool
	Fold, Reverse          bool
	Kind                   byte // the option letter g, h, M, n, R or V; 0 for text
}

// An Order says how lines compare.
type Order struct {
	Keys    []Key
	Tab     int  // the field separator, or -1 for the start of blanks
	Stable  bool // lines with equal keys are equal
	Reverse bool // of whole lines, when keys do not decide
	Salt    [16]byte
}

// An Entry is a line after its encoded keys.
type Entry struct {
	data    []byte
	keySize int
}

// Line returns the line.
func (e Entry) Line() []byte { return e.data[e.keySize:] }

// Set makes e the entry of a line, in memory of its own that it reuses.
func (o *Order) Set(m *budget.Meter, e *Entry, line []byte) {
	e.data = o.appendKeys(m, e.data[:0], line)
	e.keySize = len(e.data)
	e.data = append(e.data, line...)
}

// Copy makes e a copy of another entry.
func (e *Entry) Copy(m *budget.Meter, other Entry) {
	e.data, e.keySize = budget.Append(m, e.data[:0], other.data), other.keySize
}

func (o *Order) keysOnly() bool { return o.Stable && len(o.Keys) > 0 }

// backward reports whether encoded entries are to be taken in descending order.
func (o *Order) backward() bool { return o.Reverse && !o.keysOnly() }

// Compare returns a negative number if a comes before b, and zero if they are equal.
func (o *Order) Compare(a, b Entry) int {
	switch {
	case o.keysOnly():
		return bytes.Compare(a.data[:a.keySize], b.data[:b.keySize])
	case o.Reverse:
		return bytes.Compare(b.data, a.data)
	}
	return bytes.Compare(a.data, b.data)
}

// appendKeys encodes the keys of a line, and leaves room for the line itself.
func (o *Order) appendKeys(m *budget.Meter, dst, line []byte) []byte {
	for i := range o.Keys {
		key, start := &o.Keys[i], len(dst)
		text := o.extract(key, line)
		m.Scan(len(line))
		dst = key.encode(m, dst, text, &o.Salt)
		if key.Reverse != o.backward() {
			invert(dst[start:])
		}
	}
	return room(m, dst, len(line))
}

func room(m *budget.Meter, dst []byte, n int) []byte {
	if cap(dst)-len(dst) >= n {
		return dst
	}
	return budget.Grow(m, dst, n, 1)
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

func skipBlanks(line []byte, i int) int {
	for i < len(line) && isBlank(line[i]) {
		i++
	}
	return i
}

func (o *Order) fieldEnd(line []byte, i int) int {
	if o.Tab >= 0 {
		for tab := byte(o.Tab); i < len(line) && line[i] != tab; {
			i++
		}
		return i
	}
	for i = skipBlanks(line, i); i < len(line) && !isBlank(line[i]); {
		i++
	}
	return i
}

func (o *Order) skipFields(line []byte, i, count int) int {
	for ; count > 0 && i < len(line); count-- {
		if i = o.fieldEnd(line, i); o.Tab >= 0 && i < len(line) {
			i++
		}
	}
	return i
}

func (o *Order) extract(key *Key, line []byte) []byte {
	start, end := o.skipFields(line, 0, key.StartField), len(line)
	if key.EndField >= 0 {
		if end = start; key.EndField != key.StartField {
			end = o.skipFields(line, 0, key.EndField)
		}
		if key.EndChar == 0 {
			end = o.fieldEnd(line, end)
		} else if key.EndBlanks {
			end = skipBlanks(line, end)
		}
		end += min(key.EndChar, len(line)-end)
	}
	if key.StartBlanks {
		start = skipBlanks(line, start)
	}
	start += min(key.StartChar, len(line)-start)
	return line[start:max(start, end)]
}

// Bounds returns where in a line a key starts and ends.
func (o *Order) Bounds(key *Key, line []byte) (start, end int) {
	text := o.extract(key, line)
	start = cap(line) - cap(text)
	return start, start + len(text)
}
