package diff

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// Edits returns those of the hunks, for a caller that does not need the lines.
func (f Format) Edits(m *budget.Meter, before, after string) (edits []Edit) {
	if f.Algorithm == Myers && f.Key == nil && f.Trivial == nil {
		if edit, ok := soleReplacement(m, before, after); ok {
			return []Edit{edit}
		}
	}
	_, _, hunks := f.Hunks(m, before, after)
	for _, h := range hunks {
		edits = append(budget.Grow(m, edits, len(h.Edits), 40), h.Edits...)
	}
	return edits
}

// soleReplacement finds, without splitting the texts, an edit that replaces a few lines in a row with
// others. Nothing between the common ends can then be kept, and each side holds the other in its place.
func soleReplacement(m *budget.Meter, a, b string) (Edit, bool) {
	const mostLines = 32
	start := strings.LastIndexByte(a[:commonHead(a, b)], '\n') + 1
	tail := a[len(a)-commonTail(a[start:], b[start:]):]
	m.Scan(start + len(tail))
	if !startsLine(a, len(a)-len(tail)) || !startsLine(b, len(b)-len(tail)) {
		_, tail, _ = strings.Cut(tail, "\n")
	}
	removed, added := a[start:len(a)-len(tail)], b[start:len(b)-len(tail)]
	if removed == "" || added == "" || max(strings.Count(removed, "\n"), strings.Count(added, "\n")) > mostLines {
		return Edit{}, false
	}
	old := slices.Collect(strings.Lines(removed))
	first := strings.Count(a[:start], "\n")
	edit := Edit{A: first, EndA: first + len(old), B: first, EndB: first}
	for line := range strings.Lines(added) {
		if m.Scan(len(removed)); slices.Contains(old, line) {
			return Edit{}, false
		}
		edit.EndB++
	}
	return edit, true
}

func startsLine(text string, at int) bool { return at == 0 || text[at-1] == '\n' }

// stride is how many bytes are compared at a time while they agree.
const stride = 256

func commonHead(a, b string) (n int) {
	most := min(len(a), len(b))
	for n+stride <= most && a[n:n+stride] == b[n:n+stride] {
		n += stride
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}

func commonTail(a, b string) (n int) {
	most := min(len(a), len(b))
	for n+stride <= most && a[len(a)-n-stride:len(a)-n] == b[len(b)-n-stride:len(b)-n] {
		n += stride
	}
	for n < most && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
