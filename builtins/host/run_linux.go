package host

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/vsh/vsh/proc"
)

const (
	cannotRun   = 126
	overLimit   = 128 + proc.SIGKILL
	mostReports = 10
)

// run is one call of a program: files in, the jail's life, files out.
func (d *door) run(p *proc.Proc, program string) error {
	p.FailStatus = cannotRun
	m := p.Shared(d, func() io.Closer { return new(mirror) }).(*mirror)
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
		if j, err = d.start(p, m, streams, program); err != nil {
			return err
		}
		defer j.stop()
		attend(p, m, j, streams)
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
		return errors.New("bubblewrap could not start it, and it is never run unconfined")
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

// attend passes on streams, signals and changes to files until the jail has ended.
func attend(p *proc.Proc, m *mirror, j *jail, s *streams) {
	for _, sig := range []int{proc.SIGINT, proc.SIGTERM} {
		p.Handle(sig, proc.Catch)
		defer p.Handle(sig, proc.Default)
	}
	exchanges := newPace(time.Second)
	for s.pump() {
		if sig := p.TakeSignal(); sig != 0 {
			j.signal(sig)
		}
		exchanges.whenDue(func() { m.exchange(p) })
	}
	p.Blocking(j.kill, func() { <-j.done })
	s.giveBackInput()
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
