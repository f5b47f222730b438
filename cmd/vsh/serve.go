//go:build !wasm

package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/vsh/vsh/internal/app/server"
	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/internal/app/spec"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
)

const serveSynopsis = `Usage: vsh serve [flags]
       vsh serve token [NAME [SCOPE...]]    (make a token, and its entry for the tenants file)
       vsh serve migrate --store URL [--grant ROLE]    (update PostgreSQL's schema, and stop)

Serve shells to many tenants over HTTP. Without --tenants there is one tenant, whose token is
printed. SIGHUP reloads the tenants and the certificate; SIGTERM lets requests finish and stops.

Flags:
`

type serveSettings struct {
	config                          server.Config
	listen, tenants, store, journal string
	grant                           string
	certFile, keyFile               string
	level                           slog.Level

	certificate atomic.Pointer[tls.Certificate]
}

func (s *serveSettings) flags() *pflag.FlagSet {
	f, c := pflag.NewFlagSet("vsh serve", pflag.ContinueOnError), &s.config
	f.SortFlags = false
	f.SetOutput(io.Discard)
	duration := func(d *time.Duration, name, usage string) {
		f.Func(name, fmt.Sprintf("%s (default %s)", usage, spec.Duration(*d)), durationFlag(d))
	}
	f.StringVar(&s.listen, "listen", "127.0.0.1:8080", "listen on `ADDRESS`")
	f.StringVar(&s.tenants, "tenants", "", "read the tenants from the JSON `FILE`")
	f.StringVar(&s.store, "store", "", "keep shells in a folder or at a postgres:// `URL` (default ~/.local/state/vsh/store)")
	f.StringVar(&s.grant, "grant", "", "with migrate, give the database's `ROLE` the rights that a server needs")
	f.StringVar(&s.certFile, "tls-cert", "", "serve HTTPS with the certificate chain in `FILE`")
	f.StringVar(&s.keyFile, "tls-key", "", "and with the private key in `FILE`")
	f.StringVar(&s.journal, "journal", "", "append a record of each run and change to `FILE`")
	f.Func("log-level", "log from `LEVEL` up: debug, info, warn or error (default info)", func(text string) error { return s.level.UnmarshalText([]byte(text)) })
	f.Func("max-runs", fmt.Sprintf("work on at most `N` requests at once (default %d)", c.MaxRuns), amountFlag(&c.MaxRuns))
	f.Func("memory", "let all tenants together hold `SIZE` of memory (default half of the machine's or the container's)", amountFlag(&c.Memory))
	f.Func("cache", "keep about `SIZE` of idle shells in memory (default 1GiB)", amountFlag(&c.Cache))
	duration(&c.Idle, "idle", "unload a shell, and end its jobs, after `DURATION` without a request")
	duration(&c.SessionTimeout, "session-timeout", "delete an MCP session that holds no changes after `DURATION` without a call")
	duration(&c.Expire, "expire", "delete a shell after `DURATION` without a run or a change")
	duration(&c.QueueTimeout, "queue-timeout", "refuse a request that has waited `DURATION` for its turn")
	duration(&c.ClientTimeout, "client-timeout", "drop a client that stalls for `DURATION`")
	duration(&c.Lease, "lease", "take a shell over from a replica that is silent for `DURATION`")
	duration(&c.Drain, "drain", "give requests `DURATION` to finish when stopping")
	return f
}

func durationFlag(d *time.Duration) func(string) error {
	return func(text string) error {
		if err := (*spec.Duration)(d).Set(text); err != nil {
			return err
		}
		if *d < 0 {
			return errors.New("want a duration above zero")
		}
		return nil
	}
}

func amountFlag[T int | int64](n *T) func(string) error {
	return func(text string) error {
		var amount spec.Amount
		err := amount.Set(text)
		*n = T(amount)
		return err
	}
}

func (p program) serve(ctx context.Context, args []string) int {
	s := &serveSettings{config: server.Defaults()}
	f := s.flags()
	err := f.Parse(args)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		_, _ = io.WriteString(p.stdout, serveSynopsis+listFlags(f))
		return 0
	case err != nil:
	case f.Arg(0) == "token":
		return p.makeToken(f.Args()[1:])
	case f.Arg(0) == "migrate" && f.NArg() == 1:
		if err := store.Migrate(ctx, s.store, s.grant); err != nil {
			return p.fail(1, fmt.Errorf("--store: %w", err))
		}
		return 0
	case f.Changed("grant"):
		err = errors.New("--grant needs migrate")
	case f.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", f.Arg(0))
	case (s.certFile == "") != (s.keyFile == ""):
		err = errors.New("--tls-cert and --tls-key go together")
	case f.Changed("tenants") && s.tenants == "", f.Changed("store") && s.store == "", s.listen == "":
		err = errors.New("--listen, --tenants and --store cannot be empty")
	}
	if err != nil {
		return p.fail(2, fmt.Errorf("%w\nTry 'vsh serve --help' for more information", err))
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()
	if started, err := p.runServer(ctx, s); !started {
		return p.fail(2, err)
	} else if err != nil {
		return p.fail(1, err)
	}
	return 0
}

func (p program) makeToken(args []string) int {
	name, scopes := "default", []string{server.ScopeShell}
	if len(args) > 0 {
		name = args[0]
	}
	if len(args) > 1 {
		scopes = args[1:]
	}
	if err := server.CheckScopes(scopes); err != nil {
		return p.fail(2, err)
	}
	token, credential := server.NewToken(name, scopes...)
	entry, _ := json.Marshal(credential)
	_, _ = fmt.Fprintf(p.stdout, "%s\n%s\n", token, entry)
	return 0
}

func (p program) runServer(ctx context.Context, s *serveSettings) (started bool, err error) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	c := &s.config
	c.Log = slog.New(slog.NewJSONHandler(p.stderr, &slog.HandlerOptions{Level: s.level}))
	if c.Store, err = s.openStore(ctx); err != nil {
		return false, fmt.Errorf("--store: %w", err)
	}
	defer func() { err = errors.Join(err, c.Store.Close()) }()
	if s.journal != "" {
		if c.Journal, err = policy.OpenJournal(s.journal); err != nil {
			return false, fmt.Errorf("--journal: %w", err)
		}
		defer func() { err = errors.Join(err, c.Journal.Close()) }()
	}
	tuneServersCollector(ctx, c.Memory)
	sched.AddSpareThreads()
	service, err := server.New(*c)
	if err != nil {
		return false, err
	}
	defer service.Close()
	if err := s.load(service); err != nil {
		return false, err
	}
	listener, err := net.Listen("tcp", s.listen)
	if err != nil {
		return false, fmt.Errorf("--listen: %w", err)
	}
	url := "http://" + listener.Addr().String()
	if s.certFile != "" {
		url = "https://" + listener.Addr().String()
		listener = tls.NewListener(listener, &tls.Config{NextProtos: []string{"h2", "http/1.1"},
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.certificate.Load(), nil }})
	} else if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		c.Log.Warn("without --tls-cert, tokens cross the network in the clear")
	}
	if err := p.welcome(s, service, url); err != nil {
		return false, errors.Join(err, listener.Close())
	}
	c.Log.Info("listening", "url", url, "version", proc.Version)
	go s.reloadOn(ctx, hangups, service)
	return true, service.Serve(ctx, listener)
}

func (s *serveSettings) openStore(ctx context.Context) (store.Store, error) {
	if s.store == "" {
		home, err := os.UserHomeDir()
		if err != nil && os.Getenv("XDG_STATE_HOME") == "" {
			return nil, fmt.Errorf("give a folder, as %w", err)
		}
		s.store = filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "vsh", "store")
		s.config.Log.Info("using the default store", "folder", s.store)
	}
	return store.Open(ctx, s.store)
}

// load reads the files that SIGHUP reads again. One that is faulty changes nothing.
func (s *serveSettings) load(service *server.Server) (failed error) {
	if s.certFile != "" {
		if certificate, err := tls.LoadX509KeyPair(s.certFile, s.keyFile); err != nil {
			failed = fmt.Errorf("--tls-cert and --tls-key: %w", err)
		} else {
			s.certificate.Store(&certificate)
		}
	}
	if s.tenants != "" {
		data, err := os.ReadFile(s.tenants)
		if err == nil {
			err = service.SetTenants(data, filepath.Dir(s.tenants))
		}
		if err != nil {
			return errors.Join(failed, fmt.Errorf("--tenants %s: %w", s.tenants, err))
		}
	}
	return failed
}

func (s *serveSettings) reloadOn(ctx context.Context, hangups <-chan os.Signal, service *server.Server) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangups:
		}
		if err := s.load(service); err != nil {
			s.config.Log.Error("cannot reload; what was in force stays", "error", err)
		} else {
			s.config.Log.Info("reloaded")
		}
	}
}

// tuneServersCollector lets a small heap gather garbage, for speed, and a large one only a quarter of its size.
func tuneServersCollector(ctx context.Context, memory int64) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// A limit sets the pace, not a percentage, so that an update which comes late errs towards collecting.
	const leastGarbage = 64 << 20
	debug.SetMemoryLimit(2 * leastGarbage)
	debug.SetGCPercent(1600)
	afterEachCollection(func() bool {
		samples := []metrics.Sample{
			{Name: "/gc/heap/live:bytes"},
			{Name: "/memory/classes/total:bytes"},
			{Name: "/memory/classes/heap/objects:bytes"},
			{Name: "/memory/classes/heap/free:bytes"},
			{Name: "/memory/classes/heap/released:bytes"},
			{Name: "/gc/scan/heap:bytes"},
		}
		metrics.Read(samples)
		size := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
		live := size(0)
		overhead := size(1) - size(2) - size(3) - size(4) // stacks, tables, and the gaps between objects
		pointers := size(5)                               // a collection slows every tenant for as long as it takes to follow these
		wanted := max(min(live, 256<<20), 2*pointers)
		garbage := max(leastGarbage, min(wanted, memory/4), live/4)
		if ctx.Err() != nil {
			debug.SetGCPercent(100)
			debug.SetMemoryLimit(math.MaxInt64)
			return false
		}
		debug.SetMemoryLimit(live + overhead + garbage)
		return true
	})
}

// welcome gives a server that has no tenants file one tenant, and shows how to be it.
func (p program) welcome(s *serveSettings, service *server.Server, url string) error {
	if s.tenants != "" {
		return nil
	}
	token, credential := server.NewToken("default", server.ScopeShell, server.ScopeMetrics)
	entries, _ := json.Marshal([]server.Credential{credential})
	_, _ = fmt.Fprintf(p.stdout, "Token, until this server stops: %s\nTry:\n  curl %s/v1/run -H 'Authorization: Bearer %[1]s' -d '{\"script\": \"echo hello | tr a-z A-Z\"}'\n", token, url)
	return service.SetTenants(entries, "")
}
