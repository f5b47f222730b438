package server

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/app/server/store/storetest"
)

func (c client) tenant(name string) *tenant {
	for _, g := range *c.server.grants.Load() {
		if g.name == name {
			return g.tenant
		}
	}
	return nil
}

func (c client) requireNothingCharged() {
	c.stop()
	require.Zero(c, c.server.memory.used.Load())
	for _, g := range *c.server.grants.Load() {
		require.Zero(c, g.memory.used.Load())
		require.Zero(c, g.disk.used.Load())
		require.Empty(c, g.bulkTurns)
		require.Zero(c, g.gate.admitted.Load())
	}
}

func TestLargeThingsGoThroughEveryRoute(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		config := Config{Store: openStore(t, location)}
		c := start(t, config)
		shell := c.newShell()
		const script = "seq 1300000 > big; touch {1..3000}; head -c 900000 big"
		keyed := c.with("Idempotency-Key", "once")
		first := keyed.try(shell, script)
		require.Equal(t, first.body, keyed.try(shell, script).body)
		events := readAll(t, keyed.begin(shell, script))
		require.True(t, strings.HasPrefix(events, "event: stdout\n") && strings.HasSuffix(events, "event: result\ndata: "+first.body+"\n"))
		sum := c.output(shell, "cksum big; ls | wc -l")
		c.requireNothingCharged()

		c = start(t, config)
		unpacked := c.newShell()
		c.expect(204, "PUT", unpacked+"/tar", c.expect(200, "GET", shell+"/tar", ""))
		for _, other := range []string{unpacked, c.made(shell+"/fork", ""), c.made("/v1/import", c.expect(200, "GET", shell+"/export", ""))} {
			require.Equal(t, sum, c.output(other, "cksum big; ls | wc -l"))
		}
		require.True(t, strings.Contains(c.expect(200, "GET", shell+"/diff", ""), "+1299999\n+1300000\n"))
		require.Equal(t, 3001, strings.Count(c.expect(200, "GET", shell+"/files/", ""), `"name"`))
		require.Len(t, parse[statusAnswer](t, c.expect(200, "GET", shell+"/status", "")).Files, 3001)
		c.requireNothingCharged()
	})
}

func TestIdleShellsMakeRoom(t *testing.T) {
	for quota, script := range map[string]string{
		`"memory": "16MiB"`:         "printf -v f %3000000s; echo ${#f}",
		`"memory": "1MiB"`:          "echo 3000000",
		`"temporaryBytes": "16MiB"`: "yes | head -c 3000000 > f; seq 400000 > g; wc -c < f",
	} {
		c := start(t, Config{}, entry("acme", `"history": 1, "quotas": {`+quota+`}`), entry("other"))
		bystander := c.as("other").newShell()
		c.as("other").run(bystander, ":")
		count := 8
		if strings.HasPrefix(script, "echo") {
			count = 80
		}
		for range count {
			require.Equal(t, "3000000\n", c.output(c.newShell(), script), quota)
		}
		resident, _ := c.server.cache.usage()
		require.Less(t, resident, count, quota)
		loads := c.server.metrics.loads.Load()
		c.as("other").run(bystander, ":")
		require.Equal(t, loads, c.server.metrics.loads.Load(), "another tenant's shell stays")
		c.requireNothingCharged()
	}
}

func TestAFullTenantIsRefusedAndCanRecover(t *testing.T) {
	c := start(t, Config{}, entry("acme", `"quotas": {"memory": "16MiB", "temporaryBytes": "8MiB"}`), entry("other"))
	shell, holder := c.newShell(), c.newShell()
	require.Contains(t, c.output(shell, "yes | head -c 20000000 > f; rm f"), "No space left on device")
	require.Contains(t, c.expect(507, "POST", shell+"/run", scriptBody(": "+strings.Repeat("x", 4<<20))), "quota of 16 MiB")

	require.Empty(t, c.output(holder, "printf -v x %6000000s; sleep 300 &"))
	large := scriptBody("#" + strings.Repeat("x", 1500<<10))
	refused := c.do("POST", shell+"/run", large)
	require.Equal(t, 429, refused.status, refused.body)
	require.Contains(t, refused.body, "memory is used up")
	c.as("other").expect(200, "POST", "/v1/run", large)
	c.expect(204, "DELETE", holder+"/jobs", "")
	c.expect(200, "POST", shell+"/run", large)
	c.requireNothingCharged()
}

func TestTenantsTogetherKeepToTheServersMemory(t *testing.T) {
	const limit = 32 << 20
	greedy := `"quotas": {"memory": "1GiB"}`
	c := start(t, Config{Memory: limit}, entry("acme", greedy), entry("also", greedy), entry("other"))
	require.EqualValues(t, limit/2, c.tenant("other").memory.limit)
	held := 0
	for i := range 30 {
		hog := c.as([]string{"acme", "also"}[i%2])
		if strings.Contains(hog.try(hog.newShell(), "printf -v x %1000000s; sleep 300 &").body, `"exitCode":0`) {
			held++
		}
	}
	require.Greater(t, held, 5)
	require.Less(t, held, 30)
	require.LessOrEqual(t, c.server.memory.used.Load(), int64(limit))
	other := c.as("other")
	require.Equal(t, "served\n", other.output(other.newShell(), "echo served > f; cat f"))
	c.requireNothingCharged()
}

func TestAReviewThatIsTooLargeIsRefused(t *testing.T) {
	c := start(t, Config{}, entry("acme", `"limits": {"memory": "4MiB"}`))
	shell := c.newShell()
	c.run(shell, `deep=$(printf '%0200d/' {1..15}); mkdir -p $deep; cd $deep`)
	for i := range 6 {
		require.Zero(t, c.run(shell, fmt.Sprintf("touch %d-{1..400}", i)).ExitCode)
	}
	for _, route := range []string{"/changes", "/status", "/diff"} {
		require.Contains(t, c.expect(507, "GET", shell+route, ""), "too_many_changes")
	}
	c.expect(204, "POST", shell+"/discard", "")
	require.Empty(t, c.expect(200, "GET", shell+"/diff", ""))
	c.requireNothingCharged()
}

func TestATenantKeepsOnlySoManyConnections(t *testing.T) {
	c := start(t, Config{}, entry("acme", `"quotas": {"concurrentRuns": 1, "queue": 1}`))
	for range 10 {
		own := c.onNewConnection()
		own.expect(200, "GET", "/v1/shells", "")
		t.Cleanup(own.web.CloseIdleConnections)
	}
	eventually(t, func() bool { return c.tenant("acme").connections.Load() <= 4 })
	require.Positive(t, c.tenant("acme").connections.Load())
}

func TestGarbageIsCollectedBeforeALargeValueIsRefused(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	guard := &heapGuard{}
	runtime.GC()
	ceiling := guard.expected() + 64<<20
	guard.machine = func() int64 { return ceiling / 5 * 8 }
	var held []byte
	for range 10 {
		require.True(t, guard.admit(24<<20, 0))
		held = make([]byte, 24<<20)
		require.LessOrEqual(t, guard.expected(), ceiling+24<<20)
	}
	require.False(t, guard.admit(60<<20, 0))
	runtime.KeepAlive(held)
}
