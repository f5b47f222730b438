package memo

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vsh/vsh/internal/kernel/budget"
)

func TestAFullStoreKeepsWhatIsInUse(t *testing.T) {
	const size = 1000 - entryCost
	pool := budget.NewPool(1<<20, budget.NewPool(8000, nil))
	s := New(pool)
	used, unused, late := Key{Hash: 1}, Key{Hash: 2}, Key{Hash: 3}
	for _, key := range []Key{used, unused, late} {
		s.Put(key, key, size)
	}
	assert.Nil(t, s.Get(late))
	assert.EqualValues(t, 2000, pool.Used())

	for range staleRuns + 1 {
		s.NextRun()
		s.Get(used)
	}
	s.Put(late, late, size)
	assert.Equal(t, []any{used, nil, late}, []any{s.Get(used), s.Get(unused), s.Get(late)})

	assert.Nil(t, pool.Take(8000))
	assert.Nil(t, s.Get(used))
	assert.EqualValues(t, 8000, pool.Used())
}
