package server

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"sync"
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
		h.renewal = c.renew()
		c.onEnd(h.abandon)
	}
	return h, h.catchUp(record, err)
}

func (c *call) record() (store.Shell, error) {
	ctx, cancel := storeContext(0)
	defer cancel()
	return c.config.Store.Get(ctx, c.key())
}

func (s *Server) lease(key store.Key, term time.Duration) (store.Shell, error) {
	ctx, cancel := storeContext(0)
	defer cancel()
	return s.config.Store.Lease(ctx, key, s.replica, term)
}

// A renewal keeps a lease while a call works, and cancels the call if the shell is lost.
type renewal struct {
	mu    sync.Mutex
	timer *time.Timer // nil once stopped
}

func (c *call) renew() *renewal {
	r, key, interval := &renewal{}, c.key(), c.config.Lease/3
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer = time.AfterFunc(interval, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.timer == nil {
			return
		}
		if _, err := c.lease(key, c.config.Lease); errors.Is(err, store.ErrBusy) || errors.Is(err, store.ErrNotFound) {
			c.cancel(storeFailure(err))
		}
		r.timer.Reset(interval)
	})
	return r
}

// stop waits for a renewal that is under way, which would otherwise take a lease that has ended.
func (r *renewal) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != nil {
		r.timer.Stop()
		r.timer = nil
	}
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
	ctx, cancel := storeContext(record.Bytes)
	defer cancel()
	var refused error
	err = h.c.config.Store.Read(ctx, h.key, after, func(version int64, delta []byte) error {
		record.Version, refused = version, h.sh.Apply(delta)
		return refused
	})
	if refused != nil {
		return refused
	} else if err != nil {
		return storeFailure(err)
	}
	h.record = record
	h.stored, err = h.sh.Checkpoint()
	return err
}

func (h *hold) start(record store.Shell) error {
	var s settings
	if err := json.Unmarshal(record.Settings, &s); err != nil {
		return err
	}
	config, err := s.config(h.c.tenant)
	if err != nil {
		return err
	}
	if h.tenant, h.limits = h.c.tenant, config.Limits; s.Dialect != "" {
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

// commit stores what the call changed, with the reply to give to its retries if replyKey is set.
func (h *hold) commit(replyKey string, reply []byte) error {
	h.touched = true
	if h.c.ctx.Err() != nil {
		return context.Cause(h.c.ctx)
	}
	h.renewal.stop()
	if err := h.c.append(h.resident, replyKey, reply); err != nil {
		return err
	}
	h.renewal = nil
	return nil
}

// abandon undoes a change that was not committed. If the store took it after all, its version
// is now ahead, and the next call catches up.
func (h *hold) abandon() {
	if h.renewal == nil {
		return
	}
	h.renewal.stop()
	if h.sh != nil && (h.touched || !h.hasJobs) && h.undo() != nil {
		h.unload()
	}
	if h.touched {
		h.c.journal("undone")
	}
	_, _ = h.c.lease(h.key, 0) // else it runs out
}

// append stores the difference from the last version. Once the log is twice the size of the shell
// it is replaced by a whole delta, which keeps the cost of each write in proportion on average.
func (s *Server) append(r *resident, replyKey string, reply []byte) error {
	const slack = 64 << 10
	hasJobs := len(r.sh.Processes()) > 0 // before the delta, which a job that ends now may miss
	delta, now, err := r.sh.Delta(r.stored)
	if err != nil {
		return err
	}
	w := store.Write{Key: r.key, Holder: s.replica, Version: r.record.Version, Delta: delta, Quota: r.tenant.quota, ReplyKey: replyKey, Reply: reply}
	estimate, logSize := now.Size()+r.underrun, r.record.Bytes+int64(len(delta))
	compact := logSize > 2*estimate+slack
	if !compact {
		err = s.write(w)
		compact = errors.Is(err, store.ErrBytes) && estimate-slack < r.record.Bytes // the whole may be smaller than the log
	}
	if compact {
		if w.Delta, now, err = r.sh.Delta(nil); err != nil {
			return err
		}
		w.Whole, logSize = true, int64(len(w.Delta))
		r.underrun, err = max(0, logSize-now.Size()), s.write(w)
	}
	if err != nil {
		return storeFailure(err)
	}
	r.record.Version, r.record.Bytes, r.stored = w.Version+1, logSize, now
	r.setHasJobs(hasJobs)
	return nil
}

func (s *Server) write(w store.Write) error {
	ctx, cancel := storeContext(int64(len(w.Delta)))
	defer cancel()
	start := time.Now()
	err := s.config.Store.Append(ctx, w)
	if s.metrics.commits.observe(time.Since(start)); err == nil {
		s.metrics.written.Add(int64(len(w.Delta)))
	}
	return err
}
