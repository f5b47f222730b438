package sed

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

// A line is the pattern space or the hold space.
type line struct {
	text    []byte
	unended bool // it was read without its line end, and is written so
}

type machine struct {
	Options
	p        *proc.Proc
	utf8     bool
	commands []command

	space, hold line
	spare       []byte
	groups      []int
	lastRegexp  *regex.Regexp
	replaced    bool
	appended    []*command // a, r and R, which act when the cycle ends
	quit        bool

	files      []string // that are not yet open
	in, ahead  *proc.Input
	lineNumber int
	edit       *edit

	out, stdout *output
	outputs     map[string]*output
	readers     map[string]*proc.Input
}

type rangeState int

const (
	waiting rangeState = iota
	active
	closed
)

func (m *machine) run(files []string) error {
	m.p.FailStatus, m.files, m.out = 4, files, m.stdout
	defer m.abandonEdit()
	m.restart()
	for again := false; !m.quit && (again || m.read(false)); {
		if again = m.cycle(); len(m.appended) > 0 && !again {
			m.flushAppended()
		}
	}
	m.closeInput()
	return nil
}

// restart prepares for the first line, which each file has if they are separate.
func (m *machine) restart() {
	m.lineNumber, m.hold.text = 0, m.hold.text[:0]
	m.p.Meter.Work(len(m.commands))
	for i := range m.commands {
		c := &m.commands[i]
		if c.state = waiting; c.from.kind == atLine && c.from.line == 0 {
			c.state = active
		}
	}
	for _, in := range m.readers {
		if in != nil {
			_ = in.Close()
		}
	}
	clear(m.readers)
}

func (m *machine) matches(a *address) bool {
	switch a.kind {
	case atLine:
		return m.lineNumber == max(a.line, 1)
	case atStep:
		return m.lineNumber >= a.line && (m.lineNumber-a.line)%a.step == 0
	case atLast:
		return m.atLastLine()
	case atMatch:
		return m.use(a.re).Match(m.space.text)
	}
	return true
}

func (m *machine) selects(c *command) bool {
	n := m.lineNumber
	if c.to.kind == noAddress {
		return c.from.kind == noAddress || m.matches(&c.from)
	}
	starts := c.state != active
	if starts {
		if c.from.kind == atLine && (c.state == closed || n < c.from.line) || c.from.kind != atLine && !m.matches(&c.from) {
			return false
		}
		c.state, c.endLine = active, c.to.line
		switch step := c.to.step; c.to.kind {
		case atMatch:
			return true
		case linesAfter:
			c.endLine = n + c.to.step
		case atMultiple:
			c.endLine = n + step - n%max(step, 1)
		}
	}
	counted := c.to.kind == atLine || c.to.kind >= linesAfter
	if counted && n >= c.endLine || !counted && m.matches(&c.to) {
		c.state = closed
	}
	// The commands n and N can pass over the line that ends a range.
	return c.to.kind != atLine || n <= c.endLine || starts && (c.from.kind != atLine || n == c.from.line)
}

// cycle runs the script on the pattern space, and reports whether to do so again without reading.
func (m *machine) cycle() (again bool) {
script:
	for next := 0; next < len(m.commands); {
		c := &m.commands[next]
		m.p.Meter.Tick()
		if next++; m.selects(c) == c.negated {
			if c.name == '{' {
				next = c.number
			}
			continue
		}
		switch c.name {
		case '{':
		case 's':
			m.substitute(c.subst)
		case 'b':
			next = c.number
		case 't', 'T':
			if m.replaced == (c.name == 't') {
				next = c.number
			}
			m.replaced = false
		case 'c':
			if c.state != active {
				m.writeText(c.text)
			}
			return false
		case 'd':
			return false
		case 'D':
			_, rest, more := bytes.Cut(m.space.text, []byte{m.EOL})
			m.p.Meter.Scan(len(m.space.text))
			m.space.text = append(m.space.text[:0], rest...)
			return more
		case 'n':
			if m.atLastLine() {
				break script
			}
			m.autoprint()
			m.read(false)
		case 'N':
			if m.atLastLine() && m.POSIX {
				return false
			} else if m.atLastLine() {
				break script
			}
			m.read(true)
		case 'q', 'Q':
			if c.name == 'q' {
				m.autoprint()
				m.endLine(m.out)
				m.flushAppended()
			}
			m.quit, m.appended, m.p.Status = true, nil, max(m.p.Status, c.number)
			return false
		default:
			m.act(c)
		}
	}
	m.autoprint()
	return false
}

func (m *machine) autoprint() {
	if !m.Quiet {
		m.write(m.out, m.space)
	}
}

// act runs a command that goes on to the next.
func (m *machine) act(c *command) {
	switch c.name {
	case 'p':
		m.write(m.out, m.space)
	case 'P':
		m.write(m.out, m.firstLine())
	case 'w':
		m.write(c.file, m.space)
	case 'W':
		m.write(c.file, m.firstLine())
	case 'a', 'r', 'R':
		if c.from.kind == atLine && c.from.line == 0 && c.to.kind == noAddress {
			m.copyFile(c.text)
		} else if c.name != 'R' || m.reader(c.text) != nil {
			m.appended = append(budget.Grow(m.p.Meter, m.appended, 1, 8), c)
		}
	case 'i':
		m.writeText(c.text)
	case 'g':
		m.assign(&m.space, m.hold)
	case 'h':
		m.assign(&m.hold, m.space)
	case 'G':
		m.join(&m.space, m.hold)
	case 'H':
		m.join(&m.hold, m.space)
	case 'x':
		m.space, m.hold = m.hold, m.space
	case 'z':
		m.space.text = m.space.text[:0]
	case 'y':
		m.transliterate(c.mapping)
	case '=':
		m.writeText(strconv.Itoa(m.lineNumber) + "\n")
	case 'F':
		m.writeText(m.in.Name + "\n")
	case 'l':
		m.list(c.number)
	case 'e':
		if c.text == "" {
			m.evaluate()
		} else {
			text := m.shell(c.text)
			m.endLine(m.out)
			m.out.w.Print(text)
		}
	}
}

func (m *machine) firstLine() line {
	first, _, more := bytes.Cut(m.space.text, []byte{m.EOL})
	return line{first, m.space.unended && !more}
}

func (m *machine) assign(to *line, from line) {
	m.p.Meter.Scan(len(from.text))
	to.text, to.unended = budget.Append(m.p.Meter, to.text[:0], from.text), from.unended
}

func (m *machine) join(to *line, from line) {
	m.p.Meter.Scan(len(from.text))
	to.text = append(append(budget.Grow(m.p.Meter, to.text, len(from.text)+1, 1), m.EOL), from.text...)
	to.unended = from.unended
}

// list writes the pattern space unambiguously, in lines of at most width.
func (m *machine) list(width int) {
	m.endLine(m.out)
	column := 0
	for _, c := range m.space.text {
		shown := string(rune(c))
		if i := strings.IndexByte("\\\a\b\f\n\r\t\v", c); i >= 0 {
			shown = `\` + `\abfnrtv`[i:i+1]
		} else if c < ' ' || c > '~' {
			shown = fmt.Sprintf(`\%03o`, c)
		}
		if column += len(shown); column >= width && width > 0 {
			m.out.w.Print(`\`, string(rune(m.EOL)))
			column = len(shown)
		}
		m.out.w.Print(shown)
	}
	m.out.w.Print("$", string(rune(m.EOL)))
}

// evaluate replaces the pattern space by its output as a command.
func (m *machine) evaluate() {
	text := strings.TrimSuffix(m.shell(string(m.space.text)), string(rune(m.EOL)))
	m.space.text = budget.Append(m.p.Meter, m.space.text[:0], text)
}

func (m *machine) shell(script string) string {
	text, _ := m.p.Child().Capture(func(p *proc.Proc) error { return p.Exec([]string{"/bin/sh", "-c", script}) })
	return text
}
