package awk

import (
	"math"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/regex"
)

// yields returns the kind that n always has, or kindUnset if that varies.
func (n *node) yields() kind {
	switch n.op {
	case opConst:
		return n.value.kind
	case opConcat:
		return kindString
	case opVariable:
		if n.global != nil && n.text == "NF" {
			return kindNumber
		}
	case opAssign:
		if n.text != "" {
			return kindNumber
		}
	case opGroup:
		return n.args[0].yields()
	case opBuiltin:
		return builtinKind(n.text)
	case opElement, opField, opChoose, opCall, opIndirect:
	default:
		return kindNumber
	}
	return kindUnset
}

// value compiles an expression.
func (in *interp) value(n *node) func() value {
	defer in.nest()()
	switch n.op {
	case opConst:
		v := n.value
		return func() value { return v }
	case opVariable, opElement:
		name := n.text
		if v := n.global; in.isPlainGlobal(n) {
			return func() value { return in.scalar(v, name).use() }
		}
		slot := in.slot(n)
		return func() value { return in.scalar(slot(), name).use() }
	case opField:
		if index := n.args[0]; index.op == opConst {
			i := toInt(index.value.number())
			return func() value { return in.field(i) }
		}
		index := in.number(n.args[0])
		return func() value { return in.field(toInt(index())) }
	case opGroup:
		return in.value(in.ungroup(n))
	case opChoose:
		test, then, otherwise := in.condition(n.args[0]), in.value(n.args[1]), in.value(n.args[2])
		return func() value {
			if test() {
				return then()
			}
			return otherwise()
		}
	case opCall, opIndirect:
		return in.compileCall(n)
	}
	switch n.yields() {
	case kindNumber:
		f := in.number(n)
		return func() value { return number(f()) }
	case kindString:
		s := in.string(n)
		return func() value { return str(s()) }
	}
	return in.assignment(n)
}

func (v *value) use() value {
	seen := *v
	if v.kind == kindIndex {
		v.kind = kindString
	}
	return seen
}

// peek is value for a context that leaves a kindIndex as it is.
func (in *interp) peek(n *node) func() value {
	if n.op != opVariable {
		return in.value(n)
	}
	address := in.place(n).address
	return func() value { return *address() }
}

func (in *interp) ungroup(n *node) *node {
	if len(n.args) > 1 {
		in.reject(n.at, "syntax error: a list in parentheses is not a value")
	}
	return n.args[0]
}

func (in *interp) assignment(n *node) func() value {
	target, source := in.place(n.args[0]), in.peek(n.args[1])
	// A field that is stored among many should not keep its whole record alive.
	detach := n.args[0].op == opElement && n.args[1].op == opField
	return func() value {
		v := source()
		if detach && len(v.s) < len(in.record.s)/2 {
			v.s = in.clone(v.s)
		}
		target.store(v)
		return v
	}
}

// string compiles an expression whose value is wanted as a string.
func (in *interp) string(n *node) func() string {
	defer in.nest()()
	switch {
	case n.op == opConcat:
		return in.concatenation(compileAll(n.args, in.value))
	case n.op == opBuiltin && n.yields() == kindString:
		return in.stringBuiltin(n)
	}
	v := in.value(n)
	return func() string { return in.text(v()) }
}

func (in *interp) concatenation(parts []func() value) func() string {
	charge := in.alloc
	return func() string {
		base := len(in.stack)
		for _, part := range parts {
			in.push(part())
		}
		values, head, b := in.stack[base:], "", in.scratch[:0]
		if len(values[0].s) > maxHidden {
			head, values = values[0].s, values[1:]
		}
		for _, v := range values {
			if v.kind == kindNumber {
				b = budget.Append(in.m, b, in.appendNumber(in.digits[:0], v.n, in.convfmt))
			} else {
				b = budget.Append(in.m, b, v.s)
			}
		}
		in.scratch = b
		s := in.keep(b)
		if head != "" {
			s = in.joiner.Join(head, s, charge)
		}
		in.stack = in.stack[:base]
		return s
	}
}

// number compiles an expression whose value is wanted as a number.
func (in *interp) number(n *node) func() float64 {
	defer in.nest()()
	switch n.op {
	case opConst:
		f := n.value.number()
		return func() float64 { return f }
	case opGroup:
		return in.number(in.ungroup(n))
	case opArith:
		return in.arithmetic(n)
	case opUnary:
		operand := in.number(n.args[0])
		if n.text == "+" {
			return operand
		}
		return func() float64 { return -operand() }
	case opPrefix, opPostfix:
		return in.increment(n)
	case opGetline:
		return in.getline(n)
	case opRegex, opCompare, opMatch, opIn, opNot, opAnd, opOr:
		test := in.condition(n)
		return func() float64 { return bit(test()) }
	}
	switch v, name := n.global, n.text; {
	case n.op == opAssign && name != "":
		return in.update(n)
	case n.op == opBuiltin && n.yields() == kindNumber:
		return in.numberBuiltin(n)
	case in.isPlainGlobal(n):
		return func() float64 {
			if v.kind == kindNumber {
				return v.n
			}
			return in.scalar(v, name).number()
		}
	}
	v := in.peek(n)
	return func() float64 { return v().number() }
}

func (in *interp) arithmetic(n *node) func() float64 {
	left, right := in.number(n.args[0]), in.number(n.args[1])
	switch n.text {
	case "+":
		return func() float64 { return left() + right() }
	case "-":
		return func() float64 { return left() - right() }
	case "*":
		return func() float64 { return left() * right() }
	}
	operator := n.text
	return func() float64 { return in.calculate(operator, left(), right()) }
}

// calculate applies an operator, which may be one that assigns.
func (in *interp) calculate(operator string, x, y float64) float64 {
	switch operator[0] {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	case '^':
		return power(x, y)
	}
	switch {
	case y == 0 && operator == "/":
		in.fatalf("division by zero attempted")
	case y == 0:
		in.fatalf("division by zero attempted in `%s'", operator)
	case operator[0] == '/':
		return x / y
	case x > 0 && x < 1<<63 && y > 0 && y < 1<<63 && x == math.Trunc(x) && y == math.Trunc(y):
		return float64(int64(x) % int64(y))
	}
	return math.Mod(x, y)
}

// power multiplies out an integer exponent, as gawk does.
func power(x, y float64) float64 {
	if y != math.Trunc(y) || math.Abs(y) > math.MaxInt32 {
		return invalidIfNaN(math.Pow(x, y))
	}
	result := 1.0
	for n := int(math.Abs(y)); n > 0; n, x = n/2, x*x {
		if n%2 == 1 {
			result *= x
		}
	}
	if y < 0 {
		return 1 / result
	}
	return result
}

// invalidIfNaN gives NaN the sign that it has from an invalid operation on x86.
func invalidIfNaN(f float64) float64 {
	if f != f {
		return math.Copysign(f, -1)
	}
	return f
}

func (in *interp) update(n *node) func() float64 {
	target, operand, operator := in.place(n.args[0]), in.number(n.args[1]), n.text+"="
	return func() float64 {
		y := operand()
		v := target.address()
		f := in.calculate(operator, v.number(), y)
		if v.setNumber(f); target.changed != nil {
			target.changed(v)
		}
		return f
	}
}

func (v *value) setNumber(f float64) {
	if v.kind != kindNumber {
		v.s, v.kind = "", kindNumber
	}
	v.n = f
}

func (in *interp) increment(n *node) func() float64 {
	target, step, after := in.place(n.args[0]), 1.0, n.op == opPostfix
	if n.text == "--" {
		step = -1
	}
	return func() float64 {
		v := target.address()
		old := v.number()
		if v.setNumber(old + step); target.changed != nil {
			target.changed(v)
		}
		if after {
			return old
		}
		return old + step
	}
}

// condition compiles an expression whose value is wanted as a truth.
func (in *interp) condition(n *node) func() bool {
	defer in.nest()()
	switch n.op {
	case opGroup:
		return in.condition(in.ungroup(n))
	case opCompare:
		return in.comparison(n)
	case opRegex:
		re := in.regex(n)
		return func() bool { return re().MatchString(in.wholeRecord().s) }
	case opMatch:
		subject, re := in.string(n.args[0]), in.regex(n.args[1])
		return func() bool {
			s := subject()
			return re().MatchString(s)
		}
	case opIn:
		array, subscript := in.array(n.args[0]), in.subscript(n.args[1])
		return func() bool {
			k := subscript()
			in.m.Scan(len(k.s))
			return array().find(k) != nil
		}
	case opNot:
		operand := in.condition(n.args[0])
		return func() bool { return !operand() }
	case opAnd:
		left, right := in.condition(n.args[0]), in.condition(n.args[1])
		return func() bool { return left() && right() }
	case opOr:
		left, right := in.condition(n.args[0]), in.condition(n.args[1])
		return func() bool { return left() || right() }
	}
	v := in.value(n)
	return func() bool { return v().truth() }
}

func (in *interp) comparison(n *node) func() bool {
	less, greater := n.text[0] == '<' || n.text == "!=", n.text[0] == '>' || n.text == "!="
	equal := len(n.text) == 2 && n.text != "!="
	outcomes := [...]bool{less, equal, greater, unordered + 1: n.text == "!="}
	left, right := in.value(n.args[0]), in.value(n.args[1])
	return func() bool {
		a, b := left(), right()
		if a.kind == kindNumber && b.kind == kindNumber {
			switch {
			case a.n < b.n:
				return less
			case a.n > b.n:
				return greater
			case a.n == b.n:
				return equal
			}
		}
		return outcomes[in.compare(a, b)+1]
	}
}

func (in *interp) regexOptions() regex.Options {
	return regex.Options{Syntax: regex.Awk, IgnoreCase: in.ignoreCase, Bytes: !in.utf8}
}

func (in *interp) mustCompile(pattern string) *regex.Regexp {
	re, err := regex.Compile(in.m, pattern, in.regexOptions())
	if err != nil {
		in.fatalf("invalid regexp: %v: /%s/", err, pattern)
	}
	return re
}

// dynamicRegex returns a pattern that is good until the next call.
func (in *interp) dynamicRegex(pattern string) *regex.Regexp {
	re, err := in.regexes.Get(pattern, in.regexOptions())
	if err != nil {
		in.fatalf("invalid regexp: %v: /%s/", err, pattern)
	}
	return re
}

// regex compiles an expression that is used as a pattern. Call the result after evaluating all else.
func (in *interp) regex(n *node) func() *regex.Regexp {
	pattern, resolve := in.pattern(n)
	return func() *regex.Regexp { return resolve(pattern()) }
}

// pattern is regex in two steps, for a caller that has more to evaluate in between.
func (in *interp) pattern(n *node) (text func() string, resolve func(string) *regex.Regexp) {
	for n.op == opGroup {
		n = in.ungroup(n)
	}
	if n.op != opRegex {
		return in.string(n), in.dynamicRegex
	}
	options := in.regexOptions()
	re, err := regex.Compile(in.m, n.text, options)
	if err != nil {
		in.reject(n.at, "%v: /%s/", err, n.text)
	}
	in.at = n.at
	in.warnOfEscapes(n.text)
	return func() string { return n.text }, func(text string) *regex.Regexp {
		if in.ignoreCase != options.IgnoreCase {
			return in.dynamicRegex(text)
		}
		return re
	}
}
