package regex

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
)

type backtracker struct {
	text         []byte
	start, limit int // no match goes past limit
	splits       int
	skipTo       int // where the search goes on after (*SKIP)(*FAIL), or -1
	slots, best  []int
	stack        []choice
	visited      []uint64 // a bit for each split at each offset; nil where the past matters
	bitmap       []uint64
	scratch      []int
}

// A choice is a path to try later, or with a negative pc a slot to put back. After a run,
// the path is to be tried at so many earlier offsets too.
type choice struct{ pc, at, earlier int }

// backtrack returns the groups of the match at start. The DFA has found that none ends after limit.
func (re *Regexp) backtrack(text []byte, start, limit int) []int {
	b := &re.backtracker
	b.text, b.start, b.limit, b.stack, b.best, b.visited = text, start, limit, b.stack[:0], b.best[:0], nil
	b.skipTo = -1
	b.slots = slices.Grow(b.slots[:0], re.program.slots)[:re.program.slots]
	for i := range b.slots {
		b.slots[i] = -1
	}
	if b.slots[0] = start; !re.inexact {
		words := budget.Times(limit-start+1, re.program.splits)/64 + 1
		if words > len(b.bitmap) {
			re.reserve(budget.Times(words-len(b.bitmap), 8))
			b.bitmap = make([]uint64, words)
		}
		b.visited, b.splits = b.bitmap[:words], re.program.splits
		clear(b.visited)
	}
	re.explore(re.program.start, start, func(end int) bool {
		if len(b.best) == 0 || end > b.best[1] {
			b.best = append(b.best[:0], b.slots[:2*len(re.names)]...)
			b.best[1] = end
		}
		return end == limit || re.Syntax == Perl
	})
	if b.text = nil; len(b.best) == 0 {
		return nil
	}
	return b.best
}

func (re *Regexp) push(c choice) {
	b := &re.backtracker
	if len(b.stack) == cap(b.stack) {
		re.reserve(48 * (len(b.stack) + 8))
	}
	b.stack = append(b.stack, c)
}

// explore tries the paths from pc in order of preference, until accept takes the end of one.
// It returns that end or -1. After a success the slots are that path's, and their old values stay on the stack.
func (re *Regexp) explore(pc int32, at int, accept func(end int) bool) int {
	b := &re.backtracker
	for floor := len(b.stack); ; {
		if end := re.follow(pc, at); end >= 0 && accept(end) {
			kept := slices.DeleteFunc(b.stack[floor:], func(c choice) bool { return c.pc >= 0 })
			b.stack = b.stack[:floor+len(kept)]
			return end
		}
		for {
			if len(b.stack) == floor || b.skipTo >= 0 {
				return -1
			}
			c := b.stack[len(b.stack)-1]
			if b.stack = b.stack[:len(b.stack)-1]; c.pc >= 0 {
				pc, at = int32(c.pc), re.retreat(c)
				break
			}
			b.slots[^c.pc] = c.at
		}
	}
}

// retreat returns the last offset of a choice that is worth trying, and keeps the earlier ones for later.
func (re *Regexp) retreat(c choice) int {
	if c.earlier == 0 {
		return c.at
	}
	next, first := &re.program.code[c.pc], c.at-c.earlier
	for next.kind == kindSave {
		next = &re.program.code[next.next]
	}
	for next.kind <= kindClass && c.at > first && !next.takesASCII(re.backtracker.text[c.at]) {
		c.at--
	}
	if c.at > first {
		re.push(choice{c.pc, c.at - 1, c.at - 1 - first})
	}
	return c.at
}

// run takes a greedy loop of one character over as much ASCII as it can, with one choice for all of it.
func (re *Regexp) run(loop *instruction, from int) (at int) {
	b, body := &re.backtracker, &re.program.code[loop.next]
	text := b.text[:b.limit]
	if b.visited == nil {
		text = b.text
	}
	for at = from; at < len(text) && text[at] < utf8.RuneSelf && body.takesASCII(text[at]) && b.firstVisit(loop, at); {
		at++
	}
	if at > from {
		re.m.Scan(8 * (at - from))
		re.push(choice{int(loop.alt), at - 1, at - 1 - from})
	}
	return at
}

// firstVisit reports whether a split is new at this offset. If not, its paths are known to fail.
func (b *backtracker) firstVisit(split *instruction, at int) bool {
	if b.visited == nil {
		return true
	}
	bit := uint((at-b.start)*b.splits + int(split.n))
	seen := b.visited[bit/64]
	b.visited[bit/64] |= 1 << (bit % 64)
	return seen&(1<<(bit%64)) == 0
}

// follow runs one path, noting the others that branch off it, and returns its end or -1.
func (re *Regexp) follow(pc int32, at int) int {
	b, code := &re.backtracker, re.program.code
	text := b.text
	for steps := 0; at >= 0; steps++ {
		in := &code[pc]
		if pc = in.next; steps&63 == 0 {
			re.m.Work(4)
		}
		switch in.kind {
		case kindChar, kindClass:
			if at == len(text) || at >= b.limit && b.visited != nil {
				return -1
			}
			r, size := re.decode(text[at:])
			if at += size; !in.takes(r) {
				return -1
			}
		case kindSplit:
			if in.runs {
				at = re.run(in, at)
			}
			if !b.firstVisit(in, at) {
				return -1
			}
			re.push(choice{pc: int(in.alt), at: at})
		case kindSave:
			re.push(choice{pc: ^int(in.n), at: b.slots[in.n]})
			b.slots[in.n] = at
		case kindProgress:
			if b.slots[in.n] == at && re.Syntax != Perl && !re.inexact {
				return -1 // POSIX keeps the groups of the last turn that took something
			} else if b.slots[in.n] == at {
				pc = in.alt
			}
		case kindAssert:
			after := endOfText
			if at < len(text) {
				after, _ = re.decode(text[at:])
			}
			if !holds(int(in.n), re.sideBefore(text, at), re.sideOf(after)) {
				return -1
			}
		case kindBackref:
			if in.calls {
				at = re.callGroup(in, at)
			} else {
				at = b.repeatGroup(in, at)
			}
		case kindLook:
			at = re.lookAround(in, at)
		case kindMatch:
			return at
		}
	}
	return -1
}

// callGroup takes the first match of a group's pattern, and puts back the groups that it set.
func (re *Regexp) callGroup(in *instruction, at int) int {
	re.m.Call()
	defer re.m.Return()
	b, floor := &re.backtracker, len(re.backtracker.stack)
	end := re.explore(re.program.called[in.n], at, func(int) bool { return true })
	for _, c := range slices.Backward(b.stack[floor:]) {
		if c.pc < 0 {
			b.slots[^c.pc] = c.at
		}
	}
	b.stack = b.stack[:floor]
	return end
}

func (b *backtracker) repeatGroup(in *instruction, at int) int {
	start, end := b.slots[2*in.n], b.slots[2*in.n+1]
	if start < 0 || end < start || at+end-start > len(b.text) {
		return -1
	}
	if group, here := b.text[start:end], b.text[at:at+end-start]; bytes.Equal(group, here) || in.fold && bytes.EqualFold(group, here) {
		return at + len(group)
	}
	return -1
}

// maxLookBehind is how many bytes back a look-behind may begin.
const maxLookBehind = 255

func (re *Regexp) lookAround(in *instruction, at int) int {
	re.m.Call()
	defer re.m.Return()
	end := -1
	if in.n == skip {
		re.backtracker.skipTo = at
		return -1
	} else if in.n == lookBehind || in.n == lookBehindNot {
		for start := at - int(in.least); start >= max(0, at-int(in.most)) && end < 0; start-- {
			if start < at && !re.Bytes && !utf8.RuneStart(re.backtracker.text[start]) {
				continue
			}
			end = re.explore(in.alt, start, func(end int) bool { return end == at })
		}
	} else {
		end = re.explore(in.alt, at, func(int) bool { return true })
	}
	switch {
	case in.n == atomic:
		return end
	case (end >= 0) == (in.n == lookAhead || in.n == lookBehind):
		return at
	}
	return -1
}
