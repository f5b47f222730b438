package budget

import (
	"maps"
	"slices"
	"sync"
)

// A Borrower holds memory only to save work, and so can give all of it back at any time.
type Borrower interface{ Repay() }

// borrowers are those of a pool and of the pools below it.
type borrowers struct {
	mu  sync.Mutex
	all map[Borrower]bool
}

// lentShare is the part of a pool beyond which it lends nothing.
const lentShare = 4

// CanLend reports whether this pool and those above it would be little used even with n more bytes.
// A pool with a source lends nothing, since that might close a shell to make room.
func (p *Pool) CanLend(n int64) bool {
	for ; p != nil; p = p.parent {
		if p.source != nil || p.Used()+n > p.max/lentShare {
			return false
		}
	}
	return true
}

// Lend takes n bytes for a borrower that has been added, if they can be spared. Give returns them.
func (p *Pool) Lend(n int64) bool {
	if !p.CanLend(n) {
		return false
	}
	for ; p != nil; p = p.parent {
		p.used.Add(n)
	}
	return true
}

// AddBorrower has b repay before this pool, or one above it, refuses anything.
func (p *Pool) AddBorrower(b Borrower) {
	for ; p != nil; p = p.parent {
		p.borrowers.mu.Lock()
		if p.borrowers.all == nil {
			p.borrowers.all = map[Borrower]bool{}
		}
		p.borrowers.all[b] = true
		p.borrowers.mu.Unlock()
	}
}

// RemoveBorrower undoes AddBorrower.
func (p *Pool) RemoveBorrower(b Borrower) {
	for ; p != nil; p = p.parent {
		p.borrowers.mu.Lock()
		delete(p.borrowers.all, b)
		p.borrowers.mu.Unlock()
	}
}

// callIn has every borrower repay.
func (b *borrowers) callIn() {
	b.mu.Lock()
	all := slices.Collect(maps.Keys(b.all))
	b.mu.Unlock()
	for _, borrower := range all {
		borrower.Repay()
	}
}
