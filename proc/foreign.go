package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// vsh's own commands keep to their process's goroutine, and let a panic unwind them when they are
// killed. An embedder's command is ordinary Go, which hands its streams to other goroutines and
// expects errors from them. So while such a foreign command runs, its standard streams are shared:
// their calls take turns, and a panic that no process boundary would catch becomes an error.

// sharedStreams guards the standard streams of a process that runs a foreign command.
type sharedStreams struct {
	mu      sync.Mutex
	waiting atomic.Int32 // calls that want the lock, to which a blocked read gives way
	ended   atomic.Bool  // the command has returned, so any goroutine that it left is a stray
}

// errGaveWay interrupts a blocked read, which is then tried again.
var errGaveWay = errors.New("another goroutine needs the process's streams")

func (p *Proc) runForeign(command Command) error {
	streams := &sharedStreams{}
	p.streams.Store(streams)
	defer func() {
		streams.ended.Store(true)
		p.lockStreams(streams)
		defer streams.mu.Unlock()
		p.cancelContext()
	}()
	err := command(p)
	p.CheckKilled() // so that the error of a cancelled context or a broken pipe is not printed
	return err
}

func (p *Proc) lockStreams(streams *sharedStreams) {
	if streams.mu.TryLock() {
		return
	}
	streams.waiting.Add(1)
	p.thread.Wake()
	streams.mu.Lock()
	streams.waiting.Add(-1)
}

// streamsAreWanted reports whether a read that would block must return errGaveWay instead.
func (p *Proc) streamsAreWanted() bool {
	streams := p.streams.Load()
	return streams != nil && streams.waiting.Load() > 0
}

// isShared reports whether f is a standard stream of a foreign command.
func (f *File) isShared() bool {
	p := f.p
	return p.streams.Load() != nil && (f == &p.stdin || f == &p.stdout.file || f == &p.stderr)
}

// shared makes one call on a shared stream, from any goroutine.
func (p *Proc) shared(call func() (int, error)) (n int, err error) {
	streams := p.streams.Load()
	if streams == nil { // the shell has begun its next run
		return 0, os.ErrClosed
	}
	p.lockStreams(streams)
	defer streams.mu.Unlock()
	if streams.ended.Load() {
		if !isInsideProcess() {
			return 0, os.ErrClosed
		}
		return call()
	}
	defer func() {
		fault := recover()
		switch {
		case fault == nil:
		case isInsideProcess():
			panic(fault)
		default:
			err = p.asError(fault)
		}
	}()
	p.CheckKilled()
	return call()
}

// isInsideProcess reports whether a panic of the calling goroutine would end at a process's
// boundary. Only the stack can tell, which is slow, so it is asked when a call has already failed.
func isInsideProcess() bool {
	callers := make([]uintptr, 64)
	for skip := 0; ; skip += len(callers) {
		n := runtime.Callers(skip, callers)
		frames := runtime.CallersFrames(callers[:n])
		for more := n > 0; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			if strings.HasSuffix(frame.Function, "/proc.(*Proc).guard") {
				return true
			}
		}
		if n < len(callers) {
			return false
		}
	}
}

// asError does what guard does with a panic, for a goroutine that cannot be unwound.
func (p *Proc) asError(fault any) error {
	switch fault := fault.(type) {
	case death:
		if fault == SIGPIPE {
			return syscall.EPIPE
		}
		return fmt.Errorf("the process was killed by SIG%s: %w", SignalName(int(fault)), context.Canceled)
	case *budget.Breach:
		p.abort(fault)
		return fault
	case Exit:
		return fault
	}
	err := fmt.Errorf("%s: panic: %v", p.Name(), fault)
	p.machine.notePanic(err)
	return err
}

// A lifetime is the context of a process that has asked for one.
type lifetime struct {
	context.Context
	cancel context.CancelFunc
}

// Context returns a context that is cancelled when the process is killed or ends: by a signal, a
// closed pipe, a limit, the run's own context or Close. It has the values of the context that the
// run was given. Any goroutine may call it.
func (p *Proc) Context() context.Context {
	m := p.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	life := p.lifetime.Load()
	if life == nil {
		life = &lifetime{}
		life.Context, life.cancel = context.WithCancel(context.WithoutCancel(p.session.Context))
		p.lifetime.Store(life)
	}
	if p.killed.Load() != 0 || p.done.Load() {
		life.cancel()
	}
	return life.Context
}

func (p *Proc) cancelContext() {
	life := p.lifetime.Load()
	if life != nil {
		life.cancel()
	}
}
