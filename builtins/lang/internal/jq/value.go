// Package jq implements the language of jq 1.7.1.
//
// A program is lexed, parsed to a tree and compiled to closures. An expression with at most one
// output returns it directly; any other passes each output to a continuation.
package jq

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Value is nil, a bool, a float64, a string, or a number literal, array or object of this package.
type Value = any

// A header is what arrays and objects have in common.
type header struct {
	state ownership
	epoch uint32 // of the latest census that counted it
}

type array struct {
	header
	items []Value
	base  *array // whose memory items lies in, for a slice
}

type entry struct {
	key   string
	value Value
}

// An object keeps its keys in the order of insertion.
type object struct {
	header
	entries []entry
	index   map[string]int32 // built on demand for a large object
	dead    int              // entries that were removed and are not yet squeezed out
}

// A tombstone is the value of a removed entry.
type tombstone struct{}

// linearSearchMax is the size up to which an object has no index.
const linearSearchMax = 12

func (o *object) len() int { return len(o.entries) - o.dead }

// list returns the entries in order.
func (o *object) list() []entry {
	if o.dead > 0 {
		o.entries = slices.DeleteFunc(o.entries, func(en entry) bool { return en.value == Value(tombstone{}) })
		o.index, o.dead = nil, 0
	}
	return o.entries
}

func (o *object) find(key string) int {
	if len(o.entries) <= linearSearchMax {
		for i := range o.entries {
			if o.entries[i].key == key {
				return i
			}
		}
		return -1
	}
	if o.index == nil {
		o.index = make(map[string]int32, len(o.entries))
		for i := range o.entries {
			o.index[o.entries[i].key] = int32(i)
		}
	}
	if i, ok := o.index[key]; ok {
		return int(i)
	}
	return -1
}

func (o *object) get(key string) (Value, bool) {
	if i := o.find(key); i >= 0 {
		return o.entries[i].value, true
	}
	return nil, false
}

func (o *object) remove(key string) {
	switch i := o.find(key); {
	case i < 0:
	case o.index == nil:
		o.entries = slices.Delete(o.entries, i, i+1)
	default:
		delete(o.index, key)
		o.entries[i] = entry{value: tombstone{}}
		if o.dead++; o.dead > len(o.entries)/2 {
			o.list()
		}
	}
}

func (e *Machine) newArray(room int) *array {
	if e.allocEach(room, valueSize, arraySize); room == 1 || room == 2 { // one allocation in place of two
		small := new(struct {
			array
			room [2]Value
		})
		small.items = small.room[:0]
		return &small.array
	}
	return &array{items: make([]Value, 0, room)}
}

func (e *Machine) newObject(room int) *object {
	if e.allocEach(room, entryCost(room), objectSize); room >= 2 && room <= 4 {
		small := new(struct {
			object
			room [4]entry
		})
		small.entries = small.room[:0]
		return &small.object
	}
	return &object{entries: make([]entry, 0, room)}
}

// Array returns an array of the items.
func (e *Machine) Array(items ...Value) Value { return e.arrayOf(items...) }

func (e *Machine) arrayOf(items ...Value) *array {
	a := e.newArray(len(items))
	a.items = append(a.items, items...)
	return a
}

// Object returns an object of alternating keys, which are strings, and values.
func (e *Machine) Object(pairs ...Value) Value {
	o := e.newObject(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		e.put(o, pairs[i].(string), pairs[i+1])
	}
	return o
}

// push appends to an array that nothing else can see.
func (e *Machine) push(a *array, v Value) {
	if len(a.items) == cap(a.items) {
		e.growArray(a, 1)
	}
	a.items = append(a.items, v)
}

func (e *Machine) growArray(a *array, n int) {
	if n > cap(a.items)-len(a.items) {
		room := grown(len(a.items), n)
		e.allocEach(room, valueSize, 0)
		a.items = append(make([]Value, 0, room), a.items...)
	}
}

// grown returns the capacity for n more elements after length.
func grown(length, n int) int { return max(length+n, 4, min(2*length, length+length/4+4096)) }

// put sets a key of an object that nothing else can see.
func (e *Machine) put(o *object, key string, v Value) {
	e.m.Scan(len(key))
	if i := o.find(key); i >= 0 {
		o.entries[i].value = v
		return
	}
	if len(o.entries) == cap(o.entries) {
		room := grown(len(o.entries), 1)
		e.allocEach(room, entryCost(room), 0)
		o.entries = append(make([]entry, 0, room), o.entries...)
	}
	if o.index != nil {
		o.index[key] = int32(len(o.entries))
	}
	o.entries = append(o.entries, entry{key, v})
}

func (e *Machine) sortedEntries(o *object) []entry {
	e.m.Fit(o.len() * entrySize)
	sorted := slices.Clone(o.list())
	slices.SortFunc(sorted, func(a, b entry) int {
		e.m.Scan(min(len(a.key), len(b.key)))
		return strings.Compare(a.key, b.key)
	})
	return sorted
}

// A kind is a type of value. Kinds are declared in their sorting order.
type kind uint8

const (
	kindNull kind = iota
	kindFalse
	kindTrue
	kindNumber
	kindString
	kindArray
	kindObject
)

func kindOf(v Value) kind {
	switch v := v.(type) {
	case bool:
		if v {
			return kindTrue
		}
		return kindFalse
	case float64, *decimal:
		return kindNumber
	case string:
		return kindString
	case *array:
		return kindArray
	case *object:
		return kindObject
	}
	return kindNull
}

var kindNames = [...]Value{"null", "boolean", "boolean", "number", "string", "array", "object"}

func typeName(v Value) string { return kindNames[kindOf(v)].(string) }

// Truthy reports whether v is neither null nor false.
func Truthy(v Value) bool {
	if b, ok := v.(bool); ok {
		return b
	}
	return v != nil
}

// compare orders any two values. NaN is less than every number, itself included.
func (e *Machine) compare(a, b Value) int {
	if x, ok := a.(float64); ok {
		if y, ok := b.(float64); ok {
			return compareFloats(x, y)
		}
	}
	ka, kb := kindOf(a), kindOf(b)
	if ka != kb {
		return cmp.Compare(ka, kb)
	}
	switch ka {
	case kindNumber:
		return e.compareNumbers(a, b)
	case kindString:
		x, y := a.(string), b.(string)
		e.m.Scan(min(len(x), len(y)))
		return strings.Compare(x, y)
	case kindArray:
		e.m.Call()
		order := slices.CompareFunc(a.(*array).items, b.(*array).items, func(x, y Value) int {
			e.m.Tick()
			return e.compare(x, y)
		})
		e.m.Return()
		return order
	case kindObject:
		return e.compareObjects(a.(*object), b.(*object))
	}
	return 0
}

func (e *Machine) compareObjects(a, b *object) int {
	x, y := e.sortedEntries(a), e.sortedEntries(b)
	if order := slices.CompareFunc(x, y, func(p, q entry) int { return strings.Compare(p.key, q.key) }); order != 0 {
		return order
	}
	e.m.Call()
	e.m.Reserve(2 * len(x) * entrySize)
	order := slices.CompareFunc(x, y, func(p, q entry) int { return e.compare(p.value, q.value) })
	e.m.Release(2 * len(x) * entrySize)
	e.m.Return()
	return order
}

func (e *Machine) equal(a, b Value) bool {
	e.m.Tick()
	switch x := a.(type) {
	case string:
		y, ok := b.(string)
		e.m.Scan(min(len(x), len(y)))
		return ok && x == y
	case *array:
		y, ok := b.(*array)
		if !ok || x == y {
			return ok
		}
		e.m.Call()
		defer e.m.Return()
		return slices.EqualFunc(x.items, y.items, e.equal)
	case *object:
		y, ok := b.(*object)
		if !ok || x == y || x.len() != y.len() {
			return x == y
		}
		e.m.Call()
		defer e.m.Return()
		for _, en := range x.list() {
			if other, ok := y.get(en.key); !ok || !e.equal(en.value, other) {
				return false
			}
		}
		return true
	}
	return e.compare(a, b) == 0
}

// text returns s as a value, and charges for it.
func (e *Machine) text(s []byte) Value {
	e.alloc(stringSize + len(s))
	return string(s)
}

// substring copies s, which is part of another string and must not keep all of that alive.
func (e *Machine) substring(s string) Value {
	e.alloc(stringSize + len(s))
	return strings.Clone(s)
}

// String returns data as a value, with U+FFFD for each invalid sequence.
func (e *Machine) String(data []byte) Value {
	if utf8.Valid(data) {
		return e.text(data)
	}
	e.alloc(stringSize + 3*len(data))
	var b strings.Builder
	for len(data) > 0 {
		r, n := utf8.DecodeRune(data)
		if r == utf8.RuneError && n == 1 {
			n = invalidLength(data)
		}
		b.WriteRune(r)
		data = data[n:]
	}
	return b.String()
}

// invalidLength returns how many bytes of a bad sequence jq replaces with one character.
func invalidLength(data []byte) int {
	want := 1
	switch c := data[0]; {
	case c >= 0xc2 && c <= 0xdf:
		want = 2
	case c >= 0xe0 && c <= 0xef:
		want = 3
	case c >= 0xf0 && c <= 0xf4:
		want = 4
	}
	if want > len(data) {
		return len(data)
	}
	n := 1
	for n < want && !utf8.RuneStart(data[n]) {
		n++
	}
	return n
}
