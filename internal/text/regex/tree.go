package regex

import (
	"unicode"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
)

type kind uint8

// The kinds of node, and of instruction.
const (
	kindChar kind = iota
	kindClass
	kindAssert
	kindBackref
	kindLook // look-around, or an atomic group
	kindConcat
	kindAlternate
	kindRepeat
	kindGroup
	kindSplit
	kindSave
	kindProgress // fails if a loop's turn took nothing
	kindMatch
)

type node struct {
	kind     kind
	char     rune
	class    *class
	n        int // a group's number, an assertion, or a look
	min, max int // of a repeat; max is -1 for no bound
	lazy     bool
	calls    bool // a back-reference that runs its group's pattern again
	subs     []*node
}

// nodeSize is charged for each byte of a pattern.
const nodeSize = 160

// The assertions.
const (
	atTextStart = iota
	atTextEnd
	atLineStart
	atLineEnd
	atBoundary
	notAtBoundary
	atWordStart
	atWordEnd
	notAfterWord
	notBeforeWord
)

// The looks.
const (
	lookAhead = iota
	lookAheadNot
	lookBehind
	lookBehindNot
	atomic
	skip // (*SKIP)(*FAIL): the search goes on from here
)

// A side is what kind of character lies on one side of a position.
type side uint8

const (
	edge side = iota
	newline
	word
	other
)

func holds(assertion int, before, after side) bool {
	switch assertion {
	case atTextStart:
		return before == edge
	case atTextEnd:
		return after == edge
	case atLineStart:
		return before <= newline
	case atLineEnd:
		return after <= newline
	case atBoundary:
		return (before == word) != (after == word)
	case notAtBoundary:
		return (before == word) == (after == word)
	case atWordStart:
		return before != word && after == word
	case atWordEnd:
		return before == word && after != word
	case notAfterWord:
		return before != word
	}
	return after != word
}

// invalidBase is where bytes that are no character are numbered, past all of Unicode.
const invalidBase = utf8.MaxRune + 1

// A class is a set of characters.
type class struct {
	ascii   [utf8.RuneSelf]bool
	ranges  [][2]rune
	tests   []func(rune) bool
	negated bool
	fold    bool
	bytes   bool // a negated class also takes bytes that are no character
}

func (c *class) has(r rune) bool {
	if r < utf8.RuneSelf {
		return c.ascii[r]
	}
	return c.compute(r)
}

func (c *class) compute(r rune) bool {
	for variant := r; ; {
		for _, span := range c.ranges {
			if span[0] <= variant && variant <= span[1] {
				return !c.negated
			}
		}
		for _, test := range c.tests {
			if variant < invalidBase && test(variant) {
				return !c.negated
			}
		}
		// Folding keeps to ASCII or outside it: the Kelvin sign is no k.
		for variant = unicode.SimpleFold(variant); (variant < utf8.RuneSelf) != (r < utf8.RuneSelf); {
			variant = unicode.SimpleFold(variant)
		}
		if !c.fold || variant == r {
			return c.negated && (r < invalidBase || c.bytes)
		}
	}
}

func assertion(which int) *node { return &node{kind: kindAssert, n: which} }

func concatenation(subs ...*node) *node { return &node{kind: kindConcat, subs: subs} }

// alternation joins choices. Many of them are merged by their first characters into a trie, so
// that a list of thousands of words costs little more than one. Then their order does not count.
func alternation(m *budget.Meter, choices []*node) *node {
	if len(choices) == 1 {
		return choices[0]
	}
	if len(choices) < 16 {
		return &node{kind: kindAlternate, subs: choices}
	}
	m.Call()
	defer m.Return()
	m.Work(len(choices))
	var merged []*node
	type key struct {
		char  rune
		class *class
	}
	var heads []*node
	tails := map[key][]*node{}
	for _, choice := range choices {
		if choice.kind != kindConcat || len(choice.subs) == 0 || choice.subs[0].kind > kindClass {
			merged = append(merged, choice)
			continue
		}
		k := key{choice.subs[0].char, choice.subs[0].class}
		if tails[k] == nil {
			heads = append(heads, choice.subs[0])
		}
		tails[k] = append(tails[k], concatenation(choice.subs[1:]...))
	}
	for _, head := range heads {
		merged = append(merged, concatenation(head, alternation(m, tails[key{head.char, head.class}])))
	}
	return &node{kind: kindAlternate, subs: merged}
}

// flatten calls visit for the nodes that every match passes through in turn, with nil for a gap.
func (n *node) flatten(visit func(*node)) {
	switch {
	case n.kind == kindConcat || n.kind == kindGroup:
		for _, sub := range n.subs {
			sub.flatten(visit)
		}
	case n.kind == kindRepeat && n.min > 0:
		visit(nil)
		n.subs[0].flatten(visit)
		visit(nil)
	default:
		visit(n)
	}
}

// size returns the fewest and the most bytes that n can match, up to maxLookBehind.
func (n *node) size() (least, most int) {
	switch n.kind {
	case kindChar, kindClass:
		if in := (instruction{kind: n.kind, n: n.char, class: n.class}); in.mayBeWide() {
			return 1, utf8.UTFMax
		}
		return 1, 1
	case kindAssert, kindSave:
		return 0, 0
	case kindConcat, kindGroup, kindAlternate:
		for i, sub := range n.subs {
			if low, high := sub.size(); n.kind == kindAlternate && i > 0 {
				least, most = min(least, low), max(most, high)
			} else {
				least, most = least+low, min(most+high, maxLookBehind)
			}
		}
		return least, most
	}
	return 0, maxLookBehind
}

// extend adds a character to a run of them. Anything else ends the run.
func (n *node) extend(run []byte) []byte {
	switch {
	case n == nil || n.kind != kindChar:
		return nil
	case n.char >= invalidBase:
		return append(run, byte(n.char-invalidBase))
	}
	return utf8.AppendRune(run, n.char)
}

// analyze finds what lets a search skip ahead.
func (re *Regexp) analyze() {
	var run []byte
	count := 0
	re.plain = true
	re.tree.flatten(func(n *node) {
		if count++; n != nil && n.kind == kindAssert && count == 1 {
			re.atStart = n.n == atTextStart
		} else if n != nil && n.kind == kindLook && n.n == lookBehind && count == 1 {
			n.subs[0].flatten(func(n *node) { re.leadIn = n.extend(re.leadIn) })
		}
		run = n.extend(run)
		re.plain = re.plain && run != nil
		if len(run) > len(re.literal) {
			re.literal = run
		}
	})
	re.plain = re.plain && re.literal != nil && len(re.names) == 1
	for i, c := range re.literal {
		if rank(c) > rank(re.literal[re.rare]) {
			re.rare = i
		}
	}
	if !re.plain && len(re.literal) == 1 && rank(re.literal[0]) < rank('E') {
		re.literal = nil // it would be found at once, everywhere
	}
	re.markFirstBytes()
}

func (re *Regexp) markFirstBytes() {
	w := walker{program: &re.program}
	// A match that is empty, and only at the end of a line or of the text, starts at no other byte.
	_, matches := w.closure([]int32{re.program.start}, func(assertion int) bool { return assertion != atTextEnd && assertion != atLineEnd })
	chars, atEnd := w.closure([]int32{re.program.start}, func(int) bool { return true })
	for c := range re.first {
		re.first[c] = matches || c >= utf8.RuneSelf || c == '\n' && atEnd
	}
	for _, pc := range chars {
		for c := range rune(utf8.RuneSelf) {
			re.first[c] = re.first[c] || re.program.code[pc].takes(c)
		}
	}
	common := 0
	for _, c := range []byte(byFrequency[:16]) {
		if re.first[c] {
			common++
		}
	}
	re.skips = common < 8
}
