package proc

import "time"

// A Watch is a file that Poll waits to read, or to write.
type Watch struct {
	File  *File
	Write bool
}

// Ready reports whether a read, or a write of up to 4096 bytes, would not wait on a pipe or a socket.
// The shell's own streams always count as ready.
func (f *File) Ready(write bool) bool { return Watch{f, write}.ready(false) }

// ready has the process woken when the answer may have changed, if subscribe is set.
func (w Watch) ready(subscribe bool) bool {
	d := w.File.description()
	if d == nil {
		return true
	}
	if w.File.Socket() != nil {
		state := w.File.Readiness()
		return state.HungUp || state.Failed || w.Write && state.Writable || !w.Write && state.Readable
	}
	end, isPipe := d.stream.(*pipeEnd)
	if !isPipe {
		return true
	}
	end.mu.Lock()
	defer end.mu.Unlock()
	if subscribe {
		end.changed.Join(w.File.p.thread.Task)
	}
	if w.Write {
		return !end.writes || end.readers == 0 || end.limit-(len(end.data)-end.head) >= atomicWrite
	}
	return !end.reads || end.writers == 0 || end.head < len(end.data)
}

// Poll waits until one of the files is ready, and reports false if the timeout came first.
func (p *Proc) Poll(timeout time.Duration, watches []Watch) bool {
	p.Stdout.Flush()
	p.thread.settled = true
	for timer := p.newTimer(timeout); ; {
		p.check()
		for _, watch := range watches {
			if watch.ready(true) {
				return true
			}
		}
		left := timer.left()
		if left <= 0 {
			return false
		}
		p.thread.Park(left)
	}
}

// Await waits for work that goes on outside the shell to close done. No virtual time passes meanwhile.
func (p *Proc) Await(done <-chan struct{}) {
	p.Stdout.Flush()
	for p.check(); !p.thread.Await(done); {
		p.check()
	}
}
