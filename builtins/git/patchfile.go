package git

import (
	"bytes"
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

// A filePatch is what a patch does to one file. Each pair is for the old side and the new.
type filePatch struct {
	names    [2]string // "" where there is no file
	modes    [2]uint32
	ids      [2]string
	copies   bool
	score    int
	hunks    []patchHunk
	binary   bool
	payloads [2]*payload // what makes each side of a binary file from the other
}

type payload struct {
	isDelta bool
	data    string
}

type patchHunk struct {
	starts [2]int
	lines  []string // each after its sign
	at     int      // the line of the patch on which the first is
}

func (h patchHunk) side(i int) (lines []string) {
	for _, line := range h.lines {
		if line[0] != "+-"[i] {
			lines = append(lines, line[1:])
		}
	}
	return lines
}

func (f *filePatch) reverse() {
	f.names, f.modes, f.ids = [2]string{f.names[1], f.names[0]}, [2]uint32{f.modes[1], f.modes[0]}, [2]string{f.ids[1], f.ids[0]}
	f.payloads = [2]*payload{f.payloads[1], f.payloads[0]}
	for i, h := range f.hunks {
		f.hunks[i].starts = [2]int{h.starts[1], h.starts[0]}
		for j, line := range h.lines {
			if line[0] != ' ' {
				h.lines[j] = choose(line[0] == '+', "-", "+") + line[1:]
			}
		}
	}
}

func (f *filePatch) name() string { return cmp.Or(f.names[1], f.names[0]) }

func (f *filePatch) title() string {
	return choose(f.names[0] == "" || f.names[0] == f.name(), "", f.names[0]+" => ") + f.name()
}

type patchParser struct {
	*git
	lines    []string
	at       int
	strip    int
	recounts bool
}

func (p *patchParser) peek(ahead int) string {
	if p.at+ahead < len(p.lines) {
		return p.lines[p.at+ahead]
	}
	return ""
}

func (p *patchParser) corrupt() { p.failf(exitFatal, "error: corrupt patch at line %d", p.at+1) }

func (p *patchParser) parse() (files []*filePatch) {
	for p.at < len(p.lines) {
		f := &filePatch{}
		switch line := p.peek(0); {
		case strings.HasPrefix(line, "diff --git "):
			p.gitHeader(f)
		case strings.HasPrefix(line, "--- ") && strings.HasPrefix(p.peek(1), "+++ ") && strings.HasPrefix(p.peek(2), "@@ -"):
			p.plainHeader(f)
		case strings.HasPrefix(line, "@@ -"):
			p.failf(exitFatal, "error: patch fragment without header at line %d: %s", p.at+1, strings.TrimSpace(line))
		default:
			p.at++
			continue
		}
		for strings.HasPrefix(p.peek(0), "@@ -") {
			f.hunks = append(f.hunks, p.hunk())
		}
		if f.binary = strings.HasPrefix(p.peek(0), "Binary files "); p.peek(0) == "GIT binary patch\n" {
			p.at++
			f.binary, f.payloads[1] = true, p.payload()
			f.payloads[0] = p.payload()
		}
		p.Meter.Reserve(256)
		files = append(files, f)
	}
	return files
}

// path reads a file's name, and takes some folders off it.
func (p *patchParser) path(text string, strip int) string {
	name, _, quoted := diff.Unquote(text)
	if !quoted {
		name, _, _ = strings.Cut(strings.TrimRight(text, "\r\n"), "\t")
	}
	if name == "/dev/null" {
		return ""
	}
	parts := strings.SplitN(name, "/", max(0, strip)+1)
	return parts[len(parts)-1]
}

func (p *patchParser) plainHeader(f *filePatch) {
	for i := range f.names {
		if line := p.peek(i)[4:]; !strings.Contains(line, "\t1970-01-01 00:00:00") {
			f.names[i] = p.path(line, p.strip)
		}
	}
	if f.names[0] != "" && f.names[1] != "" {
		name := choose(strings.HasPrefix(f.names[1], f.names[0]), f.names[0], f.names[1])
		f.names = [2]string{name, name}
	}
	p.at += 2
}

func (p *patchParser) gitHeader(f *filePatch) {
	both := strings.TrimRight(p.peek(0)[len("diff --git "):], "\r\n")
	name := p.path(strings.TrimSpace(both[len(both)/2:]), p.strip)
	f.names = [2]string{name, name}
	for p.at++; ; p.at++ {
		line := strings.TrimRight(p.peek(0), "\r\n")
		word, rest, _ := strings.Cut(line, " ")
		mode, _ := strconv.ParseUint(line[strings.LastIndexByte(line, ' ')+1:], 8, 32)
		switch {
		case word == "---" || word == "+++":
			f.names[choose(word == "---", 0, 1)] = p.path(rest, p.strip)
		case strings.HasPrefix(line, "new file mode "):
			f.names[0], f.modes[1] = "", uint32(mode)
		case strings.HasPrefix(line, "deleted file mode "):
			f.names[1], f.modes[0] = "", uint32(mode)
		case word == "old" || word == "new":
			f.modes[choose(word == "old", 0, 1)] = uint32(mode)
		case word == "rename" || word == "copy":
			side, name, _ := strings.Cut(rest, " ")
			f.names[choose(side == "from", 0, 1)], f.copies = p.path(name, p.strip-1), word == "copy"
		case word == "similarity" || word == "dissimilarity":
			f.score = repo.Number(strings.Trim(rest, "index %"))
		case word == "index":
			ids, digits, _ := strings.Cut(rest, " ")
			if f.ids[0], f.ids[1], _ = strings.Cut(ids, ".."); digits != "" {
				f.modes = [2]uint32{uint32(mode), uint32(mode)}
			}
		default:
			return
		}
	}
}

func (p *patchParser) hunk() (h patchHunk) {
	var left [2]int
	fields := strings.Fields(p.peek(0))
	if len(fields) < 4 || !strings.HasPrefix(fields[3], "@@") {
		p.corrupt()
	}
	for i, field := range fields[1:3] {
		start, count, _ := strings.Cut(field[1:], ",")
		h.starts[i], left[i] = repo.Number(start), repo.Number(cmp.Or(count, "1"))
	}
	p.at++
	for h.at = p.at + 1; choose(p.recounts, p.peek(0) != "" && strings.Contains(" +-\n", p.peek(0)[:1]), left != [2]int{}); p.at++ {
		line := choose(p.peek(0) == "\n", " \n", p.peek(0))
		if !strings.HasSuffix(line, "\n") || !strings.Contains(" +-", line[:1]) {
			p.corrupt()
		}
		left[0], left[1] = left[0]-choose(line[0] == '+', 0, 1), left[1]-choose(line[0] == '-', 0, 1)
		if strings.HasPrefix(p.peek(1), `\ `) {
			line = line[:len(line)-1]
			p.at++
		}
		p.Meter.Reserve(64 + len(line))
		h.lines = append(h.lines, line)
	}
	return h
}

func (p *patchParser) payload() *payload {
	kind, digits, _ := strings.Cut(p.peek(0), " ")
	if kind != "literal" && kind != "delta" {
		return nil
	}
	var packed []byte
	ok := true
	for p.at++; ok && p.peek(0) != "\n" && p.peek(0) != ""; p.at++ {
		packed, ok = diff.DecodeLine(packed, strings.TrimSuffix(p.peek(0), "\n"))
	}
	p.Meter.Reserve(2 * max(0, repo.Number(digits)))
	data := make([]byte, max(0, repo.Number(digits)))
	inflater, err := zlib.NewReader(bytes.NewReader(packed))
	if err == nil {
		_, err = io.ReadFull(inflater, data)
	}
	if p.at++; !ok || err != nil {
		p.failf(exitFatal, "error: corrupt binary patch at line %d", p.at)
	}
	return &payload{kind == "delta", string(data)}
}
