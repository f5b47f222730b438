package diff

// To classify lines is to number them, so that equal lines have equal ids.

func newSide(lines []string) side {
	return side{lines, make([]int32, len(lines)), make([]bool, len(lines)+2)}
}

func (c *comparison) classify(a, b []string) (x, y side) {
	x, y = newSide(a), newSide(b)
	c.classes = len(c.number(x, y))
	return x, y
}

// classifyMiddle passes over most of the ends that two texts share, which is nearly all of them
// after a usual edit. Their lines matter only if they equal one between the ends: then they count
// as common, and an edit may slide onto them. All others get one id.
func (c *comparison) classifyMiddle(a, b []string) (x, y side) {
	start := commonPrefix(a, b)
	end := commonSuffix(a[start:], b[start:])
	c.m.Scan(32 * (start + end))
	x, y = newSide(a), newSide(b)
	ids := c.number(x.slice(start, len(a)-end), y.slice(start, len(b)-end))
	other := int32(len(ids))
	c.classes = len(ids) + 1

	var hasLength [256]bool
	for line := range ids {
		hasLength[uint8(len(line))] = true
	}
	idOf := func(line string) int32 {
		if !hasLength[uint8(len(line))] {
			return other
		}
		if id, known := ids[line]; known {
			return id
		}
		return other
	}
	for i := range start {
		x.ids[i] = idOf(a[i])
	}
	for i := len(a) - end; i < len(a); i++ {
		x.ids[i] = idOf(a[i])
	}
	copy(y.ids, x.ids[:start])
	copy(y.ids[len(b)-end:], x.ids[len(a)-end:])
	return x, y
}

// number fills in the ids of two sides, and returns them by their lines' keys.
func (c *comparison) number(x, y side) map[string]int32 {
	a, b := x.lines, y.lines
	ids, keys := make(map[string]int32, len(a)), 0
	id := func(line string) int32 {
		if c.m.Scan(len(line) + 32); c.Key != nil {
			c.m.Fit(len(line))
			line = c.Key(line)
		}
		n, known := ids[line]
		if !known {
			if c.Key != nil {
				c.m.Reserve(len(line))
				keys += len(line)
			}
			n = int32(len(ids))
			ids[line] = n
		}
		return n
	}
	for i, line := range a {
		x.ids[i] = id(line)
	}
	next := 0 // most lines follow in b the line that they follow in a, and need no look-up
	first := make([]int32, len(ids))
	for i := len(a) - 1; i >= 0; i-- {
		first[x.ids[i]] = int32(i)
	}
	for j, line := range b {
		if next < len(a) && a[next] == line {
			y.ids[j] = x.ids[next]
			next++
		} else if y.ids[j] = id(line); int(y.ids[j]) < len(first) {
			next = int(first[y.ids[j]]) + 1
		}
	}
	c.m.Release(keys)
	return ids
}
