package git

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/datetime"
	"github.com/vsh/vsh/internal/diff"
	"github.com/vsh/vsh/internal/git/repo"
	"github.com/vsh/vsh/internal/width"
)

// A pretty formats commits.
type pretty struct {
	*git
	style       string // oneline, short, medium, full, fuller, raw, or "" for a template
	template    string
	terminated  bool // each commit ends with a newline, and does not merely have one between it and the next
	dates       string
	digits      int
	fullRefs    bool
	decorations map[repo.ID][]string
}

// An entry is a commit to show, with its place in a reference's log if that is what is listed.
type entry struct {
	*repo.Node
	ref   string
	place int
	move  repo.Move
}

func (p *pretty) setFormat(format string) {
	format = cmp.Or(p.Config.Get("pretty."+format), format)
	switch kind, rest, _ := strings.Cut(format, ":"); {
	case slices.Contains([]string{"oneline", "short", "medium", "full", "fuller", "raw"}, format):
		p.style, p.terminated = format, format == "oneline"
	case format == "reference":
		p.style, p.template, p.terminated, p.dates = "", "%h (%s, %ad)", true, cmp.Or(p.dates, "short")
	case kind == "format" || kind == "tformat":
		p.style, p.template, p.terminated = "", rest, kind == "tformat"
	case format == "" || strings.Contains(format, "%"):
		p.style, p.template, p.terminated = "", format, true
	default:
		fatalf("invalid --pretty format: %s", format)
	}
}

func (g *git) formatDate(s repo.Signature, mode string) string {
	t := s.Time()
	mode, layout, _ := strings.Cut(mode, ":")
	mode, local := strings.CutSuffix(choose(mode == "local", "-local", mode), "-local")
	if local {
		t = t.In(g.LocalNow().Location())
	}
	switch mode {
	case "", "default":
		return t.Format("Mon Jan 2 15:04:05 2006" + choose(local, "", " -0700"))
	case "iso", "iso8601":
		return t.Format("2006-01-02 15:04:05 -0700")
	case "iso-strict", "iso8601-strict":
		return t.Format("2006-01-02T15:04:05-07:00")
	case "rfc", "rfc2822":
		return t.Format("Mon, 2 Jan 2006 15:04:05 -0700")
	case "short":
		return t.Format(time.DateOnly)
	case "raw", "unix":
		return strconv.FormatInt(s.When, 10) + choose(mode == "raw", t.Format(" -0700"), "")
	case "format":
		return datetime.Format(g.Meter, layout, t)
	case "relative":
		return ago(int(g.Now().Unix() - s.When))
	}
	fatalf("unknown date format %s", mode)
	return ""
}

func ago(n int) string {
	if n < 0 {
		return "in the future"
	}
	for _, unit := range []struct {
		name        string
		limit, next int
	}{{"second", 90, 60}, {"minute", 90, 60}, {"hour", 36, 24}} {
		if n < unit.limit {
			return plural(n, unit.name) + " ago"
		}
		n = (n + unit.next/2) / unit.next
	}
	switch months := (n*24 + 365) / 730; {
	case n < 14:
		return plural(n, "day") + " ago"
	case n < 70:
		return plural((n+3)/7, "week") + " ago"
	case n < 365:
		return plural((n+15)/30, "month") + " ago"
	case n < 1825:
		return plural(months/12, "year") + choose(months%12 > 0, ", "+plural(months%12, "month"), "") + " ago"
	}
	return plural((n+183)/365, "year") + " ago"
}

// An alias is a line of .mailmap.
type alias struct{ proper, written repo.Signature }

// mapped returns a signature with the name and address that .mailmap gives it.
func (g *git) mapped(s repo.Signature) repo.Signature {
	if g.aliases == nil {
		text, _ := g.ReadAt(g.Full(".mailmap"))
		g.aliases = []alias{}
		for _, line := range diff.Lines(g.Meter, text) {
			if first, second, ok := strings.Cut(line, ">"); ok && line[0] != '#' {
				a := alias{repo.ParseSignature(first), repo.ParseSignature(second)}
				if a.written.Email == "" {
					a.written, a.proper.Email = repo.Signature{Email: a.proper.Email}, ""
				}
				g.aliases = append(g.aliases, a)
			}
		}
	}
	written := s
	g.Meter.Work(len(g.aliases) / 4)
	for _, a := range g.aliases {
		if strings.EqualFold(a.written.Email, written.Email) && (a.written.Name == "" || strings.EqualFold(a.written.Name, written.Name)) {
			if s.Name, s.Email = cmp.Or(a.proper.Name, s.Name), cmp.Or(a.proper.Email, s.Email); a.written.Name != "" {
				break
			}
		}
	}
	return s
}

// decoration returns the names of the references to a commit.
func (p *pretty) decoration(c *repo.Commit) string {
	if p.decorations == nil {
		p.decorations = map[repo.ID][]string{}
		head, at := p.Follow("HEAD")
		p.decorations[at] = []string{"HEAD"}
		for _, ref := range slices.Backward(p.Refs("refs/")) {
			name := choose(p.fullRefs || ref.Name == "refs/stash", ref.Name, repo.ShortName(ref.Name))
			if strings.HasPrefix(ref.Name, "refs/tags/") {
				ref.ID, _ = p.Peel(ref.ID, "")
				name = "tag: " + name
			} else if ref.Name != "refs/stash" && !strings.HasPrefix(ref.Name, "refs/heads/") && !strings.HasPrefix(ref.Name, "refs/remotes/") {
				continue
			}
			if ref.Name == head {
				p.decorations[at][0] += " -> " + name
			} else {
				p.decorations[ref.ID] = append(p.decorations[ref.ID], name)
			}
		}
	}
	return strings.Join(append(choose(c.Grafted, []string{"grafted"}, nil), p.decorations[c.ID]...), ", ")
}

func parenthesised(text string) string { return choose(text == "", "", " ("+text+")") }

func (p *pretty) ids(ids []repo.ID, digits int) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = p.Abbrev(id, digits)
	}
	return strings.Join(names, " ")
}

func (p *pretty) selector(e entry, ref string) string {
	if e.ref == "" {
		return ""
	} else if p.dates != "" {
		return ref + "@{" + p.formatDate(e.move.Who, p.dates) + "}"
	}
	return ref + "@{" + strconv.Itoa(e.place) + "}"
}

// body returns what follows the first line in one of the named styles.
func (p *pretty) body(c *repo.Commit) string {
	var text strings.Builder
	author, committer := p.mapped(c.Author), p.mapped(c.Committer)
	if len(c.Parents) > 1 && p.style != "raw" {
		text.WriteString("Merge: " + p.ids(c.Parents, p.digits) + "\n")
	}
	switch p.style {
	case "short":
		fmt.Fprintf(&text, "Author: %s\n", author.Who())
	case "medium":
		fmt.Fprintf(&text, "Author: %s\nDate:   %s\n", author.Who(), p.formatDate(author, p.dates))
	case "full":
		fmt.Fprintf(&text, "Author: %s\nCommit: %s\n", author.Who(), committer.Who())
	case "fuller":
		fmt.Fprintf(&text, "Author:     %s\nAuthorDate: %s\nCommit:     %s\nCommitDate: %s\n", author.Who(), p.formatDate(author, p.dates), committer.Who(), p.formatDate(committer, p.dates))
	default:
		headers, _, _ := strings.Cut(p.Object(c.ID, "commit"), "\n\n")
		text.WriteString(headers + "\n")
	}
	text.WriteByte('\n')
	for line := range strings.Lines(strings.TrimLeft(c.Message, "\n")) {
		if line = strings.TrimRight(line, " \t\r\n"); line == "" && p.style == "short" {
			break
		}
		p.Meter.Reserve(8 * (len(line) + 1))
		text.WriteString("    ")
		for p.style != "short" && p.style != "raw" && strings.Contains(line, "\t") {
			before, after, _ := strings.Cut(line, "\t")
			text.WriteString(before + strings.Repeat(" ", 8-width.String(before)%8))
			line = after
		}
		text.WriteString(line + "\n")
	}
	return strings.TrimRight(text.String(), " \n") + "\n"
}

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

// trailerLines returns the last paragraph of a message, if it is made of lines such as "Key: value".
func trailerLines(message string) []string {
	message = strings.TrimSpace(message)
	at := strings.LastIndex(message, "\n\n")
	if at < 0 {
		return nil
	}
	lines := strings.Split(message[at+2:], "\n")
	for _, line := range lines {
		if key, _, ok := strings.Cut(line, ":"); (!ok || strings.Contains(key, " ")) && !strings.HasPrefix(line, "(cherry picked from") {
			return nil
		}
	}
	return lines
}

func trailers(message, options string) string {
	var lines []string
	for _, line := range trailerLines(message) {
		key, value, _ := strings.Cut(line, ":")
		if !strings.Contains(options, "key=") || strings.Contains(strings.ToLower(options)+",", "key="+strings.ToLower(key)+",") {
			lines = append(lines, choose(strings.Contains(options, "valueonly"), strings.TrimSpace(value), line))
		}
	}
	if _, separator, ok := strings.Cut(options, "separator="); ok {
		separator, _, _ = strings.Cut(separator, ",")
		return strings.Join(lines, expandBytes(separator, "%x"))
	}
	return strings.Join(append(lines, ""), "\n")
}

// expandBytes replaces each escape and two hexadecimal digits by that byte.
func expandBytes(text, escape string) string {
	parts := strings.Split(text, escape)
	for i, part := range parts[1:] {
		if n, err := strconv.ParseUint(part[:min(2, len(part))], 16, 8); err == nil && len(part) >= 2 {
			parts[i+1] = string([]byte{byte(n)}) + part[2:]
		} else {
			parts[i+1] = escape + part
		}
	}
	return strings.Join(parts, "")
}

// fileNameOf returns the first line of a message in a form that is fit for a file's name.
func fileNameOf(message string) string {
	line, _, _ := strings.Cut(strings.TrimLeft(message, "\n"), "\n")
	name := strings.Join(strings.FieldsFunc(line, func(c rune) bool {
		return !('a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '.' || c == '_')
	}), "-")
	for strings.Contains(name, "..") {
		name = strings.ReplaceAll(name, "..", ".")
	}
	return strings.TrimRight(name, ".-")
}
