package shell

import (
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/internal/text/testexpr"
)

// A condition is a compiled part of [[ ... ]]. It returns a status.
type condition func(*shell) int

type condParser struct {
	*compiler
	words []string
}

func (c *compiler) conditionalCommand(t *token) code {
	p := condParser{c, t.operands}
	test := p.joined("||")
	if len(p.words) > 0 {
		p.fail("syntax error in conditional expression")
	}
	command := &simpleCommand{text: "[[ " + strings.Join(explicitTests(t.operands), " ") + " ]]", line: t.lastLine}
	return func(sh *shell) {
		if sh.begin(command) {
			transient, substitutions := sh.transient, len(sh.substitutions)
			sh.status = test(sh)
			sh.releaseTo(transient)
			sh.closeSubstitutions(substitutions)
			sh.completed()
		}
	}
}

func (p *condParser) fail(message string) { panic(&syntaxError{message: message, line: p.line}) }

func (p *condParser) accept(word string) bool {
	found := len(p.words) > 0 && p.words[0] == word
	if found {
		p.words = p.words[1:]
	}
	return found
}

func (p *condParser) joined(op string) condition {
	var terms []condition
	for len(terms) == 0 || p.accept(op) {
		if op == "||" {
			terms = append(terms, p.joined("&&"))
		} else {
			terms = append(terms, p.term())
		}
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return func(sh *shell) (status int) {
		for _, term := range terms {
			if status = term(sh); (status == 0) == (op == "||") {
				break
			}
		}
		return status
	}
}

func (p *condParser) operand(message string) string {
	if len(p.words) == 0 {
		p.fail("unexpected argument `]]' " + message)
	}
	text := p.words[0]
	if text == "&&" || text == "||" || len(text) == 1 && text != "|" && strings.Contains(metacharacters, text) {
		p.fail("unexpected argument `" + text + "' " + message)
	}
	p.words = p.words[1:]
	return text
}

func (p *condParser) term() condition {
	p.m.Enter()
	defer p.m.Leave()
	if len(p.words) > 1 && p.accept("!") {
		grouped := p.words[0] == "("
		inner := p.term()
		return func(sh *shell) int {
			sh.tracesNegation = !grouped && !sh.tracesNegation && sh.options[optXtrace]
			return statusOf(inner(sh) != 0)
		}
	}
	if p.accept("(") {
		inner := p.joined("||")
		if !p.accept(")") {
			p.fail("unexpected token, expected `)'")
		}
		return inner
	}
	op, text := "-n", p.operand("in conditional command")
	switch {
	case testexpr.IsUnary(text):
		op, text = text, p.operand("to conditional unary operator")
	case len(p.words) == 0 || p.words[0] == "&&" || p.words[0] == "||" || p.words[0] == ")":
	case testexpr.IsBinary(p.words[0]) || p.words[0] == "=~":
		op, p.words = p.words[0], p.words[1:]
		return p.binary(p.word(text, plain), op, p.operand("to conditional binary operator"))
	default:
		p.fail("conditional binary operator expected")
	}
	operand := p.word(text, plain)
	if op == "-v" {
		operand = p.targetWord(text, operand)
	}
	return func(sh *shell) int {
		value := sh.expandString(operand)
		sh.traceCondition("", op, value)
		return statusOf(sh.tester().Unary(op[1], value))
	}
}

func (p *condParser) binary(left *word, op, text string) condition {
	right := p.pattern(text)
	return func(sh *shell) int {
		a := sh.expandString(left)
		switch op {
		case "=", "==", "!=":
			matcher := right.constant
			if flags := sh.matchFlags(); matcher == nil || flags&^glob.Extended != 0 || sh.options[optXtrace] {
				b := sh.expandQuoting(right.word, glob.AppendQuoted)
				sh.traceCondition(a, op, b)
				matcher = glob.Compile(sh.m, b, flags|glob.Extended)
			}
			return statusOf(matcher.Match(sh.m, a) == (op != "!="))
		case "=~":
			b := sh.expandQuoting(right.word, escapeRegex)
			sh.traceCondition(a, op, b)
			return sh.matchRegex(a, b)
		}
		b := sh.expandString(right.word)
		if sh.traceCondition(a, op, b); !testexpr.IsNumeric(op) {
			return statusOf(sh.tester().Binary(a, op, b))
		}
		holds := false
		sh.tryArithmetic("[[: ", func() { holds = testexpr.Compare(op, sh.evaluate(a), sh.evaluate(b)) })
		return statusOf(holds)
	}
}

func (sh *shell) traceCondition(left, op, right string) {
	if !sh.options[optXtrace] {
		return
	}
	if testexpr.IsBinary(op) || op == "=~" {
		if op = " " + op; left == "" {
			left = quote.Trace("")
		}
	}
	if right == "" {
		right = quote.Trace("")
	}
	if sh.tracesNegation {
		left, sh.tracesNegation = "! "+left, false
	}
	sh.trace("[[ " + left + op + " " + right + " ]]")
}

// escapeRegex appends quoted text to a regular expression. Within brackets it is literal already.
func escapeRegex(dst []byte, s string) []byte {
	open := -1
	for i := 0; i < len(dst); i++ {
		switch {
		case open < 0 && dst[i] == '\\':
			i++
		case open < 0 && dst[i] == '[':
			open = i
		case open >= 0 && dst[i] == ']' && i > open+1 && dst[i-1] != ':':
			open = -1
		}
	}
	for i := range len(s) {
		if open < 0 && strings.IndexByte(`\.[]()*+?{}|^$`, s[i]) >= 0 {
			dst = append(dst, '\\')
		}
		dst = append(dst, s[i])
	}
	return dst
}

func (sh *shell) matchRegex(text, source string) int {
	if sh.regexes == nil {
		sh.regexes = regex.NewCache(sh.m)
	}
	re, err := sh.regexes.Get(source, regex.Options{Syntax: regex.Extended, IgnoreCase: sh.options[optNocasematch], Bytes: !sh.utf8()})
	if err != nil || repeatsNothing(source) {
		return 2
	}
	bounds := re.Groups(regex.Bytes(text), 0, nil)
	groups := make([]string, len(bounds)/2)
	for i := range groups {
		if bounds[2*i] >= 0 {
			groups[i] = slice(text, text[bounds[2*i]:bounds[2*i+1]])
		}
	}
	sh.setList("BASH_REMATCH", groups)
	return statusOf(bounds != nil)
}

// repeatsNothing finds what grep allows and the C library does not: a repetition with nothing
// to repeat, or a brace that opens no count.
func repeatsNothing(source string) bool {
	for i, atStart := 0, true; i < len(source); i++ {
		c := source[i]
		switch {
		case atStart && strings.IndexByte("*+?{", c) >= 0:
			return true
		case c == '\\':
			i++
		case c == '{' && !strings.HasPrefix(strings.TrimLeft(source[i+1:], "0123456789,"), "}"):
			return true
		case c == '[':
			if i++; byteAt(source, i) == '^' {
				i++
			}
			for first := i; i < len(source) && (source[i] != ']' || i == first); i++ {
				if name, _, closed := strings.Cut(source[i:min(i+12, len(source))], ":]"); closed && strings.HasPrefix(name, "[:") {
					i += len(name) + 1
				}
			}
		}
		atStart = c == '(' || c == '|' || c == '^'
	}
	return false
}

func (sh *shell) tester() testexpr.Tester { return testexpr.Tester{P: sh.p, Shell: sh.testState} }

func (sh *shell) testState(op byte, name string) bool {
	switch op {
	case 'o':
		option, ok := findOption(name, 0, firstShopt)
		return ok && sh.options[option]
	case 'R':
		v := sh.vars.m[name]
		return v != nil && v.attrs&attrNameref != 0
	}
	if n, err := strconv.Atoi(name); err == nil {
		return n >= 0 && n <= len(sh.args)
	}
	r, ok := sh.parseTarget(name)
	if v := sh.vars.m[r.name]; ok && r.subscript.isAll() && v != nil && v.dict != nil {
		_, ok = v.at(slot{key: r.subscript.text})
		return ok
	}
	return ok && sh.valueOf(r).set
}

func builtinTest(sh *shell, args []string) int {
	holds, err := sh.tester().Run(args)
	if err != nil {
		sh.errorf("%s: %v", args[0], err)
		return 2
	}
	return statusOf(holds)
}
