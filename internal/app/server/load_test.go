package server

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/app/server/store/storetest"
)

const loadScript = "echo line >> log; tail -3 log | wc -l"

// inParallel calls do with each number below n, from so many clients, and returns how long each call took.
func inParallel(clients, n int, do func(i int)) []time.Duration {
	latencies := make([]time.Duration, n)
	var next atomic.Int64
	var group sync.WaitGroup
	for range clients {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				start := time.Now()
				do(i)
				latencies[i] = time.Since(start)
			}
		})
	}
	group.Wait()
	return latencies
}

func (c client) load(b *testing.B, clients int, shells []string) {
	latencies := inParallel(clients, b.N, func(i int) {
		a := c.try(shells[i%len(shells)], loadScript)
		assert.Contains(b, a.body, `"exitCode":0`)
	})
	slices.Sort(latencies)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "runs/s")
	b.ReportMetric(latencies[b.N/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(latencies[b.N*99/100].Seconds()*1000, "p99-ms")
}

// BenchmarkLoad runs a small script round 10,000 live shells, and beside that in a new bash for each request.
func BenchmarkLoad(b *testing.B) {
	const live = 10_000
	clients := func(b *testing.B, c client, shells []string, after func(*testing.B)) {
		for _, n := range []int{1, 32} {
			b.Run("clients="+strconv.Itoa(n), func(b *testing.B) {
				c.load(b, n, shells)
				b.StopTimer()
				after(b)
			})
		}
	}
	for _, kind := range storetest.Kinds() {
		b.Run(kind, func(b *testing.B) {
			c, shells := start(b, Config{Store: openStore(b, storetest.Location(b, kind))}), make([]string, live)
			inParallel(32, live, func(i int) {
				shells[i] = c.newShell()
				c.run(shells[i], loadScript)
			})
			clients(b, c, shells, func(b *testing.B) {
				resident, _ := c.server.cache.usage()
				require.Equal(b, live, resident)
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				b.ReportMetric(float64(memory.HeapAlloc)/live, "heap-B/shell")
				status, _ := os.ReadFile("/proc/self/status")
				if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); peak != nil {
					b.ReportMetric(parse[float64](b, string(peak[1]))/1024, "peak-MiB")
				}
			})
		})
	}
	b.Run("bash", func(b *testing.B) {
		dir := b.TempDir()
		plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var request runRequest
			assert.NoError(b, json.NewDecoder(r.Body).Decode(&request))
			bash := exec.Command("bash", "-c", *request.Script)
			bash.Dir = dir
			stdout, _ := bash.Output()
			_, _ = w.Write(encode(map[string]any{"stdout": string(stdout), "exitCode": bash.ProcessState.ExitCode()}))
		}))
		defer plain.Close()
		c := client{TB: b, url: plain.URL, web: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}, header: http.Header{}, ctx: b.Context()}
		clients(b, c, []string{""}, func(*testing.B) {})
	})
}
