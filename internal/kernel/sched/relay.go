package sched

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// stepTime is how far one step of work moves the virtual clock.
const stepTime = 100 * time.Nanosecond

// A relay is the state of a deterministic scheduler.
//
// A task that has started and not ended is in just one of three states: it is the holder, it is
// ready, or it is parked. Only the holder runs; the others wait to receive on their baton. There
// is no holder only while every task is parked with no deadline, and then just a Wake from outside
// the shell, such as that of a time limit, can start one again.
type relay struct {
	mu       sync.Mutex
	elapsed  time.Duration // the clock, which never goes back
	order    rand.PCG      // picks the next holder
	entropy  rand.PCG      // is what scripts see, so drawing from it does not change the order
	holder   *Task
	ready    []*Task
	sleepers []*Task // the parked tasks that have a deadline: the earliest first, then by arrival
}

// A runner is a task's part in a relay. The relay's lock guards all but the channel.
type runner struct {
	baton    chan struct{} // receives when the task becomes the holder
	parked   bool
	deadline time.Duration // on the relay's clock, while it is among the sleepers
}

// The two generators have one seed and different streams. That of entropy also depends on the
// clock, so that a shell which is loaded later draws other bytes than it did before it was saved.
const orderStream, entropyStream = 1, 2

func newRelay(seed uint64, elapsed time.Duration) *relay {
	r := &relay{elapsed: elapsed}
	r.order.Seed(seed, orderStream)
	r.entropy.Seed(seed, entropyStream+uint64(elapsed))
	return r
}

func (r *relay) now() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.elapsed
}

func (r *relay) skipTo(elapsed time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if elapsed > r.elapsed {
		r.elapsed = elapsed
		r.entropy.Seed(r.entropy.Uint64(), entropyStream+uint64(elapsed))
	}
}

func (r *relay) random(b []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var word [8]byte
	for len(b) > 0 {
		binary.LittleEndian.PutUint64(word[:], r.entropy.Uint64())
		filled := copy(b, word[:])
		b = b[filled:]
	}
}

// enter makes a new task ready.
func (r *relay) enter(t *Task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ready = append(r.ready, t)
}

// leave is called by the holder as it ends.
func (r *relay) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.passBaton()
}

// yield charges the holder's steps to the clock, and returns when it has been picked again.
func (r *relay) yield(t *Task, steps int) {
	r.mu.Lock()
	r.elapsed += time.Duration(steps) * stepTime
	r.ready = append(r.ready, t)
	r.passBaton()
	r.mu.Unlock()
	<-t.baton
}

// park takes the holder out of the running until it is woken or d has passed, and it is picked again.
func (r *relay) park(t *Task, d time.Duration) {
	r.mu.Lock()
	if t.takeAlarm() {
		r.mu.Unlock()
		return
	}
	t.parked = true
	if d < Forever-r.elapsed {
		r.addSleeper(t, r.elapsed+d)
	}
	r.passBaton()
	r.mu.Unlock()
	<-t.baton
}

// wake makes a parked task ready, and leaves any other an alarm for its next wait.
func (r *relay) wake(t *Task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !t.parked {
		t.setAlarm()
		return
	}
	r.makeReady(t)
	if r.holder == nil {
		r.passBaton()
	}
}

// The rest is called with the lock held.

func (r *relay) addSleeper(t *Task, deadline time.Duration) {
	t.deadline = deadline
	place := len(r.sleepers)
	for place > 0 && r.sleepers[place-1].deadline > deadline {
		place--
	}
	r.sleepers = slices.Insert(r.sleepers, place, t)
}

func (r *relay) makeReady(t *Task) {
	i := slices.Index(r.sleepers, t)
	if i >= 0 {
		r.sleepers = slices.Delete(r.sleepers, i, i+1)
	}
	t.parked = false
	r.ready = append(r.ready, t)
}

// passBaton picks the next holder from the ready tasks, if there are any.
func (r *relay) passBaton() {
	r.wakeSleepers()
	if len(r.ready) == 0 {
		r.holder = nil
		return
	}
	i := int(r.order.Uint64() % uint64(len(r.ready)))
	r.holder = r.ready[i]
	r.ready = slices.Delete(r.ready, i, i+1)
	r.holder.baton <- struct{}{}
}

// wakeSleepers readies those whose deadline has come. If nothing else can run, the clock first
// jumps to the earliest, which is why sleep takes no real time.
func (r *relay) wakeSleepers() {
	if len(r.ready) == 0 && len(r.sleepers) > 0 {
		r.elapsed = max(r.elapsed, r.sleepers[0].deadline)
	}
	for len(r.sleepers) > 0 && r.sleepers[0].deadline <= r.elapsed {
		r.makeReady(r.sleepers[0])
	}
}
