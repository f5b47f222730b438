// Package sed is GNU's stream editor: a parser for its scripts, and the machine that runs them.
package sed

import (
	"fmt"
	"math"
	"strings"

	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

// A Source is a part of a script.
type Source struct {
	Text string
	File string // empty for an expression on the command line
}

type addressKind int

const (
	noAddress addressKind = iota
	atLine
	atStep // first~step
	atLast
	atMatch
	linesAfter // +n, as an end
	atMultiple // ~n, as an end
)

type address struct {
	kind       addressKind
	line, step int
	re         *regex.Regexp // nil for the last one used
}

type command struct {
	from, to address
	negated  bool
	name     byte
	text     string // or a label, or a file's name
	number   int    // a status, a width, or the command to go to
	file     *output
	subst    *substitution
	mapping  *mapping

	state   rangeState
	endLine int
}

type parser struct {
	*machine
	sources []Source
	script  string // the sources, joined by newlines
	at      int
	blocks  []int
	labels  map[string]int
}

const (
	commandSize = 512
	endOfScript = 0
)

func (m *machine) parse(sources []Source) {
	p := parser{machine: m, sources: sources, labels: map[string]int{}}
	texts := make([]string, len(sources))
	for i, source := range sources {
		m.p.Meter.Reserve(4 * len(source.Text))
		texts[i] = source.Text
	}
	if p.script = strings.Join(texts, "\n"); strings.HasPrefix(p.script, "#n\n") || p.script == "#n" {
		m.Quiet = true
	}
	for p.skip(" \t\n\r\v\f;"); p.at < len(p.script); p.skip(" \t\n\r\v\f;") {
		m.p.Meter.Reserve(commandSize)
		m.p.Meter.Tick()
		p.command()
	}
	if len(p.blocks) > 0 {
		p.failAt(m.commands[p.blocks[0]].number, false, "unmatched `{'")
	}
	for i := range m.commands {
		c := &m.commands[i]
		if c.name != 'b' && c.name != 't' && c.name != 'T' {
			continue
		}
		var found bool
		if c.number, found = p.labels[c.text]; c.text == "" {
			c.number = len(m.commands)
		} else if !found {
			m.p.FailStatus = 4
			m.p.Fatalf("can't find label for jump to `%s'", c.text)
		}
	}
}

func (p *parser) fail(format string, args ...any) { p.failAt(p.at, true, fmt.Sprintf(format, args...)) }

func (p *parser) failAt(at int, exact bool, message string) {
	expressions := 0
	for i, source := range p.sources {
		if source.File == "" {
			expressions++
		}
		if at > len(source.Text)+1 && i < len(p.sources)-1 {
			at -= len(source.Text) + 1
			continue
		}
		if at = min(at, len(source.Text)); source.File != "" {
			p.p.Fatalf("file %s line %d: %s", source.File, 1+strings.Count(source.Text[:at], "\n"), message)
		} else if !exact {
			at = 0
		}
		p.p.Fatalf("-e expression #%d, char %d: %s", expressions, at, message)
	}
}

func (p *parser) peek() byte {
	if p.at == len(p.script) {
		return endOfScript
	}
	return p.script[p.at]
}

func (p *parser) next() byte {
	c := p.peek()
	p.at = min(p.at+1, len(p.script))
	return c
}

func (p *parser) accept(c byte) bool {
	found := p.peek() == c
	if found {
		p.next()
	}
	return found
}

func (p *parser) skip(set string) { p.at = len(p.script) - len(strings.TrimLeft(p.script[p.at:], set)) }
func (p *parser) skipBlanks()     { p.skip(" \t") }

// until reads up to one of the characters in set, after any blanks.
func (p *parser) until(set string) string {
	p.skipBlanks()
	text := p.script[p.at:]
	if i := strings.IndexAny(text, set); i >= 0 {
		text = text[:i]
	}
	p.at += len(text)
	return text
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func (p *parser) integer() (n int) {
	for p.skipBlanks(); isDigit(p.peek()); {
		n = min(n, math.MaxInt/20)*10 + int(p.next()-'0')
	}
	return n
}

func (p *parser) address() (a address) {
	switch c := p.peek(); {
	case isDigit(c):
		a.kind, a.line = atLine, p.integer()
		if p.skipBlanks(); !p.Strict && p.accept('~') {
			if a.step = p.integer(); a.step > 0 {
				a.kind = atStep
			}
		}
	case p.accept('$'):
		a.kind = atLast
	case !p.Strict && p.accept('+'):
		a.kind, a.step = linesAfter, p.integer()
	case !p.Strict && p.accept('~'):
		a.kind, a.step = atMultiple, p.integer()
	case c == '/' || p.accept('\\'):
		pattern := p.delimited(p.next(), true, "unterminated address regex")
		var options regex.Options
		for p.skipBlanks(); !p.Strict && (p.peek() == 'I' || p.peek() == 'M'); p.skipBlanks() {
			flag := p.next()
			options.IgnoreCase, options.Multiline = options.IgnoreCase || flag == 'I', options.Multiline || flag == 'M'
		}
		a.kind, a.re = atMatch, p.compile(pattern, options)
	}
	p.skipBlanks()
	return a
}

func (p *parser) addresses(c *command) {
	if c.from = p.address(); c.from.kind >= linesAfter {
		p.fail("invalid usage of +N or ~N as first address")
	}
	if c.from.kind != noAddress && p.accept(',') {
		p.skipBlanks()
		if c.to = p.address(); c.to.kind == noAddress {
			p.next()
			p.fail("unexpected `,'")
		}
	}
	if c.from.kind == atLine && c.from.line == 0 && (p.Strict || c.to.kind != atMatch && (c.to.kind != noAddress || p.peek() != 'r')) {
		p.next()
		p.fail("invalid usage of line address 0")
	}
	c.negated = p.accept('!')
	p.skipBlanks()
}

func (p *parser) command() {
	var c command
	p.addresses(&c)
	if c.name = p.next(); p.Sandbox && strings.IndexByte("erRwW", c.name) >= 0 {
		p.fail("e/r/w commands disabled in sandbox mode")
	} else if p.Strict && strings.IndexByte("eFvzQTRW", c.name) >= 0 {
		p.fail("unknown command: `%c'", c.name)
	} else if p.Strict && c.to.kind != noAddress && strings.IndexByte("ail=r", c.name) >= 0 {
		p.fail("command only uses one address")
	}
	switch c.name {
	case '#':
		if c.from.kind != noAddress {
			p.fail("comments don't accept any addresses")
		}
		p.until("\n")
		return
	case ':':
		if c.from.kind != noAddress {
			p.fail(": doesn't want any addresses")
		}
		label := p.until(" \t\n\r;")
		if p.labels[label] = len(p.commands); label == "" {
			p.fail(`":" lacks a label`)
		}
		return
	case '{':
		p.blocks, c.number = append(p.blocks, len(p.commands)), p.at
	case '}':
		if len(p.blocks) == 0 {
			p.fail("unexpected `}'")
		} else if c.from.kind != noAddress {
			p.fail("`}' doesn't want any addresses")
		}
		last := len(p.blocks) - 1
		p.commands[p.blocks[last]].number, p.blocks = len(p.commands), p.blocks[:last]
		p.endCommand()
		return
	case 'v':
		if version := p.until(" \t\n;}"); version > "4.9" {
			p.fail("expected newer version of sed")
		}
		return
	default:
		p.arguments(&c)
	}
	p.commands = append(p.commands, c)
}

func (p *parser) arguments(c *command) {
	switch c.name {
	case 'a', 'i', 'c':
		c.text = p.text()
	case 'e':
		c.text = p.until("\n")
	case 'b', 't', 'T':
		c.text = p.until(" \t\n\r;}#")
	case 'q', 'Q', 'l':
		if c.name != 'l' && c.to.kind != noAddress {
			p.fail("command only uses one address")
		}
		if p.skipBlanks(); isDigit(p.peek()) || c.name != 'l' {
			c.number = p.integer()
		} else {
			c.number = p.LineLength
		}
		p.endCommand()
	case '=', 'd', 'D', 'F', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z':
		p.endCommand()
	case 'r', 'R':
		c.text = p.fileName()
	case 'w', 'W':
		c.file = p.openOutput(p.fileName())
	case 's':
		c.subst = p.substitution()
	case 'y':
		c.mapping = p.transliteration()
		p.endCommand()
	case '!':
		p.fail("multiple `!'s")
	case endOfScript:
		p.fail("missing command")
	default:
		p.fail("unknown command: `%s'", []byte{c.name})
	}
}

func (p *parser) endCommand() {
	if p.skipBlanks(); p.peek() != '}' && p.peek() != '#' && strings.IndexByte("\n;\x00", p.next()) < 0 {
		p.fail("extra characters after command")
	}
}

func (p *parser) fileName() string {
	name := p.until("\n")
	if name == "" {
		p.fail("missing filename in r/R/w/W commands")
	}
	return name
}

func (p *parser) atSourceEnd() bool {
	end := -1
	for _, source := range p.sources {
		if end += len(source.Text) + 1; end >= p.at {
			break
		}
	}
	return end == p.at
}

// text reads the lines of a, i or c, with their last newline.
func (p *parser) text() string {
	if p.skipBlanks(); p.atSourceEnd() {
		p.fail("expected \\ after `a', `c' or `i'")
	}
	if p.Strict && p.peek() != '\\' {
		p.next()
		p.fail("expected \\ after `a', `c' or `i'")
	}
	start := p.at
	if p.accept('\\') {
		if p.at == len(p.script) {
			return ""
		}
		if start = p.at; p.next() == '\n' {
			start++
		}
	}
	for p.at < len(p.script) && p.peek() != '\n' {
		if p.next() == '\\' {
			p.next()
		}
	}
	return unescape(p.script[start:p.at], func(c byte) string { return string([]byte{c}) }) + "\n"
}

// Options are the settings of a run.
type Options struct {
	Quiet, Extended, Separate, Sandbox, Unbuffered, POSIX bool
	InPlace, FollowSymlinks                               bool
	Strict                                                bool   // GNU's extensions are refused
	Backup                                                string // a suffix, or a name with * for the file's
	EOL                                                   byte
	LineLength                                            int
}

// Run edits the files by a script. Faults end the command with GNU's messages and statuses.
func Run(p *proc.Proc, script []Source, files []string, o Options) error {
	m := &machine{Options: o, p: p, utf8: p.UTF8(), stdout: &output{w: p.Stdout}, outputs: map[string]*output{}, readers: map[string]*proc.Input{}}
	m.parse(script)
	return m.run(files)
}
