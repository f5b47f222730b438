package wasm

import (
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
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
	env     []string
	started time.Time
	fuel    int // what the countdown last started from
	held    int // bytes that are charged for it

	files      []*openFile // by descriptor
	createMode int         // of the next file or folder, or -1 for the default
	children   []*proc.Proc

	instance
}

func (m *module) run(p *proc.Proc) error {
	g := &guest{p: p, started: p.Now(), createMode: -1}
	g.env = append(slices.DeleteFunc(slices.Clone(p.Env), func(entry string) bool { return strings.HasPrefix(entry, "PWD=") }), "PWD="+p.FS.Dir())
	view := *p.FS
	defer func() {
		*p.FS = view
		g.close()
	}()
	g.reserve(budget.Times(int(min(m.traits.TableEntries, 1<<30)), referenceSize))
	g.openStandardFiles(m.traits)

	return g.execute(m)
}

func (g *guest) trapped(cause string) error {
	g.p.Notef("trap: %s", cause)
	return proc.Exit(128 + proc.SIGABRT)
}

func (g *guest) close() {
	for fd := range g.files {
		g.setFile(fd, nil)
	}
	g.instance.free()
	g.p.Meter.Release(g.held)
}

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
	g.p.Meter.Work(max(g.fuel-int(int32(a[0])), 0)/countsPerStep + 1)
	g.fuel = fuel
	return fuel
}

func (g *guest) retain(a arguments) errno {
	g.reserve(budget.Times(int(a.u32(0)), referenceSize))
	return errno(a[0])
}
