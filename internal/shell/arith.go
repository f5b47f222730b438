package shell

import (
	"strconv"
	"strings"
)

// A term is compiled arithmetic.
type term func(*shell) int64

// An arithmetic is an expression as it was written. One that holds an expansion is compiled
// anew each time, from the text that it expands to.
type arithmetic struct {
	source string
	word   *word
	term   term
}

func (c *compiler) arithmetic(text string) *arithmetic {
	a := &arithmetic{source: text, word: c.deferredWord(text, inArithmetic)}
	if a.word.fixed {
		c.keep(32 * len(text))
		a.term = compileArithmetic(c.scanner, a.word.text)
	}
	return a
}

func (a *arithmetic) value(sh *shell) int64 {
	if a.term != nil {
		return a.term(sh)
	}
	return sh.evaluate(sh.expandString(a.word))
}

func (a *arithmetic) text(sh *shell) string { return strconv.FormatInt(a.value(sh), 10) }

const maxArithmeticDepth = 1024

// evaluate computes text that has been expanded, or is the value of a variable.
func (sh *shell) evaluate(text string) int64 {
	if n, ok := plainNumber(text); ok {
		return n
	}
	if sh.arithDepth >= maxArithmeticDepth {
		sh.arithmeticError(text, "expression recursion level exceeded", text)
	}
	sh.arithDepth++
	sh.m.Call()
	defer func() { sh.arithDepth-- }()
	n := compileArithmetic(scanner{sh.m}, text)(sh)
	sh.m.Return()
	return n
}

// plainNumber reads the usual value of a variable without the parser.
func plainNumber(text string) (n int64, ok bool) {
	digits := strings.TrimPrefix(text, "-")
	if len(digits) > 1 && digits[0] == '0' {
		return 0, false
	}
	for i := range len(digits) {
		if !isDigit(digits[i]) {
			return 0, false
		}
		n = n*10 + int64(digits[i]-'0')
	}
	if len(digits) < len(text) {
		return -n, digits != ""
	}
	return n, true
}

func (sh *shell) arithmeticError(expression, message, token string) {
	sh.errorf("%s%s: %s (error token is \"%s\")", sh.arithOwner, strings.TrimLeft(expression, " \t\n"), message, token)
	if sh.errorDropsInput { // bash then drops all that it has read, which with -c is the whole script
		panic(abort{status: 1, fatal: sh.flags == "c"})
	}
	panic(abort{status: 1, inArithmetic: true, fatal: sh.options[optPosix]})
}

// tryArithmetic runs compute for a command that fails, rather than aborts, on an error in it.
func (sh *shell) tryArithmetic(owner string, compute func()) (ok bool) {
	mark, outer, transient := sh.m.Mark(), sh.arithOwner, sh.transient
	defer func() {
		sh.arithOwner = outer
		if sh.releaseTo(transient); ok {
			return
		}
		r := recover()
		if a, isAbort := r.(abort); !isAbort || !a.inArithmetic {
			panic(r)
		}
		sh.m.Unwind(mark)
	}()
	sh.arithOwner = owner
	compute()
	return true
}

// tracedArithmetic evaluates the expression of ((...)).
func (sh *shell) tracedArithmetic(a *arithmetic) (value int64, ok bool) {
	defer sh.releaseTo(sh.transient)
	text := sh.expandString(a.word)
	if sh.options[optXtrace] {
		sh.trace("(( " + text + " ))")
	}
	ok = sh.tryArithmetic("((: ", func() {
		if a.term != nil {
			value = a.term(sh)
		} else {
			value = sh.evaluate(text)
		}
	})
	return value, ok
}

func builtinLet(sh *shell, args []string) int {
	if args = withoutDashes(args[1:]); len(args) == 0 {
		return sh.errorf("let: expression expected")
	}
	var value int64
	ok := sh.tryArithmetic("let: ", func() {
		for _, arg := range args {
			value = sh.evaluate(arg)
		}
	})
	return statusOf(ok && value != 0)
}

// An operandPlace is a variable or an element whose subscript has been evaluated, once.
type operandPlace struct {
	reference
	at    slot
	valid bool
}

func (sh *shell) place(r reference) operandPlace {
	if r.subscript == nil {
		return operandPlace{reference: r}
	}
	r.name, _ = sh.resolve(r.name)
	p := operandPlace{reference: r}
	if p.at, p.valid = sh.slot(r.name, r.subscript); !p.valid {
		sh.errorf("%s: bad array subscript", r)
	}
	return p
}

func (sh *shell) load(p operandPlace) int64 {
	if p.subscript != nil {
		v := sh.lookup(p.name)
		if v == nil {
			sh.checkUnbound(p.name)
		}
		if !p.valid {
			return 0
		}
		text, _ := v.at(p.at)
		return sh.evaluate(text)
	}
	if v := sh.vars.m[p.name]; v != nil && v.attrs&^attrsOfPlain == 0 {
		return sh.evaluate(v.value)
	}
	v := sh.valueOf(p.reference)
	if !v.set && sh.lookup(p.name) == nil {
		sh.checkUnbound(p.name)
	}
	return sh.evaluate(v.text)
}

func (sh *shell) save(p operandPlace, n int64) {
	text := strconv.FormatInt(n, 10)
	switch v := sh.vars.m[p.name]; {
	case p.subscript == nil && v != nil && v.attrs&^attrInteger == 0 && v.owner == sh.owner.Load():
		sh.store(p.name, v, text)
	case p.subscript == nil && sh.assignTo(p.reference, text, false):
	case p.subscript != nil && sh.checkWritable(p.name, v):
		if p.valid {
			sh.assignAt(p.name, p.at, text, false)
		}
	default:
		panic(abort{status: 1, inArithmetic: true})
	}
}
