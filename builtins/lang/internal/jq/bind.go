package jq

import "slices"

// A binder matches a value against patterns, and passes on the frames of their variables.
type binder func(env *frame, v Value, k func(*frame) error) error

// A matcher is a compiled pattern, which stores what it finds by the index of each variable.
type matcher struct {
	variable int // negative if there is none
	key      *code
	parts    []*matcher
}

func (c *compiler) matcher(p *pattern, s *scope, names *[]string) *matcher {
	m := &matcher{variable: -1}
	if c.m.Scan(16 * len(*names)); p.name != "" {
		if m.variable = slices.Index(*names, p.name); m.variable < 0 {
			m.variable, *names = len(*names), append(*names, p.name)
		}
	}
	if p.key != nil {
		m.key = c.compile(p.key, s)
	}
	for _, part := range p.parts {
		m.parts = append(m.parts, c.matcher(part, s, names))
	}
	return m
}

func (e *Machine) match(m *matcher, env *frame, v Value, found []Value, k func() error) error {
	if m.variable >= 0 {
		found[m.variable] = v
	}
	return e.matchParts(m.parts, env, v, found, k)
}

func (e *Machine) matchParts(parts []*matcher, env *frame, v Value, found []Value, k func() error) error {
	if len(parts) == 0 {
		return k()
	}
	defer e.drop(e.hold(v))
	rest := func() error { return e.matchParts(parts[1:], env, v, found, k) }
	if parts[0].key == nil {
		return e.match(parts[0], env, v, found, rest)
	}
	return parts[0].key.each(env, v, func(key Value) error {
		part, err := e.index(v, key)
		if err != nil {
			return err
		}
		return e.match(parts[0], env, part, found, rest)
	})
}

func isPlainVariable(patterns []*pattern) bool {
	return len(patterns) == 1 && len(patterns[0].parts) == 0
}

// binder compiles alternative patterns, and returns the scope that has their variables.
func (c *compiler) binder(patterns []*pattern, s *scope) (binder, *scope) {
	if isPlainVariable(patterns) {
		return func(env *frame, v Value, k func(*frame) error) error {
			mark := c.hold(v)
			err := k(&frame{parent: env, value: v})
			c.drop(mark)
			return err
		}, s.withFrame("$" + patterns[0].name)
	}
	var names []string
	var matchers []*matcher
	for _, p := range patterns {
		matchers = append(matchers, c.matcher(p, s, &names))
	}
	for _, name := range names {
		s = s.withFrame("$" + name)
	}
	return func(env *frame, v Value, k func(*frame) error) (err error) {
		for _, m := range matchers {
			found := make([]Value, len(names))
			err = c.match(m, env, v, found, func() error {
				inner := env
				for _, value := range found {
					inner = &frame{parent: inner, value: value}
				}
				return k(inner)
			})
			if _, failed := caught(err); !failed {
				break
			}
		}
		return err
	}, s
}

func (c *compiler) bind(n *node, s *scope) *code {
	source := c.compile(n.args[0], s)
	bind, inner := c.binder(n.patterns, s)
	body := c.compile(n.args[1], inner)
	each := func(env *frame, v Value, use func(*frame) error) error {
		return source.each(env, v, func(bound Value) error { return bind(env, bound, use) })
	}
	result := &code{each: func(env *frame, v Value, k emitter) error {
		return each(env, v, func(inner *frame) error { return body.each(inner, v, k) })
	}, track: func(env *frame, v Value, at *place, k tracker) error {
		return each(env, v, func(inner *frame) error { return body.track(inner, v, at, k) })
	}}
	if allSingle(source, body) && isPlainVariable(n.patterns) {
		let := func(body oneFunc, changes bool) oneFunc {
			return func(env *frame, v Value) (Value, error) {
				bound, err := source.one(env, v)
				if err != nil {
					return nil, err
				} else if changes {
					c.share(bound)
				}
				defer c.drop(c.hold(bound))
				return body(&frame{parent: env, value: bound}, v)
			}
		}
		result.one, result.update = let(body.one, false), let(body.update, true)
	}
	return finish(result)
}

// A folder is a compiled reduce or foreach.
type folder struct {
	*Machine
	source, step *code
	bind         binder
}

// run takes a state through every step, and returns the last. It shows each to observe, unless that is nil.
func (f *folder) run(env *frame, v, state Value, observe func(*frame, Value) error) (Value, error) {
	mark := f.hold(f.share(state))
	defer f.drop(mark)
	advance := func(inner *frame, next Value) error {
		if state, f.roots[mark] = next, next; observe == nil {
			return nil
		}
		return observe(inner, next)
	}
	step := func(inner *frame) error {
		previous := state
		if state = nil; f.step.update == nil {
			defer f.drop(f.hold(previous))
			return f.step.each(inner, previous, func(next Value) error { return advance(inner, next) })
		}
		next, err := f.step.update(inner, previous)
		if err != nil {
			return unlessEmpty(err)
		}
		return advance(inner, next)
	}
	err := f.source.each(env, v, func(item Value) error { return f.bind(env, item, step) })
	return f.share(state), err
}

func (c *compiler) fold(n *node, s *scope) *code {
	f, start := &folder{Machine: c.Machine, source: c.compile(n.args[0], s)}, c.compile(n.args[1], s)
	bind, inner := c.binder(n.patterns, s)
	f.bind, f.step = bind, c.compile(n.args[2], inner)
	result := &code{}
	var extract *code
	if n.op == opForeach {
		extract = c.compile(n.args[3], inner)
	} else if start.one != nil {
		result.one = func(env *frame, v Value) (Value, error) {
			state, err := start.one(env, v)
			if err != nil {
				return nil, err
			}
			return f.run(env, v, state, nil)
		}
	}
	result.each = func(env *frame, v Value, k emitter) error {
		return start.each(env, v, func(state Value) error {
			if extract != nil {
				emit := func(out Value) error { return k(c.share(out)) }
				_, err := f.run(env, v, state, func(inner *frame, state Value) error { return extract.each(inner, state, emit) })
				return err
			}
			state, err := f.run(env, v, state, nil)
			if err != nil {
				return err
			}
			return k(state)
		})
	}
	result.track = func(env *frame, v Value, at *place, k tracker) error {
		if at == nil {
			return result.each(env, v, func(out Value) error { return k(out, nil) })
		}
		return start.track(env, v, at, func(state Value, at *place) error { return f.track(env, v, state, at, extract, k) })
	}
	return finish(result)
}

// track is run within a path expression. Extract is nil for a reduce.
func (f *folder) track(env *frame, v, state Value, at *place, extract *code, k tracker) error {
	mark, reached := f.hold(state), at
	defer f.drop(mark)
	err := f.source.track(env, v, at, func(item Value, itemAt *place) error {
		return f.bind(env, item, func(inner *frame) error {
			previous, from := state, reached
			if state = nil; itemAt != at {
				from = itemAt
			}
			return f.step.track(inner, previous, from, func(next Value, nextAt *place) error {
				if state, reached, f.roots[mark] = next, nextAt, next; extract == nil {
					f.m.Reserve(pathSize) // a path may grow with every step, and is then kept by nothing on the stack
					return nil
				}
				return extract.track(inner, next, nextAt, k)
			})
		})
	})
	if err != nil || extract != nil {
		return err
	}
	return k(state, reached)
}
