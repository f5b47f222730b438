package server

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/tool"
)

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
	budget   *vsh.Budget // the shell's own part of its tenant's
	overhead int64       // charged for what that does not cover
	kept     keptCharge
	underrun int64 // by how much stored.Size fell short of the last whole delta
	outdated bool  // its log has a large delta of version 1, which can only be read whole
	hasJobs  bool  // so it may differ from what is stored

	// Under the cache's lock:
	users  int
	listed *list.Element           // its place among the evictable, if it has one
	cancel context.CancelCauseFunc // of the call that has the turn
	rpcID  any                     // that call's, if it is over MCP
	summary
}

// A summary is what decides when a shell leaves memory.
type summary struct {
	owner    *tenant
	size     int64 // in memory; 0 if it is not loaded
	spills   bool  // it has files on disk
	lastUsed time.Time
	unsaved  bool
}

type cache struct {
	mu        sync.Mutex
	shells    map[store.Key]*resident
	evictable map[*tenant]*idleList
	size      int64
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
	c.unlist(r)
	r.users++
	return r
}

func (c *cache) leave(r *resident) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r.users--
	switch {
	case r.users > 0:
	case r.size == 0:
		delete(c.shells, r.key)
	case !r.unsaved:
		c.list(r)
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
		r.chargeKept(r.hasJobs)
		now = summary{r.tenant, r.overhead + r.budget.Used(), r.stored.Size() > shellCache, time.Now(), r.hasJobs}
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

func (c *cache) isOver(limit int64) bool {
	_, size := c.usage()
	return size > limit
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
	if r.tenant != nil {
		r.chargeKept(false)
		r.tenant.memory.Give(r.overhead)
		r.overhead = 0
	}
	r.sh, r.tools, r.stored = nil, nil, nil
}

// A keptCharge is for the stored version of a shell. That costs nothing while the shell is the
// same, but keeps alive all that a run or a job replaces.
type keptCharge struct{ memory, disk int64 }

func (r *resident) costOfKeeping() (cost keptCharge) {
	cost.memory = r.tenant.memory.costOfCopy(r.budget.Used())
	if size := r.stored.Size(); size > shellCache {
		cost.disk = r.tenant.disk.costOfCopy(size)
	}
	return cost
}

// keep charges for the stored version before a change, if that fits.
func (r *resident) keep() error {
	if r.hasJobs { // it is charged already
		return nil
	}
	cost := r.costOfKeeping()
	if !r.tenant.memory.takeUnlessSmall(cost.memory) {
		return errNoMemory
	}
	r.kept.memory = cost.memory
	if !r.tenant.disk.takeUnlessSmall(cost.disk) {
		return errNoDisk
	}
	r.kept.disk = cost.disk
	return nil
}

// chargeKept settles that charge after a turn.
func (r *resident) chargeKept(mayDiffer bool) {
	var cost keptCharge
	if mayDiffer {
		cost = r.costOfKeeping()
	}
	r.tenant.memory.overdraw(cost.memory - r.kept.memory)
	r.tenant.disk.overdraw(cost.disk - r.kept.disk)
	r.kept = cost
}

func (r *resident) setHasJobs(has bool) {
	if has && !r.hasJobs {
		r.tenant.background.Add(1)
	} else if r.hasJobs && !has {
		r.tenant.background.Add(-1)
	}
	r.hasJobs = has
}
