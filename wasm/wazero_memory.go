//go:build !js

package wasm

import (
	"math"

	"github.com/tetratelabs/wazero/experimental"
)

// maxPiece is the most that is read or written at a time.
const maxPiece = maxTransfer

// A linearMemory is a guest's memory. Where it can, it takes address space once and grows in
// place, so that pages cost nothing until they are touched and go back to the system at once.
type linearMemory struct {
	bytes  []byte
	mapped []byte

	hasHugePages bool
}

// usableFor returns how much of the addresses is made usable for a size. A huge page must be so as a whole.
func (m *linearMemory) usableFor(size int) int {
	const hugePage = 2 << 20
	if !m.hasHugePages {
		return size
	}
	return min(size+hugePage-1, len(m.mapped)) / hugePage * hugePage
}

func (m *linearMemory) free() {
	if m.mapped != nil {
		unmap(m.mapped)
	}
	*m = linearMemory{}
}

// allocator is a guest as wazero's source of memory.
type allocator guest

func (a *allocator) Allocate(_, most uint64) experimental.LinearMemory {
	a.memory.mapped = mapAddresses(int(min(most, math.MaxInt)))
	a.memory.hasHugePages = a.module.trusted && preferHugePages(a.memory.mapped)
	return a
}

// Free leaves the work to guest.close, which also runs if instantiating fails.
func (a *allocator) Free() {}

func (a *allocator) Reallocate(size uint64) []byte {
	g, m, n := (*guest)(a), &a.memory, int(min(size, math.MaxInt))
	if g.running != nil {
		defer func() {
			if r := recover(); r != nil {
				g.unwind(r)
			}
		}()
	}
	if m.mapped != nil {
		g.reserve(n - len(m.bytes))
		if !commit(m.mapped[len(m.bytes):max(n, m.usableFor(n))]) {
			g.p.Fatalf("the host has no memory for the module")
		}
		m.bytes = m.mapped[:n:n]
	} else if old := m.bytes; n > cap(old) || old == nil {
		room := max(n, cap(old)+cap(old)/4)
		g.reserve(room)
		m.bytes = append(make([]byte, 0, room), old...)
		g.release(cap(old))
	}
	m.bytes = m.bytes[:n]
	return m.bytes
}

func (g *guest) memorySize() int64 { return int64(len(g.memory.bytes)) }

// bytes returns part of the guest's memory, or ends the call with EFAULT.
func (g *guest) bytes(address, size uint32) []byte {
	if uint64(address)+uint64(size) > uint64(len(g.memory.bytes)) {
		panic(errFault)
	}
	return g.memory.bytes[address:][:size]
}

// settle has nothing to do, as bytes makes no copies.
func (g *guest) settle() {}
