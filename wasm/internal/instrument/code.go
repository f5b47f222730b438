package instrument

import "slices"

const (
	typeI32   = 0x7f
	typeEmpty = 0x40

	opUnreachable  = 0x00
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opI32LtS       = 0x48
	opI32Add       = 0x6a
	opI32Sub       = 0x6b
	opI32ShrU      = 0x76
	opRefNull      = 0xd0
	opRefFunc      = 0xd2
	opMisc         = 0xfc
	opVector       = 0xfd
)

const (
	// stride is the most bytes of code that run between two counts.
	stride = 2048
	// grace is how many of them a function may run before its first count. A call weighs more
	// than that, so every recursion counts, while small leaves and early returns go free.
	grace = 64

	maxLocals = 50_000
	// maxComplexity bounds a function's locals times its blocks, by which the compiler's memory grows.
	maxComplexity = 1 << 24
)

// A label is a block that has not ended. Distances are the most bytes run since a count, on any path.
type label struct {
	loop    bool
	bare    bool // a branch to it carries no values
	skipped int  // the distance on the path around the arm of an if
	joined  int  // the distance at the branches to its end
}

func (w *rewriter) codeSection(r *reader) []byte {
	n := r.count(maxItems, "functions")
	if int(n) != len(w.functionTypes) {
		refuse("its functions and their bodies differ in number")
	}
	w.tick = w.count(nil, opI32Const, 1)
	w.safeTick = w.tick
	if w.Interruptible {
		pause := appendUint([]byte{opCall}, w.functions+addedImports+w.bulkFunctions)
		w.safeTick = slices.Concat(w.countDown(nil, opI32Const, 1), pause, []byte{opEnd})
	}
	out := appendUint(make([]byte, 0, r.left()+r.left()/4), n+w.addedFunctions())
	var body []byte
	for _, index := range w.functionTypes {
		body = w.measuredBody(body[:0], r.sized(), w.signatures[index])
		out = appendSized(out, body)
	}
	for i := range w.bulkFunctions {
		out = appendSized(out, w.bulkBody(memoryCopy+byte(i)))
	}
	if w.Interruptible {
		out = appendSized(out, w.pauseBody())
	}
	if w.locals > maxLocals+4*len(r.data) {
		refuse("it has too many local variables")
	}
	return out
}

// count appends code that takes what amount computes off the countdown. It leaves the stack alone.
func (w *rewriter) count(out []byte, amount ...byte) []byte {
	return append(w.refuel(w.countDown(out, amount...)), opEnd)
}

// countDown is the first part of count. It opens a block that runs if the countdown has run out.
func (w *rewriter) countDown(out []byte, amount ...byte) []byte {
	get, set := appendUint([]byte{opGlobalGet}, w.global), appendUint([]byte{opGlobalSet}, w.global)
	for _, code := range [...][]byte{get, amount, {opI32Sub}, set, get, {opI32Const, 0, opI32LtS, opIf, typeEmpty}} {
		out = append(out, code...)
	}
	return out
}

// pauseBody gives the host its turn, and then calls the module's Interrupt if the host wants that.
func (w *rewriter) pauseBody() []byte {
	out := w.refuel([]byte{0})
	out = append(appendUint(append(out, opGlobalGet), w.global), opI32Const, 0, opI32LtS, opIf, typeEmpty)
	out = appendUint(append(appendInt(append(out, opI32Const), InterruptFuel), opGlobalSet), w.global)
	out = w.function(append(out, opCall), &reader{data: appendUint(nil, w.interrupt)})
	return append(out, opEnd, opEnd)
}

// refuel appends code that gives the host its turn.
func (w *rewriter) refuel(out []byte) []byte {
	out = appendUint(append(out, opGlobalGet), w.global)
	out = appendUint(append(out, opCall), w.imports)
	return appendUint(append(out, opGlobalSet), w.global)
}

// countLength counts an instruction whose work grows with its last operand, at one for each 64.
func (w *rewriter) countLength(out []byte) []byte {
	get := appendUint([]byte{opGlobalGet}, w.global+1)
	out = appendUint(append(out, opGlobalSet), w.global+1)
	return append(w.count(out, append(get, opI32Const, 6, opI32ShrU)...), get...)
}

func (w *rewriter) retain(out []byte) []byte { return appendUint(append(out, opCall), w.imports+1) }

// measuredBody rewrites a function. One that makes calls also adds its frame to the depth while it runs.
func (w *rewriter) measuredBody(out, code []byte, typed signature) []byte {
	r := &reader{data: code}
	locals := w.countLocals(r)
	out = append(out, code[:r.at]...)
	if w.Watched {
		out, _ = w.body(out, r, locals, nil)
		return out
	}
	head, instructions := len(out), r.at
	size := w.frameSize(locals+int(typed.params), len(code))
	leave := w.deepen(nil, -size)
	out = append(append(w.deepen(out, size), opBlock), typed.body...)
	out, calls := w.body(out, r, locals, leave)
	if calls {
		return append(append(out, leave...), opEnd)
	}
	r.at = instructions
	out, _ = w.body(out[:head], r, locals, nil)
	return out
}

// frameSize estimates what wazero needs. It gives each value that it spills a slot of its own, so
// a function that is made for it can have a frame of several times its code.
func (w *rewriter) frameSize(locals, codeSize int) int32 {
	const least, most = 48, 1 << 20
	if w.Trusted {
		return int32(min(least+8*locals+codeSize/32, most))
	}
	return int32(min(least+8*locals+2*codeSize, most))
}

func (w *rewriter) deepen(out []byte, by int32) []byte {
	out = appendUint(append(out, opGlobalGet), w.global+2)
	out = appendInt(append(out, opI32Const), by)
	return appendUint(append(out, opI32Add, opGlobalSet), w.global+2)
}

func (w *rewriter) countLocals(r *reader) (locals int) {
	for range r.count(maxLocals, "local variables") {
		locals += int(r.below(maxLocals, "room for local variable"))
		if r.valueType(); locals > maxLocals {
			refuse("a function has more than %d local variables", maxLocals)
		}
	}
	w.locals += locals
	return locals
}

// body appends a function's instructions with their counts, and with leave before each return. It reports whether any is a call.
func (w *rewriter) body(out []byte, r *reader, locals int, leave []byte) (_ []byte, calls bool) {
	blocks := 0
	w.labels = append(w.labels[:0], label{})
	for distance := stride - grace + locals; len(w.labels) > 0; {
		from := r.at
		op := r.byte()
		tick := w.tick
		if op == opCall || op == opCallIndirect {
			distance += grace
			tick = w.safeTick
			calls = true
		}
		if distance++; distance > stride && op != opEnd && op != opElse && op != opLoop && op != opReturn {
			out, distance = append(out, tick...), 0
		}
		switch op {
		case opCall:
			out = w.function(append(out, op), r)
			continue
		case opRefFunc: // wazero keeps each reference that this makes
			out = w.function(append(w.retain(append(out, opI32Const, 4)), opDrop, op), r)
			continue
		case opMisc:
			var replaced bool
			if out, replaced = w.misc(out, r); replaced {
				continue
			}
		case opUnreachable, opBlock, opLoop, opIf, opElse, opEnd, opBr, opBrIf, opBrTable, opReturn:
			distance = w.control(op, r, distance)
			blocks++
		default:
			w.operands(op, r)
		}
		if op == opReturn {
			out = append(out, leave...)
		}
		if op == opBrIf && w.Trusted {
			out = w.branchIf(out, r.data[from+1:r.at])
			continue
		}
		if out = append(out, r.data[from:r.at]...); op == opLoop {
			out, distance = append(out, w.safeTick...), 0
		} else if op == opMemoryGrow && w.Watched {
			out = w.refuel(out)
		}
	}
	if r.left() > 0 {
		refuse("a function goes on after its end")
	} else if int64(locals)*int64(blocks) > maxComplexity {
		refuse("a function is too complex to compile")
	}
	return out, calls
}

// branchIf appends a br_if, as an if around a br where it can. wazero joins a comparison with its branch only in that form.
func (w *rewriter) branchIf(out, operand []byte) []byte {
	depth := (&reader{data: operand}).uint()
	if !w.labels[len(w.labels)-1-int(depth)].bare {
		return append(append(out, opBrIf), operand...)
	}
	return append(appendUint(append(out, opIf, typeEmpty, opBr), depth+1), opEnd)
}

// control follows an instruction that branches or joins, and returns the distance after it.
func (w *rewriter) control(op byte, r *reader, distance int) int {
	top := &w.labels[len(w.labels)-1]
	branch := func() {
		if target := &w.labels[len(w.labels)-1-int(r.below(uint32(len(w.labels)), "label"))]; !target.loop {
			target.joined = max(target.joined, distance)
		}
	}
	switch op {
	case opBlock, opLoop:
		w.blockType(r)
		w.labels = append(w.labels, label{loop: op == opLoop, bare: r.data[r.at-2] == op && r.data[r.at-1] == typeEmpty})
		return distance
	case opIf:
		w.blockType(r)
		w.labels = append(w.labels, label{skipped: distance})
		return distance
	case opElse:
		top.joined, distance, top.skipped = max(top.joined, distance), top.skipped, 0
		return distance
	case opEnd:
		w.labels = w.labels[:len(w.labels)-1]
		return max(distance, top.joined, top.skipped)
	case opBrIf:
		branch()
		return distance
	case opBrTable:
		for range r.count(maxItems, "labels") + 1 {
			branch()
		}
	case opBr:
		branch()
	}
	return 0 // nothing reaches what follows
}

func (w *rewriter) blockType(r *reader) {
	if t := r.byte(); t == typeEmpty || isValueType(t) {
		return
	}
	r.at--
	index := r.below(w.types(), "type")
	if negative := r.data[r.at-1]&0x40 != 0; negative || w.signatures[index].params > maxResults {
		refuse("a block's type is not supported")
	}
}

// misc passes over the operands of an instruction with the prefix 0xfc, and appends what precedes or replaces it.
func (w *rewriter) misc(out []byte, r *reader) (_ []byte, replaced bool) {
	const memoryInit, dataDrop, tableInit, elemDrop, tableCopy, tableGrow, tableSize, tableFill = 8, 9, 12, 13, 14, 15, 16, 17
	switch op := r.byte(); op {
	case 0, 1, 2, 3, 4, 5, 6, 7: // saturating conversions
	case dataDrop, elemDrop, tableSize:
		r.uint()
	case tableGrow:
		r.uint()
		return w.retain(out), false
	case memoryCopy, memoryFill:
		if r.below(1, "memory"); op == memoryCopy {
			r.below(1, "memory")
		}
		return w.callBulk(out, op), true
	case memoryInit, tableInit, tableCopy:
		r.uint()
		fallthrough
	case tableFill:
		r.uint()
		return w.countLength(out), false
	default:
		refuse("the instruction 0xfc 0x%x is not in WebAssembly 2.0", op)
	}
	return out, false
}

// operands passes over those of an instruction that is copied as it is.
func (w *rewriter) operands(op byte, r *reader) {
	const nop, plainSelect, typedSelect, localGet, tableSet, i32Load, i64Store32, memorySize, i32Eqz, i64Extend32, refIsNull = 0x01, 0x1b, 0x1c, 0x20, 0x26, 0x28, 0x3e, 0x3f, 0x45, 0xc4, 0xd1
	switch {
	case op == opGlobalGet, op == opGlobalSet:
		r.below(w.global, "global")
	case op >= localGet && op <= tableSet, op == memorySize, op == opMemoryGrow:
		r.uint()
	case op >= i32Eqz && op <= i64Extend32, op == nop, op == opDrop, op == plainSelect, op == refIsNull:
	case op >= i32Load && op <= i64Store32:
		r.memoryArgument()
	case op == opI32Const:
		r.number(5)
	case op == opI64Const:
		r.number(10)
	case op == opF32Const:
		r.take(4)
	case op == opF64Const:
		r.take(8)
	case op == opCallIndirect:
		r.below(w.types(), "type")
		r.uint()
	case op == typedSelect && r.byte() == 1, op == opRefNull:
		r.valueType()
	case op == opVector:
		r.vectorOperands()
	default:
		refuse("the instruction 0x%x is not in WebAssembly 2.0", op)
	}
}

func (r *reader) memoryArgument() {
	r.below(8, "alignment")
	r.uint()
}

func (r *reader) vectorOperands() {
	const store, constant, shuffle, firstLane, lastLane, load8Lane, store64Lane, load32Zero, load64Zero = 11, 12, 13, 21, 34, 84, 91, 92, 93
	// wazero takes the first byte for the whole number, so a padded one would mean two things.
	op := r.byte()
	switch {
	case op >= 0x80:
		if r.byte() != 1 {
			refuse("a vector instruction is not in WebAssembly 2.0")
		}
	case op <= store, op == load32Zero, op == load64Zero:
		r.memoryArgument()
	case op == constant, op == shuffle:
		r.take(16)
	case op >= firstLane && op <= lastLane:
		r.byte()
	case op >= load8Lane && op <= store64Lane:
		r.memoryArgument()
		r.byte()
	}
}
