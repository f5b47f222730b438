package jq

import (
	"slices"
	"strings"
)

// A change gives the new value for an old one, which it may alter if that is owned.
type change func(old Value) (Value, error)

// modify applies a change at a path, in place as far as v is owned.
func (e *Machine) modify(v Value, path []Value, f change) (Value, error) {
	if len(path) == 0 {
		return f(v)
	}
	switch container := v.(type) {
	case *array:
		v = e.ownArray(container, 0)
	case *object:
		v = e.ownObject(container, 1)
	}
	old, err := e.index(v, path[0])
	if err != nil {
		return nil, err
	}
	e.m.Call()
	mark := e.hold(v)
	e.hold(old)
	member, err := e.modify(old, path[1:], f)
	if err == nil {
		e.hold(member)
		v, err = e.store(v, path[0], member)
	}
	e.drop(mark)
	e.m.Return()
	return v, err
}

// store sets a member of an owned container or of null, which the key is known to index.
func (e *Machine) store(v, key, member Value) (Value, error) {
	if name, ok := key.(string); ok {
		o, ok := v.(*object)
		if !ok {
			o = e.newObject(1)
			o.state = owned
		}
		e.put(o, name, member)
		return o, nil
	}
	a, ok := v.(*array)
	if v == nil {
		a = e.newArray(0)
		a.state = owned
	} else if !ok {
		return nil, e.errorf("Cannot update string slices")
	}
	if ends, ok := key.(*object); ok {
		return e.splice(a, ends, member)
	}
	f, ok := toFloat(key)
	switch i := absolute(toInt(f), len(a.items)); {
	case !ok:
		return nil, e.errorf("Cannot update field at %s index of array", typeName(key))
	case f != f:
		return nil, e.errorf("Cannot set array element at NaN index")
	case i < 0:
		return nil, e.errorf("Out of bounds negative array index")
	default:
		if missing := i - len(a.items) + 1; missing > 0 {
			e.growArray(a, missing)
			a.items = append(a.items, make([]Value, missing)...)
		}
		a.items[i] = member
		return a, nil
	}
}

func (e *Machine) splice(a *array, ends *object, v Value) (Value, error) {
	start, end, err := e.bounds(ends, len(a.items))
	if err != nil {
		return nil, err
	}
	part, ok := v.(*array)
	if !ok {
		return nil, e.errorf("A slice of an array can only be assigned another array")
	}
	e.share(part)
	e.growArray(a, len(part.items))
	e.m.Scan(len(a.items) * valueSize)
	a.items = slices.Replace(a.items, start, end, part.items...)
	return a, nil
}

// modifyAll applies a change at each of the paths of target, and deletes those for which it has no output.
func (e *Machine) modifyAll(target *code, env *frame, v Value, f change) (Value, error) {
	paths, doomed := e.newArray(0), 0
	mark := e.hold(v)
	defer e.drop(mark)
	e.hold(paths)
	if err := e.paths(target, env, v, func(path *array) error {
		e.push(paths, path)
		return nil
	}); err != nil {
		return nil, err
	}
	for _, path := range paths.items {
		next, err := e.modify(v, path.(*array).items, f)
		if isEmpty(err) {
			paths.items[doomed] = path
			doomed++
		} else if v, e.roots[mark] = next, next; err != nil {
			return nil, err
		}
	}
	return e.deletePaths(v, paths.items[:doomed])
}

// changing compiles an operation that takes an input that it may change, and the outputs of args.
func (e *Machine) changing(args []*code, f func(env *frame, v Value, args []Value) (Value, error)) *code {
	isolated := func(env *frame, v Value, args []Value) (Value, error) {
		out, err := f(env, e.share(v), args)
		return e.share(out), err
	}
	if !allSingle(args...) {
		return finish(&code{each: func(env *frame, v Value, k emitter) error {
			return e.product(args, env, v, nil, func(args []Value) error {
				for _, arg := range args {
					e.share(arg)
				}
				out, err := isolated(env, v, args)
				if err != nil {
					return err
				}
				return k(out)
			})
		}})
	}
	single := func(f func(*frame, Value, []Value) (Value, error)) oneFunc {
		return func(env *frame, v Value) (Value, error) {
			mark := len(e.roots)
			defer e.drop(mark)
			for _, arg := range args {
				out, err := arg.one(env, v)
				if err != nil {
					return nil, err
				}
				e.hold(e.share(out))
			}
			return f(env, v, e.roots[mark:])
		}
	}
	return finish(&code{one: single(isolated), update: single(f)})
}

func (e *Machine) assignment(name string, target, source *code) *code {
	if name == "|=" {
		update := first(source).update
		return e.changing(nil, func(env *frame, v Value, _ []Value) (Value, error) {
			return e.modifyAll(target, env, v, func(old Value) (Value, error) { return update(env, old) })
		})
	}
	operate := e.operator(strings.TrimSuffix(name, "="))
	if name == "+=" {
		operate = e.extend
	}
	return e.changing([]*code{source}, func(env *frame, v Value, args []Value) (Value, error) {
		operand := args[0]
		return e.modifyAll(target, env, v, func(old Value) (Value, error) { return operate(old, operand) })
	})
}

func (e *Machine) setPath(_ *frame, v Value, args []Value) (Value, error) {
	member := args[0]
	path, err := e.pathOf(args[1])
	if err != nil {
		return nil, err
	}
	return e.modify(v, path, func(Value) (Value, error) { return member, nil })
}

func (e *Machine) delPaths(_ *frame, v Value, args []Value) (Value, error) {
	paths, ok := args[0].(*array)
	if !ok {
		return nil, e.errorf("Paths must be specified as an array")
	}
	for _, path := range paths.items {
		if kindOf(path) != kindArray {
			return nil, e.errorf("Path must be specified as array, not %s", typeName(path))
		}
	}
	return e.deletePaths(v, e.arrayOf(paths.items...).items)
}

// deletePaths reorders paths, which are arrays.
func (e *Machine) deletePaths(v Value, paths []Value) (Value, error) {
	if len(paths) == 0 {
		return v, nil
	}
	if slices.SortFunc(paths, e.compare); len(paths[0].(*array).items) == 0 {
		return nil, nil
	}
	return e.deleteSorted(v, paths, 0)
}

// deleteSorted deletes paths that agree up to depth, where v is, and go on beyond it.
func (e *Machine) deleteSorted(v Value, paths []Value, depth int) (Value, error) {
	var keys []Value
	for len(paths) > 0 {
		path, n := paths[0].(*array).items, 1
		for n < len(paths) && e.equal(paths[n].(*array).items[depth], path[depth]) {
			n++
		}
		group := paths[:n]
		if paths = paths[n:]; len(path) == depth+1 {
			keys = append(keys, path[depth])
			continue
		}
		member, err := e.index(v, path[depth])
		if err == nil && member != nil {
			v, err = e.modify(v, path[depth:depth+1], func(old Value) (Value, error) { return e.deleteSorted(old, group, depth+1) })
		}
		if err != nil {
			return nil, err
		}
	}
	if v == nil || len(keys) == 0 {
		return v, nil
	}
	return e.deleteKeys(v, keys)
}

func (e *Machine) deleteKeys(v Value, keys []Value) (Value, error) {
	switch v := v.(type) {
	case *object:
		v = e.ownObject(v, 0)
		for _, key := range keys {
			name, ok := key.(string)
			if !ok {
				return nil, e.errorf("Cannot delete %s field of object", typeName(key))
			}
			v.remove(name)
		}
		return v, nil
	case *array:
		return e.deleteItems(e.ownArray(v, 0), keys)
	}
	return nil, e.errorf("Cannot delete fields from %s", typeName(v))
}

func (e *Machine) deleteItems(a *array, keys []Value) (_ Value, err error) {
	for _, key := range keys {
		start, end := 0, 0
		if f, ok := toFloat(key); ok {
			if i := absolute(toInt(f), len(a.items)); i >= 0 && i < len(a.items) {
				start, end = i, i+1
			}
		} else if ends, ok := key.(*object); !ok {
			return nil, e.errorf("Cannot delete %s element of array", typeName(key))
		} else if start, end, err = e.bounds(ends, len(a.items)); err != nil {
			return nil, err
		}
		e.m.Scan(end - start)
		for i := start; i < end; i++ {
			a.items[i] = tombstone{}
		}
	}
	e.m.Scan(len(a.items) * valueSize)
	a.items = slices.DeleteFunc(a.items, func(item Value) bool { return item == Value(tombstone{}) })
	return a, nil
}
