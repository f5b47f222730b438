package vsh_test

import (
	"flag"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
)

const runawayPrelude = `rep() { printf "%$2s" '' | sed "s/ /${1//\//\\/}/g"; }; big=$(printf %1000000s '' | tr ' ' x)`

type runaway struct {
	script string
	limits []string
}

func loadRunaways(t testing.TB) (all []runaway) {
	text, err := os.ReadFile("testdata/runaways.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if limits, script, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok {
			all = append(all, runaway{script, strings.Fields(limits)})
		}
	}
	return all
}

func stoppedBy(r *vsh.Result) string {
	switch {
	case r.Limit != "":
		return r.Limit
	case strings.Contains(r.Stderr, "No space left on device"):
		return "disk"
	case strings.Contains(r.Stderr, "Too many open files"):
		return "files"
	case r.ExitCode != 0:
		return "refused"
	}
	return "nothing"
}

func TestRunawaysAreStoppedAndTheShellGoesOn(t *testing.T) {
	for i, r := range loadRunaways(t) {
		if testing.Short() && i%4 != 0 {
			continue
		}
		t.Run(r.script, func(t *testing.T) {
			t.Parallel()
			limits := vsh.Limits{Memory: 24 << 20, Disk: 4 << 20, Entries: 5000, Output: 4096, Timeout: 2 * time.Minute}
			if slices.Contains(r.limits, "steps") {
				limits.Steps = 2_000_000
			}
			sh := newShell(t, vsh.Config{Limits: limits})
			require.Zero(t, run(t, sh, runawayPrelude).ExitCode)
			checkpoint, err := sh.Checkpoint()
			require.NoError(t, err)
			var options []vsh.RunOption
			if r.limits[0] == "time" {
				options = append(options, vsh.Timeout(50*time.Millisecond))
			}
			result := run(t, sh, r.script, options...)
			assert.Contains(t, r.limits, stoppedBy(result), "stderr: %.300s", result.Stderr)
			assert.Equal(t, "fine\n", run(t, sh, "echo fine").Stdout)
			_, err = sh.Restore(checkpoint)
			require.NoError(t, err)
			assert.Equal(t, "1000001\n", run(t, sh, "wc -c <<< $big").Stdout)
		})
	}
}

func TestHonestWorkFitsTheDefaults(t *testing.T) {
	if testing.Short() {
		t.Skip("it moves gigabytes")
	}
	for script, want := range map[string]string{
		`for ((i = 0; i < 1000000; i++)); do :; done; echo $i`:                                    "1000000\n",
		`f() { if (($1)); then f $(($1 - 1)); else echo bottom; fi; }; f 500`:                     "bottom\n",
		`seq -f '%020.0f some text to make up the line......' 1 1800000 | sort -r | tail -1 | wc`: "      1       8      57\n",
		`head -c 2000000000 /dev/zero | cat | wc -c`:                                              "2000000000\n",
	} {
		assert.Equal(t, want, run(t, newShell(t, vsh.Config{}), script, vsh.Timeout(-1), vsh.Merged()).Stdout, script)
	}
}

func TestJobsStayUnderTheLimitsBetweenRuns(t *testing.T) {
	sh := newShell(t, vsh.Config{Limits: vsh.Limits{Memory: 8 << 20}})
	run(t, sh, `mkfifo go; { read < go; x=a; while :; do x=$x$x; done; } &`)
	result := run(t, sh, `echo > go; wait $!; echo $?`)
	assert.Equal(t, "137\n", result.Stdout)
	assert.Contains(t, result.Stderr, "memory limit")

	sh = newShell(t, vsh.Config{Limits: vsh.Limits{JobLifetime: 30 * time.Millisecond}})
	assert.Equal(t, "137\n", run(t, sh, `x=$( (sleep 1000 &) & ); sleep 1000 & wait $!; echo $?`).Stdout)
}

func TestShellsShareABudget(t *testing.T) {
	config := vsh.Config{Budget: vsh.NewBudget(16<<20, nil)}
	const script = `printf -v x %5000000s; y=$x.`
	first := newShell(t, config)
	assert.Zero(t, run(t, first, script).ExitCode)
	assert.Equal(t, "memory", run(t, newShell(t, config), script).Limit)
}

var soakTime = flag.Duration("soak", 10*time.Second, "how long each half of BenchmarkSoak lasts")

// BenchmarkSoak runs 200 shells at once under one budget, first alone and then with a tenth of them runaways.
func BenchmarkSoak(b *testing.B) {
	const ceiling = 1 << 30
	all, shared, goroutines := loadRunaways(b), vsh.NewBudget(ceiling, nil), runtime.NumGoroutine()
	config := vsh.Config{Budget: shared, Limits: vsh.Limits{Memory: 32 << 20, Disk: 8 << 20, Entries: 5000, Timeout: time.Second}}
	for name, bad := range map[string]int{"alone": 0, "with-runaways": 20} {
		b.Run(name, func(b *testing.B) {
			var workers sync.WaitGroup
			var mu sync.Mutex
			var latencies []time.Duration
			end := time.Now().Add(*soakTime)
			for i := range 200 {
				workers.Go(func() {
					for turn := i; time.Now().Before(end); turn += bad {
						sh, _ := vsh.New(config)
						if i < bad {
							run(b, sh, runawayPrelude+"\n"+all[turn%len(all)].script)
						} else {
							start := time.Now()
							assert.Equal(b, "19\n", run(b, sh, "seq 100 > f; sort -r f | grep -c 7", vsh.Timeout(-1)).Stdout)
							mu.Lock()
							latencies = append(latencies, time.Since(start))
							mu.Unlock()
							time.Sleep(100 * time.Millisecond)
						}
						assert.NoError(b, sh.Close())
					}
				})
			}
			workers.Wait()
			slices.Sort(latencies)
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			b.ReportMetric(float64(latencies[len(latencies)/2].Microseconds()), "median-µs")
			b.ReportMetric(float64(latencies[len(latencies)*99/100].Microseconds()), "p99-µs")
			b.ReportMetric(float64(stats.Sys)/ceiling, "peak/ceiling")
			assert.Zero(b, shared.Used())
		})
	}
	assert.LessOrEqual(b, runtime.NumGoroutine(), goroutines+1)
}
