package deflate

import (
	"encoding/binary"
	"io"
	"math/bits"
	"slices"
)

const (
	maxTokens  = 1<<15 - 1
	endOfBlock = 256
)

// A token is a byte, or with a distance the length of a match less minMatch.
type token struct {
	distance uint16
	value    uint8
}

// A block gathers tokens, and writes them in whichever of the three forms is shortest.
type block struct {
	tokens    []token
	literals  [286]int // how often each symbol comes
	distances [30]int

	out     io.Writer
	err     error
	buf     []byte
	pending uint64
	count   int // of the bits that are pending
}

func lengthExtra(symbol int) int {
	if symbol == 285 {
		return 0
	}
	return max(0, (symbol-261)/4)
}

func distanceExtra(symbol int) int { return max(0, symbol/2-1) }

func lengthSymbol(value uint8) int {
	if value == maxMatch-minMatch {
		return 285
	}
	extra := max(0, bits.Len8(value)-3)
	return 257 + 4*extra + int(value>>extra)
}

func distanceSymbol(distance uint16) int {
	extra := max(0, bits.Len16(distance-1)-2)
	return 2*extra + int((distance-1)>>extra)
}

func (b *block) literal(c byte) {
	b.tokens = append(b.tokens, token{0, c})
	b.literals[c]++
}

func (b *block) match(length, distance int) {
	t := token{uint16(distance), uint8(length - minMatch)}
	b.tokens = append(b.tokens, t)
	b.literals[lengthSymbol(t.value)]++
	b.distances[distanceSymbol(t.distance)]++
}

// put writes the low bits of value.
func (b *block) put(value, width int) {
	b.pending |= uint64(value) & (1<<uint(width) - 1) << uint(b.count)
	if b.count += width; b.count >= 32 {
		b.buf = binary.LittleEndian.AppendUint32(b.buf, uint32(b.pending))
		b.pending, b.count = b.pending>>32, b.count-32
	}
}

func (b *block) align() {
	for ; b.count > 0; b.count -= 8 {
		b.buf, b.pending = append(b.buf, byte(b.pending)), b.pending>>8
	}
	b.count = 0
}

// write takes the block's own bytes too, or nil if they are gone.
func (b *block) write(raw []byte, last bool) {
	b.literals[endOfBlock] = 1
	literals, distances := codeLengths(b.literals[:], 15), codeLengths(b.distances[:], 15)
	fixedLiterals := slices.Concat(slices.Repeat([]int{8}, 144), slices.Repeat([]int{9}, 112), slices.Repeat([]int{7}, 24), slices.Repeat([]int{8}, 8))
	fixedDistances := slices.Repeat([]int{5}, 30)
	table := describeCodes(literals, distances)
	dynamic, fixed := (table.bits()+b.bits(literals, distances)+10)/8, (b.bits(fixedLiterals, fixedDistances)+10)/8
	if last {
		b.put(1, 1)
	} else {
		b.put(0, 1)
	}
	switch {
	case raw != nil && len(raw)+4 <= min(dynamic, fixed):
		b.put(0, 2)
		b.align()
		b.put(len(raw)|^len(raw)<<16, 32)
		b.buf = append(b.buf, raw...)
	case fixed <= dynamic:
		b.put(1, 2)
		b.putTokens(fixedLiterals, fixedDistances)
	default:
		b.put(2, 2)
		table.write(b)
		b.putTokens(literals, distances)
	}
	if last {
		b.align()
	}
	if b.err == nil {
		_, b.err = b.out.Write(b.buf)
	}
	b.buf, b.tokens, b.literals, b.distances = b.buf[:0], b.tokens[:0], [286]int{}, [30]int{}
}

func (b *block) bits(literals, distances []int) (total int) {
	for symbol, length := range literals[:min(len(literals), len(b.literals))] {
		total += b.literals[symbol] * (length + lengthExtra(symbol))
	}
	for symbol, length := range distances {
		total += b.distances[symbol] * (length + distanceExtra(symbol))
	}
	return total
}

func (b *block) putTokens(literals, distances []int) {
	literalCodes, distanceCodes := codes(literals), codes(distances)
	for _, t := range b.tokens {
		if t.distance == 0 {
			b.put(literalCodes[t.value], literals[t.value])
			continue
		}
		symbol := lengthSymbol(t.value)
		b.put(literalCodes[symbol]|int(t.value)<<literals[symbol], literals[symbol]+lengthExtra(symbol))
		symbol = distanceSymbol(t.distance)
		b.put(distanceCodes[symbol]|int(t.distance-1)<<distances[symbol], distances[symbol]+distanceExtra(symbol))
	}
	b.put(literalCodes[endOfBlock], literals[endOfBlock])
}

// A codeTable is the head of a block that has codes of its own.
type codeTable struct {
	literals, distances, sent int
	runs                      []run
	lengths                   [19]int
}

// A run is a code length, or a symbol that repeats one with its extra bits.
type run struct{ symbol, extra, width int }

var sendOrder = [...]int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

func describeCodes(literals, distances []int) *codeTable {
	t := &codeTable{literals: len(literals), distances: len(distances), sent: len(sendOrder), runs: appendRuns(appendRuns(nil, literals), distances)}
	var counts [19]int
	for _, r := range t.runs {
		counts[r.symbol]++
	}
	copy(t.lengths[:], codeLengths(counts[:], 7))
	for t.sent > 4 && t.lengths[sendOrder[t.sent-1]] == 0 {
		t.sent--
	}
	return t
}

func appendRuns(runs []run, lengths []int) []run {
	for i, previous := 0, -1; i < len(lengths); {
		length, n := lengths[i], 1
		lead, most := 0, 138
		if length != 0 && length != previous {
			lead, most = 1, 7
		} else if length != 0 {
			most = 6
		}
		for n < most && i+n < len(lengths) && lengths[i+n] == length {
			n++
		}
		switch plain := []run{{symbol: length}}; {
		case n < 3+lead:
			runs = append(runs, slices.Repeat(plain, n)...)
		case length != 0:
			runs = append(append(runs, plain[:lead]...), run{16, n - lead - 3, 2})
		case n <= 10:
			runs = append(runs, run{17, n - 3, 3})
		default:
			runs = append(runs, run{18, n - 11, 7})
		}
		i, previous = i+n, length
	}
	return runs
}

func (t *codeTable) bits() int {
	total := 14 + 3*t.sent
	for _, r := range t.runs {
		total += t.lengths[r.symbol] + r.width
	}
	return total
}

func (t *codeTable) write(b *block) {
	b.put(t.literals-257, 5)
	b.put(t.distances-1, 5)
	b.put(t.sent-4, 4)
	for _, symbol := range sendOrder[:t.sent] {
		b.put(t.lengths[symbol], 3)
	}
	runCodes := codes(t.lengths[:])
	for _, r := range t.runs {
		b.put(runCodes[r.symbol], t.lengths[r.symbol])
		b.put(r.extra, r.width)
	}
}
