package ed

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/regex"
)

// run carries out one command, and reports whether it ends the editor.
func (e *editor) run(text string) (quit bool) {
	e.p.Meter.Tick()
	e.rest = text
	s := e.span()
	if e.rest == "" {
		if !s.given {
			s.last = e.current + map[bool]int{false: 1}[e.global]
		}
		e.print(e.or(span{}, s.last, s.last), "p")
		return false
	}
	name := e.rest[0]
	e.rest = e.rest[1:]
	require(!s.given || strings.IndexByte("eEfhHPqQu", name) < 0, "Unexpected address")
	switch name {
	case 'q', 'Q':
		e.suffix()
		require(name == 'Q' || !e.modified || e.warned, unsaved)
		return true
	case 'w', 'W':
		quit = e.accept("qQ") != 0
		lines := e.lines
		if s.given {
			lines = e.within(e.or(s, 0, 0))
		}
		e.write(e.fileName(), lines, map[byte]int{'w': os.O_TRUNC, 'W': os.O_APPEND}[name])
		require(!quit || !e.modified || e.warned, unsaved)
		return quit
	case 'e', 'E':
		require(name == 'E' || !e.modified || e.warned, unsaved)
		e.edit(e.fileName())
	case 'f':
		e.File = e.fileName()
		e.p.Stdout.Println(e.File)
	case 'r':
		if e.remember(); !s.given {
			s.last = len(e.lines)
		}
		e.read(e.fileName(), s.last)
	case '!':
		if s.given {
			e.p.Unsupported("filtering lines through a command")
		}
		if e.p.Child().Run(e.shell(strings.ReplaceAll(e.rest, " %", " "+e.File))); !e.Silent {
			e.p.Stdout.Println("!")
		}
	case 'g', 'v':
		e.runGlobal(e.or(s, 1, len(e.lines)), name == 'g')
	case 'G', 'V', 'z':
		e.p.Unsupported("the command " + string(name))
	case 'p', 'n', 'l':
		e.print(e.or(s, e.current, e.current), string(name)+e.suffix())
	case '#':
	default:
		if how := e.change(name, s); how != "" {
			e.print(e.or(span{}, e.current, e.current), how)
		}
	}
	return false
}

// suffix reads the letters that may end a command, and ask for the current line to be printed.
func (e *editor) suffix() string {
	require(strings.Trim(e.rest, "pnl") == "", "Invalid command suffix")
	return e.rest
}

func (e *editor) print(s span, how string) {
	for i, l := range e.within(s) {
		if strings.Contains(how, "n") {
			e.p.Stdout.Print(strconv.Itoa(s.first+i), "\t")
		}
		if strings.Contains(how, "l") {
			e.list(l.text)
		} else {
			e.p.Stdout.Println(l.text)
		}
	}
	e.current = s.last
}

func (e *editor) list(text string) {
	column := 0
	for _, c := range []byte(text) {
		shown := string(rune(c))
		if i := strings.IndexByte("\a\b\f\r\t\v\\$", c); i >= 0 {
			shown = `\` + `abfrtv\$`[i:i+1]
		} else if c < ' ' || c > '~' {
			shown = fmt.Sprintf(`\%03o`, c)
		}
		if column >= 72 {
			e.p.Stdout.Print("\\\n")
			column = 0
		}
		e.p.Stdout.Print(shown)
		column += len(shown)
	}
	e.p.Stdout.Println("$")
}

// change carries out a command that may have a suffix, and returns that.
func (e *editor) change(name byte, s span) (how string) {
	target, mark := 0, byte(0)
	switch name {
	case 's':
		return e.substitute(e.or(s, e.current, e.current))
	case 'm', 't':
		target, _ = e.address()
	case 'k':
		require(e.rest != "", "Invalid command suffix")
		mark = e.accept(markNames)
		require(mark != 0, "Invalid mark character")
	}
	require(strings.IndexByte("acdhHijkmPtuxy=", name) >= 0, "Unknown command")
	if how = e.suffix(); strings.IndexByte("cdkmty", name) >= 0 {
		s = e.or(s, e.current, e.current)
	}
	if strings.IndexByte("acdijmtx", name) >= 0 {
		e.remember()
	}
	switch name {
	case 'a', 'i':
		lines := e.readText()
		if after := s.last - strings.Count(string(name), "i"); len(lines) > 0 {
			e.splice(max(after, 0), max(after, 0), lines...)
		} else {
			e.current = s.last
		}
	case 'c', 'd':
		var lines []*line
		if e.cut = slices.Clone(e.within(s)); name == 'c' {
			lines = e.readText()
		}
		if e.splice(s.first-1, s.last, lines...); len(lines) == 0 {
			e.current = min(s.first, len(e.lines))
		}
	case 'j':
		if s = e.or(s, e.current, e.current+1); s.first < s.last {
			e.splice(s.first-1, s.last, e.newLines(strings.Join(e.texts(e.within(s)), ""))...)
		}
	case 'm':
		require(target < s.first || target >= s.last, "Invalid destination")
		lines := slices.Clone(e.within(s))
		if e.splice(s.first-1, s.last); target >= s.last {
			target -= len(lines)
		}
		e.splice(target, target, lines...)
	case 't':
		e.splice(target, target, e.newLines(e.texts(e.within(s))...)...)
	case 'y':
		e.cut = slices.Clone(e.within(s))
	case 'x':
		require(len(e.cut) > 0, "Nothing to put")
		e.splice(s.last, s.last, e.newLines(e.texts(e.cut)...)...)
	case 'k':
		e.marks[mark] = e.lines[s.last-1]
	case 'u':
		require(e.canUndo, "Nothing to undo")
		e.state, e.before = e.before, e.state
	case '=':
		if !s.given {
			s.last = len(e.lines)
		}
		e.p.Stdout.Println(strconv.Itoa(s.last))
	case 'P':
		e.prompting = !e.prompting
	default:
		if e.Verbose = e.Verbose != (name == 'H'); e.lastFault != "" && (e.Verbose || name == 'h') {
			e.p.Stdout.Println(string(e.lastFault))
		}
	}
	return how
}

func (e *editor) texts(lines []*line) (texts []string) {
	size := 0
	for _, l := range lines {
		texts, size = append(texts, l.text), size+len(l.text)
	}
	e.p.Meter.Fit(size)
	return texts
}

func (e *editor) readText() (lines []*line) {
	for text, more := e.nextLine(); more && text != "."; text, more = e.nextLine() {
		lines = append(lines, e.newLines(text)...)
	}
	return lines
}

// continues reports whether text ends in a backslash that escapes the newline.
func continues(text string) bool { return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1 }

func (e *editor) patternDelimiter() byte {
	require(e.rest != "" && e.rest[0] != ' ', "Invalid pattern delimiter")
	return e.accept(e.rest[:1])
}

func (e *editor) runGlobal(s span, matching bool) {
	require(!e.global, "Cannot nest global commands")
	pattern, _ := e.delimited(e.patternDelimiter(), true)
	re := e.compile(pattern, e.accept("I") != 0)
	for i, l := range e.lines {
		l.selected = i+1 >= s.first && i < s.last && re.MatchString(l.text) == matching
	}
	commands := []string{e.rest}
	for last := 0; continues(commands[last]); last++ {
		next, _ := e.nextLine()
		e.p.Meter.Reserve(len(next) + 32)
		commands = append(commands[:last], strings.TrimSuffix(commands[last], `\`), next)
	}
	e.remember()
	e.global = true
	for slices.ContainsFunc(e.lines, func(l *line) bool { return l.selected }) { // again, for those that moved up
		for i := 0; i < len(e.lines); i++ {
			if e.p.Meter.Tick(); !e.lines[i].selected {
				continue
			}
			count := len(e.lines)
			e.lines[i].selected, e.current, e.script = false, i+1, commands
			for text, more := e.nextLine(); more; text, more = e.nextLine() {
				e.run(text)
			}
			i = max(-1, i-max(0, count-len(e.lines)))
		}
	}
	e.global = false
}

func (e *editor) substitute(s span) (how string) {
	if strings.Trim(e.rest, "gpr0123456789") == "" {
		e.p.Unsupported("s without a pattern")
	}
	delimiter := e.patternDelimiter()
	pattern, closed := e.delimited(delimiter, true)
	require(closed, "Missing pattern delimiter")
	replacement, closed := e.delimited(delimiter, false)
	for !closed && continues(replacement) {
		more, ok := "", false
		e.rest, ok = e.nextLine()
		require(ok, "Unexpected end-of-file")
		more, closed = e.delimited(delimiter, false)
		e.p.Meter.Fit(len(replacement) + len(more))
		replacement += "\n" + more
	}
	if replacement == "%" {
		require(e.replacement != nil, "No previous substitution")
		replacement = *e.replacement
	}
	e.replacement = &replacement
	nth, all, ignoreCase := 0, false, false
	for e.rest != "" {
		if n, given := e.number(); given {
			nth = n
		} else if c := e.accept("gIi"); c != 0 {
			all, ignoreCase = all || c == 'g', ignoreCase || c != 'g'
		} else {
			c = e.accept("pnl")
			require(c != 0, "Invalid command suffix")
			how += string(c)
		}
	}
	re, changed := e.compile(pattern, ignoreCase), false
	e.remember()
	for at := s.first; at <= s.last; at++ {
		if text, ok := e.replace(re, e.lines[at-1].text, max(nth, 1), all); ok {
			e.p.Meter.Fit(budget.Times(strings.Count(text, "\n"), 24))
			lines := e.newLines(strings.Split(text, "\n")...)
			if len(lines) == 1 { // without moving those that follow
				e.lines[at-1], e.current, e.modified = lines[0], at, true
			} else {
				e.splice(at-1, at, lines...)
			}
			at, s.last, changed = at+len(lines)-1, s.last+len(lines)-1, true
		}
	}
	if require(changed || e.global, "No match"); !closed && changed {
		return "p"
	}
	return how
}

func (e *editor) replace(re *regex.Regexp, text string, nth int, all bool) (result string, changed bool) {
	var out []byte
	add := func(s string) { out = budget.Append(e.p.Meter, out, s) }
	defer func() { e.p.Meter.Release(cap(out)) }()
	copied, subject := 0, regex.Bytes(text)
	for from, previous := 0, -1; from <= len(text) && (all || !changed); {
		groups := re.Groups(subject, from, nil)
		if groups == nil {
			break
		}
		start, end := groups[0], groups[1]
		if from = end; start == end {
			from = re.Step(subject, end)
		}
		if start == end && start == previous {
			continue
		}
		if previous, nth = end, nth-1; nth > 0 {
			continue
		}
		add(text[copied:start])
		copied, changed = end, true
		for rest := *e.replacement; rest != ""; rest = rest[1:] {
			group := map[byte]int{'&': 1}[rest[0]] - 1
			if rest[0] == '\\' && len(rest) > 1 {
				if rest = rest[1:]; rest[0] >= '1' && int(rest[0]-'0') < min(len(groups)/2, 10) {
					group = int(rest[0] - '0')
				}
			}
			if group < 0 {
				add(rest[:1])
			} else if groups[2*group] >= 0 {
				add(text[groups[2*group]:groups[2*group+1]])
			}
		}
	}
	add(text[copied:])
	return string(out), changed
}
