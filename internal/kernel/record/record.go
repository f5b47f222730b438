// Package record frames what a saved shell and a delta are made of.
//
// A record is a header, a description in codec's numbers and strings, and then blobs: the chunks
// of files, and the large tables of the description. All sizes are known before any of it is
// written, so it is written as a stream. And it can be read without its blobs, which then stay in
// the file until they are needed.
package record

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/codec"
)

const (
	sizesLength  = 3 * 8 // the place of the parent, and the sizes of the description and the blobs
	headerLength = sizesLength + sha256.Size
	blobHeader   = 8 // its length and its checksum

	// Small pieces go in the description itself, up to a total.
	maxInline      = 4 << 10
	maxInlineTotal = 256 << 10
)

// ErrDamaged is the error of a record that is not as it was written.
var ErrDamaged = errors.New("its checksum is wrong: it was truncated or altered")

// A Builder collects a record. The chunks that it is given must not change before it is written.
type Builder struct {
	blobs   []*chunks.Chunk
	offsets map[*chunks.Chunk]int64
	size    int64
	inlined int
	cache   chunks.Cache // of its drafts
	err     error
}

// Text returns what encode writes.
func Text(encode func(codec.Writer)) []byte {
	var text bytes.Buffer
	w := codec.Writer{Writer: bufio.NewWriterSize(&text, 256)}
	encode(w)
	_ = w.Flush() // to memory
	return text.Bytes()
}

// MayInline reports whether so many bytes may go in the description, and counts them if so.
func (b *Builder) MayInline(length int) bool {
	if length > maxInline || b.inlined+length > maxInlineTotal {
		return false
	}
	b.inlined += length
	return true
}

// Blob returns the number by which Record.Chunk finds a chunk, which is stored once.
func (b *Builder) Blob(chunk *chunks.Chunk) int64 {
	if offset, known := b.offsets[chunk]; known {
		return offset
	}
	if b.offsets == nil {
		b.offsets = map[*chunks.Chunk]int64{}
	}
	offset := b.size + blobHeader
	b.offsets[chunk] = offset
	b.blobs = append(b.blobs, chunk)
	b.size = offset + int64(chunk.Len())
	return offset
}

// A Sealed is a record that is ready to be written.
type Sealed struct {
	header      []byte
	description []*chunks.Chunk
	size        int64
	builder     *Builder
}

// Seal finishes the record. Parent is for its user: the place of the record that it follows, or 0.
func (b *Builder) Seal(parent int64, description []*chunks.Chunk) (*Sealed, error) {
	length := int64(0)
	for _, chunk := range description {
		length += int64(chunk.Len())
	}
	header := make([]byte, 0, headerLength)
	for _, number := range []int64{parent, length, b.size} {
		header = binary.LittleEndian.AppendUint64(header, uint64(number))
	}
	hash := sha256.New()
	hash.Write(header)
	if err := cmp.Or(b.err, writeChunks(hash, description)); err != nil {
		return nil, err
	}
	return &Sealed{hash.Sum(header), description, headerLength + length + b.size, b}, nil
}

func writeChunks(w io.Writer, text []*chunks.Chunk) error {
	for _, chunk := range text {
		data, err := chunk.Bytes()
		if err != nil {
			return err
		}
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	return nil
}

func sum(sizes, description []byte) []byte {
	hash := sha256.New()
	hash.Write(sizes)
	hash.Write(description)
	return hash.Sum(nil)
}

// Size returns the length of the record.
func (s *Sealed) Size() int64 { return s.size }

// Sum returns what tells the record from others.
func (s *Sealed) Sum() string { return string(s.header[sizesLength:]) }

// WriteTo writes the record, and holds one chunk at a time.
func (s *Sealed) WriteTo(w io.Writer) (int64, error) {
	out := bufio.NewWriterSize(w, int(min(s.Size(), 4*chunks.Size)))
	_, _ = out.Write(s.header) // the writer keeps its first error
	err := writeChunks(out, s.description)
	buffer := make([]byte, min(s.builder.size, chunks.Size))
	for _, chunk := range s.builder.blobs {
		var data []byte
		if err == nil {
			data, err = chunk.BytesIn(buffer)
		}
		if err != nil {
			return 0, err
		}
		frame := binary.LittleEndian.AppendUint32(out.AvailableBuffer(), uint32(len(data)))
		_, _ = out.Write(binary.LittleEndian.AppendUint32(frame, chunks.Checksum(data)))
		_, err = out.Write(data)
	}
	return s.Size(), out.Flush()
}

// A Record is one that has been read.
type Record struct {
	Parent      int64
	Description []byte
	Sum         string
	Size        int64
	Charge      func(bytes int64) error // for decoding it; may be nil

	file      io.ReaderAt // that has the blobs, if they have not been read
	blobsAt   int64
	blobsSize int64
	mu        sync.Mutex
	chunks    map[int64]*chunks.Chunk
	claimed   map[int64]bool
	spare     int64 // how many more bytes its description may make of small differences
}

// IsOnDemand reports whether the blobs are read only when they are needed.
func (r *Record) IsOnDemand() bool { return r.file != nil }

// Limits bound a record from a source that is not trusted.
type Limits struct {
	Description, Blobs int64
	Charge             func(bytes int64) error // is told of the memory that reading takes; may be nil
}

func (l Limits) hold(bytes int64) error {
	if l.Charge == nil {
		return nil
	}
	return l.Charge(bytes)
}

// readGrowing reads so many bytes. It allocates in steps, as the length may be a lie.
func readGrowing(source io.Reader, length int64, limits Limits) (data []byte, err error) {
	for int64(len(data)) < length {
		size := min(length, max(1<<20, 8*int64(len(data))))
		if err := limits.hold(size); err != nil {
			return nil, err
		}
		longer := make([]byte, size)
		if _, err := io.ReadFull(source, longer[copy(longer, data):]); err != nil {
			return nil, truncated(err)
		}
		data = longer
	}
	return data, nil
}

func readDescription(source io.Reader, limits Limits) (*Record, error) {
	header := make([]byte, headerLength)
	if _, err := io.ReadFull(source, header); err != nil {
		return nil, truncated(err)
	}
	r := &Record{Sum: string(header[sizesLength:]), chunks: map[int64]*chunks.Chunk{}}
	r.Parent = int64(binary.LittleEndian.Uint64(header))
	length := int64(binary.LittleEndian.Uint64(header[8:]))
	r.blobsSize = int64(binary.LittleEndian.Uint64(header[16:]))
	if min(r.Parent, length, r.blobsSize) < 0 {
		return nil, ErrDamaged
	}
	if length > limits.Description || r.blobsSize > limits.Blobs {
		return nil, fmt.Errorf("it is damaged, or larger than the %d bytes that the limits allow", limits.Description+limits.Blobs)
	}
	description, err := readGrowing(source, length, limits)
	if err != nil {
		return nil, err
	}
	r.Description = description
	r.Charge = limits.Charge
	r.spare = limits.Blobs
	r.Size = headerLength + length + r.blobsSize
	if string(sum(header[:sizesLength], r.Description)) != r.Sum {
		return nil, ErrDamaged
	}
	return r, nil
}

func truncated(err error) error {
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return ErrDamaged
	}
	return err
}

// Read reads a whole record, and gives its blobs to the cache.
func Read(source io.Reader, limits Limits, cache *chunks.Cache) (*Record, error) {
	r, err := readDescription(source, limits)
	if err != nil {
		return nil, err
	}
	frame := make([]byte, blobHeader)
	for offset := int64(blobHeader); offset-blobHeader < r.blobsSize; offset += blobHeader {
		if _, err := io.ReadFull(source, frame); err != nil {
			return nil, truncated(err)
		}
		length := int64(binary.LittleEndian.Uint32(frame))
		const leastOnAverage = 16 // with its frame; or the table of blobs could take far more memory than their bytes
		if length == 0 || length > chunks.Size || offset+length > r.blobsSize || int64(len(r.chunks)) > limits.Description/leastOnAverage {
			return nil, ErrDamaged
		}
		const perBlob = 200
		if err := limits.hold(perBlob); err != nil {
			return nil, err
		}
		data := make([]byte, length)
		if _, err := io.ReadFull(source, data); err != nil {
			return nil, truncated(err)
		}
		if chunks.Checksum(data) != binary.LittleEndian.Uint32(frame[4:]) {
			return nil, ErrDamaged
		}
		if r.chunks[offset], err = cache.Adopt(data); err != nil {
			return nil, err
		}
		offset += length
	}
	return r, nil
}

// Open reads the description of the record that a file has at offset, and that ends by end.
// The file must stay as it is there for as long as the record's chunks are in use.
func Open(file io.ReaderAt, offset, end int64) (*Record, error) {
	size := end - offset
	source := bufio.NewReaderSize(io.NewSectionReader(file, offset, size), int(max(16, min(size, 4096))))
	r, err := readDescription(source, Limits{Description: size, Blobs: size})
	if err == nil && r.Size > size {
		err = ErrDamaged
	}
	if err != nil {
		return nil, err
	}
	r.file = file
	r.spare = math.MaxInt64
	r.blobsAt = offset + r.Size - r.blobsSize
	return r, nil
}

// Chunk returns a blob, or nil if there is none such. One number always gives the same chunk.
func (r *Record) Chunk(number int64, length int) *chunks.Chunk {
	r.mu.Lock()
	defer r.mu.Unlock()
	chunk := r.chunks[number]
	if chunk == nil && r.file != nil && length > 0 && length <= chunks.Size && number >= blobHeader && number <= r.blobsSize-int64(length) {
		chunk = chunks.Saved(r.file, r.blobsAt+number, length)
		r.chunks[number] = chunk
	}
	if chunk.Len() != length {
		return nil
	}
	return chunk
}

// Claim reports whether a blob has not been claimed before.
func (r *Record) Claim(number int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.claimed == nil {
		r.claimed = map[int64]bool{}
	}
	isFirst := !r.claimed[number]
	r.claimed[number] = true
	return isFirst
}

// Spend counts bytes that are made from the description, and reports whether the limits allow them.
func (r *Record) Spend(size int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spare -= size
	return r.spare >= 0
}

// SumAt returns the Sum of the record that a file has at offset, unchecked.
func SumAt(file io.ReaderAt, offset int64) (string, error) {
	sum := make([]byte, sha256.Size)
	_, err := io.ReadFull(io.NewSectionReader(file, offset+sizesLength, sha256.Size), sum)
	return string(sum), truncated(err)
}
