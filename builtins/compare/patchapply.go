package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/diff"
)

// An application is the patching of one file.
type application struct {
	*patcher
	*filePatch
	input             []string
	output            []byte
	copied            int // how many lines of the input are dealt with
	offset, growth    int // how far the last hunk was from its place, and how many lines the hunks have added
	hunks, failed     int
	reversed, skipped bool
	inexact           bool
	rejects           strings.Builder
}

// old and fresh are the sides of the patch in the direction in which it is applied.
func (a *application) old() patchSide {
	if a.reversed {
		return a.sides[1]
	}
	return a.sides[0]
}

func (a *application) fresh() patchSide {
	if a.reversed {
		return a.sides[0]
	}
	return a.sides[1]
}

// offerReversal gives the answers that patch gets without a terminal, and reports whether they turn the patch round.
func (a *application) offerReversal(message string) bool {
	question, action := "Assume", "Assuming"
	if a.reversed {
		question, action = "Ignore", "Ignoring"
	}
	switch {
	case a.o.Has("N"):
		a.Stdout.Println(message, "  Skipping patch.")
		a.skipped = true
	case a.o.Has("f"):
		a.sayf("%s  Applying it anyway.\n", message)
	case a.o.Has("t"):
		a.Stdout.Println(message, "  ", action, " -R.")
		a.reversed = !a.reversed
		return true
	default:
		a.Stdout.Println(message, "  ", question, " -R? [n] \nApply anyway? [n] ")
		a.sayf("Skipping patch.\n")
		a.skipped = true
	}
	return false
}

func (a *application) hunk(h *hunk) {
	if a.hunks++; a.reversed {
		h.reverse()
	}
	at, fuzz := a.place(h)
	line := h.starts[0] + a.growth
	if at > 0 {
		line = at + a.growth
	}
	if at > 0 && (at > 1 || a.old().nothing != sideAbsent || len(a.input) == 0) && a.splice(h, at) {
		detail := ""
		if fuzz > 0 {
			detail = fmt.Sprintf(" with fuzz %d", fuzz)
		}
		if a.offset != 0 {
			detail += " (offset " + plural(a.offset, "line") + ")"
		}
		if detail != "" || a.o.Has("verbose") {
			a.sayf("Hunk #%d succeeded at %d%s.\n", a.hunks, line, detail)
		}
		return
	}
	a.failed++
	format := a.format
	if choice := a.o.Choice("reject-format", "--reject-format", "", "context", "unified"); choice != "" {
		format = choice[0]
	}
	if a.failed == 1 {
		marks := []string{"*** ", "--- ", "+++ "}
		if format == 'u' {
			marks = marks[1:]
		}
		for i, side := range []patchSide{a.old(), a.fresh()} {
			if side.name == "" {
				side.name = "/dev/null"
			}
			a.rejects.WriteString(marks[i] + side.name + side.stamp + "\n")
		}
	}
	if h.reject(&a.rejects, format, a.growth); !a.skipped {
		a.sayf("Hunk #%d FAILED at %d%s.\n", a.hunks, line, a.cause(h, line))
	}
}

func (a *application) cause(h *hunk, line int) string {
	if old := h.side(0); len(old) > 0 && len(a.input) > 0 &&
		strings.HasSuffix(old[0], "\r\n") != strings.HasSuffix(a.input[max(0, min(line, len(a.input))-1)], "\r\n") {
		return " (different line endings)"
	}
	return ""
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// place returns the line at which a hunk fits, or 0, and how much of its context was passed over.
func (a *application) place(h *hunk) (at, fuzz int) {
	before, after := h.context()
	for ; !a.skipped && fuzz <= min(a.maxFuzz, max(before, after)); fuzz++ {
		at = a.locate(h, fuzz)
		a.inexact = a.inexact || at == 0 || fuzz > 0 || a.offset != 0
		if at == 0 && a.hunks == 1 && !a.o.Has("f") && a.reversed == a.o.Has("R") {
			message := "Reversed (or previously applied) patch detected!"
			if h.reverse(); a.reversed {
				message = "Unreversed patch detected!"
			}
			if at = a.locate(h, fuzz); at == 0 || !a.offerReversal(message) {
				h.reverse()
				at = 0
			}
		}
		if at > 0 {
			break
		}
	}
	return at, fuzz
}

// locate searches outwards from where the hunk should be. One that has less context on one side
// belongs at that end of the file.
func (a *application) locate(h *hunk, fuzz int) int {
	pattern, guess := h.side(0), h.starts[0]+a.offset
	if len(pattern) == 0 {
		return guess
	}
	before, after := h.context()
	skipFirst, skipLast := fuzz+before-max(before, after), fuzz+after-max(before, after)
	lowest, highest := max(1, a.copied+1-before+skipFirst), len(a.input)-len(pattern)+skipLast+1
	fits := func(at int) bool {
		from, to := max(0, skipFirst), len(pattern)-max(0, skipLast)
		if at < 1 || at-1+to > len(a.input) || !slices.EqualFunc(pattern[from:to], a.input[at-1+from:at-1+to], a.sameLine) {
			return false
		}
		a.offset += at - guess
		return true
	}
	if end := len(a.input) - len(pattern) + 1; skipFirst < 0 && h.starts[0] <= 1 {
		if a.copied <= before && fits(1) {
			return 1
		}
		return 0
	} else if skipLast < 0 {
		if end >= lowest && fits(end) {
			return end
		}
		return 0
	}
	for distance := max(0, guess-highest); guess+distance <= highest || guess-distance >= lowest; distance++ {
		if a.Meter.Tick(); guess+distance <= highest && fits(guess+distance) {
			return guess + distance
		} else if guess-distance >= lowest && fits(guess-distance) {
			return guess - distance
		}
	}
	return 0
}

func (a *application) sameLine(x, y string) bool {
	a.Meter.Tick()
	return x == y || a.looseSpaces && diff.IgnoreAmount.Key()(x) == diff.IgnoreAmount.Key()(y)
}

func (a *application) splice(h *hunk, at int) bool {
	if before, _ := h.context(); at-1+before < a.copied {
		a.Stdout.Println("misordered hunks! output would be garbled")
		return false
	}
	at--
	for _, l := range h.lines {
		switch l.sign {
		case '+':
			a.copyTo(at)
			a.emit(l.text)
			a.growth++
			continue
		case '-':
			a.copyTo(at)
			a.copied++
			a.growth--
		}
		at++
	}
	return true
}

func (a *application) copyTo(end int) {
	for ; a.copied < min(end, len(a.input)); a.copied++ {
		a.emit(a.input[a.copied])
	}
}

func (a *application) emit(line string) {
	if n := len(a.output); n > 0 && a.output[n-1] != '\n' {
		a.output = append(a.output, '\n')
	}
	a.output = budget.Append(a.Meter, a.output, line)
}
