package diff

import "sort"

// Patience and histogram anchor the comparison on rare lines, and recurse between the anchors.

// trivial marks everything if one side is empty, and reports whether it was.
func trivial(a, b side) bool {
	if len(a.ids) > 0 && len(b.ids) > 0 {
		return false
	}
	a.mark(0, len(a.ids))
	b.mark(0, len(b.ids))
	return true
}

// An occurrence is where a line first appears in a text, and how often.
type occurrence struct{ first, count int }

func (c *comparison) occurrences(s side) (found map[int32]occurrence, next []int) {
	c.m.Work(len(s.ids))
	found, next = make(map[int32]occurrence, len(s.ids)), make([]int, len(s.ids))
	for i := len(s.ids) - 1; i >= 0; i-- {
		o := found[s.ids[i]]
		next[i], found[s.ids[i]] = o.first, occurrence{i, o.count + 1}
	}
	return found, next
}

func (c *comparison) histogram(a, b side) {
	c.m.Call()
	defer c.m.Return()
	for !trivial(a, b) {
		run, shared, found := c.rarestRun(a, b)
		if !found && shared {
			c.git(a, b)
			return
		} else if !found {
			a.mark(0, len(a.ids))
			b.mark(0, len(b.ids))
			return
		}
		c.histogram(a.slice(0, run.x0), b.slice(0, run.y0))
		a, b = a.slice(run.x1, len(a.ids)), b.slice(run.y1, len(b.ids))
	}
}

func (c *comparison) rarestRun(a, b side) (best box, shared, found bool) {
	const tooCommon = 65
	lines, next := c.occurrences(a)
	rarest, longest := tooCommon, 1
	for j := 0; j < len(b.ids); {
		o, resume := lines[b.ids[j]], j+1
		shared = shared || o.count > 0
		for i, more := o.first, o.count > 0 && o.count <= rarest; more; more = i > 0 {
			before, after := commonSuffix(a.ids[:i], b.ids[:j]), commonPrefix(a.ids[i:], b.ids[j:])
			run, rarity := box{i - before, i + after, j - before, j + after}, o.count
			c.m.Work(before + after)
			for k := run.x0; k < run.x1 && rarity > 1; k++ {
				rarity = min(rarity, lines[a.ids[k]].count)
			}
			if resume = max(resume, run.y1); before+after > longest || rarity < rarest {
				best, longest, rarest = run, before+after, rarity
			}
			for i = next[i]; i > 0 && i < run.x1; {
				i = next[i]
			}
		}
		j = resume
	}
	return best, shared, rarest < tooCommon
}

func (c *comparison) patience(a, b side) {
	if trivial(a, b) {
		return
	}
	c.m.Call()
	defer c.m.Return()
	anchors := c.uniqueLines(a, b)
	if len(anchors) == 0 {
		c.git(a, b)
		return
	}
	i, j := 0, 0
	for _, at := range append(anchors, [2]int{len(a.ids), len(b.ids)}) {
		x, y := at[0], at[1]
		if x < len(a.ids) {
			n := commonSuffix(a.ids[i:x], b.ids[j:y])
			x, y = x-n, y-n
		}
		n := commonPrefix(a.ids[i:x], b.ids[j:y])
		c.patience(a.slice(i+n, x), b.slice(j+n, y))
		i, j = at[0]+1, at[1]+1
	}
}

// uniqueLines returns the longest series of lines that appear once in each text, in the same order.
func (c *comparison) uniqueLines(a, b side) [][2]int {
	inA, _ := c.occurrences(a)
	inB, _ := c.occurrences(b)
	var piles []int
	previous := make([]int, len(a.ids))
	for i, id := range a.ids {
		if inA[id].count == 1 && inB[id].count == 1 {
			n := sort.Search(len(piles), func(k int) bool { return inB[a.ids[piles[k]]].first > inB[id].first })
			if n > 0 {
				previous[i] = piles[n-1]
			}
			if n == len(piles) {
				piles = append(piles, 0)
			}
			piles[n] = i
		}
	}
	anchors := make([][2]int, len(piles))
	for n := len(piles) - 1; n >= 0; n-- {
		if anchors[n] = [2]int{piles[n], inB[a.ids[piles[n]]].first}; n > 0 {
			piles[n-1] = previous[piles[n]]
		}
	}
	return anchors
}
