package sched

import (
	"sync"
	"sync/atomic"
	"time"
)

// A Share is a number of cores that the tasks of several schedulers divide. Go's own scheduler
// is fair to goroutines, so without one, whoever starts the most busy processes gets the machine.
//
// It is an account in time. Work moves paidUntil forward, and a task waits while that lies in the future.
type Share struct {
	Cores float64

	mu        sync.Mutex
	paidUntil time.Time // when the work done so far would have ended on that many cores

	hurried atomic.Int32 // how much of its short work is under way
}

const (
	mostCredit  = 10 * time.Millisecond // that idleness earns; for so long a share may keep others from every core
	leastWait   = time.Millisecond
	slowestStep = 20 * stepTime // any more time was spent waiting, for a core or for the host
)

// SetShare makes the scheduler's tasks keep to a share, which may be nil. It is called before any run.
func (s *Scheduler) SetShare(share *Share) {
	if s.relay == nil {
		s.share = share
	}
}

// charge books work that ended now, and returns when the share will have paid for it.
func (s *Share) charge(now time.Time, worked time.Duration) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.Sub(s.paidUntil) > mostCredit {
		s.paidUntil = now.Add(-mostCredit)
	}
	s.paidUntil = s.paidUntil.Add(time.Duration(float64(worked) / s.Cores))
	return s.paidUntil
}

// Spend books work that no task did, and returns how long it will take the share to pay for it.
func (s *Share) Spend(worked time.Duration) time.Duration {
	now := time.Now()
	return max(0, s.charge(now, worked).Sub(now))
}

// Pace charges the time that the steps took to the scheduler's share, and waits while that is
// overdrawn, unless ended reports true after a Wake.
func (t *Task) Pace(steps int, ended func() bool) {
	if t.s.share == nil {
		return
	}
	now := time.Now()
	worked := min(now.Sub(t.busySince), time.Duration(steps)*slowestStep)
	t.busySince = now
	paidUntil := t.s.share.charge(now, worked)
	for paidUntil.Sub(t.busySince) > leastWait && !ended() {
		t.Park(paidUntil.Sub(t.busySince)) // which moves busySince to when it returns
	}
	if t.s.share.shouldGiveWay() && !ended() {
		t.s.share.GiveWay()
		t.StartWork()
	}
}

// StartWork notes that the time until now was no work of the task's.
func (t *Task) StartWork() {
	if t.s.share != nil {
		t.busySince = time.Now()
	}
}
