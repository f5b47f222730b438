package overlay

import (
	"errors"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// The quotas bound what a shell's files hold. The budget, which shells may share, bounds the
// part of that which is in memory.

// What the overlay's tables take in memory, for each item.
const (
	entryCost    = 512
	originCost   = 256
	sightingCost = 64
)

// ErrOverBudget is the error of files that do not fit the budget.
var ErrOverBudget = errors.New("its files do not fit the budget")

// cacheLimit is how many bytes of files a shell keeps in memory. Those that share a budget are many.
func cacheLimit(shared *budget.Pool) int64 {
	if shared != nil {
		return 4 << 20
	}
	return 32 << 20
}

// room returns how many more bytes the files may hold, for a caller that wants so many.
func (f *FS) room(wanted int64) int64 {
	if !f.replaying && !f.recharge(wanted) {
		return 0
	}
	return f.config.MaxBytes - f.bytes - f.orphans
}

func (f *FS) hasRoomForName() bool {
	return f.entries < f.config.MaxEntries && (f.replaying || f.recharge(0))
}

// footprint estimates the memory and the disk that the overlay takes with some more bytes of content.
func (f *FS) footprint(more int64) (memory, disk int64) {
	content := f.bytes + f.orphans + f.kept + f.reads.size + f.history.size + more
	entries := f.entries
	if f.baseline != nil {
		content += f.baseline.bytes
		entries += f.baseline.entries
	}
	tables := entries*entryCost + int64(f.origins.Len())*originCost + int64(f.reads.stamps.Len())*sightingCost
	tables += f.history.items * entryCost
	if content > f.cache.Limit && f.cache.Spills() {
		const perChunk = 400 // of the 64 KiB that it stands for
		return tables + f.cache.Limit + content/perChunk, content
	}
	return tables + content, 0
}

// recharge brings the charge on the budget to the footprint, and reports whether that fits.
func (f *FS) recharge(more int64) bool {
	if f.config.Budget == nil {
		return true
	}
	memory, disk := f.footprint(more)
	fitsMemory := settleWith(f.config.Budget, &f.charged, memory)
	fitsDisk := f.config.Spill == nil || settleWith(f.config.Spill, &f.spilled, disk)
	return fitsMemory && fitsDisk
}

// settleWith brings what a pool has been charged to what is wanted, if that fits.
func settleWith(pool *budget.Pool, charged *int64, wanted int64) bool {
	change := wanted - *charged
	if change < 0 {
		pool.Give(-change)
	} else if change > 0 && pool.Take(change) != nil {
		return false
	}
	*charged = wanted
	return true
}

// Charge settles with the budget. It fails if the overlay has been given more than fits.
func (f *FS) Charge() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.recharge(0) {
		return ErrOverBudget
	}
	return nil
}

// Discharge gives back all that the overlay is charged, for a shell that has been closed.
func (f *FS) Discharge() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.config.Budget != nil {
		f.config.Budget.Give(f.charged)
		f.config.Spill.Give(f.spilled)
		f.config.Budget = nil
	}
}
