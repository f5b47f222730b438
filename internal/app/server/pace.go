package server

import (
	"context"
	"io"
	"time"

	"github.com/vsh/vsh/internal/app/server/store"
)

// A pacer holds the server's own bulk work for a tenant, such as a diff, an archive or a large
// write, to the cores that the tenant's scripts share. One goroutine uses it at a time.
type pacer struct {
	ctx    context.Context
	tenant *tenant
	since  time.Time // when it last paid; zero unless it has one of the tenant's turns
}

// begin waits for a turn, and keeps it until end. Within bulk work it does nothing.
func (p *pacer) begin() (end func()) {
	if p.tenant.bulkTurns == nil || !p.since.IsZero() {
		return func() {}
	}
	p.takeTurn()
	return p.leaveTurn
}

func (p *pacer) takeTurn() {
	select {
	case p.tenant.bulkTurns <- struct{}{}:
		p.since = time.Now()
	case <-p.ctx.Done(): // the work is about to fail
	}
}

// leaveTurn pays for the work so far.
func (p *pacer) leaveTurn() {
	if p.since.IsZero() {
		return
	}
	const mostAtOnce = 100 * time.Millisecond // a longer step had a turn throughout, and that has bounded it
	wait := p.tenant.config.Budget.Spend(min(time.Since(p.since), mostAtOnce))
	if wait > time.Millisecond {
		select {
		case <-time.After(wait):
		case <-p.ctx.Done():
		}
	}
	p.tenant.config.Budget.GiveWay()
	p.since = time.Time{}
	<-p.tenant.bulkTurns
}

// step pays, and lets the tenant's other bulk work go on, if the turn has lasted a while.
func (p *pacer) step() {
	if !p.since.IsZero() && time.Since(p.since) > time.Millisecond {
		p.aside(func() {})
	}
}

// aside waits for something else without the turn.
func (p *pacer) aside(wait func()) {
	if p.since.IsZero() {
		wait()
		return
	}
	p.leaveTurn()
	wait()
	p.takeTurn()
}

// transfer is aside for moving bytes to or from a client, of which only the copying is work.
func (p *pacer) transfer(move func() (int, error)) (n int, err error) {
	if p.since.IsZero() {
		return move()
	}
	p.aside(func() {
		start := time.Now()
		n, err = move()
		const perByte = time.Nanosecond
		p.tenant.config.Budget.Spend(min(time.Since(start), time.Duration(n)*perByte))
	})
	return n, err
}

// lanes bound how many deltas a tenant has on their way to or from the store, beyond those that a
// commit carries. So they bound what is written before the quota is certain, and what is read
// before its shell is charged. The middling ones do not wait for the large.
type lanes struct{ middling, large chan struct{} }

const middlingLanes, largeLanes = 4, 2

func newLanes() lanes {
	return lanes{make(chan struct{}, middlingLanes), make(chan struct{}, largeLanes)}
}

// enterLane waits for the lane of a delta, and begins bulk work.
func (p *pacer) enterLane(ctx context.Context, size int64, patience time.Duration) (leave func(), err error) {
	if size <= store.MaxInline {
		return func() {}, nil
	}
	const largeDelta = 8 << 20
	lane := p.tenant.lanes.middling
	if size > largeDelta {
		lane = p.tenant.lanes.large
	}
	p.aside(func() { err = take(ctx, lane, time.Now().Add(patience), errTenantBusy) })
	if err != nil {
		return nil, errTenantBusy
	}
	end := p.begin()
	return func() {
		end()
		<-lane
	}, nil
}

type pacedReader struct {
	io.Reader
	pacer *pacer
}

func (r pacedReader) Read(buffer []byte) (int, error) {
	r.pacer.step()
	return r.Reader.Read(buffer)
}

type pacedWriter struct {
	io.Writer
	pacer *pacer
}

func (w pacedWriter) Write(data []byte) (int, error) {
	w.pacer.step()
	return w.Writer.Write(data)
}

type pacedData struct {
	store.Data
	pacer *pacer
}

func (d pacedData) WriteTo(w io.Writer) (int64, error) {
	return d.Data.WriteTo(pacedWriter{w, d.pacer})
}

// beginBulk makes the rest of the call bulk work.
func (c *call) beginBulk() { c.onEnd(c.pacer().begin()) }

func (c *call) pacer() *pacer {
	c.pace.ctx = c.ctx
	c.pace.tenant = c.tenant
	return &c.pace
}
