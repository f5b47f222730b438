// Package memo is what one shell remembers only to save work, such as the listings of folders.
//
// Its memory is borrowed from the shell's budget, and is given back whenever a script needs it.
// So anything may be forgotten at any time, and whoever recalls a value must check that it still holds.
package memo

import (
	"sync"
	"sync/atomic"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A Kind keeps apart the keys of different users.
type Kind uint64

// What is remembered.
const (
	Listing Kind = iota
	Sketch
	GitIndex
)

// A Key names a value. Its hash may collide, since the value is checked anyway.
type Key struct {
	Kind Kind
	Hash uint64
}

const (
	entryCost = 96
	// staleRuns is for how many runs a value must have gone unused before it makes way for another.
	staleRuns = 16
)

// A Store is safe for concurrent use. A nil one remembers nothing.
type Store struct {
	pool *budget.Pool
	run  atomic.Uint32

	mu      sync.RWMutex
	entries map[Key]*entry // nil unless the pool knows of the store
	size    int64
	sweptIn uint32 // the last run in which stale values were dropped
	closed  bool
}

type entry struct {
	value  any
	size   int64
	usedIn atomic.Uint32
}

// New returns an empty store that borrows from pool.
func New(pool *budget.Pool) *Store { return &Store{pool: pool} }

// NextRun ages the values.
func (s *Store) NextRun() {
	if s != nil {
		s.run.Add(1)
	}
}

// Get returns a value, or nil. Others may hold it too.
func (s *Store) Get(key Key) any {
	if s == nil {
		return nil
	}
	s.mu.RLock()
	e := s.entries[key]
	s.mu.RUnlock()
	if e == nil {
		return nil
	}
	if run := s.run.Load(); e.usedIn.Load() != run {
		e.usedIn.Store(run)
	}
	return e.value
}

// HasRoom reports whether a value of that size would be worth making.
func (s *Store) HasRoom(size int) bool {
	if s == nil {
		return false
	}
	cost := int64(size) + entryCost
	if s.pool.CanLend(cost) {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropStale()
	return s.pool.CanLend(cost)
}

// Put replaces a key's value with one that takes size bytes, or with none if that does not fit.
// A full store keeps what is in use, so a tree that is too large is still remembered in part.
func (s *Store) Put(key Key, value any, size int) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop(key)
	cost := int64(size) + entryCost
	if !s.pool.CanLend(cost) {
		s.dropStale()
	}
	if s.closed || !s.pool.Lend(cost) {
		return
	}
	if s.entries == nil {
		s.entries = map[Key]*entry{}
		s.pool.AddBorrower(s)
	}
	e := &entry{value: value, size: cost}
	e.usedIn.Store(s.run.Load())
	s.entries[key] = e
	s.size += cost
}

func (s *Store) drop(key Key) {
	if e := s.entries[key]; e != nil {
		delete(s.entries, key)
		s.size -= e.size
		s.pool.Give(e.size)
	}
}

// dropStale goes through the values at most once in a run.
func (s *Store) dropStale() {
	run := s.run.Load()
	if s.sweptIn == run {
		return
	}
	s.sweptIn = run
	for key, e := range s.entries {
		if run-e.usedIn.Load() > staleRuns {
			s.drop(key)
		}
	}
}

// Repay forgets everything.
func (s *Store) Repay() {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries != nil {
		s.pool.RemoveBorrower(s)
		s.pool.Give(s.size)
		s.entries = nil
		s.size = 0
	}
}

// Close forgets everything for good.
func (s *Store) Close() {
	if s == nil {
		return
	}
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.Repay()
}
