package jq

import (
	"math"
	"slices"
	"strings"
)

func (e *Machine) collectionNative(name string) native {
	switch name {
	case "not/0":
		return plain(func(v Value) Value { return !Truthy(v) })
	case "type/0":
		return plain(func(v Value) Value { return kindNames[kindOf(v)] })
	case "length/0":
		return unary(e.lengthOf)
	case "keys/0", "keys_unsorted/0":
		return unary(func(v Value) (Value, error) {
			return e.mapEntries(v, name == "keys/0", func(key, _ Value) Value { return key })
		})
	case "to_entries/0":
		return unary(func(v Value) (Value, error) {
			return e.mapEntries(v, false, func(key, value Value) Value { return e.Object("key", key, "value", value) })
		})
	case "from_entries/0":
		return unary(e.fromEntries)
	case "has/1":
		return withArgument(e.has)
	case "contains/1":
		return withArgument(func(v, part Value) (Value, error) {
			if kindOf(v) != kindOf(part) {
				return nil, e.pairError(v, part, "cannot have their containment checked")
			}
			return e.contains(v, part), nil
		})
	case "add/0":
		return unary(e.sum)
	case "flatten/1":
		return withArgument(func(v, depth Value) (Value, error) {
			levels, ok := toFloat(depth)
			if !ok || levels < 0 {
				return nil, e.errorf("flatten depth must not be negative")
			}
			flat := e.newArray(0)
			return flat, e.flatten(flat, v, levels)
		})
	case "indices/1":
		return withArgument(e.indices)
	case "bsearch/1":
		return withArgument(e.search)
	}
	return e.orderNative(name)
}

func (e *Machine) orderNative(name string) native {
	switch name {
	case "sort/0":
		return unary(func(v Value) (Value, error) {
			if kindOf(v) != kindArray {
				return nil, e.typeError(v, "cannot be sorted, as it is not an array")
			}
			return e.sortBy(v, v, false)
		})
	case "_sort_by/1", "_group_by/1":
		return withArgument(func(v, keys Value) (Value, error) { return e.sortBy(v, keys, name == "_group_by/1") })
	case "min/0", "max/0":
		return unary(func(v Value) (Value, error) { return e.extreme(v, v, name == "min/0") })
	case "_min_by/1", "_max_by/1":
		return withArgument(func(v, keys Value) (Value, error) { return e.extreme(v, keys, name == "_min_by/1") })
	}
	return nil
}

func (e *Machine) lengthOf(v Value) (Value, error) {
	switch v := v.(type) {
	case bool:
		return nil, e.typeError(v, "has no length")
	case string:
		return float64(e.length(v)), nil
	case *array:
		return float64(len(v.items)), nil
	case *object:
		return float64(v.len()), nil
	}
	f, _ := toFloat(v)
	return math.Abs(f), nil
}

func (e *Machine) mapEntries(v Value, sorted bool, f func(key, value Value) Value) (Value, error) {
	switch v := v.(type) {
	case *array:
		out := e.newArray(len(v.items))
		for i, item := range v.items {
			out.items = append(out.items, f(float64(i), item))
		}
		return out, nil
	case *object:
		out, entries := e.newArray(v.len()), v.list()
		if e.alloc(v.len() * stringSize); sorted {
			entries = e.sortedEntries(v)
		}
		for _, en := range entries {
			out.items = append(out.items, f(en.key, en.value))
		}
		return out, nil
	}
	return nil, e.typeError(v, "has no keys")
}

func (e *Machine) fromEntries(v Value) (Value, error) {
	o := e.newObject(0)
	return o, e.eachMember(v, func(member Value) (err error) {
		var key Value
		for _, name := range [...]Value{"key", "Key", "name", "Name"} {
			if key, err = e.index(member, name); err != nil {
				return err
			} else if Truthy(key) {
				break
			}
		}
		name, ok := key.(string)
		if !ok {
			return e.badKey(key)
		}
		value, ok := member.(*object).get("value")
		if !ok {
			value, _ = member.(*object).get("Value")
		}
		e.put(o, name, value)
		return nil
	})
}

func (e *Machine) has(v, key Value) (Value, error) {
	switch v := v.(type) {
	case nil:
		return false, nil
	case *object:
		if name, ok := key.(string); ok {
			e.m.Scan(len(name))
			return v.find(name) >= 0, nil
		}
	case *array:
		if f, ok := toFloat(key); ok {
			return toInt(f) >= 0 && toInt(f) < len(v.items), nil
		}
	}
	return nil, e.errorf("Cannot check whether %s has a %s key", typeName(v), typeName(key))
}

func (e *Machine) contains(whole, part Value) bool {
	e.m.Call()
	defer e.m.Return()
	if x, y, ok := both[string](whole, part); ok {
		e.m.Scan(len(x))
		return strings.Contains(x, y)
	} else if x, y, ok := both[*array](whole, part); ok {
		return !slices.ContainsFunc(y.items, func(wanted Value) bool {
			return !slices.ContainsFunc(x.items, func(item Value) bool { return e.contains(item, wanted) })
		})
	} else if x, y, ok := both[*object](whole, part); ok {
		return !slices.ContainsFunc(y.list(), func(wanted entry) bool {
			member, ok := x.get(wanted.key)
			return !ok || !e.contains(member, wanted.value)
		})
	}
	return e.equal(whole, part)
}

func (e *Machine) sum(v Value) (total Value, err error) {
	mark := e.hold(nil)
	defer e.drop(mark)
	err = e.eachMember(v, func(member Value) (err error) {
		total, err = e.extend(total, e.share(member))
		e.roots[mark], e.fresh = total, 0
		return err
	})
	markShared(total)
	return total, err
}

func (e *Machine) flatten(flat *array, v Value, levels float64) error {
	e.m.Call()
	defer e.m.Return()
	return e.eachMember(v, func(member Value) error {
		if kindOf(member) == kindArray && levels != 0 {
			return e.flatten(flat, member, levels-1)
		}
		e.push(flat, member)
		return nil
	})
}

func (e *Machine) indices(v, part Value) (Value, error) {
	s, wanted, ok := both[string](v, part)
	if !ok {
		if kindOf(v) == kindArray && kindOf(part) != kindArray {
			part = e.arrayOf(part)
		}
		return e.index(v, part)
	}
	found := e.newArray(0)
	for from := 0; wanted != ""; { // jq 1.7.1 counts bytes here
		i := strings.Index(s[from:], wanted)
		if i < 0 {
			break
		}
		e.m.Scan(i + len(wanted))
		e.push(found, float64(from+i))
		from += i + 1
	}
	return found, nil
}

func (e *Machine) search(v, target Value) (Value, error) {
	a, ok := v.(*array)
	if v == nil {
		return -1.0, nil
	} else if !ok {
		return nil, e.typeError(v, "cannot be searched from")
	}
	low, high := 0, len(a.items)-1
	for low <= high {
		switch middle := (low + high) / 2; e.compare(a.items[middle], target) {
		case 0:
			return float64(middle), nil
		case -1:
			low = middle + 1
		default:
			high = middle - 1
		}
	}
	return float64(-1 - low), nil
}

func (e *Machine) sortBy(v, by Value, grouped bool) (Value, error) {
	a, keys, ok := both[*array](v, by)
	if !ok || len(a.items) != len(keys.items) {
		return nil, e.pairError(v, by, "cannot be sorted, as they are not both arrays")
	}
	type keyed struct {
		key   Value
		index int
	}
	e.alloc(len(a.items) * (valueSize + numberSize))
	order := make([]keyed, len(a.items))
	single := !slices.ContainsFunc(keys.items, func(key Value) bool { return kindOf(key) != kindArray || len(key.(*array).items) != 1 })
	for i, key := range keys.items {
		if order[i] = (keyed{key, i}); single {
			order[i].key = key.(*array).items[0]
		}
	}
	slices.SortFunc(order, func(x, y keyed) int {
		e.m.Tick()
		if c := e.compare(x.key, y.key); c != 0 {
			return c
		}
		return x.index - y.index
	})
	sorted := e.newArray(0)
	if !grouped {
		e.growArray(sorted, len(order))
	}
	for i, group := 0, sorted; i < len(order); i++ {
		if grouped && (i == 0 || !e.equal(order[i-1].key, order[i].key)) {
			group = e.newArray(1)
			e.push(sorted, group)
		}
		e.push(group, a.items[order[i].index])
	}
	return sorted, nil
}

// extreme returns the first of the least items, or the last of the greatest.
func (e *Machine) extreme(v, by Value, least bool) (Value, error) {
	a, keys, ok := both[*array](v, by)
	if !ok || len(a.items) != len(keys.items) {
		return nil, e.pairError(v, by, "cannot be iterated over")
	} else if len(a.items) == 0 {
		return nil, nil
	}
	best := 0
	for i := 1; i < len(a.items); i++ {
		if e.m.Tick(); e.compare(keys.items[i], keys.items[best]) < 0 == least {
			best = i
		}
	}
	return a.items[best], nil
}
