package awk

import (
	"math"
	"slices"
)

// A key is a subscript. One that spells an integer is kept as that integer.
type key struct {
	s     string
	n     int
	isInt bool
}

func intKey(n int) key { return key{n: n, isInt: true} }

func textKey(s string) key {
	if s == "" || len(s) > 11 || s[0] > '9' {
		return key{s: s}
	}
	digits, sign := s, int64(1)
	if s[0] == '-' {
		digits, sign = s[1:], -1
	}
	if digits == "" || digits[0] == '0' && len(s) > 1 {
		return key{s: s}
	}
	n := int64(0)
	for i := range len(digits) {
		if !isDigit(digits[i]) {
			return key{s: s}
		}
		n = n*10 + int64(digits[i]-'0')
	}
	if n > math.MaxInt32 {
		return key{s: s}
	}
	return intKey(int(sign * n))
}

func (in *interp) numberKey(f float64) key {
	if f >= -math.MaxInt32 && f <= math.MaxInt32 && f == float64(int(f)) {
		return intKey(int(f))
	}
	return textKey(in.numberText(f))
}

func (in *interp) keyOf(v value) key {
	if v.kind == kindNumber {
		return in.numberKey(v.n)
	}
	return textKey(v.s)
}

func (k key) text() string {
	if k.isInt {
		return formatInteger(k.n)
	}
	return k.s
}

type entry struct {
	key   key
	value value
}

// A layout is one of the three structures that gawk picks by an array's first subscript.
type layout uint8

const (
	layoutText layout = iota
	layoutInteger
	layoutNatural
)

func (k key) layout() layout {
	if !k.isInt {
		return layoutText
	} else if k.n < 0 {
		return layoutInteger
	}
	return layoutNatural
}

// A table is an array. A pointer to an element is good until the table next changes.
type table struct {
	dense     []value // by subscript
	entries   []entry // the others, in the order of insertion
	texts     map[string]int32
	integers  map[int]int32
	size      int
	dead      int // entries that were removed and are not yet squeezed out
	epoch     int // of the latest census that counted it
	layout    layout
	undecided bool // the variable may yet be used as a scalar
}

func (in *interp) newTable() *table {
	in.alloc(tableSize)
	return &table{}
}

func (t *table) find(k key) *value {
	var i int32
	var ok bool
	switch {
	case !k.isInt:
		i, ok = t.texts[k.s]
	case uint(k.n) >= uint(len(t.dense)):
		i, ok = t.integers[k.n]
	case t.dense[k.n].kind != kindAbsent:
		return &t.dense[k.n]
	}
	if !ok {
		return nil
	}
	return &t.entries[i].value
}

// element finds an element, or makes it.
func (in *interp) element(t *table, k key) *value {
	if len(k.s) > maxHidden {
		in.m.Scan(len(k.s))
	}
	if v := t.find(k); v != nil {
		return v
	}
	if t.size == 0 {
		t.layout = k.layout()
	}
	t.size++
	fitsDense := k.n <= len(t.dense) || len(t.integers) == 0 && k.n < 2*t.size+16
	if t.layout == layoutNatural && k.layout() == layoutNatural && fitsDense {
		for len(t.dense) <= k.n {
			t.dense = append(grow(in, t.dense, valueSize), value{kind: kindAbsent})
		}
		t.dense[k.n].kind = kindUnset
		return &t.dense[k.n]
	}
	k.s = in.clone(k.s)
	t.entries = append(grow(in, t.entries, entrySize), entry{key: k})
	t.index(len(t.entries) - 1)
	return &t.entries[len(t.entries)-1].value
}

// grow returns s with room for one more element.
func grow[T any](in *interp, s []T, size int) []T {
	if len(s) < cap(s) {
		return s
	}
	room := max(4, min(2*len(s), len(s)+len(s)/2+4096))
	in.alloc(room * size)
	return append(make([]T, 0, room), s...)
}

func (t *table) index(i int) {
	if k := t.entries[i].key; k.isInt {
		if t.integers == nil {
			t.integers = map[int]int32{}
		}
		t.integers[k.n] = int32(i)
	} else {
		if t.texts == nil {
			t.texts = map[string]int32{}
		}
		t.texts[k.s] = int32(i)
	}
}

func (t *table) remove(k key) {
	v := t.find(k)
	if v == nil {
		return
	}
	*v = value{kind: kindAbsent}
	switch t.size--; {
	case t.size == 0:
		*t = table{}
		return
	case !k.isInt:
		delete(t.texts, k.s)
	case uint(k.n) < uint(len(t.dense)):
		return
	default:
		delete(t.integers, k.n)
	}
	if t.dead++; t.dead > 8+len(t.entries)/2 {
		t.entries = slices.Clone(slices.DeleteFunc(t.entries, func(e entry) bool { return e.value.kind == kindAbsent }))
		t.texts, t.integers, t.dead = nil, nil, 0
		for i := range t.entries {
			t.index(i)
		}
	}
}

// reset empties t, but keeps room for what split puts in a table again and again.
func (t *table) reset() {
	dense := t.dense
	if *t = (table{}); cap(dense) <= 256 {
		clear(dense)
		t.dense = dense[:0]
	}
}

func (in *interp) set(t *table, k key, v value) { *in.element(t, k) = v }
