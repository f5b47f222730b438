package wasm

import (
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/wasm/internal/instrument"
)

const (
	// countsPerStep is how much of the countdown is a step of the budget.
	countsPerStep = 8
	// referenceSize is charged for each entry of a table, with room for the table to double.
	referenceSize = 16
)

// A guest is a running instance of a module.
type guest struct {
	p       *proc.Proc
	module  *module
	env     []string
	started time.Time
	fuel    int // what the countdown last started from
	held    int // bytes that are charged for it

	files       []*openFile // by descriptor
	closeOnExec map[int]bool
	createMode  int // of the next file or folder, or -1 for the default
	children    []*proc.Proc
	terminal    terminalModes
	limits      []resourceLimit // nil until they are asked for
	replaced    bool            // another command goes on with its folder and its files

	asWorker *worker // set if it is one, and so serves no script

	instance
	threadTable
	signalTable
	outward
	derivations
}

func (m *module) run(p *proc.Proc) error {
	next, err := m.runGuest(p)
	if next != nil {
		return next(p)
	}
	return err
}

// runGuest returns the command that takes the guest's place, if one does.
func (m *module) runGuest(p *proc.Proc) (next replacement, _ error) {
	g := &guest{p: p, module: m, started: p.Now(), createMode: -1}
	g.env = slices.DeleteFunc(slices.Clone(p.Env), func(entry string) bool { return strings.HasPrefix(entry, "PWD=") })
	g.env = append(g.env, "PWD="+p.FS.Dir())
	view := *p.FS
	defer func() {
		g.close()
		if g.replaced {
			next = recover().(replacement)
		} else {
			*p.FS = view
		}
	}()
	g.reserve(budget.Times(int(min(m.traits.TableEntries, 1<<30)), referenceSize))
	g.startFirstThread()
	g.inheritSignals()
	g.openStandardFiles(m.traits)
	return nil, g.execute()
}

func (g *guest) trapped(cause string) error {
	if g.asWorker == nil {
		g.p.Notef("trap: %s", cause)
	}
	return proc.Exit(128 + proc.SIGABRT)
}

func (g *guest) close() {
	g.stopThreads()
	g.stopRelays()
	if g.worker != nil {
		g.worker.stop()
	}
	g.terminal.reset()
	for fd := range g.files {
		if _, isOwn := g.closeOnExec[fd]; isOwn && fd > 2 && !g.replaced {
			_ = g.p.SetFile(fd, nil) // the number is in range, as it has been open
		}
		g.setFile(fd, nil)
	}
	g.instance.free()
	g.p.Meter.Release(g.held)
}

// busy returns for how long the guest has not been waiting.
func (g *guest) busy() time.Duration { return g.p.Now().Sub(g.started) - g.idle }

func (g *guest) reserve(n int) {
	g.p.Meter.Reserve(n)
	g.held += n
}

func (g *guest) release(n int) {
	g.p.Meter.Release(n)
	g.held -= n
}

// refuel is where a guest that computes is preempted, counted and killed.
func (g *guest) refuel(a arguments) errno {
	counted := max(g.fuel-a.int(0), 0)
	g.p.Meter.Work(counted/countsPerStep + 1)
	if g.module.traits.Interruptible && g.needsInterrupt(counted) {
		g.fuel = instrument.InterruptFuel
		return instrument.WantsInterrupt
	}
	g.fuel = fuel
	return fuel
}

func (g *guest) retain(a arguments) errno {
	g.reserve(budget.Times(int(a.u32(0)), referenceSize))
	return errno(a[0])
}
