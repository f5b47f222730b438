package git

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/width"
)

// expand fills in a template.
func (p *pretty) expand(template string, e entry) string {
	var out []byte
	padding, wrapping, wrapFrom, automatic := "", "", 0, painter(false)
	for {
		text, rest, found := strings.Cut(template, "%")
		if out = append(out, text...); !found {
			return string(out[:wrapFrom]) + p.wrap(string(out[wrapFrom:]), wrapping)
		}
		code := strings.TrimLeft(rest[:min(1, len(rest))], "+- ") + rest[min(1, len(rest)):]
		if directive, after, closed := strings.Cut(code, ")"); closed {
			switch template = after; {
			case code[0] == '<' || code[0] == '>':
				padding = directive
				continue
			case strings.HasPrefix(code, "w("):
				out = append(out[:wrapFrom], p.wrap(string(out[wrapFrom:]), wrapping)...)
				wrapping, wrapFrom = directive[2:], len(out)
				continue
			case directive == "C(auto":
				automatic = p.painter
				out = append(out, choose(bool(automatic) && len(out) > 0, reset, "")...)
				continue
			}
		}
		value, size := p.placeholder(code, e, automatic)
		if size == 0 {
			out, template = append(out, '%'), rest
			continue
		} else if code[0] == 'C' {
			automatic = false
		} else if padding != "" {
			value, padding = p.pad(value, padding, string(out[bytes.LastIndexByte(out, '\n')+1:])), ""
		}
		switch modifier := rest[:len(rest)-len(code)]; {
		case modifier == "-" && value == "":
			out = bytes.TrimRight(out, "\n")
			wrapFrom = min(wrapFrom, len(out))
		case modifier != "-" && value != "":
			out = append(out, strings.ReplaceAll(modifier, "+", "\n")...)
		}
		p.Meter.Reserve(2 * len(value))
		out, template = append(out, value...), code[size:]
	}
}

// wrap folds and indents text by arguments such as "72,2,4": the width, and the indents of the first line and the others.
func (g *git) wrap(text, arguments string) string {
	if arguments == "" {
		return text
	}
	numbers := mapSlice(append(strings.Split(arguments, ","), "", ""), func(digits string) int { return max(0, repo.Number(digits)) })
	var folded strings.Builder
	indent := numbers[1]
	emit := func(line string) {
		g.Meter.Reserve(indent + len(line))
		folded.WriteString(strings.Repeat(" ", choose(line == "\n" && numbers[0] > 0, 0, indent)) + line)
		indent = numbers[2]
	}
	lines := diff.Lines(g.Meter, text)
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		for ; numbers[0] > 0 && line != "\n" && i+1 < len(lines) && isAlphanumeric(rune(lines[i+1][0])); i++ { // a paragraph is filled
			g.Meter.Scan(len(line))
			line = strings.TrimSuffix(line, "\n") + " " + lines[i+1]
		}
		row := ""
		for n, word := range strings.Split(line, " ") {
			if n > 0 && numbers[0] > 0 && indent+width.String(visible(row+" "+strings.TrimSuffix(word, "\n"))) > numbers[0] {
				emit(row + "\n")
				row = word
			} else {
				row += choose(n > 0, " ", "") + word
			}
		}
		emit(row)
	}
	return folded.String()
}

// pad fits text to a column, by a directive such as "<(20,trunc". The line so far counts if it has a bar.
func (g *git) pad(text, directive, line string) string {
	align, arguments, _ := strings.Cut(directive, "(")
	digits, cut, _ := strings.Cut(arguments, ",")
	columns, runes := repo.Number(digits)-choose(strings.HasSuffix(align, "|"), width.String(visible(line)), 0), []rune(visible(text))
	if g.Meter.Fit(max(0, columns)); len(runes) > columns && columns >= 2 && cut != "" {
		left := map[string]int{"trunc": columns - 2, "mtrunc": columns/2 - 1}[strings.TrimSpace(cut)]
		return string(runes[:left]) + ".." + string(runes[len(runes)-(columns-2-left):])
	}
	spare := max(0, columns-width.String(string(runes)))
	before := map[string]int{">": spare, ">>": spare, "><": spare / 2}[strings.TrimSuffix(align, "|")]
	return strings.Repeat(" ", before) + text + strings.Repeat(" ", spare-before)
}

// placeholder returns the value of the placeholder that code starts with, and its length, which is 0 if there is none.
func (p *pretty) placeholder(code string, e entry, automatic painter) (string, int) {
	arguments, _, closed := strings.Cut(code, ")")
	switch code += "\x00\x00"; code[0] {
	case '%':
		return "%", 1
	case 'n':
		return "\n", 1
	case 'H':
		return automatic.paint(yellow, e.ID.String()), 1
	case 'h':
		return automatic.paint(yellow, p.Abbrev(e.ID, p.digits)), 1
	case 'T', 't':
		return p.Abbrev(e.Tree, choose(code[0] == 'T', 40, p.digits)), 1
	case 'P', 'p':
		return p.ids(e.Parents, choose(code[0] == 'P', 40, p.digits)), 1
	case 's':
		return e.Subject(), 1
	case 'f':
		return fileNameOf(e.Message), 1
	case 'b':
		_, body := repo.SplitMessage(e.Message)
		return body, 1
	case 'B':
		return e.Message, 1
	case 'd':
		return p.decoration(e.Commit, automatic, " (", ")"), 1
	case 'D':
		return p.decoration(e.Commit, automatic, "", ""), 1
	case 'S':
		return e.Source, 1
	case 'm':
		return cmp.Or(e.Mark, choose(e.Left, "<", ">")), 1
	case 'N':
		return p.note(e.ID), 1
	case 'e':
		return "", 1
	case 'a', 'c':
		return p.person(choose(code[0] == 'a', e.Author, e.Committer), code[1])
	case 'g':
		if i := strings.IndexByte("dDs", code[1]); i >= 0 {
			return []string{p.selector(e, repo.ShortName(e.ref)), p.selector(e, e.ref), e.move.Why}[i], 2
		}
		return p.person(e.move.Who, code[1])
	case 'x':
		n, err := strconv.ParseUint(code[1:3], 16, 8)
		return string([]byte{byte(n)}), choose(err == nil, 3, 0)
	case 'C':
		for _, name := range []string{"red", "green", "blue", "reset"} {
			if strings.HasPrefix(code[1:], name) {
				return choose(bool(p.painter), parseColor(name), ""), len(name) + 1
			}
		}
		if words, ok := strings.CutPrefix(arguments, "C("); ok && closed {
			words, always := strings.CutPrefix(strings.TrimPrefix(words, "auto,"), "always,")
			if always || bool(p.painter) {
				return parseColor(words), len(arguments) + 1
			}
			return "", len(arguments) + 1
		}
	case 'G':
		if repo.Header(p.Object(e.ID, "commit"), "gpgsig") != "" {
			p.Unsupported("checking a signature")
		}
		return map[byte]string{'?': "N", 'T': "undefined"}[code[1]], 2
	case '(':
		if strings.HasPrefix(code, "(trailers") && closed {
			return trailers(e.Message, arguments), len(arguments) + 1
		} else if strings.HasPrefix(code, "(describe") {
			p.Unsupported("%(describe)")
		}
	}
	return "", 0
}

func (p *pretty) person(s repo.Signature, field byte) (string, int) {
	if strings.IndexByte("NEL", field) >= 0 {
		s, field = p.mapped(s), field|0x20
	}
	local, _, _ := strings.Cut(s.Email, "@")
	if i := strings.IndexByte("nel", field); i >= 0 {
		return []string{s.Name, s.Email, local}[i], 2
	} else if i := strings.IndexByte("dDrtiIs", field); i >= 0 {
		return p.formatDate(s, []string{p.dates, "rfc", "relative", "unix", "iso", "iso-strict", "short"}[i]), 2
	}
	return "", 0
}
