// Package tighten lays out anew the machine code that wazero has made for amd64, which then runs about half again as fast.
//
// wazero puts the 39 bytes that report a trap after every check of an address, so each access to memory jumps over
// them, and they are most of the code. Here equal ones are shared and other rare paths are moved aside, so that the
// usual way is straight. No check is removed, and no register but a check's own temporary gets another value.
//
// That rests on how one version of wazero writes its code and its cache. Any other version, and any instruction that
// is not known here, gives an error, and the caller keeps the code as it was.
package tighten

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
)

// header starts a file of the version of wazero whose code this package knows.
const header = "WAZEVO\x07v1.12.0"

// trailer ends such a file if it has neither a source map nor handlers of exceptions.
const trailer = "\x00\x00\x00\x00\x00"

// ErrOtherVersion is the error for a file that another version of wazero has written.
var ErrOtherVersion = errors.New("the machine code is not of wazero " + header[len("WAZEVO\x07"):])

// A refusal is the panic that gives up on the code.
type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

var le = binary.LittleEndian

// CacheFile returns a file of wazero's cache, which it has just written on amd64, with its code tightened.
func CacheFile(file []byte) (_ []byte, err error) {
	defer func() {
		if r := recover(); r != nil {
			refused, ok := r.(refusal)
			if !ok {
				panic(r)
			}
			err = refused.error
		}
	}()
	rest, ok := bytes.CutPrefix(file, []byte(header))
	if !ok || !bytes.HasSuffix(rest, []byte(trailer)) {
		return nil, ErrOtherVersion
	}
	starts := make([]int, le.Uint32(rest))
	rest = rest[4:]
	for i := range starts {
		starts[i] = int(le.Uint64(rest))
		rest = rest[8:]
	}
	code := rest[8 : len(rest)-crc32.Size-len(trailer)]
	if uint64(len(code)) != le.Uint64(rest) {
		return nil, ErrOtherVersion
	}

	code, starts = tighten(code, starts)

	out := le.AppendUint32([]byte(header), uint32(len(starts)))
	for _, start := range starts {
		out = le.AppendUint64(out, uint64(start))
	}
	out = append(le.AppendUint64(out, uint64(len(code))), code...)
	out = le.AppendUint32(out, crc32.Checksum(code, crc32.MakeTable(crc32.Castagnoli)))
	return append(out, trailer...), nil
}

// A program is the new code, as its functions are added.
type program struct {
	code        []byte
	trapNumbers map[string]int
	traps       [][]byte    // each ends the call of the module, from wherever it stands
	toFunctions []reference // by their old starts
	toTraps     []reference // by their numbers
}

// A reference is a 32-bit displacement that ends at an offset, and is filled in last.
type reference struct{ end, target int }

func tighten(old []byte, oldStarts []int) (code []byte, starts []int) {
	const alignment = 16
	p := &program{code: make([]byte, 0, len(old)/2), trapNumbers: map[string]int{}}
	f := &function{program: p}
	for i, start := range oldStarts {
		end := len(old)
		if i+1 < len(oldStarts) {
			end = oldStarts[i+1]
		}
		for len(p.code)%alignment != 0 {
			p.code = append(p.code, opBreak)
		}
		starts = append(starts, len(p.code))
		f.read(old[start:end], start)
		f.straighten()
		f.write()
	}
	trapStarts := make([]int, len(p.traps))
	for i, trap := range p.traps {
		trapStarts[i] = len(p.code)
		p.code = append(p.code, trap...)
	}
	for _, call := range p.toFunctions {
		i, found := slices.BinarySearch(oldStarts, call.target)
		if !found {
			refuse("a call leads into the middle of a function")
		}
		p.link(call.end, starts[i])
	}
	for _, jump := range p.toTraps {
		p.link(jump.end, trapStarts[jump.target])
	}
	return p.code, starts
}

func (p *program) link(end, target int) { le.PutUint32(p.code[end-4:], uint32(target-end)) }

func (p *program) trapNumber(code []byte) int {
	number, known := p.trapNumbers[string(code)]
	if !known {
		number = len(p.traps)
		p.trapNumbers[string(code)] = number
		p.traps = append(p.traps, code)
	}
	return number
}
