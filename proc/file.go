package proc

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"github.com/vsh/vsh/vfs"
)

// A description is an open file. Descriptors that were duplicated share one, and its offset.
type description struct {
	refs atomic.Int32
	stream
	release   func() // drops its lock
	exclusive bool
}

// A stream is a file, a pipe's end or the shell's own input or output.
type stream interface {
	// read stops after delim, unless that is noDelimiter.
	read(p *Proc, b []byte, delim int, timeout time.Duration) (int, error)
	write(p *Proc, b []byte) (int, error)
	stat(p *Proc) (*vfs.Info, error)
	close()
}

const noDelimiter = -1

// upTo returns how much of data a read takes.
func upTo(data []byte, limit, delim int) int {
	n := min(len(data), limit)
	if delim != noDelimiter {
		if i := bytes.IndexByte(data[:n], byte(delim)); i >= 0 {
			return i + 1
		}
	}
	return n
}

func (d *description) hold() *description {
	if d != nil {
		d.refs.Add(1)
	}
	return d
}

func (d *description) drop() {
	if d != nil && d.refs.Add(-1) == 0 {
		if d.close(); d.release != nil {
			d.release()
		}
	}
}

// A File is one process's handle on an open file. It is closed when the process ends.
type File struct {
	p  *Proc
	d  *description // nil if it stands for the descriptor fd
	fd int
}

func (p *Proc) adopt(d *description) *File {
	f := &File{p: p, d: d.hold(), fd: -1}
	p.opened = append(p.opened, f)
	return f
}

func (f *File) description() *description {
	if f.d == nil {
		return f.p.descriptor(f.fd)
	}
	return f.d
}

// Open opens a file to read.
func (p *Proc) Open(name string) (*File, error) { return p.OpenFile(name, os.O_RDONLY, 0) }

// Create opens a file to write, emptying or making it.
func (p *Proc) Create(name string) (*File, error) {
	return p.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
}

// OpenFile opens a file with the flags of os.OpenFile. Unlike FS.Open it connects FIFOs and /dev/fd.
func (p *Proc) OpenFile(name string, flag int, perm fs.FileMode) (*File, error) {
	p.meter.Work(stepsToOpen(flag))
	p.thread.Yield(0) // races are about files, so a seed may change the order here
	if len(p.opened) >= p.machine.Files {
		return nil, &fs.PathError{Op: "open", Path: name, Err: syscall.EMFILE}
	}
	file, err := p.FS.Open(name, flag, perm)
	if err != nil {
		return nil, err
	}
	if fd, ok := file.Descriptor(); ok {
		d := p.descriptor(fd)
		if regular, ok := d.stream.(diskFile); ok && regular.Type().IsRegular() { // Linux opens it anew
			if again, err := p.FS.Open(regular.Path(), flag&^os.O_CREATE, 0); err == nil {
				d = &description{stream: diskFile{again}}
			}
		}
		return p.adopt(d), nil
	}
	if file.Type() == fs.ModeNamedPipe {
		return p.openFIFO(file, flag)
	}
	return p.adopt(&description{stream: diskFile{file}}), nil
}

func stepsToOpen(flag int) int {
	if flag&os.O_CREATE != 0 {
		return 40
	}
	return 10
}

// Close releases the handle. On a standard stream it does nothing.
func (f *File) Close() error {
	if f == nil || f.d == nil {
		return nil
	}
	f.d.drop()
	f.d = nil
	i := len(f.p.opened) - 1
	for f.p.opened[i] != f {
		i--
	}
	f.p.opened = slices.Delete(f.p.opened, i, i+1)
	return nil
}

func (f *File) Read(b []byte) (int, error) {
	if !f.isShared() {
		return f.read(b, noDelimiter, Forever)
	}
	for {
		n, err := f.p.shared(func() (int, error) { return f.read(b, noDelimiter, Forever) })
		if err != errGaveWay {
			return n, err
		}
		runtime.Gosched()
	}
}

// ReadUntil is Read that takes nothing past delim, so that the next reader finds the rest.
// It gives os.ErrDeadlineExceeded if nothing comes within the timeout.
func (f *File) ReadUntil(b []byte, delim byte, timeout time.Duration) (int, error) {
	return f.read(b, int(delim), timeout)
}

func (f *File) read(b []byte, delim int, timeout time.Duration) (int, error) {
	d := f.description()
	if d == nil {
		return 0, syscall.EBADF
	}
	n, err := d.read(f.p, b, delim, timeout)
	f.p.meter.Scan(n)
	return n, err
}

// Write writes all of b, or says why not. Writing to a closed pipe raises SIGPIPE.
func (f *File) Write(b []byte) (int, error) {
	if f.isShared() {
		return f.p.shared(func() (int, error) { return f.write(b) })
	}
	return f.write(b)
}

func (f *File) write(b []byte) (int, error) {
	p := f.p
	if f.fd == 2 {
		p.Stdout.Flush()
	}
	n, err := f.WriteNoSignal(b)
	if err == syscall.EPIPE {
		p.raise(SIGPIPE)
	}
	return n, err
}

// WriteNoSignal is Write that only returns EPIPE.
func (f *File) WriteNoSignal(b []byte) (int, error) {
	d := f.description()
	if d == nil {
		return 0, syscall.EBADF
	}
	f.p.meter.Scan(len(b))
	return d.write(f.p, b)
}

// WriteString is Write without a copy.
func (f *File) WriteString(s string) (int, error) {
	return f.Write(unsafe.Slice(unsafe.StringData(s), len(s))) // streams only read it
}

// Stat describes the file.
func (f *File) Stat() (*vfs.Info, error) {
	if d := f.description(); d != nil {
		return d.stat(f.p)
	}
	return nil, syscall.EBADF
}

// Disk returns the file in the filesystem that f is open on, or nil for a pipe or the like.
func (f *File) Disk() *vfs.File {
	if d := f.description(); d != nil {
		if file, ok := d.stream.(diskFile); ok {
			return file.File
		}
	}
	return nil
}

// Seek sets the offset. Pipes give ESPIPE.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	if file := f.Disk(); file != nil {
		return file.Seek(offset, whence)
	}
	return 0, syscall.ESPIPE
}

// Copy writes the rest of source to f.
func (f *File) Copy(source *File) error {
	in := f.p.NewInput(source, "")
	defer in.release()
	for chunk := in.Chunk(); len(chunk) > 0; chunk = in.Chunk() {
		if _, err := f.Write(chunk); err != nil {
			return err
		}
	}
	return in.Err
}

type diskFile struct{ *vfs.File }

func (f diskFile) read(_ *Proc, b []byte, delim int, _ time.Duration) (int, error) {
	n, err := f.Read(b)
	if keep := upTo(b, n, delim); keep < n {
		if f.Type().IsRegular() {
			_, err = f.Seek(int64(keep-n), io.SeekCurrent)
		}
		n = keep
	}
	return n, err
}

func (f diskFile) write(p *Proc, b []byte) (int, error) {
	if !p.limits.hasFileSize || !f.Type().IsRegular() {
		return f.Write(b)
	}
	whence := io.SeekCurrent
	if f.Flag()&os.O_APPEND != 0 {
		whence = io.SeekEnd
	}
	offset, err := f.Seek(0, whence)
	room := max(p.limits.fileSize-offset, 0)
	if err != nil || int64(len(b)) <= room {
		return f.Write(b)
	}
	n, _ := f.Write(b[:room])
	p.raise(sigXFSZ)
	return n, syscall.EFBIG
}

func (f diskFile) stat(*Proc) (*vfs.Info, error) { return f.Stat() }
func (f diskFile) close()                        { _ = f.Close() }
