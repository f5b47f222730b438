package bzip2

import "slices"

const (
	groupSize = 50 // symbols that share a table
	maxLength = 17
)

// firstTables gives each table a range of symbols that are about equally common in all.
func firstTables(symbols []uint16, alphabet int) [][]int {
	count, _ := slices.BinarySearch([]int{199, 599, 1199, 2399}, len(symbols))
	tables, counts := make([][]int, count+2), make([]int, alphabet)
	for _, symbol := range symbols {
		counts[symbol]++
	}
	for t, start, left := len(tables)-1, 0, len(symbols); t >= 0; t-- {
		end, sum := start, 0
		for ; sum < left/(t+1) && end < alphabet; end++ {
			sum += counts[end]
		}
		if end > start+1 && t > 0 && (len(tables)-t)%2 == 0 {
			end--
			sum -= counts[end]
		}
		tables[t] = slices.Repeat([]int{15}, alphabet)
		clear(tables[t][start:end])
		start, left = end, left-sum
	}
	return tables
}

// refine picks the cheapest table for each group, and fits each table to its groups.
func refine(tables [][]int, symbols []uint16) (choices []byte) {
	counts, costs := make([][]int, len(tables)), make([]uint64, len(tables[0])) // ten bits of a cost for each table
	for t, lengths := range tables {
		counts[t] = make([]int, len(lengths))
		for symbol, length := range lengths {
			costs[symbol] |= uint64(length) << (10 * t)
		}
	}
	for group := range slices.Chunk(symbols, groupSize) {
		var sums uint64
		for _, symbol := range group {
			sums += costs[symbol]
		}
		best := 0
		for t := range tables {
			if sums>>(10*t)&1023 < sums>>(10*best)&1023 {
				best = t
			}
		}
		for _, symbol := range group {
			counts[best][symbol]++
		}
		choices = append(choices, byte(best))
	}
	for t := range tables {
		tables[t] = codeLengths(counts[t])
	}
	return choices
}

// codeLengths gives every symbol a Huffman code, and evens out the counts until none is too long.
func codeLengths(counts []int) []int {
	n := len(counts)
	weights, parents, lengths, pending := make([]int, 2*n-1), make([]int, 2*n-1), make([]int, 2*n-1), make([]int, n)
	for symbol, count := range counts {
		weights[symbol], pending[symbol] = max(1, count), symbol
	}
	slices.SortStableFunc(pending, func(a, b int) int { return weights[a] - weights[b] })
	for node := n; node < len(weights); node++ {
		a, b := pending[0], pending[1]
		weights[node], parents[a], parents[b] = weights[a]+weights[b], node, node
		i, _ := slices.BinarySearchFunc(pending[2:], weights[node]+1, func(other, weight int) int { return weights[other] - weight })
		pending = slices.Insert(pending[2:], i, node)
	}
	for node := len(weights) - 2; node >= 0; node-- {
		lengths[node] = lengths[parents[node]] + 1
	}
	if slices.Max(lengths) <= maxLength {
		return lengths[:n]
	}
	for symbol := range counts {
		counts[symbol] = 1 + weights[symbol]/2
	}
	return codeLengths(counts)
}

func (w *Writer) putSymbols(symbols []uint16, alphabet int) {
	tables := firstTables(symbols, alphabet)
	var choices []byte
	for range 4 {
		w.meter.Scan(len(symbols))
		choices = refine(tables, symbols)
	}
	w.put(uint64(len(tables)), 3)
	w.put(uint64(len(choices)), 15)
	recent := []byte{0, 1, 2, 3, 4, 5}
	for _, choice := range choices {
		width := promote(recent, choice) + 1
		w.put(1<<width-2, width)
	}
	codes := make([][]uint64, len(tables))
	for t, lengths := range tables {
		codes[t] = w.putTable(lengths)
	}
	for i, symbol := range symbols {
		t := choices[i/groupSize]
		w.put(codes[t][symbol], tables[t][symbol])
	}
}

// putTable writes each length as steps from the one before, and returns the codes.
func (w *Writer) putTable(lengths []int) []uint64 {
	current := lengths[0]
	w.put(uint64(current), 5)
	for _, length := range lengths {
		for ; current < length; current++ {
			w.put(2, 2)
		}
		for ; current > length; current-- {
			w.put(3, 2)
		}
		w.put(0, 1)
	}
	codes, next := make([]uint64, len(lengths)), uint64(0)
	for size := 1; size <= maxLength; size, next = size+1, next*2 {
		for symbol, length := range lengths {
			if length == size {
				codes[symbol], next = next, next+1
			}
		}
	}
	return codes
}
