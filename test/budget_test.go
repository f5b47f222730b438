package vsh_test

import (
	"bytes"
	"io"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
)

// A gauge gives out all that it is asked for, and keeps the most that was out at once.
type gauge struct{ used, peak atomic.Int64 }

func (g *gauge) Take(n int64) bool {
	g.peak.Store(max(g.peak.Load(), g.used.Add(n)))
	return true
}

func (g *gauge) Give(n int64) { g.used.Add(-n) }

func TestShellsShareABudgetOfDisk(t *testing.T) {
	disk := vsh.NewBudget(16<<20, nil)
	config := vsh.Config{Budget: vsh.NewBudget(1<<30, vsh.NewBudget(1<<30, nil).WithDisk(disk))}
	const script = "yes | head -c 10000000 > f"
	first, second := newShell(t, config), newShell(t, config)
	require.Empty(t, run(t, first, script).Stderr)
	require.Contains(t, run(t, second, script).Stderr, "No space left on device")
	require.NoError(t, first.Close())
	require.Empty(t, run(t, second, script).Stderr)
	require.NoError(t, second.Close())
	require.Zero(t, disk.Used())
}

func TestLoadingIsChargedAsItGoes(t *testing.T) {
	sh := newShell(t, vsh.Config{})
	run(t, sh, "touch {1..5000}")
	var saved bytes.Buffer
	_, err := sh.Save(&saved)
	require.NoError(t, err)

	source := &gauge{}
	config := vsh.Config{Budget: vsh.NewBudgetFrom(1<<30, source)}
	_, err = vsh.Load(bytes.NewReader(saved.Bytes()), vsh.Config{Budget: config.Budget, Limits: vsh.Limits{Entries: 10}})
	require.ErrorIs(t, err, vsh.ErrBadState)
	require.Greater(t, source.peak.Load(), int64(5000*256), "although it was never admitted")
	require.Zero(t, source.used.Load())
}

func TestADeltaHoldsNoCopyOfTheVariables(t *testing.T) {
	sh := newShell(t, vsh.Config{})
	run(t, sh, "printf -v x %20000000s; y=kept")
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := live()
	delta, err := sh.NewDelta(nil)
	require.NoError(t, err)
	require.Less(t, live()-before, int64(5<<20))

	reader, writer := io.Pipe()
	go func() {
		_, err := delta.WriteTo(writer)
		writer.CloseWithError(err)
	}()
	other := newShell(t, vsh.Config{})
	require.NoError(t, other.ApplyFrom(reader))
	require.Equal(t, "20000000 kept\n", run(t, other, "echo ${#x} $y").Stdout)
}

func TestListingChangesWaitsForNoCoresPastTheTimeLimit(t *testing.T) {
	budget := vsh.NewBudget(1<<30, nil).WithCores(1)
	sh, _ := onFolder(t, nil, vsh.Config{Budget: budget, History: 1 << 20})
	run(t, sh, "mkdir d; touch d/{1..2000}")
	budget.Spend(time.Hour)
	result, err := sh.Run(t.Context(), "mv d e", vsh.Timeout(100*time.Millisecond))
	require.NoError(t, err)
	require.True(t, result.TimedOut || len(result.Changes) == 2000)
}
