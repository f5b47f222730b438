package diff

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A Hunk is edits that are shown together. Its own bounds take in their context.
type Hunk struct {
	Edit
	Edits []Edit
}

// Hunks groups the edits of a text of the given length. Hunks that would be no more than gap
// lines apart become one.
func Hunks(edits []Edit, length, context, gap int) (hunks []Hunk) {
	context, gap = min(context, length), min(gap, length)
	for len(edits) > 0 {
		n := 1
		for ; n < len(edits); n++ {
			if apart := edits[n].A - edits[n-1].EndA; apart > 2*context+gap || edits[n].Trivial && apart >= context {
				break
			}
		}
		if slices.ContainsFunc(edits[:n], func(e Edit) bool { return !e.Trivial }) {
			first, last := edits[0], edits[n-1]
			before, after := min(context, first.A, first.B), min(context, length-last.EndA)
			hunks = append(hunks, Hunk{Edit{A: first.A - before, EndA: last.EndA + after, B: first.B - before, EndB: last.EndB + after}, edits[:n]})
		}
		edits = edits[n:]
	}
	return hunks
}

// MarkTrivial marks the edits whose lines all satisfy trivial.
func MarkTrivial(edits []Edit, a, b []string, trivial func(line string) bool) {
	matters := func(line string) bool { return !trivial(line) }
	for i, e := range edits {
		edits[i].Trivial = !slices.ContainsFunc(a[e.A:e.EndA], matters) && !slices.ContainsFunc(b[e.B:e.EndB], matters)
	}
}

// Range returns the "@@ -1,2 +1,3 @@" that heads the hunk in a unified diff.
func (h Hunk) Range() string {
	span := func(from, to int) string {
		if to-from == 1 {
			return strconv.Itoa(to)
		}
		return strconv.Itoa(min(from+1, to)) + "," + strconv.Itoa(to-from)
	}
	return "@@ -" + span(h.A, h.EndA) + " +" + span(h.B, h.EndB) + " @@"
}

// Unified ranges over the hunk's lines, each with its sign: a space, a minus or a plus. Where
// lines are only nearly equal, GNU shows the old one as context and git the new.
func (h Hunk) Unified(a, b []string, newContext bool) iter.Seq2[byte, string] {
	return func(yield func(byte, string) bool) {
		all := func(sign byte, lines []string) bool {
			return !slices.ContainsFunc(lines, func(line string) bool { return !yield(sign, line) })
		}
		i, j := h.A, h.B
		for _, e := range append(slices.Clip(h.Edits), Edit{A: h.EndA, EndA: h.EndA, B: h.EndB, EndB: h.EndB}) {
			context := a[i:e.A]
			if newContext {
				context = b[j:e.B]
			}
			if !all(' ', context) || !all('-', a[e.A:e.EndA]) || !all('+', b[e.B:e.EndB]) {
				return
			}
			i, j = e.EndA, e.EndB
		}
	}
}

// NoNewline follows a line of a diff that has no newline of its own.
const NoNewline = "\n\\ No newline at end of file\n"

// StartsFunction reports whether a line begins with a name, which both tools take for the start of a function.
func StartsFunction(line string) bool {
	return line != "" && ('a' <= line[0]|0x20 && line[0]|0x20 <= 'z' || line[0] == '_' || line[0] == '$')
}

// Headings returns a function that gives the last line before a place that satisfies is. The
// places must be asked for in order.
func Headings(lines []string, is func(string) bool) func(before int) string {
	searched, heading := 0, ""
	return func(before int) string {
		for i := before - 1; i >= searched; i-- {
			if is(lines[i]) {
				heading = lines[i]
				break
			}
		}
		searched = before
		return heading
	}
}

// IsBinary reports whether git takes text for binary.
func IsBinary(text string) bool { return strings.IndexByte(text[:min(len(text), 8000)], 0) >= 0 }
