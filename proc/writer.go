package proc

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"
)

const bufferSize = 64 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// A Writer buffers output to a file. A write that fails ends the command with a message,
// so its methods return no error worth checking.
type Writer struct {
	file   File
	buffer []byte
}

// NewWriter returns a writer on f. The caller flushes it, or closes it to be done with both.
func (p *Proc) NewWriter(f *File) *Writer { return &Writer{file: *f} }

// Flush writes out what is buffered. Standard output is flushed whenever the command waits,
// writes to standard error, starts a child or ends.
func (w *Writer) Flush() {
	if data := w.buffer; len(data) > 0 {
		w.buffer = data[:0]
		w.send(data)
	}
}

func (w *Writer) send(data []byte) {
	if _, err := w.file.write(data); err != nil {
		// This is Fatalf, but for taking its turn with shared streams, which the caller may have.
		p := w.file.p
		_, _ = p.stderr.write([]byte(p.Name() + ": write error: " + Reason(err) + "\n"))
		p.Status = p.FailStatus
		panic(Exit(p.FailStatus))
	}
}

// Close flushes the writer and gives back its buffer. The file stays open.
func (w *Writer) Close() error {
	w.Flush()
	w.release()
	return nil
}

func (w *Writer) release() {
	if w.buffer != nil {
		buffers.Put((*[bufferSize]byte)(w.buffer[:bufferSize]))
		w.file.p.meter.Release(bufferSize)
		w.buffer = nil
	}
}

// Put writes b.
func (w *Writer) Put(b []byte) {
	if len(b) > cap(w.buffer)-len(w.buffer) {
		if w.Flush(); len(b) >= bufferSize/2 {
			w.send(b)
			return
		}
		w.allocate()
	}
	w.buffer = append(w.buffer, b...)
}

func (w *Writer) allocate() {
	if w.buffer == nil {
		w.file.p.meter.Reserve(bufferSize)
		w.buffer = buffers.Get().(*[bufferSize]byte)[:0]
	}
}

// Write is Put as an io.Writer. On the standard output of an embedder's command it is what Go
// code expects instead: it is not buffered, it returns errors, and any goroutine may call it.
func (w *Writer) Write(b []byte) (int, error) {
	if w.file.isShared() {
		return w.file.p.shared(func() (int, error) {
			w.Flush()
			return w.file.write(b)
		})
	}
	w.Put(b)
	return len(b), nil
}

// Print writes the strings.
func (w *Writer) Print(texts ...string) {
	if !w.file.isShared() {
		w.print(texts)
		return
	}
	_, _ = w.file.p.shared(func() (int, error) { // a goroutine that must know of a failure uses Write
		w.print(texts)
		return 0, nil
	})
}

func (w *Writer) print(texts []string) {
	for _, s := range texts {
		w.Put(unsafe.Slice(unsafe.StringData(s), len(s))) // it is only read
	}
}

// Println writes the strings and a newline.
func (w *Writer) Println(texts ...string) {
	if w.file.isShared() {
		w.Print(strings.Join(texts, ""), "\n")
		return
	}
	w.print(texts)
	w.Byte('\n')
}

// Printf writes as fmt.Printf does.
func (w *Writer) Printf(format string, args ...any) {
	if w.file.isShared() {
		w.Print(fmt.Sprintf(format, args...))
		return
	}
	_, _ = fmt.Fprintf(w, format, args...)
}

// Byte writes one byte.
func (w *Writer) Byte(c byte) {
	if len(w.buffer) == cap(w.buffer) {
		w.Flush()
		w.allocate()
	}
	w.buffer = append(w.buffer, c)
}

// Rune writes one character.
func (w *Writer) Rune(r rune) {
	var encoded [utf8.UTFMax]byte
	for _, c := range utf8.AppendRune(encoded[:0], r) {
		w.Byte(c)
	}
}

// Repeat writes c n times; n may be negative.
func (w *Writer) Repeat(c byte, n int) {
	for range n {
		w.Byte(c)
	}
}

// Int writes n in decimal, after the spaces that bring it to width.
func (w *Writer) Int(n int64, width int) {
	const spaces = "                "
	var room [20]byte
	digits := strconv.AppendInt(room[:0], n, 10)
	if pad := max(width-len(digits), 0); pad <= len(spaces) && cap(w.buffer)-len(w.buffer) >= pad+len(digits) {
		w.buffer = append(append(w.buffer, spaces[:pad]...), digits...)
		return
	}
	w.Repeat(' ', width-len(digits))
	for _, c := range digits {
		w.Byte(c)
	}
}
