// Package regex is the regular expressions of every command: POSIX's with GNU's extensions, and Perl's.
//
// A lazily built DFA finds matches in linear time. A backtracker then finds their groups, also
// in linear time, unless the pattern has back-references or look-around; then the DFA only
// proposes places, and the backtracker's work is bounded by the budget alone.
package regex

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A Syntax is a dialect of patterns.
type Syntax int

// The dialects. Perl prefers the first alternative that matches; the others, the longest match.
const (
	Basic Syntax = iota
	Extended
	Awk
	Emacs
	Fixed
	Perl
	Rust // Perl's without look-around and back-references
)

// Options say how a pattern is read and matched.
type Options struct {
	Syntax      Syntax
	IgnoreCase  bool
	Multiline   bool // ^ and $ also match at newlines
	DotAll      bool // Perl's . also matches a newline
	FreeSpacing bool // Perl's x flag
	Bytes       bool // a character is a byte, not a UTF-8 sequence
	Lines       bool // the text is lines, and no match spans two
	Word, Whole bool // a match must be a whole word, or all of a line or of the text
	Strict      bool // a misplaced operator is an error, as in sed, and not a Warning
	CRLF        bool // $ also matches before a carriage return that ends a line
	Unicode     bool // Perl's \w, \d and \s go beyond ASCII
}

// A Regexp belongs to one goroutine, as it keeps the states that it has built.
type Regexp struct {
	*compiled
	m                          *budget.Meter
	search, anchored, reverse  *dfa
	backtracker                backtracker
	literalWindow, startWindow *window
	charged                    int
}

type compiled struct {
	Options
	warning string
	folded  map[rune]*node // shared, so that they can be merged into a trie
	rust    bool
	tree    *node
	program program
	names   []string      // of the groups, from 0
	groups  map[int]*node // by number, in Perl's syntax
	calls   []int         // the groups that are run as subroutines
	inexact bool          // the DFA accepts more than the pattern does
	literal []byte        // that every match holds
	leadIn  []byte        // that a look-behind requires before every match
	rare    int           // the index of its least common byte
	plain   bool          // the pattern is that literal and no more
	atStart bool          // it can match only at the start of the text
	first   [256]bool
	skips   bool // looking for a possible start is faster than running the DFA
}

// An Error is a fault in a pattern, in the C library's words.
type Error string

func (e Error) Error() string { return string(e) }

// The faults of patterns in Rust's syntax that another option would allow.
const (
	ErrLookAround    = Error("look-around, including look-ahead and look-behind, is not supported")
	ErrBackReference = Error("backreferences are not supported")
	ErrNewline       = Error(`the literal '"\n"' is not allowed in a regex`)
)

// Compile reads a pattern.
func Compile(m *budget.Meter, pattern string, o Options) (*Regexp, error) {
	return CompileAny(m, []string{pattern}, o)
}

// CompileAny returns a Regexp that matches what any of the patterns does.
func CompileAny(m *budget.Meter, patterns []string, o Options) (re *Regexp, err error) {
	re = &Regexp{m: m, compiled: &compiled{Options: o, names: []string{""}}}
	if re.rust = o.Syntax == Rust; re.rust {
		re.Syntax = Perl
	}
	mark := m.Mark()
	defer func() {
		if r := recover(); r != nil {
			fault, ok := r.(Error)
			if !ok {
				panic(r)
			}
			m.Unwind(mark)
			re.Release()
			re, err = nil, fault
		}
	}()
	choices := make([]*node, len(patterns))
	for i, pattern := range patterns {
		re.reserve(budget.Times(len(pattern)+1, nodeSize))
		choices[i] = parse(re, pattern)
	}
	if re.tree = alternation(m, choices); re.Syntax == Perl && len(choices) > 1 && len(choices) < 256 {
		re.tree = &node{kind: kindAlternate, subs: choices} // their order counts
	}
	re.checkCalls()
	if o.Whole && !o.Lines && !o.Multiline {
		re.tree = concatenation(assertion(atTextStart), re.tree, assertion(atTextEnd))
	} else if o.Whole {
		re.tree = concatenation(assertion(atLineStart), re.tree, (&parser{Options: o, re: re}).lineEnd())
	} else if o.Word {
		re.tree = concatenation(assertion(notAfterWord), re.tree, assertion(notBeforeWord))
	}
	re.program = re.compile(false)
	re.analyze()
	return re, nil
}

func (re *Regexp) reserve(n int) {
	re.m.Reserve(n)
	re.m.Scan(n)
	re.charged += n
}

// Release gives back the memory of a Regexp that will not be used again.
func (re *Regexp) Release() {
	re.m.Release(re.charged)
	re.charged = 0
}

// Clone returns a Regexp for another goroutine.
func (re *Regexp) Clone(m *budget.Meter) *Regexp { return &Regexp{compiled: re.compiled, m: m} }

// Rebind moves a Regexp, and the states that it has built, to another process's meter.
func (re *Regexp) Rebind(m *budget.Meter) {
	m.Reserve(re.charged)
	re.m = m
}

// Warning says what is doubtful in the pattern, if anything is.
func (re *Regexp) Warning() string { return re.warning }

// Names returns a name, or "", for the whole match and for each group.
func (re *Regexp) Names() []string { return re.names }

// SpansLines reports whether a match can hold a newline, or depends on where the text ends.
func (re *Regexp) SpansLines() bool {
	return slices.ContainsFunc(re.program.code, func(in instruction) bool {
		return in.kind <= kindClass && in.takes('\n') || in.kind == kindAssert && in.n <= atTextEnd
	})
}

// Bytes returns a string's bytes without copying them, for matching only.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Match reports whether there is a match in text.
func (re *Regexp) Match(text []byte) bool {
	re.m.Scan(len(text))
	switch {
	case re.literal != nil && re.indexLiteral(text) < 0:
		return false
	case re.plain:
		return true
	case re.inexact:
		start, _ := re.Find(text, 0)
		return start >= 0
	}
	return re.earliestEnd(text, 0) >= 0
}

// MatchString is Match for a string.
func (re *Regexp) MatchString(text string) bool { return re.Match(Bytes(text)) }

// FindLine returns the bounds, without the newline, of the first line at or after from that
// has a match, or -1, -1. The pattern was compiled with Lines, and from is the start of a line.
func (re *Regexp) FindLine(text []byte, from int) (start, end int) {
	for from < len(text) {
		var at int
		if re.literal == nil {
			at = re.earliestEnd(text, from)
		} else if at = re.indexLiteral(text[from:]); at >= 0 {
			at += from
		}
		if at < 0 || at == len(text) && text[at-1] == '\n' {
			break
		}
		start, end = from+bytes.LastIndexByte(text[from:at], '\n')+1, len(text)
		if i := bytes.IndexByte(text[at:], '\n'); i >= 0 {
			end = at + i
		}
		if re.m.Scan(end - from); re.plain || re.literal == nil && !re.inexact || re.Match(text[start:end]) {
			return start, end
		}
		from = end + 1
	}
	return -1, -1
}

// Find returns the bounds of the first match that starts at or after from, or -1, -1.
func (re *Regexp) Find(text []byte, from int) (start, end int) {
	if !re.inexact {
		return re.leftmost(text, from)
	}
	if bounds := re.Groups(text, from, re.backtracker.scratch); bounds != nil {
		re.backtracker.scratch = bounds
		return bounds[0], bounds[1]
	}
	return -1, -1
}

// Groups is Find with the bounds of each group, -1 for one that took no part. It reuses dst,
// and returns nil if there is no match.
func (re *Regexp) Groups(text []byte, from int, dst []int) []int {
	if re.inexact && re.Syntax == Perl {
		return re.firstByBacktracking(text, from, dst)
	}
	for from <= len(text) {
		start, end := re.leftmost(text, from)
		if start < 0 {
			break
		}
		if len(re.names) == 1 && !re.inexact {
			return append(dst[:0], start, end)
		}
		if bounds := re.backtrack(text, start, end); bounds != nil {
			return append(dst[:0], bounds...)
		}
		from = re.Step(text, start)
	}
	return nil
}

// firstByBacktracking does not ask the DFA where a match may end, as it would look far past the one that is preferred.
func (re *Regexp) firstByBacktracking(text []byte, from int, dst []int) []int {
	for possible := -1; from <= len(text); from = re.Step(text, from) {
		if from = re.nextStart(text, re.afterLeadIn(text, from)); from > possible {
			if possible = re.earliestEnd(text, from); possible < 0 {
				break
			}
		}
		if bounds := re.backtrack(text, from, len(text)); bounds != nil {
			return append(dst[:0], bounds...)
		}
		for re.Step(text, from) < re.backtracker.skipTo {
			from = re.Step(text, from)
		}
	}
	return nil
}

// Step returns the offset of the character after the one at i, or len(text)+1 at the end.
func (re *Regexp) Step(text []byte, i int) int {
	if i >= len(text) {
		return i + 1
	}
	_, size := re.decode(text[i:])
	return i + size
}

func (re *Regexp) leftmost(text []byte, from int) (start, end int) {
	if re.atStart {
		if end, _ = re.matchAt(text, 0, from == 0); end < 0 {
			return -1, -1
		}
		return 0, end
	}
	if re.literal != nil {
		i := re.indexLiteral(text[from:])
		if re.m.Scan(len(text[from:][:max(i, 0)])); i < 0 {
			re.m.Scan(len(text) - from)
			return -1, -1
		} else if re.plain {
			return from + i, from + i + len(re.literal)
		}
	}
	// Trying each likely start is fastest, but can be quadratic. If it begins to be, a search
	// backwards from the end finds the start in one pass.
	wasted := 0
	for start = from; start <= len(text); start = re.Step(text, start) {
		start = re.nextStart(text, start)
		end, scanned := re.matchAt(text, start, true)
		if end >= 0 {
			re.m.Scan(4 * (start - from))
			return start, end
		}
		if wasted += scanned; wasted > 256+2*(len(text)-from) {
			if start = re.leftmostStart(text, start); start >= 0 {
				end, _ = re.matchAt(text, start, true)
			}
			return start, end
		}
	}
	re.m.Scan(4 * (len(text) - from))
	return -1, -1
}

// A Cache keeps the patterns that a script builds as it runs.
type Cache struct {
	m       *budget.Meter
	entries map[cacheKey]*Regexp
}

type cacheKey struct {
	pattern string
	Options
}

// NewCache returns an empty cache.
func NewCache(m *budget.Meter) *Cache { return &Cache{m, map[cacheKey]*Regexp{}} }

// Get is Compile. The result is good until the next call.
func (c *Cache) Get(pattern string, o Options) (*Regexp, error) {
	if re, ok := c.entries[cacheKey{pattern, o}]; ok {
		return re, nil
	}
	const maxEntries = 64
	if len(c.entries) == maxEntries {
		for _, re := range c.entries {
			re.Release()
		}
		clear(c.entries)
	}
	re, err := Compile(c.m, pattern, o)
	if err == nil {
		c.entries[cacheKey{string([]byte(pattern)), o}] = re
	}
	return re, err
}
