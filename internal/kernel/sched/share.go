package sched

import (
	"sync"
	"time"
)

// A Share is a number of cores that the tasks of several schedulers divide. Go's own scheduler
// is fair to goroutines, so without one, whoever starts the most busy processes gets the machine.
type Share struct {
	Cores float64

	mu        sync.Mutex
	paidUntil time.Time // when the work done so far would have ended on that many cores
}

// SetShare makes the scheduler's tasks keep to a share, which may be nil. It is called before any run.
func (s *Scheduler) SetShare(share *Share) {
	if !s.deterministic {
		s.share = share
	}
}

// Pace charges the time that the steps took to the scheduler's share, and waits while that is
// overdrawn, unless ended reports true after a Wake.
func (t *Task) Pace(steps int, ended func() bool) {
	const burst, leastWait = 100 * time.Millisecond, time.Millisecond
	share := t.s.share
	if share == nil {
		return
	}
	now := time.Now()
	worked := min(now.Sub(t.busySince), time.Duration(steps)*5*stepTime) // the rest was spent waiting for a core
	t.busySince = now
	share.mu.Lock()
	if now.Sub(share.paidUntil) > burst {
		share.paidUntil = now.Add(-burst)
	}
	share.paidUntil = share.paidUntil.Add(time.Duration(float64(worked) / share.Cores))
	until := share.paidUntil
	share.mu.Unlock()
	for until.Sub(t.busySince) > leastWait && !ended() {
		t.Park(until.Sub(t.busySince))
	}
}
