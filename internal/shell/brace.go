package shell

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A braceGroup is a {a,b} or {1..9} in a word.
type braceGroup struct {
	start, end int
	choices    []string
	sequence   braceRange
}

type braceRange struct {
	first, last, step int64
	width             int
	letters           bool
}

func (sc scanner) hasBraces(text string) bool {
	_, found := sc.findBraces(text)
	return found
}

// findBraces returns the first group in text.
func (sc scanner) findBraces(text string) (g braceGroup, found bool) {
	if !strings.Contains(text, "{") || !strings.Contains(text, ",") && !strings.Contains(text, "..") {
		return g, false
	}
	for i := 0; i < len(text); i = sc.skipInBraces(text, i) {
		if text[i] == '{' && (i > 0 || byteAt(text, 1) != '}') {
			if g, found = sc.braceGroupAt(text, i); found {
				return g, true
			}
		}
	}
	return g, false
}

// skipInBraces is skip as brace expansion does it, which unlike the parser counts the braces within ${...}.
func (sc scanner) skipInBraces(text string, i int) (end int) {
	end = len(text)
	catchSyntax(func() {
		if strings.HasPrefix(text[i:], "${") {
			end = sc.skipPair(text, i+1, '{', '}')
		} else {
			end = sc.skip(text, i, false)
		}
	})
	return end
}

func (sc scanner) braceGroupAt(text string, start int) (g braceGroup, found bool) {
	sc.m.Scan(4 * (len(text) - start))
	g.start = start
	depth, from := 0, start+1
	for i := from; i < len(text); i = sc.skipInBraces(text, i) {
		switch c := text[i]; {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && depth == 0:
			if g.choices, from = append(g.choices, text[from:i]), i+1; len(g.choices)%(1<<16) == 0 {
				sc.m.Fit(fieldCost * len(g.choices))
			}
		case c == '}' && len(g.choices) > 0:
			g.end, g.choices = i+1, append(g.choices, text[from:i])
			return g, true
		case c == '}' && strings.Contains(text[from:i], ".."):
			g.end = i + 1
			g.sequence, found = parseRange(text[from:i])
			return g, found
		}
	}
	return g, false
}

func parseRange(text string) (r braceRange, ok bool) {
	bounds := strings.SplitN(text, "..", 4)
	var err error
	if r.step = 1; len(bounds) == 3 {
		r.step, err = strconv.ParseInt(bounds[2], 10, 64)
	}
	if r.step = max(r.step, -r.step, 1); err != nil || len(bounds) < 2 || len(bounds) > 3 {
		return r, false
	}
	isLetter := func(s string) bool { return len(s) == 1 && s[0]|0x20 >= 'a' && s[0]|0x20 <= 'z' }
	if isLetter(bounds[0]) && isLetter(bounds[1]) {
		r.first, r.last, r.letters = int64(bounds[0][0]), int64(bounds[1][0]), true
		return r, true
	}
	for i, bound := range []*int64{&r.first, &r.last} {
		if *bound, err = strconv.ParseInt(bounds[i], 10, 64); err != nil {
			return r, false
		}
		if digits := strings.TrimPrefix(bounds[i], "-"); len(digits) > 1 && digits[0] == '0' {
			r.width = max(len(bounds[0]), len(bounds[1]))
		}
	}
	return r, true
}

func (sh *shell) rangeWords(r braceRange) []string {
	distance, step := uint64(r.last-r.first), r.step
	if r.last < r.first {
		distance, step = -distance, -step
	}
	count := int(min(distance/uint64(r.step), 1<<30)) + 1
	sh.hold(budget.Times(count, 32+r.width))
	sh.m.Work(count)
	words := make([]string, count)
	for i := range words {
		switch n := r.first + int64(i)*step; {
		case r.letters && n == '\\':
			words[i] = "''"
		case r.letters && n == '`':
			words[i] = "\\`"
		case r.letters:
			words[i] = string(rune(n))
		case r.width > 0:
			words[i] = fmt.Sprintf("%0*d", r.width, n)
		default:
			words[i] = strconv.FormatInt(n, 10)
		}
	}
	return words
}

// expandBraces returns the texts that a word's source stands for.
func (sh *shell) expandBraces(text string) []string {
	g, found := scanner{sh.m}.findBraces(text)
	if !found {
		return []string{text}
	}
	sh.m.Enter()
	defer sh.m.Leave()
	var middles []string
	if g.choices == nil {
		middles = sh.rangeWords(g.sequence)
	}
	sh.hold(fieldCost * len(g.choices))
	for _, choice := range g.choices {
		middles = append(middles, sh.expandBraces(choice)...)
	}
	if g.start == 0 && g.end == len(text) {
		return middles
	}
	endings := sh.expandBraces(text[g.end:])
	sh.hold(budget.Times(budget.Times(len(middles), len(endings)), fieldCost))
	words := make([]string, 0, len(middles)*len(endings))
	for _, middle := range middles {
		for _, ending := range endings {
			sh.hold(g.start + len(middle) + len(ending))
			sh.m.Tick()
			words = append(words, text[:g.start]+middle+ending)
		}
	}
	return words
}
