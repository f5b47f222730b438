package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/app/server/store"
)

// An MCP session is a stored shell and nothing more, so it survives restarts and moves between replicas.
const sessionHeader = "Mcp-Session-Id"

// sessionlessVersion is the first version of the protocol that has no sessions.
const sessionlessVersion = "2026-07-28"

// findSession decides which shell a request is for, and makes it if the request is a client's first.
func (c *call) findSession(method string) error {
	named := c.r.URL.Query().Has("shell")
	switch {
	case c.id != "": // the path has it
		return nil
	case !named && (method == "initialize" || method == "server/discover" && c.r.Header.Get(sessionHeader) == ""):
		return c.startSession()
	case named, c.r.Header.Get(sessionHeader) == "" && c.r.Header.Get("Mcp-Protocol-Version") >= sessionlessVersion:
		return c.joinNamedShell()
	}
	return c.joinSession()
}

func (c *call) sessionSettings() settings {
	return settings{Dialect: cmp.Or(c.r.URL.Query().Get("dialect"), "vsh"), Session: true}
}

func (c *call) startSession() error {
	err := c.createSession()
	if err == nil {
		c.Header().Set(sessionHeader, c.id)
	}
	return err
}

// createSession makes room, if the tenant has none, by ending sessions that have been idle for a while.
func (c *call) createSession() error {
	err := c.createWith(c.sessionSettings())
	if errors.Is(err, errShellQuota) && c.endIdleSessions(c.ctx, c.tenant, c.config.Idle) > 0 {
		err = c.createWith(c.sessionSettings())
	}
	return err
}

func (c *call) joinSession() error {
	if id := c.r.Header.Get(sessionHeader); id != "" {
		return c.setShell(id)
	}
	return badRequest("%s is missing; start with initialize, or use /v1/shells/{id}/mcp", sessionHeader)
}

// joinNamedShell serves a client that has no session. Its shell follows from the tenant and the URL.
func (c *call) joinNamedShell() error {
	digest := sha256.Sum256(fmt.Appendf(nil, "mcp %q %q %q", c.tenant.name, c.sessionSettings().Dialect, c.r.URL.Query().Get("shell")))
	c.chosenID = strings.ToLower(base32.StdEncoding.EncodeToString(digest[:])[:idLength])
	c.id = c.chosenID
	if _, err := c.record(); !errors.Is(err, store.ErrNotFound) {
		return storeFailure(err)
	}
	return c.createSession()
}

// endSession keeps a shell that has pending changes, as clients end their sessions unasked.
func (c *call) endSession() error {
	if err := cmp.Or(c.checkOrigin(), c.joinSession()); err != nil {
		return err
	}
	h, err := c.view()
	if err != nil {
		return err
	}
	if h.holdsWork() {
		return c.done()
	}
	c.end()
	return c.delete()
}

// expireSessions ends the sessions that their clients have abandoned.
func (s *Server) expireSessions(ctx context.Context) {
	for _, g := range *s.grants.Load() {
		s.metrics.expired.Add(int64(s.endIdleSessions(ctx, g.tenant, s.config.SessionTimeout)))
	}
}

// endIdleSessions deletes the shells of a tenant's sessions that have had no call for a time and
// hold no changes, and returns how many that was.
func (s *Server) endIdleSessions(ctx context.Context, t *tenant, idle time.Duration) (ended int) {
	const page = 1000
	for after := (store.Key{Tenant: t.name}); ctx.Err() == nil; {
		shells, err := s.config.Store.List(ctx, after, nil, page)
		if err != nil || len(shells) == 0 { // the next sweep tries again
			break
		}
		for _, shell := range shells {
			if time.Since(shell.Updated) > idle && s.endIfAbandoned(ctx, t, shell) {
				ended++
			}
		}
		after = shells[len(shells)-1].Key
	}
	return ended
}

func (s *Server) endIfAbandoned(ctx context.Context, t *tenant, shell store.Shell) bool {
	if version, known := t.keptShells.Load(shell.ID); known && version == shell.Version {
		return false
	}
	// It is a request of the server's own, which waits for nobody: a shell that is in use is not abandoned.
	c := &call{Server: s, route: &route{pattern: "DELETE /mcp", scope: ScopeShell}, tenant: t, id: shell.ID, working: true}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.giveUp = time.Now()
	defer c.cancel(nil)
	defer c.end()
	var stored settings
	record, err := c.record()
	if err != nil || json.Unmarshal(record.Settings, &stored) != nil {
		return false
	}
	if !stored.Session {
		t.keptShells.Store(shell.ID, shell.Version)
		return false
	}
	h, err := c.edit()
	if err != nil || h.record.Version != shell.Version || h.hasJobs {
		return false
	}
	if h.holdsWork() {
		t.keptShells.Store(shell.ID, shell.Version)
		return false
	}
	if s.config.Store.Delete(ctx, c.key()) != nil {
		return false
	}
	h.unload()
	c.journal("success")
	return true
}
