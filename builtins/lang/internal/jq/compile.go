package jq

import (
	"strconv"
	"strings"
)

type (
	emitter func(Value) error
	// A tracker takes an output along with the last place that indexing reached.
	tracker func(Value, *place) error

	oneFunc   func(env *frame, v Value) (Value, error)
	eachFunc  func(env *frame, v Value, k emitter) error
	trackFunc func(env *frame, v Value, at *place, k tracker) error
)

// A code is a compiled expression, in each of the ways that it can be run. Whoever runs it holds its input.
type code struct {
	one    oneFunc   // nil if there may be several outputs; gives errEmpty if there is none
	update oneFunc   // as one, but may change what is owned in the input
	each   eachFunc  // passes every output on
	track  trackFunc // for path expressions
	tails  []*callSite
}

// finish derives the ways to run c that were left out.
func finish(c *code) *code {
	if one := c.one; one != nil {
		c.each = func(env *frame, v Value, k emitter) error {
			out, err := one(env, v)
			if err != nil {
				return unlessEmpty(err)
			}
			return k(out)
		}
	}
	if c.update == nil {
		c.update = c.one
	}
	if c.track == nil {
		c.track = func(env *frame, v Value, at *place, k tracker) error {
			return c.each(env, v, func(out Value) error { return k(out, at) })
		}
	}
	return c
}

func isEmpty(err error) bool { return err == errEmpty } //nolint:errorlint // never wrapped

func unlessEmpty(err error) error {
	if isEmpty(err) {
		return nil
	}
	return err
}

func allSingle(codes ...*code) bool {
	for _, c := range codes {
		if c.one == nil {
			return false
		}
	}
	return true
}

// A frame holds one variable, label or argument.
type frame struct {
	parent  *frame
	value   Value
	closure *code
	env     *frame // of the closure
}

func (f *frame) up(levels int) *frame {
	for ; levels > 0; levels-- {
		f = f.parent
	}
	return f
}

// A scope is a name and those before it. Functions are named with their arity, as in "map/1".
type scope struct {
	parent   *scope
	name     string
	depth    int // frames at run time
	function *function
	inline   *code // a constant, or an argument of a builtin, compiled at depth outer
	outer    int
}

func (s *scope) frames() int {
	if s == nil {
		return 0
	}
	return s.depth
}

func (s *scope) withFrame(name string) *scope {
	return &scope{parent: s, name: name, depth: s.frames() + 1}
}

type function struct {
	body   *code // nil while it is being compiled
	params []string
}

type callSite struct {
	function *function
	isTail   bool
}

type compiler struct {
	*Machine
	source   *source
	globals  *object
	environ  Value
	modules  map[string]*scope // nil while one is being loaded
	problems []string
	nesting  int
}

func signature(name string, arity int) string { return name + "/" + strconv.Itoa(arity) }

func (c *compiler) find(s *scope, name string) *scope {
	for ; s != nil && s.name != name; s = s.parent {
		c.m.Tick()
	}
	return s
}

func (c *compiler) undefined(n *node, name string) *code {
	problem := c.source.locate(n.pos, name+" is not defined")
	c.m.Reserve(len(problem))
	c.problems = append(c.problems, problem)
	return c.constant(nil)
}

func (c *compiler) constant(v Value) *code {
	c.Keep(v)
	return finish(&code{one: func(*frame, Value) (Value, error) { return v, nil }})
}

func (c *compiler) compileAll(nodes []*node, s *scope) []*code {
	codes := make([]*code, len(nodes))
	for i, n := range nodes {
		codes[i] = c.compile(n, s)
	}
	return codes
}

func (c *compiler) compile(n *node, s *scope) *code {
	c.m.Call()
	c.nesting++
	defer func() {
		c.nesting--
		c.m.Return()
	}()
	switch n.op {
	case opIdentity:
		return finish(&code{one: func(_ *frame, v Value) (Value, error) { return v, nil }})
	case opConst:
		return c.constant(n.value)
	case opVariable:
		return c.variable(n, s)
	case opCall:
		return c.call(n, s)
	case opDefine:
		return c.compile(n.args[0], c.define(n.def, s))
	case opBind:
		return c.bind(n, s)
	case opReduce, opForeach:
		return c.fold(n, s)
	case opLabel:
		return c.labelled(c.compile(n.args[0], s.withFrame("*"+n.name)))
	case opBreak:
		target := c.find(s, "*"+n.name)
		if target == nil {
			return c.undefined(n, "$*label-"+n.name)
		}
		levels := s.depth - target.depth
		return finish(&code{one: func(env *frame, _ Value) (Value, error) { return nil, env.up(levels).value.(*label) }})
	}
	return c.combine(n, c.compileAll(n.args, s))
}

// combine compiles an operation that binds no names.
func (e *Machine) combine(n *node, args []*code) *code {
	switch n.op {
	case opIndex:
		return e.indexing(n, args[0], args[1])
	case opSlice:
		return e.indexing(n, args[0], e.apply(args[1:], func(_ Value, ends []Value) (Value, error) {
			return e.Object("start", ends[0], "end", ends[1]), nil
		}))
	case opIterate:
		if n.args[0].op == opIdentity {
			return e.iteration(n.optional)
		}
		return e.pipe(args[0], e.iteration(n.optional))
	case opPipe:
		return e.pipe(args[0], args[1])
	case opComma:
		return comma(args)
	case opNegate:
		return e.apply(args, func(_ Value, operand []Value) (Value, error) { return e.negate(operand[0]) })
	case opBinary:
		return e.binary(n, args[0], args[1])
	case opAnd:
		return e.conditional(args[0], e.truthOf(args[1]), boolean(false))
	case opOr:
		return e.conditional(args[0], boolean(true), e.truthOf(args[1]))
	case opDefault:
		return alternative(args[0], args[1])
	case opAssign:
		return e.assignment(n.name, args[0], args[1])
	case opIf:
		return e.conditional(args[0], args[1], args[2])
	case opTry:
		return e.try(args[0], args[1:])
	case opArray:
		return e.collection(comma(args))
	case opObject:
		return e.apply(args, e.construct)
	}
	return e.interpolation(n.name, args)
}

func (c *compiler) variable(n *node, s *scope) *code {
	if found := c.find(s, "$"+n.name); found != nil && found.inline != nil {
		return found.inline
	} else if found != nil {
		levels := s.depth - found.depth
		return finish(&code{one: func(env *frame, _ Value) (Value, error) { return env.up(levels).value, nil }})
	}
	if n.name == "ENV" {
		return c.constant(c.environment())
	} else if v, ok := c.globals.get(n.name); ok {
		return c.constant(v)
	}
	return c.undefined(n, "$"+n.name)
}

func (c *compiler) environment() Value {
	if c.environ == nil {
		o := c.newObject(len(c.Env))
		for _, pair := range c.Env {
			name, text, _ := strings.Cut(pair, "=")
			c.put(o, c.String([]byte(name)).(string), c.String([]byte(text)))
		}
		c.environ = c.Keep(o)
	}
	return c.environ
}

// expandParams rewrites "def f($a): body" as "def f(a): a as $a | body".
func expandParams(def *definition) (names []string, body *node) {
	names, body = make([]string, len(def.params)), def.body
	for i := len(names) - 1; i >= 0; i-- {
		name, isValue := strings.CutPrefix(def.params[i], "$")
		if names[i] = signature(name, 0); isValue {
			body = &node{op: opBind, patterns: []*pattern{{name: name}}, args: []*node{{op: opCall, name: name}, body}}
		}
	}
	return names, body
}

func (c *compiler) define(def *definition, s *scope) *scope {
	params, body := expandParams(def)
	f := &function{params: params}
	s = &scope{parent: s, name: signature(def.name, len(params)), depth: s.frames(), function: f}
	inner := s
	for _, name := range params {
		inner = inner.withFrame(name)
	}
	f.body = c.compile(body, inner)
	for _, site := range f.body.tails {
		site.isTail = site.function == f && len(params) == 0
	}
	return s
}

func (c *compiler) call(n *node, s *scope) *code {
	name := signature(n.name, len(n.args))
	found, args := c.find(s, name), c.compileAll(n.args, s)
	switch {
	case found == nil:
		if builtin := c.builtin(name, args, s.frames()); builtin != nil {
			return builtin
		}
		return c.undefined(n, name)
	case found.function != nil:
		return c.invoke(found.function, s.depth-found.depth, args)
	case found.inline != nil:
		return lift(found.inline, s.depth-found.outer)
	}
	levels, stack := s.depth-found.depth, c.nesting*closureStack
	return &code{each: func(env *frame, v Value, k emitter) error {
		arg := env.up(levels)
		defer c.leave(c.enter(stack))
		return arg.closure.each(arg.env, v, k)
	}, track: func(env *frame, v Value, at *place, k tracker) error {
		arg := env.up(levels)
		defer c.leave(c.enter(stack))
		return arg.closure.track(arg.env, v, at, k)
	}}
}

// lift runs body some frames further out.
func lift(body *code, levels int) *code {
	lifted := &code{one: body.one, update: body.update, each: body.each, track: body.track}
	if levels == 0 {
		return lifted
	}
	if body.one != nil {
		lifted.one = func(env *frame, v Value) (Value, error) { return body.one(env.up(levels), v) }
		lifted.update = func(env *frame, v Value) (Value, error) { return body.update(env.up(levels), v) }
	}
	lifted.each = func(env *frame, v Value, k emitter) error { return body.each(env.up(levels), v, k) }
	lifted.track = func(env *frame, v Value, at *place, k tracker) error { return body.track(env.up(levels), v, at, k) }
	return lifted
}

// closureStack is the Go stack that is charged for each node above a call, as recursion multiplies it.
const closureStack = 256

func (e *Machine) enter(stack int) int {
	e.m.Call()
	e.m.Reserve(stack)
	return stack
}

func (e *Machine) leave(stack int) {
	e.m.Release(stack)
	e.m.Return()
}

// invoke compiles a call of a function that was defined some frames further out.
func (c *compiler) invoke(f *function, levels int, args []*code) *code {
	site, stack := &callSite{function: f}, c.nesting*closureStack+len(args)*frameSize
	frames := func(env *frame) *frame {
		inner := env.up(levels)
		for _, arg := range args {
			inner = &frame{parent: inner, closure: arg, env: env}
		}
		return inner
	}
	call := &code{tails: []*callSite{site}}
	call.track = func(env *frame, v Value, at *place, k tracker) error {
		defer c.leave(c.enter(stack))
		return f.body.track(frames(env), v, at, k)
	}
	if f.body != nil && f.body.one != nil {
		enter := func(body oneFunc) oneFunc {
			return func(env *frame, v Value) (Value, error) {
				defer c.leave(c.enter(stack))
				return body(frames(env), v)
			}
		}
		call.one, call.update = enter(f.body.one), enter(f.body.update)
		return finish(call)
	}
	call.each = func(env *frame, v Value, k emitter) error {
		if site.isTail {
			c.tailInput = v
			return errTailCall
		}
		defer c.leave(c.enter(stack))
		for inner, mark := frames(env), c.hold(v); ; c.roots[mark], c.fresh = v, 0 {
			if err := f.body.each(inner, v, k); err != errTailCall { //nolint:errorlint // never wrapped
				c.drop(mark)
				return err
			}
			c.m.Tick()
			v = c.tailInput
		}
	}
	return call
}
