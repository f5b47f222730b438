package regex

import "slices"

// A program is a nondeterministic automaton.
type program struct {
	code   []instruction
	start  int32
	slots  int // two for each group, and one for each loop that may take nothing
	splits int
	called map[int32]int32 // where the code starts of each group that is run as a subroutine
}

type instruction struct {
	kind        kind
	runs        bool // it is the split of a greedy loop of one character
	fold, calls bool
	next, alt   int32 // a split prefers next; a look's or a back-reference's own code is at alt
	n           int32 // a character, slot, assertion, look, group, or a split's number
	least, most uint8 // how many bytes back a look-behind begins
	class       *class
}

func (in *instruction) takes(r rune) bool {
	if in.kind == kindChar {
		return in.n == r
	}
	return in.class.has(r)
}

// takesASCII is takes made small enough to be inlined.
func (in *instruction) takesASCII(c byte) bool {
	return in.kind == kindChar && in.n == rune(c) || in.kind == kindClass && in.class.ascii[c&0x7f]
}

const maxInstructions = 4 << 20

type assembler struct {
	program
	re       *Regexp
	backward bool
}

func (re *Regexp) compile(backward bool) program {
	a := assembler{re: re, backward: backward, program: program{slots: 2 * len(re.names)}}
	a.start = a.node(re.tree, a.emit(instruction{kind: kindMatch}))
	for _, number := range re.calls {
		if a.called == nil {
			a.called = map[int32]int32{}
		}
		if _, done := a.called[int32(number)]; !done {
			a.called[int32(number)] = a.node(re.groups[number], a.emit(instruction{kind: kindMatch}))
		}
	}
	return a.program
}

func (a *assembler) emit(in instruction) int32 {
	if a.re.reserve(64); len(a.code) == maxInstructions {
		panic(Error("Regular expression too big"))
	}
	a.code = append(a.code, in)
	return int32(len(a.code) - 1)
}

func (a *assembler) split(next, alt int32, lazy bool) int32 {
	if a.splits++; lazy {
		next, alt = alt, next
	}
	return a.emit(instruction{kind: kindSplit, next: next, alt: alt, n: int32(a.splits - 1)})
}

// node returns the start of code that matches n and goes on at next.
func (a *assembler) node(n *node, next int32) int32 {
	a.re.m.Call()
	defer a.re.m.Return()
	switch n.kind {
	case kindChar:
		return a.emit(instruction{kind: kindChar, n: n.char, next: next})
	case kindConcat:
		for i := range n.subs {
			if !a.backward {
				i = len(n.subs) - 1 - i
			}
			next = a.node(n.subs[i], next)
		}
		return next
	case kindAlternate:
		start := int32(-1)
		for _, sub := range slices.Backward(n.subs) {
			if branch := a.node(sub, next); start < 0 {
				start = branch
			} else {
				start = a.split(branch, start, false)
			}
		}
		if start < 0 {
			return a.emit(instruction{kind: kindClass, class: &class{}})
		}
		return start
	case kindGroup:
		end := a.emit(instruction{kind: kindSave, n: int32(2*n.n + 1), next: next})
		return a.emit(instruction{kind: kindSave, n: int32(2 * n.n), next: a.node(n.subs[0], end)})
	case kindRepeat:
		return a.repeat(n, next)
	case kindLook:
		return a.look(n, next)
	case kindBackref: // the DFA takes alt, which allows any text
		anything := &class{negated: true, bytes: true}
		for r := range anything.ascii {
			anything.ascii[r] = r != '\n' || !a.re.Lines
		}
		loose := a.repeat(&node{max: -1, subs: []*node{{kind: kindClass, class: anything}}}, next)
		return a.emit(instruction{kind: kindBackref, n: int32(n.n), fold: n.lazy, calls: n.calls, next: next, alt: loose})
	}
	return a.emit(instruction{kind: n.kind, n: int32(n.n), class: n.class, next: next})
}

// look compiles the inner pattern to end in a match of its own, whose next leads the DFA on.
func (a *assembler) look(n *node, next int32) int32 {
	inner := a.node(n.subs[0], a.emit(instruction{kind: kindMatch, n: 1, next: next}))
	look := instruction{kind: kindLook, n: int32(n.n), next: next, alt: inner}
	if n.n == lookBehind || n.n == lookBehindNot {
		least, most := n.subs[0].size()
		look.least, look.most = uint8(min(least, most)), uint8(most)
	}
	return a.emit(look)
}

func (a *assembler) repeat(n *node, next int32) int32 {
	sub, start := n.subs[0], next
	if n.max < 0 {
		start = a.split(0, 0, false)
		var body int32
		if sub.kind == kindChar || sub.kind == kindClass {
			body = a.node(sub, start)
			a.code[start].runs = !n.lazy
		} else {
			slot := int32(a.slots)
			a.slots++
			body = a.node(sub, a.emit(instruction{kind: kindProgress, n: slot, next: start, alt: next}))
			body = a.emit(instruction{kind: kindSave, n: slot, next: body})
		}
		if a.code[start].next, a.code[start].alt = body, next; n.lazy {
			a.code[start].next, a.code[start].alt = next, body
		}
	}
	for range n.max - n.min {
		start = a.split(a.node(sub, start), next, n.lazy)
	}
	for range n.min {
		start = a.node(sub, start)
	}
	return start
}

// A walker follows the instructions that take no character.
type walker struct {
	program      *program
	ordered      bool // paths that are less preferred than a match are dropped
	seen         []uint32
	round        uint32
	stack, chars []int32
}

// closure returns the instructions that take a character, in order of preference, and whether a match can be reached.
func (w *walker) closure(from []int32, allowed func(assertion int) bool) (chars []int32, matches bool) {
	if w.round++; w.seen == nil || w.round == 0 {
		w.seen, w.round = make([]uint32, len(w.program.code)), 1
	}
	w.stack, w.chars = append(w.stack[:0], from...), w.chars[:0]
	slices.Reverse(w.stack)
	for len(w.stack) > 0 {
		pc := w.stack[len(w.stack)-1]
		if w.stack = w.stack[:len(w.stack)-1]; w.seen[pc] == w.round {
			continue
		}
		w.seen[pc] = w.round
		switch in := &w.program.code[pc]; {
		case in.kind == kindChar || in.kind == kindClass:
			w.chars = append(w.chars, pc)
		case in.kind == kindMatch && in.n == 0:
			if matches = true; w.ordered {
				return w.chars, true
			}
		case in.kind == kindSplit, in.kind == kindProgress:
			w.stack = append(w.stack, in.alt, in.next)
		case in.kind == kindBackref, in.kind == kindLook && in.n == atomic:
			w.stack = append(w.stack, in.alt)
		case in.kind != kindAssert || allowed(int(in.n)):
			w.stack = append(w.stack, in.next)
		}
	}
	return w.chars, matches
}
