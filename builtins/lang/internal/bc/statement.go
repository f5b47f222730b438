package bc

import (
	"slices"
	"strings"
)

type flow uint8

const (
	flowOn flow = iota
	flowBreak
	flowContinue
	flowReturn
)

type statement func() flow

type parser struct {
	lexer
	function *function // that is being defined
	loops    int
	nesting  int
	size     int // of GNU's code so far, for messages
}

func (p *parser) runLine() {
	p.m.Release(p.charged)
	p.charged, p.function, p.loops, p.nesting, p.size = 0, nil, 0, 0, 0
	if p.accept("") {
		return
	} else if p.accept("define") {
		p.definition()
		p.charged = 0
		return
	}
	line := p.sequence("\n")
	line()
}

func (p *parser) skipNewlines() {
	for p.peek() == "\n" {
		p.take()
	}
}

func (p *parser) definition() {
	f := &function{void: p.accept("void")}
	name := p.identifier()
	delete(p.functions, name)
	if p.expect("("); !p.accept(")") {
		f.params = p.locals()
		p.expect(")")
	}
	p.skipNewlines()
	p.expect("{")
	if p.skipNewlines(); p.accept("auto") {
		f.autos = p.locals()
	}
	p.function = f
	f.body = p.sequence("}")
	p.functions[name] = f
}

func (p *parser) locals() (list []local) {
	for more := true; more; more = p.accept(",") {
		l := local{reference: p.accept("*") || p.accept("&"), name: p.identifier()}
		if l.isArray = p.accept("["); l.isArray || l.reference {
			p.expect("]")
		}
		list = append(list, l)
	}
	return list
}

func (p *parser) atSeparator() bool { return p.peek() == ";" || p.peek() == "\n" }

// sequence reads statements up to and past a closer.
func (p *parser) sequence(closer string) statement {
	var steps []statement
	for !p.accept(closer) {
		if p.atSeparator() {
			p.take()
		} else if steps = append(steps, p.statement()); !p.atSeparator() && p.peek() != closer {
			p.reject("syntax error")
		}
	}
	return func() flow {
		for _, step := range steps {
			if f := step(); f != flowOn {
				return f
			}
		}
		return flowOn
	}
}

func action(do func()) statement {
	return func() flow {
		do()
		return flowOn
	}
}

func (p *parser) nest() func() {
	p.m.Enter()
	p.nesting++
	return func() {
		p.nesting--
		p.m.Leave()
	}
}

func (p *parser) statement() statement {
	defer p.nest()()
	switch token := p.peek(); {
	case p.accept("{"):
		return p.sequence("}")
	case p.accept("if"):
		return p.conditional()
	case p.accept("while"):
		p.expect("(")
		return p.loop(nil, p.optional(")"), nil)
	case p.accept("for"):
		p.expect("(")
		return p.loop(p.optional(";"), p.optional(";"), p.optional(")"))
	case p.accept("print"):
		return p.printList()
	case p.accept("quit"):
		panic(halted)
	case p.accept("halt"):
		return func() flow { panic(halted) }
	case token == "limits" || token == "warranty":
		p.p.Unsupported(token)
	case p.accept("break"), p.accept("continue"), p.accept("return"):
		return p.jump(token)
	case strings.HasPrefix(token, `"`):
		p.take()
		return action(func() { p.print(token[1:]) })
	}
	t := p.binary(precOr)
	p.size++
	return action(func() {
		n := t.value()
		if f := p.functions[t.callee]; !t.isAssignment && (f == nil || !f.void) {
			p.show(n)
			p.print("\n")
		}
	})
}

func (p *parser) jump(keyword string) statement {
	switch {
	case keyword == "break" && p.loops == 0:
		p.reject("Break outside a for/while")
	case keyword == "continue" && p.loops == 0:
		p.reject("Continue outside a for")
	case keyword != "return":
		f := flow(slices.Index([]string{"", "break", "continue"}, keyword))
		return func() flow { return f }
	case p.function == nil:
		p.reject("Return outside of a function.")
	}
	result := func() number { return integer(0) }
	if !p.atSeparator() && p.peek() != "}" && p.peek() != "else" {
		result = p.expression()
	}
	return func() flow {
		p.result = result()
		return flowReturn
	}
}

func (p *parser) body() statement {
	p.skipNewlines()
	return p.statement()
}

func (p *parser) conditional() statement {
	p.expect("(")
	test := p.expression()
	p.expect(")")
	then, otherwise := p.body(), func() flow { return flowOn }
	if p.accept("else") {
		otherwise = p.body()
	}
	return func() flow {
		if test().isZero() {
			return otherwise()
		}
		return then()
	}
}

// optional reads an expression, or returns nil if there is none, and then a closer.
func (p *parser) optional(closer string) (e expression) {
	if p.peek() != closer {
		e = p.expression()
	}
	p.expect(closer)
	return e
}

func (p *parser) loop(start, test, step expression) statement {
	p.loops++
	body := p.body()
	p.loops--
	holds := func(e expression) bool { return e == nil || !e().isZero() }
	return func() flow {
		for holds(start); holds(test); holds(step) {
			p.m.Tick()
			if f := body(); f == flowBreak {
				break
			} else if f == flowReturn {
				return f
			}
		}
		return flowOn
	}
}

func (p *parser) printList() statement {
	var items []func()
	for more := true; more; more = p.accept(",") {
		if strings.HasPrefix(p.peek(), `"`) {
			text := unescape(p.take()[1:])
			items = append(items, func() { p.print(text) })
		} else {
			e := p.expression()
			items = append(items, func() { p.show(e()) })
		}
	}
	return action(func() {
		for _, item := range items {
			item()
		}
	})
}

// unescape drops an escape that it does not know.
func unescape(s string) string {
	var text []byte
	for i := 0; i < len(s); i++ {
		if s[i] != '\\' {
			text = append(text, s[i])
		} else if i++; i < len(s) {
			if k := strings.IndexByte(`abfnqrt\`, s[i]); k >= 0 {
				text = append(text, "\a\b\f\n\"\r\t\\"[k])
			}
		}
	}
	return string(text)
}
