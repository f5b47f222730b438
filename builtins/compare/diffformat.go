package compare

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/diff"
)

// A merging prints both files as one, by the formats of -D and the --...-format options.
type merging struct {
	*differ
	a, b  []string
	group diff.Edit
}

func (d *differ) merged(a, b []string, edits []diff.Edit) {
	o := d.o
	removed, added := o.Value("old-group-format", o.Value("changed-group-format", "%<")), o.Value("new-group-format", o.Value("changed-group-format", "%>"))
	changed := o.Value("changed-group-format", removed+added)
	if name := strings.ReplaceAll(o.Value("D", ""), "%", "%%"); o.Has("D") {
		removed, added = "#ifndef "+name+"\n%<#endif /* ! "+name+" */\n", "#ifdef "+name+"\n%>#endif /* "+name+" */\n"
		changed = "#ifndef " + name + "\n%<#else /* " + name + " */\n%>#endif /* " + name + " */\n"
	}
	formats, i, j := map[string]string{"d": removed, "a": added, "c": changed}, 0, 0
	for _, e := range append(edits, diff.Edit{A: len(a), EndA: len(a), B: len(b), EndB: len(b)}) {
		if i < e.A || j < e.B {
			merging{d, a, b, diff.Edit{A: i, EndA: e.A, B: j, EndB: e.B}}.printGroup(o.Value("unchanged-group-format", "%="), "", true)
		}
		if e.A < e.EndA || e.B < e.EndB {
			merging{d, a, b, e}.printGroup(formats[editLetter(e)], "", true)
		}
		i, j = e.EndA, e.EndB
	}
}

// printGroup follows a format up to stop, and returns what comes after that.
func (m merging) printGroup(format, stop string, show bool) string {
	m.Meter.Enter()
	defer m.Meter.Leave()
	for format != "" && format[:1] != stop {
		m.Meter.Tick()
		text, rest := m.directive(format, m.number)
		switch g := m.group; {
		case strings.HasPrefix(format, "%("):
			condition, branches, _ := strings.Cut(format[2:], "?")
			left, right, _ := strings.Cut(condition, "=")
			x, okX := m.number(left)
			if y, okY := m.number(right); okX && okY {
				text, rest = "", m.printGroup(m.printGroup(branches, ":", show && x == y), ")", show && x != y)
			}
		case strings.HasPrefix(format, "%<") && show:
			text, rest = m.printLines("old", m.a, g.A, g.EndA), format[2:]
		case strings.HasPrefix(format, "%=") && show:
			text, rest = m.printLines("unchanged", m.a, g.A, g.EndA), format[2:]
		case strings.HasPrefix(format, "%>") && show:
			text, rest = m.printLines("new", m.b, g.B, g.EndB), format[2:]
		}
		if format = rest; show {
			m.Stdout.Print(text)
		}
	}
	return strings.TrimPrefix(format, stop)
}

func (m merging) number(name string) (int, bool) {
	g := m.group
	if i := strings.Index("eflmnEFLMN", name); len(name) == 1 && i >= 0 {
		return []int{g.A, g.A + 1, g.EndA, g.EndA + 1, g.EndA - g.A, g.B, g.B + 1, g.EndB, g.EndB + 1, g.EndB - g.B}[i], true
	}
	n, err := strconv.Atoi(name)
	return n, err == nil
}

// printLines prints by the line format of that kind, and returns the nothing that is left to print.
func (m merging) printLines(kind string, lines []string, from, to int) string {
	whole := m.o.Value(kind+"-line-format", m.o.Value("line-format", "%l\n"))
	for i := from; i < to; i++ {
		for format, text := whole, ""; format != ""; m.Stdout.Print(text) {
			switch {
			case strings.HasPrefix(format, "%L"):
				text, format = lines[i], format[2:]
			case strings.HasPrefix(format, "%l"):
				text, format = strings.TrimSuffix(lines[i], "\n"), format[2:]
			default:
				text, format = m.directive(format, func(name string) (int, bool) { return i + 1, name == "n" })
			}
		}
	}
	return ""
}

// directive reads a byte of a format, or one of the directives that both kinds of format have.
func (m merging) directive(format string, number func(string) (int, bool)) (text, rest string) {
	if format[0] != '%' {
		return format[:1], format[1:]
	}
	if after, ok := strings.CutPrefix(format, "%c'"); ok {
		char, after, _ := strings.Cut(after, "'")
		if code, err := strconv.ParseUint(strings.TrimPrefix(char, `\`), 8, 8); len(char) == 1 {
			return char, after
		} else if err == nil {
			return string([]byte{byte(code)}), after
		}
	}
	verb := strings.TrimLeft(format[1:], "-0123456789.")
	if len(verb) >= 2 && strings.Contains("doxX", verb[:1]) {
		if n, ok := number(verb[1:2]); ok {
			return fmt.Sprintf(format[:len(format)-len(verb)+1], n), verb[2:]
		}
	}
	return "%", strings.TrimPrefix(format[1:], "%")
}
