package server

import (
	"container/list"
	"context"
	"time"
)

// An idleList has those of a tenant's shells that can leave memory at no loss, the least recently used first.
type idleList struct {
	shells list.List
	size   int64
}

// list and unlist need the cache's lock.
func (c *cache) list(r *resident) {
	idle := c.evictable[r.owner]
	if idle == nil {
		idle = &idleList{}
		c.evictable[r.owner] = idle
	}
	r.listed = idle.shells.PushBack(r)
	idle.size += r.size
}

func (c *cache) unlist(r *resident) {
	if r.listed == nil {
		return
	}
	idle := c.evictable[r.owner]
	idle.shells.Remove(r.listed)
	idle.size -= r.size
	r.listed = nil
	if idle.shells.Len() == 0 {
		delete(c.evictable, r.owner)
	}
}

// oldest returns the first shell that meets a condition, or nil.
func (l *idleList) oldest(meets func(*resident) bool) *resident {
	if l == nil {
		return nil
	}
	for e := l.shells.Front(); e != nil; e = e.Next() {
		if r := e.Value.(*resident); meets(r) {
			return r
		}
	}
	return nil
}

func anyShell(*resident) bool { return true }

func (c *cache) evictOwn(t *tenant) bool {
	return c.evict(func() *resident { return c.evictable[t].oldest(anyShell) })
}

func (c *cache) evictSpilled(t *tenant) bool {
	return c.evict(func() *resident { return c.evictable[t].oldest(func(r *resident) bool { return r.spills }) })
}

// evictAny takes from the tenant that has the most lying idle, so that nobody pays for another's crowd.
func (c *cache) evictAny() bool {
	return c.evict(func() *resident {
		var largest *idleList
		for _, idle := range c.evictable {
			if largest == nil || idle.size > largest.size {
				largest = idle
			}
		}
		return largest.oldest(anyShell)
	})
}

// evict unloads the shell that choose returns under the lock, and reports whether there was one.
// It waits for nobody, so a script of another shell may call it.
func (c *cache) evict(choose func() *resident) bool {
	c.mu.Lock()
	r := choose()
	if r == nil {
		c.mu.Unlock()
		return false
	}
	c.unlist(r)
	r.users++
	r.turn <- struct{}{} // which is free, as it had no users
	c.mu.Unlock()
	r.unload()
	c.endTurn(r)
	c.leave(r)
	return true
}

// tidy unloads the shells that are idle or for which there is no room, and stores what finished jobs wrote.
func (s *Server) tidy(ctx context.Context) {
	for _, r := range s.cache.idle() {
		// Only age ends a shell's jobs: a crowd may be another tenant's.
		last := r.summary
		evict := time.Since(last.lastUsed) > s.config.Idle || last.owner.retired.Load()
		switch {
		case ctx.Err() != nil:
			return
		case last.unsaved: // there may be much to store, which must not hold up the rest
			s.chores.Go(func() { s.settle(r.resident, evict) })
		case evict:
			s.settle(r.resident, true)
		}
	}
	for s.cache.isOver(s.config.Cache) && s.cache.evictAny() {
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
