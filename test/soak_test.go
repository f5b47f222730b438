package vsh_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

var soakTime = flag.Duration("soak", 10*time.Second, "how long each half of BenchmarkSoak lasts")

const (
	soakShells  = 200
	soakCeiling = 768 << 20
	soakPause   = 200 * time.Millisecond // between an honest shell's runs
)

// BenchmarkSoak runs many shells at once under one budget, first all honest and then with a tenth of them runaways.
func BenchmarkSoak(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("it reads /proc")
	}
	b.Run("alone", func(b *testing.B) { soak(b, 0) })
	b.Run("with-runaways", func(b *testing.B) { soak(b, soakShells/10) })
}

func soak(b *testing.B, runaways int) {
	shared, scripts := vsh.NewBudget(soakCeiling, nil), loadRunaways(b)
	config := withGit(vsh.Config{Workspace: vfs.Dir(folder(b, map[string]string{"src/text": "seven\n"})), Budget: shared,
		Limits: vsh.Limits{Memory: 32 << 20, Disk: 8 << 20, Entries: 5000, Timeout: time.Second}})
	debug.FreeOSMemory()
	goroutines, descriptors := runtime.NumGoroutine(), openDescriptors(b)
	ctx, cancel := context.WithTimeout(b.Context(), *soakTime)
	defer cancel()

	var shells sync.WaitGroup
	var started atomic.Int64
	latencies := make([][]time.Duration, soakShells)
	for i := range soakShells {
		shells.Go(func() {
			if i >= runaways {
				time.Sleep(soakPause * time.Duration(i) / soakShells)
				latencies[i] = workHonestly(ctx, b, config)
			}
			for i < runaways && ctx.Err() == nil {
				runAway(b, config, scripts[int(started.Add(1))%len(scripts)].script)
			}
		})
	}
	var peak int64
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		peak = max(peak, residentBytes(b))
	}
	shells.Wait()

	assert.Zero(b, shared.Used())
	assert.Less(b, peak, int64(2*soakCeiling))
	for wait := 0; wait < 100 && runtime.NumGoroutine() > goroutines; wait++ { // one that is done may not have gone yet
		time.Sleep(10 * time.Millisecond)
	}
	assert.LessOrEqual(b, runtime.NumGoroutine(), goroutines)
	assert.Equal(b, descriptors, openDescriptors(b))
	all := slices.Sorted(slices.Values(slices.Concat(latencies...)))
	require.NotEmpty(b, all)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(all)), "honest-runs")
	b.ReportMetric(float64(started.Load()), "runaways")
	b.ReportMetric(all[len(all)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(all[len(all)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(float64(peak)/soakCeiling, "peak-resident/ceiling")
}

// workHonestly times each run from when it was due, so that waiting for a core counts.
func workHonestly(ctx context.Context, b *testing.B, config vsh.Config) (latencies []time.Duration) {
	sh, err := vsh.New(config)
	if err != nil {
		b.Error(err)
		return nil
	}
	for n, due := 1, time.Now(); ctx.Err() == nil; n++ {
		result, err := sh.Run(b.Context(), `seq 100 > f; echo $((++n)) $(sort -r f | grep -c 7) $(cat src/*)`, vsh.Timeout(-1), vsh.Merged())
		latencies = append(latencies, time.Since(due))
		if assert.NoError(b, err) {
			assert.Equal(b, fmt.Sprint(n, " 19 seven\n"), result.Stdout)
		}
		due = time.Now().Add(soakPause)
		time.Sleep(soakPause)
	}
	assert.NoError(b, sh.Close())
	return latencies
}

func runAway(b *testing.B, config vsh.Config, script string) {
	sh, err := vsh.New(config)
	if err != nil {
		b.Error(err)
		return
	}
	if result, err := sh.Run(b.Context(), runawayPrelude+"\n"+script); assert.NoError(b, err) {
		assert.Empty(b, result.Panics, script)
	}
	assert.NoError(b, sh.Close())
}

func openDescriptors(b *testing.B) int {
	entries, err := os.ReadDir("/proc/self/fd")
	require.NoError(b, err)
	return len(entries)
}

func residentBytes(b *testing.B) int64 {
	text, err := os.ReadFile("/proc/self/statm")
	require.NoError(b, err)
	var size, resident int64
	_, err = fmt.Fscan(strings.NewReader(string(text)), &size, &resident)
	require.NoError(b, err)
	return resident * int64(os.Getpagesize())
}
