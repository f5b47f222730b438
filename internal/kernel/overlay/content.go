package overlay

import "github.com/vsh/vsh/internal/kernel/pmap"

const (
	chunkSize = 64 << 10
	// chunkOverhead is the least that a chunk costs, so that scattered bytes are not nearly free.
	chunkOverhead = 256
	maxFileSize   = 1 << 44
)

// content is the data of a regular file. What no chunk covers reads as zeros.
type content struct {
	chunks pmap.Map[int64, *chunk]
	size   int64
	bytes  int64 // charged to the quota
}

type chunk struct {
	owner pmap.Owner
	data  []byte
}

func chunkCost(index int64, length int) int64 {
	if index > 0 && length > 0 {
		length = max(length, chunkOverhead)
	}
	return int64(length)
}

func (c *content) data(index int64) []byte {
	if ch, ok := c.chunks.Get(index); ok {
		return ch.data
	}
	return nil
}

func (c *content) readAt(b []byte, off int64) int {
	b = b[:max(0, min(int64(len(b)), c.size-off))]
	for rest := b; len(rest) > 0; {
		at := int(off % chunkSize)
		part := rest[:min(len(rest), chunkSize-at)]
		data := c.data(off / chunkSize)
		clear(part[copy(part, data[min(at, len(data)):]):])
		rest, off = rest[len(part):], off+int64(len(part))
	}
	return len(b)
}

// writeAt writes as much of b as fits in room more bytes.
func (c *content) writeAt(owner pmap.Owner, b []byte, off, room int64) (n int) {
	limit := c.bytes + max(room, 0)
	for n < len(b) {
		index, at := off/chunkSize, int(off%chunkSize)
		ch, _ := c.chunks.Get(index)
		if ch == nil {
			ch = &chunk{}
		}
		others := c.bytes - chunkCost(index, len(ch.data))
		end := int(min(int64(min(at+len(b)-n, chunkSize)), limit-others))
		length := max(end, len(ch.data))
		if end <= at || others+chunkCost(index, length) > limit {
			break
		}
		if ch.owner != owner || length > cap(ch.data) {
			data := make([]byte, len(ch.data), min(max(length, 2*len(ch.data)), chunkSize))
			copy(data, ch.data)
			ch = &chunk{owner, data}
			c.chunks.Set(owner, index, ch)
		}
		ch.data = ch.data[:length]
		copied := copy(ch.data[at:end], b[n:])
		n, off = n+copied, off+int64(copied)
		c.bytes, c.size = others+chunkCost(index, length), max(c.size, off)
	}
	return n
}

func (c *content) truncate(owner pmap.Owner, size int64) {
	if size == 0 {
		*c = content{}
	}
	c.size = size
	for {
		index, ok := c.chunks.Last()
		data, keep := c.data(index), max(0, size-index*chunkSize)
		if !ok || keep >= int64(len(data)) {
			return
		}
		c.bytes += chunkCost(index, int(keep)) - chunkCost(index, len(data))
		if keep == 0 {
			c.chunks.Delete(owner, index)
		} else {
			c.chunks.Set(owner, index, &chunk{owner, append([]byte(nil), data[:keep]...)})
		}
	}
}
