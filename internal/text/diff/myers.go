package diff

import "math"

// A search is Myers's O(ND) algorithm in linear space, over the lines that were not set aside.
type search struct {
	*comparison
	a, b              []int32
	markA, markB      func(i int)
	forward, backward []int32 // the furthest x on each diagonal
	zero              int     // the index of diagonal 0
	patient           int     // the cost at which it settles for a good split
}

type box struct{ x0, x1, y0, y1 int }

// A split is a point on the path, and whether each half must be solved exactly.
type split struct {
	x, y            int
	lowMin, highMin bool
}

func (c *comparison) myers(a, b side, dropA, dropB []verdict) {
	s := search{comparison: c}
	s.a, s.markA = keep(a, dropA)
	s.b, s.markB = keep(b, dropB)
	diagonals := len(s.a) + len(s.b) + 3
	s.forward, s.backward, s.zero = make([]int32, diagonals), make([]int32, diagonals), len(s.b)+1
	if s.patient = max(256, roughRoot(diagonals)); c.Algorithm == GNU {
		s.patient = max(4096, s.patient)
	}
	s.solve(box{0, len(s.a), 0, len(s.b)}, c.Minimal)
}

func keep(s side, verdicts []verdict) (ids []int32, mark func(int)) {
	ids, places := make([]int32, 0, len(s.ids)), make([]int32, 0, len(s.ids))
	for i, id := range s.ids {
		if verdicts[i] == kept {
			ids, places = append(ids, id), append(places, int32(i))
		} else {
			s.marks[i+1] = true
		}
	}
	return ids, func(i int) { s.marks[places[i]+1] = true }
}

func roughRoot(n int) int {
	root := 1
	for ; n > 0; n >>= 2 {
		root <<= 1
	}
	return root
}

func (s *search) solve(r box, minimal bool) {
	s.m.Call()
	defer s.m.Return()
	for {
		n := commonPrefix(s.a[r.x0:r.x1], s.b[r.y0:r.y1])
		r.x0, r.y0 = r.x0+n, r.y0+n
		n = commonSuffix(s.a[r.x0:r.x1], s.b[r.y0:r.y1])
		if r.x1, r.y1 = r.x1-n, r.y1-n; r.x0 == r.x1 || r.y0 == r.y1 {
			break
		}
		at := s.split(r, minimal)
		s.solve(box{r.x0, at.x, r.y0, at.y}, at.lowMin)
		r.x0, r.y0, minimal = at.x, at.y, at.highMin
	}
	for x := r.x0; x < r.x1; x++ {
		s.markA(x)
	}
	for y := r.y0; y < r.y1; y++ {
		s.markB(y)
	}
}

// longRun is how many equal lines in a row make git trust a path.
const longRun = 20

// A front is the range of diagonals that one direction has reached.
type front struct{ low, high int }

func (s *search) widen(f *front, r box, reach []int32, edge int32) {
	if f.low > r.x0-r.y1 {
		f.low--
		reach[s.zero+f.low-1] = edge
	} else {
		f.low++
	}
	if f.high < r.x1-r.y0 {
		f.high++
		reach[s.zero+f.high+1] = edge
	} else {
		f.high--
	}
}

func (s *search) split(r box, minimal bool) split {
	f, b := front{r.x0 - r.y0, r.x0 - r.y0}, front{r.x1 - r.y1, r.x1 - r.y1}
	odd, z, forward, backward := (f.low-b.low)&1 != 0, s.zero, s.forward, s.backward
	forward[z+f.low], backward[z+b.low] = int32(r.x0), int32(r.x1)
	for cost := 1; ; cost++ {
		s.m.Work(1 + cost/8)
		longest := 0
		s.widen(&f, r, forward, -1)
		for d := f.high; d >= f.low; d -= 2 {
			from := int(max(forward[z+d-1]+1, forward[z+d+1]))
			x := from
			for x < r.x1 && x-d < r.y1 && s.a[x] == s.b[x-d] {
				x++
			}
			forward[z+d], longest = int32(x), max(longest, x-from)
			if odd && b.low <= d && d <= b.high && int(backward[z+d]) <= x {
				return split{x, x - d, true, true}
			}
		}
		s.widen(&b, r, backward, math.MaxInt32)
		for d := b.high; d >= b.low; d -= 2 {
			from := int(min(backward[z+d-1], backward[z+d+1]-1))
			x := from
			for x > r.x0 && x-d > r.y0 && s.a[x-1] == s.b[x-d-1] {
				x--
			}
			backward[z+d], longest = int32(x), max(longest, from-x)
			if !odd && f.low <= d && d <= f.high && x <= int(forward[z+d]) {
				return split{x, x - d, true, true}
			}
		}
		if s.m.Scan(longest); minimal {
			continue
		}
		if s.Algorithm != GNU && longest > longRun && cost > 256 {
			if at, ok := s.promising(r, f, b, cost); ok {
				return at
			}
		}
		if cost >= s.patient {
			return s.furthest(r, f, b)
		}
	}
}

// promising looks for a path that has come far for its cost and ends in a long run.
func (s *search) promising(r box, f, b front, cost int) (at split, ok bool) {
	best := 4 * cost
	for d := f.high; d >= f.low; d -= 2 {
		x := int(s.forward[s.zero+d])
		y, drift := x-d, d-(r.x0-r.y0)
		if v := x - r.x0 + y - r.y0 - max(drift, -drift); v > best && r.x0+longRun <= x && x < r.x1 && r.y0+longRun <= y && y < r.y1 &&
			commonPrefix(s.a[x-longRun:x], s.b[y-longRun:y]) == longRun {
			best, at, ok = v, split{x, y, true, false}, true
		}
	}
	if ok {
		return at, true
	}
	for d := b.high; d >= b.low; d -= 2 {
		x := int(s.backward[s.zero+d])
		y, drift := x-d, d-(r.x1-r.y1)
		if v := r.x1 - x + r.y1 - y - max(drift, -drift); v > best && r.x0 < x && x <= r.x1-longRun && r.y0 < y && y <= r.y1-longRun &&
			commonPrefix(s.a[x:x+longRun], s.b[y:y+longRun]) == longRun {
			best, at, ok = v, split{x, y, false, true}, true
		}
	}
	return at, ok
}

// furthest settles for the path that has come furthest in either direction.
func (s *search) furthest(r box, f, b front) split {
	ahead, behind := split{x: -1, lowMin: true}, split{x: math.MaxInt32, highMin: true}
	for d := f.high; d >= f.low; d -= 2 {
		if x := min(int(s.forward[s.zero+d]), r.x1, r.y1+d); 2*x-d > ahead.x+ahead.y {
			ahead.x, ahead.y = x, x-d
		}
	}
	for d := b.high; d >= b.low; d -= 2 {
		if x := max(int(s.backward[s.zero+d]), r.x0, r.y0+d); 2*x-d < behind.x+behind.y {
			behind.x, behind.y = x, x-d
		}
	}
	if r.x1+r.y1-behind.x-behind.y < ahead.x+ahead.y-r.x0-r.y0 {
		return ahead
	}
	return behind
}
