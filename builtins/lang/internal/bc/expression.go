package bc

import (
	"cmp"
	"strings"
)

type expression func() number

// A term is an expression, with what decides whether a statement prints its value.
type term struct {
	value        expression
	isAssignment bool
	callee       string
}

const (
	precNone = iota
	precOr
	precAnd
	precCompare
	precAdd
	precMultiply
	precPower
)

func precedence(operator string) int {
	switch operator {
	case "||":
		return precOr
	case "&&":
		return precAnd
	case "<", "<=", "==", "!=", ">=", ">":
		return precCompare
	case "+", "-":
		return precAdd
	case "*", "/", "%":
		return precMultiply
	case "^":
		return precPower
	}
	return precNone
}

func (p *parser) expression() expression { return p.binary(precOr).value }

// binary reads operators that bind at least as tightly as minimum.
func (p *parser) binary(minimum int) term {
	defer p.nest()()
	t := p.operand()
	var steps []func(number) number // applied in a loop, as a sum may have a million terms
	for prec := precedence(p.peek()); prec >= minimum; prec = precedence(p.peek()) {
		steps = append(steps, p.operation(p.take(), p.binary(min(prec+1, precPower)).value))
	}
	if len(steps) == 0 {
		return t
	}
	return term{value: func() number {
		n := t.value()
		for _, step := range steps {
			n = step(n)
		}
		return n
	}}
}

// operation returns what applies an operator to a left side.
func (p *parser) operation(operator string, right expression) func(number) number {
	p.size++
	address := p.size
	return func(a number) number {
		switch {
		case operator == "&&" && a.isZero():
			return a
		case operator == "&&":
			return truth(!right().isZero())
		case operator == "||":
			return truth(!a.isZero() || !right().isZero())
		}
		p.m.Reserve(a.size())
		defer p.m.Release(a.size())
		b := right()
		p.address = address
		return p.calculate(operator, a, b)
	}
}

func (c *calculator) calculate(operator string, a, b number) number {
	switch operator {
	case "+":
		return c.add(a, b)
	case "-":
		return c.subtract(a, b)
	case "*":
		return c.multiply(a, b, c.scale)
	case "/":
		return c.divide(a, b, c.scale)
	case "%":
		return c.modulo(a, b, c.scale)
	case "^":
		return c.power(a, b, c.scale)
	}
	switch order := c.compare(a, b); {
	case order == 0:
		return truth(len(operator) == 2 && operator != "!=")
	case order < 0:
		return truth(operator[0] == '<' || operator == "!=")
	}
	return truth(operator[0] == '>' || operator == "!=")
}

func (p *parser) operand() term {
	defer p.nest()()
	switch token := p.peek(); {
	case p.accept("-"):
		return p.apply(p.operand().value, number.negated)
	case p.accept("!"):
		return p.apply(p.binary(precCompare).value, func(n number) number { return truth(n.isZero()) })
	case p.accept("++"), p.accept("--"):
		return p.increment(p.place(p.identifier()), token, true)
	case token == "(":
		return term{value: p.parenthesized()}
	case p.accept("sqrt"):
		p.size++
		return p.apply(p.parenthesized(), func(n number) number { return p.squareRoot(n, p.scale) })
	case p.accept("length"):
		return p.apply(p.parenthesized(), func(n number) number { return integer(p.length(n)) })
	case p.accept("read"):
		p.expect("(")
		p.expect(")")
		return term{value: p.read}
	case token != "." && numberLength(token) > 0:
		return p.literal(p.take())
	}
	return p.named(p.identifier())
}

func (p *parser) named(name string) term {
	if name == "scale" && p.peek() == "(" {
		return p.apply(p.parenthesized(), func(n number) number { return integer(n.scale) })
	} else if p.accept("(") {
		return p.invocation(name)
	}
	return p.use(p.place(name))
}

func (p *parser) parenthesized() expression {
	p.expect("(")
	e := p.expression()
	p.expect(")")
	return e
}

func (p *parser) apply(operand expression, f func(number) number) term {
	p.size++
	address := p.size
	return term{value: func() number {
		n := operand()
		p.address = address
		return f(n)
	}}
}

func (p *parser) literal(text string) term {
	if p.size++; text != "0" && text != "1" {
		p.size += len(text) + 1
	}
	var n number
	parsedIn := 0
	return term{value: func() number {
		if base := cmp.Or(p.literalBase, p.ibase); base != parsedIn {
			n, parsedIn = p.parse(text, base), base
		}
		return n
	}}
}

func (p *parser) identifier() string {
	const keywords = " auto break continue define else for halt if length limits print quit read return sqrt warranty while "
	if p.accept(".") {
		return "last"
	}
	if name := p.peek(); name == "" || name[0] < 'a' || name[0] > 'z' || strings.Contains(keywords, " "+name+" ") {
		p.reject("syntax error")
	}
	return strings.Clone(p.take())
}

// A place evaluates any subscript, and returns the value there and how to replace it.
type place func() (number, func(number))

func (p *parser) place(name string) place {
	if p.size += 2; p.accept("[") {
		return p.element(name)
	}
	if setting := map[string]*int{"scale": &p.scale, "ibase": &p.ibase, "obase": &p.obase}[name]; setting != nil {
		set := func(n number) { p.configure(name, setting, n) }
		return func() (number, func(number)) { return integer(*setting), set }
	}
	if p.variables[name] == nil {
		p.m.Reserve(tokenSize + len(name))
	}
	v := p.variable(name)
	set := func(n number) { p.store(v, n) }
	return func() (number, func(number)) { return *v, set }
}

func (p *parser) element(name string) place {
	index := p.expression()
	p.expect("]")
	p.m.Reserve(len(name))
	address := p.size
	return func() (number, func(number)) {
		i, a := p.toInt(index()), p.array(name)
		if p.address = address; i < 0 || i > maxIndex {
			p.fail("Array " + name + " subscript out of bounds.")
		}
		return cmp.Or(a[i], integer(0)), func(n number) { p.storeElement(a, i, n) }
	}
}

// use reads what may follow a place.
func (p *parser) use(target place) term {
	switch token := p.peek(); token {
	case "++", "--":
		return p.increment(target, p.take(), false)
	case "=", "+=", "-=", "*=", "/=", "%=", "^=":
		p.take()
		source := p.binary(precAdd).value
		compute, address := func(number) number { return source() }, p.size
		if token != "=" {
			compute = p.operation(token[:1], source)
		}
		return term{isAssignment: true, value: func() number {
			old, set := target()
			n := compute(old)
			p.address = address
			set(n)
			return n
		}}
	}
	return term{value: func() number {
		n, _ := target()
		return n
	}}
}

func (p *parser) increment(target place, operator string, givesNew bool) term {
	return term{value: func() number {
		old, set := target()
		n := p.calculate(operator[:1], old, integer(1))
		if set(n); givesNew {
			return n
		}
		return old
	}}
}

func (p *parser) invocation(name string) term {
	var args []argument
	for more := p.peek() != ")"; more; more = p.accept(",") {
		if token := p.peek(); strings.HasPrefix(strings.ReplaceAll(p.rest[:min(len(p.rest), 8)], " ", ""), "[]") && token != "" {
			args = append(args, argument{array: p.identifier()})
			p.expect("[")
			p.expect("]")
		} else {
			args = append(args, argument{value: p.expression()})
		}
	}
	p.expect(")")
	p.size += 3 + len(args)
	// The Go stack under a call grows with the nesting around it, and recursion multiplies that.
	address, stack := p.size, p.nesting*256
	return term{callee: name, value: func() number {
		p.m.Reserve(stack)
		defer p.m.Release(stack)
		return p.call(name, args, address)
	}}
}
