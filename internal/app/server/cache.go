package server

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/tool"
)

// residentOverhead is about what an empty shell takes in memory.
const residentOverhead = 16 << 10

// A resident is a shell's place in memory, for as long as it is loaded or anybody wants it.
type resident struct {
	key  store.Key
	turn chan struct{}

	// Under the turn:
	sh       *vsh.Shell // nil if it is not loaded
	tools    *tool.Set  // which own the shell, if it has a dialect
	tenant   *tenant
	record   store.Shell     // as it was last read or written
	stored   *vsh.Checkpoint // at that version
	limits   vsh.Limits
	underrun int64 // by how much stored.Size fell short of the last whole delta
	hasJobs  bool  // so it may differ from what is stored

	// Under the cache's lock:
	users  int
	cancel context.CancelCauseFunc // of the call that has the turn
	rpcID  any                     // that call's, if it is over MCP
	summary
}

// A summary is what decides when a shell leaves memory.
type summary struct {
	owner    *tenant
	size     int64 // 0 if it is not loaded
	lastUsed time.Time
	unsaved  bool
}

type cache struct {
	mu     sync.Mutex
	shells map[store.Key]*resident
	size   int64
}

// enter returns the place of a shell, until leave.
func (c *cache) enter(key store.Key) *resident {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.shells[key]
	if r == nil {
		r = &resident{key: key, turn: make(chan struct{}, 1)}
		c.shells[key] = r
	}
	r.users++
	return r
}

func (c *cache) leave(r *resident) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.users--; r.users == 0 && r.size == 0 {
		delete(c.shells, r.key)
	}
}

func (c *cache) setCancel(r *resident, cancel context.CancelCauseFunc, rpcID any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r.cancel, r.rpcID = cancel, rpcID
}

// interrupt cancels the call that has a shell's turn, if there is one and it has rpcID or that is nil.
func (c *cache) interrupt(r *resident, cause error, rpcID any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.cancel != nil && (rpcID == nil || rpcID == r.rpcID) {
		r.cancel(cause)
	}
}

// endTurn notes what the shell has become, and lets the next user in.
func (c *cache) endTurn(r *resident) {
	var now summary
	if r.sh != nil {
		now = summary{r.tenant, residentOverhead + r.stored.Size(), time.Now(), r.hasJobs}
	}
	c.mu.Lock()
	c.size += now.size - r.size
	r.summary, r.cancel = now, nil
	c.mu.Unlock()
	<-r.turn
}

func (c *cache) usage() (shells int, size int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.shells), c.size
}

type idleShell struct {
	*resident
	summary
}

func (c *cache) idle() []idleShell {
	c.mu.Lock()
	defer c.mu.Unlock()
	idle := make([]idleShell, 0, len(c.shells))
	for _, r := range c.shells {
		if r.users == 0 {
			idle = append(idle, idleShell{r, r.summary})
		}
	}
	return idle
}

func (r *resident) unload() {
	if r.tools != nil {
		_ = r.tools.Close() // only a shell that writes through can fail to close
	} else if r.sh != nil {
		_ = r.sh.Close()
	}
	r.setHasJobs(false)
	r.sh, r.tools, r.stored = nil, nil, nil
}

func (r *resident) setHasJobs(has bool) {
	if has && !r.hasJobs {
		r.tenant.background.Add(1)
	} else if r.hasJobs && !has {
		r.tenant.background.Add(-1)
	}
	r.hasJobs = has
}

// tidy unloads the shells that are idle or for which there is no room, and stores what finished jobs wrote.
func (s *Server) tidy(ctx context.Context) {
	crowded := func(t *tenant) bool { // half of a tenant's memory is kept for its runs
		_, size := s.cache.usage()
		return size > s.config.Cache || t.config.Budget.Used() > t.memory/2
	}
	idle, now := s.cache.idle(), time.Now()
	if slices.ContainsFunc(idle, func(r idleShell) bool { return crowded(r.summary.owner) }) {
		slices.SortFunc(idle, func(a, b idleShell) int { return a.summary.lastUsed.Compare(b.summary.lastUsed) })
	}
	for _, r := range idle {
		// Only age ends a shell's jobs: the crowd may be another tenant's.
		m := r.summary
		evict := now.Sub(m.lastUsed) > s.config.Idle || m.owner.retired.Load() || !m.unsaved && crowded(m.owner)
		if (evict || m.unsaved) && ctx.Err() == nil {
			s.settle(r.resident, evict)
		}
	}
}

// settle stores what a shell's jobs wrote, if they have ended or evict ends them. It passes over a shell in use.
func (s *Server) settle(r *resident, evict bool) {
	r = s.cache.enter(r.key)
	defer s.cache.leave(r)
	select {
	case r.turn <- struct{}{}:
	default:
		return
	}
	if r.sh == nil || !evict && len(r.sh.Processes()) > 0 {
		<-r.turn
		return
	}
	defer s.cache.endTurn(r)
	if r.hasJobs {
		if err := s.storeJobs(r); err != nil {
			s.config.Log.Warn("dropped what background jobs wrote", "tenant", r.key.Tenant, "shell", r.key.ID, "error", err)
			evict = true
		}
	}
	if evict {
		r.unload()
	}
}

func (s *Server) storeJobs(r *resident) error {
	record, err := s.lease(r.key, s.config.Lease)
	if err != nil {
		return err
	}
	if err = store.ErrStale; r.isAt(record) {
		err = s.append(r, "", nil)
	}
	if err != nil {
		_, _ = s.lease(r.key, 0) // else it runs out
	}
	return err
}
