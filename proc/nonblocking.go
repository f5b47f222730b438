package proc

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/vsh/vsh/internal/kernel/loopback"
	"github.com/vsh/vsh/internal/kernel/sched"
)

// A command that waits for several things at once, such as a module with threads, tries each
// without blocking, and otherwise waits in WaitUntil.

// Readiness says which of TryRead and TryWrite would not give EAGAIN, and why.
type Readiness = loopback.Readiness

// WaitUntil waits for ready to report true, and reports false if the timeout came first. It asks again
// after a signal, the end of a process, the release of a lock, and a change in any file whose Readiness it has asked for.
func (p *Proc) WaitUntil(timeout time.Duration, ready func() bool) bool {
	p.Stdout.Flush()
	return p.waitUntil(timeout, ready)
}

func (p *Proc) waitUntil(timeout time.Duration, ready func() bool) bool {
	m := p.machine
	p.thread.settled = true
	for timer := p.newTimer(timeout); ; {
		p.check()
		m.mu.Lock()
		m.exits.Join(p.thread.Task)
		m.mu.Unlock()
		if ready() {
			return true
		}
		left := timer.left()
		if left <= 0 {
			return false
		}
		p.thread.Park(left)
	}
}

// Readiness describes the file, and has the process woken when that may have changed.
func (f *File) Readiness() Readiness {
	d := f.description()
	if d == nil {
		return Readiness{Failed: true}
	}
	switch stream := d.stream.(type) {
	case socketStream:
		return stream.socket.Readiness(f.p.thread.Task)
	case *pipeEnd:
		return stream.readiness(f.p.thread.Task)
	case *hostInput:
		return Readiness{Readable: stream.isReady(f.p)}
	case diskFile:
		return Readiness{Readable: true, Writable: true}
	}
	return Readiness{Writable: true}
}

func (e *pipeEnd) readiness(waiter *sched.Task) Readiness {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.changed.Join(waiter)
	return Readiness{
		Readable: e.reads && e.head < len(e.data),
		Writable: e.writes && e.room() >= atomicWrite,
		HungUp:   e.reads && e.writers == 0,
		Failed:   e.writes && e.readers == 0,
	}
}

func (pi *pipe) room() int { return pi.limit - (len(pi.data) - pi.head) }

// isReady starts to read the embedder's input if nothing of it is at hand. In deterministic mode it
// is always ready, so that when it arrives decides nothing.
func (in *hostInput) isReady(p *Proc) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	source := in.source
	if len(in.unread) > 0 || in.ended || neverBlocks(source) || p.machine.Sched.Deterministic() {
		return true
	}
	in.changed.Join(p.thread.Task)
	if in.reading == nil {
		in.reading = sched.Outside(func() { in.fetch(source) })
	}
	return false
}

// TryRead is Read that gives EAGAIN in place of waiting.
func (f *File) TryRead(b []byte) (int, error) {
	if d := f.description(); d != nil {
		if in, ok := d.stream.(*hostInput); ok {
			if !in.isReady(f.p) {
				return 0, syscall.EAGAIN
			}
			return f.Read(b)
		}
	}
	n, err := f.ReadWithin(b, 0)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return 0, syscall.EAGAIN
	}
	return n, err
}

// TryWrite is Write that takes only as much as there is room for, and gives EAGAIN for none.
func (f *File) TryWrite(b []byte) (int, error) {
	d := f.description()
	if d == nil {
		return 0, syscall.EBADF
	}
	switch stream := d.stream.(type) {
	case socketStream:
		f.p.meter.Scan(len(b))
		n, err := stream.socket.Send(b, nil)
		if err == syscall.EPIPE {
			f.p.raise(SIGPIPE)
		}
		return n, err
	case *pipeEnd:
		stream.mu.Lock()
		room := stream.room()
		waits := stream.writes && stream.readers > 0
		stream.mu.Unlock()
		if waits && room < min(len(b), atomicWrite) {
			return 0, syscall.EAGAIN
		}
		if waits {
			b = b[:min(len(b), room)]
		}
	}
	return f.Write(b)
}

// Buffered returns how many bytes can be read without waiting.
func (f *File) Buffered() int {
	d := f.description()
	if d == nil {
		return 0
	}
	switch stream := d.stream.(type) {
	case socketStream:
		return stream.socket.Unread()
	case *pipeEnd:
		stream.mu.Lock()
		defer stream.mu.Unlock()
		return len(stream.data) - stream.head
	case *hostInput:
		stream.mu.Lock()
		defer stream.mu.Unlock()
		return len(stream.unread)
	case diskFile:
		info, err := stream.Stat()
		offset, _ := stream.Seek(0, io.SeekCurrent) // asking for the offset cannot fail
		if err == nil {
			return int(max(info.Size()-offset, 0))
		}
	}
	return 0
}

// Flag returns how the file is open, as os.O_RDONLY, O_WRONLY or O_RDWR, with O_APPEND if it appends.
func (f *File) Flag() int {
	d := f.description()
	if d == nil {
		return os.O_RDONLY
	}
	switch stream := d.stream.(type) {
	case diskFile:
		return stream.Flag() & (os.O_WRONLY | os.O_RDWR | os.O_APPEND)
	case socketStream:
		return os.O_RDWR
	case *hostInput:
		return os.O_RDONLY
	case *pipeEnd:
		if stream.reads && stream.writes {
			return os.O_RDWR
		}
		if stream.reads {
			return os.O_RDONLY
		}
	}
	return os.O_WRONLY
}
