package sched

import (
	"sync"
	"time"
)

// A Deadline is a timer on the host's clock that can stand still. A nil one never passes.
type Deadline struct {
	mu     sync.Mutex
	timer  *time.Timer // nil before Start and after Stop
	due    time.Time
	left   time.Duration // while it stands still
	pauses int
}

// Start has fn called after so long, not counting pauses.
func (d *Deadline) Start(after time.Duration, fn func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.due = time.Now().Add(after)
	d.timer = time.AfterFunc(after, fn)
}

// Stop ends the timer for good.
func (d *Deadline) Stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer != nil {
		d.timer.Stop()
		d.timer = nil
	}
}

// Pause makes the timer stand still until resume is called, and until every other pause has ended.
func (d *Deadline) Pause() (resume func()) {
	if d == nil {
		return func() {}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pauses == 0 && d.timer != nil {
		d.timer.Stop()
		d.left = time.Until(d.due)
	}
	d.pauses++
	return d.resume
}

func (d *Deadline) resume() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pauses--
	if d.pauses == 0 && d.timer != nil {
		d.due = time.Now().Add(d.left)
		d.timer.Reset(d.left)
	}
}
