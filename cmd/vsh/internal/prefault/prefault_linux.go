package prefault

import (
	"syscall"
	"unsafe"
)

const (
	populateWrite = 23 // MADV_POPULATE_WRITE, from Linux 5.14 on; it changes no content
	usedByAStart  = 896 << 10
	// largeObject is a size that Go takes straight from the end of the heap.
	largeObject = 40 << 10
)

func init() {
	marker := new([largeObject]byte)
	go func() {
		_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, uintptr(unsafe.Pointer(marker))+largeObject, usedByAStart, populateWrite) // it is only advice
	}()
}
