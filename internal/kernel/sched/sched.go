// Package sched starts a shell's goroutines, blocks them, and gives them time and randomness.
//
// Each goroutine is a [Task]. It waits only by [Task.Park], until a deadline or another's
// [Task.Wake], and tells of its work by [Task.Yield]. Everything that blocks in a shell, from a
// pipe to sleep, is built on those three, so a kill needs to do no more than wake its victim.
//
// A scheduler works in one of two ways. On the real clock, Go runs the tasks side by side, and
// parking is a wait on a channel. In deterministic mode they take turns as runners in a relay do
// (relay.go): one holds the baton, a seeded generator picks the next, and the clock is virtual.
package sched

import (
	crand "crypto/rand"
	"sync"
	"time"
)

// Epoch is where the virtual clock starts.
var Epoch = time.Unix(1735689600, 0).UTC() // 2025-01-01

// A Scheduler runs the tasks of one shell. It is safe for concurrent use.
type Scheduler struct {
	relay      *relay // nil on the real clock
	share      *Share // nil unless it is on the real clock and has been given one
	goroutines sync.WaitGroup
}

// New returns a scheduler on the real clock.
func New() *Scheduler { return &Scheduler{} }

// NewDeterministic returns a scheduler whose every choice follows from seed, with its
// clock at elapsed after Epoch.
func NewDeterministic(seed uint64, elapsed time.Duration) *Scheduler {
	return &Scheduler{relay: newRelay(seed, elapsed)}
}

// Deterministic reports whether tasks run one at a time on the virtual clock.
func (s *Scheduler) Deterministic() bool { return s.relay != nil }

// Now returns the time that scripts see.
func (s *Scheduler) Now() time.Time {
	if s.relay == nil {
		return time.Now()
	}
	return Epoch.Add(s.relay.now())
}

// Elapsed returns how far the virtual clock has come, or 0 on the real one.
func (s *Scheduler) Elapsed() time.Duration {
	if s.relay == nil {
		return 0
	}
	return s.relay.now()
}

// Resume moves the virtual clock on to elapsed, between runs, so that a shell that is brought
// back repeats neither times nor random bytes.
func (s *Scheduler) Resume(elapsed time.Duration) {
	if s.relay != nil {
		s.relay.skipTo(elapsed)
	}
}

// Random fills b.
func (s *Scheduler) Random(b []byte) {
	if s.relay != nil {
		s.relay.random(b)
		return
	}
	_, _ = crand.Read(b) // documented never to fail
}

// Workers returns how many tasks a command may usefully run at once.
func (s *Scheduler) Workers() int {
	const most = 8
	if s.relay != nil {
		return 1
	}
	return min(Cores(), most)
}

// Main returns the task of the goroutine that calls into the shell. It holds the baton
// from the start, so deterministic jobs advance only during a run.
func (s *Scheduler) Main() *Task {
	t := s.NewTask()
	if s.relay != nil {
		s.relay.holder = t
	}
	return t
}

// NewTask returns a task for Go to start.
func (s *Scheduler) NewTask() *Task {
	t := &Task{s: s, alarm: make(chan struct{}, 1)}
	if s.relay != nil {
		t.baton = make(chan struct{}, 1)
	}
	return t
}

// Go runs fn as t on a new goroutine.
func (s *Scheduler) Go(t *Task, fn func()) {
	if s.relay == nil {
		t.StartWork()
		s.goroutines.Go(fn)
		return
	}
	s.relay.enter(t)
	s.goroutines.Go(func() {
		<-t.baton
		fn()
		s.relay.leave()
	})
}

// Drain waits for the goroutines of tasks whose work has ended.
func (s *Scheduler) Drain() { s.goroutines.Wait() }
