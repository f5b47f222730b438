package regex

import (
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/vsh/vsh/internal/text/glob"
)

// A dfa builds its states as a search first needs them, and starts afresh when it has too many.
type dfa struct {
	walker
	re         *Regexp
	unanchored bool
	backward   bool
	sided      bool // the program has assertions, so states must know what came before

	table  []move // a row of 256 for each state
	states []dfaState
	index  map[string]move
	wide   map[[2]int32]move // the moves on characters beyond ASCII
	starts [other + 1]move
	size   int
	next   []int32
}

type dfaState struct {
	pcs    []int32
	behind side
}

// A move is the offset of the next state's row, with flags in its low bits.
type move = int32

const (
	known   move = 1 << iota
	matched      // a match ends just before the character
	dead         // no match can follow
	idle         // the search is back where it began, and may skip ahead

	flagBits  = 0xff
	endOfText = rune(-1)
	maxDFA    = 16 << 20
)

func (re *Regexp) newDFA(p *program, unanchored, backward bool) *dfa {
	re.reserve(4 * len(p.code))
	return &dfa{walker: walker{program: p}, re: re, unanchored: unanchored, backward: backward,
		sided: slices.ContainsFunc(p.code, func(in instruction) bool { return in.kind == kindAssert })}
}

func (re *Regexp) decode(text []byte) (rune, int) {
	if text[0] < utf8.RuneSelf {
		return rune(text[0]), 1
	}
	if r, size := utf8.DecodeRune(text); size > 1 && !re.Bytes {
		return r, size
	}
	return invalidBase + rune(text[0]), 1
}

func (re *Regexp) decodeLast(text []byte) (rune, int) {
	if r, size := utf8.DecodeLastRune(text); size > 1 && !re.Bytes {
		return r, size
	}
	return re.decode(text[len(text)-1:])
}

func (re *Regexp) sideOf(r rune) side {
	switch {
	case r == endOfText:
		return edge
	case r == '\n':
		return newline
	case r < invalidBase && glob.IsWord(r) && (r < utf8.RuneSelf || re.Syntax != Perl || re.Unicode):
		return word
	}
	return other
}

func (re *Regexp) sideBefore(text []byte, at int) side {
	if at == 0 {
		return edge
	}
	r, _ := re.decodeLast(text[:at])
	return re.sideOf(r)
}

func (d *dfa) start(text []byte, at int) move {
	behind := other
	if d.sided {
		behind = d.re.sideBefore(text, at)
	}
	if d.starts[behind] == 0 {
		d.starts[behind] = d.state([]int32{d.program.start}, behind) | known
	}
	return d.starts[behind] &^ flagBits
}

func (d *dfa) state(pcs []int32, behind side) move {
	pcs = append(pcs, int32(behind))
	key := unsafe.String((*byte)(unsafe.Pointer(&pcs[0])), 4*len(pcs))
	if state, ok := d.index[key]; ok {
		return state
	}
	if d.index == nil {
		d.index = map[string]move{}
	}
	d.grow(2200 + 4*len(pcs))
	pcs = slices.Clone(pcs)
	state := move(len(d.table))
	d.index[unsafe.String((*byte)(unsafe.Pointer(&pcs[0])), 4*len(pcs))] = state
	d.states, d.table = append(d.states, dfaState{pcs[:len(pcs)-1], behind}), append(d.table, make([]move, 256)...)
	return state
}

func (d *dfa) grow(n int) {
	d.re.reserve(n)
	d.size += n
}

// build works out the move from a state on a character.
func (d *dfa) build(state move, r rune) move {
	from := d.states[state>>8]
	if d.size > maxDFA {
		d.re.m.Release(d.size)
		d.re.charged -= d.size
		d.table, d.states, d.index, d.wide, d.starts, d.size = d.table[:0], nil, nil, nil, [other + 1]move{}, 0
		state = d.state(slices.Clone(from.pcs), from.behind)
	}
	before, after := from.behind, d.re.sideOf(r)
	behind := other
	if d.sided {
		behind = after
	}
	if d.backward {
		before, after = after, before
	}
	chars, matches := d.closure(from.pcs, func(assertion int) bool { return holds(assertion, before, after) })
	d.re.m.Work(4 + len(chars)/4)
	d.next = d.next[:0]
	for _, pc := range chars {
		if in := &d.program.code[pc]; r != endOfText && in.takes(r) {
			d.next = append(d.next, in.next)
		}
	}
	result := known
	if len(d.next) == 0 && d.unanchored && d.re.skips {
		result |= idle
	} else if len(d.next) == 0 && !d.unanchored {
		result |= dead
	}
	if d.unanchored {
		d.next = append(d.next, d.program.start)
	}
	if !d.ordered {
		slices.Sort(d.next)
	}
	if matches {
		result |= matched
	}
	result |= d.state(slices.Compact(d.next), behind)
	switch {
	case r == endOfText:
		d.table[state+255] = result&^known | idle // without known, so that no search takes it for the byte 255
	case r < utf8.RuneSelf:
		d.table[state+r] = result
	default:
		if d.grow(32); d.wide == nil {
			d.wide = map[[2]int32]move{}
		}
		d.wide[[2]int32{state, r}] = result
	}
	return result
}

func (d *dfa) step(state move, r rune) move {
	var result move
	switch {
	case r == endOfText:
		result = d.table[state+255]
	case r < utf8.RuneSelf:
		result = d.table[state+r]
	default:
		result = d.wide[[2]int32{state, r}]
	}
	if result == 0 {
		return d.build(state, r)
	}
	return result
}

// advance takes the character at i, or the end of the text.
func (d *dfa) advance(state move, text []byte, i int) (result move, size int) {
	r := endOfText
	if size = 1; i < len(text) {
		r, size = d.re.decode(text[i:])
	}
	return d.step(state, r), size
}

// earliestEnd returns where the first match to end does so, or -1.
func (re *Regexp) earliestEnd(text []byte, from int) int {
	if re.atStart {
		end, _ := re.matchAt(text, 0, from == 0)
		return end
	}
	if re.search == nil {
		re.search = re.newDFA(&re.program, true, false)
	}
	d := re.search
	state := d.start(text, from)
	for i := from; i <= len(text); {
		var result move
		for table := d.table; i < len(text); i++ {
			if result = table[state+move(text[i])]; result&flagBits != known {
				break
			}
			state = result - known
		}
		size := 1
		if i == len(text) || result&known == 0 {
			re.m.Tick()
			result, size = d.advance(state, text, i)
		}
		if result&matched != 0 {
			return i
		}
		state, i = result&^flagBits, i+size
		if result&idle != 0 && i < len(text) {
			if i = re.nextStart(text, i); d.sided {
				state = d.start(text, i)
			}
		}
	}
	re.m.Scan(4 * (len(text) - from))
	return -1
}

// matchAt returns the end of the longest match at start, or in Perl's syntax the preferred one, or -1, and how far it had to look.
func (re *Regexp) matchAt(text []byte, start int, possible bool) (end, scanned int) {
	if !possible {
		return -1, 0
	}
	if re.anchored == nil {
		re.anchored = re.newDFA(&re.program, false, false)
		re.anchored.ordered = re.Syntax == Perl && !re.inexact
	}
	d, i := re.anchored, start
	end = -1
	for state := d.start(text, start); i <= len(text); {
		var result move
		size := 1
		if i < len(text) {
			result = d.table[state+move(text[i])]
		}
		if result&known == 0 {
			result, size = d.advance(state, text, i)
		}
		if result&matched != 0 {
			end = i
		}
		if result&dead != 0 {
			break
		}
		state, i = result&^flagBits, i+size
	}
	re.m.Scan(4 * (i - start))
	return end, i - start
}

// leftmostStart returns the least offset, from the given one on, at which a match starts, or -1.
func (re *Regexp) leftmostStart(text []byte, from int) int {
	if re.reverse == nil {
		reversed := re.compile(true)
		re.reverse = re.newDFA(&reversed, true, true)
	}
	d, start := re.reverse, -1
	for i, state := len(text), d.start(text, 0); i >= from; {
		r, size := endOfText, 1
		if i > 0 {
			r, size = re.decodeLast(text[:i])
		}
		result := d.step(state, r)
		if result&matched != 0 {
			start = i
		}
		state, i = result&^flagBits, i-size
	}
	re.m.Scan(8 * (len(text) - from))
	return start
}
