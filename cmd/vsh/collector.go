package main

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/kernel/budget"
)

// hugeRange is how much of the heap preferHugePages is about.
const hugeRange = 64 << 20

var askedForHugePages sync.Once

// tuneCollector trades some memory for speed, as the process is short-lived and runs one shell:
// garbage may pile up to the limit on memory, or to half of what is live if that is more.
// The context that it returns ends if far more is live than the limits account for.
func tuneCollector(ctx context.Context, limits vsh.Limits) context.Context {
	memory := cmp.Or(limits.Memory, vsh.DefaultLimits().Memory)
	disk := cmp.Or(limits.Disk, vsh.DefaultLimits().Disk)
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" || min(memory, disk) < 0 || max(memory, disk) > 1<<50 {
		return ctx
	}
	floor, ceiling := memory+64<<20, max(2*memory+disk, 192<<20)+64<<20
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(floor)
	if memory >= 4*hugeRange {
		askedForHugePages.Do(func() { time.AfterFunc(time.Millisecond, preferHugePages) }) // the shortest runs are over by then
	}
	ctx, cancel := context.WithCancelCause(ctx)
	afterEachCollection(func() bool {
		samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
		metrics.Read(samples)
		live := int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
		if debug.SetMemoryLimit(max(floor, live+live/2)); live > ceiling {
			cancel(&budget.Breach{Limit: budget.Memory, Max: memory})
		}
		return ctx.Err() == nil
	})
	return ctx
}

// afterEachCollection calls fn until it returns false.
func afterEachCollection(fn func() bool) {
	runtime.AddCleanup(new([64]byte), func(fn func() bool) {
		if fn() {
			afterEachCollection(fn)
		}
	}, fn)
}
