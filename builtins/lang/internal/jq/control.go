package jq

import "slices"

func (e *Machine) pipe(left, right *code) *code {
	c := &code{}
	c.each = func(env *frame, v Value, k emitter) error {
		return left.each(env, v, func(mid Value) error {
			mark := e.hold(mid)
			err := right.each(env, mid, k)
			e.drop(mark)
			return err
		})
	}
	c.track = func(env *frame, v Value, at *place, k tracker) error {
		return left.track(env, v, at, func(mid Value, at *place) error {
			defer e.drop(e.hold(mid))
			return right.track(env, mid, at, k)
		})
	}
	if allSingle(left, right) {
		c.one, c.update = e.chain(left.one, right.one), e.chain(left.update, right.update)
	} else if left.one != nil {
		c.tails = right.tails
		c.each = func(env *frame, v Value, k emitter) error {
			mid, err := left.one(env, v)
			if err != nil {
				return unlessEmpty(err)
			}
			mark := e.hold(mid)
			err = right.each(env, mid, k)
			e.drop(mark)
			return err
		}
	}
	return finish(c)
}

func (e *Machine) chain(left, right oneFunc) oneFunc {
	return func(env *frame, v Value) (Value, error) {
		v, err := left(env, v)
		if err != nil {
			return nil, err
		}
		mark := e.hold(v)
		v, err = right(env, v)
		e.drop(mark)
		return v, err
	}
}

func comma(parts []*code) *code {
	switch len(parts) {
	case 0:
		return finish(&code{one: func(*frame, Value) (Value, error) { return nil, errEmpty }})
	case 1:
		return parts[0]
	}
	return &code{tails: parts[len(parts)-1].tails, each: func(env *frame, v Value, k emitter) error {
		for _, part := range parts {
			if err := part.each(env, v, k); err != nil {
				return err
			}
		}
		return nil
	}, track: func(env *frame, v Value, at *place, k tracker) error {
		for _, part := range parts {
			if err := part.track(env, v, at, k); err != nil {
				return err
			}
		}
		return nil
	}}
}

func boolean(b bool) *code {
	return finish(&code{one: func(*frame, Value) (Value, error) { return b, nil }})
}

func (e *Machine) truthOf(c *code) *code { return e.conditional(c, boolean(true), boolean(false)) }

func (e *Machine) conditional(test, then, otherwise *code) *code {
	branch := func(outcome Value) *code {
		if Truthy(outcome) {
			return then
		}
		return otherwise
	}
	c := &code{each: func(env *frame, v Value, k emitter) error {
		return test.each(env, v, func(outcome Value) error {
			defer e.drop(e.hold(nil)) // for the stack that this keeps
			return branch(outcome).each(env, v, k)
		})
	}, track: func(env *frame, v Value, at *place, k tracker) error {
		return test.each(env, v, func(outcome Value) error {
			defer e.drop(e.hold(nil))
			return branch(outcome).track(env, v, at, k)
		})
	}}
	if allSingle(test, then, otherwise) {
		choose := func(then, otherwise oneFunc) oneFunc {
			return func(env *frame, v Value) (Value, error) {
				if outcome, err := test.one(env, v); err != nil {
					return nil, err
				} else if Truthy(outcome) {
					return then(env, v)
				}
				return otherwise(env, v)
			}
		}
		c.one, c.update = choose(then.one, otherwise.one), choose(then.update, otherwise.update)
	} else if test.one != nil {
		e.m.Scan(8 * (len(then.tails) + len(otherwise.tails)))
		c.tails = slices.Concat(then.tails, otherwise.tails)
		c.each = func(env *frame, v Value, k emitter) error {
			outcome, err := test.one(env, v)
			if err != nil {
				return unlessEmpty(err)
			}
			return branch(outcome).each(env, v, k)
		}
	}
	return finish(c)
}

// alternative compiles "left // right".
func alternative(left, right *code) *code {
	c := &code{}
	c.track = func(env *frame, v Value, at *place, k tracker) error {
		found := false
		err := left.track(env, v, at, func(out Value, at *place) error {
			if !Truthy(out) {
				return nil
			}
			found = true
			return k(out, at)
		})
		if err != nil || found {
			return err
		}
		return right.track(env, v, at, k)
	}
	c.each = untracked(c.track)
	if allSingle(left, right) {
		c.one = func(env *frame, v Value) (Value, error) {
			if out, err := left.one(env, v); unlessEmpty(err) != nil || err == nil && Truthy(out) {
				return out, err
			}
			return right.one(env, v)
		}
	}
	return finish(c)
}

// untracked runs a tracking function with no place, which turns the tracking off.
func untracked(track trackFunc) eachFunc {
	return func(env *frame, v Value, k emitter) error {
		return track(env, v, nil, func(out Value, _ *place) error { return k(out) })
	}
}

// caught returns the value of an error that try catches.
func caught(err error) (Value, bool) {
	raised, ok := err.(*Error) //nolint:errorlint // never wrapped
	if !ok {
		return nil, false
	}
	return raised.Value, true
}

// try has one handler, or none.
func (e *Machine) try(body *code, handlers []*code) *code {
	handler := comma(handlers)
	c := &code{}
	c.track = func(env *frame, v Value, at *place, k tracker) error {
		var downstream error
		err := body.track(env, v, at, func(out Value, at *place) error {
			downstream = k(out, at)
			return downstream
		})
		if raised, ok := caught(err); ok && downstream == nil {
			defer e.drop(e.hold(raised))
			return handler.track(env, raised, at, k)
		}
		return err
	}
	c.each = untracked(c.track)
	if allSingle(body, handler) {
		c.one = func(env *frame, v Value) (Value, error) {
			out, err := body.one(env, v)
			if raised, ok := caught(err); ok {
				defer e.drop(e.hold(raised))
				return handler.one(env, raised)
			}
			return out, err
		}
	}
	return finish(c)
}

func (e *Machine) labelled(body *code) *code {
	track := func(env *frame, v Value, at *place, k tracker) error {
		end := new(label)
		return end.absorb(body.track(&frame{parent: env, value: end}, v, at, k))
	}
	return &code{track: track, each: untracked(track)}
}

// first compiles first(f), which has a single output whatever f has.
func first(f *code) *code {
	track := func(env *frame, v Value, at *place, k tracker) error {
		end, out, reached := new(label), Value(nil), at
		err := f.track(env, v, at, func(v Value, at *place) error {
			out, reached = v, at
			return end
		})
		if err == nil || end.absorb(err) != nil {
			return err
		}
		return k(out, reached)
	}
	if f.one != nil {
		return finish(&code{one: f.one, update: f.update, track: track})
	}
	return finish(&code{track: track, one: func(env *frame, v Value) (out Value, err error) {
		err = errEmpty
		if failure := track(env, v, nil, func(v Value, _ *place) error {
			out, err = v, nil
			return nil
		}); failure != nil {
			return nil, failure
		}
		return out, err
	}})
}

// apply compiles a call of f on every combination of the outputs of args. The first varies slowest.
func (e *Machine) apply(args []*code, f func(v Value, args []Value) (Value, error)) *code {
	if allSingle(args...) {
		return finish(&code{one: func(env *frame, v Value) (out Value, err error) {
			mark := len(e.roots)
			for i := 0; i < len(args) && err == nil; i++ {
				out, err = args[i].one(env, v)
				e.hold(out)
			}
			if e.m.Tick(); err == nil {
				out, err = f(v, e.roots[mark:])
			}
			e.drop(mark)
			return out, err
		}})
	}
	return finish(&code{each: func(env *frame, v Value, k emitter) error {
		return e.product(args, env, v, make([]Value, 0, len(args)), func(values []Value) error {
			out, err := f(v, values)
			if err != nil {
				return unlessEmpty(err)
			}
			return k(out)
		})
	}})
}

func (e *Machine) product(args []*code, env *frame, v Value, chosen []Value, use func([]Value) error) error {
	if e.m.Tick(); len(chosen) == len(args) {
		return use(chosen)
	}
	return args[len(chosen)].each(env, v, func(out Value) error {
		defer e.drop(e.hold(out))
		return e.product(args, env, v, append(chosen, out), use)
	})
}

func reversed(codes []*code) []*code {
	codes = slices.Clone(codes)
	slices.Reverse(codes)
	return codes
}

func (e *Machine) collection(items *code) *code {
	return finish(&code{one: func(env *frame, v Value) (Value, error) {
		a := e.newArray(0)
		defer e.drop(e.hold(a))
		return a, items.each(env, v, func(item Value) error {
			e.push(a, item)
			return nil
		})
	}})
}

// construct builds an object of keys and values in turn.
func (e *Machine) construct(_ Value, parts []Value) (Value, error) {
	o := e.newObject(len(parts) / 2)
	for i := 0; i < len(parts); i += 2 {
		key, ok := parts[i].(string)
		if !ok {
			return nil, e.badKey(parts[i])
		}
		e.put(o, key, parts[i+1])
	}
	return o, nil
}

func (e *Machine) interpolation(format string, parts []*code) *code {
	return e.apply(reversed(parts), func(_ Value, parts []Value) (Value, error) {
		b := buffer{e: e}
		for i, part := range slices.Backward(parts) {
			if i%2 == 0 {
				b.add(part.(string))
			} else if err := b.addFormatted(format, part); err != nil {
				return nil, err
			}
		}
		return b.value(), nil
	})
}
