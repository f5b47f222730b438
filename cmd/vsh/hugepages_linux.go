package main

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// preferHugePages has the next part of the heap in pages of 2 MiB, where Linux gives those only on
// request. A short process otherwise spends a tenth to a third of its time in faults on small ones.
// Go takes no such request, so this claims the range without touching it, and hands it back.
func preferHugePages() {
	if unix.Madvise(make([]byte, hugeRange), unix.MADV_HUGEPAGE) == nil {
		runtime.GC()
	}
}
