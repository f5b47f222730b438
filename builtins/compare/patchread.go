package compare

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/diff"
)

// How much a patch says that one side of it has nothing.
const (
	sideEmpty = iota + 1
	sideAbsent
)

// A patchSide is what a patch's header says of the old or the new file.
type patchSide struct {
	name, stamp string
	time        time.Time
	nothing     int
	mode        uint32
}

// A filePatch is the header of the changes to one file.
type filePatch struct {
	format      byte // 'u', 'c' or 'n'
	sides       [2]patchSide
	index       string
	leading     []string // the text before the first hunk
	git, binary bool
	verb        string // "renamed" or "copied"
	indent      int
	stripCR     bool
}

// A patchReader finds patches among other text.
type patchReader struct {
	*patcher
	lines []string
	at    int
	cut   bool // a last line without a newline was left out
	*filePatch
}

func (r *patchReader) peek(ahead int) string {
	if r.at+ahead >= len(r.lines) {
		return ""
	}
	line := r.lines[r.at+ahead]
	for n := 0; n < r.indent && (line[0] == ' ' || line[0] == '\t' || line[0] == 'X'); n, line = n+1, line[1:] {
		if line[0] == '\t' {
			n |= 7
		}
	}
	if r.stripCR && strings.HasSuffix(line, "\r\n") {
		return line[:len(line)-2] + "\n"
	}
	return line
}

func (r *patchReader) take() string {
	line := r.peek(0)
	if line == "" {
		r.noticeCut()
	}
	r.at = min(r.at+1, len(r.lines))
	return line
}

func (r *patchReader) noticeCut() {
	if r.cut {
		r.Stdout.Println("patch unexpectedly ends in middle of line")
		r.cut = false
	}
}

func (r *patchReader) malformed(line string) {
	r.fatalf("malformed patch at line %d: %s", r.at, line)
}

// next reads up to the first hunk of the next patch. It returns nil if there is none.
func (r *patchReader) next() *filePatch {
	f, start, extended, hasName := &filePatch{}, r.at, false, len(r.o.Args) > 0
	var named [3]patchSide // after ***, --- and +++
	for r.filePatch = f; r.at < len(r.lines); r.at++ {
		r.Meter.Tick()
		raw := r.lines[r.at]
		line := strings.TrimLeft(raw, " \tX")
		word, rest, _ := strings.Cut(line, " ")
		following := strings.TrimLeft(r.peek(1), " \tX")
		switch i := slices.Index([]string{"***", "---", "+++"}, word); {
		case hasName && strings.HasPrefix(line, "@@ -"):
			f.format = 'u'
			named[0], named[1] = named[1], named[2]
		case hasName && strings.HasPrefix(line, "********") && strings.HasPrefix(following, "*** "):
			f.format = 'c'
		case hasName && isNormalCommand(line) && (strings.HasPrefix(following, "< ") || strings.HasPrefix(following, "> ")):
			f.format = 'n'
		case i >= 0:
			named[i], f.stripCR, hasName = r.side(rest), strings.HasSuffix(line, "\r\n"), true
		case word == "Index:":
			f.index, hasName = r.side(rest).name, true
		case strings.HasPrefix(line, "diff --git ") && extended:
			f.format, f.leading = 'u', r.lines[start:r.at]
			return f
		case strings.HasPrefix(line, "diff --git "):
			f.git, hasName = true, true
			r.gitNames(strings.TrimSpace(line[len("diff --git "):]))
		case f.git:
			extended = r.extendedHeader(strings.TrimSpace(line)) || extended
		}
		if f.format != 0 {
			f.leading, f.stripCR = r.lines[start:r.at], !r.o.Has("binary") && (f.stripCR || f.format == 'n' && strings.HasSuffix(line, "\r\n"))
			for _, c := range raw[:len(raw)-len(line)] {
				if f.indent++; c == '\t' {
					f.indent = (f.indent + 7) &^ 7
				}
			}
			r.settle(named)
			return f
		}
	}
	if f.format, f.leading = 'u', r.lines[start:]; extended {
		return f
	}
	return nil
}

// settle takes the names above the first hunk, and sees from that hunk whether a side is empty.
func (r *patchReader) settle(named [3]patchSide) {
	fields := firstFields(r.peek(0))
	empty := [2]bool{fields[1] == "-0,0" || fields[1] == "-0", fields[2] == "+0,0" || fields[2] == "+0"}
	switch r.format {
	case 'c':
		empty = [2]bool{strings.HasPrefix(r.peek(1), "*** 0 "), named[1].nothing != 0}
	case 'n':
		empty = [2]bool{named[0].nothing != 0, named[1].nothing != 0}
	}
	for i := range r.sides {
		side := &r.sides[i]
		if named[i] != (patchSide{}) {
			side.name, side.stamp, side.time = named[i].name, named[i].stamp, named[i].time
		}
		if empty[i] {
			side.nothing = max(side.nothing, named[i].nothing, sideEmpty)
		}
	}
}

func isNormalCommand(line string) bool {
	rest := strings.TrimLeft(line, "0123456789,")
	return rest != line && len(rest) > 1 && strings.Contains("acd", rest[:1]) && strings.Trim(rest[1:], "0123456789, \r\n") == ""
}

func (r *patchReader) side(text string) (s patchSide) {
	text = strings.TrimRight(strings.TrimLeft(text, " \t"), "\r\n")
	name, stamp, quoted := diff.Unquote(text)
	if !quoted {
		end := strings.IndexByte(text, '\t')
		if end < 0 {
			end = strings.IndexByte(text+" ", ' ')
		}
		name, stamp = strings.TrimRight(text[:end], " "), text[end:]
	}
	s.name, s.stamp = r.stripped(name), stamp
	if strings.TrimSpace(stamp) != "" {
		s.time, _ = datetime.Parse(strings.TrimSpace(stamp), r.Now().UTC())
	}
	if hours := s.time.Unix() / 3600; name == "/dev/null" || -25 < hours && hours < 26 {
		s.nothing = sideAbsent
	}
	return s
}

// stripped returns a name without the folders that -p takes off, or "" if it has too few.
func (r *patchReader) stripped(name string) string {
	if name == "/dev/null" {
		return ""
	}
	for n := r.strip; n != 0; n-- {
		_, rest, found := strings.Cut(name, "/")
		if !found && n > 0 {
			return ""
		} else if !found {
			break
		}
		name = strings.TrimLeft(rest, "/")
	}
	return name
}

func (r *patchReader) gitNames(text string) {
	first, second, ok := diff.Unquote(text)
	if !ok {
		if first, second, _ = strings.Cut(text, " "); strings.Contains(second, " ") && !strings.HasPrefix(second, `"`) {
			return
		}
	}
	if name, _, ok := diff.Unquote(strings.TrimSpace(second)); ok {
		second = name
	}
	r.sides[0].name, r.sides[1].name = r.stripped(first), r.stripped(strings.TrimSpace(second))
}

// firstFields returns the words at the start of a header, however long it is, and two more.
func firstFields(line string) []string { return strings.Fields(line[:min(len(line), 1024)] + " . .") }

func (r *patchReader) extendedHeader(line string) bool {
	what, digits, _ := strings.Cut(line, " mode ")
	mode, _ := strconv.ParseUint(digits, 8, 32)
	switch fields := firstFields(line); {
	case what == "old":
		r.sides[0].mode = uint32(mode)
	case what == "new":
		r.sides[1].mode = uint32(mode)
	case what == "deleted file":
		r.sides[0].mode, r.sides[1].nothing = uint32(mode), sideAbsent
	case what == "new file":
		r.sides[1].mode, r.sides[0].nothing = uint32(mode), sideAbsent
	case fields[0] == "rename" && fields[1] == "to":
		r.verb = "renamed"
	case fields[0] == "copy" && fields[1] == "to":
		r.verb = "copied"
	case line == "GIT binary patch":
		r.binary = true
	case fields[0] == "index":
		mode, _ = strconv.ParseUint(fields[2], 8, 32)
		for i, id := range strings.SplitN(fields[1], "..", 2) {
			if r.sides[i].mode = cmp.Or(r.sides[i].mode, uint32(mode)); strings.HasPrefix(id, "e69de29") { // the empty file's
				r.sides[i].nothing = sideEmpty
			}
		}
	default:
		return false
	}
	return true
}

// hunk returns the next hunk of the current patch, or nil.
func (r *patchReader) hunk() *hunk {
	switch line := r.peek(0); {
	case r.format == 'u' && strings.HasPrefix(line, "@@ -"):
		return r.unifiedHunk()
	case r.format == 'c' && strings.HasPrefix(line, "********"):
		return r.contextHunk()
	case r.format == 'n' && isNormalCommand(line):
		return r.normalHunk()
	}
	return nil
}

// numbers reads "N" or "N,M", and gives -1 for a missing M.
func (r *patchReader) numbers(text, line string) (int, int) {
	first, second, both := strings.Cut(strings.TrimSpace(text), ",")
	n, err := strconv.ParseUint(first, 10, 30)
	m, err2 := strconv.ParseUint(second, 10, 30)
	if err != nil || both && err2 != nil {
		r.fatalf("missing line number at line %d: %s", r.at, line)
	} else if !both {
		return int(n), -1
	}
	return int(n), int(m)
}

// body makes a line of a hunk, without its newline if a backslash follows it.
func (r *patchReader) body(sign byte, text string) hunkLine {
	if r.Meter.Reserve(64); strings.HasPrefix(r.peek(0), `\`) {
		r.take()
		text = strings.TrimSuffix(text, "\n")
	}
	return hunkLine{sign, text}
}

func (r *patchReader) unifiedHunk() *hunk {
	line, h := r.take(), &hunk{}
	ranges, heading, closed := strings.Cut(line[len("@@ -"):], "@")
	before, after, both := strings.Cut(ranges, "+")
	if !closed || !both {
		r.malformed(line)
	}
	var left [2]int
	for i, text := range []string{before, after} {
		if h.starts[i], left[i] = r.numbers(text, line); left[i] < 0 {
			left[i] = 1
		} else if left[i] == 0 {
			h.starts[i]++
		}
	}
	h.heading = strings.TrimSuffix(strings.TrimPrefix(heading, "@"), "\n")
	for left[0] > 0 || left[1] > 0 {
		if line = r.take(); line == "" && left[1] > 3 {
			r.fatalf("unexpected end of file in patch")
		} else if line == "" {
			line = " \n" // a mailer may have dropped blank lines
		}
		sign, text := line[0], line[1:]
		if sign == '\t' || sign == '\n' {
			sign, text = ' ', line
		}
		for i, other := range []byte("+-") {
			if sign != other {
				left[i]--
			}
		}
		if !strings.Contains(" +-", string(rune(sign))) || min(left[0], left[1]) < 0 {
			r.malformed(line)
		}
		h.lines = append(h.lines, r.body(sign, text))
	}
	if !slices.ContainsFunc(h.lines, func(l hunkLine) bool { return l.sign != ' ' }) {
		r.malformed(line)
	}
	return h
}

func (r *patchReader) contextHunk() *hunk {
	h := &hunk{heading: strings.TrimSuffix(strings.TrimLeft(r.take(), "*"), "\n")}
	var halves [2][]hunkLine
	for i, mark := range []string{"*** ", "--- "} {
		line := r.take()
		if !strings.HasPrefix(line, mark) {
			r.malformed(line)
		}
		first, last := r.numbers(strings.Trim(line, "*- \n"), line)
		h.starts[i] = first
		for range max(first, last) - first + 1 {
			if line = r.peek(0); len(line) < 2 || !strings.Contains(" !"+"-+"[i:i+1], line[:1]) || !strings.Contains(" \t\n", line[1:2]) {
				break
			}
			r.take()
			halves[i] = append(halves[i], r.body(line[0], cmp.Or(line[2:], "\n")))
		}
		if n := len(halves[i]); n > 0 && n < last-first+1 {
			r.fatalf("context mangled in hunk at line %d", r.at)
		}
	}
	for len(halves[0])+len(halves[1]) > 0 {
		for i, sign := range []byte("-+") {
			for ; len(halves[i]) > 0 && halves[i][0].sign != ' '; halves[i] = halves[i][1:] {
				h.lines = append(h.lines, hunkLine{sign, halves[i][0].text})
			}
		}
		for i, taken := 0, false; i < 2; i++ {
			if len(halves[i]) > 0 && !taken {
				h.lines, taken = append(h.lines, halves[i][0]), true
			}
			halves[i] = halves[i][min(1, len(halves[i])):]
		}
	}
	for i := range h.starts {
		if len(h.side(i)) == 0 {
			h.starts[i]++
		}
	}
	return h
}

func (r *patchReader) normalHunk() *hunk {
	line, h := r.take(), &hunk{}
	at := strings.IndexAny(line, "acd")
	for i, text := range []string{line[:at], line[at+1:]} {
		first, last := r.numbers(text, line)
		if h.starts[i] = first; line[at] == "ad"[i] {
			h.starts[i]++
			continue
		}
		if i == 1 && line[at] == 'c' && !strings.HasPrefix(r.take(), "---") {
			r.fatalf("'---' expected at line %d of patch", r.at)
		}
		for range max(first, last) - first + 1 {
			if text = r.take(); text == "" {
				r.fatalf("unexpected end of file in patch at line %d", r.at)
			} else if text[0] != "<>"[i] {
				r.fatalf("'%c' followed by space or tab expected at line %d of patch", "<>"[i], r.at)
			}
			h.lines = append(h.lines, r.body("-+"[i], cmp.Or(text[2:], "\n")))
		}
	}
	return h
}
