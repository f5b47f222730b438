package awk

// A flow says where control goes after a statement. Out of a function it travels as a panic.
type flow uint8

const (
	flowOn flow = iota
	flowBreak
	flowContinue
	flowReturn
	flowNext
	flowNextFile
	flowExit
)

type statement func() flow

func (in *interp) compileRules() statement {
	all := &node{op: opBlock}
	for _, r := range in.rules {
		n := r.action
		if r.until != nil {
			n = in.rangeRule(r)
		} else if r.pattern != nil {
			n = &node{op: opIf, at: r.pattern.at, args: []*node{r.pattern, n, nil}}
		}
		all.args = append(all.args, n)
	}
	return in.statement(all)
}

// rangeRule rewrites "a, b { action }" as "if (inside || a) { inside = !b; action }".
func (in *interp) rangeRule(r rule) *node {
	build := func(o op, args ...*node) *node { return &node{op: o, at: r.pattern.at, args: args} }
	inside := &node{op: opVariable, global: new(value)}
	return build(opIf, build(opOr, inside, r.pattern), build(opBlock, build(opAssign, inside, build(opNot, r.until)), r.action), nil)
}

func (in *interp) statement(n *node) statement {
	if n == nil {
		return func() flow { return flowOn }
	}
	defer in.nest()()
	switch at := n.at; n.op {
	case opBlock:
		return sequence(compileAll(n.args, in.statement))
	case opIf:
		test, then, otherwise := in.condition(n.args[0]), in.statement(n.args[1]), in.statement(n.args[2])
		return func() flow {
			if in.at = at; test() {
				return then()
			}
			return otherwise()
		}
	case opLoop:
		return in.loop(n)
	case opForIn:
		return in.forIn(n)
	case opSwitch:
		return in.selection(n)
	case opJump:
		return in.jump(n)
	case opPrint, opPrintf:
		return in.print(n)
	case opDelete:
		return in.deletion(n.args[0])
	}
	if at := n.at; n.yields() == kindNumber {
		effect := in.number(n)
		return func() flow {
			in.at = at
			effect()
			return flowOn
		}
	}
	effect := in.value(n)
	return func() flow {
		in.at = n.at
		effect()
		return flowOn
	}
}

func sequence(steps []statement) statement {
	if len(steps) == 1 {
		return steps[0]
	}
	return func() flow {
		for _, step := range steps {
			if f := step(); f != flowOn {
				return f
			}
		}
		return flowOn
	}
}

// endsLoop reports whether f leaves a loop, and what the loop itself then gives.
func endsLoop(f flow) (flow, bool) {
	if f == flowBreak {
		return flowOn, true
	}
	return f, f > flowContinue
}

func (in *interp) loop(n *node) statement {
	test, body, step, bodyFirst := func() bool { return true }, in.statement(n.args[1]), in.statement(n.args[2]), n.text == "do"
	if n.args[0] != nil {
		test = in.condition(n.args[0])
	}
	return func() flow {
		in.at = n.at
		for more := bodyFirst || test(); more; more = test() {
			in.m.Tick()
			in.fresh = 0
			if f, ends := endsLoop(body()); ends {
				return f
			}
			step()
		}
		return flowOn
	}
}

func (in *interp) forIn(n *node) statement {
	variable, array, body := in.place(n.args[0]), in.array(n.args[1]), in.statement(n.args[2])
	stack := in.nesting * closureStack
	return func() flow {
		in.at = n.args[0].at
		in.m.Reserve(stack) // sorting may call a function
		keys, counts := in.loopKeys(array())
		in.m.Release(stack)
		size := len(keys) * keySize
		for _, k := range keys {
			size += len(k.s) // the body may delete them from the array
		}
		in.pinned += size
		f, ends := flowOn, false
		for i := 0; i < len(keys) && !ends; i++ {
			in.m.Tick()
			in.fresh = 0
			variable.store(in.subscriptValue(keys[i], counts))
			f, ends = endsLoop(body())
		}
		if in.pinned -= size; !ends {
			return flowOn
		}
		return f
	}
}

func (in *interp) subscriptValue(k key, counts bool) value {
	if in.alloc(8); k.isInt && counts {
		return value{s: k.text(), n: float64(k.n), kind: kindIndex}
	}
	return str(k.text())
}

func (in *interp) selection(n *node) statement {
	subject, fallback := in.value(n.args[0]), len(n.args)
	var tests []func(value) bool
	var bodies []statement
	for i := 1; i < len(n.args); i += 2 {
		label := n.args[i]
		test := func(v value) bool { return label != nil && in.compare(v, label.value) == 0 }
		if label == nil {
			fallback = len(bodies)
		} else if label.op == opRegex {
			re := in.regex(label)
			test = func(v value) bool { return re().MatchString(in.text(v)) }
		}
		tests, bodies = append(tests, test), append(bodies, in.statement(n.args[i+1]))
	}
	return func() flow {
		in.at = n.at
		v, start := subject(), fallback
		for i, test := range tests {
			if test(v) {
				start = i
				break
			}
		}
		for _, body := range bodies[min(start, len(bodies)):] {
			if f := body(); f == flowBreak {
				break
			} else if f != flowOn {
				return f
			}
		}
		return flowOn
	}
}

func (in *interp) jump(n *node) statement {
	f := n.flow
	switch {
	case n.args[0] == nil:
		return func() flow {
			in.result = value{}
			return f
		}
	case f == flowExit:
		status := in.number(n.args[0])
		return func() flow {
			in.at = n.at
			in.status = toInt(status())
			return f
		}
	}
	result := in.value(n.args[0])
	return func() flow {
		in.at = n.at
		in.result = result()
		return f
	}
}

func (in *interp) deletion(n *node) statement {
	if n.op == opVariable {
		array := in.array(n)
		return func() flow {
			in.at = n.at
			array().reset()
			return flowOn
		}
	}
	array, subscript := in.array(n.args[0]), in.subscript(n.args[1])
	return func() flow {
		in.at = n.at
		k := subscript()
		in.m.Scan(len(k.s))
		array().remove(k)
		return flowOn
	}
}
