package proc

import (
	"math/bits"
	"strconv"
	"strings"
)

// Signal numbers are Linux's on every host.
const (
	SIGHUP  = 1
	SIGINT  = 2
	SIGQUIT = 3
	SIGABRT = 6
	SIGKILL = 9
	SIGPIPE = 13
	SIGTERM = 15
	sigCHLD = 17
	SIGCONT = 18
	sigSTOP = 19
	sigXFSZ = 25

	// MaxSignal is the highest signal number.
	MaxSignal = 64
)

var signalNames = [...]string{"EXIT", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV",
	"USR2", "PIPE", "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ",
	"VTALRM", "PROF", "WINCH", "IO", "PWR", "SYS"}

// SignalName returns the name of a signal without "SIG", or "" if it has none.
func SignalName(sig int) string {
	const firstRealTime = 34
	switch {
	case sig >= 0 && sig < len(signalNames):
		return signalNames[sig]
	case sig < firstRealTime || sig > MaxSignal:
		return ""
	case sig < 50:
		return strings.TrimSuffix("RTMIN+"+strconv.Itoa(sig-firstRealTime), "+0")
	}
	return strings.TrimSuffix("RTMAX-"+strconv.Itoa(MaxSignal-sig), "-0")
}

// ParseSignal reads a signal's number, or its name in any case and with or without "SIG".
func ParseSignal(s string) (int, bool) {
	if n, err := strconv.Atoi(strings.TrimSpace(s)); err == nil {
		return n, n >= 0 && n <= MaxSignal
	}
	name := strings.TrimPrefix(strings.ToUpper(s), "SIG")
	for sig := range MaxSignal + 1 {
		if name != "" && SignalName(sig) == name {
			return sig, true
		}
	}
	return 0, false
}

// death is the panic that unwinds a process that a signal has killed.
type death int

// check is where a process dies or stops. It precedes every wait, and the meter calls it.
func (p *Proc) check() {
	for {
		if sig := p.killed.Load(); sig != 0 {
			panic(death(sig))
		}
		if !p.stopped.Load() {
			return
		}
		p.thread.Park(Forever)
	}
}

// A Disposition is what a process does on a signal.
type Disposition int

// The dispositions.
const (
	Default Disposition = iota
	Ignore
	Catch // keep it for TakeSignal
)

func signalBit(sig int) uint64 { return 1 << (sig - 1) }

// Handle sets the disposition of a signal. KILL and STOP keep theirs.
func (p *Proc) Handle(sig int, d Disposition) {
	p.caught.And(^signalBit(sig))
	p.ignored.And(^signalBit(sig))
	switch {
	case sig == SIGKILL || sig == sigSTOP:
	case d == Ignore:
		p.ignored.Or(signalBit(sig))
	case d == Catch:
		p.caught.Or(signalBit(sig))
	}
}

// Ignores reports whether the disposition of a signal is Ignore.
func (p *Proc) Ignores(sig int) bool { return p.ignored.Load()&signalBit(sig) != 0 }

// PendingSignal returns a caught signal that TakeSignal has not yet taken, or 0.
func (p *Proc) PendingSignal() int {
	if pending := p.pending.Load(); pending != 0 {
		return bits.TrailingZeros64(pending) + 1
	}
	return 0
}

// TakeSignal is PendingSignal, and clears the signal.
func (p *Proc) TakeSignal() int {
	sig := p.PendingSignal()
	if sig != 0 {
		p.pending.And(^signalBit(sig))
	}
	return sig
}

func (p *Proc) raise(sig int) {
	p.machine.mu.Lock()
	p.machine.deliver(p, sig)
	p.machine.mu.Unlock()
	p.check()
}

func (m *machine) deliver(target *Proc, sig int) {
	if sig == 0 {
		return
	}
	if sig == SIGCONT {
		m.withForeground(target, func(p *Proc) { p.stopped.Store(false) })
	}
	switch name := SignalName(sig); {
	case target.ignored.Load()&signalBit(sig) != 0:
	case target.caught.Load()&signalBit(sig) != 0:
		target.pending.Or(signalBit(sig))
		target.thread.Wake()
	case name == "CHLD" || name == "CONT" || name == "URG" || name == "WINCH":
	case name == "STOP" || name == "TSTP" || name == "TTIN" || name == "TTOU":
		m.withForeground(target, func(p *Proc) { p.stopped.Store(true) })
	default:
		m.withForeground(target, func(p *Proc) {
			if sig == SIGKILL {
				p.killed.Store(SIGKILL)
			} else {
				p.killed.CompareAndSwap(0, int32(sig))
			}
			p.cancelContext()
		})
	}
}

// withForeground changes a process and the children that it waits for. They cannot go on
// without it, as most run on its goroutine.
func (m *machine) withForeground(target *Proc, change func(*Proc)) {
	for p := m.last; p != nil; p = p.previous {
		above := p
		for above != target && above != nil && !above.detached {
			above = above.parent
		}
		if above == target {
			change(p)
			p.thread.Wake()
		}
	}
}

// Signal sends a signal to a child and to those that it waits for, as bash does to a job
// that has no process group of its own.
func (p *Proc) Signal(child *Proc, sig int) {
	m := p.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	m.withForeground(child, func(member *Proc) { m.deliver(member, sig) })
}
