package diff

import (
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// The modes of git's files.
const (
	Regular    = 0o100644
	Executable = 0o100755
	Symlink    = 0o120000
)

// A File is one side of a Patch. If its Mode is zero, it does not exist.
type File struct {
	Path string
	Mode uint32
	Text string // a symlink's target
	ID   string // in hexadecimal; if empty, it is worked out from Text
}

func (f File) id(m *budget.Meter) string {
	if f.ID != "" {
		return f.ID
	}
	var sum [sha1.Size]byte
	if f.Mode != 0 {
		hash := sha1.New()
		_, _ = fmt.Fprintf(hash, "blob %d\x00", len(f.Text))
		const bytesPerStep = 64
		writeInSteps(m, hash, f.Text, bytesPerStep)
		hash.Sum(sum[:0])
	}
	return hex.EncodeToString(sum[:])
}

// A Patch is a change to one file. Two different paths make it a rename.
type Patch struct {
	Old, New   File
	Similarity int  // in percent; worked out if it is zero
	Copy       bool // the old file stays
	Unrelated  bool // the paths differ, but nothing was renamed
	Binary     bool // whatever the text looks like
}

// A Format is a way to write patches as git does. Start from GitFormat.
type Format struct {
	Options
	Context, Gap         int
	Functions            bool              // the context is whole functions
	Trivial              func(string) bool // an edit of only such lines is no change
	IsHeading            func(string) bool
	HeadingText          func(line string) string // the part of such a line that is shown; all of it if nil
	OldPrefix, NewPrefix string
	Abbreviate           func(id string) string // nil for whole ids
	Literals             bool                   // binary files are written out, so that the patch applies
	AllText              bool
	RawNames             bool // bytes beyond ASCII are not quoted
	Color                bool
	Escape               func(line string) string                           // changes how a line's text is shown; may be nil
	Body                 func(h Hunk, a, b []string, print func(...string)) // writes a hunk's lines in another way
}

// GitFormat returns the format of "git diff --binary".
func GitFormat() Format {
	return Format{Options: Options{Indent: true}, Context: 3, IsHeading: StartsFunction, OldPrefix: "a/", NewPrefix: "b/",
		Abbreviate: func(id string) string { return id[:7] }, Literals: true}
}

type patchWriter struct {
	Format
	m      *budget.Meter
	w      io.Writer
	buffer []byte
	err    error

	firstLine int // how many lines of both files come before those that hunks count
}

func (w *patchWriter) shown(text string) string {
	if w.Escape == nil {
		return text
	}
	return w.Escape(text)
}

func (w *patchWriter) rangeOf(h Hunk) string {
	h.Edit = Edit{A: h.A + w.firstLine, EndA: h.EndA + w.firstLine, B: h.B + w.firstLine, EndB: h.EndB + w.firstLine}
	return h.Range()
}

func (w *patchWriter) print(texts ...string) {
	const size = 32 << 10
	for _, text := range texts {
		for len(w.buffer)+len(text) > size {
			n := size - len(w.buffer)
			w.buffer, text = append(w.buffer, text[:n]...), text[n:]
			w.flush()
		}
		w.buffer = append(w.buffer, text...)
	}
}

func (w *patchWriter) flush() {
	if w.err == nil && len(w.buffer) > 0 {
		_, w.err = w.w.Write(w.buffer)
	}
	w.buffer = w.buffer[:0]
}

func (w *patchWriter) paint(color, text string) {
	if w.Color {
		w.print(color, text, "\x1b[m")
	} else {
		w.print(text)
	}
}

func (w *patchWriter) header(lines ...string) {
	for _, line := range lines {
		text, tab := strings.CutSuffix(line, "\t")
		if w.paint("\x1b[1m", text); tab {
			w.print("\t")
		}
		w.print("\n")
	}
}

// Write writes a patch, or nothing if the two sides do not differ. It leaves nothing charged.
func (f Format) Write(m *budget.Meter, out io.Writer, p Patch) error {
	held := m.Held()
	w := &patchWriter{Format: f, m: m, w: out}
	p.Old.Path, p.New.Path = cmp.Or(p.Old.Path, p.New.Path), cmp.Or(p.New.Path, p.Old.Path)
	if p.Old.Mode != 0 && p.New.Mode != 0 && p.Old.Mode>>12 != p.New.Mode>>12 {
		w.patch(Patch{Old: p.Old, New: File{Path: p.Old.Path}, Binary: p.Binary})
		p = Patch{Old: File{Path: p.New.Path}, New: p.New, Binary: p.Binary}
	}
	w.patch(p)
	w.flush()
	m.Release(m.Held() - held)
	return w.err
}

// opening returns the first lines of a patch, the names of its sides, and what follows the ids on its index line.
func (w *patchWriter) opening(p Patch) (header []string, from, to, mode string) {
	quoted := func(prefix, path string) string { return Quote(prefix+strings.TrimPrefix(path, "/"), w.RawNames) }
	from, to = quoted(w.OldPrefix, p.Old.Path), quoted(w.NewPrefix, p.New.Path)
	header = []string{"diff --git " + from + " " + to}
	switch {
	case p.Old.Mode == 0:
		header, from = append(header, fmt.Sprintf("new file mode %06o", p.New.Mode)), "/dev/null"
	case p.New.Mode == 0:
		header, to = append(header, fmt.Sprintf("deleted file mode %06o", p.Old.Mode)), "/dev/null"
	case p.Old.Mode != p.New.Mode:
		header = append(header, fmt.Sprintf("old mode %06o", p.Old.Mode), fmt.Sprintf("new mode %06o", p.New.Mode))
	default:
		mode = fmt.Sprintf(" %06o", p.Old.Mode)
	}
	if verb := "rename"; p.Old.Path != p.New.Path && !p.Unrelated {
		if p.Copy {
			verb = "copy"
		}
		if p.Old.Text == p.New.Text && p.Similarity == 0 {
			p.Similarity = 100
		} else if p.Similarity == 0 {
			p.Similarity = Percent(Similarity(NewSketch(w.m, p.Old.Text), NewSketch(w.m, p.New.Text)))
		}
		header = append(header, fmt.Sprintf("similarity index %d%%", p.Similarity),
			verb+" from "+Quote(p.Old.Path, w.RawNames), verb+" to "+Quote(p.New.Path, w.RawNames))
	}
	return header, from, to, mode
}

func (w *patchWriter) patch(p Patch) {
	header, from, to, mode := w.opening(p)
	notable, binary := len(header) > 1, !w.AllText && (p.Binary || IsBinary(p.Old.Text) || IsBinary(p.New.Text))
	oldID, newID := p.Old.id(w.m), p.New.id(w.m)
	if oldID == newID {
		if notable {
			w.header(header...)
		}
		return
	}
	if w.Abbreviate != nil && !(binary && w.Literals) {
		oldID, newID = w.Abbreviate(oldID), w.Abbreviate(newID)
	}
	if header = append(header, "index "+oldID+".."+newID+mode); binary {
		if w.header(header...); w.Literals {
			w.print("GIT binary patch\n")
			w.literal(p.New.Text)
			w.literal(p.Old.Text)
		} else {
			w.print("Binary files ", from, " and ", to, " differ\n")
		}
		return
	}
	a, b, hunks := w.Hunks(w.m, p.Old.Text, p.New.Text)
	if len(hunks) > 0 {
		w.header(append(header, "--- "+withTab(from), "+++ "+withTab(to))...)
		w.hunks(a, b, hunks)
	} else if notable {
		w.header(header...)
	}
}

// withTab marks the end of a name that has a space, for the patch command.
func withTab(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// Hunks returns the lines of two texts, and the hunks that the format shows.
func (f Format) Hunks(m *budget.Meter, before, after string) (a, b []string, hunks []Hunk) {
	if f.Context == 0 && !f.Functions {
		before, after = trimTail(before, after)
	}
	a, b = Lines(m, before), Lines(m, after)
	edits := Compare(m, a, b, f.Options)
	if f.Trivial != nil {
		MarkTrivial(edits, a, b, f.Trivial)
	}
	m.Reserve(64 * len(edits))
	if hunks = Hunks(edits, len(a), f.Context, f.Gap); f.Functions {
		hunks = f.widen(m, hunks, a, b)
	}
	return a, b, hunks
}

// trimTail drops whole kilobytes of a common end, as git does when it needs no context.
func trimTail(a, b string) (string, string) {
	const block = 1024
	n := 0
	for n+block <= min(len(a), len(b)) && a[len(a)-n-block:len(a)-n] == b[len(b)-n-block:len(b)-n] {
		n += block
	}
	_, rest, _ := strings.Cut(a[len(a)-n:], "\n")
	return a[:len(a)-len(rest)], b[:len(b)-len(rest)]
}

// widen stretches hunks to whole functions.
func (f Format) widen(m *budget.Meter, hunks []Hunk, a, b []string) (wide []Hunk) {
	for _, h := range hunks {
		first, last := h.Edits[0], h.Edits[len(h.Edits)-1]
		start, end := min(first.A, len(a)-1), last.EndA
		for start > 0 && !f.IsHeading(a[start]) {
			start--
		}
		for start > 0 && !IsBlank(a[start-1]) && !f.IsHeading(a[start-1]) {
			start--
		}
		for j := first.B; first.A == len(a) && j < len(b); j++ {
			if f.IsHeading(b[j]) {
				start = h.A
			}
		}
		for end < len(a) && !f.IsHeading(a[end]) {
			end++
		}
		for end > 0 && end < len(a) && IsBlank(a[end-1]) {
			end--
		}
		m.Work(end - start)
		before, after := max(0, h.A-max(0, start)), max(0, end-h.EndA)
		h.Edit = Edit{A: h.A - before, B: h.B - before, EndA: h.EndA + after, EndB: h.EndB + after}
		if n := len(wide) - 1; n >= 0 && wide[n].EndA >= h.A {
			wide[n].EndA, wide[n].EndB, wide[n].Edits = h.EndA, h.EndB, append(wide[n].Edits, h.Edits...)
		} else {
			wide = append(wide, h)
		}
	}
	return wide
}

func (w *patchWriter) hunks(a, b []string, hunks []Hunk) {
	headingBefore := Headings(a, w.IsHeading)
	for _, h := range hunks {
		w.paint("\x1b[36m", w.rangeOf(h))
		if heading := headingBefore(h.A); heading != "" {
			if w.HeadingText != nil {
				heading = w.HeadingText(heading)
			}
			heading = strings.TrimRight(heading[:min(80, len(heading))], spaces)
			for !utf8.ValidString(heading) {
				heading = heading[:len(heading)-1]
			}
			if w.print(" "); w.Color {
				w.print("\x1b[m")
			}
			w.paint("", w.shown(heading))
		}
		if w.print("\n"); w.Body != nil {
			w.Body(h, a, b, w.print)
			continue
		}
		for sign, line := range h.Unified(a, b, true) {
			text, ended := strings.CutSuffix(line, "\n")
			text = w.shown(text)
			if w.Color {
				w.colorLine(sign, text)
			} else {
				w.print(string(rune(sign)), text)
			}
			if w.print("\n"); !ended {
				w.paint("", strings.Trim(NoNewline, "\n"))
				w.print("\n")
			}
		}
	}
}

func (w *patchWriter) colorLine(sign byte, text string) {
	switch sign {
	case ' ':
		w.paint("", " "+text)
	case '-':
		w.paint("\x1b[31m", "-"+text)
	default:
		body := strings.TrimRight(text, spaces)
		rest := strings.TrimLeft(body, "\t")
		w.paint("\x1b[32m", "+")
		if w.print(body[:len(body)-len(rest)]); rest != "" {
			w.paint("\x1b[32m", rest)
		}
		if body != text {
			w.paint("\x1b[41m", text[len(body):])
		}
	}
}
