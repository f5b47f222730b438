package chunks

import (
	"slices"
	"sync"
	"syscall"
	"weak"
)

// A Cache keeps the chunks that one shell has made within a size in memory, by spilling the
// oldest. It does not keep them alive. Nothing may change a chunk of a cache while it makes room.
type Cache struct {
	Limit int64

	mu       sync.Mutex
	queue    []resident // the oldest first
	size     int64      // of the queue, in which some chunks may be garbage by now
	sweepAt  int        // the length of the queue at which that garbage is next taken out
	noSpills bool       // the host has no place for them
}

type resident struct {
	chunk weak.Pointer[Chunk]
	size  int32
}

// Spills reports whether the cache can keep to its limit, as far as it has found.
func (c *Cache) Spills() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return canSpill && !c.noSpills
}

// makeRoom prepares for size more bytes. A nil cache has room for all.
func (c *Cache) makeRoom(size int) error {
	if c == nil || !canSpill {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.size+int64(size) > c.Limit && len(c.queue) > 0 && !c.noSpills {
		oldest := c.queue[0]
		if chunk := oldest.chunk.Value(); chunk != nil {
			err := spill(chunk)
			c.noSpills = err == errNoSpillFile
			if err != nil && !c.noSpills {
				return syscall.ENOSPC
			}
		}
		c.queue = c.queue[1:]
		c.size -= int64(oldest.size)
	}
	return nil
}

// note counts size more bytes of a chunk.
func (c *Cache) note(chunk *Chunk, size int) {
	if c == nil || !canSpill {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.noSpills {
		return
	}
	c.queue = append(c.queue, resident{weak.Make(chunk), int32(size)})
	c.size += int64(size)
	if len(c.queue) > c.sweepAt {
		c.sweep()
	}
}

func (c *Cache) sweep() {
	c.queue = slices.DeleteFunc(c.queue, func(r resident) bool {
		gone := r.chunk.Value() == nil
		if gone {
			c.size -= int64(r.size)
		}
		return gone
	})
	c.sweepAt = len(c.queue) + max(64, len(c.queue)/2)
}

// Adopt returns a chunk of data, which nobody may change after.
func (c *Cache) Adopt(data []byte) (*Chunk, error) {
	if err := c.makeRoom(len(data)); err != nil {
		return nil, err
	}
	chunk := &Chunk{length: len(data), data: data}
	c.note(chunk, len(data))
	return chunk, nil
}
