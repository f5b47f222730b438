//go:build !wasm

package store

import (
	"sync"

	bolt "go.etcd.io/bbolt"
)

// A batcher commits together the writes that arrived during the last commit, so that they share
// its syncs. Unlike bbolt's own Batch, it adds no delay to a write that comes alone.
type batcher struct {
	db      *bolt.DB
	mu      sync.Mutex
	waiting []*change
	leading bool
}

// A change that returns a refusal has written nothing, so the rest of its batch goes on.
type change struct {
	apply   func(*transaction) (refusal error)
	outcome error
	freed   []string  // the blobs that nothing names once it is committed
	leads   chan bool // false once it has an outcome
}

// A transaction keeps the first error of its writes.
type transaction struct {
	*bolt.Tx
	err   error
	freed []string // by the change that is being applied
}

func (tx *transaction) check(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

func (b *batcher) submit(apply func(*transaction) error) (freed []string, err error) {
	c := &change{apply: apply, leads: make(chan bool, 1)}
	b.mu.Lock()
	if b.waiting = append(b.waiting, c); !b.leading {
		b.leading = true
		c.leads <- true
	}
	b.mu.Unlock()
	if <-c.leads {
		b.lead()
	}
	return c.freed, c.outcome
}

func (b *batcher) lead() {
	b.mu.Lock()
	batch := b.waiting
	b.waiting = nil
	b.mu.Unlock()
	if !b.commit(batch) && len(batch) > 1 { // one that does not fit the disk need not fail the others
		for i := range batch {
			b.commit(batch[i : i+1])
		}
	}
	for _, c := range batch {
		c.leads <- false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.leading = len(b.waiting) > 0; b.leading {
		b.waiting[0].leads <- true
	}
}

func (b *batcher) commit(batch []*change) (ok bool) {
	err := b.db.Update(func(inner *bolt.Tx) error {
		tx := &transaction{Tx: inner}
		for _, c := range batch {
			tx.freed = nil
			c.outcome = c.apply(tx)
			c.freed = tx.freed
		}
		return tx.err
	})
	for _, c := range batch {
		if err != nil {
			c.outcome = err
			c.freed = nil
		}
	}
	return err == nil
}
