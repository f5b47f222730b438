package awk

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
)

// POSIX leaves the order of "for (k in a)" open, but people compare output with gawk's. So the
// keys are put through a model of gawk's hash tables, in the order in which they were inserted.

// keys returns the subscripts of t in gawk's order.
func (in *interp) keys(t *table) []key {
	in.alloc(t.size * keySize)
	in.m.Fit(t.size * 2 * keySize)
	in.m.Work(len(t.dense)/8 + len(t.entries))
	keys := make([]key, 0, t.size)
	for i := range t.dense {
		if t.dense[i].kind != kindAbsent {
			keys = append(keys, intKey(i))
		}
	}
	for i := range t.entries {
		if t.entries[i].value.kind != kindAbsent {
			keys = append(keys, t.entries[i].key)
		}
	}
	if len(t.entries) == 0 {
		return keys
	}
	return in.arrange(keys, t.layout)
}

// arrange orders keys as one layout does. Those that it cannot hold go to another, and come first.
func (in *interp) arrange(keys []key, l layout) []key {
	if l == layoutText {
		return hashOrder(keys, 1, func(k key) uint32 {
			in.m.Scan(len(k.s))
			return hashText(k.text())
		})
	}
	var others []key
	own, leaves := keys[:0], naturalLeaves{seen: map[int]bool{}}
	for _, k := range keys {
		if k.isInt && (l == layoutInteger || k.n >= 0 && leaves.admit(k.n, len(own))) {
			own = append(own, k)
		} else {
			others = append(others, k)
		}
	}
	if len(others) > 0 {
		others = in.arrange(others, min(others[0].layout(), layoutInteger))
	}
	if l == layoutInteger {
		return append(others, hashOrder(own, 2, hashInteger)...)
	}
	slices.SortFunc(own, func(a, b key) int { return cmp.Compare(a.n, b.n) })
	return append(others, own...)
}

// naturalLeaves models the blocks in which gawk keeps natural numbers, until too much of them is empty.
type naturalLeaves struct {
	seen     map[int]bool
	capacity int
}

func (l *naturalLeaves) admit(n, count int) bool {
	const smallest, maxWaste = 10, 2048
	power := max(smallest, bits.Len(uint(n))-1)
	leaf := (power + 1) / 2
	for leaf > smallest {
		leaf = (leaf + 1) / 2
	}
	for power >= smallest {
		power = (power + 1) / 2
	}
	if l.capacity+1<<power-count > maxWaste {
		return false
	}
	if start := n >> leaf << leaf; !l.seen[start] {
		l.seen[start] = true
		l.capacity += 1 << leaf
	}
	return true
}

func hashText(s string) (h uint32) {
	for i := range len(s) {
		h = h*65599 + uint32(int8(s[i]))
	}
	return h
}

func hashInteger(k key) uint32 {
	h := uint32(k.n)
	h ^= h << 3
	h += h >> 5
	h ^= h << 4
	h += h >> 17
	h ^= h << 25
	return h + h>>6
}

// hashOrder lists keys as a chained table does whose links hold perLink keys, and are added at the front.
func hashOrder(keys []key, perLink int, hash func(key) uint32) []key {
	type slot struct{ hash, bucket, index uint32 }
	slots := make([]slot, len(keys))
	for i, k := range keys {
		slots[i] = slot{hash: hash(k), index: uint32(i)}
	}
	for _, size := range [...]int{13, 127, 1021, 8191, 16381, 32749, 65497, 131101, 262147, 524309, 1048583} {
		held := slots[:min(len(slots), 3*size-1)]
		starts := make([]int32, size+1)
		for i := range held {
			held[i].bucket = held[i].hash % uint32(size)
			starts[held[i].bucket+1]++
		}
		for i := range size {
			starts[i+1] += starts[i]
		}
		filled := make([]int32, size)
		for _, s := range slices.Clone(held) {
			link, count := int32(perLink), starts[s.bucket+1]-starts[s.bucket]
			n := filled[s.bucket]
			held[starts[s.bucket]+max(0, count-(n/link+1)*link)+n%link] = s
			filled[s.bucket]++
		}
		if len(held) == len(slots) {
			break
		}
	}
	ordered := make([]key, len(keys))
	for i, s := range slots {
		ordered[i] = keys[s.index]
	}
	return ordered
}

// sorted returns the entries of t in an order that PROCINFO["sorted_in"] and asort can name.
func (in *interp) sorted(t *table, how string) []entry {
	in.alloc(t.size * (keySize + valueSize))
	entries := make([]entry, 0, t.size)
	for _, k := range in.keys(t) {
		entries = append(entries, entry{k, *t.find(k)})
		entries[len(entries)-1].key.s = k.text()
	}
	if how != "@unsorted" && how != "" {
		order := in.ordering(how)
		slices.SortStableFunc(entries, func(a, b entry) int {
			in.m.Tick()
			return order(a, b)
		})
	}
	return entries
}

func (in *interp) ordering(how string) func(a, b entry) int {
	if f := in.functions[how]; f != nil {
		return func(a, b entry) int {
			base := len(in.stack)
			in.push(str(a.key.s), a.value, str(b.key.s), b.value)
			return cmp.Compare(in.call(f, base).number(), 0)
		}
	}
	if name, ok := strings.CutSuffix(how, "_desc"); ok && how[0] == '@' {
		order := in.ordering(name + "_asc")
		return func(a, b entry) int { return order(b, a) }
	}
	byKey := func(a, b entry) int { return in.compareText(a.key.s, b.key.s) }
	byText := func(a, b value) int { return in.compareText(in.text(a), in.text(b)) }
	byValue := func(order func(a, b value) int) func(a, b entry) int {
		return func(a, b entry) int {
			c := cmp.Compare(bit(a.value.kind == kindTable), bit(b.value.kind == kindTable))
			if c == 0 && a.value.kind != kindTable {
				c = order(a.value, b.value)
			}
			if c == 0 {
				return byKey(a, b)
			}
			return c
		}
	}
	switch how {
	case "@ind_str_asc":
		return byKey
	case "@ind_num_asc":
		return func(a, b entry) int { return cmp.Or(cmp.Compare(toNumber(a.key.s), toNumber(b.key.s)), byKey(a, b)) }
	case "@val_str_asc":
		return byValue(byText)
	case "@val_num_asc":
		return byValue(func(a, b value) int {
			if c := cmp.Compare(a.number(), b.number()); c != 0 {
				return c
			}
			return byText(a, b)
		})
	case "@val_type_asc":
		return byValue(func(a, b value) int {
			x, aNumeric := a.numeric()
			y, bNumeric := b.numeric()
			if !aNumeric && !bNumeric {
				return byText(a, b)
			}
			return cmp.Or(cmp.Compare(bit(bNumeric), bit(aNumeric)), cmp.Compare(x, y))
		})
	}
	in.fatalf("sort comparison function `%s' is not defined", how)
	return nil
}

// loopKeys returns the subscripts that "for (k in t)" visits, and whether its integers are of kindIndex.
func (in *interp) loopKeys(t *table) (_ []key, counts bool) {
	how := in.procinfo.find(key{s: "sorted_in"})
	if how == nil || how.kind == kindTable {
		return in.keys(t), t.layout != layoutText
	}
	counts = t.layout != layoutText && !strings.HasPrefix(how.s, "@ind_str")
	entries := in.sorted(t, in.text(*how))
	keys := make([]key, len(entries))
	for i := range entries {
		keys[i] = entries[i].key
	}
	return keys, counts
}

// sortInto is asort, or asorti if ofKeys is set.
func (in *interp) sortInto(target, source *table, how string, ofKeys bool) int {
	entries, counts := in.sorted(source, how), source.layout != layoutText && strings.HasPrefix(how, "@ind_num")
	target.reset()
	for i, e := range entries {
		if ofKeys {
			e.value = in.subscriptValue(e.key, counts)
		} else if e.value.kind == kindTable && target != source {
			e.value = in.deepCopy(e.value.table())
		}
		in.set(target, intKey(i+1), e.value)
	}
	return len(entries)
}

func (in *interp) deepCopy(t *table) value {
	in.m.Call()
	defer in.m.Return()
	dup := in.newTable()
	dup.undecided = t.undecided
	for _, k := range in.keys(t) {
		v := *t.find(k)
		if v.kind == kindTable {
			v = in.deepCopy(v.table())
		}
		in.set(dup, k, v)
	}
	return tableValue(dup)
}
