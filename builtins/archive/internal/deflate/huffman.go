package deflate

import (
	"math/bits"
	"slices"
)

type treeNode struct{ weight, height, parent int }

// A forest is a heap of trees, by weight and then height. Which of two equal trees comes first
// decides the codes, so container/heap's order will not do.
type forest struct {
	nodes []treeNode
	heap  []int // from index 1
}

func (f *forest) precedes(i, j int) bool {
	a, b := f.nodes[f.heap[i]], f.nodes[f.heap[j]]
	return a.weight < b.weight || a.weight == b.weight && a.height <= b.height
}

func (f *forest) sink(i int) {
	for child := 2 * i; child < len(f.heap); i, child = child, 2*child {
		if child+1 < len(f.heap) && f.precedes(child+1, child) {
			child++
		}
		if f.precedes(i, child) {
			return
		}
		f.heap[i], f.heap[child] = f.heap[child], f.heap[i]
	}
}

// join makes one tree, and returns its nodes in the order in which they were joined.
func (f *forest) join() (order []int) {
	for i := len(f.heap) / 2; i > 0; i-- {
		f.sink(i)
	}
	for last := len(f.heap) - 1; last > 1; last-- {
		first := f.heap[1]
		f.heap[1], f.heap = f.heap[last], f.heap[:last]
		f.sink(1)
		a, b := &f.nodes[first], &f.nodes[f.heap[1]]
		order = append(order, first, f.heap[1])
		a.parent, b.parent, f.heap[1] = len(f.nodes), len(f.nodes), len(f.nodes)
		f.nodes = append(f.nodes, treeNode{weight: a.weight + b.weight, height: max(a.height, b.height) + 1})
		f.sink(1)
	}
	return order
}

// codeLengths returns the length of each symbol's code, up to the last that has one.
func codeLengths(counts []int, limit int) []int {
	f, highest := forest{nodes: make([]treeNode, len(counts), 2*len(counts)), heap: []int{0}}, -1
	for symbol, count := range counts {
		if count > 0 {
			f.nodes[symbol].weight, f.heap, highest = count, append(f.heap, symbol), symbol
		}
	}
	for len(f.heap) < 3 { // decoders want two codes at least
		symbol := 0
		if highest < 2 {
			highest++
			symbol = highest
		}
		f.nodes[symbol].weight, f.heap = 1, append(f.heap, symbol)
	}
	order := f.join()
	lengths, perLength, tooDeep := make([]int, len(f.nodes)), [17]int{}, 0
	for _, node := range slices.Backward(order) {
		if lengths[node] = lengths[f.nodes[node].parent] + 1; lengths[node] > limit {
			lengths[node], tooDeep = limit, tooDeep+1
		}
		if node <= highest {
			perLength[lengths[node]]++
		}
	}
	if tooDeep == 0 {
		return lengths[:highest+1]
	}
	for ; tooDeep > 0; tooDeep -= 2 { // move a shallower leaf down, to give a deep one room beside it
		length := limit - 1
		for perLength[length] == 0 {
			length--
		}
		perLength[length]--
		perLength[length+1] += 2
		perLength[limit]--
	}
	for _, node := range order {
		if node <= highest {
			for perLength[limit] == 0 {
				limit--
			}
			lengths[node] = limit
			perLength[limit]--
		}
	}
	return lengths[:highest+1]
}

// codes returns the canonical codes for the lengths, with their first bit lowest.
func codes(lengths []int) []int {
	var next [17]int
	for _, length := range lengths {
		next[length+1]++
	}
	next[1] = 0
	for length := 2; length < len(next); length++ {
		next[length] = (next[length] + next[length-1]) * 2
	}
	all := make([]int, len(lengths))
	for symbol, length := range lengths {
		all[symbol] = int(bits.Reverse16(uint16(next[length])) >> (16 - length))
		next[length]++
	}
	return all
}
