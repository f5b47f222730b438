package server

import (
	"runtime"
	runtimemetrics "runtime/metrics"
	"sync"
	"time"
)

// A heapGuard keeps the heap itself within the machine. Charges count what is live, but large
// values that come and go can make garbage faster than the collector takes it away.
type heapGuard struct {
	machine func() int64 // asked again now and then, as a container can be resized

	mu        sync.Mutex
	ceiling   int64
	measured  time.Time
	cycle     uint64    // of the collector, when granted was last zero
	granted   int64     // which may not have been allocated yet
	fullUntil time.Time // before which collecting again is no use
}

// largeValue is the size from which the guard is asked. The collector keeps up with smaller ones.
const largeValue = 1 << 20

// admit reports whether n more bytes fit the heap. If need be it first waits for a collection.
func (g *heapGuard) admit(n, charged int64) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	if now.Sub(g.measured) > 100*time.Millisecond {
		g.ceiling = g.machine() / 8 * 5
		g.measured = now
	}
	ceiling := max(g.ceiling, charged+charged/8) // an operator may let tenants have most of the machine
	if g.expected()+n > ceiling && now.After(g.fullUntil) {
		runtime.GC()
		if g.expected()+n > ceiling {
			g.fullUntil = time.Now().Add(time.Since(now))
		}
	}
	if g.expected()+n > ceiling {
		return false
	}
	const copies = 2 // a value is often built in one buffer and kept in another
	g.granted += copies * n
	return true
}

// expected returns the size that the heap has, or will have once all that was granted is allocated.
func (g *heapGuard) expected() int64 {
	samples := [...]runtimemetrics.Sample{
		{Name: "/gc/cycles/total:gc-cycles"},
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
	}
	runtimemetrics.Read(samples[:])
	cycle := samples[0].Value.Uint64()
	if cycle != g.cycle {
		g.cycle = cycle
		g.granted = 0
	}
	return max(int64(samples[1].Value.Uint64())+g.granted, int64(samples[2].Value.Uint64()))
}
