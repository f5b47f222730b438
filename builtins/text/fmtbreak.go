package text

import (
	"math"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A word is a word of a paragraph that fmt fills, with the best line that could start with it.
type word struct {
	text                 string
	space                int
	opens, punct, period bool
	final                bool // it ends a sentence

	next, length int   // the word after that line, and the line's length
	cost         int64 // of the paragraph from here on
}

func newWord(text string) word {
	end, bare := text[len(text)-1], text[:1]+strings.TrimRight(text[1:], `)]'"`)
	return word{text: text, opens: strings.ContainsAny(text[:1], "(['`\""), period: strings.ContainsAny(bare[len(bare)-1:], ".?!"),
		punct: end > ' ' && end <= '~' && end-'0' > 9 && end|0x20-'a' > 25}
}

type paragraph struct {
	words                                  []word
	size                                   int // of the words, in bytes
	limit, goal                            int
	prefixIndent, firstIndent, otherIndent int
	lastLength                             int // of the line before, if the paragraph's start has been printed
}

func square(n int) int64 { return int64(n) * int64(n) }

// chooseBreaks finds the cheapest lines, from the end backwards. The weights are GNU's.
func (g *paragraph) chooseBreaks(m *budget.Meter) {
	count := len(g.words)
	for start := count - 1; start >= 0; start-- {
		w := &g.words[start]
		length, best := g.otherIndent+len(w.text), int64(math.MaxInt64)
		if start == 0 {
			length = g.firstIndent + len(w.text)
		}
		for end := start + 1; ; end++ {
			cost := int64(0)
			if m.Tick(); end < count {
				if cost = g.words[end].cost + 100*square(g.goal-length); g.words[end].next < count {
					cost += 50 * square(length-g.words[end].length)
				}
			}
			if start == 0 && g.lastLength > 0 {
				cost += 50 * square(length-g.lastLength)
			}
			if cost < best {
				best, w.next, w.length = cost, end, length
			}
			if end == count {
				break
			}
			if length += g.words[end-1].space + len(g.words[end].text); length >= g.limit {
				break
			}
		}
		w.cost = best + g.breakCost(start)
	}
}

// breakCost is the cost of starting a line with a word.
func (g *paragraph) breakCost(i int) int64 {
	cost := square(70)
	switch before := g.words[max(i-1, 0)]; {
	case i == 0:
	case before.period && before.final:
		cost -= square(50)
	case before.period:
		cost += square(600)
	case before.punct:
		cost -= square(40)
	case i > 1 && g.words[i-2].final:
		cost += square(200) / int64(len(before.text)+2)
	}
	if w := g.words[i]; w.opens {
		cost -= square(40)
	} else if w.final {
		cost += square(150) / int64(len(w.text)+2)
	}
	return cost
}

// cheapestBreak returns the start of the cheapest line but the first, leaning to later ones.
func (g *paragraph) cheapestBreak() int {
	found, best := len(g.words), int64(math.MaxInt64/2)
	for i := g.words[0].next; i < len(g.words); i = g.words[i].next {
		cost := g.words[i].cost
		if next := g.words[i].next; next < len(g.words) {
			cost -= g.words[next].cost
		}
		if cost < best {
			found, best = i, cost
		}
		best += square(3)
	}
	return found
}
