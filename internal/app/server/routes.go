package server

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/policy"
)

type route struct {
	pattern string
	scope   string
	handle  func(*call) error
}

// Beside the real scopes, a route may be open to all, or to any valid token.
const (
	public   = ""
	anyScope = "*"
)

func routes() []route {
	return []route{
		{"GET /healthz", public, (*call).health},
		{"GET /readyz", public, (*call).readiness},
		{"GET /metrics", ScopeMetrics, (*call).showMetrics},
		{"GET /v1/openapi.yaml", anyScope, (*call).describe},
		{"POST /v1/run", ScopeShell, (*call).runOnce},
		{"POST /v1/shells", ScopeShell, (*call).create},
		{"GET /v1/shells", ScopeShell, (*call).list},
		{"POST /v1/import", ScopeShell, (*call).importShell},
		{"GET /v1/shells/{id}", ScopeShell, (*call).show},
		{"DELETE /v1/shells/{id}", ScopeShell, (*call).delete},
		{"PUT /v1/shells/{id}/labels", ScopeShell, (*call).setLabels},
		{"POST /v1/shells/{id}/run", ScopeShell, (*call).run},
		{"GET /v1/shells/{id}/files/{path...}", ScopeShell, (*call).readFile},
		{"PUT /v1/shells/{id}/files/{path...}", ScopeShell, (*call).writeFile},
		{"DELETE /v1/shells/{id}/files/{path...}", ScopeShell, (*call).deleteFile},
		{"GET /v1/shells/{id}/tar", ScopeShell, (*call).readTar},
		{"PUT /v1/shells/{id}/tar", ScopeShell, (*call).writeTar},
		{"GET /v1/shells/{id}/changes", ScopeShell, (*call).changes},
		{"GET /v1/shells/{id}/diff", ScopeShell, (*call).diff},
		{"GET /v1/shells/{id}/status", ScopeShell, (*call).showStatus},
		{"PUT /v1/shells/{id}/baseline", ScopeShell, (*call).setBaseline},
		{"DELETE /v1/shells/{id}/baseline", ScopeShell, (*call).clearBaseline},
		{"GET /v1/shells/{id}/history", ScopeShell, (*call).history},
		{"DELETE /v1/shells/{id}/history", ScopeShell, (*call).clearHistory},
		{"POST /v1/shells/{id}/undo", ScopeShell, (*call).undoRuns},
		{"POST /v1/shells/{id}/discard", ScopeShell, (*call).discard},
		{"POST /v1/shells/{id}/fork", ScopeShell, (*call).fork},
		{"GET /v1/shells/{id}/export", ScopeShell, (*call).export},
		{"GET /v1/shells/{id}/jobs", ScopeShell, (*call).jobs},
		{"DELETE /v1/shells/{id}/jobs", ScopeShell, (*call).killJobs},
		{"POST /v1/shells/{id}/mcp", ScopeShell, (*call).mcp},
		{"POST /mcp", ScopeShell, (*call).mcp},
		{"DELETE /mcp", ScopeShell, (*call).endSession},
	}
}

func (s *Server) serve(route *route, w http.ResponseWriter, r *http.Request) {
	start, c := time.Now(), s.newCall(route, w, r)
	defer c.finish()
	err := c.authorize()
	if c.admitted {
		s.visits.note(c.tenant.name, start)
		defer c.tenant.config.Budget.Hurry()()
	}
	if err == nil {
		err = route.handle(c)
	}
	if err != nil && c.ctx.Err() != nil && !errors.Is(err, errSlow) { // a read that times out also ends the context
		err = context.Cause(c.ctx)
	}
	c.end() // so that the client's next request finds the shell and the slots free
	cut := err != nil && c.status != 0 && c.events == nil
	if err != nil {
		c.failure = explain(err)
	}
	c.report(time.Since(start))
	if cut {
		panic(http.ErrAbortHandler) // so that a part is not taken for the whole
	} else if err != nil {
		c.refuse()
	}
	c.limitWrite() // net/http has yet to flush
}

func (c *call) authorize() error {
	if c.route.scope == public {
		return nil
	}
	scheme, token, _ := strings.Cut(c.r.Header.Get("Authorization"), " ")
	g, known := (*c.grants.Load())[sha256.Sum256([]byte(strings.TrimLeft(token, " ")))]
	if !known || !strings.EqualFold(scheme, "Bearer") {
		c.Header().Set("WWW-Authenticate", `Bearer realm="vsh"`)
		return errNoToken
	}
	if c.tenant = g.tenant; c.route.scope != anyScope && !slices.Contains(g.scopes, c.route.scope) {
		c.Header().Set("WWW-Authenticate", `Bearer realm="vsh", error="insufficient_scope", scope="`+c.route.scope+`"`)
		return fail(http.StatusForbidden, "forbidden", "the token lacks the scope %s", c.route.scope)
	} else if c.route.scope != ScopeShell {
		return nil
	}
	c.countConnection()
	if g.rate != nil && !g.rate.Allow() {
		c.Header().Set("Retry-After", strconv.FormatFloat(max(1, math.Ceil((1-g.rate.Tokens())/float64(g.rate.Limit()))), 'f', 0, 64))
		return errRate
	} else if err := g.gate.admit(); err != nil {
		return err
	}
	c.admitted = true
	c.overdraw(weightOf(c.r))
	if id := c.r.PathValue("id"); id != "" {
		return c.setShell(id)
	}
	return nil
}

func (c *call) refuse() {
	f := c.failure
	if c.events != nil && c.status != 0 {
		_ = c.events.send("error", f) // there is nobody else to tell
		return
	}
	if f == errWithdrawn { // an HTTP error would end some clients' sessions
		_ = c.answer(http.StatusOK, map[string]any{"jsonrpc": "2.0", "id": c.rpcID, "error": map[string]any{"code": codeCancelled, "message": f.Message}})
		return
	}
	if (f.status == http.StatusTooManyRequests || f.status == http.StatusServiceUnavailable) && c.Header().Get("Retry-After") == "" {
		c.Header().Set("Retry-After", "1")
	}
	_ = c.answer(f.status, f)
}

// report counts and logs a call. It gives no header, path or body, any of which may hold a secret.
func (c *call) report(elapsed time.Duration) {
	status, name, level := c.status, "", slog.LevelInfo
	if c.tenant != nil {
		name = c.tenant.name
	}
	attrs := []slog.Attr{slog.String("route", c.route.pattern), slog.String("tenant", name), slog.String("shell", c.id)}
	if f := c.failure; f != nil {
		if status, attrs = f.status, append(attrs, slog.String("code", f.Code)); f.cause != nil {
			level, attrs = slog.LevelError, append(attrs, slog.String("error", f.cause.Error()))
		}
	} else if c.route.scope != ScopeShell {
		level = slog.LevelDebug
	}
	c.metrics.count(name, c.route.pattern, status, elapsed)
	c.config.Log.LogAttrs(c.ctx, level, "request", append(attrs, slog.Int("status", status), slog.Float64("ms", float64(elapsed.Microseconds())/1000))...)
}

func (c *call) caller() policy.Caller {
	return policy.Caller{Tool: c.route.pattern, Scope: c.route.scope, Identity: map[string]string{"tenant": c.tenant.name, "shell": c.id}}
}

// journal records what a run's own records do not: a change made without a script, or a run
// that was undone because it was not stored.
func (c *call) journal(outcome string, effects ...policy.Effect) {
	if c.policy == nil {
		return
	}
	if err := c.tenant.config.Policy.Record(&policy.Record{Phase: "request", Outcome: outcome, Caller: c.caller(), Effects: effects}); err != nil {
		c.config.Log.Error("cannot write the journal", "error", err)
	}
}

func (c *call) unknown() error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := c.mux.Handler(&http.Request{Method: method, URL: c.r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		return fail(http.StatusNotFound, "no_such_route", "no such route; GET /v1/openapi.yaml lists them")
	}
	c.Header().Set("Allow", strings.Join(allowed, ", "))
	return fail(http.StatusMethodNotAllowed, "wrong_method", "this route takes %s", strings.Join(allowed, " or "))
}

func (c *call) health() error { return c.answer(http.StatusOK, map[string]string{"status": "ok"}) }

func (c *call) readiness() error {
	if c.draining.Load() {
		return errStopping
	}
	ctx, cancel := context.WithTimeout(c.ctx, 2*time.Second)
	defer cancel()
	if err := c.config.Store.Ping(ctx); err != nil {
		return storeFailure(err)
	}
	return c.health()
}

//go:embed openapi.yaml
var openAPI []byte

func (c *call) describe() error { return c.send(http.StatusOK, "application/yaml", openAPI) }
