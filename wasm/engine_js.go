package wasm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"syscall/js"

	"github.com/vsh/vsh/wasm/internal/instrument"
)

// Guests run on JavaScript's own engine, through js/src/engine.ts. A guest stands still
// while its process serves a call, on copies of the parts of its memory that the call names.
const (
	// fuel is what the countdown starts from. It is large, as a call may cross to another thread.
	fuel = 1 << 20
	// maxPiece is the most that is read or written at a time.
	maxPiece = 256 << 10
	// stackSize is charged for the stack, or the thread, that a guest has to itself.
	stackSize = 16 << 20
	// threadSize is charged for the stack of each further thread.
	threadSize = 1 << 20
	// maxParams is the most that a host function takes.
	maxParams = 11
)

type code struct {
	compiled js.Value
	imports  []importedFunction
}

func (m *module) close() { m.code = code{} }

// restore has no cache to look in.
func (*module) restore(context.Context, Config) bool { return false }

func (m *module) translate(_ context.Context, binary []byte, _ string, _ Config) error {
	engine := js.Global().Get("engine")
	if !engine.Truthy() {
		return errors.New("in JavaScript, modules run only through the npm package")
	}
	rewritten, err := instrument.Rewrite(binary, instrument.Options{Watched: true})
	if err != nil {
		return fmt.Errorf("invalid module: %w", err)
	}
	m.traits, m.traits.Binary = *rewritten, nil
	outcomes := make(chan js.Value, 1)
	report := js.FuncOf(func(_ js.Value, args []js.Value) any {
		outcomes <- args[0]
		return nil
	})
	defer report.Release()
	engine.Call("compile", toJS(rewritten.Binary), report)
	outcome := <-outcomes
	if failure := outcome.Get("failure"); failure.Truthy() {
		return errors.New(failure.String())
	} else if !outcome.Get("hasStart").Bool() {
		return fmt.Errorf("invalid module: %w", errNoStart)
	}
	for i, imports := 0, outcome.Get("imports"); i < imports.Length(); i++ {
		function, err := findImport(imports.Index(i).Get("module").String(), imports.Index(i).Get("name").String())
		if err != nil {
			return fmt.Errorf("invalid module: %w", err)
		}
		m.imports = append(m.imports, function)
	}
	m.compiled = outcome.Get("module")
	return nil
}

func toJS(data []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}

// An instance is the engine's part of a guest.
type instance struct {
	running js.Value
	report  js.Func
	event   js.Value      // the last one, which is of the current thread
	arrived chan struct{} // holds a value while that is new
	size    int           // of its memory
	copies  []memoryCopy
}

// A nativeStack needs no account here, as the engine bounds each.
type nativeStack struct{ charged int }

func (*guest) switchStack(_, _ *thread) {}

func (i *instance) canStartThreads() bool { return i.running.Get("startThread").Truthy() }

func (i *instance) memorySize() int64 { return int64(i.size) }

func newDerivedCache(Config) derivedCache { return &memoryCache{entries: map[digest][]byte{}} }

type memoryCopy struct {
	address       uint32
	before, after []byte
}

func (i *instance) free() {
	if i.running.Truthy() {
		i.running.Call("stop")
		i.report.Release()
	}
}

func (g *guest) execute() error {
	g.reserve(stackSize)
	g.arrived = make(chan struct{}, 1)
	g.report = js.FuncOf(func(_ js.Value, args []js.Value) any {
		g.event = args[0]
		g.arrived <- struct{}{}
		return nil
	})
	g.running = js.Global().Get("engine").Call("start", g.module.compiled, g.report)
	return g.serveCalls()
}

// call runs an export on a stack of its own. Its error is the exit status of a trap.
func (g *guest) call(name string, param uint64) error {
	g.running.Call("startThread", name, uint32(param))
	return g.serveCalls()
}

// serveCalls serves one thread until it ends.
func (g *guest) serveCalls() error {
	for {
		g.p.Await(g.arrived)
		event := g.event
		if size := event.Get("memorySize").Int(); size > g.size {
			g.reserve(size - g.size)
			g.size = size
		}
		switch event.Get("type").String() {
		case "returned":
			return nil
		case "trapped":
			return g.trapped(event.Get("cause").String())
		case "failed":
			return cannotExecute(g.p, errors.New(event.Get("cause").String()))
		}
		result := g.serve(g.module.imports[event.Get("function").Int()], decodeArguments(event.Get("args")))
		g.settle()
		g.running.Call("resume", uint32(result), event)
	}
}

// decodeArguments gives zeros for what a module leaves out, as JavaScript does not check an import's type.
func decodeArguments(array js.Value) arguments {
	var raw [8 * maxParams]byte
	js.CopyBytesToGo(raw[:], array)
	a := make(arguments, maxParams)
	for i := range a {
		a[i] = get64(raw[8*i:])
	}
	return a
}

// bytes returns a copy of part of the guest's memory, or ends the call with EFAULT.
func (g *guest) bytes(address, size uint32) []byte {
	if int(address)+int(size) > g.size {
		panic(errFault)
	} else if size == 0 {
		return nil
	}
	g.reserve(2 * int(size))
	data := make([]byte, size)
	js.CopyBytesToGo(data, g.running.Call("read", address, size))
	g.copies = append(g.copies, memoryCopy{address, bytes.Clone(data), data})
	return data
}

// settle writes back the copies that have been changed. Later changes to them are lost.
func (g *guest) settle() {
	for _, c := range g.copies {
		if !bytes.Equal(c.before, c.after) {
			g.running.Call("write", c.address, toJS(c.after))
		}
		g.release(2 * len(c.after))
	}
	g.copies = nil
}
