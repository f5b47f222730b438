package wasm

import (
	"math/bits"
	"slices"

	"github.com/vsh/vsh/proc"
)

// The process catches each signal that the guest handles or blocks. The guest learns of one when a
// call gives EINTR, or when its countdown interrupts it. It then asks which, and runs the handler itself.

// A signalSet has a bit for each signal, as Linux's does.
type signalSet uint64

const (
	sigAlarm = 14
	sigStop  = 19

	unblockable = signalSet(1<<(proc.SIGKILL-1) | 1<<(sigStop-1))

	defaultHandler, ignoringHandler = 0, 1
)

func only(sig int) signalSet { return 1 << (sig - 1) }

// first returns the lowest signal of the set, or 0.
func (s signalSet) first() int { return (bits.TrailingZeros64(uint64(s)) + 1) % (proc.MaxSignal + 1) }

func (s signalSet) each(visit func(sig int)) {
	for ; s != 0; s &^= only(s.first()) {
		visit(s.first())
	}
}

type signalAction struct {
	handler, flags uint32
	blocks         signalSet
	disposition    proc.Disposition // as the process has it
}

// A signalTable is what a guest's threads share of signals.
type signalTable struct {
	actions [proc.MaxSignal + 1]signalAction
	handled signalSet // those whose action is a handler
	pending signalSet // sent to the process, and not yet taken by a thread
	timers  [3]intervalTimer
}

func (g *guest) inheritSignals() {
	for sig := 1; sig <= proc.MaxSignal; sig++ {
		if g.p.Ignores(sig) {
			g.actions[sig] = signalAction{handler: ignoringHandler, disposition: proc.Ignore}
		}
	}
}

// dispose brings the process's disposition of a signal into line with the guest's.
func (g *guest) dispose(sig int) {
	action := &g.actions[sig]
	wanted := proc.Default
	switch {
	case (g.handled|g.threads[0].blocked)&only(sig) != 0:
		wanted = proc.Catch
	case action.handler == ignoringHandler:
		wanted = proc.Ignore
	}
	if wanted != action.disposition {
		action.disposition = wanted
		g.p.Handle(sig, wanted)
	}
}

// collectSignals takes in what has come, and carries out the actions that need no handler.
func (g *guest) collectSignals() {
	for sig := g.p.TakeSignal(); sig != 0; sig = g.p.TakeSignal() {
		g.pending |= only(sig)
	}
	g.runTimers()
	if g.pending|g.current.pending == 0 {
		return
	}
	unhandled := (g.pending&^g.threads[0].blocked | g.current.pending&^g.current.blocked) &^ g.handled
	g.pending &^= unhandled
	g.current.pending &^= unhandled
	unhandled.each(func(sig int) {
		if g.actions[sig].handler == defaultHandler {
			g.actions[sig].disposition = proc.Default
			g.p.Handle(sig, proc.Default)
			_ = g.p.Kill(g.p.PID(), sig) // the process exists
			g.dispose(sig)
		}
	})
}

// signalFor returns a signal whose handler a thread is to run, or 0. The first thread takes
// those of the process, unless it blocks them.
func (g *guest) signalFor(t *thread) int {
	shared := g.pending
	if first := g.threads[0]; t != first {
		shared &= first.blocked
	}
	return ((shared | t.pending) & g.handled &^ t.blocked).first()
}

func (g *guest) takeSignal(t *thread, sig int) {
	if t.pending&only(sig) != 0 {
		t.pending &^= only(sig)
	} else {
		g.pending &^= only(sig)
	}
}

func (g *guest) setBlocked(blocked signalSet) {
	t := g.current
	changed := t.blocked ^ blocked
	t.blocked = blocked &^ unblockable
	if t == g.threads[0] {
		changed.each(g.dispose)
	}
}

func (g *guest) signalSetAt(address uint32) signalSet { return signalSet(get64(g.bytes(address, 8))) }

// withMask waits with the signals blocked that an address gives, unless it is null. If a signal
// ends the wait, that mask stays for its handler, which then goes back to the usual one.
func (g *guest) withMask(address uint32, wait func()) {
	if address == 0 {
		wait()
		return
	}
	t := g.current
	usual := t.blocked
	g.setBlocked(g.signalSetAt(address))
	t.usualMask = &usual
	wait()
	t.usualMask = nil
	g.setBlocked(usual)
}

func (g *guest) sysSigsuspend(a arguments) int {
	g.withMask(a.u32(0), func() {
		g.await(proc.Forever, func() bool { return false })
	})
	return 0
}

func checkSignal(sig int) int {
	if sig < 0 || sig > proc.MaxSignal {
		panic(errInvalid)
	}
	return sig
}

// sysNextSignal returns a signal to handle, or 0. It stores the handler, its flags and the mask to go back to.
func (g *guest) sysNextSignal(a arguments) int {
	const noDefer, resetHandler = 0x40000000, 0x80000000
	g.collectSignals()
	t := g.current
	sig := g.signalFor(t)
	before := t.blocked
	if t.usualMask != nil {
		before = *t.usualMask
		t.usualMask = nil
	}
	if sig == 0 {
		g.setBlocked(before)
		return 0
	}
	action := g.actions[sig]
	out := g.bytes(a.u32(0), 16)
	put32(out, action.handler)
	put32(out[4:], action.flags)
	put64(out[8:], uint64(before))
	g.takeSignal(t, sig)
	if action.flags&noDefer == 0 {
		action.blocks |= only(sig)
	}
	g.setBlocked(t.blocked | action.blocks)
	if action.flags&resetHandler != 0 {
		g.setAction(sig, defaultHandler, 0, 0)
	}
	return sig
}

func (g *guest) setAction(sig int, handler, flags uint32, blocks signalSet) {
	g.actions[sig] = signalAction{handler, flags, blocks, g.actions[sig].disposition}
	g.handled &^= only(sig)
	if handler > ignoringHandler {
		g.handled |= only(sig)
	}
	if handler == ignoringHandler {
		g.pending &^= only(sig)
	}
	g.dispose(sig)
}

func (g *guest) sysSigaction(a arguments) int {
	sig := checkSignal(a.int(0))
	if sig == 0 || a.u32(1) != 0 && unblockable&only(sig) != 0 {
		panic(errInvalid)
	}
	old := g.actions[sig]
	if a.u32(1) != 0 {
		in := g.bytes(a.u32(1), 20)
		g.setAction(sig, get32(in), get32(in[4:]), signalSet(get64(in[12:])))
	}
	if a.u32(2) != 0 {
		out := g.bytes(a.u32(2), 20)
		put32(out, old.handler)
		put32(out[4:], old.flags)
		put64(out[12:], uint64(old.blocks))
	}
	return 0
}

func (g *guest) sysSigprocmask(a arguments) int {
	const block, unblock, replace = 0, 1, 2
	old := g.current.blocked
	if a.u32(1) != 0 {
		given := g.signalSetAt(a.u32(1))
		switch a.u32(0) {
		case block:
			g.setBlocked(old | given)
		case unblock:
			g.setBlocked(old &^ given)
		case replace:
			g.setBlocked(given)
		default:
			panic(errInvalid)
		}
	}
	if a.u32(2) != 0 {
		g.answer64(a.u32(2), int64(old))
	}
	return 0
}

func (g *guest) sysSigpending(a arguments) int {
	g.collectSignals()
	g.answer64(a.u32(0), int64((g.pending|g.current.pending)&g.current.blocked))
	return 0
}

func (g *guest) sysSigtimedwait(a arguments) int {
	const infoSize = 128
	t := g.current
	wanted := g.signalSetAt(a.u32(0))
	arrived := func() int { return ((g.pending | t.pending) & wanted).first() }
	g.collectSignals()
	if !g.await(g.timeout(a.u32(2)), func() bool { return arrived() != 0 }) && arrived() == 0 {
		panic(errAgain)
	}
	sig := arrived()
	g.takeSignal(t, sig)
	if a.u32(1) != 0 {
		info := g.bytes(a.u32(1), infoSize)
		clear(info)
		put32(info, uint32(sig))
	}
	return sig
}

func (g *guest) sysKill(a arguments) int {
	if code := g.kill(a); code != success {
		panic(code)
	}
	return 0
}

// sysKillThread takes the id of a thread, and a signal.
func (g *guest) sysKillThread(a arguments) int {
	sig := checkSignal(a.int(1))
	i := slices.IndexFunc(g.threads, func(t *thread) bool { return t.id == a.int(0) })
	switch {
	case i < 0:
		panic(errNoProcess)
	case sig == 0:
	case (g.handled|g.threads[i].blocked)&only(sig) != 0:
		g.threads[i].pending |= only(sig)
	default:
		g.pending |= only(sig)
	}
	return 0
}
