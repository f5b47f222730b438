package shell

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/printf"
)

// A word is compiled text that expands to fields or to a string.
type word struct {
	parts  []part
	text   string // the value, if constant
	fixed  bool   // it needs no expansion at all
	source string // kept if it holds a brace expansion
}

// A part adds what it stands for to the expander.
type part interface{ expand(x *expander) }

type (
	// unquotedText may be a pattern.
	unquotedText string
	// splitText is unquoted text within ${x:-...}, which is split as the result of an expansion is.
	splitText  string
	quotedText string
	// doubleQuoted makes a field even if it is empty, unless it holds an empty "$@".
	doubleQuoted []part
	tilde        string
	// computed is a substitution of a command or of arithmetic.
	computed struct {
		value  func(*shell) string
		quoted bool
	}
)

// A context is where a word stands, which decides what is special in it.
type context int

const (
	plain    context = iota
	assigned         // a value, where a tilde also expands after a colon
	operand          // of an unquoted ${x:-...}
	inDouble
	quotedOperand // of "${x:-...}"
	heredoc
	inArithmetic
)

func (ctx context) quoted() bool { return ctx >= inDouble }

func literalWord(text string) *word {
	return &word{parts: []part{quotedText(text)}, text: text, fixed: true}
}

func (c *compiler) words(texts []string) []*word {
	words := make([]*word, len(texts))
	for i, text := range texts {
		words[i] = c.commandWord(text)
	}
	return words
}

// commandWord compiles a word that is open to brace expansion.
func (c *compiler) commandWord(text string) *word {
	w := c.word(text, plain)
	if c.hasBraces(text) {
		w.source, w.fixed = text, false
	}
	return w
}

// deferredWord compiles text that bash does not parse before it expands it, so that a
// fault in it shows only then.
func (c *compiler) deferredWord(text string, ctx context) (w *word) {
	mark := c.m.Mark()
	if err := catchSyntax(func() { w = c.word(text, ctx) }); err != nil {
		c.m.Unwind(mark)
		return &word{parts: []part{failing(err.message)}}
	}
	return w
}

func failing(message string) part {
	return &computed{value: func(sh *shell) string {
		sh.fail("%s", message)
		return ""
	}}
}

func (c *compiler) word(text string, ctx context) *word {
	w := &word{parts: c.parts(text, ctx)}
	var constant []byte
	for _, p := range w.parts {
		switch p := p.(type) {
		case quotedText:
			constant = append(constant, p...)
		case unquotedText:
			if strings.ContainsAny(string(p), "*?(") || p != "[" && strings.Contains(string(p), "[") || len(w.parts) > 1 && p == "[" {
				return w
			}
			constant = append(constant, p...)
		default:
			return w
		}
	}
	w.text, w.fixed = string(constant), len(w.parts) > 0 || ctx != plain
	return w
}

// partCost is charged for each part of a word.
const partCost = 128

// A wordParser splits text into parts.
type wordParser struct {
	*compiler
	src     string
	ctx     context
	result  []part
	pending []byte // text that is not yet a part
}

func (c *compiler) parts(text string, ctx context) []part {
	c.m.Enter()
	defer c.m.Leave()
	c.m.Scan(4 * len(text))
	p := wordParser{compiler: c, src: text, ctx: ctx}
	valueStart := 0
	if ctx == plain && !c.afterBraces && strings.Contains(text, "~") {
		valueStart = c.assignmentLength(text)
	}
	for i := 0; i < len(text); {
		if text[i] == '~' && !ctx.quoted() && (i == 0 || i == valueStart || text[i-1] == ':' && (ctx == assigned || valueStart > 0)) {
			i = p.tilde(i)
		} else {
			i = p.next(i)
		}
	}
	p.add(nil)
	return p.result
}

func (p *wordParser) add(next part) {
	if text := string(p.pending); text != "" {
		switch p.pending = p.pending[:0]; {
		case p.ctx.quoted():
			p.result = append(p.result, quotedText(text))
		case p.ctx == operand:
			p.result = append(p.result, splitText(text))
		default:
			p.result = append(p.result, unquotedText(text))
		}
	}
	if next != nil {
		p.result = append(p.result, next)
		if p.keep(partCost); p.charged == nil && len(p.result)%256 == 0 {
			p.m.Fit(len(p.result) * partCost)
		}
	}
}

func (p *wordParser) tilde(i int) int {
	end := i + 1
	for end < len(p.src) && p.src[end] != '/' && p.src[end] != ':' {
		end++
	}
	prefix := p.src[i:end]
	if i == 0 && p.ctx != assigned {
		prefix, _, _ = strings.Cut(p.src, "/")
	}
	if strings.ContainsAny(prefix, "\\'\"") || strings.ContainsAny(p.src[i:end], "$`") {
		return p.next(i)
	}
	p.add(tilde(p.src[i+1 : end]))
	return end
}

// next reads what starts at i, and returns where it ends.
func (p *wordParser) next(i int) int {
	s := p.src
	switch c := s[i]; {
	case c == '\\' && i+1 < len(s):
		p.escape(s[i+1 : i+2])
		return i + 2
	case c == '\'' && !p.ctx.quoted():
		end := p.skip(s, i, false)
		p.add(quotedText(s[i+1 : end-1]))
		return end
	case c == '"' && p.ctx != heredoc:
		return p.double(i)
	case c == '`':
		end := skipEscaped(s, i)
		p.add(p.backquoted(s[i+1 : end-1]))
		return end
	case c == '$':
		return p.dollar(i)
	case (c == '<' || c == '>') && !p.ctx.quoted() && byteAt(s, i+1) == '(':
		end := p.skipCommands(s, i+1)
		body := p.substitutionBody(s[i+2 : end-1])
		p.add(&computed{func(sh *shell) string { return sh.substituteProcess(body, c == '<') }, true})
		return end
	case c == '[' && p.ctx == inArithmetic && i > 0 && isNameByte(s[i-1]):
		if end := p.trySubscript(s, i); end > 0 { // the evaluator expands it, so that a key may hold anything
			p.pending = append(p.pending, s[i:end]...)
			return end
		}
	}
	p.pending = append(p.pending, s[i])
	return i + 1
}

func (p *wordParser) escape(char string) {
	switch {
	case char == "\n":
	case !p.ctx.quoted():
		p.add(quotedText(char))
	case strings.Contains("$`\\", char), char == `"` && p.ctx != heredoc, char == "}" && p.ctx == quotedOperand:
		p.pending = append(p.pending, char...)
	default:
		p.pending = append(append(p.pending, '\\'), char...)
	}
}

func (p *wordParser) double(i int) int {
	if p.ctx.quoted() {
		return i + 1 // within quotes already, so these only vanish
	}
	end := p.skipDouble(p.src, i)
	inner := p.parts(p.src[i+1:end-1], inDouble)
	if len(inner) == 0 {
		p.add(quotedText(""))
	} else if text, ok := inner[0].(quotedText); ok && len(inner) == 1 {
		p.add(text)
	} else {
		markBesideAt(inner)
		p.add(doubleQuoted(inner))
	}
	return end
}

func markBesideAt(parts []part) {
	hasAt := slices.ContainsFunc(parts, func(part part) bool {
		p, ok := part.(*parameter)
		return ok && p.op != "len" && (p.name == "@" || p.subscript != nil && p.subscript.text == "@")
	})
	for _, part := range parts {
		if p, ok := part.(*parameter); ok {
			p.besideAt = hasAt
		}
	}
}

func (p *wordParser) dollar(i int) int {
	s, quoted := p.src, p.ctx.quoted()
	for strings.HasPrefix(s[i+1:], "\\\n") {
		i += 2
	}
	c, length := byteAt(s, i+1), nameLength(s[i+1:])
	if c != 0 && strings.IndexByte("0123456789@*#?$!-", c) >= 0 {
		length = 1
	}
	takesQuotes := !quoted || p.ctx == quotedOperand
	switch {
	case length > 0:
		p.add(&parameter{reference: newReference(s[i+1:i+1+length], nil), ctx: p.ctx, quoted: quoted})
		return i + 1 + length
	case c == '"' && takesQuotes:
		return i + 1
	case c == '\'' && takesQuotes:
		end := skipEscaped(s, i+1)
		text, _ := printf.Unescape(nil, s[i+2:end-1], printf.ANSIC)
		cut, _, _ := strings.Cut(string(text), "\x00")
		p.add(quotedText(cut))
		return end
	case c == '{':
		end := p.skipPair(s, i+1, 0, '}')
		p.add(p.parameter(s[i+2:end-1], p.ctx))
		return end
	case c == '[':
		end := p.skipPair(s, i+1, '[', ']')
		p.add(&computed{p.arithmetic(s[i+2 : end-1]).text, quoted})
		return end
	case c != '(':
		p.pending = append(p.pending, '$')
		return i + 1
	}
	if end := p.skipArithmetic(s, i+1); end >= 0 {
		p.add(&computed{p.arithmetic(s[i+3 : end-2]).text, quoted})
		return end
	}
	end := p.skipCommands(s, i+1)
	p.add(&computed{p.substitution(s[i+2 : end-1]), quoted})
	return end
}

func (c *compiler) substitution(text string) func(*shell) string {
	body := c.substitutionBody(text)
	return func(sh *shell) string { return sh.substitute(body) }
}

func (c *compiler) substitutionBody(text string) block {
	body := c.commands(text)
	if only := body.only; only != nil && len(only.words)+len(only.assignments) == 0 && len(only.redirects) == 1 && only.redirects[0].op == "<" {
		body.run = func(sh *shell) { // $(<file)
			var undo redirectUndo
			if sh.status = statusOf(sh.redirect(only.redirects, &undo)); sh.status == 0 {
				stdout := sh.p.Descriptor(1)
				sh.status = statusOf(stdout.Copy(sh.p.Stdin) == nil)
			}
		}
	}
	return body
}

// backquoted compiles `...`, in which a syntax error fails only the substitution.
func (p *wordParser) backquoted(text string) part {
	var inner []byte
	for i := 0; i < len(text); i++ {
		if next := byteAt(text, i+1); text[i] == '\\' && (next == '$' || next == '`' || next == '\\' || next == '"' && p.ctx == inDouble) {
			i++
		}
		inner = append(inner, text[i])
	}
	result, line, mark := &computed{quoted: p.ctx.quoted()}, p.line, p.m.Mark()
	if catchSyntax(func() { result.value = p.substitution(string(inner)) }) != nil {
		p.m.Unwind(mark)
		result.value = func(sh *shell) string {
			return sh.substitute(block{run: func(sub *shell) {
				sub.runScript(script{text: string(inner), line: line, label: "command substitution"})
			}})
		}
	}
	return result
}
