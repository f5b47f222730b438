package ed

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/regex"
)

const badAddress = fault("Invalid address")

func (e *editor) accept(set string) (c byte) {
	if e.rest != "" && strings.IndexByte(set, e.rest[0]) >= 0 {
		c, e.rest = e.rest[0], e.rest[1:]
	}
	return c
}

func (e *editor) number() (n int, given bool) {
	n, length := printf.Digits(e.rest, 10, 9)
	e.rest = e.rest[length:]
	return n, length > 0
}

// delimited reads up to a delimiter that is not escaped, nor in the brackets of a pattern.
func (e *editor) delimited(delimiter byte, isPattern bool) (text string, closed bool) {
	for i := 0; i < len(e.rest); i++ {
		switch c := e.rest[i]; {
		case c == delimiter:
			text, e.rest = e.rest[:i], e.rest[i+1:]
			return text, true
		case c == '\\':
			i++
		case c == '[' && isPattern:
			i += bracketLength(e.rest[i:]) - 1
		}
	}
	text, e.rest = e.rest, ""
	return text, false
}

func bracketLength(s string) int {
	i := 1 + len(s[1:]) - len(strings.TrimPrefix(strings.TrimPrefix(s[1:], "^"), "]"))
	for ; i < len(s) && s[i] != ']'; i++ {
		if strings.HasPrefix(s[i:], "[:") {
			i += strings.Index(s[i:], ":]") + 1
		}
	}
	require(i < len(s), "Unbalanced brackets ([])")
	return i + 1
}

// compile makes a pattern the current one. An empty one leaves that as it is.
func (e *editor) compile(pattern string, ignoreCase bool) *regex.Regexp {
	if pattern == "" {
		require(e.re != nil, "No previous pattern")
		return e.re
	}
	options := regex.Options{Bytes: !e.p.UTF8(), IgnoreCase: ignoreCase, Strict: true}
	if e.Extended {
		options.Syntax = regex.Extended
	}
	re, err := regex.Compile(e.p.Meter, pattern, options)
	if err != nil {
		panic(fault(err.Error()))
	} else if e.re != nil {
		e.re.Release()
	}
	e.re = re
	return re
}

func (e *editor) search(delimiter byte) int {
	pattern, _ := e.delimited(delimiter, true)
	re, step := e.compile(pattern, e.accept("I") != 0), 1
	if delimiter == '?' {
		step = len(e.lines)
	}
	for at, left := e.current, len(e.lines)+1; left > 0; left-- {
		if at = (at + step) % (len(e.lines) + 1); at > 0 && re.MatchString(e.lines[at-1].text) {
			return at
		}
	}
	panic(fault("No match"))
}

func (e *editor) address() (at int, given bool) {
	e.rest = strings.TrimLeft(e.rest, " \t")
	switch c := e.accept(".$/?'"); c {
	case '.':
		at, given = e.current, true
	case '$':
		at, given = len(e.lines), true
	case '/', '?':
		at, given = e.search(c), true
	case '\'':
		at, given = slices.Index(e.lines, e.marks[e.accept(markNames)])+1, true
		require(at > 0, badAddress)
	default:
		if at, given = e.number(); !given {
			at = e.current
		}
	}
	for {
		e.rest = strings.TrimLeft(e.rest, " \t")
		sign := e.accept("+-")
		n, counted := e.number()
		if sign == 0 && !counted {
			require(at >= 0 && at <= len(e.lines), badAddress)
			return at, given
		} else if !counted {
			n = 1
		}
		if given = true; sign == '-' {
			n = -n
		}
		at += n
	}
}

const markNames = "abcdefghijklmnopqrstuvwxyz"

// A span is the addresses before a command.
type span struct {
	first, last int
	given       bool
}

func (e *editor) span() (s span) {
	s.last, s.given = e.address()
	for s.first = s.last; ; {
		separator := e.accept(",;%")
		if separator == 0 {
			return s
		}
		bare := !s.given
		if s.first, s.given = s.last, true; bare && separator != ';' {
			s.first = 1
		} else if separator == ';' {
			e.current = s.first
		}
		if next, given := e.address(); given {
			s.last = next
		} else if bare {
			s.last = len(e.lines)
		}
	}
}

// or returns the span, or the given one if there were no addresses. It must be of lines that exist.
func (e *editor) or(s span, first, last int) span {
	if !s.given {
		s.first, s.last = first, last
	}
	require(1 <= s.first && s.first <= s.last && s.last <= len(e.lines), badAddress)
	return s
}

func (e *editor) within(s span) []*line { return e.lines[s.first-1 : s.last] }
