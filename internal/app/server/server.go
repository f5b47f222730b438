// Package server is the HTTP service of vsh serve: shells for many tenants, kept in a store.
//
// A request passes authentication (routes.go) and its tenant's gate (gate.go), takes its shell's
// turn and lease (hold.go), and is answered once the store has what it changed. What is in memory
// (cache.go) is only a cache of the store, so any replica can serve any shell.
//
// All that a tenant makes the process hold is charged to its accounts (account.go), and the work
// that is done for it outside scripts is paced (pace.go).
//
// The metrics are written by hand, for the promise that vsh starts faster than bash: the server is
// part of the one program, and Prometheus's client library spends about 1 ms in its initialisers.
package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/policy"
)

// Config sets up a server. A zero number takes its value from Defaults.
type Config struct {
	Store   store.Store
	Log     *slog.Logger
	Journal *policy.Journal
	Base    vsh.Config // what each tenant's spec is added to

	MaxRuns        int           // requests that work at once
	QueueTimeout   time.Duration // the longest that a request waits for its turn
	ClientTimeout  time.Duration // the longest that a client may stall
	Memory         int64         // bytes that all tenants together may hold
	Cache          int64         // bytes of shells to keep in memory
	Idle           time.Duration // after which a shell leaves memory
	Expire         time.Duration // after which an unchanged shell is deleted
	SessionTimeout time.Duration // after which an MCP session with no calls and no changes is deleted
	Lease          time.Duration // how long a dead replica keeps a shell from the others
	Drain          time.Duration // how long requests get to finish at the end
}

// Defaults returns the numbers that a Config has unless it says otherwise.
func Defaults() Config {
	return Config{MaxRuns: 256, QueueTimeout: 30 * time.Second, ClientTimeout: 10 * time.Second, Cache: 1 << 30,
		Idle: 10 * time.Minute, Expire: 30 * 24 * time.Hour, Lease: 5 * time.Second, Drain: 70 * time.Second,
		SessionTimeout: 24 * time.Hour, Memory: machineMemory() / 2} // the collector needs room too
}

const replyLifetime = 24 * time.Hour

// A Server is an http.Handler.
type Server struct {
	config  Config
	replica string // its name as the holder of leases
	policy  *policy.Policy
	mux     *http.ServeMux
	gate    *gate
	memory  commonMemory
	cache   cache
	metrics metrics
	visits  visits

	grants    atomic.Pointer[grants]
	reloading sync.Mutex
	draining  atomic.Bool
	stop      context.CancelFunc
	chores    sync.WaitGroup
}

// New returns a server that has no tenants yet.
func New(config Config) (s *Server, err error) {
	c, d := &config, Defaults()
	c.MaxRuns, c.Cache, c.Log = cmp.Or(c.MaxRuns, d.MaxRuns), cmp.Or(c.Cache, d.Cache), cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	c.QueueTimeout, c.ClientTimeout, c.Drain = cmp.Or(c.QueueTimeout, d.QueueTimeout), cmp.Or(c.ClientTimeout, d.ClientTimeout), cmp.Or(c.Drain, d.Drain)
	c.Idle, c.Expire, c.Lease = cmp.Or(c.Idle, d.Idle), cmp.Or(c.Expire, d.Expire), cmp.Or(c.Lease, d.Lease)
	c.SessionTimeout = cmp.Or(c.SessionTimeout, d.SessionTimeout)
	s = &Server{config: config, replica: rand.Text(), mux: http.NewServeMux(), gate: newGate(c.MaxRuns, 4*c.MaxRuns, errServerBusy)}
	if c.Journal != nil {
		if s.policy, err = policy.New(policy.Rules{Journal: c.Journal}); err != nil {
			return nil, err
		}
	}
	chunks.WriteBehind() // the store may be on the same disk
	s.grants.Store(&grants{})
	s.memory.limit = cmp.Or(c.Memory, d.Memory)
	s.memory.heap.machine = machineMemory
	s.cache.shells = map[store.Key]*resident{}
	s.cache.evictable = map[*tenant]*idleList{}
	for _, r := range append(routes(), route{pattern: "/", scope: anyScope, handle: (*call).unknown}) {
		s.mux.HandleFunc(r.pattern, func(w http.ResponseWriter, request *http.Request) { s.serve(&r, w, request) })
	}
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	s.chores.Go(func() { every(ctx, min(time.Second, c.Idle/2), s.tidy) })
	s.chores.Go(func() { every(ctx, min(5*time.Minute, c.Expire/4), s.sweep) })
	s.chores.Go(func() { every(ctx, c.SessionTimeout/24, s.expireSessions) })
	return s, nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Serve answers on a listener until ctx ends, and then lets the requests under way finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	requests, abort := context.WithCancelCause(context.Background())
	defer abort(errStopping)
	var open connections
	web := &http.Server{
		ConnContext: open.open, ConnState: open.watch,
		Handler: s, ReadHeaderTimeout: s.config.ClientTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return requests }, ErrorLog: slog.NewLogLogger(s.config.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.draining.Store(true)
	s.config.Log.Info("draining")
	defer time.AfterFunc(s.config.Drain, func() { abort(errStopping) }).Stop()
	patience, cancel := context.WithTimeout(context.Background(), s.config.Drain+s.config.ClientTimeout)
	defer cancel()
	return errors.Join(web.Shutdown(patience), web.Close())
}

// Close stores what background jobs have written, and ends them. It leaves the store open.
func (s *Server) Close() {
	s.stop()
	s.chores.Wait()
	for _, r := range s.cache.idle() {
		s.settle(r.resident, true)
	}
}

func every(ctx context.Context, interval time.Duration, chore func(context.Context)) {
	ticker := time.NewTicker(max(interval, 10*time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			chore(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (s *Server) sweep(ctx context.Context) {
	deleted, err := s.config.Store.Sweep(ctx, s.config.Expire, replyLifetime)
	if s.metrics.expired.Add(int64(deleted)); err != nil && ctx.Err() == nil {
		s.config.Log.Error("cannot delete expired shells", "error", err)
	}
}

// storeContext bounds a call of the store that moves size bytes. A client cannot cut it short,
// which would leave its outcome unknown.
func storeContext(size int64) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), storeTimeout(size))
}

func storeTimeout(size int64) time.Duration {
	const leastRate = 1 << 20
	return time.Duration(10+size/leastRate) * time.Second
}

func message(err error) string { return strings.TrimPrefix(err.Error(), "vsh: ") }
