package sched

import (
	"runtime"
	"sync/atomic"
)

var spareThreads atomic.Int64

// Cores returns how many cores the process is meant to use.
func Cores() int { return max(runtime.GOMAXPROCS(0)-int(spareThreads.Load()), 1) }

// AddSpareThreads is for a server. A goroutine that waits for the disk can keep its place on a core
// for 10 ms, and while every place is so taken, Go does not notice that a request has come.
func AddSpareThreads() {
	const spare = 2
	if spareThreads.CompareAndSwap(0, spare) {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + spare)
	}
}
