package server

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/internal/app/server/store/storetest"
)

// A faultyStore lets a test step in around appends and leases.
type faultyStore struct {
	store.Store
	failBefore, failAfter, stalled atomic.Bool
}

var errFault = errors.New("disk /dev/secret is on fire")

func (s *faultyStore) Append(ctx context.Context, w store.Write) error {
	if s.failBefore.Load() {
		return errFault
	} else if err := s.Store.Append(ctx, w); err != nil || !s.failAfter.Load() {
		return err
	}
	return errFault
}

func (s *faultyStore) Lease(ctx context.Context, key store.Key, holder string, term time.Duration) (store.Shell, error) {
	if s.stalled.Load() {
		return store.Shell{}, errFault
	}
	return s.Store.Lease(ctx, key, holder, term)
}

const (
	increment = "n=$((n + 1)); echo $n >> log"
	counters  = "echo $n $(wc -l < log)"
)

func TestShellsComeBack(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		config := Config{Store: openStore(t, location), Idle: 20 * time.Millisecond}
		c := start(t, config)
		shell := c.newShell()
		c.run(shell, "mkdir d; cd d; declare -A m=([k]=v); f() { echo ${m[k]}; }; seq 100000 > big")
		c.awaitEviction()
		c.run(shell, "echo last >> big")
		c.stop()
		require.Equal(t, "v\n100000\nlast\n", start(t, config).output(shell, "f; tail -2 big"))
	})
}

func TestFailedWriteLeavesTheShellAsStored(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		faulty := &faultyStore{Store: openStore(t, location)}
		c := start(t, Config{Store: faulty})
		shell := c.newShell()
		c.run(shell, increment)

		faulty.failBefore.Store(true)
		a := c.try(shell, increment)
		require.Equal(t, 503, a.status)
		require.NotEmpty(t, a.header.Get("Retry-After"))
		require.NotContains(t, a.body, "secret")
		require.Contains(t, readAll(t, c.begin(shell, "echo; "+increment)), "event: error")
		faulty.failBefore.Store(false)
		require.Equal(t, "1 1\n", c.output(shell, counters))

		keyed := c.with("Idempotency-Key", "once")
		faulty.failAfter.Store(true) // the write is made, and its answer lost
		require.Equal(t, 503, keyed.try(shell, increment+"; echo done").status)
		faulty.failAfter.Store(false)
		require.Equal(t, "done\n", keyed.output(shell, increment+"; echo done"))
		require.Contains(t, readAll(t, keyed.begin(shell, increment+"; echo done")), `data: {"text":"done\n"}`)
		require.Equal(t, 422, keyed.try(shell, "another").status)
		require.Equal(t, "2 2\n", c.output(shell, counters))
		require.Equal(t, keyed.newShell(), keyed.newShell())
	})
}

func TestDisconnectUndoesTheRun(t *testing.T) {
	c := start(t, Config{})
	shell := c.newShell()
	c.run(shell, increment)
	require.NoError(t, c.begin(shell, increment+"; echo; while :; do :; done").Close())
	require.Equal(t, "1 1\n", c.output(shell, counters))
}

func TestReplicasTakeTurns(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		config := Config{Store: openStore(t, location)}
		replicas := []client{start(t, config), start(t, config)}
		shell := replicas[0].newShell()
		var group sync.WaitGroup
		for worker := range 6 {
			group.Go(func() {
				for i := range 10 { // each run is sent twice, by two workers, to both replicas
					a := replicas[worker%2].with("Idempotency-Key", fmt.Sprint(worker/2, i)).try(shell, increment+"; seq 5000 > churn$n; rm -f churn$((n - 1))")
					assert.Equal(t, 200, a.status, a.body)
				}
			})
		}
		group.Wait()
		for _, c := range replicas {
			require.Equal(t, "30 30\n", c.output(shell, counters))
		}
		replicas[0].expect(204, "DELETE", shell, "")
		require.Equal(t, 404, replicas[1].try(shell, "").status)
	})
}

func TestStalledReplicaLosesTheShell(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		shared := openStore(t, location)
		faulty := &faultyStore{Store: shared}
		slow, quick := start(t, Config{Store: faulty, Lease: 30 * time.Millisecond}), start(t, Config{Store: shared})
		shell := slow.newShell()
		stream := slow.begin(shell, "echo; n=stale; sleep 30")
		faulty.stalled.Store(true)
		quick.run(shell, increment)
		faulty.stalled.Store(false)
		quick.run(shell, increment)
		require.Contains(t, readAll(t, stream), "lease_lost")
		require.Equal(t, "2 2\n", start(t, Config{Store: shared}).output(shell, counters))
	})
}

func TestLogStaysInProportion(t *testing.T) {
	c := start(t, Config{}, entry("acme", `"quotas": {"storedBytes": "1MiB", "shells": 2}`))
	shell := c.newShell()
	c.run(shell, "seq 100000 > big")
	before := c.server.metrics.written.Load()
	c.run(shell, "echo more >> big")
	require.Less(t, c.server.metrics.written.Load()-before, int64(1000))

	require.Equal(t, 507, c.try(shell, "seq 100000 > copy").status)
	c.expect(507, "POST", shell+"/fork", "")
	require.Equal(t, "big\n", c.output(shell, "ls; seq 2 100001 > big"), "the log would not fit, but the whole does without its history")
	c.run(shell, "rm big")
	c.expect(204, "DELETE", shell+"/history", "")
	require.Less(t, parse[shellInfo](t, c.expect(200, "GET", shell, "")).StoredBytes, int64(1000))
	c.newShell()
	c.expect(429, "POST", "/v1/shells", "")
}

func TestJobs(t *testing.T) {
	config := Config{Store: openStore(t, t.TempDir())}
	c := start(t, config, entry("acme", `"quotas": {"backgroundShells": 1}`))
	first, second := c.newShell(), c.newShell()
	c.run(first, "sleep 300 &")
	eventually(t, func() bool { return strings.Contains(c.do("GET", first+"/jobs", "").body, "sleep 300") })
	require.Contains(t, c.output(second, "sleep 300 &"), "background jobs were ended")
	c.expect(204, "DELETE", first+"/jobs", "")
	require.JSONEq(t, `{"jobs": []}`, c.expect(200, "GET", first+"/jobs", ""))

	require.Empty(t, c.output(second, "{ sleep 0.05; echo late > file; sleep 300; } &"))
	eventually(t, func() bool { return c.do("GET", second+"/files/file", "").body == "late\n" })
	c.stop()
	require.Equal(t, "late\n", start(t, config).output(second, "cat file; jobs"))
}

func TestDrain(t *testing.T) {
	c := start(t, Config{Drain: time.Second})
	short, endless := c.begin(c.newShell(), "echo; sleep 0.1"), c.begin(c.newShell(), "echo; sleep 30")
	c.stop()
	require.Contains(t, readAll(t, short), "event: result")
	require.Contains(t, readAll(t, endless), `"code":"stopping"`)
}

func TestShellsLeaveMemoryAndExpire(t *testing.T) {
	c := start(t, Config{Cache: 1})
	c.run(c.newShell(), ":")
	c.server.tidy(t.Context())
	c.awaitEviction()

	c = start(t, Config{Expire: 50 * time.Millisecond})
	shell := c.newShell()
	eventually(t, func() bool { return c.do("GET", shell, "").status == 404 })
}

func TestOverloadIsRefusedAndKeptApart(t *testing.T) {
	c := start(t, Config{MaxRuns: 2, QueueTimeout: 50 * time.Millisecond},
		entry("acme", `"quotas": {"concurrentRuns": 1, "queue": 1, "cores": 0.1}`), entry("other"), entry("slow", `"quotas": {"rate": 0.1}`), entry("small", `"quotas": {"memory": "4MiB"}`))
	refused := func(status int, a answer) string {
		require.Equal(t, status, a.status, a.body)
		return a.header.Get("Retry-After")
	}
	require.Equal(t, 137, c.as("small").run("/v1", "x=$(seq 2000000)").ExitCode)
	c.as("slow").run("/v1", ":")
	require.Contains(t, []string{"8", "9", "10"}, refused(429, c.as("slow").try("/v1", ":")))

	hog := c.begin("/v1", "for i in {1..100}; do while :; do :; done & done; echo; wait")
	require.Equal(t, "1", refused(429, c.try("/v1", ":")))
	require.Equal(t, "served\n", c.as("other").output("/v1", "echo served"))
	shell := c.as("other").newShell()
	c.as("other").begin(shell, "echo; sleep 30")
	refused(429, c.as("other").try(shell, ":"))
	refused(503, c.as("small").try("/v1", ":"))
	require.NoError(t, hog.Close())
	eventually(t, func() bool { return c.try("/v1", ":").status == 200 })
}
