package tighten

import "slices"

// Conditions. Flipping the lowest bit gives the opposite one.
const above, greaterOrEqual = 0x7, 0xd

// straighten chooses the new order, and drops the instructions that it leaves without a purpose.
func (f *function) straighten() {
	f.markTargets()
	f.moveRarePathsAside()
	f.skipChainsOfJumps()
	f.markTargets()
	f.dropUnreachableJumps()
	f.dropJumpsToNext()
	f.invertBranchesOverJumps()
	f.dropJumpsToNext()
	f.shortenChecks()
	f.dropNeedlessExtensions()
}

// at returns the instruction at a place in the new order.
func (f *function) at(place int) *instruction { return &f.instructions[f.order[place]] }

func (f *function) markTargets() {
	for i := range f.instructions {
		f.instructions[i].isTarget = i == 0
	}
	for i := range f.instructions {
		in := &f.instructions[i]
		if in.role == jump || in.role == branch {
			f.instructions[in.target].isTarget = true
		}
		for _, entry := range in.entries {
			f.instructions[entry].isTarget = true
		}
	}
}

// moveRarePathsAside puts what grows the stack, and what a countdown does when it has run out, at the function's end.
func (f *function) moveRarePathsAside() {
	var rare []int
	f.order = f.order[:0]
	for i := 0; i < len(f.instructions); i++ {
		f.order = append(f.order, i)
		if !f.skipsRarePath(i) {
			continue
		}
		in := &f.instructions[i]
		first, usual := i+1, in.target
		for j := first; j < usual; j++ {
			rare = append(rare, j)
		}
		in.condition ^= 1
		in.target = first
		i = usual - 1
	}
	f.order = append(f.order, rare...)
}

// skipsRarePath reports whether an instruction branches over such a path. Any path that nothing runs
// out of could be moved, so a wrong guess costs only time.
func (f *function) skipsRarePath(i int) bool {
	const longestPath = 48
	in := &f.instructions[i]
	if in.role != branch || i < 3 || in.target <= i+1 || in.target > i+longestPath || !f.instructions[in.target-1].ends() {
		return false
	}
	comparison := &f.instructions[i-1]
	checksStack := in.condition == above && comparison.opcode == opCompareFrom && comparison.reg == rsp
	counts := in.condition == greaterOrEqual && comparison.isArithmetic(kindCompare) &&
		f.instructions[i-2].opcode == opStore && f.instructions[i-3].isArithmetic(kindSubtract)
	return checksStack || counts
}

func (f *function) skipChainsOfJumps() {
	destination := func(target int) int {
		const mostHops = 16 // a chain may be a loop
		for hops := 0; hops < mostHops && f.instructions[target].role == jump; hops++ {
			target = f.instructions[target].target
		}
		return target
	}
	for i := range f.instructions {
		in := &f.instructions[i]
		if in.role == jump || in.role == branch {
			in.target = destination(in.target)
		}
		for j, entry := range in.entries {
			in.entries[j] = destination(entry)
		}
	}
}

// compact takes the dropped instructions out of the order. None is a target.
func (f *function) compact() {
	f.order = slices.DeleteFunc(f.order, func(i int) bool { return f.instructions[i].role == dropped })
}

func (f *function) dropUnreachableJumps() {
	reached := true
	for place := range f.order {
		in := f.at(place)
		reached = reached || in.isTarget
		if !reached && in.role == jump {
			in.role = dropped
			continue
		}
		reached = !in.ends()
	}
	f.compact()
}

func (f *function) dropJumpsToNext() {
	for place := range len(f.order) - 1 {
		if in := f.at(place); in.role == jump && !in.isTarget && in.target == f.order[place+1] {
			in.role = dropped
		}
	}
	f.compact()
	f.markTargets()
}

func (f *function) invertBranchesOverJumps() {
	for place := range len(f.order) - 2 {
		in, skipped := f.at(place), f.at(place+1)
		if in.role != branch || in.target != f.order[place+2] || skipped.isTarget {
			continue
		}
		if skipped.role == trapJump {
			in.role = trapBranch
		} else if skipped.role != jump {
			continue
		}
		in.condition ^= 1
		in.target = skipped.target
		skipped.role = dropped
	}
	f.compact()
}

// shortenChecks works on the comparisons that lead to traps. wazero writes a check as
//
//	mov end, address; add end, size; mov copy, context; cmp length, end; jb trap
//
// where only the trap reads the copy. The first two become one lea, as the comparison sets all flags anew,
// and the third gives way to a trap that reads the context itself.
func (f *function) shortenChecks() {
	for place := 4; place < len(f.order); place++ {
		check, comparison := f.at(place), f.at(place-1)
		comparesRegisters := (comparison.opcode == opCompareTo || comparison.opcode == opCompareFrom) && comparison.direct
		if check.role != trapBranch || check.isTarget || comparison.isTarget || !comparesRegisters {
			continue
		}
		before := place - 2
		if f.readContextDirectly(check, comparison, f.at(before)) {
			before--
		}
		joinAddition(f.at(before-1), f.at(before))
	}
	f.compact()
}

func (f *function) readContextDirectly(check, comparison, copying *instruction) bool {
	to, from, ok := copying.copies()
	trap := f.traps[check.target]
	if !ok || copying.role != plain || copying.isTarget || to != decode(trap).rm || to == comparison.reg || to == comparison.rm {
		return false
	}
	// These two take other bytes as the base of an address, and the trap itself changes rbp.
	if from&7 == rsp || from == rbp {
		return false
	}
	check.target = f.trapNumber(withBase(trap, from))
	copying.role = dropped
	return true
}

// withBase returns a trap that finds the context in another register.
func withBase(trap []byte, base uint8) (out []byte) {
	const rex, noIndex = 0x40, 0x24
	for len(trap) > 0 {
		e := decode(trap)
		code := trap[:e.length]
		trap = trap[e.length:]
		if e.opcode != opStore && e.opcode != opLoad {
			out = append(out, code...)
			continue
		}
		prefix := byte(rex)
		if code[0]&0xf0 == rex {
			prefix = code[0]
			code = code[1:]
		}
		modRM, offset := code[1], code[2:]
		if modRM&7 == rsp && offset[0] == noIndex {
			offset = offset[1:]
		}
		if len(offset) == 0 { // not every base can do without one
			modRM |= 0x40
			offset = []byte{0}
		}
		out = append(append(out, prefix&^1|base>>3, code[0], modRM&^7|base&7), offset...)
	}
	return out
}

func joinAddition(copying, addition *instruction) {
	to, from, ok := copying.copies()
	if !ok || copying.role != plain || addition.role != plain || addition.isTarget {
		return
	}
	if addition.isArithmetic(kindAdd) && addition.wide && addition.rm == to {
		copying.code = sum(to, from, immediateOf(addition))
		copying.encoding = decode(copying.code)
		addition.role = dropped
	}
}

// dropNeedlessExtensions drops each clearing of a register's high half that follows a write of its low half, which has cleared it.
func (f *function) dropNeedlessExtensions() {
	for place := 1; place < len(f.order); place++ {
		in, before := f.at(place), f.at(place-1)
		extends := in.role == plain && in.opcode == opLoad && in.direct && !in.wide && !in.prefixed && in.reg == in.rm
		if extends && !in.isTarget && before.role == plain && before.writesLowHalf(in.reg) {
			in.role = dropped
		}
	}
	f.compact()
}
