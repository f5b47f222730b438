package tighten

// size returns the bytes that an instruction now takes.
func (in *instruction) size() int {
	const short, farJump, farBranch = 2, 5, 6
	switch {
	case in.role == trapJump, in.role == jump && in.isFar:
		return farJump
	case in.role == trapBranch, in.role == branch && in.isFar:
		return farBranch
	case in.role == jump, in.role == branch:
		return short
	}
	return len(in.code)
}

// place gives each instruction its offset, with the shortest jumps that reach.
func (f *function) place() {
	for grown := true; grown; {
		offset := len(f.code)
		for place := range f.order {
			in := f.at(place)
			in.offset = offset
			offset += in.size()
		}
		grown = false
		for place := range f.order {
			in := f.at(place)
			if (in.role == jump || in.role == branch) && !in.isFar && f.distance(in) != int(int8(f.distance(in))) {
				in.isFar = true
				grown = true
			}
		}
	}
}

func (f *function) distance(in *instruction) int {
	target := &f.instructions[in.target]
	if target.role == dropped {
		refuse("a jump leads to an instruction that was dropped")
	}
	return target.offset - (in.offset + in.size())
}

// write appends the function to the program.
func (f *function) write() {
	f.place()
	for place := range f.order {
		in := f.at(place)
		f.code = f.encode(f.code, in)
		switch in.role {
		case call:
			f.toFunctions = append(f.toFunctions, reference{len(f.code), in.target})
		case trapJump, trapBranch:
			f.toTraps = append(f.toTraps, reference{len(f.code), in.target})
		case jump, branch, tableAddress:
			if in.isFar || in.role == tableAddress {
				f.link(len(f.code), len(f.code)+f.distance(in))
			}
		}
	}
}

// encode leaves 32-bit displacements to be filled in.
func (f *function) encode(out []byte, in *instruction) []byte {
	switch {
	case in.role == trapJump, in.role == jump && in.isFar:
		return append(out, opJump, 0, 0, 0, 0)
	case in.role == trapBranch, in.role == branch && in.isFar:
		return append(out, opEscape, opBranch&0xff|in.condition, 0, 0, 0, 0)
	case in.role == jump:
		return append(out, opShortJump, byte(f.distance(in)))
	case in.role == branch:
		return append(out, opShortBranch|in.condition, byte(f.distance(in)))
	case in.role == table:
		for _, entry := range in.entries {
			out = le.AppendUint64(out, uint64(f.instructions[entry].offset-in.offset))
		}
		return out
	}
	return append(out, in.code...)
}
