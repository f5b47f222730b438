package archive

import (
	"bufio"
	stdbzip2 "compress/bzip2"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/bits"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/vsh/vsh/builtins/archive/internal/bzip2"
	"github.com/vsh/vsh/proc"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

// A format is a way to compress a stream. Its readers and writers reserve the memory that they take.
type format struct {
	name, suffix, magic string
	tarSuffixes         string // short for .tar and the suffix
	level               int    // by default
	reader              func(m *proc.Meter, r *bufio.Reader) (io.Reader, error)
	writer              func(m *proc.Meter, w io.Writer, level int) (io.WriteCloser, error)
}

func formats() []format {
	return []format{
		{"gzip", ".gz", gzipMagic, ".tgz .taz", 6, readGzip, writeGzip},
		{"bzip2", ".bz2", "BZh", ".tbz .tbz2 .tz2", 9, readBzip2, writeBzip2},
		{"xz", ".xz", "\xfd7zXZ\x00", ".txz", 6, readXz, writeXz},
		{"zstd", ".zst", "\x28\xb5\x2f\xfd", ".tzst", 3, readZstd, writeZstd},
		{"lzma", ".lzma", "\x5d\x00\x00", ".tlz", 6, readLzma, writeLzma},
	}
}

func findFormat(match func(format) bool) (format, bool) {
	for _, f := range formats() {
		if match(f) {
			return f, true
		}
	}
	return format{}, false
}

func formatNamed(name string) format {
	f, _ := findFormat(func(f format) bool { return f.name == name })
	return f
}

// starts reports whether a stream is of the format.
func (f format) starts(r *bufio.Reader) bool {
	head, _ := r.Peek(len(f.magic))
	skippable := f.name == "zstd" && len(head) == 4 && head[0]>>4 == 5 && string(head[1:]) == "\x2a\x4d\x18"
	return string(head) == f.magic || skippable
}

// plainName returns a compressed file's name without the suffix, or "" if it has none.
func (f format) plainName(name string) string {
	if suffix := path.Ext(name); suffix != "" && slices.Contains(strings.Fields(f.tarSuffixes), suffix) {
		return strings.TrimSuffix(name, suffix) + ".tar"
	}
	suffixes := []string{f.suffix}
	if f.name == "gzip" { // it knows these whatever -S says
		suffixes = append(suffixes, ".gz", ".z", "-gz", "-z", "_z")
	}
	for _, suffix := range suffixes {
		if n := len(name) - len(suffix); n > 0 && name[n-1] != '/' && strings.EqualFold(name[n:], suffix) {
			return name[:n]
		}
	}
	return ""
}

var (
	errFormat   = errors.New("not of the format")
	errChecksum = errors.New("wrong checksum")
	errTrailing = errors.New("trailing garbage")
)

func readBzip2(m *proc.Meter, r *bufio.Reader) (io.Reader, error) {
	m.Reserve(4 << 20)
	return stdbzip2.NewReader(r), nil
}

func writeBzip2(m *proc.Meter, w io.Writer, level int) (io.WriteCloser, error) {
	m.Reserve(512 << 10)
	return bzip2.NewWriter(m, w, min(max(level, 1), 9)), nil
}

// usualWindow is the most that xz and zstd ask for at their usual levels. A stream may ask for more only at its start.
const usualWindow = 8 << 20

func readXz(m *proc.Meter, r *bufio.Reader) (io.Reader, error) {
	const streamHeader, lzma2 = 12, "\x21\x01"
	window := int64(usualWindow)
	if head, _ := r.Peek(streamHeader + 32); len(head) > streamHeader+2 {
		filter := head[streamHeader+2:]
		for range bits.OnesCount8(head[streamHeader+1] >> 6) { // the sizes that the block's header may have
			_, n := binary.Uvarint(filter)
			filter = filter[max(n, 0):]
		}
		if len(filter) > 2 && string(filter[:2]) == lzma2 {
			size, _ := lzma.DecodeDictCap(filter[2])
			window = max(window, min(size, math.MaxInt32/2))
		}
	}
	m.Reserve(int(window) + 1<<20)
	return xz.ReaderConfig{DictCap: int(window)}.NewReader(&countingReader{Reader: r, meter: m})
}

func writeXz(m *proc.Meter, w io.Writer, level int) (io.WriteCloser, error) {
	window := 256 << 10 << (min(level, 9) / 2)
	m.Reserve(6*window + 8<<20)
	return xz.WriterConfig{DictCap: window}.NewWriter(w)
}

func readLzma(m *proc.Meter, r *bufio.Reader) (io.Reader, error) {
	head, err := r.Peek(5)
	if err != nil {
		return nil, err
	}
	window := max(usualWindow, int(min(binary.LittleEndian.Uint32(head[1:]), math.MaxInt32/2)))
	m.Reserve(window + 1<<20)
	return lzma.ReaderConfig{DictCap: window}.NewReader(r)
}

func writeLzma(m *proc.Meter, w io.Writer, level int) (io.WriteCloser, error) {
	window := 256 << 10 << (min(level, 9) / 2)
	m.Reserve(6*window + 8<<20)
	return lzma.WriterConfig{DictCap: window}.NewWriter(w)
}

func readZstd(m *proc.Meter, r *bufio.Reader) (io.Reader, error) {
	var header zstd.Header
	head, _ := r.Peek(zstd.HeaderMaxSize)
	if _ = header.Decode(head); header.SingleSegment { // the decoder tells of a bad one
		header.WindowSize = header.FrameContentSize
	}
	window := min(max(header.WindowSize, usualWindow), 128<<20)
	m.Reserve(int(window) + 4<<20)
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(window), zstd.WithDecoderMaxMemory(window))
}

func writeZstd(m *proc.Meter, w io.Writer, level int) (io.WriteCloser, error) {
	m.Reserve(12 << 20)
	return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true), zstd.WithWindowSize(2<<20), zstd.WithZeroFrames(true),
		zstd.WithEncoderLevel(min(zstd.EncoderLevelFromZstd(level), zstd.SpeedBetterCompression)))
}
