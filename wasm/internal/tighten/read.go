package tighten

import (
	"bytes"
	"slices"
)

type role uint8

const (
	plain        role = iota // it means the same wherever it stands
	last                     // plain, and nothing follows from it
	call                     // of the function that started at target
	jump                     // to the instruction with the index target
	branch                   // the same, on a condition
	trapJump                 // to the trap with the number target
	trapBranch               // the same, on a condition
	tableAddress             // it loads the address of the table with the index target
	table                    // no instruction, but distances from itself to instructions
	dropped
)

type instruction struct {
	encoding
	role      role
	condition byte
	isTarget  bool // a jump, a branch or a table leads to it
	isFar     bool // its displacement needs 32 bits
	offset    int  // in the old function until that has been read, and then in the new
	target    int
	entries   []int // of a table: indexes of instructions
	code      []byte
}

// A function is rewritten in three steps: read, straighten and write. Its first instruction is its entry.
type function struct {
	*program
	instructions []instruction // in their old order, so their indexes never change
	order        []int         // the new one
}

func displacement(in *instruction) int {
	return in.offset + len(in.code) + int(int32(le.Uint32(in.code[len(in.code)-4:])))
}

// read decodes a function that started at base. Targets are offsets until it ends.
func (f *function) read(code []byte, base int) {
	f.instructions = f.instructions[:0]
	tableAt, tableSize := -1, 0
	for at := 0; !f.hasEnded(code[at:]); {
		in := instruction{offset: at}
		if at == tableAt {
			readTable(&in, code[at:], tableSize)
		} else {
			f.readInstruction(&in, code[at:], base)
		}
		if in.role == tableAddress {
			tableAt, tableSize = in.target, f.sizeOfTable()
		}
		f.instructions = append(f.instructions, in)
		at += len(in.code)
	}
	for i := range f.instructions {
		in := &f.instructions[i]
		if in.role == jump || in.role == branch || in.role == tableAddress {
			in.target = f.indexAt(in.target)
			if isTable := f.instructions[in.target].role == table; isTable != (in.role == tableAddress) {
				refuse("code and data are confused")
			}
		}
		for j, offset := range in.entries {
			in.entries[j] = f.indexAt(offset)
		}
	}
}

// hasEnded reports whether only padding is left.
func (f *function) hasEnded(rest []byte) bool {
	const mostPadding = 15
	if len(rest) > mostPadding || len(bytes.Trim(rest, "\x00")) > 0 {
		return false
	}
	if len(f.instructions) == 0 || !f.instructions[len(f.instructions)-1].ends() {
		refuse("a function runs past its end")
	}
	return true
}

// ends reports whether the next instruction is never reached from this one.
func (in *instruction) ends() bool {
	return in.role == last || in.role == jump || in.role == trapJump || in.role == table
}

func (f *function) indexAt(offset int) int {
	i, found := slices.BinarySearchFunc(f.instructions, offset, func(in instruction, offset int) int { return in.offset - offset })
	if !found {
		refuse("a jump leads to no instruction")
	}
	return i
}

func (f *function) readInstruction(in *instruction, code []byte, base int) {
	in.encoding = decode(code)
	in.code = code[:in.length]
	switch op := in.opcode; {
	case op == opStore && in.wide && in.reg == rsp && !in.direct && isTrap(code):
		in.code = code[:trapLength(code)]
		in.role = trapJump
		in.target = f.trapNumber(in.code)
	case op == opCall:
		in.role = call
		in.target = base + displacement(in)
	case op == opJump:
		in.role = jump
		in.target = displacement(in)
	case op&^0xf == opBranch:
		in.role = branch
		in.condition = byte(op & 0xf)
		in.target = displacement(in)
	case op == opAddress && in.relative:
		in.role = tableAddress
		in.target = displacement(in)
	case in.relative:
		refuse("a function has constants beside its code")
	case op == opReturn, op == opUndefined, op == opIndirect && in.reg == kindJump:
		in.role = last
	}
}

func isTrap(code []byte) bool { return trapLength(code) > 0 }

// trapLength measures code that saves the stack pointers, an exit code and its own address through one register,
// and returns to Go. It returns 0 for any other.
func trapLength(code []byte) (length int) {
	const ownAddress = "\x48\x8d\x2d\xf9\xff\xff\xff" // lea rbp, [rip - 7]
	for _, opcode := range [...]uint16{opStore, opStore, opConstant + rbp, opStore, opAddress, opStore, opLoad, opLoad, opReturn} {
		e := decode(code[length:])
		if e.opcode != opcode || e.relative && !bytes.HasPrefix(code[length:], []byte(ownAddress)) {
			return 0
		}
		length += int(e.length)
	}
	return length
}

// sizeOfTable finds the constant that the index of a table has just been limited to.
func (f *function) sizeOfTable() int {
	const reach, opXorTo, opXorFrom = 12, 0x31, 0x33
	limit := -1 // the register that holds it
	for _, in := range slices.Backward(f.instructions[max(len(f.instructions)-reach, 0):]) {
		switch {
		case limit < 0 && in.opcode == opMoveIfAbove && in.direct:
			limit = int(in.rm)
		case int(in.rm) != limit:
		case in.opcode&^7 == opConstant && !in.wide:
			return int(le.Uint32(in.code[len(in.code)-4:])) + 1
		case (in.opcode == opXorTo || in.opcode == opXorFrom) && in.direct && in.reg == in.rm:
			return 1
		}
	}
	refuse("the size of a table is not known")
	return 0
}

const entrySize = 8

func readTable(in *instruction, code []byte, size int) {
	if size > len(code)/entrySize {
		refuse("a table is cut short")
	}
	in.role = table
	in.code = code[:size*entrySize]
	for entry := range slices.Chunk(in.code, entrySize) {
		in.entries = append(in.entries, in.offset+int(int64(le.Uint64(entry))))
	}
}
