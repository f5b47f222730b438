package server

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/server/store"
)

// A hold is a call's turn with its shell, which is loaded and up to date.
type hold struct {
	*resident
	c       *call
	renewal *renewal // nil unless the call has the lease
	touched bool     // the shell may differ from what is stored, by this call's doing
}

// turn waits for the shell's turn, and has it until the call ends.
func (c *call) turn() (*hold, error) {
	r := c.cache.enter(c.key())
	c.onEnd(func() { c.cache.leave(r) })
	if err := take(c.ctx, r.turn, c.patience(), errShellBusy); err != nil {
		return nil, err
	}
	c.onEnd(func() { c.cache.endTurn(r) })
	c.cache.setCancel(r, c.cancel, c.rpcID)
	return &hold{resident: r, c: c}, c.work()
}

// view returns the shell for reading.
func (c *call) view() (*hold, error) {
	h, err := c.turn()
	if err != nil {
		return nil, err
	}
	return h, h.catchUp(c.record())
}

// edit returns the shell for a change, which is undone unless it is committed before the call ends.
func (c *call) edit() (*hold, error) {
	h, err := c.turn()
	if err != nil {
		return nil, err
	}
	record, err := c.lease(h.key, c.config.Lease)
	for pause := time.Millisecond; errors.Is(err, store.ErrBusy); pause = min(2*pause, 20*time.Millisecond) {
		if time.Now().After(c.patience()) || c.ctx.Err() != nil {
			return nil, errShellBusy
		}
		time.Sleep(pause/2 + rand.N(pause))
		record, err = c.lease(h.key, c.config.Lease)
	}
	if err == nil {
		h.renewal = c.renew(h.key, c.cancel)
		c.onEnd(h.abandon)
	}
	if err := h.catchUp(record, err); err != nil {
		return nil, err
	}
	return h, h.keep()
}

func (c *call) record() (store.Shell, error) {
	ctx, cancel := storeContext(0)
	defer cancel()
	return c.config.Store.Get(ctx, c.key())
}

func (r *resident) isAt(record store.Shell) bool {
	return r.record.Version == record.Version && r.record.Created.Equal(record.Created)
}

// catchUp brings the shell in memory to the store's version.
func (h *hold) catchUp(record store.Shell, err error) error {
	if errors.Is(err, store.ErrNotFound) {
		h.unload()
	}
	if err != nil {
		return storeFailure(err)
	}
	if h.tenant != h.c.tenant || !h.record.Created.Equal(record.Created) || h.record.Version > record.Version {
		h.unload()
	}
	if h.sh != nil && h.isAt(record) {
		h.record = record // which may have other labels
		return nil
	}
	if err = h.load(record); err != nil {
		h.unload()
	}
	return err
}

func (h *hold) load(record store.Shell) (err error) {
	after := h.record.Version
	if h.sh == nil {
		after, err = 0, h.start(record)
	} else if h.hasJobs {
		err = h.undo()
	}
	if err != nil {
		return err
	}
	h.c.metrics.loads.Add(1)
	if after == 0 && record.Bytes > store.MaxInline {
		defer h.c.pacer().begin()()
	}
	ctx, cancel := storeContext(record.Bytes)
	defer cancel()
	var refused error
	err = h.c.config.Store.Read(ctx, record, after, func(version, size int64, delta io.Reader) error {
		record.Version = version
		refused = h.apply(ctx, size, delta)
		return refused
	})
	if err != nil {
		return unlessOwn(err, refused)
	}
	h.record = record
	h.stored, err = h.sh.Checkpoint()
	return err
}

func (h *hold) apply(ctx context.Context, size int64, delta io.Reader) error {
	pacer := h.c.pacer()
	leave, err := pacer.enterLane(ctx, size, h.c.config.QueueTimeout)
	if err != nil {
		return err
	}
	defer leave()
	if size > store.MaxInline {
		buffered := bufio.NewReaderSize(delta, piece)
		first, _ := buffered.Peek(1)
		version, _ := binary.Varint(first)
		h.outdated = h.outdated || version == 1
		delta = buffered
	}
	return h.sh.ApplyFrom(pacedReader{delta, pacer})
}

func (h *hold) start(record store.Shell) error {
	var s settings
	if err := json.Unmarshal(record.Settings, &s); err != nil {
		return err
	}
	t := h.c.tenant
	if !t.memory.Take(s.overhead()) {
		return errNoMemory
	}
	h.tenant = t
	h.overhead = s.overhead()
	config, err := s.config(t)
	if err != nil {
		return err
	}
	h.limits = config.Limits
	h.budget = vsh.NewBudget(t.memory.limit, config.Budget)
	config.Budget = h.budget
	if s.Dialect != "" {
		return h.openTools(s, config)
	}
	h.sh, err = vsh.New(config)
	return err
}

// undo puts the shell back to what is stored, and ends its jobs.
func (r *resident) undo() error {
	r.setHasJobs(false)
	_, err := r.sh.Restore(r.stored)
	return err
}

func (r *resident) killJobs() error {
	now, err := r.sh.Checkpoint()
	if err == nil {
		_, err = r.sh.Restore(now)
	}
	return err
}
