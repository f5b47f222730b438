package sched

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A Task is a goroutine that the scheduler knows. Any goroutine may call Wake, and only the task's
// own may call the rest. Its waits may end early, so callers check their condition in a loop.
type Task struct {
	s *Scheduler
	// alarm holds a wake-up until the task next waits. So none is lost between the check of a
	// condition and the wait for it.
	alarm chan struct{}

	busySince time.Time // kept only under a Share
	unyielded int       // steps since it last gave way to other shells

	runner // only in deterministic mode
}

// Forever is a wait with no deadline.
const Forever = time.Duration(1<<63 - 1)

// Park blocks until Wake is called or d has passed.
func (t *Task) Park(d time.Duration) {
	if t.s.relay != nil {
		t.s.relay.park(t, d)
		return
	}
	t.awaitAlarm(d)
	t.StartWork()
}

// Wake ends the task's wait, or its next one.
func (t *Task) Wake() {
	if t.s.relay != nil {
		t.s.relay.wake(t)
		return
	}
	t.setAlarm()
}

func (t *Task) setAlarm() {
	select {
	case t.alarm <- struct{}{}:
	default: // one is enough
	}
}

func (t *Task) takeAlarm() (wasSet bool) {
	select {
	case <-t.alarm:
		return true
	default:
		return false
	}
}

func (t *Task) awaitAlarm(d time.Duration) {
	if d == Forever {
		<-t.alarm
		return
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-t.alarm:
	case <-timer.C:
	}
}

// Yield tells the scheduler of steps done, and lets other tasks run.
func (t *Task) Yield(steps int) {
	if runtime.GOARCH == "wasm" && steps > 0 {
		runtime.Gosched() // nothing preempts there, and timers fire only in Go's scheduler
		yieldToHost()
	}
	t.giveWayToOtherRuns(steps)
	if t.s.relay != nil {
		t.s.relay.yield(t, steps)
	}
}

// Runs counts the runs that are under way in the whole program.
var Runs atomic.Int32

// giveWayToOtherRuns ends a task's turn on its core early. Go would let it have 10 ms, so that a
// few endless loops made every short script wait.
func (t *Task) giveWayToOtherRuns(steps int) {
	const stepsPerTurn = 8000
	t.unyielded += steps
	if t.unyielded <= stepsPerTurn {
		return
	}
	t.unyielded = 0
	if Runs.Load() > 1 {
		runtime.Gosched()
	}
}
