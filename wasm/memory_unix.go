//go:build unix

package wasm

import "golang.org/x/sys/unix"

// mapAddresses reserves address space, or returns nil.
func mapAddresses(size int) []byte {
	mapped, err := unix.Mmap(-1, 0, size, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil
	}
	return mapped
}

// commit makes reserved addresses usable.
func commit(pages []byte) bool {
	return len(pages) == 0 || unix.Mprotect(pages, unix.PROT_READ|unix.PROT_WRITE) == nil
}

func unmap(mapped []byte) { _ = unix.Munmap(mapped) } // it fails only for what was not mapped
