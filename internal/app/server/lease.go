package server

import (
	"errors"
	"sync"
	"time"

	"github.com/vsh/vsh/internal/app/server/store"
)

func (s *Server) lease(key store.Key, term time.Duration) (store.Shell, error) {
	ctx, cancel := storeContext(0)
	defer cancel()
	return s.config.Store.Lease(ctx, key, s.replica, term)
}

// A renewal keeps a lease while a shell is changed and stored.
type renewal struct {
	server *Server
	key    store.Key

	mu      sync.Mutex
	timer   *time.Timer // nil once stopped
	renewed bool
}

// renew calls lost if the shell is deleted or taken over.
func (s *Server) renew(key store.Key, lost func(cause error)) *renewal {
	r := &renewal{server: s, key: key}
	interval := s.config.Lease / 3
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer = time.AfterFunc(interval, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.timer == nil {
			return
		}
		r.renewed = true
		if _, err := s.lease(key, s.config.Lease); errors.Is(err, store.ErrBusy) || errors.Is(err, store.ErrNotFound) {
			lost(storeFailure(err))
		}
		r.timer.Reset(interval)
	})
	return r
}

// stop waits for a renewal that is under way, and reports whether there has been any.
func (r *renewal) stop() (renewed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != nil {
		r.timer.Stop()
		r.timer = nil
	}
	return r.renewed
}

// finish follows an append. That has ended the lease, but a renewal may have taken it again.
func (r *renewal) finish() {
	if r.stop() {
		r.giveUp()
	}
}

func (r *renewal) giveUp() {
	r.stop()
	_, _ = r.server.lease(r.key, 0) // else it runs out
}
