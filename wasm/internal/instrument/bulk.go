package instrument

import "slices"

// One memory.copy or memory.fill can take a fifth of a second, so each becomes a call of a function
// that works, and counts, a piece at a time. A module that has code and a memory gains these two.

const (
	memoryCopy, memoryFill = 10, 11

	// bulkPiece is 1 MiB as an operand: what uses up a whole countdown.
	bulkPiece = "\x80\x80\xc0\x00"
)

func (w *rewriter) callBulk(out []byte, op byte) []byte {
	return appendUint(append(out, opCall), w.functions+addedImports+uint32(op-memoryCopy))
}

// bulkBody takes the instruction's three operands as its parameters.
func (w *rewriter) bulkBody(op byte) []byte {
	const get, set, tee, opSelect, lessOrEqual, add = 0x20, 0x21, 0x22, 0x1b, 0x4d, 0x6a
	const target, source, left, piece = 0, 1, 2, 3
	advance := func(local byte) []byte { return []byte{get, local, get, piece, add, set, local} }
	limit := append([]byte{opI32Const}, bulkPiece...)
	work := slices.Concat([]byte{get, target, get, source, get, piece, opMisc, memoryFill, 0}, advance(target))
	if op == memoryCopy { // from the end if the target is higher, in case the two overlap
		work = slices.Concat([]byte{get, target, get, source, lessOrEqual, opIf, typeEmpty},
			[]byte{get, target, get, source, get, piece, opMisc, memoryCopy, 0, 0}, advance(target), advance(source),
			[]byte{opElse, get, target, get, left, add, get, source, get, left, add, get, piece, opMisc, memoryCopy, 0, 0, opEnd})
	}
	return slices.Concat([]byte{1, 1, typeI32, opLoop, typeEmpty, get, left},
		[]byte{get, left}, limit, []byte{get, left}, limit, []byte{lessOrEqual, opSelect, tee, piece, opI32Sub, set, left},
		w.count(nil, get, piece, opI32Const, 6, opI32ShrU), work,
		[]byte{get, left, opBrIf, 0, opEnd, opEnd})
}
