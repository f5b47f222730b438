package archive

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/vsh/vsh/builtins/archive/internal/deflate"
	"github.com/vsh/vsh/proc"
)

const gzipMagic = "\x1f\x8b"

// The flags of a gzip header (RFC 1952).
const (
	hasHeaderCRC = 2 << iota
	hasExtra
	hasName
	hasComment
)

// A gzipHeader says what a file was called, and when it had last changed.
type gzipHeader struct {
	name  string
	mtime uint32
}

// overhead returns the bytes of the header and trailer, which gzip leaves out of its ratios.
func (h gzipHeader) overhead() int64 { return int64(18 + len(h.name) + min(1, len(h.name))) }

type gzipWriter struct {
	out       io.Writer
	body      *deflate.Writer
	crc, size uint32
}

func writeGzip(m *proc.Meter, w io.Writer, level int) (io.WriteCloser, error) {
	return gzipHeader{}.writer(m, w, level)
}

func (h gzipHeader) writer(m *proc.Meter, w io.Writer, level int) (io.WriteCloser, error) {
	const unix = 3
	head := append(binary.LittleEndian.AppendUint32([]byte(gzipMagic+"\x08\x00"), h.mtime), [10]byte{1: 4, 9: 2}[level], unix)
	if h.name != "" {
		head[3] = hasName
		head = append(head, h.name+"\x00"...)
	}
	m.Reserve(deflate.Size)
	_, err := w.Write(head)
	return &gzipWriter{out: w, body: deflate.NewWriter(m, w, level)}, err
}

func (w *gzipWriter) Write(b []byte) (int, error) {
	w.crc, w.size = crc32.Update(w.crc, crc32.IEEETable, b), w.size+uint32(len(b))
	return w.body.Write(b)
}

func (w *gzipWriter) Close() error {
	if err := w.body.Close(); err != nil {
		return err
	}
	_, err := w.out.Write(binary.LittleEndian.AppendUint64(nil, uint64(w.size)<<32|uint64(w.crc)))
	return err
}

// A gzipReader reads members one after another. Unlike the libraries' it tells what follows them from a fault in them.
type gzipReader struct {
	gzipHeader // of the first
	in         *bufio.Reader
	body       io.Reader
	crc, size  uint32
}

func readGzip(m *proc.Meter, in *bufio.Reader) (_ io.Reader, err error) {
	m.Reserve(128 << 10)
	r := &gzipReader{in: in, body: flate.NewReader(in)}
	r.gzipHeader, err = readGzipHeader(in)
	return r, err
}

func readGzipHeader(in *bufio.Reader) (h gzipHeader, err error) {
	next := func(n int) []byte {
		b := make([]byte, n)
		if _, readErr := io.ReadFull(in, b); readErr != nil {
			err = io.ErrUnexpectedEOF
		}
		return b
	}
	text := func() string {
		b, readErr := in.ReadSlice(0)
		if readErr != nil {
			err = io.ErrUnexpectedEOF
		}
		return strings.TrimSuffix(string(b), "\x00")
	}
	fixed := next(10)
	flags := fixed[3]
	if h.mtime = binary.LittleEndian.Uint32(fixed[4:]); err == nil && (fixed[2] != 8 || flags >= 2*hasComment) {
		return h, errFormat
	}
	if flags&hasExtra != 0 {
		next(int(binary.LittleEndian.Uint16(next(2))))
	}
	if flags&hasName != 0 {
		h.name = text()
	}
	if flags&hasComment != 0 {
		text()
	}
	next(int(flags & hasHeaderCRC))
	return h, err
}

func (r *gzipReader) Read(b []byte) (int, error) {
	if r.body == nil {
		return 0, io.EOF
	}
	n, err := r.body.Read(b)
	if r.crc, r.size = crc32.Update(r.crc, crc32.IEEETable, b[:n]), r.size+uint32(n); err == io.EOF {
		if err = r.nextMember(); err != nil {
			r.body = nil
		}
	}
	return n, err
}

func (r *gzipReader) nextMember() error {
	var trailer [8]byte
	if _, err := io.ReadFull(r.in, trailer[:]); err != nil {
		return io.ErrUnexpectedEOF
	} else if binary.LittleEndian.Uint64(trailer[:]) != uint64(r.size)<<32|uint64(r.crc) {
		return errChecksum
	}
	for head, _ := r.in.Peek(2); string(head) != gzipMagic; {
		if c, err := r.in.ReadByte(); err != nil {
			return err
		} else if c != 0 {
			return errTrailing
		}
	}
	r.crc, r.size = 0, 0
	_, err := readGzipHeader(r.in)
	return cmp.Or(err, r.body.(flate.Resetter).Reset(r.in, nil))
}
