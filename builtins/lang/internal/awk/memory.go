package awk

import (
	"strings"

	"github.com/vsh/vsh/builtins/lang/internal/strcat"
)

// Strings and tables are garbage collected, so nothing says when one is freed. Each allocation is
// charged, and when the charge has grown enough a census counts what the variables still reach and
// gives back the rest. What was allocated since a loop last turned may be part of an unfinished
// expression, and counts as alive.

const (
	valueSize   = 32
	entrySize   = 112 // with its share of an index
	tableSize   = 160
	keySize     = 32
	censusFloor = 1 << 20
	// maxHidden is the longest string that a part of it may keep alive unseen.
	maxHidden = 256
)

type memory struct {
	charged int // reserved from the meter
	spare   int // the part of charged that is not yet allocated
	fresh   int // allocated by the running function since a loop last turned
	pinned  int // fresh of the functions that wait for it
	limit   int // the charge that brings on the next census
	epoch   int
	joiner  strcat.Joiner
}

// alloc charges n bytes that are about to be allocated.
func (in *interp) alloc(n int) {
	if n > in.spare {
		in.replenish(n)
	}
	in.spare -= n
	in.fresh += n
}

func (in *interp) replenish(n int) {
	n = max(n, 8<<10)
	if n > in.limit-in.charged || !in.m.TryReserve(n) {
		live := min(in.census()+in.fresh+in.pinned, in.charged-in.spare)
		in.m.Release(in.charged - live)
		in.charged, in.spare = live, 0
		in.m.Reserve(n)
		in.m.Fit(live / 16) // without some headroom, a program at its limit would do nothing but count
		in.limit = max(censusFloor, 2*(live+n))
	}
	in.m.Scan(n)
	in.charged += n
	in.spare += n
}

func (in *interp) census() int {
	in.joiner.Forget()
	in.epoch++
	clear(in.stack[len(in.stack):cap(in.stack)])
	clear(in.fields[len(in.fields):cap(in.fields)])
	var tally strcat.Tally
	var tables []*table
	add := func(values ...value) {
		in.m.Scan(len(values) * 8)
		for _, v := range values {
			if v.kind != kindTable {
				tally.Add(v.s)
			} else if t := v.table(); t.epoch != in.epoch {
				t.epoch, tables = in.epoch, append(tables, t)
			}
		}
	}
	for _, v := range in.globals {
		add(*v)
	}
	add(in.stack...)
	add(in.fields...)
	add(in.record)
	for len(tables) > 0 {
		t := tables[len(tables)-1]
		tables = tables[:len(tables)-1]
		tally.Bytes += tableSize + cap(t.dense)*valueSize + cap(t.entries)*entrySize
		add(t.dense...)
		for i := range t.entries {
			tally.Add(t.entries[i].key.s)
			add(t.entries[i].value)
		}
	}
	return tally.Bytes
}

// keep returns b as a string, and charges for it.
func (in *interp) keep(b []byte) string {
	in.alloc(len(b))
	return string(b)
}

func (in *interp) clone(s string) string {
	in.alloc(len(s))
	return strings.Clone(s)
}

// part returns whole[start:end], copied if it would keep much else alive.
func (in *interp) part(whole string, start, end int) string {
	if len(whole) > maxHidden && end-start < len(whole) {
		return in.clone(whole[start:end])
	}
	return whole[start:end]
}

// closureStack is the Go stack that is charged for each node above a call, as recursion multiplies it.
const closureStack = 192

// nest counts a level of the tree that is being compiled, and returns what leaves it.
func (in *interp) nest() func() {
	in.m.Call()
	in.nesting++
	return func() {
		in.nesting--
		in.m.Return()
	}
}
