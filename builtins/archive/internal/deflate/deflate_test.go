package deflate

import (
	"bytes"
	"compress/flate"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/stretchr/testify/require"
)

func TestEveryLevelInflatesToItsInput(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{0, 1, 3, 300, 2*windowSize - lookahead, 2 * windowSize, 100000} {
		for level := 1; level <= 9; level++ {
			data, symbols := make([]byte, size), 1<<random.IntN(9)
			for i := range data {
				data[i] = byte(random.IntN(symbols))
			}
			var packed bytes.Buffer
			w := NewWriter(budget.Unlimited(), &packed, level)
			for piece := range slices.Chunk(data, 1+random.IntN(50000)) {
				_, err := w.Write(piece)
				require.NoError(t, err)
			}
			require.NoError(t, w.Close())
			plain, err := io.ReadAll(flate.NewReader(&packed))
			require.NoError(t, err)
			require.True(t, bytes.Equal(data, plain), "size %d, level %d", size, level)
		}
	}
}

func TestCodesAreCompleteWithinTheirLimit(t *testing.T) {
	counts := []int{1, 1}
	for len(counts) < 25 { // Fibonacci's numbers make the deepest tree
		counts = append(counts, counts[len(counts)-1]+counts[len(counts)-2])
	}
	space := 0
	for _, length := range codeLengths(counts, 15) {
		require.LessOrEqual(t, length, 15)
		space += 1 << (15 - length)
	}
	require.Equal(t, 1<<15, space)
}
