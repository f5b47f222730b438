package jq

import (
	"fmt"
	"strings"
)

// A CompileError lists what is wrong with a program.
type CompileError struct{ Problems []string }

func (c *CompileError) Error() string {
	plural := "s"
	if len(c.Problems) == 1 {
		plural = ""
	}
	return fmt.Sprintf("jq: error: %s\njq: %d compile error%s", strings.Join(c.Problems, "\njq: error: "), len(c.Problems), plural)
}

// locate adds the place and its line to a message.
func (s *source) locate(pos int, message string) string {
	start := strings.LastIndexByte(s.text[:pos], '\n') + 1
	line, _, _ := strings.Cut(s.text[start:], "\n")
	return fmt.Sprintf("%s at %s, line %d:\n%s%s", message, s.file, s.lineOf(pos), line, strings.Repeat(" ", pos-start))
}

func (s *source) lineOf(pos int) int { return 1 + strings.Count(s.text[:pos], "\n") }

// nodeSize is charged for each token: its node, and the closures that this compiles to.
const nodeSize = 512

type parser struct {
	lexer
	e       *Machine
	source  *source
	tok     token
	prevPos int
	openIfs []int // places of the if statements whose branches are being read
}

// parse panics with a *CompileError if text is malformed.
func (e *Machine) parse(file, text string) *source {
	s := &source{file: file, text: text}
	p := &parser{lexer: lexer{src: text}, e: e, source: s}
	if strings.HasPrefix(text, byteOrderMark) {
		p.pos = len(byteOrderMark)
	}
	p.advance()
	if p.accept("module") {
		s.meta = p.metadata()
		p.expect(";")
	}
	for p.is("import") || p.is("include") {
		s.imports = append(s.imports, p.dependency())
	}
	for p.is("def") {
		s.defs = append(s.defs, p.definition())
	}
	if p.tok.kind != tokenEnd {
		s.body = p.expression(precPipe)
	}
	if p.tok.kind != tokenEnd {
		p.unexpected("end of file")
	}
	return s
}

func (p *parser) advance() {
	p.e.m.Reserve(nodeSize)
	p.e.m.Tick()
	p.prevPos = p.tok.pos
	p.tok = p.next()
}

func (p *parser) is(text string) bool {
	return p.tok.text == text && (p.tok.kind == tokenPunct || p.tok.kind == tokenKeyword)
}

func (p *parser) accept(text string) bool {
	if !p.is(text) {
		return false
	}
	p.advance()
	return true
}

// expect passes a token that is the only one possible, which the message then names.
func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(token{kind: tokenPunct, text: text}.describe())
	}
}

// finish passes a token that ends an expression.
func (p *parser) finish(text string) {
	if !p.accept(text) {
		p.unexpected("")
	}
}

func (p *parser) take(kind tokenKind) string {
	if p.tok.kind != kind {
		p.unexpected(token{kind: kind}.describe())
	}
	text := p.tok.text
	p.advance()
	return text
}

func (p *parser) fail(pos int, message string) {
	problems := []string{p.source.locate(pos, message)}
	if len(p.openIfs) > 0 && strings.HasPrefix(message, "syntax error") {
		problems = append(problems, p.source.locate(p.openIfs[len(p.openIfs)-1], "Possibly unterminated 'if' statement"))
	}
	panic(&CompileError{problems})
}

func (p *parser) unexpected(wanted string) {
	if wanted != "" {
		wanted = ", expecting " + wanted
	}
	pos := p.tok.pos
	if p.tok.kind == tokenEnd {
		pos = p.prevPos
	}
	p.fail(pos, "syntax error, unexpected "+p.tok.describe()+wanted+" (Unix shell quoting issues?)")
}

func (p *parser) metadata() Value {
	pos := p.tok.pos
	v, ok := p.constant(p.expression(precPipe))
	if !ok {
		p.fail(pos, "Module metadata must be constant")
	} else if kindOf(v) != kindObject {
		p.fail(pos, "Module metadata must be an object")
	}
	return v
}

// constant returns the value of n, if it is written as JSON would be.
func (p *parser) constant(n *node) (Value, bool) {
	parts := n.args
	switch {
	case n.op == opConst:
		return n.value, true
	case n.op == opArray && len(parts) == 1 && parts[0].op == opComma:
		parts = parts[0].args
	case n.op != opArray && n.op != opObject:
		return nil, false
	}
	values := make([]Value, len(parts))
	for i, part := range parts {
		v, ok := p.constant(part)
		if values[i] = v; !ok {
			return nil, false
		}
	}
	if n.op == opArray {
		return p.e.Array(values...), true
	}
	return p.e.Object(values...), true
}

func (p *parser) dependency() dependency {
	named := p.is("import")
	p.advance()
	pos := p.tok.pos
	path := p.quoted()
	if path.op != opConst {
		p.fail(pos, "Import path must be constant")
	}
	d := dependency{path: path.value.(string)}
	if named {
		p.expect("as")
		if d.isData = p.tok.kind == tokenVariable; d.isData {
			d.alias = p.take(tokenVariable)
		} else {
			d.alias = p.take(tokenIdent)
		}
	}
	if !p.is(";") {
		d.meta = p.metadata()
	}
	p.finish(";")
	return d
}

func (p *parser) definition() *definition {
	p.advance()
	def := &definition{name: p.take(tokenIdent)}
	if p.accept("(") {
		for more := true; more; more = p.accept(";") {
			switch p.tok.kind {
			case tokenVariable:
				def.params = append(def.params, "$"+p.take(tokenVariable))
			case tokenIdent:
				def.params = append(def.params, p.take(tokenIdent))
			default:
				p.unexpected("IDENT or BINDING")
			}
		}
		p.closeList()
	} else if !p.is(":") {
		p.unexpected("'(' or ':'")
	}
	p.expect(":")
	def.body = p.expression(precPipe)
	p.finish(";")
	return def
}

func (p *parser) closeList() {
	if !p.accept(")") {
		p.unexpected("';' or ')'")
	}
}

const (
	precNone = iota
	precPipe
	precComma
	precDefault
	precAssign
	precOr
	precAnd
	precCompare
	precAdd
	precMultiply
	precOptional
	precTry
)

func (p *parser) operator() (int, op) {
	if p.tok.kind != tokenPunct && p.tok.kind != tokenKeyword {
		return precNone, 0
	}
	switch p.tok.text {
	case "|":
		return precPipe, opPipe
	case ",":
		return precComma, opComma
	case "//":
		return precDefault, opDefault
	case "=", "|=", "+=", "-=", "*=", "/=", "%=", "//=":
		return precAssign, opAssign
	case "or":
		return precOr, opOr
	case "and":
		return precAnd, opAnd
	case "==", "!=", "<", "<=", ">", ">=":
		return precCompare, opBinary
	case "+", "-":
		return precAdd, opBinary
	case "*", "/", "%":
		return precMultiply, opBinary
	case "?":
		return precOptional, opTry
	}
	return precNone, 0
}

func newNode(o op, args ...*node) *node { return &node{op: o, args: args} }

func constNode(v Value) *node { return &node{op: opConst, value: v} }

// expression reads operators that bind at least as tightly as minimum.
func (p *parser) expression(minimum int) *node {
	p.e.m.Call()
	defer p.e.m.Return()
	left := p.operand()
	for previous := precNone; ; {
		prec, o := p.operator()
		if prec < minimum {
			return left
		}
		if prec == previous && (prec == precAssign || prec == precCompare) {
			p.unexpected("")
		}
		name := p.tok.text
		p.advance()
		switch {
		case o == opTry:
			left = newNode(opTry, left)
		case o == opComma && previous == precComma:
			left.args = append(left.args, p.expression(prec+1))
		case o == opPipe || o == opDefault:
			left = newNode(o, left, p.expression(prec))
		default:
			left = &node{op: o, name: name, args: []*node{left, p.expression(prec + 1)}}
		}
		previous = prec
	}
}

func (p *parser) operand() *node {
	switch pos := p.tok.pos; {
	case p.is("def"):
		def := p.definition()
		return &node{op: opDefine, def: def, args: []*node{p.expression(precPipe)}}
	case p.accept("-"):
		return newNode(opNegate, p.expression(precMultiply))
	case p.accept("if"):
		return p.conditional(pos)
	case p.accept("try"):
		n := newNode(opTry, p.expression(precTry))
		if p.accept("catch") {
			n.args = append(n.args, p.expression(precTry))
		}
		return n
	case p.accept("reduce"):
		return p.fold(opReduce)
	case p.accept("foreach"):
		return p.fold(opForeach)
	case p.accept("label"):
		name := p.take(tokenVariable)
		p.expect("|")
		return &node{op: opLabel, name: name, args: []*node{p.expression(precPipe)}}
	}
	n := p.term()
	if !p.accept("as") {
		return n
	}
	patterns := p.patterns()
	p.expect("|")
	return &node{op: opBind, patterns: patterns, args: []*node{n, p.expression(precPipe)}}
}

func (p *parser) conditional(pos int) *node {
	p.e.m.Call()
	defer p.e.m.Return()
	condition := p.expression(precPipe)
	p.finish("then")
	p.openIfs = append(p.openIfs, pos)
	n := newNode(opIf, condition, p.expression(precPipe), newNode(opIdentity))
	if p.accept("elif") {
		n.args[2] = p.conditional(pos)
	} else {
		if p.accept("else") {
			n.args[2] = p.expression(precPipe)
		}
		p.finish("end")
	}
	p.openIfs = p.openIfs[:len(p.openIfs)-1]
	return n
}

func (p *parser) fold(o op) *node {
	n := newNode(o, p.term())
	p.finish("as")
	n.patterns = p.patterns()
	p.expect("(")
	n.args = append(n.args, p.expression(precPipe))
	p.finish(";")
	n.args = append(n.args, p.expression(precPipe))
	if o == opForeach && p.accept(";") {
		n.args = append(n.args, p.expression(precPipe))
	} else if o == opForeach {
		n.args = append(n.args, newNode(opIdentity))
	}
	p.finish(")")
	return n
}
