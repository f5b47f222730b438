package proc

import "time"

// An Allowance is what the shell's limits, and those that a script has set, leave to a process.
type Allowance struct {
	Memory, FreeMemory int64
	FileSize           int64 // negative if it has no bound of its own
	Descriptors        int
	Processes          int
}

// Allowance returns what p may use.
func (p *Proc) Allowance() Allowance {
	m := p.machine
	allowance := Allowance{
		Memory:      m.Pool.Size(),
		FreeMemory:  m.Pool.Size() - m.Pool.Used(),
		FileSize:    -1,
		Descriptors: m.Files,
		Processes:   m.MaxProcs,
	}
	if p.limits.hasFileSize {
		allowance.FileSize = p.limits.fileSize
	}
	if p.limits.hasDescriptors {
		allowance.Descriptors = min(m.Files, p.limits.descriptors)
	}
	return allowance
}

// Uptime returns for how long the shell has existed.
func (p *Proc) Uptime() time.Duration { return p.Now().Sub(p.machine.main.started) }

// AwaitOffTheClock is Await for work that is the embedder's and not the script's, such as compiling
// a tool for its first use. The run's time limit stands still meanwhile.
func (p *Proc) AwaitOffTheClock(done <-chan struct{}) {
	defer p.session.Deadline.Pause()()
	p.Await(done)
}
