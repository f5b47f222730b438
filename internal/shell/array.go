package shell

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

// A list is an indexed array.
type list struct {
	values  []string
	indexes []int64 // nil while they are 0, 1, 2...
}

func (l *list) end() int64 {
	if n := len(l.indexes); n > 0 {
		return l.indexes[n-1] + 1
	}
	return int64(len(l.values))
}

// find returns the position of the first element whose index is at least the given one.
func (l *list) find(index int64) (position int, found bool) {
	if l.indexes == nil {
		return int(min(index, int64(len(l.values)))), index < int64(len(l.values))
	}
	return slices.BinarySearch(l.indexes, index)
}

func (l *list) get(index int64) (string, bool) {
	if i, found := l.find(index); found {
		return l.values[i], true
	}
	return "", false
}

func (l *list) makeSparse() {
	if l.indexes == nil {
		l.indexes = make([]int64, len(l.values))
		for i := range l.indexes {
			l.indexes[i] = int64(i)
		}
	}
}

// set returns how many elements it had to move.
func (l *list) set(index int64, value string) (moved int) {
	i, found := l.find(index)
	if found {
		l.values[i] = value
		return 0
	}
	if l.indexes != nil || index > int64(len(l.values)) {
		l.makeSparse()
		l.indexes = slices.Insert(l.indexes, i, index)
	}
	l.values = slices.Insert(l.values, i, value)
	return len(l.values) - i
}

func (l *list) delete(index int64) (moved int) {
	i, found := l.find(index)
	switch {
	case !found:
		return 0
	case l.indexes == nil && i == len(l.values)-1:
	case i == 0 && len(l.values) > 1:
		l.makeSparse()
		l.values[0] = ""
		l.indexes, l.values = l.indexes[1:], l.values[1:]
		return 0
	default:
		l.makeSparse()
		l.indexes = slices.Delete(l.indexes, i, i+1)
	}
	l.values = slices.Delete(l.values, i, i+1)
	return len(l.values) - i
}

// A dict is an associative array. It lists its keys in the order of bash's hash table, which
// scripts' recorded output often depends on.
type dict struct {
	entries map[string]dictEntry
	added   int
	buckets uint32
}

type dictEntry struct {
	value string
	order int
}

const firstBuckets = 1024

func newDict() *dict { return &dict{entries: map[string]dictEntry{}, buckets: firstBuckets} }

func (d *dict) set(key, value string) {
	entry, exists := d.entries[key]
	if !exists {
		if len(d.entries) >= 2*int(d.buckets) {
			for _, key := range d.keys() {
				d.added++
				d.entries[key] = dictEntry{d.entries[key].value, d.added}
			}
			d.buckets *= 4
		}
		d.added++
		entry.order = d.added
	}
	d.entries[key] = dictEntry{value, entry.order}
}

func bucketOf(key string, buckets uint32) uint32 {
	hash := uint32(2166136261)
	for i := range len(key) {
		hash = hash*16777619 ^ uint32(int8(key[i]))
	}
	return hash & (buckets - 1)
}

func (d *dict) keys() []string {
	type placed struct {
		key    string
		bucket uint32
		order  int
	}
	all := make([]placed, 0, len(d.entries))
	for key, entry := range d.entries {
		all = append(all, placed{key, bucketOf(key, d.buckets), entry.order})
	}
	slices.SortFunc(all, func(a, b placed) int { return cmp.Or(cmp.Compare(a.bucket, b.bucket), b.order-a.order) })
	keys := make([]string, len(all))
	for i, p := range all {
		keys[i] = p.key
	}
	return keys
}

// The methods below treat a nil variable as unset, and a scalar as an array of one.

func (v *variable) first() (string, bool) {
	switch {
	case v == nil:
		return "", false
	case v.list != nil:
		return v.list.get(0)
	case v.dict != nil:
		entry, ok := v.dict.entries["0"]
		return entry.value, ok
	}
	return v.value, true
}

func (v *variable) scalar() string {
	text, _ := v.first()
	return text
}

func (v *variable) count() int {
	switch {
	case v == nil:
		return 0
	case v.list != nil:
		return len(v.list.values)
	case v.dict != nil:
		return len(v.dict.entries)
	}
	return 1
}

// values returns the elements, which the caller must not change.
func (v *variable) values(sh *shell) []string {
	switch {
	case v == nil:
		return nil
	case v.list != nil:
		return v.list.values
	case v.dict == nil:
		return []string{v.value}
	}
	values := v.keys(sh)
	for i, key := range values {
		values[i] = v.dict.entries[key].value
	}
	return values
}

func (v *variable) keys(sh *shell) []string {
	sh.hold(v.count() * 48)
	sh.m.Work(4 * v.count())
	if v != nil && v.dict != nil {
		return v.dict.keys()
	}
	keys := make([]string, v.count())
	for i := range keys {
		if keys[i] = strconv.Itoa(i); v.list != nil && v.list.indexes != nil {
			keys[i] = strconv.FormatInt(v.list.indexes[i], 10)
		}
	}
	return keys
}

func (v *variable) cloneElements() {
	if v.list != nil {
		v.list = &list{slices.Clone(v.list.values), slices.Clone(v.list.indexes)}
	}
	if v.dict != nil {
		v.dict = &dict{maps.Clone(v.dict.entries), v.dict.added, v.dict.buckets}
	}
}

// A slot is an evaluated subscript.
type slot struct {
	key   string
	index int64
}

// slot evaluates a subscript for the named variable. It reports false for one that can name no element.
func (sh *shell) slot(name string, s *subscript) (slot, bool) {
	if v := sh.vars.m[name]; v != nil && v.attrs&attrAssoc != 0 {
		key := sh.key(s)
		return slot{key: key}, key != ""
	}
	return sh.indexSlot(name, sh.index(s))
}

func (sh *shell) indexSlot(name string, index int64) (slot, bool) {
	if index < 0 {
		if v := sh.current(name, sh.vars.m[name]); v != nil && v.list != nil {
			index += v.list.end()
		}
	}
	return slot{index: index}, index >= 0
}

func (v *variable) at(s slot) (string, bool) {
	switch {
	case v != nil && v.dict != nil:
		entry, ok := v.dict.entries[s.key]
		return entry.value, ok
	case v != nil && v.list != nil:
		return v.list.get(s.index)
	case s.index == 0:
		return v.first()
	}
	return "", false
}

func (sh *shell) element(name string, s *subscript) (string, bool) {
	at, ok := sh.slot(name, s)
	if !ok {
		sh.errorf("%s: bad array subscript", name)
		return "", false
	}
	return sh.current(name, sh.vars.m[name]).at(at)
}

// makeArray gives a writable variable elements, of which its old value is the first.
func (sh *shell) makeArray(v *variable, kind attributes) {
	if v.attrs&attrsOfArray != 0 {
		return
	}
	value, wasSet := v.value, v.attrs&attrUnset == 0
	sh.charge(v, -len(value))
	if v.attrs, v.value, v.spare = v.attrs&^attrNameref|kind, "", nil; kind == attrAssoc {
		v.dict = newDict()
	} else {
		v.list = &list{}
	}
	if wasSet {
		sh.storeAt(v, slot{key: "0"}, value)
	}
}

// storeAt sets an element of a writable variable.
func (sh *shell) storeAt(v *variable, s slot, value string) {
	sh.makeArray(v, attrIndexed)
	v.attrs &^= attrUnset
	if old, exists := v.at(s); exists {
		sh.charge(v, len(value)-len(old))
	} else if v.dict != nil {
		sh.charge(v, entryCost+len(s.key)+len(value))
	} else {
		sh.charge(v, fieldCost+len(value))
	}
	if v.dict != nil {
		v.dict.set(s.key, value)
	} else {
		sh.m.Scan(8 * v.list.set(s.index, value))
	}
}

func (sh *shell) deleteAt(v *variable, s slot) {
	old, exists := v.at(s)
	if exists && v.dict != nil {
		delete(v.dict.entries, s.key)
		sh.charge(v, -entryCost-len(s.key)-len(old))
	} else if exists {
		sh.m.Scan(8 * v.list.delete(s.index))
		sh.charge(v, -fieldCost-len(old))
	}
}

// clearElements empties a writable variable, and makes it an array if it is not.
func (sh *shell) clearElements(v *variable) {
	sh.charge(v, variableCost-v.cost)
	kind := max(v.attrs&attrsOfArray, attrIndexed)
	v.value, v.list, v.dict, v.attrs = "", nil, nil, v.attrs&^attrsOfArray|attrUnset
	sh.makeArray(v, kind)
	v.attrs &^= attrUnset
}

// setList makes name an indexed array of the values.
func (sh *shell) setList(name string, values []string) bool {
	name, old := sh.resolve(name)
	if !sh.checkWritable(name, old) {
		return false
	}
	v := sh.writable(name)
	v.attrs &^= attrAssoc
	sh.clearElements(v)
	for i, value := range values {
		sh.storeAt(v, slot{index: int64(i)}, sh.convert(v.attrs, value))
	}
	return true
}
