// Package sched starts a shell's goroutines, blocks them, and gives them time and randomness.
//
// In deterministic mode one task holds a baton and the others wait for it. A seeded
// generator picks the next holder, and counted steps advance a virtual clock.
package sched

import (
	crand "crypto/rand"
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"
)

// Epoch is where the virtual clock starts.
var Epoch = time.Unix(1735689600, 0).UTC() // 2025-01-01

const stepTime = 100 * time.Nanosecond

// A Scheduler runs the tasks of one shell.
type Scheduler struct {
	deterministic bool
	share         *Share
	goroutines    sync.WaitGroup

	mu       sync.Mutex
	elapsed  time.Duration
	order    rand.PCG // picks the next task
	entropy  rand.PCG // what scripts see
	running  *Task
	ready    []*Task
	sleepers []*Task // by deadline
}

// New returns a scheduler on the real clock.
func New() *Scheduler { return &Scheduler{} }

// NewDeterministic returns a scheduler whose every choice follows from seed, with its
// clock at elapsed after Epoch.
func NewDeterministic(seed uint64, elapsed time.Duration) *Scheduler {
	s := &Scheduler{deterministic: true, elapsed: elapsed}
	s.order.Seed(seed, 1)
	s.entropy.Seed(seed, 2+uint64(elapsed))
	return s
}

// Deterministic reports whether tasks run one at a time on the virtual clock.
func (s *Scheduler) Deterministic() bool { return s.deterministic }

// Now returns the time that scripts see.
func (s *Scheduler) Now() time.Time {
	if !s.deterministic {
		return time.Now()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return Epoch.Add(s.elapsed)
}

// Elapsed returns how far the virtual clock has come.
func (s *Scheduler) Elapsed() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.elapsed
}

// Random fills b.
func (s *Scheduler) Random(b []byte) {
	if !s.deterministic {
		_, _ = crand.Read(b) // documented never to fail
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var word [8]byte
	for len(b) > 0 {
		binary.LittleEndian.PutUint64(word[:], s.entropy.Uint64())
		b = b[copy(b, word[:]):]
	}
}

// Workers returns how many tasks a command may usefully run at once.
func (s *Scheduler) Workers() int {
	if s.deterministic {
		return 1
	}
	return min(runtime.GOMAXPROCS(0), 8)
}

// Main returns the task of the goroutine that calls into the shell. It holds the baton
// from the start, so deterministic jobs advance only during a run.
func (s *Scheduler) Main() *Task {
	s.running = s.NewTask()
	return s.running
}

// NewTask returns a task for Go to start.
func (s *Scheduler) NewTask() *Task {
	t := &Task{s: s, alarm: make(chan struct{}, 1)}
	if s.deterministic {
		t.baton = make(chan struct{}, 1)
	}
	return t
}

// Go runs fn as t on a new goroutine.
func (s *Scheduler) Go(t *Task, fn func()) {
	if !s.deterministic {
		s.goroutines.Go(fn)
		return
	}
	s.mu.Lock()
	s.ready = append(s.ready, t)
	s.mu.Unlock()
	s.goroutines.Go(func() {
		<-t.baton
		fn()
		s.mu.Lock()
		s.passBaton()
		s.mu.Unlock()
	})
}

// Drain waits for the goroutines of tasks whose work has ended.
func (s *Scheduler) Drain() { s.goroutines.Wait() }

func (s *Scheduler) passBaton() {
	if len(s.ready) == 0 && len(s.sleepers) > 0 {
		s.elapsed = max(s.elapsed, s.sleepers[0].deadline)
	}
	for len(s.sleepers) > 0 && s.sleepers[0].deadline <= s.elapsed {
		s.makeReady(s.sleepers[0])
	}
	s.running = nil
	if len(s.ready) > 0 {
		i := int(s.order.Uint64() % uint64(len(s.ready)))
		s.running = s.ready[i]
		s.ready = slices.Delete(s.ready, i, i+1)
		s.running.baton <- struct{}{}
	}
}

func (s *Scheduler) makeReady(t *Task) {
	if i := slices.Index(s.sleepers, t); i >= 0 {
		s.sleepers = slices.Delete(s.sleepers, i, i+1)
	}
	t.parked = false
	s.ready = append(s.ready, t)
}

// RealNow reads the host's clock, for measuring a run.
func RealNow() time.Time { return time.Now() }

// AfterReal calls fn once d has passed on the host's clock, unless stop is called first.
func AfterReal(d time.Duration, fn func()) (stop func() bool) { return time.AfterFunc(d, fn).Stop }

// Resume moves the virtual clock on to elapsed, between runs, so that a shell that is brought
// back repeats neither times nor random bytes.
func (s *Scheduler) Resume(elapsed time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.deterministic && elapsed > s.elapsed {
		s.elapsed = elapsed
		s.entropy.Seed(s.entropy.Uint64(), 2+uint64(elapsed))
	}
}
