package jq

import (
	"github.com/vsh/vsh/builtins/lang/internal/strcat"
	"github.com/vsh/vsh/internal/kernel/budget"
)

// Values are garbage collected, so nothing says when one is freed. Each allocation is charged, and
// when the charge has grown enough a census counts what the roots still reach and gives back the rest.
// Code that keeps a value while it evaluates something else makes it a root with hold. A builtin that
// evaluates nothing need not: whatever was allocated since the latest hold counts as alive.

const (
	valueSize   = 16
	numberSize  = 8
	stringSize  = 24
	entrySize   = 32
	indexSize   = 40 // for each key of a large object
	arraySize   = 48
	objectSize  = 48
	frameSize   = 48
	pathSize    = 48
	rootSize    = 384 // with the Go stack of the code that holds it
	censusFloor = 1 << 20
)

type memory struct {
	roots   []any
	charged int // reserved from the meter
	spare   int // the part of charged that is not yet allocated
	fresh   int // allocated since the latest hold
	limit   int // the charge that brings on the next census
	epoch   uint32
	pending []Value // the stack of a walk
	joiner  strcat.Joiner
}

// A root is something other than a value that keeps values alive.
type root interface{ count(c *census) }

func entryCost(room int) int {
	if room > linearSearchMax {
		return entrySize + indexSize
	}
	return entrySize
}

// hold makes v, a value or a root, alive until drop is called with the result.
func (e *Machine) hold(v any) int {
	if e.fresh = 0; len(e.roots) == cap(e.roots) {
		e.roots = budget.Grow(e.m, e.roots, 1, rootSize)
	}
	e.roots = append(e.roots, v)
	return len(e.roots) - 1
}

func (e *Machine) drop(mark int) { e.roots = e.roots[:mark] }

// alloc charges n bytes that are about to be allocated.
func (e *Machine) alloc(n int) {
	if n > e.spare {
		e.replenish(n)
	}
	e.spare -= n
	e.fresh += n
}

// allocEach charges for count elements and a header. Every element may come to hold a boxed number.
func (e *Machine) allocEach(count, size, head int) {
	e.alloc(head)
	e.alloc(budget.Times(count, size+numberSize))
}

func (e *Machine) replenish(n int) {
	n = max(n, 8<<10)
	if n > e.limit-e.charged || !e.m.TryReserve(n) {
		e.collect()
		e.m.Reserve(n)
		// Without some headroom, a program at its limit would do nothing but count.
		e.m.Fit(e.charged / 16)
		e.limit = max(censusFloor, e.charged+n+(e.charged+n)/2)
	}
	e.m.Scan(n)
	e.charged += n
	e.spare += n
}

// collect gives back the charge for what is no longer alive.
func (e *Machine) collect() {
	clear(e.roots[len(e.roots):cap(e.roots)])
	e.joiner.Forget()
	e.epoch++
	c := census{e: e}
	for _, r := range e.roots {
		c.add(r)
	}
	for _, v := range e.constants {
		c.add(v)
	}
	c.finish()
	live := min(c.Bytes+e.fresh, e.charged-e.spare)
	e.m.Release(e.charged - live)
	e.charged, e.spare = live, 0
}

type census struct {
	strcat.Tally
	e     *Machine
	stack []Value
}

func (c *census) first(h *header) bool {
	seen := h.epoch == c.e.epoch
	h.epoch = c.e.epoch
	return !seen
}

func (c *census) add(v any) {
	switch x := v.(type) {
	case float64:
		c.Bytes += numberSize
	case string:
		c.Bytes += stringSize
		c.Add(x)
	case *decimal:
		c.Bytes += 2 * stringSize
		c.Add(x.digits)
	case *array:
		if c.first(&x.header) {
			c.stack = append(c.stack, v)
		}
	case *object:
		if c.first(&x.header) {
			c.stack = append(c.stack, v)
		}
	case root:
		x.count(c)
	}
}

func (c *census) finish() {
	for len(c.stack) > 0 {
		v := c.stack[len(c.stack)-1]
		c.stack = c.stack[:len(c.stack)-1]
		switch v := v.(type) {
		case *array:
			c.Bytes += arraySize
			if v.base != nil {
				c.add(v.base)
				continue
			}
			c.Bytes += cap(v.items) * valueSize
			c.e.m.Work(1 + len(v.items)/8)
			for _, item := range v.items {
				c.add(item)
			}
		case *object:
			c.Bytes += objectSize + cap(v.entries)*entryCost(cap(v.entries))
			c.e.m.Work(1 + len(v.entries)/8)
			for _, en := range v.entries {
				c.Add(en.key)
				c.add(en.value)
			}
		}
	}
}

// An ownership says whether a container may be changed in place.
//
// The state of a reduce or of an assignment is passed along a line of updates, none of which needs its
// input afterwards. The containers that they copy are marked owned, and later updates in the line
// change those in place. A value that enters the line, or is kept by anything else, goes through share.
type ownership uint8

const (
	unchecked ownership = iota // immutable, but may contain owned containers
	shared                     // immutable throughout
	owned
)

// share makes v immutable throughout. No container is walked twice.
func (e *Machine) share(v Value) Value {
	if !markShared(v) {
		return v
	}
	stack := append(e.pending, v)
	for len(stack) > 0 {
		top := stack[len(stack)-1]
		stack[len(stack)-1] = nil
		stack = stack[:len(stack)-1]
		switch top := top.(type) {
		case *array:
			e.m.Work(1 + len(top.items)/16)
			for _, item := range top.items {
				if markShared(item) {
					stack = append(stack, item)
				}
			}
		case *object:
			e.m.Work(1 + len(top.entries)/16)
			for _, en := range top.entries {
				if markShared(en.value) {
					stack = append(stack, en.value)
				}
			}
		}
	}
	e.pending = stack
	return v
}

// markShared reports whether v is a container that was not yet shared.
func markShared(v Value) bool {
	var h *header
	switch v := v.(type) {
	case *array:
		h = &v.header
	case *object:
		h = &v.header
	default:
		return false
	}
	was := h.state
	h.state = shared
	return was != shared
}

// ownArray returns a, or a copy of it, that may be changed and has room for extra items.
func (e *Machine) ownArray(a *array, extra int) *array {
	if a.state == owned {
		e.growArray(a, extra)
		return a
	}
	e.share(a)
	own := e.newArray(len(a.items) + extra)
	own.state, own.items = owned, append(own.items, a.items...)
	return own
}

func (e *Machine) ownObject(o *object, extra int) *object {
	if o.state == owned {
		return o
	}
	e.share(o)
	own := e.newObject(o.len() + extra)
	own.state, own.entries = owned, append(own.entries, o.list()...)
	return own
}

// A buffer builds a string whose length is not known ahead.
type buffer struct {
	e *Machine
	b []byte
}

func (b *buffer) count(c *census) { c.Bytes += cap(b.b) }

func (b *buffer) grow(n int) {
	if n > cap(b.b)-len(b.b) {
		// The old bytes are about to be garbage, and should not count as fresh.
		b.e.fresh = max(0, b.e.fresh-cap(b.b))
		room := max(32, grown(len(b.b), n))
		b.e.alloc(room)
		b.b = append(make([]byte, 0, room), b.b...)
	}
}

func (b *buffer) add(s string) {
	b.grow(len(s))
	b.b = append(b.b, s...)
}

func (b *buffer) addByte(c byte) {
	b.grow(1)
	b.b = append(b.b, c)
}

func (b *buffer) value() Value { return b.e.text(b.b) }
