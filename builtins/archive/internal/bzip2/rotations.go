package bzip2

import (
	"slices"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// sortRotations returns where each rotation of a block starts, in their order. It sorts by two
// bytes, and then doubles the length that counts within each group that is still tied.
func sortRotations(m *budget.Meter, block []byte) []int32 {
	type group struct{ start, end int32 }
	n := int32(len(block))
	order, rank, keys := make([]int32, n), make([]int32, n), make([]uint64, n)
	pair := func(i int) int { return int(block[i])<<8 | int(block[(i+1)%len(block)]) }
	starts := make([]int32, 1<<16+1)
	for i := range block {
		starts[pair(i)+1]++
	}
	var tied, next []group
	for i := range 1 << 16 {
		if starts[i+1] += starts[i]; starts[i+1]-starts[i] > 1 {
			tied = append(tied, group{starts[i], starts[i+1]})
		}
	}
	for i := range block {
		rank[i] = starts[pair(i)]
	}
	for i := range block {
		order[starts[pair(i)]] = int32(i)
		starts[pair(i)]++
	}
	for known := int32(2); known < n && len(tied) > 0; known, tied, next = 2*known, next, tied[:0] {
		for _, g := range tied {
			m.Work(int(g.end - g.start))
			for i := g.start; i < g.end; i++ {
				later := order[i] + known
				if later >= n {
					later -= n
				}
				keys[i] = uint64(rank[later])<<32 | uint64(order[i])
			}
			slices.Sort(keys[g.start:g.end])
			for i, first := g.start, g.start; i < g.end; i++ {
				order[i] = int32(uint32(keys[i]))
				if rank[order[i]] = first; i+1 == g.end || keys[i+1]>>32 != keys[i]>>32 {
					if i > first {
						next = append(next, group{first, i + 1})
					}
					first = i + 1
				}
			}
		}
	}
	return order
}
