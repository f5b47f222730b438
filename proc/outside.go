package proc

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/vsh/vsh/internal/kernel/sched"
)

// Blocking runs a call that waits on the host, such as a network request. If the process is
// killed meanwhile, it calls cancel, which must make call return, and then unwinds. The call is
// on another goroutine, so it may not use p.
func (p *Proc) Blocking(cancel context.CancelFunc, call func()) {
	p.Stdout.Flush()
	var returned atomic.Bool
	var fault any
	task := p.thread.Task
	done := sched.Outside(func() {
		defer task.Wake()
		defer returned.Store(true)
		defer func() { fault = recover() }()
		call()
	})
	for !returned.Load() && p.killed.Load() == 0 {
		task.Park(Forever)
	}
	if !returned.Load() {
		cancel()
	}
	if <-done; fault != nil {
		panic(fault)
	}
	p.check()
}

// Shared returns what the shell keeps under key for its commands, making it the first time. It is
// closed with the shell, and a fork has its own.
func (p *Proc) Shared(key any, create func() io.Closer) io.Closer {
	m := p.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.shared == nil {
		m.shared = map[any]io.Closer{}
	}
	if m.shared[key] == nil {
		m.shared[key] = create()
	}
	return m.shared[key]
}

// CheckKilled unwinds a process that has been killed. Unlike the meter it never lets another
// process take its turn, so it may be called under a lock.
func (p *Proc) CheckKilled() {
	if sig := p.killed.Load(); sig != 0 {
		panic(death(sig))
	}
}
