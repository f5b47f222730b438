package linesort

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/stretchr/testify/require"
)

func randomLines(count int) (lines [][]byte, text []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for range count {
		line := []byte("a shared beginning"[:random.IntN(18)])
		for range random.IntN(12) {
			line = append(line, "\x00\x01ab,\xff"[random.IntN(6)])
		}
		lines, text = append(lines, line), append(append(text, line...), '\n')
	}
	return lines, text
}

func TestRunsMergeAsAStableSortOrders(t *testing.T) {
	first := func(line []byte) []byte { return bytes.Split(line, []byte(","))[0] }
	byFirst := func(a, b []byte) int { return bytes.Compare(first(a), first(b)) }
	for name, c := range map[string]struct {
		order   Order
		compare func(a, b []byte) int
	}{
		"lines":        {Order{}, bytes.Compare},
		"reversed":     {Order{Reverse: true}, func(a, b []byte) int { return bytes.Compare(b, a) }},
		"stable key":   {Order{Tab: ',', Keys: []Key{{Reverse: true}}, Stable: true}, func(a, b []byte) int { return byFirst(b, a) }},
		"key and line": {Order{Tab: ',', Keys: []Key{{}}, Reverse: true}, func(a, b []byte) int { return cmp.Or(byFirst(a, b), bytes.Compare(b, a)) }},
	} {
		want, text := randomLines(5000)
		slices.SortStableFunc(want, c.compare)
		m, scratch, half := budget.Unlimited(), &Scratch{}, bytes.LastIndexByte(text[:len(text)/2], '\n')+1
		runs := []Source{FromRun(c.order.Sort(m, scratch, text[:half], '\n')), FromRun(c.order.Sort(m, scratch, text[half:], '\n'))}
		var got [][]byte
		c.order.Merge(m, runs, func(e Entry) { got = append(got, e.Line()) })
		require.True(t, slices.EqualFunc(want, got, bytes.Equal), name)
	}
}

func BenchmarkSort(b *testing.B) {
	lines, text := randomLines(100_000)
	b.Run("radix", func(b *testing.B) {
		for scratch := new(Scratch); b.Loop(); {
			new(Order).Sort(budget.Unlimited(), scratch, text, '\n')
		}
	})
	b.Run("comparison", func(b *testing.B) {
		for b.Loop() {
			slices.SortFunc(slices.Clone(lines), bytes.Compare)
		}
	})
}
