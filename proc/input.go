package proc

import (
	"bytes"
	"io"
	"io/fs"
	"unsafe"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
)

// An Input reads a file through a buffer that is charged to the budget. The slices that it
// returns are good until its next call.
type Input struct {
	Name string // as it was given; "-" is standard input
	File *File
	Err  error // why reading stopped before the end

	source     io.Reader
	meter      *Meter
	buffer     []byte
	start, end int
	ended      bool
}

// NewInput returns an input on a reader, which may be a *File.
func (p *Proc) NewInput(r io.Reader, name string) *Input {
	file, _ := r.(*File)
	return &Input{Name: name, File: file, source: r, meter: p.Meter}
}

// Input opens an operand.
func (p *Proc) Input(name string) (*Input, error) {
	if name == "-" {
		return p.NewInput(p.Stdin, name), nil
	}
	file, err := p.Open(name)
	if err != nil {
		return nil, err
	}
	return p.NewInput(file, name), nil
}

// MustInput is Input for an operand without which the command cannot go on.
func (p *Proc) MustInput(name string) *Input {
	in, err := p.Input(name)
	if err != nil {
		p.Fatalf("%s: %v", quote.Name(name), err)
	}
	return in
}

// EachInput calls use for each operand, or for standard input if there is none. It warns of
// a file that cannot be read, and goes on.
func (p *Proc) EachInput(names []string, use func(*Input)) { p.EachInputAs("", "", names, use) }

// EachInputAs is EachInput with the command's own wording for a failure to open and to read,
// such as "cannot open %s for reading". An empty one is the plain name.
func (p *Proc) EachInputAs(cannotOpen, cannotRead string, names []string, use func(*Input)) {
	if len(names) == 0 {
		names = []string{"-"}
	}
	for _, name := range names {
		in, err := p.Input(name)
		wording := cannotOpen
		if err == nil {
			use(in)
			err, wording = in.Close(), cannotRead
		}
		if err != nil && wording != "" {
			p.Warnf(wording+": %v", quote.Always(name), err)
		} else if err != nil {
			p.Warnf("%s: %v", quote.Name(name), err)
		}
	}
}

// ReadFile returns the content of an operand. It stays charged until the process ends.
func (p *Proc) ReadFile(name string) (string, error) {
	in, err := p.Input(name)
	if err != nil {
		return "", err
	}
	text := in.Text()
	if err := in.Close(); err != nil {
		if _, named := err.(*fs.PathError); !named {
			err = &fs.PathError{Op: "read", Path: name, Err: err}
		}
		return "", err
	}
	return text, nil
}

// Close closes the file and returns Err. What was read ahead of a shared file is given back,
// so that the next command goes on from there.
func (in *Input) Close() error {
	if in.File != nil {
		if in.start < in.end && in.File.d == nil {
			_, _ = in.File.Seek(int64(in.start-in.end), io.SeekCurrent) // a pipe cannot
		}
		_ = in.File.Close()
	}
	in.release()
	in.ended = true
	return in.Err
}

func (in *Input) release() {
	if in.meter.Release(len(in.buffer)); len(in.buffer) == bufferSize {
		buffers.Put((*[bufferSize]byte)(in.buffer))
	}
	in.buffer, in.start, in.end = nil, 0, 0
}

func (in *Input) resize(size int) {
	in.meter.Reserve(size)
	var buffer []byte
	if size == bufferSize {
		buffer = buffers.Get().(*[bufferSize]byte)[:]
	} else {
		buffer = make([]byte, size)
	}
	n := copy(buffer, in.buffer[in.start:in.end])
	in.release()
	in.buffer, in.end = buffer, n
}

// fill reads more, and reports whether there was any.
func (in *Input) fill() bool {
	for !in.ended {
		if in.start == in.end || in.start > 0 && in.end == len(in.buffer) {
			in.start, in.end = 0, copy(in.buffer, in.buffer[in.start:in.end])
		}
		if in.end == len(in.buffer) {
			in.resize(max(bufferSize, len(in.buffer)+min(len(in.buffer), len(in.buffer)/4+8<<20)))
		}
		n, err := in.source.Read(in.buffer[in.end:])
		if in.end, in.ended = in.end+n, err != nil; err != io.EOF {
			in.Err = err
		}
		if in.meter.Scan(n); n > 0 {
			return true
		}
	}
	return false
}

func (in *Input) take(n int) []byte {
	in.start += n
	return in.buffer[in.start-n : in.start : in.start]
}

// Peek returns what is buffered, without taking it, after reading until that is n bytes or all.
func (in *Input) Peek(n int) []byte {
	for in.end-in.start < n && in.fill() {
	}
	return in.buffer[in.start:in.end]
}

// Take returns the next n bytes, or fewer at the end.
func (in *Input) Take(n int) []byte { return in.take(min(n, len(in.Peek(n)))) }

// Unread gives back the last n bytes that the previous call returned.
func (in *Input) Unread(n int) { in.start -= n }

// Resume lets reading go on after the end, for a file that may have grown.
func (in *Input) Resume() { in.ended = in.Err != nil }

// Chunk returns whatever comes next; it is empty at the end.
func (in *Input) Chunk() []byte { return in.take(len(in.Peek(1))) }

// AtEnd reports whether nothing is left.
func (in *Input) AtEnd() bool { return len(in.Peek(1)) == 0 }

// RawLine returns the next line with its delimiter, which the last may lack; it is empty at the end.
func (in *Input) RawLine(delim byte) []byte {
	in.meter.Tick()
	for seen := 0; ; {
		if i := bytes.IndexByte(in.buffer[in.start+seen:in.end], delim); i >= 0 {
			return in.take(seen + i + 1)
		}
		if seen = in.end - in.start; !in.fill() {
			return in.take(seen)
		}
	}
}

// Line returns the next line without its delimiter.
func (in *Input) Line(delim byte) (line []byte, ok bool) {
	line = in.RawLine(delim)
	if n := len(line); n > 0 && line[n-1] == delim {
		return line[:n-1], true
	}
	return line, len(line) > 0
}

// Lines ranges over the lines, without their delimiters.
func (in *Input) Lines(delim byte) func(yield func([]byte) bool) {
	return func(yield func([]byte) bool) {
		for line, ok := in.Line(delim); ok && yield(line); line, ok = in.Line(delim) {
		}
	}
}

// Block returns as many whole lines as are at hand; it is empty at the end.
func (in *Input) Block(delim byte) []byte {
	for seen := 0; ; {
		if fresh := in.buffer[in.start+seen : in.end]; bytes.IndexByte(fresh, delim) >= 0 {
			return in.take(seen + bytes.LastIndexByte(fresh, delim) + 1)
		}
		if seen = in.end - in.start; !in.fill() {
			return in.take(seen)
		}
	}
}

// All returns the rest. The caller owns it, and it stays charged by its capacity.
func (in *Input) All() []byte {
	if in.File != nil {
		if info, err := in.File.Stat(); err == nil && info.IsRegular() && info.Size() > int64(max(len(in.buffer), bufferSize)) {
			in.resize(budget.Times(int(info.Size()), 1) + 1)
		}
	}
	for in.fill() {
	}
	data := in.take(in.end - in.start)
	if len(in.buffer) <= bufferSize {
		in.meter.Reserve(len(data))
		return append(make([]byte, 0, len(data)), data...)
	}
	in.buffer, in.start, in.end = nil, 0, 0
	return data
}

// Text is All as a string.
func (in *Input) Text() string {
	data := in.All()
	return unsafe.String(unsafe.SliceData(data), len(data)) // nothing else refers to data
}

func (in *Input) Read(b []byte) (int, error) {
	if !in.AtEnd() {
		return copy(b, in.take(min(len(b), in.end-in.start))), nil
	}
	if in.Err != nil {
		return 0, in.Err
	}
	return 0, io.EOF
}

// ReadByte lets decompressors read no further than they need.
func (in *Input) ReadByte() (byte, error) {
	if in.start == in.end && !in.fill() {
		_, err := in.Read(nil)
		return 0, err
	}
	in.start++
	return in.buffer[in.start-1], nil
}

// CopyTo writes the rest to w.
func (in *Input) CopyTo(w *Writer) {
	for chunk := in.Chunk(); len(chunk) > 0; chunk = in.Chunk() {
		w.Put(chunk)
	}
}
