package diff

import "cmp"

// A group is a run of changed lines, maybe an empty one, between two unchanged lines. The nth
// group of one text faces the nth of the other.
type group struct {
	side
	start, end int
}

func (g *group) grow() {
	for g.changed(g.end) {
		g.end++
	}
	for g.changed(g.start - 1) {
		g.start--
	}
}

func (g *group) next() {
	g.end++
	g.start = g.end
	g.grow()
}

func (g *group) previous() {
	g.start--
	g.end = g.start
	g.grow()
}

func (g *group) up(other *group) bool {
	if g.start == 0 || g.ids[g.start-1] != g.ids[g.end-1] {
		return false
	}
	g.marks[g.start], g.marks[g.end] = true, false
	g.start, g.end = g.start-1, g.end-1
	g.grow()
	other.previous()
	return true
}

func (g *group) down(other *group) bool {
	if g.end == len(g.ids) || g.ids[g.start] != g.ids[g.end] {
		return false
	}
	g.start, g.end = g.start+1, g.end+1
	g.marks[g.start], g.marks[g.end] = false, true
	g.grow()
	other.next()
	return true
}

// slide moves each group that can move: to join its neighbours, then to face a change in the
// other text, and failing that as far down as it goes or to where the indentation suits it.
func (c *comparison) slide(a, b side) {
	g, other := &group{side: a}, &group{side: b}
	g.grow()
	other.grow()
	for {
		if g.end > g.start {
			c.place(g, other)
		}
		if g.end == len(a.ids) {
			return
		}
		g.skipUnchanged(other)
		g.next()
		other.next()
	}
}

// skipUnchanged passes over the groups that are empty in both texts, but for the last.
func (g *group) skipUnchanged(other *group) {
	ours, theirs := g.marks[g.end+2:len(g.ids)+1], other.marks[other.end+2:]
	n := 0
	for n < len(ours) && !ours[n] && !theirs[n] {
		n++
	}
	g.end += n
	other.end += n
}

func (c *comparison) place(g, other *group) {
	highest, faces := 0, false
	for size := -1; size != g.end-g.start; {
		size = g.end - g.start
		for g.up(other) {
			c.m.Tick()
		}
		highest, faces = g.end, other.end > other.start
		for g.down(other) {
			faces = faces || other.end > other.start
		}
	}
	switch {
	case g.end == highest:
	case faces:
		for other.end == other.start {
			g.up(other)
		}
	case c.Indent:
		size, best, bestScore := g.end-g.start, -1, score{}
		for end := max(highest, g.end-size-1, g.end-100); end <= g.end; end++ {
			c.m.Work(4)
			s := score{}.add(g.lines, end).add(g.lines, end-size)
			if best < 0 || 60*cmp.Compare(s.indent, bestScore.indent)+s.penalty-bestScore.penalty <= 0 {
				best, bestScore = end, s
			}
		}
		for g.end > best {
			g.up(other)
		}
	}
}

// A score says how badly some cuts between lines suit the text. The weights are git's.
type score struct{ indent, penalty int }

const blankLine = -1

func indentOf(line string) (width int) {
	for i := 0; i < len(line) && width < 200; i++ {
		switch line[i] {
		case ' ':
			width++
		case '\t':
			width += 8 - width%8
		case '\n', '\r':
		default:
			return width
		}
	}
	if width >= 200 {
		return 200
	}
	return blankLine
}

// nearest returns the indent of the first line from i that is not blank, and how many were.
func nearest(lines []string, i, step int) (indent, blanks int) {
	for ; i >= 0 && i < len(lines); i += step {
		if indent = indentOf(lines[i]); indent != blankLine {
			return indent, blanks
		} else if blanks++; blanks == 20 {
			return 0, blanks
		}
	}
	return blankLine, blanks
}

func (s score) add(lines []string, cut int) score {
	above, blanksAbove := nearest(lines, cut-1, -1)
	below, blanksBelow := nearest(lines, cut+1, 1)
	indent := blankLine
	if cut < len(lines) {
		indent = indentOf(lines[cut])
	} else {
		s.penalty += 21
	}
	if cut == 0 {
		s.penalty++
	}
	if blanksBelow++; indent == blankLine {
		indent = below
	} else {
		blanksBelow = 0
	}
	s.indent += indent
	s.penalty += 6*blanksBelow - 30*(blanksAbove+blanksBelow)
	var penalties [2]int // without and with blank lines at the cut
	switch {
	case indent == blankLine || above == blankLine || indent == above:
	case indent > above:
		penalties = [2]int{-4, 10}
	case below > indent:
		penalties = [2]int{24, 17}
	default:
		penalties = [2]int{23, 17}
	}
	s.penalty += penalties[min(1, blanksAbove+blanksBelow)]
	return s
}
