package server

import (
	"bytes"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// metrics are shown in Prometheus's text format. The package's comment says why no library does that.
type metrics struct {
	mu       sync.Mutex
	requests map[series]int64

	runs, commits                     histogram
	loads, expired, breaches, written atomic.Int64
}

type series struct {
	tenant, route string
	status        int
}

func (m *metrics) count(tenant, route string, status int, elapsed time.Duration) {
	if strings.HasSuffix(route, "/run") && status == http.StatusOK {
		m.runs.observe(elapsed)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.requests == nil {
		m.requests = map[series]int64{}
	}
	m.requests[series{tenant, route, status}]++
}

var bounds = [...]float64{0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60}

type histogram struct {
	counts [len(bounds) + 1]atomic.Int64
	sum    atomic.Int64
}

func (h *histogram) observe(d time.Duration) {
	i, _ := slices.BinarySearch(bounds[:], d.Seconds())
	h.counts[i].Add(1)
	h.sum.Add(int64(d))
}

type exposition struct{ bytes.Buffer }

func (e *exposition) family(name, kind, help string, samples ...string) {
	_, _ = fmt.Fprintf(e, "# HELP vsh_%s %s\n# TYPE vsh_%[1]s %[3]s\n", name, help, kind)
	for _, sample := range samples {
		_, _ = fmt.Fprintf(e, "vsh_%s%s\n", name, sample)
	}
}

func (e *exposition) histogram(name, help string, h *histogram) {
	var samples []string
	total := int64(0)
	for i, bound := range bounds {
		total += h.counts[i].Load()
		samples = append(samples, fmt.Sprintf(`_bucket{le="%g"} %d`, bound, total))
	}
	total += h.counts[len(bounds)].Load()
	e.family(name, "histogram", help, append(samples, fmt.Sprintf(`_bucket{le="+Inf"} %d`, total),
		fmt.Sprint("_sum ", time.Duration(h.sum.Load()).Seconds()), fmt.Sprint("_count ", total))...)
}

func (c *call) showMetrics() error {
	m, label := &c.metrics, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace // names have no newlines
	var requests, memory, temporary, admitted []string
	m.mu.Lock()
	for s, n := range m.requests {
		requests = append(requests, fmt.Sprintf(`{tenant="%s",route="%s",status="%d"} %d`, label(s.tenant), s.route, s.status, n))
	}
	m.mu.Unlock()
	for _, g := range *c.grants.Load() {
		memory = append(memory, fmt.Sprintf(`{tenant="%s"} %d`, label(g.name), g.memory.used.Load()))
		temporary = append(temporary, fmt.Sprintf(`{tenant="%s"} %d`, label(g.name), g.disk.used.Load()))
		admitted = append(admitted, fmt.Sprintf(`{tenant="%s"} %d`, label(g.name), g.gate.admitted.Load()))
	}
	sorted := func(samples []string) []string { return slices.Sorted(slices.Values(samples)) }
	value := func(n any) string { return fmt.Sprint(" ", n) }
	var process runtime.MemStats
	runtime.ReadMemStats(&process)
	shells, size := c.cache.usage()
	var e exposition
	e.family("requests_total", "counter", "Requests that have ended.", sorted(requests)...)
	e.family("tenant_requests", "gauge", "Requests that are waiting or working.", sorted(admitted)...)
	e.family("tenant_memory_bytes", "gauge", "Memory that is charged to a tenant's quota.", sorted(memory)...)
	e.family("tenant_temporary_bytes", "gauge", "Content of a tenant's files that is in the temporary file.", sorted(temporary)...)
	e.family("memory_bytes", "gauge", "Memory that is charged to all tenants.", value(c.memory.used.Load()))
	e.family("memory_limit_bytes", "gauge", "The most that they may be charged.", value(c.memory.limit))
	e.histogram("run_seconds", "Time to answer a run, with its waits and its commit.", &m.runs)
	e.histogram("commit_seconds", "Time to store a change.", &m.commits)
	e.family("written_bytes_total", "counter", "Bytes of the changes that were stored.", value(m.written.Load()))
	e.family("limited_runs_total", "counter", "Runs that a limit ended.", value(m.breaches.Load()))
	e.family("shell_loads_total", "counter", "Times that a shell was read from the store.", value(m.loads.Load()))
	e.family("expired_shells_total", "counter", "Shells that were deleted for their age.", value(m.expired.Load()))
	e.family("resident_shells", "gauge", "Shells in memory.", value(shells))
	e.family("resident_bytes", "gauge", "Estimated size of the shells in memory.", value(size))
	e.family("heap_bytes", "gauge", "Heap of the process.", value(process.HeapAlloc))
	e.family("goroutines", "gauge", "Goroutines of the process.", value(runtime.NumGoroutine()))
	return c.send(http.StatusOK, "text/plain; version=0.0.4; charset=utf-8", e.Bytes())
}
