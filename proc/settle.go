package proc

// Whoever reads a real bash's output sees its end only when the last process that holds it has
// ended. A run cannot wait for that, as its jobs may live on, so it waits for those that are
// bound to end soon.

// ConsumeInput marks a child that has not started as the far end of >(...). Once nothing can
// write to its standard input any more, the run that started it does not end before it has.
func (p *Proc) ConsumeInput() {
	if end, ok := p.descriptor(0).stream.(*pipeEnd); ok {
		p.feed = end.pipe
	}
}

// isDraining reports whether p is a consumer of the script itself, not of one of its jobs, whose input has ended.
func (p *Proc) isDraining() bool {
	if p.feed == nil || p.job.feed == nil {
		return false
	}
	p.feed.mu.Lock()
	defer p.feed.mu.Unlock()
	return p.feed.writers == 0
}

// settle follows the script. It closes what the shell's process will not use again, and waits for
// the processes that belong in this run: those that were killed, which must be gone before the
// next run begins, the consumers, and all of them if the run waits for jobs.
func (s *session) settle() {
	p := &s.machine.main
	p.setDescriptor(1, nil) // the next run opens both anew
	p.setDescriptor(2, nil)
	if s.WaitForJobs {
		p.closeFiles()
	}
	p.awaitExits(func(other *Proc) bool {
		return other.killed.Load() != 0 || s.WaitForJobs || other.session == s && other.isDraining()
	})
}

// killProcesses ends what the run started, and also the older jobs if it waits for those. The machine is locked.
func (s *session) killProcesses() {
	s.machine.killAll(func(p *Proc) bool {
		ends := p.session == s || s.WaitForJobs
		if ends && p.job != nil {
			s.endedJobs = true
		}
		return ends
	})
}
