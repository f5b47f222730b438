package proc

import (
	"io"
	"io/fs"
	"math"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/vfs"
)

const (
	pipeSize = 128 << 10
	// atomicWrite is the longest write that others cannot split, as on Linux.
	atomicWrite = 4096
)

type pipe struct {
	pool *budget.Pool

	mu               sync.Mutex
	changed          sched.Queue
	data             []byte
	head, limit      int
	charged, lost    int
	readers, writers int
	opens            [2]int // how often a FIFO was opened to read, and to write
	forget           func() // takes a FIFO out of the machine's table
}

type pipeEnd struct {
	*pipe
	reads, writes bool
}

func (p *Proc) pipeEnd(pi *pipe, reads, writes bool) *File {
	if reads {
		pi.readers++
		pi.opens[0]++
	}
	if writes {
		pi.writers++
		pi.opens[1]++
	}
	return p.adopt(&description{stream: &pipeEnd{pi, reads, writes}})
}

// Pipe returns the ends of a new pipe.
func (p *Proc) Pipe() (r, w *File) {
	pi := &pipe{pool: p.machine.Pool, limit: pipeSize}
	return p.pipeEnd(pi, true, false), p.pipeEnd(pi, false, true)
}

// Text returns a pipe that holds text and has no writer, as a here-document is.
func (p *Proc) Text(text string) *File {
	if breach := p.machine.Pool.Take(int64(len(text))); breach != nil {
		panic(breach)
	}
	data := unsafe.Slice(unsafe.StringData(text), len(text)) // nothing can write to this pipe
	return p.pipeEnd(&pipe{pool: p.machine.Pool, data: data, charged: len(text)}, true, false)
}

// Capture runs command as the child, and returns all that it and its jobs write to standard output.
func (p *Proc) Capture(command Command) (output string, status int) {
	parent, pi := p.parent, &pipe{pool: p.machine.Pool, limit: math.MaxInt}
	r := parent.pipeEnd(pi, true, false)
	defer func() { _ = r.Close() }()
	parent.Give(p, 1, parent.pipeEnd(pi, false, true))
	status = p.Run(command)
	for pi.mu.Lock(); pi.writers > 0; pi.mu.Lock() {
		pi.wait(parent, Forever)
	}
	defer pi.mu.Unlock()
	if cap(pi.data) > 2*len(pi.data) {
		return string(pi.data), status
	}
	return unsafe.String(unsafe.SliceData(pi.data), len(pi.data)), status // the writers are gone
}

// wait is called with the lock held, and returns without it.
func (pi *pipe) wait(p *Proc, timeout time.Duration) {
	if p.killed.Load() != 0 {
		pi.mu.Unlock()
	} else {
		pi.changed.Wait(p.thread.Task, &pi.mu, timeout)
	}
	p.check()
}

func (e *pipeEnd) read(p *Proc, b []byte, delim int, timeout time.Duration) (int, error) {
	if !e.reads {
		return 0, syscall.EBADF
	}
	timer := p.newTimer(timeout)
	for e.mu.Lock(); e.head == len(e.data); e.mu.Lock() {
		switch left := timer.left(); {
		case e.writers == 0:
			e.mu.Unlock()
			return 0, io.EOF
		case len(p.stdout.buffer) > 0: // the writer may be waiting for our answer
			e.mu.Unlock()
			p.Stdout.Flush()
		case p.streamsAreWanted():
			e.mu.Unlock()
			return 0, errGaveWay
		case left <= 0:
			e.mu.Unlock()
			return 0, os.ErrDeadlineExceeded
		default:
			e.wait(p, left)
		}
	}
	defer e.mu.Unlock()
	n := copy(b, e.data[e.head:e.head+upTo(e.data[e.head:], len(b), delim)])
	if e.head += n; e.head == len(e.data) {
		e.data, e.head = e.data[:0], 0
	}
	if len(e.data)-e.head <= e.limit/2 {
		e.changed.WakeAll()
	}
	return n, nil
}

func (e *pipeEnd) write(p *Proc, b []byte) (n int, err error) {
	if !e.writes {
		return 0, syscall.EBADF
	}
	for n < len(b) {
		e.mu.Lock()
		if e.readers == 0 {
			// In bash the first stage of a pipeline has written a little before the last has even
			// started. Here the last may be done first, which must not turn into a SIGPIPE.
			e.lost += len(b)
			early := !p.thread.settled && e.lost <= atomicWrite
			if e.mu.Unlock(); early {
				return len(b), nil
			}
			return n, syscall.EPIPE
		}
		count := min(e.limit-(len(e.data)-e.head), len(b)-n)
		if count < min(len(b)-n, atomicWrite) {
			e.wait(p, Forever)
			continue
		}
		if breach := e.makeRoom(count); breach != nil {
			e.mu.Unlock()
			panic(breach)
		}
		e.data = append(e.data, b[n:n+count]...)
		n += count
		e.changed.WakeAll()
		e.mu.Unlock()
	}
	return n, nil
}

// Abandoned reports whether f writes to a pipe that nobody reads any more.
func (f *File) Abandoned() bool {
	if d := f.description(); d != nil {
		if e, ok := d.stream.(*pipeEnd); ok {
			e.mu.Lock()
			defer e.mu.Unlock()
			return e.readers == 0
		}
	}
	return false
}

func (pi *pipe) makeRoom(count int) *budget.Breach {
	if len(pi.data)+count <= cap(pi.data) {
		return nil
	}
	unread := pi.data[pi.head:]
	if need := len(unread) + count; need > cap(pi.data) {
		size := min(max(need, min(4*cap(pi.data), pipeSize), cap(pi.data)/2*3), pi.limit)
		if breach := pi.pool.Take(int64(size - pi.charged)); breach != nil {
			return breach
		}
		pi.data, pi.charged = make([]byte, 0, size), size
	}
	pi.data, pi.head = append(pi.data[:0], unread...), 0
	return nil
}

func (e *pipeEnd) stat(p *Proc) (*vfs.Info, error) {
	return vfs.StreamInfo(fs.ModeNamedPipe|0o600, 4, p.started), nil
}

func (e *pipeEnd) close() {
	e.mu.Lock()
	if e.reads {
		e.readers--
	}
	if e.writes {
		e.writers--
	}
	last := e.readers+e.writers == 0
	if last {
		e.pool.Give(int64(e.charged))
		e.data, e.head, e.charged = nil, 0, 0
	}
	e.changed.WakeAll()
	e.mu.Unlock()
	if last && e.forget != nil {
		e.forget()
	}
}

// openFIFO connects to the pipe behind a FIFO, and waits for its other end.
func (p *Proc) openFIFO(file *vfs.File, flag int) (*File, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	m := p.machine
	m.mu.Lock()
	pi := m.fifos[info.Ino]
	if pi == nil {
		pi = &pipe{pool: m.Pool, limit: pipeSize}
		pi.forget = func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			pi.mu.Lock()
			defer pi.mu.Unlock()
			if pi.readers+pi.writers == 0 && m.fifos[info.Ino] == pi {
				delete(m.fifos, info.Ino)
			}
		}
		if m.fifos == nil {
			m.fifos = map[uint64]*pipe{}
		}
		m.fifos[info.Ino] = pi
	}
	pi.mu.Lock()
	m.mu.Unlock()
	reads, writes := flag&os.O_WRONLY == 0, flag&(os.O_WRONLY|os.O_RDWR) != 0
	end, other := p.pipeEnd(pi, reads, writes), 0
	if reads {
		other = 1
	}
	pi.changed.WakeAll()
	for seen := pi.opens[other]; (pi.readers == 0 || pi.writers == 0) && pi.opens[other] == seen; pi.mu.Lock() {
		pi.wait(p, Forever)
	}
	pi.mu.Unlock()
	return end, nil
}
