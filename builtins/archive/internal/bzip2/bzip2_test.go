package bzip2

import (
	"bytes"
	stdbzip2 "compress/bzip2"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/stretchr/testify/require"
)

func TestOutputUnpacksToItsInput(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	inputs := [][]byte{nil, {0}, bytes.Repeat([]byte("ab"), 60000), bytes.Repeat([]byte("aaaab"), 30000), make([]byte, 70000)}
	for symbols := 2; symbols <= 256; symbols *= 2 {
		data := make([]byte, 20+random.IntN(150000))
		for i := range data {
			data[i] = byte(random.IntN(symbols))
		}
		inputs = append(inputs, data, data[:random.IntN(20)])
	}
	for i, data := range inputs {
		var packed bytes.Buffer
		w := NewWriter(budget.Unlimited(), &packed, 1)
		_, err := w.Write(data)
		require.NoError(t, err)
		require.NoError(t, w.Close())
		plain, err := io.ReadAll(stdbzip2.NewReader(&packed))
		require.NoError(t, err)
		require.True(t, bytes.Equal(data, plain), "input %d", i)
	}
}
