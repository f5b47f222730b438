// Package chunks holds the bytes of files in pieces that need not be in memory.
//
// A Content is a persistent map of chunks, so a copy costs nothing and shares them. A chunk is
// born in memory. A Cache moves the oldest to a private file once a shell has too many, and a
// chunk of a loaded shell stays in the file that it was saved to. Either way it is the same chunk,
// so comparing two contents by their chunks' identity stays cheap.
package chunks

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"runtime"
	"sync"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/pmap"
)

// Size is the most bytes that a chunk has.
const Size = 64 << 10

// A Chunk is a piece of a file. Only its owner may change it, and only while it is in memory.
type Chunk struct {
	owner  pmap.Owner
	length int

	mu   sync.Mutex
	data []byte // nil if it is at home
	home home
}

// A home is where a chunk is on disk.
type home struct {
	file      io.ReaderAt
	offset    int64
	unchecked bool // its checksum comes before it, and has not been compared yet
}

// Checksum is what a saved chunk is checked by.
func Checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// New returns a chunk of data that stays in memory, and that nobody may change after.
func New(data []byte) *Chunk { return &Chunk{length: len(data), data: data} }

// Saved returns the chunk that file has at offset, after the four bytes of its checksum.
func Saved(file io.ReaderAt, offset int64, length int) *Chunk {
	return &Chunk{length: length, home: home{file, offset, true}}
}

// Len returns the number of bytes. A nil chunk has none.
func (c *Chunk) Len() int {
	if c == nil {
		return 0
	}
	return c.length
}

func (c *Chunk) place() ([]byte, home) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.data, c.home
}

// InMemory returns the bytes, if having them takes no reading. They must not be changed.
func (c *Chunk) InMemory() ([]byte, bool) {
	if c == nil {
		return nil, true
	}
	data, at := c.place()
	return data, at.file == nil
}

// Bytes returns the bytes, which must not be changed.
func (c *Chunk) Bytes() ([]byte, error) { return c.BytesIn(nil) }

// BytesIn is Bytes that uses a buffer if it must read them, and they fit.
func (c *Chunk) BytesIn(buffer []byte) ([]byte, error) {
	if data, ok := c.InMemory(); ok {
		return data, nil
	}
	if len(buffer) < c.length {
		buffer = make([]byte, c.length)
	}
	return buffer[:c.length], c.readAt(buffer[:c.length], 0)
}

// readAt fills b, with zeros for what lies past the chunk's end.
func (c *Chunk) readAt(b []byte, off int) error {
	stored := max(0, min(len(b), c.Len()-off))
	clear(b[stored:])
	if stored == 0 {
		return nil
	}
	data, at := c.place()
	switch {
	case at.file == nil:
		copy(b, data[off:])
		return nil
	case at.unchecked:
		data, err := c.check(at)
		if err == nil {
			copy(b, data[off:])
		}
		return err
	}
	defer runtime.KeepAlive(c) // its place is free once it has been collected
	return readFull(at.file, b[:stored], at.offset+int64(off))
}

// check reads a saved chunk whole.
func (c *Chunk) check(at home) ([]byte, error) {
	framed := make([]byte, crc32.Size+c.length)
	if err := readFull(at.file, framed, at.offset-crc32.Size); err != nil {
		return nil, err
	}
	data := framed[crc32.Size:]
	if Checksum(data) != binary.LittleEndian.Uint32(framed) {
		return nil, syscall.EIO
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.home.unchecked = false
	return data, nil
}

func readFull(file io.ReaderAt, b []byte, off int64) error {
	if n, _ := file.ReadAt(b, off); n < len(b) {
		return syscall.EIO
	}
	return nil
}
