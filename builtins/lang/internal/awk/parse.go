package awk

import (
	"slices"
	"strings"
)

type parser struct {
	lexer
	params          []string // of the function that is being read
	section         string   // "function", a special pattern, or "" in an ordinary rule
	loops, switches int
	inPrint         bool // > and | are redirections
}

// parse adds a source to the program.
func (in *interp) parse(source Source) {
	p := &parser{lexer: lexer{in: in, src: strings.TrimPrefix(source.Text, "\xef\xbb\xbf"), file: source.Name, line: 1}}
	p.advance()
	for p.skipTerminators(); p.tok.kind != tokenEnd; p.skipTerminators() {
		p.item()
	}
}

func (p *parser) skipTerminators() {
	for p.is("\n") || p.is(";") {
		p.advance()
	}
}

func (p *parser) node(o op, text string, args ...*node) *node {
	return &node{op: o, at: p.here(), text: text, args: args}
}

func (p *parser) errorf(format string, args ...any) { p.in.reject(p.here(), format, args...) }

func (p *parser) item() {
	p.params, p.section = nil, ""
	switch prog := &p.in.program; {
	case p.accept("function"), p.accept("func"):
		p.function()
	case p.is("BEGIN"), p.is("END"), p.is("BEGINFILE"), p.is("ENDFILE"):
		if p.section = p.take(); p.tok.kind == tokenEnd || p.is("\n") || p.is(";") {
			p.in.p.Notef("%s:%d: %s blocks must have an action part", p.file, p.line, p.section)
			panic(failure(1))
		}
		prog.special[p.section] = append(prog.special[p.section], p.block())
	case p.is("@") && slices.Contains([]string{"include", "load", "namespace"}, p.src[p.pos:][:nameLength(p.src[p.pos:])]):
		p.directive()
	default:
		prog.rules = append(prog.rules, p.rule())
	}
}

func (p *parser) directive() {
	p.advance()
	name := p.take()
	if name == "namespace" {
		p.in.p.Unsupported("@" + name)
	} else if p.tok.kind != tokenString {
		p.unexpected()
	}
	if p.in.at = p.here(); name == "load" {
		p.in.loadExtension(p.take())
	} else {
		p.in.include(p.take())
	}
}

func (p *parser) rule() (r rule) {
	if !p.is("{") {
		if r.pattern = p.expression(); p.accept(",") {
			p.skipNewlines()
			r.until = p.expression()
		}
	}
	if p.is("{") {
		r.action = p.block()
		return r
	}
	r.action = p.node(opBlock, "", p.node(opPrint, "", nil))
	if p.tok.kind != tokenEnd && !p.is("\n") && !p.is(";") {
		p.unexpected()
	}
	return r
}

func (p *parser) function() {
	if p.tok.kind == tokenBuiltin && !isExtension(p.tok.text) {
		p.failAt(p.tok.pos, "`"+p.tok.text+"' is a built-in function, it cannot be redefined")
	} else if p.tok.kind != tokenName && p.tok.kind != tokenCall {
		p.unexpected()
	}
	name := p.take()
	if p.in.functions[name] != nil {
		p.errorf("function name `%s' previously defined", name)
	}
	p.expect("(")
	for more := !p.is(")"); more; more = p.accept(",") {
		if p.skipNewlines(); p.tok.kind != tokenName && (p.tok.kind != tokenBuiltin || !isExtension(p.tok.text)) {
			p.unexpected()
		}
		p.in.m.Scan(len(p.params))
		switch param := p.tok.text; {
		case param == name:
			p.errorf("function `%s': cannot use function name as parameter name", name)
		case slices.Contains(p.params, param):
			p.errorf("function `%s': parameter #%d, `%s', duplicates parameter #%d", name, len(p.params)+1, param, slices.Index(p.params, param)+1)
		}
		p.params = append(p.params, p.take())
	}
	p.expect(")")
	p.skipNewlines()
	f := &function{params: p.params}
	p.section, p.in.functions[name], p.in.defined = "function", f, append(p.in.defined, f)
	f.body = p.block()
}

func (p *parser) block() *node {
	p.expect("{")
	n := p.statements()
	p.expect("}")
	return n
}

func (p *parser) statements() *node {
	n := p.node(opBlock, "")
	for p.skipTerminators(); !p.is("}") && !p.is("case") && !p.is("default"); p.skipTerminators() {
		n.args = append(n.args, p.statement())
	}
	return n
}

func (p *parser) statement() *node {
	p.in.m.Enter()
	defer p.in.m.Leave()
	switch {
	case p.accept(";"):
		return p.node(opBlock, "")
	case p.is("{"):
		return p.block()
	case p.accept("if"):
		return p.conditional()
	case p.accept("while"):
		return p.node(opLoop, "", p.condition(), p.loopBody(), nil)
	case p.accept("for"):
		return p.forLoop()
	case p.accept("switch"):
		return p.selection()
	case p.accept("do"):
		body := p.loopBody()
		p.skipTerminators()
		p.expect("while")
		return p.node(opLoop, "do", p.condition(), body, nil)
	}
	n := p.simple()
	if !p.is("}") && !p.accept(";") {
		p.expect("\n")
	}
	return n
}

func (p *parser) condition() *node {
	p.expect("(")
	n := p.expression()
	p.expect(")")
	return n
}

func (p *parser) body() *node {
	p.skipNewlines()
	return p.statement()
}

func (p *parser) loopBody() *node {
	p.loops++
	defer func() { p.loops-- }()
	return p.body()
}

// conditional reads a chain of "else if" in a loop, so that a long one is not deep nesting.
func (p *parser) conditional() *node {
	first := p.node(opIf, "", nil, nil, nil)
	for n := first; ; n = n.args[2] {
		n.args[0], n.args[1] = p.condition(), p.body()
		if p.skipNewlines(); !p.accept("else") {
			return first
		}
		if p.skipNewlines(); !p.accept("if") {
			n.args[2] = p.statement()
			return first
		}
		n.args[2] = p.node(opIf, "", nil, nil, nil)
	}
}

func (p *parser) forLoop() *node {
	p.expect("(")
	start, loop := p.node(opBlock, ""), p.node(opLoop, "", nil, nil, nil)
	if !p.is(";") {
		n := p.simple()
		if n.op == opIn && n.args[1].op == opVariable && p.accept(")") {
			return p.node(opForIn, "", n.args[1], n.args[0], p.loopBody())
		}
		start.args = append(start.args, n)
	}
	p.expect(";")
	if p.skipNewlines(); !p.is(";") {
		loop.args[0] = p.expression()
	}
	p.expect(";")
	if p.skipNewlines(); !p.is(")") {
		loop.args[2] = p.simple()
	}
	p.expect(")")
	loop.args[1], start.args = p.loopBody(), append(start.args, loop)
	return start
}

func (p *parser) selection() *node {
	n := p.node(opSwitch, "", p.condition())
	p.skipNewlines()
	p.expect("{")
	p.switches++
	for p.skipNewlines(); !p.accept("}"); {
		var label *node
		if !p.accept("default") {
			p.expect("case")
			if label = p.unary(); label.op != opConst && label.op != opRegex {
				p.unexpected()
			}
		}
		p.expect(":")
		n.args = append(n.args, label, p.statements())
	}
	p.switches--
	return n
}

func (p *parser) atStatementEnd() bool {
	return p.is(";") || p.is("\n") || p.is("}") || p.is(")") || p.tok.kind == tokenEnd
}

func (p *parser) simple() *node {
	switch {
	case p.is("print"), p.is("printf"):
		return p.print()
	case p.accept("delete"):
		if p.accept("(") {
			defer p.expect(")")
		}
		return p.node(opDelete, "", p.reference())
	case p.is("break"), p.is("continue"), p.is("next"), p.is("nextfile"), p.is("exit"), p.is("return"):
		return p.jump()
	}
	return p.expression()
}

func (p *parser) jump() *node {
	n := p.node(opJump, p.tok.text, nil)
	n.flow = flow(slices.Index([]string{"", "break", "continue", "return", "next", "nextfile", "exit"}, n.text))
	switch inSpecial := p.section != "" && p.section != "function"; {
	case n.flow == flowBreak && p.loops+p.switches == 0:
		p.errorf("`break' is not allowed outside a loop or switch")
	case n.flow == flowContinue && p.loops == 0:
		p.errorf("`continue' is not allowed outside a loop")
	case n.flow == flowReturn && p.section != "function":
		p.failAt(p.tok.pos, "`return' used outside function context")
	case inSpecial && (n.flow == flowNext || n.flow == flowNextFile && p.section != "BEGINFILE"):
		p.errorf("`%s' used in %s action", n.text, p.section)
	}
	if p.advance(); (n.flow == flowExit || n.flow == flowReturn) && !p.atStatementEnd() {
		n.args[0] = p.expression()
	}
	return n
}

func (p *parser) print() *node {
	n := p.node(opPrint, "", nil)
	if p.take() == "printf" {
		n.op = opPrintf
	}
	redirects := func() bool { return p.is(">") || p.is(">>") || p.is("|") || p.is("|&") }
	p.inPrint = true
	if !p.atStatementEnd() && !redirects() {
		items := p.list()
		if len(items) == 1 && items[0].op == opGroup {
			items = items[0].args
		}
		n.args = append(n.args, items...)
	}
	if redirects() {
		n.text = p.take()
		n.args[0] = p.binary(precConcat)
	}
	p.inPrint = false
	return n
}
