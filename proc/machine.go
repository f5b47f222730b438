package proc

import (
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vsh/vsh/internal/kernel/boot"
	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/sched"
)

// These are package boot's types, with this one's filled in.
type (
	machineConfig = boot.Config[*Proc, Command, Loader, Request]
	runSetup      = boot.Setup[Terminal]
)

func init() {
	boot.Constructor = func(config machineConfig) boot.Machine[*Proc, Command, Terminal, ProcessInfo] {
		return newMachine(config)
	}
}

// A machine is the processes of one shell. Package boot describes its exported methods.
// Its lock guards the fields below it, and each process's links, title and group.
type machine struct {
	machineConfig
	main    Proc
	console console

	mu          sync.Mutex
	last        *Proc // the live processes are a list that ends here
	threads     int
	count       int
	lastPID     int
	exits       sched.Queue
	session     *session
	shared      map[any]io.Closer
	fifos       map[uint64]*pipe
	locks       map[uint64][]*description
	unsupported []string
	panics      []error
}

// A session is one run of a script. The jobs that it started keep it after the run has ended.
type session struct {
	runSetup
	machine *machine
	steps   atomic.Int64

	// These are under the machine's lock.
	cause     error
	endedJobs bool
}

const shellPID = 100

// newMachine returns a machine whose only process is the shell's own.
func newMachine(config machineConfig) *machine {
	m := &machine{machineConfig: config, lastPID: shellPID, count: 1}
	m.last = &m.main
	p := &m.main
	p.machine, p.pid, p.view, p.thread = m, shellPID, config.FS.View(), &thread{Task: config.Sched.Main(), settled: true}
	p.Args, p.started = []string{"bash"}, config.Sched.Now()
	p.title, p.meter = p.Args, budget.NewMeter(config.Pool, config.Depth, (*poller)(p))
	p.nameGroup()
	p.init()
	m.console.limit = config.JobOutput
	return m
}

// Main returns the shell's own process, which lasts from run to run.
func (m *machine) Main() *Proc { return &m.main }

func (m *machine) Begin(setup runSetup) boot.Session[Command] {
	p := &m.main
	m.mu.Lock()
	m.session = &session{runSetup: setup, machine: m}
	m.session.Stdin, m.session.Stdout, m.session.Stderr = nil, nil, nil // the console lets go of them when the run ends
	p.session = m.session
	p.killed.Store(0)
	p.stopped.Store(false)
	p.streams.Store(nil)
	p.lifetime.Store(nil)
	m.mu.Unlock()
	p.deathSignal, p.Status, p.cleanup = 0, 0, nil
	m.console.attach(p, setup)
	if setup.DropLateOutput {
		p.bindOutputToRun()
	}
	m.FS.Hold()
	return p.session
}

func (s *session) Run(command Command) boot.Outcome {
	m := s.machine
	p := &m.main
	sched.Runs.Add(1)
	p.thread.StartWork()
	status := p.execute(command)
	sched.Runs.Add(-1)
	p.closeOpened()
	p.Stdout.release()
	s.settle()
	p.meter.Trim()
	m.FS.Release()
	m.console.detach()
	m.mu.Lock()
	defer m.mu.Unlock()
	outcome := boot.Outcome{Status: status, Cause: s.cause, EndedJobs: s.endedJobs, Unsupported: m.unsupported, Panics: m.panics}
	m.session, m.unsupported, m.panics = nil, nil, nil
	return outcome
}

func (s *session) Abort(cause error) {
	s.machine.mu.Lock()
	defer s.machine.mu.Unlock()
	s.abort(cause)
}

func (s *session) abort(cause error) {
	if s.machine.session != s {
		return
	}
	if s.cause == nil {
		s.cause = cause
	}
	s.killProcesses()
}

// abort ends the run that p belongs to, or only p's job if that run is over.
func (p *Proc) abort(cause error) {
	m := p.machine
	m.mu.Lock()
	inRun := p.session == m.session
	if inRun {
		p.session.abort(cause)
	} else {
		m.killAll(func(other *Proc) bool { return other.job == p.job })
	}
	m.mu.Unlock()
	if !inRun {
		_, _ = m.console.write(1, []byte("vsh: a background job was killed: "+cause.Error()+"\n"))
	}
}

func (m *machine) killAll(match func(*Proc) bool) {
	for p := m.last; p != nil; p = p.previous {
		if match(p) {
			p.killed.Store(SIGKILL)
			p.cancelContext()
			p.meter.Interrupt()
			p.thread.Wake()
		}
	}
}

// awaitExits waits, even if p is killed, until no other process matches.
func (p *Proc) awaitExits(match func(*Proc) bool) {
	m := p.machine
	for {
		m.mu.Lock()
		other := m.last
		for other != nil && (other == p || !match(other)) {
			other = other.previous
		}
		if other == nil {
			m.mu.Unlock()
			return
		}
		m.exits.Wait(p.thread.Task, &m.mu, sched.Forever)
	}
}

// KillJobs ends every process but the shell's own, between runs. It reports whether there were any.
func (m *machine) KillJobs() bool {
	m.mu.Lock()
	some := m.count > 1
	m.killAll(func(p *Proc) bool { return p != &m.main })
	m.mu.Unlock()
	m.main.awaitExits(func(*Proc) bool { return true })
	return some
}

// CloseExtraFiles closes the shell's descriptors above the standard three, between runs.
func (m *machine) CloseExtraFiles() {
	for fd := len(m.main.files) - 1; fd > 2; fd-- {
		m.main.setDescriptor(fd, nil)
	}
}

// Close ends all processes and waits for their goroutines.
func (m *machine) Close() {
	m.KillJobs()
	m.main.closeFiles()
	m.main.meter.Close()
	m.Sched.Drain()
	for _, resource := range m.shared {
		_ = resource.Close() // it is scratch space
	}
}

func (m *machine) noteUnsupported(what string) {
	const maxEntries, maxLength = 64, 200
	what = string([]byte(what[:min(len(what), maxLength)]))
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.unsupported) < maxEntries && !slices.Contains(m.unsupported, what) {
		m.unsupported = append(m.unsupported, what)
	}
}

func (m *machine) notePanic(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.panics) < 8 {
		m.panics = append(m.panics, err)
	}
}

// poller is a process as its meter sees it.
type poller Proc

func (pl *poller) Poll(steps int) {
	p := (*Proc)(pl)
	if p == &p.machine.main && p.machine.session == nil {
		return // the shell is being saved or loaded, and whatever ended its last run is over
	}
	if limit := p.machine.Steps; limit > 0 && p.session.steps.Add(int64(steps)) > limit {
		panic(&budget.Breach{Limit: budget.Steps, Max: limit})
	}
	p.thread.settled = true
	p.thread.Yield(steps)
	p.thread.Pace(steps, func() bool { return p.killed.Load() != 0 })
	p.check()
}

// A ProcessInfo describes a live process.
type ProcessInfo struct {
	PID, ParentPID int
	Args           []string
	Started        time.Time
	Stopped        bool
	GroupID        int
	SessionID      int
}

// Processes lists the shell's processes by id.
func (p *Proc) Processes() (all []ProcessInfo) { return p.machine.Processes() }

// Processes lists the shell's processes by id.
func (m *machine) Processes() (all []ProcessInfo) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for p := m.last; p != nil; p = p.previous {
		if !p.hidden {
			all = append(all, ProcessInfo{p.pid, p.ParentPID(), p.title, p.started, p.stopped.Load(), p.groupID, p.sessionID})
		}
	}
	slices.Reverse(all)
	return all
}
