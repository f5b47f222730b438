package linesort

import (
	"encoding/binary"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A Source sets e, which is always the same entry, to its next one. It reports false at its end.
type Source func(e *Entry) bool

// FromRun returns the entries of what Sort returned.
func FromRun(run []byte) Source {
	return func(e *Entry) bool {
		if len(run) == 0 {
			return false
		}
		keySize, n := binary.Uvarint(run)
		size, k := binary.Uvarint(run[n:])
		end := n + k + int(size)
		e.data, e.keySize, run = run[n+k:end], int(keySize), run[end:]
		return true
	}
}

// Merge passes on the entries of sorted sources in order. Of equal entries, the earlier source's come first.
func (o *Order) Merge(m *budget.Meter, sources []Source, emit func(Entry)) {
	heads, heap := make([]Entry, len(sources)), make([]int, 0, len(sources))
	prefixes := make([]uint64, len(sources))
	advance := func(i int) bool {
		more := sources[i](&heads[i])
		prefixes[i] = o.prefix(heads[i])
		return more
	}
	before := func(a, b int) bool {
		if prefixes[a] != prefixes[b] {
			return prefixes[a] < prefixes[b]
		}
		order := o.Compare(heads[a], heads[b])
		return order < 0 || order == 0 && a < b
	}
	sink := func(i int) {
		for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
			if child+1 < len(heap) && before(heap[child+1], heap[child]) {
				child++
			}
			if before(heap[i], heap[child]) {
				return
			}
			heap[i], heap[child] = heap[child], heap[i]
		}
	}
	for i := range sources {
		if advance(i) {
			heap = append(heap, i)
		}
	}
	for i := len(heap) / 2; i >= 0; i-- {
		sink(i)
	}
	for ; len(heap) > 0; sink(0) {
		m.Tick()
		first := heap[0]
		if emit(heads[first]); !advance(first) {
			heap[0] = heap[len(heap)-1]
			heap = heap[:len(heap)-1]
		}
	}
}

// prefix returns a number that orders entries as Compare does, except that more are equal.
func (o *Order) prefix(e Entry) (n uint64) {
	if o.keysOnly() {
		e.data = e.data[:e.keySize]
	}
	if len(e.data) >= 8 {
		n = binary.BigEndian.Uint64(e.data)
	} else {
		for i, c := range e.data {
			n |= uint64(c) << (56 - 8*i)
		}
	}
	if o.backward() {
		return ^n
	}
	return n
}
