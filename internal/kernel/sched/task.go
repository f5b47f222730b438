package sched

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Task is a goroutine that the scheduler knows. Its waits may end early, so callers
// check their condition in a loop.
type Task struct {
	s     *Scheduler
	alarm chan struct{} // holds a wake-up that came while the task was not parked

	busySince time.Time // kept only under a Share
	unyielded int       // steps since it last gave way

	baton    chan struct{}
	parked   bool
	deadline time.Duration
}

// Forever is a wait with no deadline.
const Forever = time.Duration(1<<63 - 1)

// Park blocks until Wake is called or d has passed.
func (t *Task) Park(d time.Duration) {
	switch {
	case t.s.deterministic:
		t.parkVirtual(d)
	case d == Forever:
		<-t.alarm
	default:
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-t.alarm:
		case <-timer.C:
		}
	}
	if t.s.share != nil {
		t.busySince = time.Now()
	}
}

func (t *Task) parkVirtual(d time.Duration) {
	s := t.s
	s.mu.Lock()
	if len(t.alarm) > 0 {
		<-t.alarm
		s.mu.Unlock()
		return
	}
	t.parked = true
	if d < Forever-s.elapsed {
		t.deadline = s.elapsed + d
		i := len(s.sleepers)
		for i > 0 && s.sleepers[i-1].deadline > t.deadline {
			i--
		}
		s.sleepers = slices.Insert(s.sleepers, i, t)
	}
	s.passBaton()
	s.mu.Unlock()
	<-t.baton
}

// Wake ends the task's wait, or its next one. Any goroutine may call it.
func (t *Task) Wake() {
	if s := t.s; s.deterministic {
		s.mu.Lock()
		defer s.mu.Unlock()
		if t.parked {
			if s.makeReady(t); s.running == nil {
				s.passBaton()
			}
			return
		}
	}
	select {
	case t.alarm <- struct{}{}:
	default:
	}
}

// Runs counts the runs that are under way in the whole program.
var Runs atomic.Int32

// turn is the steps after which a task gives way if there are other runs. Go would let it have
// 10 ms, so that a few endless loops made every short script wait.
const turn = 8000

// Yield tells the scheduler of steps done, and lets other tasks run.
func (t *Task) Yield(steps int) {
	if runtime.GOARCH == "wasm" && steps > 0 {
		runtime.Gosched() // nothing preempts there, and timers fire only in the scheduler
		yieldToHost()
	}
	s := t.s
	if t.unyielded += steps; t.unyielded > turn {
		if t.unyielded = 0; Runs.Load() > 1 {
			runtime.Gosched()
		}
	}
	if !s.deterministic {
		return
	}
	s.mu.Lock()
	s.elapsed += time.Duration(steps) * stepTime
	s.ready = append(s.ready, t)
	s.passBaton()
	s.mu.Unlock()
	<-t.baton
}

// Outside starts a call into the host that may never return, such as a read of the
// embedder's input. The channel is closed when it has.
func Outside(fn func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		fn()
	}()
	return done
}

// Await waits for done, and reports false if Wake came first. The task keeps the baton,
// so that the host's timing does not change the order of tasks.
func (t *Task) Await(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-t.alarm:
		return false
	}
}

// A Queue holds the tasks that wait for a condition, under the lock that guards it.
type Queue struct{ waiting []*Task }

// Wait releases mu and parks t for at most d. It returns with mu unlocked, so that the
// caller may unwind.
func (q *Queue) Wait(t *Task, mu *sync.Mutex, d time.Duration) {
	q.Join(t)
	mu.Unlock()
	t.Park(d)
}

// Join has the next WakeAll wake t, for a task that waits on several queues.
func (q *Queue) Join(t *Task) {
	if !slices.Contains(q.waiting, t) {
		q.waiting = append(q.waiting, t)
	}
}

// WakeAll wakes the waiting tasks.
func (q *Queue) WakeAll() {
	for i, t := range q.waiting {
		t.Wake()
		q.waiting[i] = nil
	}
	q.waiting = q.waiting[:0]
}
