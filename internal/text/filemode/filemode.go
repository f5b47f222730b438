// Package filemode reads and writes file permissions in the notations of chmod and ls.
package filemode

import (
	"io/fs"
	"strconv"
	"strings"
)

// A Change is a parsed mode such as 644 or u+x,go-w. It works on the twelve bits that chmod numbers.
type Change []action

type action struct {
	op       byte
	who      uint32 // 0 if the umask decides
	bits     uint32
	ifSearch bool // X
	copies   byte // u, g or o
	keepsIDs bool // a folder keeps the set-id bits that are not named
}

// Parse reads a mode.
func Parse(text string) (change Change, ok bool) {
	if bits, err := strconv.ParseUint(text, 8, 12); err == nil {
		return Change{{op: '=', who: 0o7777, bits: uint32(bits), keepsIDs: len(text) < 5}}, true
	}
	for clause := range strings.SplitSeq(text, ",") {
		rest := strings.TrimLeft(clause, "ugoa")
		var who uint32
		for _, letter := range clause[:len(clause)-len(rest)] {
			who |= [...]uint32{0o4700, 0o2070, 0o1007, 0o7777}[strings.IndexRune("ugoa", letter)]
		}
		for first := true; first || rest != ""; first = false {
			if rest == "" || strings.IndexByte("+-=", rest[0]) < 0 {
				return nil, false
			}
			a := action{op: rest[0], who: who, keepsIDs: true}
			if bits, err := strconv.ParseUint(rest[1:], 8, 12); err == nil && who == 0 {
				a.who, a.bits, a.keepsIDs, rest = 0o7777, uint32(bits), false, ""
			} else if rest = rest[1:]; rest != "" && strings.IndexByte("ugo", rest[0]) >= 0 {
				a.copies, rest = rest[0], rest[1:]
			}
			for ; a.copies == 0 && rest != "" && strings.IndexByte("rwxstX", rest[0]) >= 0; rest = rest[1:] {
				a.bits |= [...]uint32{0o444, 0o222, 0o111, 0o6000, 0o1000, 0}[strings.IndexByte("rwxstX", rest[0])]
				a.ifSearch = a.ifSearch || rest[0] == 'X'
			}
			change = append(change, a)
		}
	}
	return change, true
}

// Apply returns mode after the change.
func (c Change) Apply(mode uint32, isDir bool, umask uint32) uint32 {
	for _, a := range c {
		bits, affected := a.bits, a.who
		if a.copies != 0 {
			bits = mode >> (3 * strings.IndexByte("ogu", a.copies)) & 7 * 0o111
		}
		if a.ifSearch && (isDir || mode&0o111 != 0) {
			bits |= 0o111
		}
		if affected == 0 {
			affected, bits = 0o7777, bits&^umask
		}
		if isDir && a.keepsIDs {
			affected &^= 0o6000 &^ bits
		}
		switch bits &= affected; a.op {
		case '+':
			mode |= bits
		case '-':
			mode &^= bits
		default:
			mode = mode&^affected | bits
		}
	}
	return mode
}

// TypeLetter returns the first letter of a line of ls -l.
func TypeLetter(m fs.FileMode) byte {
	switch {
	case m.IsDir():
		return 'd'
	case m&(fs.ModeSymlink|fs.ModeIrregular) != 0:
		return 'l'
	case m&fs.ModeNamedPipe != 0:
		return 'p'
	case m&fs.ModeSocket != 0:
		return 's'
	case m&fs.ModeCharDevice != 0:
		return 'c'
	case m&fs.ModeDevice != 0:
		return 'b'
	}
	return '-'
}

// String returns a mode as ls -l shows it.
func String(m fs.FileMode) string {
	text := []byte(m.Perm().String())
	text[0] = TypeLetter(m)
	for i, special := range [...]fs.FileMode{fs.ModeSetuid, fs.ModeSetgid, fs.ModeSticky} {
		if at := 3 * (i + 1); m&special != 0 && text[at] == 'x' {
			text[at] = "sst"[i]
		} else if m&special != 0 {
			text[at] = "SST"[i]
		}
	}
	return string(text)
}
