package main

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// A filler is a little less than hugeRange, so that Go gives a function that holds one a stack of just that size.
type filler [hugeRange - 1<<20]byte

// preferHugePages has the next part of the heap in pages of 2 MiB, where Linux gives those only on
// request. A short process otherwise spends a tenth to a third of its time in faults on small ones.
//
// Go takes no such request, so this claims the range without touching it, and hands it back. It claims it as its goroutine's
// stack, which goes back to the heap as soon as that ends. An object would need a collection, which takes two milliseconds.
func preferHugePages() { adviseOwnFrame(false) }

//go:noinline
func adviseOwnFrame(never bool) {
	if never {
		takeFiller(filler{}) // the argument makes the frame large
	}
	var top byte // locals lie above the arguments of calls
	const page = 64 << 10
	start := (uintptr(unsafe.Pointer(&top)) - unsafe.Sizeof(filler{}) + page) &^ (page - 1)
	_, _, _ = unix.RawSyscall(unix.SYS_MADVISE, start, unsafe.Sizeof(filler{})-page, unix.MADV_HUGEPAGE) // it is only advice
}

//go:noinline
func takeFiller(filler) {}
