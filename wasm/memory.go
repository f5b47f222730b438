package wasm

import (
	"encoding/binary"
	"math"
)

// array is bytes for count elements.
func (g *guest) array(address, count, size uint32) []byte {
	return g.bytes(address, uint32(min(uint64(count)*uint64(size), math.MaxUint32)))
}

func get32(b []byte) uint32    { return binary.LittleEndian.Uint32(b) }
func get64(b []byte) uint64    { return binary.LittleEndian.Uint64(b) }
func put16(b []byte, n uint16) { binary.LittleEndian.PutUint16(b, n) }
func put32(b []byte, n uint32) { binary.LittleEndian.PutUint32(b, n) }
func put64(b []byte, n uint64) { binary.LittleEndian.PutUint64(b, n) }

// answer stores the 32-bit result of a call that has succeeded.
func (g *guest) answer(address uint32, n int) errno {
	put32(g.bytes(address, 4), uint32(n))
	return success
}

func (g *guest) answer64(address uint32, n int64) errno {
	put64(g.bytes(address, 8), uint64(n))
	return success
}
