package diff

import (
	"slices"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// Identical is the Similarity of equal texts.
const Identical = 60000

// A Sketch is a text's lines and pieces of lines, as git counts them to find renames.
type Sketch struct {
	Size   int
	pieces []uint32 // a hash above a length, sorted
}

const lengthBits = 7

// NewSketch returns the sketch of a text.
func NewSketch(m *budget.Meter, text string) Sketch {
	m.Work(len(text) / 16)
	s, binary := Sketch{Size: len(text)}, IsBinary(text)
	var low, high, n uint32
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\r' && !binary && i+1 < len(text) && text[i+1] == '\n' {
			continue
		}
		low, high = (low<<7^high>>25)+uint32(c), high<<7^low>>25
		if n++; n == 64 || c == '\n' {
			s.pieces = append(budget.Grow(m, s.pieces, 1, 4), (low+high*0x61)%107927<<lengthBits|n)
			low, high, n = 0, 0, 0
		}
	}
	slices.Sort(s.pieces)
	return s
}

// Similarity returns how much of the larger text the other has too, from 0 to Identical.
func Similarity(a, b Sketch) int {
	if a.Size == 0 && b.Size == 0 {
		return Identical
	}
	return int(int64(Shared(a, b)) * Identical / int64(max(a.Size, b.Size)))
}

// Shared returns how many bytes two texts have in common.
func Shared(a, b Sketch) int {
	take := func(pieces []uint32, hash uint32) (bytes int64, rest []uint32) {
		for ; len(pieces) > 0 && pieces[0]>>lengthBits == hash; pieces = pieces[1:] {
			bytes += int64(pieces[0] % (1 << lengthBits))
		}
		return bytes, pieces
	}
	var shared, x, y int64
	for len(a.pieces) > 0 && len(b.pieces) > 0 {
		hash := min(a.pieces[0], b.pieces[0]) >> lengthBits
		x, a.pieces = take(a.pieces, hash)
		y, b.pieces = take(b.pieces, hash)
		shared += min(x, y)
	}
	return int(shared)
}

// Percent turns a Similarity into a percentage.
func Percent(similarity int) int { return similarity * 100 / Identical }
