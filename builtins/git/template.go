package git

import (
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/git/repo"
	"github.com/vsh/vsh/internal/width"
)

// expand fills in a template.
func (p *pretty) expand(template string, e entry) string {
	var out []byte
	padding := ""
	for {
		text, rest, found := strings.Cut(template, "%")
		if out = append(out, text...); !found {
			return string(out)
		}
		code := strings.TrimLeft(rest[:min(1, len(rest))], "+- ") + rest[min(1, len(rest)):]
		if end := strings.IndexByte(code, ')'); end > 0 && strings.Contains("<>", code[:1]) {
			padding, template = code[:end], code[end+1:]
			continue
		}
		value, size := p.placeholder(code, e)
		if size == 0 {
			out, template = append(out, '%'), rest
			continue
		} else if padding != "" && code[0] != 'C' {
			value, padding = p.pad(value, padding), ""
		}
		switch modifier := rest[:len(rest)-len(code)]; {
		case modifier == "-" && value == "":
			out = []byte(strings.TrimRight(string(out), "\n"))
		case modifier != "-" && value != "":
			out = append(out, strings.ReplaceAll(modifier, "+", "\n")...)
		}
		p.Meter.Reserve(2 * len(value))
		out, template = append(out, value...), code[size:]
	}
}

// pad fits text to a column, by a directive such as "<(20,trunc".
func (p *pretty) pad(text, directive string) string {
	align, arguments, _ := strings.Cut(directive, "(")
	digits, cut, _ := strings.Cut(arguments, ",")
	columns, runes := repo.Number(digits), []rune(text)
	if p.Meter.Fit(max(0, columns)); len(runes) > columns && columns >= 2 && cut != "" {
		left := map[string]int{"trunc": columns - 2, "mtrunc": columns/2 - 1}[strings.TrimSpace(cut)]
		return string(runes[:left]) + ".." + string(runes[len(runes)-(columns-2-left):])
	}
	spare := max(0, columns-width.String(text))
	before := map[string]int{">": spare, ">>": spare, "><": spare / 2}[strings.TrimSuffix(align, "|")]
	return strings.Repeat(" ", before) + text + strings.Repeat(" ", spare-before)
}

// placeholder returns the value of the placeholder that code starts with, and its length, which is 0 if there is none.
func (p *pretty) placeholder(code string, e entry) (string, int) {
	arguments, _, closed := strings.Cut(code, ")")
	switch code += "\x00\x00"; code[0] {
	case '%':
		return "%", 1
	case 'n':
		return "\n", 1
	case 'H':
		return e.ID.String(), 1
	case 'h':
		return p.Abbrev(e.ID, p.digits), 1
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
		return parenthesised(p.decoration(e.Commit)), 1
	case 'D':
		return p.decoration(e.Commit), 1
	case 'S':
		return e.Source, 1
	case 'm':
		return choose(e.Left, "<", ">"), 1
	case 'e', 'N':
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
		for _, name := range []string{"Cred", "Cgreen", "Cblue", "Creset"} {
			if strings.HasPrefix(code, name) {
				return "", len(name)
			}
		}
		return "", choose(closed && code[1] == '(', len(arguments)+1, 0)
	case 'G', 'w', '(':
		if strings.HasPrefix(code, "(trailers") {
			return trailers(e.Message, arguments), len(arguments) + 1
		} else if code[0] == 'G' || strings.HasPrefix(code, "w(") || strings.HasPrefix(code, "(describe") {
			p.Unsupported("a placeholder for signatures, wrapping or describe")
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
