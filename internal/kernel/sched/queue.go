package sched

import (
	"slices"
	"sync"
	"time"
)

// A Queue holds the tasks that wait for a condition, as a sync.Cond does. The lock that guards the
// condition guards the queue too. A task whose wait has ended in another way stays in it until the
// next WakeAll, which then only ends a later wait of that task early.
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
	for _, t := range q.waiting {
		t.Wake()
	}
	clear(q.waiting)
	q.waiting = q.waiting[:0]
}
