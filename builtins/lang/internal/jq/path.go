package jq

import (
	"math"
	"slices"
	"unicode/utf8"
)

// A place is a step of a path, and the value that is there.
type place struct {
	parent *place
	key    Value
	value  Value
	depth  int
}

func (at *place) step(key, value Value) *place {
	if at == nil {
		return nil
	}
	return &place{at, key, value, at.depth + 1}
}

// holds reports whether v is what is at the place, and not something that was computed.
func (at *place) holds(v Value) bool {
	if at == nil || at.value == v {
		return true
	}
	x, _ := v.(float64)
	y, _ := at.value.(float64)
	return x != x && y != y
}

// paths passes the path of each output of f to k.
func (e *Machine) paths(f *code, env *frame, v Value, k func(*array) error) error {
	return f.track(env, v, &place{value: v}, func(out Value, at *place) error {
		if !at.holds(out) {
			return e.errorf("Invalid path expression with result %s", e.abbreviate(out, 29))
		}
		path := e.newArray(at.depth)
		for path.items = path.items[:at.depth]; at.depth > 0; at = at.parent {
			path.items[at.depth-1] = at.key
		}
		return k(path)
	})
}

func (e *Machine) indexing(n *node, target, key *code) *code {
	get := func(container, key Value) (Value, error) {
		v, err := e.index(container, key)
		if err != nil && n.optional {
			return nil, errEmpty
		}
		return v, err
	}
	c := e.apply([]*code{key, target}, func(_ Value, args []Value) (Value, error) { return get(args[1], args[0]) })
	if name, ok := n.args[1].value.(string); ok && n.op == opIndex && target.one != nil {
		direct := n.args[0].op == opIdentity
		c = &code{one: func(env *frame, v Value) (_ Value, err error) {
			if !direct {
				if v, err = target.one(env, v); err != nil {
					return nil, err
				}
			}
			if o, ok := v.(*object); ok {
				v, _ = o.get(name)
				return v, nil
			}
			return get(v, n.args[1].value)
		}}
	}
	c.track = func(env *frame, v Value, at *place, k tracker) error {
		return key.each(env, v, func(key Value) error {
			defer e.drop(e.hold(key))
			return target.track(env, v, at, func(container Value, at *place) error {
				if !at.holds(container) {
					return e.errorf("Invalid path expression near attempt to access element %s of %s", e.abbreviate(key, 14), e.abbreviate(container, 29))
				}
				out, err := get(container, key)
				if err != nil {
					return unlessEmpty(err)
				}
				return k(out, at.step(key, out))
			})
		})
	}
	return finish(c)
}

func (e *Machine) iteration(optional bool) *code {
	each := func(_ *frame, v Value, k emitter) error {
		if optional && kindOf(v) < kindArray {
			return nil
		}
		return e.eachMember(v, k)
	}
	return &code{each: each, track: func(env *frame, v Value, at *place, k tracker) error {
		if !at.holds(v) {
			return e.errorf("Invalid path expression near attempt to iterate through %s", e.abbreviate(v, 29))
		}
		i := -1
		return each(env, v, func(member Value) error {
			if i++; at == nil {
				return k(member, nil)
			} else if o, ok := v.(*object); ok {
				return k(member, at.step(o.entries[i].key, member))
			}
			return k(member, at.step(float64(i), member))
		})
	}}
}

func (e *Machine) eachMember(v Value, k emitter) (err error) {
	switch v := v.(type) {
	case *array:
		for i := 0; i < len(v.items) && err == nil; i++ {
			e.m.Tick()
			err = k(v.items[i])
		}
	case *object:
		for i, entries := 0, v.list(); i < len(entries) && err == nil; i++ {
			e.m.Tick()
			err = k(entries[i].value)
		}
	default:
		return e.errorf("Cannot iterate over %s", e.describe(v))
	}
	return err
}

func (e *Machine) index(v, key Value) (Value, error) {
	switch v := v.(type) {
	case nil:
		if k := kindOf(key); k == kindString || k == kindNumber || k == kindObject {
			return nil, nil
		}
	case *object:
		if name, ok := key.(string); ok {
			e.m.Scan(len(name))
			member, _ := v.get(name)
			return member, nil
		}
	case *array:
		if f, ok := toFloat(key); ok {
			if i := absolute(toInt(f), len(v.items)); i >= 0 && i < len(v.items) {
				return v.items[i], nil
			}
			return nil, nil
		} else if part, ok := key.(*array); ok {
			return e.arrayIndices(v, part), nil
		} else if ends, ok := key.(*object); ok {
			return e.sliceArray(v, ends)
		}
	case string:
		if ends, ok := key.(*object); ok {
			return e.sliceString(v, ends)
		}
	}
	if name, ok := key.(string); ok {
		return nil, e.errorf(`Cannot index %s with string "%s"`, typeName(v), name)
	}
	return nil, e.errorf("Cannot index %s with %s", typeName(v), typeName(key))
}

func absolute(i, length int) int {
	if i < 0 {
		return i + length
	}
	return i
}

func (e *Machine) bounds(ends *object, length int) (start, end int, err error) {
	limits := [...]float64{0, float64(length)}
	for i, name := range [...]string{"start", "end"} {
		v, present := ends.get(name)
		f, isNumber := toFloat(v)
		if !present || !isNumber && v != nil {
			return 0, 0, e.errorf("Array/string slice indices must be integers")
		}
		if f < 0 {
			f += float64(length)
		}
		if isNumber && f == f {
			limits[i] = max(0, min(f, float64(length)))
		}
	}
	start = int(limits[0])
	return start, max(start, int(math.Ceil(limits[1]))), nil
}

func (e *Machine) sliceArray(a *array, ends *object) (Value, error) {
	start, end, err := e.bounds(ends, len(a.items))
	if err != nil || a.state == owned { // which may be about to change
		return e.arrayOf(a.items[start:end]...), err
	}
	e.alloc(arraySize)
	slice := &array{header: header{state: a.state}, items: a.items[start:end:end], base: a}
	if a.base != nil {
		slice.base = a.base
	}
	return slice, nil
}

func (e *Machine) length(s string) int {
	e.m.Scan(len(s))
	return utf8.RuneCountInString(s)
}

// offsetOf returns the offset of the character after the first n.
func offsetOf(s string, n int) int {
	for i := range s {
		if n--; n < 0 {
			return i
		}
	}
	return len(s)
}

func (e *Machine) sliceString(s string, ends *object) (Value, error) {
	length := e.length(s)
	start, end, err := e.bounds(ends, length)
	if length != len(s) {
		start, end = offsetOf(s, start), offsetOf(s, end)
	}
	return e.substring(s[start:end]), err
}

func (e *Machine) arrayIndices(a, part *array) Value {
	found := e.newArray(0)
	for i := 0; len(part.items) > 0 && i+len(part.items) <= len(a.items); i++ {
		if slices.EqualFunc(a.items[i:i+len(part.items)], part.items, e.equal) {
			e.push(found, float64(i))
		}
	}
	return found
}

func (e *Machine) pathOf(v Value) ([]Value, error) {
	path, ok := v.(*array)
	if !ok {
		return nil, e.errorf("Path must be specified as an array")
	}
	return path.items, nil
}

func (e *Machine) getPath(key *code) *code {
	follow := func(v, path Value, at *place) (Value, *place, error) {
		keys, err := e.pathOf(path)
		for i := 0; i < len(keys) && err == nil; i++ {
			e.m.Tick()
			v, err = e.index(v, keys[i])
			at = at.step(keys[i], v)
		}
		return v, at, err
	}
	c := e.apply([]*code{key}, func(v Value, args []Value) (Value, error) {
		v, _, err := follow(v, args[0], nil)
		return v, err
	})
	c.track = func(env *frame, v Value, at *place, k tracker) error {
		return key.each(env, v, func(path Value) error {
			out, reached, err := follow(v, path, at)
			if err != nil {
				return err
			} else if !at.holds(v) {
				reached = at
			}
			defer e.drop(e.hold(path))
			return k(out, reached)
		})
	}
	return c
}
