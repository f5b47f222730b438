package shell

import (
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// An arithParser compiles C's integer expressions, as bash has them.
type arithParser struct {
	scanner
	src        string
	pos, token int // token is where the last one started
	links      int
}

type arithSyntax struct{ message, token string }

// compileArithmetic never fails: a fault in the text is reported when the term runs.
func compileArithmetic(sc scanner, text string) (t term) {
	sc.m.Fit(budget.Times(len(text), 64))
	p, mark := &arithParser{scanner: sc, src: text}, sc.m.Mark()
	defer func() {
		if r := recover(); r != nil {
			fault, ok := r.(arithSyntax)
			if !ok {
				panic(r)
			}
			sc.m.Unwind(mark)
			t = func(sh *shell) int64 {
				sh.arithmeticError(text, fault.message, fault.token)
				return 0
			}
		}
	}()
	if p.rest() == "" {
		return constant(0)
	}
	t = p.sequence()
	sc.m.Unwind(mark)
	if rest := p.rest(); rest != "" && (isNameByte(rest[0]) || strings.IndexByte("()!~:", rest[0]) >= 0) {
		p.fail("syntax error in expression")
	} else if rest != "" {
		p.fail("syntax error: invalid arithmetic operator")
	}
	return t
}

func constant(n int64) term { return func(*shell) int64 { return n } }

func truth(b bool) int64 { return int64(statusOf(!b)) }

func (p *arithParser) rest() string {
	for p.pos < len(p.src) && isBlank(p.src[p.pos]) {
		p.pos++
	}
	return p.src[p.pos:]
}

func (p *arithParser) advance(n int) { p.token, p.pos = p.pos, p.pos+n }

func (p *arithParser) accept(op string) bool {
	found := strings.HasPrefix(p.rest(), op)
	if found {
		p.advance(len(op))
	}
	return found
}

func (p *arithParser) fail(message string) {
	if rest := p.rest(); rest != "" {
		panic(arithSyntax{message, rest})
	}
	panic(arithSyntax{message, p.src[p.token:]})
}

// link counts an operator of a chain such as 1+2+3, which is read in a loop but runs as nested small calls.
func (p *arithParser) link() {
	if p.links++; p.links%16 == 0 {
		p.m.Call()
	}
}

func (p *arithParser) sequence() term {
	t := p.assignment()
	for p.accept(",") {
		p.link()
		left, right := t, p.assignment()
		t = func(sh *shell) int64 {
			left(sh)
			return right(sh)
		}
	}
	return t
}

// operator returns the binary operator that comes next, and whether it is followed by an assigning =.
func (p *arithParser) operator() (op string, precedence int, assigns bool) {
	rest := p.rest()
	for n := min(2, len(rest)); n > 0 && precedence == 0; n-- {
		switch op = rest[:n]; op {
		case "||":
			precedence = 1
		case "&&":
			precedence = 2
		case "|":
			precedence = 3
		case "^":
			precedence = 4
		case "&":
			precedence = 5
		case "==", "!=":
			return op, 6, false
		case "<", ">", "<=", ">=":
			return op, 7, false
		case "<<", ">>":
			precedence = 8
		case "+", "-":
			precedence = 9
		case "*", "/", "%":
			precedence = 10
		case "**":
			return op, 11, false
		case "=":
			return "", 0, true
		}
	}
	return op, precedence, precedence > 2 && byteAt(rest, len(op)) == '='
}

func (p *arithParser) assignment() term {
	p.m.Call()
	defer p.m.Return()
	start := p.pos
	if r, ok := p.variable(); ok {
		if op, _, assigns := p.operator(); assigns {
			p.advance(len(op) + 1)
			return p.assign(r, op)
		}
	}
	p.pos = start
	t := p.conditional()
	if _, _, assigns := p.operator(); assigns {
		p.fail("attempted assignment to non-variable")
	}
	return t
}

func (p *arithParser) assign(r reference, op string) term {
	combine, right := p.operation(op), p.assignment()
	if op == "" {
		return func(sh *shell) int64 {
			n := right(sh)
			sh.save(sh.place(r), n)
			return n
		}
	}
	return func(sh *shell) int64 {
		place := sh.place(r)
		n := combine(sh, sh.load(place), right(sh))
		sh.save(place, n)
		return n
	}
}

func (p *arithParser) conditional() term {
	condition := p.binary(1)
	if !p.accept("?") {
		return condition
	}
	p.m.Call()
	defer p.m.Return()
	yes := p.sequence()
	if !p.accept(":") {
		p.fail("`:' expected for conditional expression")
	}
	no := p.conditional()
	return func(sh *shell) int64 {
		if condition(sh) != 0 {
			return yes(sh)
		}
		return no(sh)
	}
}

func (p *arithParser) binary(least int) term {
	p.m.Call()
	defer p.m.Return()
	for t := p.unary(); ; {
		op, precedence, assigns := p.operator()
		if precedence < least || assigns {
			return t
		}
		if p.advance(len(op)); op != "**" {
			precedence++
		}
		p.link()
		if token := p.rest(); op == "**" && len(token) > 1 && token[0] == '-' && token[1] > '0' && token[1] <= '9' {
			panic(arithSyntax{"exponent less than 0", token[1:]}) // even where it is not evaluated
		}
		combine, left, right := p.operation(op), t, p.binary(precedence)
		switch op {
		case "||":
			t = func(sh *shell) int64 { return truth(left(sh) != 0 || right(sh) != 0) }
		case "&&":
			t = func(sh *shell) int64 { return truth(left(sh) != 0 && right(sh) != 0) }
		default:
			t = func(sh *shell) int64 { return combine(sh, left(sh), right(sh)) }
		}
	}
}

// operation is called just after the operator, so that an error can quote what follows it.
func (p *arithParser) operation(op string) func(sh *shell, a, b int64) int64 {
	src, token := p.src, p.rest()
	switch op {
	case "+":
		return func(_ *shell, a, b int64) int64 { return a + b }
	case "-":
		return func(_ *shell, a, b int64) int64 { return a - b }
	case "*":
		return func(_ *shell, a, b int64) int64 { return a * b }
	case "/", "%":
		return func(sh *shell, a, b int64) int64 {
			if b == 0 {
				sh.arithmeticError(src, "division by 0", token)
			}
			if op == "/" {
				return a / b
			}
			return a % b
		}
	case "**":
		return func(sh *shell, a, b int64) int64 {
			if b < 0 {
				sh.arithmeticError(src, "exponent less than 0", strings.TrimPrefix(token, "-"))
			}
			return power(a, b)
		}
	case "<<":
		return func(_ *shell, a, b int64) int64 { return a << (b & 63) }
	case ">>":
		return func(_ *shell, a, b int64) int64 { return a >> (b & 63) }
	case "&":
		return func(_ *shell, a, b int64) int64 { return a & b }
	case "|":
		return func(_ *shell, a, b int64) int64 { return a | b }
	case "^":
		return func(_ *shell, a, b int64) int64 { return a ^ b }
	}
	less, equal, greater := op == "!=" || strings.HasPrefix(op, "<"), op != "!=" && len(op) == 2, op == "!=" || strings.HasPrefix(op, ">")
	return func(_ *shell, a, b int64) int64 { return truth(a < b && less || a == b && equal || a > b && greater) }
}

func power(base, exponent int64) int64 {
	result := int64(1)
	for ; exponent > 0; exponent, base = exponent>>1, base*base {
		if exponent&1 != 0 {
			result *= base
		}
	}
	return result
}

func increment(r reference, op byte, after bool) term {
	delta := 2*truth(op == '+') - 1
	return func(sh *shell) int64 {
		place := sh.place(r)
		n := sh.load(place)
		if sh.save(place, n+delta); after {
			return n
		}
		return n + delta
	}
}

func (p *arithParser) unary() term {
	rest := p.rest()
	op := byteAt(rest, 0)
	if op != '+' && op != '-' && op != '!' && op != '~' {
		return p.primary()
	}
	p.m.Call()
	defer p.m.Return()
	if start := p.pos; (op == '+' || op == '-') && byteAt(rest, 1) == op {
		p.advance(2)
		if r, ok := p.variable(); ok {
			return increment(r, op, false)
		}
		p.pos = start
	}
	p.advance(1)
	operand := p.unary()
	switch op {
	case '-':
		return func(sh *shell) int64 { return -operand(sh) }
	case '!':
		return func(sh *shell) int64 { return truth(operand(sh) == 0) }
	case '~':
		return func(sh *shell) int64 { return ^operand(sh) }
	}
	return operand
}

func (p *arithParser) primary() term {
	if p.accept("(") {
		t := p.sequence()
		if !p.accept(")") {
			p.fail("missing `)'")
		}
		return t
	}
	if rest := p.rest(); rest != "" && isDigit(rest[0]) {
		return constant(p.number(rest))
	}
	r, ok := p.variable()
	switch {
	case !ok:
		p.fail("syntax error: operand expected")
	case p.accept("++"), p.accept("--"):
		return increment(r, p.src[p.token], true)
	}
	return func(sh *shell) int64 { return sh.load(sh.place(r)) }
}

func (p *arithParser) variable() (r reference, ok bool) {
	text := p.rest()
	if nameLength(text) == 0 {
		return r, false
	}
	r, rest, ok := p.parseReference(text)
	if !ok {
		p.fail("bad array subscript")
	}
	p.advance(len(text) - len(rest))
	return r, true
}

func (p *arithParser) number(text string) (n int64) {
	end := 0
	for end < len(text) && (isNameByte(text[end]) || text[end] == '#' || text[end] == '@') {
		end++
	}
	fail := func(message string) { panic(arithSyntax{message, text[:end]}) }
	digits, base := text[:end], 10
	if prefix, rest, explicit := strings.Cut(digits, "#"); explicit {
		if base, _ = strconv.Atoi(prefix); prefix[0] == '0' {
			fail("invalid number")
		} else if base < 2 || base > 64 {
			fail("invalid arithmetic base")
		} else if digits = rest; rest == "" {
			fail("invalid integer constant")
		}
	} else if len(digits) > 1 && digits[0] == '0' && digits[1]|0x20 == 'x' {
		digits, base = digits[2:], 16
	} else if digits[0] == '0' {
		base = 8
	}
	for i := range len(digits) {
		digit := strings.IndexByte("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@_", digits[i])
		if base <= 36 && digit >= 36 && digit < 62 {
			digit -= 26
		}
		if digit < 0 || digit >= base {
			fail("value too great for base")
		}
		n = n*int64(base) + int64(digit)
	}
	p.advance(end)
	return n
}
