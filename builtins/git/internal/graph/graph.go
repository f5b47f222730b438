// Package graph draws history in text, as git log --graph does.
package graph

import (
	"slices"
	"strings"
)

type phase int

const (
	resting   phase = iota
	widening        // to make room for a merge of many parents
	standing        // on the commit's own row
	branching       // below a merge
	gathering       // lines move left to their columns
)

// A Graph gives the rows for one commit after another. Each column is a line of history that
// waits for a commit.
type Graph[T comparable] struct {
	commit           T
	parents          []T
	above, below     []T   // the columns before and after the commit
	targets, earlier []int // for each place in a row, the column below that its line goes to, or -1
	phase, lastPhase phase
	index, lastIndex int // the commit's column
	added, lastAdded int // how many columns a merge pushes the others aside
	leansRight       int // 0 if a merge's first parent is to its left, else 1
	widened, width   int

	Palette []string // the colours that lines take in turn; none for plain text
	colors  map[T]int
	turn    int
	escapes int // bytes of the row under way that take no room
}

// stroke returns a piece of the line that waits for a commit.
func (g *Graph[T]) stroke(commit T, text string) string {
	if g.Palette == nil {
		return text
	}
	const reset = "\x1b[m"
	color := g.Palette[g.colors[commit]]
	g.escapes += len(color) + len(reset)
	return color + text + reset
}

// Add moves on to a commit, once the one before is Done.
func (g *Graph[T]) Add(commit T, parents []T) {
	g.commit, g.parents, g.above, g.below = commit, parents, g.below, nil
	g.lastIndex, g.lastAdded, g.added, g.width, g.widened = g.index, g.added, 0, 0, 0
	g.targets = slices.Repeat([]int{-1}, 2*(len(g.above)+len(parents)+1))
	for i, waiting := range g.columns() {
		if waiting != commit {
			g.route(waiting)
			continue
		}
		if g.index = i; len(parents) == 0 {
			g.width += 2
		}
		for n, parent := range parents {
			if g.Palette != nil {
				g.color(parent, len(parents) > 1 || i == len(g.above))
			}
			if n == 0 && len(parents) > 1 {
				g.routeFirstParent(parent)
			} else {
				g.route(parent)
			}
		}
	}
	for len(g.targets) > 1 && g.targets[len(g.targets)-1] < 0 {
		g.targets = g.targets[:len(g.targets)-1]
	}
	if g.phase = standing; g.isCramped() {
		g.phase = widening
	}
}

// color gives a new line its colour. Where history forks or starts, that is the next one.
func (g *Graph[T]) color(commit T, next bool) {
	if g.colors == nil {
		g.colors, g.turn = map[T]int{}, len(g.Palette)-1
	}
	if next {
		g.turn = (g.turn + 1) % len(g.Palette)
	}
	if !slices.Contains(g.above, commit) && !slices.Contains(g.below, commit) {
		g.colors[commit] = g.turn
	}
}

// columns returns the columns above, with one more for the commit if none waits for it.
func (g *Graph[T]) columns() []T {
	if slices.Contains(g.above, g.commit) {
		return g.above
	}
	return append(slices.Clip(g.above), g.commit)
}

func (g *Graph[T]) columnFor(commit T) int {
	if !slices.Contains(g.below, commit) {
		g.below = append(g.below, commit)
	}
	return slices.Index(g.below, commit)
}

func (g *Graph[T]) route(commit T) {
	if column := g.columnFor(commit); g.added > 0 && column == g.targets[g.width-2] {
		g.added = -1
	} else {
		g.targets[g.width] = column
		g.width += 2
	}
}

func (g *Graph[T]) routeFirstParent(parent T) {
	column := g.columnFor(parent)
	if distance := g.index - column; distance > 0 {
		g.leansRight, g.targets[g.width-max(1, 2*distance-3)] = 0, column
	} else {
		g.leansRight, g.targets[g.width] = 1, column
		g.width += 2
	}
	g.added = len(g.parents) + g.leansRight - 2
}

func (g *Graph[T]) dashes() int { return 2 * (len(g.parents) + g.leansRight - 3) }

func (g *Graph[T]) isCramped() bool {
	return len(g.parents) > 2 && g.index < len(g.above)-1 && g.widened < g.dashes()
}

// Done reports whether the commit needs no more rows.
func (g *Graph[T]) Done() bool { return g.phase == resting }

// Width returns the width of the commit's rows.
func (g *Graph[T]) Width() int { return g.width }

func (g *Graph[T]) pad(row string) string {
	row += strings.Repeat(" ", max(0, g.width-len(row)+g.escapes))
	g.escapes = 0
	return row
}

// Next returns the next row, and whether it is the commit's own, which has a * for it.
func (g *Graph[T]) Next() (row string, own bool) {
	was := g.phase
	switch was {
	case resting:
		for _, waiting := range g.below {
			row += g.stroke(waiting, "|") + " "
		}
		return g.pad(row), false
	case widening:
		row = g.wideningRow()
	case standing:
		row = g.ownRow()
	case branching:
		row = g.branchingRow()
	default:
		row = g.gatheringRow()
	}
	switch g.lastPhase, g.phase = was, resting; {
	case was == widening && g.isCramped():
		g.phase = widening
	case was == widening:
		g.phase = standing
	case was == standing && len(g.parents) > 1:
		g.phase = branching
	default:
		for at, column := range g.targets {
			if column >= 0 && column != at/2 {
				g.phase = gathering
			}
		}
	}
	return g.pad(row), was == standing
}

// Gap returns a row for a blank line above the commit.
func (g *Graph[T]) Gap() (row string) {
	if g.phase != standing {
		row, _ = g.Next()
		return row
	}
	for _, waiting := range g.above {
		if row += g.stroke(waiting, "|") + " "; waiting == g.commit && len(g.parents) > 2 {
			row += strings.Repeat(" ", 2*len(g.parents)-5)
		}
	}
	g.lastPhase = resting
	return g.pad(row)
}

func (g *Graph[T]) wideningRow() (row string) {
	for i, waiting := range g.above {
		switch {
		case i == g.index:
			row += g.stroke(waiting, "|") + " " + strings.Repeat(" ", g.widened)
		case i > g.index && (g.widened > 0 || g.lastPhase == branching && g.lastIndex < i):
			row += g.stroke(waiting, `\`) + " "
		default:
			row += g.stroke(waiting, "|") + " "
		}
	}
	g.widened++
	return row
}

func targetAt(targets []int, at int) int {
	if at < len(targets) {
		return targets[at]
	}
	return -1
}

func (g *Graph[T]) ownRow() (row string) {
	for i, waiting := range g.columns() {
		switch after := i > g.index; {
		case i == g.index && len(g.parents) > 2 && g.dashes() > 0:
			row += "*"
			for n, dash := range strings.Repeat("-", g.dashes()-1) + "." {
				row += g.stroke(g.below[g.targets[2*(g.index+n/2+2)]], string(dash))
			}
			row += " "
		case i == g.index:
			row += "* "
		case after && (g.added > 1 || g.added == 1 && g.lastPhase == branching && g.lastAdded > 0 && g.lastIndex < i):
			row += g.stroke(waiting, `\`) + " "
		case !(after && g.added == 1) && g.lastPhase == gathering && targetAt(g.earlier, 2*i+1) == i && targetAt(g.targets, 2*i) < i:
			row += g.stroke(waiting, "/") + " "
		default:
			row += g.stroke(waiting, "|") + " "
		}
	}
	return row
}

func (g *Graph[T]) branchingRow() (row string) {
	passed := false // the first parent's column
	for i, waiting := range g.columns() {
		switch {
		case i == g.index:
			for n, parent := range g.parents {
				stroke := min(2, n+g.leansRight)
				if row += g.stroke(parent, `/|\`[stroke:stroke+1]); stroke == 2 && (g.added > 0 || n < len(g.parents)-1) {
					row += " "
				}
			}
			if g.added == 0 {
				row += " "
			}
		case i > g.index && g.added > 0:
			row += g.stroke(waiting, `\`) + " "
		case i > g.index:
			row += g.stroke(waiting, "|") + " "
		case g.leansRight == 0 && i == g.index-1:
			row += g.stroke(waiting, "|")
		case passed:
			row += g.stroke(waiting, "|") + g.stroke(g.parents[0], "_")
		default:
			row += g.stroke(waiting, "|") + " "
		}
		passed = passed || waiting == g.parents[0]
	}
	return row
}

// gatheringRow moves each line one place left, and one of them as far as it can along the row.
func (g *Graph[T]) gatheringRow() (row string) {
	moved, runner, runnerTarget := slices.Repeat([]int{-1}, len(g.targets)), -1, -1
	for at, column := range g.targets {
		switch to := at - 1; {
		case column < 0:
		case 2*column == at:
			moved[at] = column
		case moved[to] != column:
			if moved[to] >= 0 {
				to--
			}
			if moved[to] = column; runner < 0 {
				runner, runnerTarget = to, column
				for i := 2*column + 3; i < at-2; i += 2 {
					moved[i] = column
				}
			}
		}
	}
	if g.earlier = slices.Clone(moved); moved[len(moved)-1] < 0 {
		moved = moved[:len(moved)-1]
	}
	running := false
	for at, column := range moved {
		switch {
		case column < 0:
			row += " "
		case 2*column == at:
			row += g.stroke(g.below[column], "|")
		case column == runnerTarget && at != runner:
			if row, running = row+g.stroke(g.below[column], "_"), true; at != 2*column+3 {
				moved[at] = -1
			}
		default:
			if row += g.stroke(g.below[column], "/"); running && at <= runner {
				moved[at] = -1
			}
		}
	}
	g.targets = moved
	return row
}
