package jq

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/regex"
)

// A Host is the world around a program.
type Host struct {
	Input      func() (Value, error) // gives io.EOF at the end
	Filename   func() Value
	Line       func() int
	Stderr     func(text []byte)
	Now        func() time.Time
	ReadFile   func(name string) (string, error)
	Env        []string
	Zone       string   // the value of TZ
	SearchPath []string // for modules
	Origin     string   // the folder of the program
}

// A Machine compiles and runs programs, and accounts for their values. It belongs to one goroutine.
type Machine struct {
	Host
	memory
	m         *budget.Meter
	constants []Value
	scratch   []byte
	regexes   *regex.Cache
	tailInput Value
}

// New returns a machine that draws on m.
func New(m *budget.Meter) *Machine { return &Machine{m: m, regexes: regex.NewCache(m)} }

// Keep counts v as alive from now on, and returns it.
func (e *Machine) Keep(v Value) Value {
	e.constants = budget.Grow(e.m, e.constants, 1, valueSize)
	e.constants = append(e.constants, e.share(v))
	return v
}

// Watch counts what d holds as alive from now on, and returns it.
func (e *Machine) Watch(d *Decoder) *Decoder {
	e.Keep(d)
	return d
}

// An Error is a value that a program raised.
type Error struct{ Value Value }

func (err *Error) Error() string {
	if s, ok := err.Value.(string); ok {
		return s
	}
	return "error (not a string)"
}

// A Halt ends the program. If it has a message, that is for standard error.
type Halt struct {
	Status     int
	Message    Value
	HasMessage bool
}

func (*Halt) Error() string { return "halt" }

// A signal is control flow that travels as an error, and that try does not catch.
type signal string

func (s signal) Error() string { return string(s) }

const (
	errEmpty    = signal("no output") // from an expression that has at most one
	errTailCall = signal("tail call")
)

// A label is where one run of a label expression, or the like, ends. It is also the error that leads there.
type label struct{ _ byte }

func (*label) Error() string { return "break" }

func (l *label) absorb(err error) error {
	if errors.Is(err, l) {
		return nil
	}
	return err
}

func (e *Machine) errorf(format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	e.alloc(stringSize + len(message))
	return &Error{message}
}

func (e *Machine) describe(v Value) string { return typeName(v) + " (" + e.abbreviate(v, 14) + ")" }

func (e *Machine) typeError(v Value, problem string) error {
	return e.errorf("%s %s", e.describe(v), problem)
}

func (e *Machine) pairError(a, b Value, problem string) error {
	return e.errorf("%s and %s %s", e.describe(a), e.describe(b), problem)
}

func (e *Machine) badKey(v Value) error {
	return e.errorf("Cannot use %s as object key", e.describe(v))
}

// A Program is ready to run.
type Program struct {
	e    *Machine
	main *code
}

// Compile reads a program, whose global variables are the members of the object variables.
// An error is a *CompileError.
func (e *Machine) Compile(text string, variables Value) (*Program, error) {
	c := &compiler{Machine: e, globals: e.Keep(variables).(*object), modules: map[string]*scope{}}
	program := &Program{e: e}
	if problem := e.catchProblems(func() {
		src := e.parse("<top-level>", text)
		if src.body == nil && len(src.defs) > 0 {
			c.problems = append(c.problems, `Top-level program not given (try ".")`)
		}
		program.main = c.compile(cmp.Or(src.body, newNode(opIdentity)), c.load(src, e.Origin))
	}); problem != nil {
		return nil, problem
	} else if len(c.problems) > 0 {
		return nil, &CompileError{c.problems}
	}
	return program, nil
}

func (e *Machine) catchProblems(work func()) (problem *CompileError) {
	mark := e.m.Mark()
	defer func() {
		if r := recover(); r != nil {
			if problem, _ = r.(*CompileError); problem == nil {
				panic(r)
			}
			e.m.Unwind(mark)
		}
	}()
	work()
	return nil
}

// Run passes each output for one input to emit. An error is an *Error, a *Halt or one of emit's.
func (p *Program) Run(input Value, emit func(Value) error) error {
	defer p.e.drop(p.e.hold(input))
	return p.main.each(nil, input, emit)
}
