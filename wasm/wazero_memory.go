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
	owner  *guest // who is charged for it; nil while it is a spare's

	prefersHugePages, hasHugePages bool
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

// Allocate makes a linearMemory wazero's source of memory, for one instance.
func (m *linearMemory) Allocate(_, most uint64) experimental.LinearMemory {
	m.mapped = mapAddresses(int(min(most, math.MaxInt)))
	m.hasHugePages = m.prefersHugePages && preferHugePages(m.mapped)
	return m
}

// Free leaves the work to guest.close, which also runs if instantiating fails.
func (m *linearMemory) Free() {}

func (m *linearMemory) Reallocate(size uint64) []byte {
	g, n := m.owner, int(min(size, math.MaxInt))
	if g != nil && g.running != nil {
		defer func() {
			if r := recover(); r != nil {
				g.unwind(r)
			}
		}()
	}
	if m.mapped != nil {
		m.charge(n - len(m.bytes))
		if !commit(m.mapped[len(m.bytes):max(n, m.usableFor(n))]) {
			m.fail()
		}
		m.bytes = m.mapped[:n:n]
	} else if old := m.bytes; n > cap(old) || old == nil {
		room := max(n, cap(old)+cap(old)/4)
		m.charge(room)
		m.bytes = append(make([]byte, 0, room), old...)
		m.charge(-cap(old))
	}
	m.bytes = m.bytes[:n]
	return m.bytes
}

func (m *linearMemory) charge(n int) {
	switch {
	case m.owner == nil:
	case n < 0:
		m.owner.release(-n)
	default:
		m.owner.reserve(n)
	}
}

func (m *linearMemory) fail() {
	if m.owner != nil {
		m.owner.p.Fatalf("%v", errNoMemory)
	}
	panic(errNoMemory)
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
