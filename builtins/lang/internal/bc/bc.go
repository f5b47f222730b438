// Package bc implements the language of GNU bc 1.07. Each line is parsed straight to closures, and then run.
package bc

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
)

// An interruption is a panic that abandons a line, or the whole run.
type interruption int

const (
	syntaxError interruption = iota
	runtimeError
	halted
)

const maxIndex = 1<<24 - 1

type array map[int]number

// A local is a parameter, or a variable that auto declares.
type local struct {
	name               string
	isArray, reference bool
}

type function struct {
	params, autos []local
	body          statement
	native        func(args []number) number
	void          bool
}

type calculator struct {
	p                   *proc.Proc
	m                   *budget.Meter
	stdin               *proc.Input
	variables           map[string]*number
	arrays              map[string]array
	functions           map[string]*function
	scale, ibase, obase int
	result              number // of the latest return
	running             string // the function, for messages
	address             int    // in GNU's code for it, for messages
	literalBase         int    // ibase when the running function was called, or 0
	column, lineLength  int
}

// Run runs the files and then standard input, with the mathematical functions if library is set.
func Run(p *proc.Proc, files []string, library bool) {
	c := &calculator{p: p, m: p.Meter, stdin: p.MustInput("-"), variables: map[string]*number{}, arrays: map[string]array{},
		functions: map[string]*function{}, ibase: 10, obase: 10, lineLength: 70}
	if text, set := p.LookupEnv("BC_LINE_LENGTH"); set {
		if n, _ := strconv.Atoi(text); n == 0 || n >= 3 {
			c.lineLength = n
		}
	}
	if library {
		c.defineLibrary()
	}
	for _, name := range files {
		in, err := p.Input(name)
		if err != nil {
			c.printError("File %s is unavailable.", name)
			p.Status = 1
			return
		}
		more := c.interpret(in, name)
		if err := in.Close(); err != nil {
			p.Fatalf("%s: %s", name, err)
		} else if !more {
			return
		}
	}
	c.interpret(c.stdin, "(standard_in)")
}

// interpret reports whether the input ended without quit or halt.
func (c *calculator) interpret(in *proc.Input, name string) bool {
	p := &parser{lexer: lexer{calculator: c, in: in, name: name}}
	for !p.ended {
		switch c.attempt(p.runLine) {
		case halted:
			return false
		case syntaxError:
			p.skipLine()
		}
	}
	return true
}

func (c *calculator) attempt(work func()) (why interruption) {
	mark := c.m.Mark()
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if why, ok = r.(interruption); !ok {
				panic(r)
			}
			c.m.Unwind(mark)
		}
	}()
	c.running, c.literalBase = "(main)", 0
	work()
	return -1
}

func (c *calculator) printError(format string, args ...any) {
	_, _ = fmt.Fprintf(c.p.Stderr, format+"\n", args...) // there is nowhere to complain of standard error
}

func (c *calculator) complain(severity, message string) {
	c.printError("Runtime %s (func=%s, adr=%d): %s", severity, c.running, c.address, message)
}

func (c *calculator) fail(message string) {
	c.complain("error", message)
	panic(runtimeError)
}

// print breaks long lines with a backslash.
func (c *calculator) print(text string) {
	for i := range len(text) {
		if c.column++; text[i] == '\n' {
			c.column = 0
		} else if c.column == c.lineLength-1 {
			c.p.Stdout.Print("\\\n")
			c.column = 1
		}
		c.p.Stdout.Byte(text[i])
	}
}

func (c *calculator) show(n number) {
	c.print(c.format(n, c.obase))
	c.store(c.variable("last"), n)
}

func (c *calculator) variable(name string) *number {
	if c.variables[name] == nil {
		c.variables[name] = new(integer(0))
	}
	return c.variables[name]
}

func (c *calculator) store(v *number, n number) {
	c.m.Reserve(n.size())
	c.m.Release(v.size())
	*v = n
}

func (c *calculator) array(name string) array {
	if c.arrays[name] == nil {
		c.arrays[name] = array{}
	}
	return c.arrays[name]
}

func (c *calculator) storeElement(a array, i int, n number) {
	c.m.Reserve(n.size())
	if old, ok := a[i]; ok {
		c.m.Release(old.size())
	}
	a[i] = n
}

// configure sets scale, ibase or obase.
func (c *calculator) configure(name string, setting *int, n number) {
	least, most, value := 2, 36, c.toInt(n)
	if name != "ibase" {
		most = 1<<31 - 1
	}
	switch {
	case name == "scale" && value < 0:
		least = 0
		c.complain("warning", "negative scale, set to 0")
	case name == "scale":
		least = 0
	case n.digits.Sign() < 0:
		c.complain("warning", "negative "+name+", set to 2")
	case value < least:
		c.complain("warning", name+" too small, set to 2")
	case value > most:
		c.complain("warning", name+" too large, set to 36")
	}
	*setting = max(least, min(value, most))
}

// An argument is an expression, or else the name of an array.
type argument struct {
	value expression
	array string
}

func (c *calculator) call(name string, args []argument, address int) number {
	values, arrays := make([]number, len(args)), make([]array, len(args))
	for i, arg := range args {
		if arg.value == nil {
			arrays[i] = c.array(arg.array)
			continue
		}
		values[i] = arg.value()
		c.m.Reserve(values[i].size())
		defer c.m.Release(values[i].size())
	}
	f := c.functions[name]
	if c.address = address - len(args) - 1; f == nil {
		c.fail("Function " + name + " not defined.")
	} else if len(args) != len(f.params) {
		c.fail("Parameter number mismatch")
	}
	for i, param := range f.params {
		if param.isArray != (arrays[i] != nil) {
			c.fail("Parameter type mismatch, parameter " + param.name + ".")
		}
	}
	if f.native != nil {
		return f.native(values)
	}
	for i, param := range f.params {
		defer c.shadow(param, values[i], arrays[i])()
	}
	for _, auto := range f.autos {
		defer c.shadow(auto, integer(0), nil)()
	}
	c.m.Call()
	caller, base := c.running, c.literalBase
	if c.running, c.literalBase = name, c.ibase; f.body() != flowReturn {
		c.result = integer(0)
	}
	c.running, c.literalBase = caller, base
	c.m.Return()
	return c.result
}

// shadow gives a name a new value for the length of a call, and returns what restores the old.
func (c *calculator) shadow(l local, n number, source array) func() {
	const frameSize = 256
	if !l.isArray {
		v := c.variable(l.name)
		c.m.Reserve(frameSize + n.size())
		outer := *v
		*v = n
		return func() {
			c.m.Release(frameSize + v.size())
			*v = outer
		}
	}
	outer, own := c.array(l.name), array{}
	c.m.Reserve(frameSize)
	if c.arrays[l.name] = source; !l.reference {
		c.m.Work(len(source))
		for i, element := range source {
			c.storeElement(own, i, element)
		}
		c.arrays[l.name] = own
	}
	return func() {
		for _, element := range own {
			c.m.Release(element.size())
		}
		c.m.Release(frameSize)
		c.arrays[l.name] = outer
	}
}

// read is the function of that name.
func (c *calculator) read() number {
	for line := range c.stdin.Lines('\n') {
		text, negative := strings.CutPrefix(strings.ToUpper(strings.TrimSpace(string(line))), "-")
		if text == "" {
			continue
		}
		if n := c.parse(text[:numberLength(text)], c.ibase); !negative {
			return n
		}
		return c.parse(text[:numberLength(text)], c.ibase).negated()
	}
	c.fail("read: no more input")
	return number{}
}
