package proc

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/vfs"
)

// The console joins the shell's standard output and error to the current run's writers.
// What jobs write between runs is kept, up to a limit, for the next run.
type console struct {
	mu       sync.Mutex
	writers  [2]io.Writer
	kept     [2][]byte
	dropped  [2]int
	limit    int
	input    *hostInput
	terminal Terminal
	runs     int // that have ended
}

func (c *console) attach(p *Proc, setup runSetup) {
	c.input = newHostInput(setup.Stdin)
	p.setDescriptor(0, &description{stream: c.input})
	p.setDescriptor(1, &description{stream: consoleOutput{c, 0}})
	p.setDescriptor(2, &description{stream: consoleOutput{c, 1}})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writers = [2]io.Writer{setup.Stdout, setup.Stderr}
	c.terminal = setup.Terminal
	for i, w := range c.writers {
		if c.dropped[i] > 0 {
			c.kept[i] = fmt.Appendf(c.kept[i], "\n[%d more bytes from background jobs were dropped]\n", c.dropped[i])
		}
		if len(c.kept[i]) > 0 {
			_, _ = w.Write(c.kept[i]) // a writer that fails will fail the run's own writes too
		}
		c.kept[i], c.dropped[i] = nil, 0
	}
}

func (c *console) detach() {
	c.input.detach()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writers, c.terminal = [2]io.Writer{}, nil
	c.runs++
}

func (c *console) write(index int, b []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := c.writers[index]; w != nil {
		if n, err := w.Write(b); err != nil {
			return n, syscall.EPIPE
		}
		return len(b), nil
	}
	fits := min(len(b), c.limit-len(c.kept[index]))
	c.kept[index] = append(c.kept[index], b[:fits]...)
	c.dropped[index] += len(b) - fits
	return len(b), nil
}

type consoleOutput struct {
	console *console
	index   int
}

func (consoleOutput) read(*Proc, []byte, int, time.Duration) (int, error) { return 0, syscall.EBADF }
func (o consoleOutput) write(_ *Proc, b []byte) (int, error)              { return o.console.write(o.index, b) }
func (consoleOutput) close()                                              {}

func (o consoleOutput) stat(p *Proc) (*vfs.Info, error) {
	return vfs.StreamInfo(fs.ModeNamedPipe|0o600, uint64(2+o.index), p.started), nil
}

// hostInput reads the embedder's reader, which may block for ever, on a goroutine of its own.
type hostInput struct {
	mu      sync.Mutex
	source  io.Reader
	buffer  []byte
	unread  []byte
	ended   bool
	failed  bool
	reading <-chan struct{} // closed when the read under way returns
	changed sched.Queue
}

func newHostInput(source io.Reader) *hostInput {
	return &hostInput{source: source, ended: source == nil}
}

func (in *hostInput) read(p *Proc, b []byte, delim int, timeout time.Duration) (int, error) {
	for timer := p.newTimer(timeout); ; p.check() {
		in.mu.Lock()
		n := copy(b, in.unread[:upTo(in.unread, len(b), delim)])
		ready, ended, failed, source := len(in.unread) > 0, in.ended, in.failed, in.source
		in.unread = in.unread[n:]
		inMemory := neverBlocks(source)
		if !ready && !ended && in.reading == nil && !inMemory {
			in.reading = sched.Outside(func() { in.fetch(source) })
		} else if !ready && !ended && inMemory {
			in.store(in.readSource(source))
		}
		reading := in.reading
		in.mu.Unlock()
		switch {
		case ready:
			return n, nil
		case failed:
			return 0, syscall.EIO
		case ended:
			return 0, io.EOF
		case inMemory:
		case p.streamsAreWanted():
			return 0, errGaveWay
		case timeout == Forever:
			p.Stdout.Flush()
			p.thread.Await(reading)
		case timer.left() <= -hostGrace:
			return 0, os.ErrDeadlineExceeded
		default:
			p.Sleep(time.Millisecond)
		}
	}
}

// hostGrace lets a read with a timeout of 0 see input that is already waiting on the host.
const hostGrace = 5 * time.Millisecond

func neverBlocks(r io.Reader) bool {
	switch r.(type) {
	case *strings.Reader, *bytes.Reader, *bytes.Buffer:
		return true
	}
	return false
}

func (in *hostInput) readSource(source io.Reader) (int, error) {
	if in.buffer == nil {
		in.buffer = make([]byte, bufferSize)
	}
	return source.Read(in.buffer)
}

func (in *hostInput) fetch(source io.Reader) {
	n, err := in.readSource(source)
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.store(n, err); in.source == nil {
		in.giveBack(source)
	}
}

func (in *hostInput) detach() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.giveBack(in.source)
	in.ended, in.source = true, nil
	in.changed.WakeAll()
}

// giveBack returns what the run has not consumed to a source that can take it, such as a keyboard.
func (in *hostInput) giveBack(source io.Reader) {
	if source, ok := source.(interface{ Unread([]byte) }); ok && len(in.unread) > 0 {
		source.Unread(in.unread)
		in.unread = nil
	}
}

func (in *hostInput) store(n int, err error) {
	if in.reading = nil; len(in.unread) == 0 {
		in.unread = in.buffer[:n]
	} else { // something was given back meanwhile
		in.unread = append(in.unread, in.buffer[:n]...)
	}
	in.ended, in.failed = in.ended || err != nil, err != nil && err != io.EOF
	in.changed.WakeAll()
}

func (*hostInput) write(*Proc, []byte) (int, error) { return 0, syscall.EBADF }
func (*hostInput) close()                           {}

func isDevice(r io.Reader) bool {
	file, ok := r.(fs.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice != 0
}

func (in *hostInput) stat(p *Proc) (*vfs.Info, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.source == nil || isDevice(in.source) { // as /dev/null, so that rg searches the folder
		return p.FS.Stat("/dev/null")
	}
	return vfs.StreamInfo(fs.ModeNamedPipe|0o600, 1, p.started), nil
}
