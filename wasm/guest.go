package wasm

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/sys"

	"github.com/vsh/vsh/internal/budget"
	"github.com/vsh/vsh/internal/instrument"
	"github.com/vsh/vsh/proc"
)

const (
	// fuel is what the countdown starts from, and countsPerStep how much of it is a step of the budget.
	fuel, countsPerStep = 16 << 10, 8
	// referenceSize is charged for each entry of a table, with room for the table to double.
	referenceSize = 16
)

// A guest is a running instance of a module.
type guest struct {
	p       *proc.Proc
	env     []string
	started time.Time
	memory  linearMemory
	held    int // bytes that are charged for it

	files      []*openFile // by descriptor
	createMode int         // of the next file or folder, or -1 for the default
	children   []*proc.Proc

	stack     reflect.Value // wazero's slice
	stackSize int
	unwinding any // the panic that is ending the process
}

type guestKey struct{}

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

	ctx := experimental.WithMemoryAllocator(context.WithValue(context.Background(), guestKey{}, g), (*allocator)(g))
	instance, err := m.engine.InstantiateModule(ctx, m.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		return cannotExecute(p, errors.New("invalid module: "+firstLine(err)))
	}
	defer func() { _ = instance.Close(ctx) }()
	for _, name := range []string{instrument.Start, "_start"} {
		if function := instance.ExportedFunction(name); function != nil && err == nil {
			g.stack = stackOf(function)
			_, err = function.Call(ctx)
		}
	}
	if g.unwinding != nil {
		panic(g.unwinding)
	} else if err != nil {
		p.Notef("trap: %s", strings.TrimPrefix(firstLine(err), "wasm error: "))
		return proc.Exit(128 + proc.SIGABRT)
	}
	return nil
}

func (g *guest) close() {
	for fd := range g.files {
		g.setFile(fd, nil)
	}
	g.memory.free()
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

// unwind carries a panic across wazero, which would turn it into an error.
func (g *guest) unwind(cause any) {
	g.unwinding = cause
	panic(sys.NewExitError(1))
}

// stackOf finds the stack that a call runs on. wazero lets it grow to about 100 MB, and
// offers no other way to see its size.
func stackOf(function any) reflect.Value {
	return reflect.ValueOf(function).Elem().FieldByName("stack")
}

func (g *guest) chargeStack() {
	if g.stack.Kind() != reflect.Slice {
		return
	}
	if size := g.stack.Cap(); size > g.stackSize {
		g.reserve((size - g.stackSize) * int(g.stack.Type().Elem().Size()))
		g.stackSize = size
	}
}

// refuel is where a guest that computes is preempted, counted and killed.
func (g *guest) refuel(a arguments) errno {
	g.p.Meter.Work(max(fuel-int(int32(a[0])), 0)/countsPerStep + 1)
	return fuel
}

func (g *guest) retain(a arguments) errno {
	g.reserve(budget.Times(int(a.u32(0)), referenceSize))
	return errno(a[0])
}
