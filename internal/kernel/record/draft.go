package record

import (
	"bufio"

	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/codec"
)

// draftMemory is how much of a record's description and tables stays in memory while it waits to be written.
const draftMemory = 1 << 20

// Draft returns what encode writes, in chunks that spill to disk as a file's do. A failure is Seal's error.
func (b *Builder) Draft(encode func(codec.Writer)) []*chunks.Chunk {
	b.cache.Limit = draftMemory
	d := &draft{cache: &b.cache}
	w := codec.Writer{Writer: bufio.NewWriterSize(d, 256)}
	encode(w)
	if err := w.Flush(); err != nil {
		b.err = err
	}
	if len(d.last) > 0 {
		d.full = append(d.full, chunks.New(d.last))
	}
	return d.full
}

type draft struct {
	cache *chunks.Cache
	full  []*chunks.Chunk
	last  []byte
}

func (d *draft) Write(data []byte) (n int, err error) {
	for n < len(data) {
		part := data[n:min(len(data), n+chunks.Size-len(d.last))]
		d.last = append(d.last, part...)
		n += len(part)
		if len(d.last) < chunks.Size {
			continue
		}
		chunk, err := d.cache.Adopt(d.last)
		if err != nil {
			return n, err
		}
		d.full = append(d.full, chunk)
		d.last = make([]byte, 0, chunks.Size)
	}
	return n, nil
}
