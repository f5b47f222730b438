package sched

import (
	"sync"
	"sync/atomic"
	"time"
)

// A short request is a chain of wake-ups and syncs, and beside busy shares each link may wait for a core or the disk.
// So a share that has used up its cores takes its rest while another's short work is under way. That costs it nothing
// in the long run: it rests only until it has earned some credit, which it then spends.

// hurried counts the short work of all shares, as they have the same machine.
var hurried atomic.Int32

const (
	longestHurry = 10 * time.Millisecond // work that lasts longer is not short
	restedCredit = mostCredit / 2
)

// Hurry marks the start of work that should be short, unless the share is itself busy.
func (s *Share) Hurry() (done func()) {
	if time.Now().Before(s.restedAt()) {
		return func() {}
	}
	hurried.Add(1)
	s.hurried.Add(1)
	end := sync.OnceFunc(func() {
		s.hurried.Add(-1)
		hurried.Add(-1)
	})
	timer := time.AfterFunc(longestHurry, end)
	return func() {
		timer.Stop()
		end()
	}
}

// restedAt returns when the share stops being busy, if it does no more work.
func (s *Share) restedAt() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.paidUntil.Add(restedCredit)
}

func (s *Share) othersHurry() bool { return hurried.Load() > s.hurried.Load() }

func (s *Share) shouldGiveWay() bool { return s.othersHurry() && time.Now().Before(s.restedAt()) }

// GiveWay waits while the share is busy and another's short work is under way.
func (s *Share) GiveWay() {
	latest := time.Now().Add(longestHurry)
	for s.shouldGiveWay() && time.Now().Before(latest) {
		time.Sleep(leastWait)
	}
}
