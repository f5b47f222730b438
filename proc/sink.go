package proc

import (
	"io"
	"io/fs"
	"sync"
	"syscall"
	"time"

	"github.com/vsh/vsh/vfs"
)

// SetInput opens fd on a reader, which may block. A nil one is empty.
func (p *Proc) SetInput(fd int, r io.Reader) {
	p.setDescriptor(fd, &description{stream: newHostInput(r)})
}

// SetOutput opens fd on a writer, which is closed with the last descriptor for it.
func (p *Proc) SetOutput(fd int, w io.WriteCloser) {
	p.setDescriptor(fd, &description{stream: &sink{w: w}})
}

type sink struct {
	mu sync.Mutex
	w  io.WriteCloser
}

func (*sink) read(*Proc, []byte, int, time.Duration) (int, error) { return 0, syscall.EBADF }
func (s *sink) close()                                            { _ = s.w.Close() }

func (s *sink) write(_ *Proc, b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n, err := s.w.Write(b); err != nil {
		return n, syscall.EPIPE
	}
	return len(b), nil
}

func (*sink) stat(p *Proc) (*vfs.Info, error) {
	return vfs.StreamInfo(fs.ModeNamedPipe|0o600, 2, p.started), nil
}

// bindOutputToRun makes the standard output and error of the shell's process discard what jobs
// write to them after the current run.
func (p *Proc) bindOutputToRun() {
	c := &p.machine.console
	c.mu.Lock()
	run := c.runs
	c.mu.Unlock()
	p.setDescriptor(1, &description{stream: runOutput{consoleOutput{c, 0}, run}})
	p.setDescriptor(2, &description{stream: runOutput{consoleOutput{c, 1}, run}})
}

type runOutput struct {
	consoleOutput
	run int
}

func (o runOutput) write(_ *Proc, b []byte) (int, error) {
	o.console.mu.Lock()
	defer o.console.mu.Unlock()
	if o.console.runs == o.run {
		if n, err := o.console.writers[o.index].Write(b); err != nil {
			return n, syscall.EPIPE
		}
	}
	return len(b), nil
}

// KillJob ends a background process with all that it started. Any goroutine may call it.
func (p *Proc) KillJob() {
	m := p.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	m.killAll(func(other *Proc) bool { return other.job == p })
}
