package proc

import (
	"cmp"
	"slices"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/sched"
)

const (
	// spawnSteps is what starting a process counts as.
	spawnSteps = 100
	// goroutineSize is charged for a process that has a goroutine of its own.
	goroutineSize = 16 << 10
)

// Child returns a copy of p that has not started. Set its files, folder and environment,
// and then call Run, Start or Background on it.
func (p *Proc) Child() *Proc {
	p.Stdout.Flush()
	p.meter.Work(spawnSteps)
	c := &Proc{Args: p.Args, Env: p.Env, Niceness: p.Niceness, machine: p.machine, session: p.session, thread: p.thread,
		parent: p, job: p.job, files: p.files, limits: p.limits, view: p.view, groupID: p.groupID, sessionID: p.sessionID}
	c.meter = p.meter.Child((*poller)(c))
	c.ignored.Store(p.ignored.Load())
	c.init()
	return c
}

// hasThread reports whether p counts toward the limit on processes. One that its parent only
// waits for counts toward the limit on depth.
func (p *Proc) hasThread() bool { return p.thread != p.parent.thread && !p.hidden }

// register enters the process in the table.
func (p *Proc) register() {
	m := p.machine
	m.mu.Lock()
	killed, full := p.parent.killed.Load(), m.threads >= m.MaxProcs && p.hasThread()
	if killed == 0 && !full {
		if !p.hidden {
			m.lastPID++
		}
		p.pid, p.title, p.started, p.previous = m.lastPID, p.Args, m.main.started, m.last
		p.nameGroup()
		m.last.next, m.last = p, p
		if m.count++; p.hasThread() {
			m.threads++
		}
	}
	m.mu.Unlock()
	if killed == 0 && !full {
		return
	}
	p.closeFiles()
	p.meter.Close()
	p.parent.check()
	panic(&budget.Breach{Limit: budget.Processes, Max: int64(m.MaxProcs)})
}

func (p *Proc) runToExit(command Command, size int) {
	p.Status = p.execute(func(p *Proc) error {
		p.meter.Enter()
		p.meter.Reserve(size)
		return command(p)
	})
	p.Stdout.release()
	p.closeFiles()
	p.meter.Close()
	m := p.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	if p.previous.next = p.next; p.next != nil {
		p.next.previous = p.previous
	} else {
		m.last = p.previous
	}
	p.previous, p.next, p.Args, p.title, p.Env, p.cleanup = nil, nil, nil, nil, nil, nil // the shell remembers ended jobs
	if p.hasThread() {
		m.threads--
	}
	if m.count--; p.job != nil && p.job.jobTimer != nil {
		p.stopJobTimer()
	}
	if p.parent.caught.Load()&signalBit(sigCHLD) != 0 && !p.hidden {
		m.deliver(p.parent, sigCHLD)
	}
	p.done.Store(true)
	p.cancelContext()
	m.exits.WakeAll()
}

// Run runs command as the child, on its parent's goroutine, and returns its status.
func (p *Proc) Run(command Command) int {
	p.register()
	p.runToExit(command, 0)
	p.parent.check()
	return p.Status
}

// Start runs command as the child beside its parent, who then calls Wait. A signal that
// kills the parent kills the child too.
func (p *Proc) Start(command Command) {
	p.ownFiles()
	p.thread = &thread{Task: p.machine.Sched.NewTask()}
	p.register()
	p.machine.Sched.Go(p.thread.Task, func() {
		growStack(0)
		p.runToExit(command, goroutineSize)
	})
}

// growStack has the runtime make room for a usual command in one step, while there are no frames to move.
//
//go:noinline
func growStack(i int) byte {
	var room [6 << 10]byte
	return room[i]
}

// Background is Start for a job, which may outlive its parent and the run.
func (p *Proc) Background(command Command) {
	p.detached = true
	p.Spawn(command)
}

// Spawn is Start for a child that its parent may never wait for. It is bounded as a job is.
func (p *Proc) Spawn(command Command) {
	if m := p.machine; p.job == nil && m.JobLifetime > 0 {
		p.jobTimer = sched.AfterReal(m.JobLifetime, func() { m.expire(p) })
	}
	p.job = cmp.Or(p.job, p)
	p.Start(command)
}

func (m *machine) expire(job *Proc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.killAll(func(p *Proc) bool { return p.job == job })
}

// stopJobTimer is called as p ends. What it started in turn keeps its job's deadline.
func (p *Proc) stopJobTimer() {
	for other := p.machine.last; other != nil; other = other.previous {
		if other.job == p.job {
			return
		}
	}
	p.job.jobTimer()
}

// Done reports whether a started child has ended. Its Status is then final.
func (p *Proc) Done() bool { return p.done.Load() }

// DeathSignal returns the signal that killed a child that has ended, or 0.
func (p *Proc) DeathSignal() int { return p.deathSignal }

// Wait returns the status of a started child once it has ended.
func (p *Proc) Wait(child *Proc) int {
	p.await(child.Done, Forever)
	return child.Status
}

// Forever is a timeout that never passes.
const Forever = sched.Forever

// WaitAny returns the first of the children that has ended. It returns nil after the
// timeout, or when a signal that p catches is pending.
func (p *Proc) WaitAny(timeout time.Duration, children ...*Proc) *Proc {
	i := -1
	p.await(func() bool {
		i = slices.IndexFunc(children, (*Proc).Done)
		return i >= 0 || p.pending.Load() != 0
	}, timeout)
	if i < 0 {
		return nil
	}
	return children[i]
}

// await waits for a condition that the end of a process or a signal brings about.
func (p *Proc) await(ready func() bool, timeout time.Duration) {
	p.Stdout.Flush()
	m, timer := p.machine, p.newTimer(timeout)
	for {
		p.check()
		left := timer.left()
		m.mu.Lock()
		if ready() || left <= 0 {
			m.mu.Unlock()
			p.check()
			return
		}
		m.exits.Wait(p.thread.Task, &m.mu, left)
	}
}

// A timer counts down a timeout on the shell's clock.
type timer struct {
	p       *Proc
	start   time.Time
	timeout time.Duration
}

func (p *Proc) newTimer(timeout time.Duration) timer {
	if timeout == Forever {
		return timer{timeout: Forever}
	}
	return timer{p, p.Now(), timeout}
}

func (t timer) left() time.Duration {
	if t.timeout == Forever {
		return Forever
	}
	return t.timeout - t.p.Now().Sub(t.start)
}

// Workers returns how many calls Parallel makes: one in deterministic mode.
func (p *Proc) Workers() int { return p.machine.Sched.Workers() }

// Parallel calls work for each of Workers indexes at once, and waits for all. Each call has
// a process of its own, whose budget ends with the call.
func (p *Proc) Parallel(work func(worker *Proc, index int)) { p.StartParallel(work)() }

// StartParallel is Parallel for a caller that has something else to do first. The calls but
// the first begin at once, and join makes that one and waits for the others.
func (p *Proc) StartParallel(work func(worker *Proc, index int)) (join func()) {
	workers := make([]*Proc, p.Workers())
	launch := func(i int, start func(*Proc, Command)) {
		workers[i] = p.Child()
		workers[i].hidden, workers[i].FailStatus = true, p.FailStatus
		start(workers[i], func(worker *Proc) error {
			work(worker, i)
			return nil
		})
	}
	for i := 1; i < len(workers); i++ {
		launch(i, (*Proc).Start)
	}
	return func() {
		launch(0, func(worker *Proc, command Command) { worker.Run(command) })
		for _, worker := range workers {
			p.Status = max(p.Status, p.Wait(worker))
		}
	}
}

// Replace runs command as the rest of p's life, as exec does, and returns its status.
func (p *Proc) Replace(command Command) int {
	status := p.execute(command)
	p.check()
	return status
}
