// Package diff compares and merges lines of text.
//
// Several shortest scripts usually turn one text into another, and GNU diff and git choose
// differently among them. Compare makes either choice.
//
// What a function returns stays charged to its meter; its working memory does not.
package diff

import (
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// An Algorithm is a way to choose the edits.
type Algorithm int

// The algorithms. All but GNU are git's.
const (
	Myers Algorithm = iota
	Patience
	Histogram
	GNU
)

// Options say which lines are equal and how edits are chosen.
type Options struct {
	Algorithm Algorithm
	Minimal   bool                     // take no short cuts
	Indent    bool                     // git's: place a movable edit by the indentation around it
	Horizon   int                      // GNU's: how far an edit may move into the common ends
	Key       func(line string) string // what of a line is compared; nil for all of it
}

// An Edit replaces the old lines A to EndA by the new lines B to EndB. The ends are exclusive.
type Edit struct {
	A, EndA, B, EndB int
	Trivial          bool // set by callers: it is shown only beside another edit
}

// Lines splits text after each newline.
func Lines(m *budget.Meter, text string) []string {
	n := strings.Count(text, "\n") + 1
	m.Reserve(budget.Times(n, 16))
	m.Scan(len(text))
	lines := make([]string, 0, n)
	for line := range strings.Lines(text) {
		lines = append(lines, line)
	}
	return lines
}

// A side is one of the texts under comparison.
type side struct {
	lines []string
	ids   []int32 // equal lines have equal ids
	marks []bool  // marks[i+1] says that line i is changed; both ends stay false
}

func (s side) changed(i int) bool { return s.marks[i+1] }

func (s side) mark(from, to int) {
	for i := from; i < to; i++ {
		s.marks[i+1] = true
	}
}

func (s side) slice(from, to int) side {
	return side{s.lines[from:to], s.ids[from:to], s.marks[from : to+2]}
}

type comparison struct {
	Options
	m       *budget.Meter
	classes int
}

// workPerLine is the working memory of a comparison, for each line.
const workPerLine = 80

// Compare returns the edits that turn a into b.
func Compare(m *budget.Meter, a, b []string, o Options) (edits []Edit) {
	start := 0
	if o.Algorithm == GNU {
		start, a, b = trimEnds(a, b, o.Horizon)
	}
	work := budget.Times(len(a)+len(b), workPerLine)
	m.Reserve(work)
	defer m.Release(work)
	c := &comparison{Options: o, m: m}
	classify := c.classify
	if o.Algorithm == Myers && o.Key == nil {
		classify = c.classifyMiddle
	}
	x, y := classify(a, b)
	switch o.Algorithm {
	case GNU:
		c.gnu(x, y)
	case Patience:
		c.patience(x, y)
	case Histogram:
		c.histogram(x, y)
	default:
		c.git(x, y)
	}
	c.slide(x, y)
	c.slide(y, x)
	for i, j := 0, 0; i < len(a) || j < len(b); i, j = i+1, j+1 {
		e := Edit{A: start + i, B: start + j}
		for x.changed(i) {
			i++
		}
		for y.changed(j) {
			j++
		}
		if e.EndA, e.EndB = start+i, start+j; e.EndA > e.A || e.EndB > e.B {
			edits = append(budget.Grow(m, edits, 1, 40), e)
		}
	}
	return edits
}

func commonPrefix[T comparable](a, b []T) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix[T comparable](a, b []T) (n int) {
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

func trimEnds(a, b []string, keep int) (start int, _, _ []string) {
	start = max(0, commonPrefix(a, b)-keep)
	end := max(0, commonSuffix(a[start:], b[start:])-keep)
	return start, a[start : len(a)-end], b[start : len(b)-end]
}

// Spaces says which differences in white space do not count.
type Spaces int

// Each ignores more than the one before.
const (
	KeepSpaces Spaces = iota
	IgnoreCR
	IgnoreTrailing
	IgnoreAmount
	IgnoreAll
)

const spaces = " \t\n\r\v\f"

// IsBlank reports whether line is all white space.
func IsBlank(line string) bool { return strings.TrimLeft(line, spaces) == "" }

// Key returns a function for Options.Key.
func (s Spaces) Key() func(string) string {
	if s == KeepSpaces {
		return nil
	}
	return func(line string) string {
		if s == IgnoreCR {
			if text, ended := strings.CutSuffix(line, "\n"); ended {
				return strings.TrimSuffix(text, "\r")
			}
			return line
		}
		if line = strings.TrimRight(line, spaces); s == IgnoreTrailing {
			return line
		}
		key, gap := make([]byte, 0, len(line)), false
		for _, c := range []byte(line) {
			if c == ' ' || '\t' <= c && c <= '\r' {
				gap = s == IgnoreAmount
				continue
			}
			if gap {
				key, gap = append(key, ' '), false
			}
			key = append(key, c)
		}
		return string(key)
	}
}
