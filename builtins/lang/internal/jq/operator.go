package jq

import (
	"math"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

func (e *Machine) binary(n *node, left, right *code) *code {
	operate := e.operator(n.name)
	if !allSingle(left, right) {
		return e.apply([]*code{right, left}, func(_ Value, args []Value) (Value, error) { return operate(args[1], args[0]) })
	}
	single := func(left oneFunc, operate func(a, b Value) (Value, error), changes bool) oneFunc {
		return func(env *frame, v Value) (Value, error) {
			b, err := right.one(env, v)
			if err != nil {
				return nil, err
			} else if changes {
				e.share(b)
			}
			mark := e.hold(b)
			if v, err = left(env, v); err == nil {
				v, err = operate(v, b)
			}
			e.drop(mark)
			return v, err
		}
	}
	c := &code{one: single(left.one, operate, false)}
	if n.name == "+" {
		c.update = single(left.update, e.extend, true)
	}
	return finish(c)
}

// operator returns a binary operator. The one without a name is that of plain assignment.
func (e *Machine) operator(name string) func(a, b Value) (Value, error) {
	switch name {
	case "":
		return func(_, b Value) (Value, error) { return b, nil }
	case "//":
		return func(a, b Value) (Value, error) {
			if Truthy(a) {
				return a, nil
			}
			return b, nil
		}
	case "+":
		return e.add
	case "-":
		return e.subtract
	case "*":
		return e.multiply
	case "/":
		return e.divide
	case "%":
		return e.remainder
	case "==", "!=":
		want := name == "=="
		return func(a, b Value) (Value, error) { return e.equal(a, b) == want, nil }
	}
	outcomes := [...]Value{name[0] == '<', len(name) == 2, name[0] == '>'}
	return func(a, b Value) (Value, error) { return outcomes[e.compare(a, b)+1], nil }
}

func numbers(a, b Value) (x, y float64, ok bool) {
	if x, ok = toFloat(a); ok {
		y, ok = toFloat(b)
	}
	return x, y, ok
}

func both[T any](a, b Value) (x, y T, ok bool) {
	if x, ok = a.(T); ok {
		y, ok = b.(T)
	}
	return x, y, ok
}

func (e *Machine) negate(v Value) (Value, error) {
	if f, ok := toFloat(v); ok {
		return -f, nil
	}
	return nil, e.typeError(v, "cannot be negated")
}

func (e *Machine) add(a, b Value) (Value, error) {
	if x, y, ok := numbers(a, b); ok {
		return x + y, nil
	} else if x, y, ok := both[string](a, b); ok {
		e.alloc(stringSize)
		return e.joiner.Join(x, y, e.alloc), nil
	} else if a == nil {
		return b, nil
	} else if b == nil {
		return a, nil
	} else if kindOf(a) != kindOf(b) || kindOf(a) < kindArray {
		return nil, e.pairError(a, b, "cannot be added")
	}
	sum, err := e.extend(e.share(a), e.share(b))
	markShared(sum)
	return sum, err
}

// extend is add for a left side that may be changed if it is owned, and a right side that is shared.
func (e *Machine) extend(a, b Value) (Value, error) {
	if x, y, ok := both[*array](a, b); ok {
		x = e.ownArray(x, len(y.items))
		e.m.Scan(len(y.items) * valueSize)
		x.items = append(x.items, y.items...)
		return x, nil
	} else if x, y, ok := both[*object](a, b); ok {
		x = e.ownObject(x, y.len())
		for _, en := range y.list() {
			e.put(x, en.key, en.value)
		}
		return x, nil
	}
	return e.add(a, b)
}

func (e *Machine) subtract(a, b Value) (Value, error) {
	if x, y, ok := numbers(a, b); ok {
		return x - y, nil
	} else if x, y, ok := both[*array](a, b); ok {
		rest := e.newArray(0)
		for _, item := range x.items {
			if !slices.ContainsFunc(y.items, func(other Value) bool { return e.equal(item, other) }) {
				e.push(rest, item)
			}
		}
		return rest, nil
	}
	return nil, e.pairError(a, b, "cannot be subtracted")
}

func (e *Machine) multiply(a, b Value) (Value, error) {
	if x, y, ok := numbers(a, b); ok {
		return x * y, nil
	} else if x, y, ok := both[*object](e.share(a), e.share(b)); ok {
		return e.merge(x, y), nil
	}
	text, count := a, b
	if kindOf(b) == kindString {
		text, count = b, a
	}
	s, isString := text.(string)
	times, isNumber := toFloat(count)
	if !isString || !isNumber {
		return nil, e.pairError(a, b, "cannot be multiplied")
	} else if !(times >= 0) {
		return nil, nil
	}
	e.alloc(budget.Times(len(s), toInt(times)))
	return strings.Repeat(s, toInt(times)), nil
}

func (e *Machine) merge(a, b *object) *object {
	e.m.Call()
	defer e.m.Return()
	merged := e.ownObject(a, b.len())
	for _, en := range b.list() {
		old, _ := merged.get(en.key)
		if x, y, ok := both[*object](old, en.value); ok {
			en.value = e.merge(x, y)
		}
		e.put(merged, en.key, en.value)
	}
	merged.state = shared
	return merged
}

func (e *Machine) divide(a, b Value) (Value, error) {
	if x, y, ok := numbers(a, b); ok && y == 0 {
		return nil, e.pairError(a, b, "cannot be divided because the divisor is zero")
	} else if ok {
		return x / y, nil
	} else if x, y, ok := both[string](a, b); ok {
		return e.split(x, y), nil
	}
	return nil, e.pairError(a, b, "cannot be divided")
}

func toInt64(f float64) int64 {
	if f >= 1<<63 {
		return math.MaxInt64
	}
	return int64(max(f, math.MinInt64))
}

func (e *Machine) remainder(a, b Value) (Value, error) {
	switch x, y, ok := numbers(a, b); {
	case !ok:
		return nil, e.pairError(a, b, "cannot be divided (remainder)")
	case x != x || y != y:
		return math.NaN(), nil
	case toInt64(y) == 0:
		return nil, e.pairError(a, b, "cannot be divided (remainder) because the divisor is zero")
	default:
		return float64(toInt64(x) % toInt64(y)), nil
	}
}
