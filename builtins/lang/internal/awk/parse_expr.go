package awk

import (
	"slices"
	"strings"
)

const (
	precNone = iota
	precChoose
	precOr
	precAnd
	precIn
	precMatch
	precCompare
	precGetline
	precConcat
	precAdd
	precMultiply
)

func (p *parser) expression() *node { return p.binary(precChoose) }

func (p *parser) list() (items []*node) {
	for {
		if items = append(items, p.expression()); !p.accept(",") {
			return items
		}
		p.skipNewlines()
	}
}

// enclosed reads a list and its closing bracket.
func (p *parser) enclosed(closer string, mayBeEmpty bool) (items []*node) {
	outer := p.inPrint
	if p.inPrint = false; !mayBeEmpty || !p.is(closer) {
		items = p.list()
	}
	p.inPrint = outer
	p.expect(closer)
	return items
}

func (p *parser) operator() (int, op) {
	if p.tok.kind == tokenEnd {
		return precNone, 0
	} else if p.tok.kind != tokenPunct {
		return precConcat, opConcat
	}
	switch p.tok.text {
	case "?":
		return precChoose, opChoose
	case "||":
		return precOr, opOr
	case "&&":
		return precAnd, opAnd
	case "in":
		return precIn, opIn
	case "~", "!~":
		return precMatch, opMatch
	case "<", "<=", "==", "!=", ">=", ">":
		if !p.inPrint || !p.is(">") {
			return precCompare, opCompare
		}
	case "|", "|&":
		if !p.inPrint {
			return precGetline, opGetline
		}
	case "$", "(", "!", "++", "--", "@", "getline":
		return precConcat, opConcat
	case "+", "-":
		return precAdd, opArith
	case "*", "/", "%":
		return precMultiply, opArith
	}
	return precNone, 0
}

// binary reads operators that bind at least as tightly as minimum.
func (p *parser) binary(minimum int) *node {
	p.in.m.Call()
	defer p.in.m.Return()
	left := p.unary()
	for previous := precNone; ; {
		prec, o := p.operator()
		if prec < minimum {
			return left
		} else if prec == precCompare && previous == prec {
			p.unexpected()
		}
		left, previous = p.infix(left, prec, o), prec
	}
}

func (p *parser) infix(left *node, prec int, o op) *node {
	if o == opConcat {
		if left.op != opConcat {
			left = p.node(opConcat, "", left)
		}
		left.args = append(left.args, p.binary(precAdd))
		return left
	}
	text := p.take()
	switch o {
	case opIn:
		return p.node(opIn, "", p.reference(), left)
	case opGetline:
		p.expect("getline")
		return p.node(opGetline, text, left, p.getlineTarget())
	case opChoose:
		p.skipNewlines()
		then := p.expression()
		p.expect(":")
		p.skipNewlines()
		return p.node(opChoose, "", left, then, p.expression())
	case opAnd, opOr:
		p.skipNewlines()
	}
	n := p.node(o, text, left, p.binary(prec+1))
	if divisor := n.args[1]; divisor.op == opConst && divisor.value.kind == kindNumber && divisor.value.n == 0 {
		switch text {
		case "/":
			p.errorf("division by zero attempted")
		case "%":
			p.errorf("division by zero attempted in `%%'")
		}
	}
	if text == "!~" {
		return p.node(opNot, "", n)
	}
	return n
}

func (p *parser) constant(v value) *node { return &node{op: opConst, at: p.here(), value: v} }

func (p *parser) unary() *node {
	p.in.m.Call()
	defer p.in.m.Return()
	switch {
	case p.accept("!"):
		return p.node(opNot, "", p.unary())
	case p.is("-"), p.is("+"):
		sign, operand := p.take(), p.unary()
		if sign == "-" && operand.op == opConst && operand.value.kind == kindNumber {
			return p.constant(number(-operand.value.n))
		}
		return p.node(opUnary, sign, operand)
	}
	n := p.primary()
	switch text := p.tok.text; {
	case !n.isPlace() || p.tok.kind != tokenPunct:
	case text == "++" || text == "--":
		n = p.node(opPostfix, p.take(), n)
	case text == "=" || len(text) == 2 && text[1] == '=' && strings.Contains("+-*/%^", text[:1]):
		p.advance()
		return p.node(opAssign, text[:len(text)-1], n, p.expression())
	}
	if p.accept("^") {
		return p.node(opArith, "^", n, p.unary())
	}
	return n
}

func (p *parser) primary() *node {
	p.in.m.Enter()
	defer p.in.m.Leave()
	switch {
	case p.tok.kind == tokenNumber:
		return p.constant(number(parseLiteral(p.take())))
	case p.tok.kind == tokenString:
		return p.constant(str(p.take()))
	case p.atVariable():
		return p.reference()
	case p.tok.kind == tokenBuiltin:
		return p.builtin()
	case p.tok.kind == tokenCall:
		return p.call(opCall)
	case p.is("/"), p.is("/="):
		n := p.node(opRegex, p.regexText())
		p.advance()
		return n
	case p.accept("@"):
		return p.indirect()
	case p.accept("$"):
		return p.node(opField, "", p.fieldIndex())
	case p.accept("("):
		return p.group()
	case p.is("++"), p.is("--"):
		n := p.node(opPrefix, p.take(), p.primary())
		if !n.args[0].isPlace() {
			p.unexpected()
		}
		return n
	case p.accept("getline"):
		n := p.node(opGetline, "", nil, p.getlineTarget())
		if p.is("<") {
			n.text, n.args[0] = p.take(), p.binary(precAdd)
		}
		return n
	}
	p.unexpected()
	return nil
}

func (p *parser) group() *node {
	n := p.node(opGroup, "", p.enclosed(")", false)...)
	if len(n.args) > 1 && !p.is("in") && !p.inPrint {
		p.unexpected()
	}
	return n
}

func (p *parser) fieldIndex() *node {
	if p.is("-") || p.is("+") || p.is("!") {
		return p.unary()
	}
	return p.primary()
}

func (p *parser) indirect() *node {
	if p.is("/") || p.is("/=") {
		return p.constant(value{kind: kindRegex, s: p.primary().text})
	} else if p.tok.kind != tokenCall {
		p.unexpected()
	}
	n := p.call(opIndirect)
	n.args = slices.Insert(n.args, 0, p.variable(n.text))
	return n
}

func (p *parser) getlineTarget() *node {
	if p.atVariable() || p.is("$") {
		return p.primary()
	}
	return nil
}

// atVariable allows a parameter to be named as one of gawk's own functions is.
func (p *parser) atVariable() bool {
	return p.tok.kind == tokenName || p.tok.kind == tokenBuiltin && slices.Contains(p.params, p.tok.text)
}

func (p *parser) variable(name string) *node {
	n := p.node(opVariable, name)
	p.in.m.Scan(len(p.params))
	if n.local = slices.Index(p.params, name); n.local < 0 {
		n.global = p.in.global(name)
	}
	return n
}

// reference reads a variable and any subscripts.
func (p *parser) reference() *node {
	if !p.atVariable() {
		p.unexpected()
	}
	n := p.variable(p.take())
	for p.accept("[") {
		n = p.node(opElement, n.text, n, p.node(opGroup, "", p.enclosed("]", false)...))
	}
	return n
}

func (p *parser) call(o op) *node {
	n := p.node(o, p.take())
	p.expect("(")
	n.args = p.enclosed(")", true)
	return n
}

func (p *parser) builtin() *node {
	n := p.node(opBuiltin, p.take())
	if n.text == "length" && !p.is("(") {
		return n
	}
	p.expect("(")
	n.args = p.enclosed(")", true)
	if least, most, _ := arity(n.text); len(n.args) < least || len(n.args) > most {
		closer := strings.LastIndexByte(p.src[:p.tok.pos], ')')
		p.failAt(closer, formatInteger(len(n.args))+" is invalid as number of arguments for "+n.text)
	}
	return n
}
