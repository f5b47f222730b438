package lang

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

const exprUsage = `expr EXPRESSION
Print the value of an expression, each of whose tokens is an argument. Fail if it is empty or 0.

From the loosest, the operators are |, &, the comparisons < <= = != >= >, + and -, * / and %, and
STRING : REGEXP. The functions are match STRING REGEXP, substr STRING POS LENGTH, index STRING CHARS
and length STRING. Parentheses group, and + TOKEN takes the token as a string.
`

// exprMaxDigits bounds a number, because one operation of math/big cannot be interrupted.
const exprMaxDigits = 200_000

type exprParser struct {
	p    *proc.Proc
	args []string
	next int
	idle int // how many operands around this one do not count towards the result
}

func expr(p *proc.Proc) error {
	p.FailStatus = 2
	if len(p.Args) == 2 && (p.Args[1] == "--help" || p.Args[1] == "--version") {
		p.Options(exprUsage)
	}
	e := &exprParser{p: p, args: p.Args[1:]}
	if e.accept("--"); e.next == len(e.args) {
		p.Usagef("missing operand")
	}
	result := e.binary(0)
	if e.next < len(e.args) {
		p.Fatalf("syntax error: unexpected argument %s", quote.Curly(e.args[e.next]))
	}
	if p.Stdout.Println(result); exprIsNull(result) {
		p.Status = 1
	}
	return nil
}

func exprIsNull(s string) bool {
	return s != "-" && strings.Trim(strings.TrimPrefix(s, "-"), "0") == ""
}

func (e *exprParser) accept(tokens ...string) bool {
	if e.next == len(e.args) || !slices.Contains(tokens, e.args[e.next]) {
		return false
	}
	e.next++
	return true
}

func (e *exprParser) binary(level int) string {
	levels := [...][]string{{"|"}, {"&"}, {"<", "<=", "=", "==", "!=", ">=", ">"}, {"+", "-"}, {"*", "/", "%"}, {":"}}
	if level == len(levels) {
		return e.operand()
	}
	left := e.binary(level + 1)
	for e.accept(levels[level]...) {
		operator, idle := e.args[e.next-1], e.idle
		if operator == "|" && !exprIsNull(left) || operator == "&" && exprIsNull(left) {
			e.idle++
		}
		right := e.binary(level + 1)
		if e.idle = idle; idle == 0 {
			left = e.apply(operator, left, right)
		}
	}
	return left
}

func (e *exprParser) integer(s string) (*big.Int, bool) {
	e.p.Meter.Work(1 + len(s))
	if digits := strings.TrimPrefix(s, "-"); digits == "" || strings.Trim(digits, "0123456789") != "" {
		return nil, false
	} else if len(digits) > exprMaxDigits {
		e.p.Unsupported("a number of more than 200,000 digits")
	}
	return new(big.Int).SetString(s, 10)
}

func (e *exprParser) apply(operator, left, right string) string {
	switch {
	case operator == ":":
		return e.match(left, right)
	case operator == "|" && !exprIsNull(left), operator == "&" && !exprIsNull(left) && !exprIsNull(right):
		return left
	case operator == "|" && !exprIsNull(right):
		return right
	case operator == "|" || operator == "&":
		return "0"
	}
	x, leftIsInteger := e.integer(left)
	y, rightIsInteger := e.integer(right)
	numeric := leftIsInteger && rightIsInteger
	if i := strings.Index("+-*/%", operator); i >= 0 {
		if !numeric {
			e.p.Fatalf("non-integer argument")
		} else if y.Sign() == 0 && (operator == "/" || operator == "%") {
			e.p.Fatalf("division by zero")
		}
		return [...]func(x, y *big.Int) *big.Int{x.Add, x.Sub, x.Mul, x.Quo, x.Rem}[i](x, y).String()
	}
	order := cmp.Compare(left, right)
	if numeric {
		order = x.Cmp(y)
	}
	if strings.Contains(operator, "<=>"[order+1:order+2]) != (operator == "!=") {
		return "1"
	}
	return "0"
}

func (e *exprParser) operand() string {
	e.p.Meter.Enter()
	defer e.p.Meter.Leave()
	switch {
	case e.accept("+"):
	case e.accept("length"):
		return strconv.Itoa(e.length(e.operand()))
	case e.accept("match"):
		return e.match(e.operand(), e.operand())
	case e.accept("index"):
		s, wanted := e.operand(), e.operand()
		e.p.Meter.Scan(len(s) + len(wanted))
		if i := strings.IndexAny(s, wanted); i >= 0 {
			return strconv.Itoa(e.length(s[:i]) + 1)
		}
		return "0"
	case e.accept("substr"):
		return e.substring(e.operand(), e.operand(), e.operand())
	case e.accept(")"):
		e.p.Fatalf("syntax error: unexpected ')'")
	case e.accept("("):
		inner := e.binary(0)
		if e.next == len(e.args) {
			e.p.Fatalf("syntax error: expecting ')' after %s", quote.Curly(e.args[e.next-1]))
		} else if !e.accept(")") {
			e.p.Fatalf("syntax error: expecting ')' instead of %s", quote.Curly(e.args[e.next]))
		}
		return inner
	}
	if e.next == len(e.args) {
		e.p.Fatalf("syntax error: missing argument after %s", quote.Curly(e.args[e.next-1]))
	}
	e.next++
	return e.args[e.next-1]
}

func (e *exprParser) length(s string) int {
	if e.p.UTF8() {
		return utf8.RuneCountInString(s)
	}
	return len(s)
}

func (e *exprParser) substring(s, position, length string) string {
	// offset returns where the character after the first count begins.
	offset := func(s string, count *big.Int) (n int) {
		left, _ := count.Float64()
		for isUTF8 := e.p.UTF8(); left > 0 && n < len(s); left-- {
			if _, size := utf8.DecodeRuneInString(s[n:]); isUTF8 {
				n += size - 1
			}
			n++
		}
		return n
	}
	start, hasStart := e.integer(position)
	count, hasCount := e.integer(length)
	if !hasStart || !hasCount || start.Sign() <= 0 {
		return ""
	}
	s = s[offset(s, start.Sub(start, big.NewInt(1))):]
	return s[:offset(s, count)]
}

func (e *exprParser) match(s, pattern string) string {
	if e.idle > 0 {
		return s
	}
	re, err := regex.Compile(e.p.Meter, pattern, regex.Options{Syntax: regex.Basic, Bytes: !e.p.UTF8()})
	if err != nil {
		e.p.Fatalf("%v", err)
	}
	defer re.Release()
	bounds := re.Groups(regex.Bytes(s), 0, nil)
	switch matched := bounds != nil && bounds[0] == 0; {
	case len(re.Names()) > 1 && matched && bounds[2] >= 0:
		return s[bounds[2]:bounds[3]]
	case len(re.Names()) > 1:
		return ""
	case matched:
		return strconv.Itoa(e.length(s[:bounds[1]]))
	}
	return "0"
}
