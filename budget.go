package vsh

import (
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/sched"
)

// A Budget is a ceiling on the memory of several shells together.
type Budget struct {
	shared *budget.Pool
	disk   *budget.Pool
	cores  *sched.Share
}

// NewBudget returns a budget of size bytes, which also draws on parent unless that is nil.
// It shares the parent's cores and disk.
func NewBudget(size int64, parent *Budget) *Budget {
	var b Budget
	if parent != nil {
		b = *parent
	}
	b.shared = budget.NewPool(size, parent.pool())
	return &b
}

// A BudgetSource gives out bytes by rules of its own, such as closing an idle shell to make room.
// Its methods are called from the goroutines of scripts, and must not use the shell that asks.
type BudgetSource interface {
	// Take reports whether it has given the bytes.
	Take(bytes int64) bool
	Give(bytes int64)
}

// NewBudgetFrom returns a budget whose source decides what fits. Size is the limit that messages name.
func NewBudgetFrom(size int64, source BudgetSource) *Budget {
	return &Budget{shared: budget.NewPoolFrom(size, source)}
}

// WithCores returns a budget of the same memory, whose shells also get about that many of the
// machine's cores between them, however many processes they start. Deterministic shells are exempt.
func (b *Budget) WithCores(cores float64) *Budget {
	return &Budget{b.shared, b.disk, &sched.Share{Cores: max(cores, 0.01)}}
}

// WithDisk returns a budget of the same memory, whose shells charge to disk the content of files
// that they do not keep in memory.
func (b *Budget) WithDisk(disk *Budget) *Budget { return &Budget{b.shared, disk.pool(), b.cores} }

// Spend counts towards the budget's cores some work that was done for its shells outside a run.
// It returns how long to wait before doing more.
func (b *Budget) Spend(worked time.Duration) time.Duration {
	if b.cores == nil {
		return 0
	}
	return b.cores.Spend(worked)
}

// Hurry marks the start of a request that should be short. Until done is called, and for 10 ms at most, other
// budgets that have used up their cores give way to it. It does nothing without cores, or if these are used up too.
func (b *Budget) Hurry() (done func()) {
	if b.cores == nil {
		return func() {}
	}
	return b.cores.Hurry()
}

// GiveWay waits while the budget should give way to another that is in a [Budget.Hurry]. Scripts do so by themselves.
func (b *Budget) GiveWay() {
	if b.cores != nil {
		b.cores.GiveWay()
	}
}

// Used returns the bytes that the budget's shells are charged now.
func (b *Budget) Used() int64 { return b.shared.Used() }

func (b *Budget) pool() *budget.Pool {
	if b == nil {
		return nil
	}
	return b.shared
}

func (b *Budget) diskPool() *budget.Pool {
	if b == nil {
		return nil
	}
	return b.disk
}
