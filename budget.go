package vsh

import (
	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/sched"
)

// A Budget is a ceiling on the memory of several shells together.
type Budget struct {
	shared *budget.Pool
	cores  *sched.Share
}

// NewBudget returns a budget of size bytes, which also draws on parent unless that is nil.
func NewBudget(size int64, parent *Budget) *Budget {
	return &Budget{shared: budget.NewPool(size, parent.pool())}
}

// WithCores returns a budget of the same memory, whose shells also get about that many of the
// machine's cores between them, however many processes they start. Deterministic shells are exempt.
func (b *Budget) WithCores(cores float64) *Budget {
	return &Budget{b.shared, &sched.Share{Cores: max(cores, 0.01)}}
}

// Used returns the bytes that the budget's shells are charged now.
func (b *Budget) Used() int64 { return b.shared.Used() }

func (b *Budget) pool() *budget.Pool {
	if b == nil {
		return nil
	}
	return b.shared
}
