package chunks

import (
	"bytes"
	"io"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/pmap"
)

// MaxFileSize bounds a content, holes included.
const MaxFileSize = 1 << 44

// overhead is the least that a chunk costs, so that scattered bytes are not nearly free.
const overhead = 256

// Content is the data of a regular file. What no chunk covers reads as zeros.
type Content struct {
	Chunks pmap.Map[int64, *Chunk]
	Size   int64
	Cost   int64 // the sum of Cost over its chunks
}

// Cost returns what a chunk of a file counts toward a quota.
func Cost(index int64, length int) int64 {
	if index > 0 && length > 0 {
		length = max(length, overhead)
	}
	return int64(length)
}

// Of returns a content of data, which nobody may change after.
func Of(data []byte) Content {
	c := Content{Size: int64(len(data))}
	owner := pmap.NewOwner()
	for index := int64(0); len(data) > 0; index++ {
		length := min(len(data), Size)
		c.Put(owner, index, &Chunk{length: length, data: data[:length:length]})
		data = data[length:]
	}
	return c
}

// At returns the chunk with an index, or nil.
func (c *Content) At(index int64) *Chunk {
	chunk, _ := c.Chunks.Get(index)
	return chunk
}

// Put replaces a chunk, or removes it if the new one is empty. It leaves Size as it is.
func (c *Content) Put(owner pmap.Owner, index int64, chunk *Chunk) {
	c.Cost += Cost(index, chunk.Len()) - Cost(index, c.At(index).Len())
	if chunk.Len() == 0 {
		c.Chunks.Delete(owner, index)
	} else {
		c.Chunks.Set(owner, index, chunk)
	}
}

// ReadAt is io.ReaderAt's.
func (c *Content) ReadAt(b []byte, off int64) (n int, err error) {
	return c.ReadOver(nil, 0, b, off)
}

// ReadOver is ReadAt for a content that lies over the first bytes of another file, which show
// wherever it has no chunk.
func (c *Content) ReadOver(below io.ReaderAt, belowSize int64, b []byte, off int64) (n int, err error) {
	wanted := int(max(0, min(int64(len(b)), c.Size-off)))
	for n < wanted {
		at := int(off % Size)
		part := b[n:min(wanted, n+Size-at)]
		chunk := c.At(off / Size)
		if chunk == nil && off < belowSize {
			part = part[:min(int64(len(part)), belowSize-off)]
			err = readBelow(below, part, off)
		} else {
			err = chunk.readAt(part, at)
		}
		if err != nil {
			return n, err
		}
		n += len(part)
		off += int64(len(part))
	}
	if n < len(b) {
		return n, io.EOF
	}
	return n, nil
}

func readBelow(below io.ReaderAt, b []byte, off int64) error {
	if below == nil {
		return syscall.ESTALE
	}
	if n, _ := io.ReadFull(io.NewSectionReader(below, off, int64(len(b))), b); n < len(b) {
		return syscall.ESTALE
	}
	return nil
}

// A Writer changes contents in the name of one owner.
type Writer struct {
	Owner pmap.Owner
	Cache *Cache
}

// WriteAt writes as much of b as adds at most room to the cost. If that is not all, it says why.
func (w Writer) WriteAt(c *Content, b []byte, off, room int64) (n int, err error) {
	limit := c.Cost + max(room, 0)
	for n < len(b) {
		index := off / Size
		at := int(off % Size)
		chunk := c.At(index)
		others := c.Cost - Cost(index, chunk.Len())
		end := int(min(int64(min(at+len(b)-n, Size)), limit-others))
		length := max(end, chunk.Len())
		if end <= at || others+Cost(index, length) > limit {
			return n, syscall.ENOSPC
		}
		own, err := w.own(chunk, length)
		if err != nil {
			return n, err
		}
		if own != chunk {
			c.Chunks.Set(w.Owner, index, own)
		}
		copied := copy(own.data[at:end], b[n:])
		n += copied
		off += int64(copied)
		c.Cost = others + Cost(index, length)
		c.Size = max(c.Size, off)
	}
	return n, nil
}

// own returns the chunk, or else a copy of it, in memory and of the given length for the owner to change.
func (w Writer) own(chunk *Chunk, length int) (*Chunk, error) {
	mine := chunk != nil && chunk.owner == w.Owner
	if mine && length <= cap(chunk.data) {
		chunk.data = chunk.data[:length]
		chunk.length = length
		return chunk, nil
	}
	capacity := min(max(length, 2*chunk.Len()), Size)
	if err := w.Cache.makeRoom(capacity); err != nil {
		return nil, err
	}
	data := make([]byte, length, capacity)
	if err := chunk.readAt(data[:min(length, chunk.Len())], 0); err != nil {
		return nil, err
	}
	if !mine || chunk.data == nil {
		chunk = &Chunk{owner: w.Owner}
	}
	w.Cache.note(chunk, capacity-cap(chunk.data))
	chunk.data = data
	chunk.length = length
	return chunk, nil
}

// Truncate sets the size.
func (w Writer) Truncate(c *Content, size int64) error {
	if size == 0 {
		*c = Content{}
		return nil
	}
	last := (size - 1) / Size
	if chunk, keep := c.At(last), int(size-last*Size); keep < chunk.Len() {
		data := make([]byte, keep)
		if err := chunk.readAt(data, 0); err != nil {
			return err
		}
		shorter, err := w.Cache.Adopt(data)
		if err != nil {
			return err
		}
		c.Put(w.Owner, last, shorter)
	}
	for {
		index, ok := c.Chunks.Last()
		if !ok || index <= last {
			break
		}
		c.Put(w.Owner, index, nil)
	}
	c.Size = size
	return nil
}

// Read returns the first size bytes of a file, or all if it has fewer, at a cost of at most room.
// With sparse set, whole chunks of zeros become holes.
func (w Writer) Read(file io.ReaderAt, size, room int64, sparse bool) (c Content, err error) {
	for c.Size < size {
		data := make([]byte, min(Size, size-c.Size))
		n, err := io.ReadFull(io.NewSectionReader(file, c.Size, int64(len(data))), data)
		if err != nil && err != io.EOF && err != io.ErrUnexpectedEOF {
			return c, err
		}
		if n > 0 && (!sparse || !IsZero(data)) {
			chunk, err := w.Cache.Adopt(data[:n])
			if err != nil {
				return c, err
			}
			c.Put(w.Owner, c.Size/Size, chunk)
		}
		c.Size += int64(n)
		if c.Cost > max(room, 0) {
			return c, syscall.ENOSPC
		}
		if n < len(data) {
			break
		}
	}
	return c, nil
}

// IsZero reports whether all bytes are zero.
func IsZero(data []byte) bool { return bytes.Count(data, []byte{0}) == len(data) }

// Unshared returns the cost of the chunks of c that other does not have in the same place.
func (c *Content) Unshared(other *Content) (cost int64) {
	if other.Chunks.Len() == 0 {
		return c.Cost
	}
	for index := range pmap.Diff(c.Chunks, other.Chunks) {
		cost += Cost(index, c.At(index).Len())
	}
	return cost
}
