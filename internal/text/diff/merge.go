package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A Span is the lines From to To, exclusive.
type Span struct{ From, To int }

// Of returns the span's part of lines.
func (s Span) Of(lines []string) []string { return lines[s.From:s.To] }

// A Region is a part of a base text that either or both of two others have changed.
type Region struct {
	Base  Span
	Sides [2]Span
	Edits [2]int // how many each side made in it
}

// Regions joins the edits that two sides made to one base, where they overlap or touch.
func Regions(m *budget.Meter, ours, theirs []Edit) (regions []Region) {
	edits, shift := [2][]Edit{ours, theirs}, [2]int{}
	for len(edits[0])+len(edits[1]) > 0 {
		first := 0
		if len(edits[0]) == 0 || len(edits[1]) > 0 && edits[1][0].A < edits[0][0].A {
			first = 1
		}
		start := edits[first][0].A
		r := Region{Base: Span{start, start}, Sides: [2]Span{{From: start + shift[0]}, {From: start + shift[1]}}}
		for grew := true; grew; {
			grew = false
			for side, list := range edits {
				if len(list) > 0 && list[0].A <= r.Base.To {
					r.Base.To, shift[side], edits[side], grew = max(r.Base.To, list[0].EndA), list[0].EndB-list[0].EndA, list[1:], true
					r.Edits[side]++
				}
			}
		}
		r.Sides[0].To, r.Sides[1].To = r.Base.To+shift[0], r.Base.To+shift[1]
		regions = append(budget.Grow(m, regions, 1, 64), r)
	}
	return regions
}

// MergeOptions say how Merge settles and shows conflicts.
type MergeOptions struct {
	Options
	Ours, Base, Theirs string // the labels
	Style              string // "diff3" or "zdiff3" to show the base too
	Favor              string // "ours", "theirs" or "union" to settle conflicts
	MarkerSize         int    // 7 by default
	JoinPunctuation    bool   // conflicts become one if no letter or digit lies between them
}

type merger struct {
	MergeOptions
	m     *budget.Meter
	base  []string
	sides [2][]string
	out   []byte
}

// Merge merges two descendants of base as git does, and counts the conflicts.
func Merge(m *budget.Meter, base, ours, theirs string, o MergeOptions) (merged string, conflicts int) {
	g := &merger{MergeOptions: o, m: m, base: Lines(m, base), sides: [2][]string{Lines(m, ours), Lines(m, theirs)}}
	var regions []Region
	for _, r := range Regions(m, Compare(m, g.base, g.sides[0], o.Options), Compare(m, g.base, g.sides[1], o.Options)) {
		regions = g.add(regions, r)
	}
	at := 0
	for _, r := range regions {
		g.copy(g.sides[0][at:r.Sides[0].From], "")
		at = r.Sides[0].To
		switch mine, yours := r.Sides[0].Of(g.sides[0]), r.Sides[1].Of(g.sides[1]); {
		case r.Edits[1] == 0 || r.Edits[0] > 0 && o.Favor == "ours":
			g.copy(mine, "")
		case r.Edits[0] == 0 || o.Favor == "theirs":
			g.copy(yours, "")
		case o.Favor == "union":
			g.copy(mine, g.lineEnd(r))
			g.copy(yours, "")
		default:
			g.conflict(r)
			conflicts++
		}
	}
	g.copy(g.sides[0][at:], "")
	return string(g.out), conflicts
}

func isConflict(r Region) bool { return r.Edits[0] > 0 && r.Edits[1] > 0 }

// add appends a region, less what both sides of a conflict have in common.
func (g *merger) add(regions []Region, r Region) []Region {
	if !isConflict(r) {
		return append(regions, r)
	}
	mine, yours := r.Sides[0].Of(g.sides[0]), r.Sides[1].Of(g.sides[1])
	edits := Compare(g.m, mine, yours, g.Options)
	switch {
	case len(edits) == 0 && r.Edits == [2]int{1, 1}:
		return regions
	case g.Style == "zdiff3":
		start := commonPrefix(mine, yours)
		end := commonSuffix(mine[start:], yours[start:])
		for i := range r.Sides {
			r.Sides[i] = Span{r.Sides[i].From + start, r.Sides[i].To - end}
		}
		return append(regions, r)
	case g.Style == "diff3":
		return append(regions, r)
	case len(edits) == 0:
		r.Edits[1] = 0
		return append(regions, r)
	}
	for _, e := range edits {
		part := r
		part.Sides = [2]Span{{r.Sides[0].From + e.A, r.Sides[0].From + e.EndA}, {r.Sides[1].From + e.B, r.Sides[1].From + e.EndB}}
		if n := len(regions) - 1; n >= 0 && isConflict(regions[n]) && g.slight(g.sides[0][regions[n].Sides[0].To:part.Sides[0].From]) {
			regions[n].Sides[0].To, regions[n].Sides[1].To = part.Sides[0].To, part.Sides[1].To
		} else {
			regions = append(regions, part)
		}
	}
	return regions
}

// slight reports whether lines are too little to keep two conflicts apart.
func (g *merger) slight(lines []string) bool {
	return len(lines) <= 3 || g.JoinPunctuation && !slices.ContainsFunc(lines, func(line string) bool {
		return strings.ContainsFunc(line, func(r rune) bool { return '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' })
	})
}

// copy appends lines, and end if the last of them has no newline.
func (g *merger) copy(lines []string, end string) {
	for _, line := range lines {
		g.out = budget.Append(g.m, g.out, line)
	}
	if len(lines) > 0 && !strings.HasSuffix(lines[len(lines)-1], "\n") {
		g.out = budget.Append(g.m, g.out, end)
	}
}

// lineEnd returns CRLF if the base has it, and neither side has LF before the region.
func (g *merger) lineEnd(r Region) string {
	for i, lines := range g.sides {
		if len(lines) > 0 {
			if line := lines[max(0, r.Sides[i].From-1)]; strings.HasSuffix(line, "\n") && !strings.HasSuffix(line, "\r\n") {
				return "\n"
			}
		}
	}
	if len(g.base) > 0 && strings.HasSuffix(g.base[0], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (g *merger) conflict(r Region) {
	end, size := g.lineEnd(r), cmp.Or(g.MarkerSize, 7)
	section := func(marker, label string, lines []string) {
		if label != "" {
			label = " " + label
		}
		g.m.Fit(size)
		g.out = budget.Append(g.m, g.out, strings.Repeat(marker, size)+label+end)
		g.copy(lines, end)
	}
	section("<", g.Ours, r.Sides[0].Of(g.sides[0]))
	if strings.HasSuffix(g.Style, "diff3") {
		section("|", g.Base, r.Base.Of(g.base))
	}
	section("=", "", r.Sides[1].Of(g.sides[1]))
	section(">", g.Theirs, nil)
}
