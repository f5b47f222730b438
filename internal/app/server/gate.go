package server

import (
	"context"
	"sync/atomic"
	"time"
)

// A gate lets so many requests work at once, and so many more wait for that in order.
type gate struct {
	slots    chan struct{}
	admitted atomic.Int64
	queue    int
	busy     error
}

func newGate(slots, queue int, busy error) *gate {
	return &gate{slots: make(chan struct{}, slots), queue: queue, busy: busy}
}

func (g *gate) capacity() int64 { return int64(cap(g.slots) + g.queue) }

// admit counts a request that will wait or work, until leave.
func (g *gate) admit() error {
	if g.admitted.Add(1) > g.capacity() {
		g.leave()
		return g.busy
	}
	return nil
}

func (g *gate) leave() { g.admitted.Add(-1) }

// take waits for room in a channel of slots, and gives up with busy at the deadline.
func take(ctx context.Context, slots chan<- struct{}, deadline time.Time, busy error) error {
	select {
	case slots <- struct{}{}:
		return nil
	default:
	}
	timer := time.NewTimer(time.Until(deadline))
	defer timer.Stop()
	select {
	case slots <- struct{}{}:
		return nil
	case <-timer.C:
		return busy
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// work waits for a slot of the tenant's and then for one of the server's, and holds them until
// the call ends. So a tenant has no more places in the server's queue than it has slots.
func (c *call) work() error {
	if c.working {
		return nil
	}
	own, shared := c.tenant.gate, c.Server.gate
	if err := take(c.ctx, own.slots, c.patience(), own.busy); err != nil {
		return err
	}
	c.onEnd(func() { <-own.slots })
	if err := shared.admit(); err != nil {
		return err
	}
	c.onEnd(shared.leave)
	if err := take(c.ctx, shared.slots, c.patience(), shared.busy); err != nil {
		return err
	}
	c.onEnd(func() { <-shared.slots })
	c.working = true
	return nil
}

// patience returns when the call stops waiting, which is counted from its first wait.
func (c *call) patience() time.Time {
	if c.giveUp.IsZero() {
		c.giveUp = time.Now().Add(c.config.QueueTimeout)
	}
	return c.giveUp
}
