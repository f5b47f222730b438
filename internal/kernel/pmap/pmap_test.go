package pmap

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCopiesStayApartAndDiffFindsTheUpdates(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var m Map[int, int]
	model := map[int]int{}
	for range 200 {
		before, modelBefore := m, maps.Clone(model)
		owner := NewOwner()
		for range rng.IntN(30) {
			if key := rng.IntN(300); rng.IntN(3) == 0 {
				m.Delete(owner, key)
				delete(model, key)
			} else {
				model[key] = 1 + rng.IntN(3)
				m.Set(owner, key, model[key])
			}
		}
		require.Equal(t, modelBefore, maps.Collect(before.All()))
		require.Equal(t, model, maps.Collect(m.All()))
		require.Equal(t, len(model), m.Len())
		require.LessOrEqual(t, m.root.tall(), int8(11))
		var changed []int
		for key := range 300 {
			if model[key] != modelBefore[key] {
				changed = append(changed, key)
			}
		}
		require.Equal(t, changed, slices.Collect(Diff(before, m)))
	}
}
