package host

import (
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/unix"

	"github.com/vsh/vsh/proc"
)

const (
	cannotRun   = 126
	overLimit   = 128 + proc.SIGKILL
	mostReports = 10
)

// run is one call of a program: files in, the jail's life, files out.
func (d *Door) run(p *proc.Proc, c call) error {
	p.FailStatus = cannotRun
	m := p.Shared(d, func() io.Closer { return &mirror{door: d} }).(*mirror)
	if err := m.enter(p); err != nil {
		return fmt.Errorf("cannot copy the files into the jail: %w", err)
	}
	var j *jail
	var refused []error
	err := func() error {
		// Deferred, so that what a killed program had written comes back too.
		defer func() { refused = m.leave(p.FS, j != nil && j.filledDisk) }()
		streams, err := newStreams(p)
		if err != nil {
			return err
		}
		defer streams.close()
		desk, err := openGitDesk(p, m)
		if err != nil {
			return err
		}
		if desk != nil {
			defer desk.close()
		}
		program := c.built
		if program == "" {
			program = m.inJail(p.FS, c.installed)
		}
		j, err = d.start(p, m, streams, desk, program)
		if err != nil {
			return err
		}
		defer j.stop()
		(&attendant{p: p, mirror: m, jail: j, streams: streams, desk: desk}).attend()
		return nil
	}()
	p.Sleep(time.Microsecond) // even on a virtual clock, the next write has a later time than the mirror knows
	switch {
	case err != nil:
		return fmt.Errorf("cannot start the jail: %w", err)
	case j.breach != nil:
		p.FailStatus = overLimit
		err = j.breach
	case !j.ran:
		return d.notStarted(p)
	}
	for _, reason := range refused[:min(len(refused), mostReports)] {
		p.Notef("%v", reason)
	}
	if len(refused) > mostReports {
		p.Notef("%d more changes were not kept", len(refused)-mostReports)
	}
	if p.Status = j.status; p.Status == 0 && len(refused) > 0 {
		p.Status = 1
	}
	return err
}

func (d *Door) notStarted(p *proc.Proc) error {
	var remedy string
	p.Blocking(func() {}, func() { remedy = d.whyNoJail() })
	const fault = "bubblewrap could not start it, and it is never run unconfined"
	if remedy == "" {
		return errors.New(fault)
	}
	return errors.New(fault + ": " + remedy)
}

// An attendant passes on a jail's streams, signals, connections, calls of git and changes to files.
type attendant struct {
	p       *proc.Proc
	mirror  *mirror
	jail    *jail
	streams *streams
	desk    *gitDesk // may be nil
	bridge  *bridge  // may be nil
}

// attend returns when the jail has ended.
func (a *attendant) attend() {
	p := a.p
	for _, sig := range []int{proc.SIGINT, proc.SIGTERM} {
		p.Handle(sig, proc.Catch)
		defer p.Handle(sig, proc.Default)
	}
	var private *namespace
	defer func() {
		if private != nil {
			private.close()
		}
	}()
	p.Blocking(a.jail.kill, func() { private = <-a.jail.network })
	if private != nil {
		a.bridge = newBridge(p, private)
		defer a.bridge.close()
	}
	close(a.jail.proceed)

	exchanges := newPace(time.Second)
	for a.turn() {
		if sig := p.TakeSignal(); sig != 0 {
			a.jail.signal(sig)
		}
		exchanges.whenDue(func() { a.mirror.exchange(p) })
	}
	p.Blocking(a.jail.kill, func() { <-a.jail.done })
	a.streams.giveBackInput()
	if a.bridge != nil {
		a.bridge.drain()
	}
}

// turn waits briefly for something to do, does it, and reports whether an output is still open.
func (a *attendant) turn() bool {
	var watches []unix.PollFd
	wait := longestWait
	if a.bridge != nil {
		watches, wait = a.bridge.watches()
	}
	if a.desk != nil {
		watches = append(watches, unix.PollFd{Fd: int32(a.desk.requests), Events: unix.POLLIN})
	}
	spoke := a.streams.wait(watches, wait)
	if a.bridge != nil { // before the output, in which a server may say that it is ready
		a.bridge.step(spoke)
	}
	if a.desk != nil {
		a.desk.serve(a.p, a.mirror)
	}
	return a.streams.pump()
}

// A pace repeats work at an interval, or more rarely if that would take over a tenth of the time.
type pace struct {
	interval time.Duration
	next     time.Time
}

func newPace(interval time.Duration) pace { return pace{interval, time.Now().Add(interval)} }

func (p *pace) whenDue(work func()) {
	if start := time.Now(); start.After(p.next) {
		work()
		p.next = time.Now().Add(max(p.interval, 9*time.Since(start)))
	}
}
