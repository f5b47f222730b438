package bytes

import (
	"math"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
)

// A converter carries out the conv= operands of dd that change data.
type converter struct {
	lower, upper, swap, block, unblock bool
	size, column, spaces               int    // of a record; spaces are held back in case they end it
	odd                                []byte // a byte that waits for its pair
	cut                                int64  // records that were too long
}

func newConverter(d ddOperands) converter {
	size := int(min(d.numbers["cbs"], math.MaxInt))
	return converter{lower: d.has("conv=lcase"), upper: d.has("conv=ucase"), swap: d.has("conv=swab"),
		block: size > 0 && d.has("conv=block"), unblock: size > 0 && d.has("conv=unblock"), size: size}
}

func (c *converter) converts() bool { return c.lower || c.upper || c.swap || c.block || c.unblock }

func (c *converter) filler() byte {
	if c.block || c.unblock {
		return ' '
	}
	return 0
}

func (c *converter) convert(m *proc.Meter, dst, data []byte) []byte {
	if !c.converts() {
		return budget.Append(m, dst, data)
	}
	for _, b := range data {
		if c.lower && b-'A' < 26 || c.upper && b-'a' < 26 {
			b ^= 0x20
		}
		switch {
		case !c.swap:
			dst = c.put(m, dst, b)
		case len(c.odd) == 0:
			c.odd = append(c.odd, b)
		default:
			dst, c.odd = c.put(m, c.put(m, dst, b), c.odd[0]), c.odd[:0]
		}
	}
	return dst
}

func appendSpaces(m *proc.Meter, dst []byte, n int) []byte {
	dst = budget.Grow(m, dst, max(n, 0), 1)
	for range n {
		dst = append(dst, ' ')
	}
	return dst
}

func (c *converter) put(m *proc.Meter, dst []byte, b byte) []byte {
	dst = budget.Grow(m, dst, 2, 1)
	if c.unblock && c.column == c.size {
		dst, c.column, c.spaces = append(dst, '\n'), 0, 0
	}
	switch c.column++; {
	case c.block && b == '\n':
		dst, c.column = appendSpaces(m, dst, c.size-c.column+1), 0
	case c.block && c.column == c.size+1:
		c.cut++
	case c.block && c.column > c.size:
	case c.unblock && b == ' ':
		c.spaces++
	default:
		dst, c.spaces = append(appendSpaces(m, dst, c.spaces), b), 0
	}
	return dst
}

// finish appends what was held back, and ends the last record.
func (c *converter) finish(m *proc.Meter, dst []byte) []byte {
	if len(c.odd) > 0 {
		dst = c.put(m, dst, c.odd[0])
	}
	if c.column > 0 && c.block {
		return c.put(m, dst, '\n')
	} else if c.column > 0 && c.unblock {
		return append(dst, '\n')
	}
	return dst
}
