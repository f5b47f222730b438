package sched

import "time"

// What is here deals with the host, whose timing no seed decides.

// RealNow reads the host's clock, for measuring a run.
func RealNow() time.Time { return time.Now() }

// AfterReal calls fn once d has passed on the host's clock, unless stop is called first.
func AfterReal(d time.Duration, fn func()) (stop func() bool) { return time.AfterFunc(d, fn).Stop }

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
	defer t.StartWork()
	select {
	case <-done:
		return true
	case <-t.alarm:
		return false
	}
}
