//go:build linux

package server

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/app/server/store/storetest"
)

// These benchmarks run the program itself, so that its memory and processor time are not the clients'.

var (
	earlier = flag.String("earlier", "", "compare small runs with those of this build of the program")
	content = flag.String("content", "line", "what is written: line, noise or, for Neighbour, files")
)

func onEachStore(b *testing.B, measure func(b *testing.B, program, kind string)) {
	program := buildProgram(b)
	for _, kind := range storetest.Kinds() {
		b.Run(kind, func(b *testing.B) { measure(b, program, kind) })
	}
}

func readProcess(b *testing.B, process *os.Process, file string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", process.Pid, file))
	require.NoError(b, err)
	return string(text)
}

func peakMiB(b *testing.B, process *os.Process) float64 {
	return parse[float64](b, regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(readProcess(b, process, "status"))[1]) / 1024
}

func processorTime(b *testing.B, process *os.Process) time.Duration {
	const user, system, tick = 11, 12, 10 * time.Millisecond
	_, rest, _ := strings.Cut(readProcess(b, process, "stat"), ") ")
	fields := strings.Fields(rest)
	return (parse[time.Duration](b, fields[user]) + parse[time.Duration](b, fields[system])) * tick
}

// download returns how many bytes the answer had, or 0 if it was no success.
func (c client) download(path string) int64 {
	response, err := c.open("GET", path, nil)
	if err != nil {
		return 0
	}
	defer func() { _ = response.Body.Close() }()
	size, err := io.Copy(io.Discard, response.Body)
	if err != nil || response.StatusCode != 200 {
		return 0
	}
	return size
}

func writing(size int64, word any) string {
	switch *content {
	case "noise": // which cannot be compressed
		return fmt.Sprintf("head -c %d /dev/urandom > big", size)
	case "files": // up to 50,000 in each shell, and one whose diff is hard
		return fmt.Sprintf("seq %d | shuf > big; split -a 5 -l 10 big small", min(size/100, 500_000))
	}
	return fmt.Sprintf("yes '%v is a line of text that is about as long as a line of a log' | head -c %d > big", word, size)
}

// BenchmarkLargeWrite writes 2 GB, which is stored, and takes its diff and its export. A second server then loads it.
func BenchmarkLargeWrite(b *testing.B) {
	const size = 2_000_000_000
	onEachStore(b, func(b *testing.B, program, kind string) {
		peak := 0.0
		for b.Loop() {
			servers := newCluster(b, program, storetest.Location(b, kind), entry("acme", `"limits": {"disk": "3GiB", "timeout": "10m"}`))
			c, process := servers.start()
			shell := c.newShell()
			require.Empty(b, c.output(shell, writing(size, "this")))
			require.Greater(b, c.download(shell+"/diff"), int64(size))
			require.Greater(b, c.download(shell+"/export"), int64(size))
			peak = max(peak, peakMiB(b, process))
			c.stop()
			c, process = servers.start()
			require.EqualValues(b, size, c.download(shell+"/files/big"))
			peak = max(peak, peakMiB(b, process))
			c.stop()
		}
		b.ReportMetric(peak, "peak-MiB")
	})
}

// alternate returns the median time of a trivial run in a shell, over that in an empty one.
func (c client) alternate(b *testing.B, shell string) float64 {
	shells := [2]string{c.newShell(), shell}
	var spent [2][]time.Duration
	for range 500 * b.N {
		for i, shell := range shells {
			spent[i] = append(spent[i], inParallel(1, 1, func(int) { c.run(shell, "echo line > note") })...)
		}
	}
	return percentile(spent[1], 50) / percentile(spent[0], 50)
}

// percentile is in milliseconds.
func percentile(times []time.Duration, percent int) float64 {
	return slices.Sorted(slices.Values(times))[len(times)*percent/100].Seconds() * 1000
}

// BenchmarkPending has a shell with 1 GB pending, and one with 300,000 deletions.
func BenchmarkPending(b *testing.B) {
	onEachStore(b, func(b *testing.B, program, kind string) {
		c, _ := newCluster(b, program, storetest.Location(b, kind), entry("acme", `"limits": {"timeout": "10m"}`)).start()
		large, deleted := c.newShell(), c.newShell()
		require.Empty(b, c.output(large, writing(1_000_000_000, "this")))
		require.Empty(b, c.output(deleted, "for d in {1..300}; do mkdir -p old/$d; touch old/$d/{1..1000}; done"))
		c.expect(204, "PUT", deleted+"/baseline", "")
		require.Len(b, c.run(deleted, "rm -r old").Changes, 300_000)
		b.ReportMetric(c.alternate(b, large), "large/empty")
		b.ReportMetric(c.alternate(b, deleted), "deleted/empty")
	})
}

// sample sends a small run fifty times a second, and times each from when it was due.
func (c client) sample(duration time.Duration) []time.Duration {
	const interval = 20 * time.Millisecond
	shells := make([]string, 16)
	for i := range shells {
		shells[i] = c.newShell()
	}
	latencies := make([]time.Duration, duration/interval)
	var runs sync.WaitGroup
	start := time.Now()
	for i := range latencies {
		due := start.Add(time.Duration(i) * interval)
		time.Sleep(time.Until(due))
		runs.Go(func() {
			assert.Contains(c, c.try(shells[i%len(shells)], loadScript).body, `"exitCode":0`)
			latencies[i] = time.Since(due)
		})
	}
	runs.Wait()
	return latencies
}

// hog keeps all of a tenant's slots busy. One shell is filled to its limit, and the others are of many sizes.
func (c client) hog(moved *atomic.Int64) {
	var clients sync.WaitGroup
	for i := range 32 {
		size := max(int64(1_000_000_000)>>i, int64(i)*200_000)
		clients.Go(func() {
			made := c.do("POST", "/v1/shells", "")
			shell := made.header.Get("Location")
			for round := 0; c.ctx.Err() == nil; round++ {
				if c.try(shell, writing(size, round)).status == 200 {
					moved.Add(size)
				}
				for _, route := range []string{"/diff", "/tar", "/export", "/files/big"} {
					moved.Add(c.download(shell + route))
				}
			}
		})
	}
	clients.Wait()
}

// BenchmarkNeighbour times an honest tenant alone, and while another writes, diffs and downloads at the default limits.
func BenchmarkNeighbour(b *testing.B) {
	onEachStore(b, func(b *testing.B, program, kind string) {
		duration := time.Duration(b.N) * time.Minute // long enough to meet the system's own writing of what is dirty
		c, process := newCluster(b, program, storetest.Location(b, kind), entry("acme"), entry("hog")).start()
		alone := c.sample(duration)
		hog := c.as("hog")
		var stop context.CancelFunc
		hog.ctx, stop = context.WithCancel(b.Context())
		var hogging sync.WaitGroup
		var moved atomic.Int64
		hogging.Go(func() { hog.hog(&moved) })
		beside := c.sample(duration)
		stop()
		hogging.Wait()
		b.ReportMetric(percentile(alone, 99), "alone-p99-ms")
		b.ReportMetric(percentile(beside, 50), "beside-p50-ms")
		b.ReportMetric(percentile(beside, 99), "beside-p99-ms")
		b.ReportMetric(percentile(beside, 99)/percentile(alone, 99), "beside/alone")
		b.ReportMetric(float64(moved.Load())/1e6/duration.Seconds(), "hog-MB/s")
		b.ReportMetric(peakMiB(b, process), "peak-MiB")
	})
}

// BenchmarkSmallRuns has 32 clients and 1,000 shells. With -earlier, that build takes turns with this one.
func BenchmarkSmallRuns(b *testing.B) {
	const clients, rounds, runs = 32, 5, 2000
	type subject struct {
		name               string
		client             client
		process            *os.Process
		shells             []string
		elapsed, processor time.Duration
	}
	onEachStore(b, func(b *testing.B, program, kind string) {
		var subjects []*subject
		for name, program := range map[string]string{"": program, "earlier-": *earlier} {
			if program == "" {
				continue
			}
			s := &subject{name: name, shells: make([]string, 1000)}
			s.client, s.process = newCluster(b, program, storetest.Location(b, kind), entry("acme")).start()
			inParallel(clients, len(s.shells), func(i int) {
				s.shells[i] = s.client.newShell()
				s.client.run(s.shells[i], loadScript)
			})
			s.processor = processorTime(b, s.process)
			subjects = append(subjects, s)
		}
		for range rounds * b.N {
			for _, s := range subjects {
				start := time.Now()
				inParallel(clients, runs, func(i int) {
					assert.Contains(b, s.client.try(s.shells[i%len(s.shells)], loadScript).body, `"exitCode":0`)
				})
				s.elapsed += time.Since(start)
			}
		}
		total := float64(rounds * runs * b.N)
		for _, s := range subjects {
			b.ReportMetric(total/s.elapsed.Seconds(), s.name+"runs/s")
			b.ReportMetric(float64((processorTime(b, s.process)-s.processor).Microseconds())/total, s.name+"cpu-µs/run")
		}
	})
}
