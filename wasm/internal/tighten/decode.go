package tighten

// Opcodes. Those of two bytes have the escape in their high byte.
const (
	opCompareTo   = 0x39
	opCompareFrom = 0x3b
	opImmediate32 = 0x81 // arithmetic, of the kind in the reg field
	opImmediate8  = 0x83
	opStore       = 0x89
	opLoad        = 0x8b
	opAddress     = 0x8d
	opConstant    = 0xb8 // plus a register
	opReturn      = 0xc3
	opBreak       = 0xcc
	opCall        = 0xe8
	opJump        = 0xe9
	opShortJump   = 0xeb
	opShortBranch = 0x70 // plus a condition
	opIndirect    = 0xff
	opEscape      = 0x0f
	opUndefined   = 0x0f0b
	opMoveIfAbove = 0x0f43 // or equal
	opBranch      = 0x0f80 // plus a condition
)

// Values of the reg field, where it extends the opcode.
const (
	kindAdd, kindSubtract, kindCompare = 0, 5, 7
	kindJump                           = 4
)

const rsp, rbp = 4, 5

// An encoding is what is needed of an instruction to measure it, and to recognise a few.
type encoding struct {
	length   uint8
	reg, rm  uint8 // registers, or for a place in memory its base
	opcode   uint16
	wide     bool // its operands have 64 bits
	direct   bool // rm is a register, not a place in memory
	relative bool // the place is relative to the instruction's end
	prefixed bool
}

// decode reads one of the instructions that wazero uses.
func decode(code []byte) (e encoding) {
	at := 0
	next := func() byte {
		if at == len(code) {
			refuse("an instruction is cut short")
		}
		at++
		return code[at-1]
	}
	first := next()
	fullImmediate := 4
	for ; first == 0x66 || first == 0xf2 || first == 0xf3; first = next() {
		e.prefixed = true
		if first == 0x66 {
			fullImmediate = 2
		}
	}
	var rex byte
	if first&0xf0 == 0x40 {
		rex = first
		first = next()
	}
	e.wide = rex&8 != 0
	e.opcode = uint16(first)
	if first == opEscape {
		e.opcode = opEscape<<8 | uint16(next())
		if e.opcode == 0x0f38 || e.opcode == 0x0f3a {
			next()
		}
	}
	hasOperand, immediate := shapeOf(e.opcode, fullImmediate, e.wide)
	e.rm = first&7 | rex&1<<3
	if hasOperand {
		modRM := next()
		mode, base := modRM>>6, modRM&7
		e.reg = modRM>>3&7 | rex&4<<1
		e.direct = mode == 3
		e.relative = mode == 0 && base == rbp
		if !e.direct && base == rsp {
			base = next() & 7
		}
		e.rm = base | rex&1<<3
		switch {
		case mode == 1:
			at++
		case mode == 2, mode == 0 && base == rbp:
			at += 4
		}
		if e.opcode == 0xf7 && e.reg&7 == 0 { // test, alone in its group
			immediate = fullImmediate
		}
	}
	if at+immediate > len(code) {
		refuse("an instruction is cut short")
	}
	e.length = uint8(at + immediate)
	return e
}

// shapeOf says whether an opcode is followed by a ModRM byte, and by how many bytes of an immediate.
func shapeOf(op uint16, fullImmediate int, wide bool) (hasOperand bool, immediate int) {
	switch {
	case op < 0x40 && op&7 < 4, op == 0x63, op >= 0x84 && op <= opLoad, op == opAddress, op == 0xd3, op == 0xf7, op == opIndirect:
		return true, 0
	case op >= 0x50 && op <= 0x5f, op == 0x99, op == opReturn, op == opUndefined:
		return false, 0
	case op == 0x6b, op == opImmediate8, op == 0xc1:
		return true, 1
	case op == 0x69, op == opImmediate32, op == 0xc7:
		return true, fullImmediate
	case op&^7 == opConstant && wide:
		return false, 8
	case op&^7 == opConstant:
		return false, fullImmediate
	case op == opCall, op == opJump, op&^0xf == opBranch:
		return false, 4
	case op == 0x0f3a, op >= 0x0f70 && op <= 0x0f73, op == 0x0fc2, op >= 0x0fc4 && op <= 0x0fc6:
		return true, 1
	case op >= 0x0f10 && op <= 0x0f17, op >= 0x0f28 && op <= 0x0f2f, op == 0x0f38, op >= 0x0f40 && op <= 0x0f76, op == 0x0f7e, op == 0x0f7f:
		return true, 0
	case op >= 0x0f90 && op <= 0x0f9f, op == 0x0faf, op >= 0x0fb6 && op <= 0x0fb8, op >= 0x0fbc && op <= 0x0fbf, op >= 0x0fd1 && op <= 0x0ffe:
		return true, 0
	}
	refuse("the opcode %#x is not known", op)
	return false, 0
}

// immediateOf returns the constant of an arithmetic instruction.
func immediateOf(in *instruction) int32 {
	if in.opcode == opImmediate8 {
		return int32(int8(in.code[len(in.code)-1]))
	}
	return int32(le.Uint32(in.code[len(in.code)-4:]))
}

// isArithmetic reports whether the instruction combines a register with a constant in that way.
func (e encoding) isArithmetic(kind uint8) bool {
	return (e.opcode == opImmediate8 || e.opcode == opImmediate32) && e.reg == kind && e.direct && !e.prefixed
}

// writesLowHalf reports whether the instruction is one of the usual ones that give a register a 32-bit result.
func (e encoding) writesLowHalf(register uint8) bool {
	const opAddTo = 0x01
	switch {
	case e.wide, e.prefixed:
		return false
	case e.opcode == opLoad:
		return e.reg == register
	case e.opcode == opAddTo && e.direct, e.isArithmetic(kindAdd), e.opcode&^7 == opConstant:
		return e.rm == register
	}
	return false
}

// copies reports whether the instruction copies one whole register to another.
func (e encoding) copies() (to, from uint8, ok bool) {
	ok = e.direct && e.wide && !e.prefixed
	if e.opcode == opLoad {
		return e.reg, e.rm, ok
	}
	return e.rm, e.reg, ok && e.opcode == opStore
}

// sum encodes "lea to, [from + amount]".
func sum(to, from uint8, amount int32) []byte {
	const rexWide, shortMode, longMode, noIndex = 0x48, 0x40, 0x80, 0x24
	short := amount == int32(int8(amount))
	mode := byte(longMode)
	if short {
		mode = shortMode
	}
	code := []byte{rexWide | to>>3<<2 | from>>3, opAddress, mode | to&7<<3 | from&7}
	if from&7 == rsp {
		code = append(code, noIndex)
	}
	if short {
		return append(code, byte(amount))
	}
	return le.AppendUint32(code, uint32(amount))
}
