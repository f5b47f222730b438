//go:build !js

package wasm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/sys"

	"github.com/vsh/vsh/wasm/internal/instrument"
)

const (
	// fuel is what the countdown starts from.
	fuel = 16 << 10
	// threadSize is charged for a thread, beside its stack.
	threadSize = 64 << 10
)

// A module's code has a wazero runtime of its own, so that closing that frees all that it brought.
type code struct {
	engine   wazero.Runtime
	cache    wazero.CompilationCache
	compiled wazero.CompiledModule
	spares   *spareSlot
}

func (m *module) close() {
	if m.spares != nil {
		m.spares.drop()
	}
	if m.engine != nil {
		_ = m.engine.Close(context.Background()) // it only unmaps code
	}
	if m.cache != nil {
		_ = m.cache.Close(context.Background())
	}
	m.engine, m.cache = nil, nil
}

func (m *module) translate(ctx context.Context, binary []byte, name string, config Config) error {
	rewritten, err := instrument.Rewrite(binary, instrument.Options{Trusted: m.trusted})
	if err != nil {
		return fmt.Errorf("invalid module: %w", err)
	}
	m.traits, m.traits.Binary = *rewritten, nil
	if config.OnCompile != nil {
		defer config.OnCompile(name)()
	}
	build := func(dir string) error { return m.build(ctx, rewritten.Binary, dir) }
	complete := func(dir string) error { return m.hollowOut(ctx, rewritten.Binary, dir) }
	if err := diskCache(config.CacheDir).store(m.sum, build, complete); err != nil {
		return fmt.Errorf("invalid module: %s", firstLine(err))
	}
	// The cache's copy of the code is the faster one.
	if tightened := (&module{sum: m.sum}); m.trusted && tightened.restore(ctx, config) {
		m.close()
		m.code = tightened.code
	}
	return nil
}

// restore loads the module from the disk cache, and reports whether it could.
func (m *module) restore(ctx context.Context, config Config) bool {
	return diskCache(config.CacheDir).load(m.sum, func(dir string) error { return m.buildHollow(ctx, dir) })
}

// build compiles the module, with wazero's cache in dir unless that is empty.
func (m *module) build(ctx context.Context, binary []byte, dir string) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the compiler failed: %v", r)
		}
		if err != nil {
			m.close()
		}
	}()
	config := wazero.NewRuntimeConfig().WithDebugInfoEnabled(false)
	if dir != "" {
		if m.cache, err = wazero.NewCompilationCacheWithDir(dir); err != nil {
			return err
		}
		config = config.WithCompilationCache(m.cache)
	}
	m.engine = wazero.NewRuntimeWithConfig(ctx, config)
	m.spares = &spareSlot{}
	// With one worker wazero cannot be cancelled, and a script is charged for two.
	workers := experimental.WithCompilationWorkers(ctx, 2)
	if m.compiled, err = m.engine.CompileModule(workers, binary); err != nil {
		return err
	}
	entry := m.compiled.ExportedFunctions()["_start"]
	if entry == nil || len(entry.ParamTypes()) > 0 {
		return errNoStart
	}
	return provideImports(ctx, m.engine, m.compiled.ImportedFunctions())
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// An instance is the engine's part of a guest.
type instance struct {
	ctx       context.Context
	running   api.Module
	memory    *linearMemory
	depth     api.MutableGlobal // the bytes of stack that the current thread uses
	unwinding any               // the panic that is ending a thread or the process
}

func (i *instance) free() {
	if i.running != nil {
		_ = i.running.Close(context.Background()) // it holds nothing of the host
	}
	if i.memory != nil {
		i.memory.free()
	}
}

func (*instance) canStartThreads() bool { return true }

type guestKey struct{}

func (g *guest) execute() error {
	m := g.module
	g.ctx = context.WithValue(context.Background(), guestKey{}, g)
	if err := g.getInstance(); err != nil {
		return cannotExecute(g.p, errors.New("invalid module: "+firstLine(err)))
	}
	g.depth, _ = g.running.ExportedGlobal(instrument.Depth).(api.MutableGlobal)
	if m.traits.HasStart {
		if err := g.call(instrument.Start); err != nil {
			return err
		}
	}
	return g.call("_start")
}

func (g *guest) getInstance() error {
	if s := g.module.takeSpare(); s != nil {
		g.running, g.memory = s.running, &s.memory
		g.memory.owner = g
		g.reserve(cap(g.memory.bytes))
		return nil
	}
	g.memory = &linearMemory{owner: g, prefersHugePages: g.module.trusted}
	running, err := g.module.instantiate(g.memory)
	if err == nil {
		g.running = running
	}
	return err
}

// call runs an export on a stack of its own. Its error is the exit status of a trap.
func (g *guest) call(name string, params ...uint64) error {
	function := g.running.ExportedFunction(name)
	if function == nil {
		return g.trapped("it exports no " + name)
	}
	_, err := function.Call(g.ctx, params...)
	if cause := g.unwinding; cause != nil {
		g.unwinding = nil
		panic(cause)
	}
	if err != nil {
		return g.trapped(strings.TrimPrefix(firstLine(err), "wasm error: "))
	}
	return nil
}

// unwind carries a panic across wazero, which would turn it into an error.
func (g *guest) unwind(cause any) {
	g.unwinding = cause
	panic(sys.NewExitError(1))
}

// A nativeStack is the one that wazero keeps for a thread. It grows to about 100 MB and never
// shrinks, and wazero does not tell its size. So the rewritten module keeps an estimate.
type nativeStack struct {
	depth   uint64 // while another thread runs
	charged int
}

func (g *guest) chargeStack() {
	if g.depth == nil {
		return
	}
	const mostSize = 128 << 20
	stack := &g.current.stack
	size := int(min(2*uint64(uint32(g.depth.Get())), mostSize)) // it grows by doubling
	if size > stack.charged {
		g.reserve(size - stack.charged)
		stack.charged = size
	}
}

func (g *guest) switchStack(from, to *thread) {
	if g.depth != nil {
		from.stack.depth = g.depth.Get()
		g.depth.Set(to.stack.depth)
	}
}

// provideImports instantiates host modules with just the functions that a module wants.
func provideImports(ctx context.Context, engine wazero.Runtime, imports []api.FunctionDefinition) error {
	builders := map[string]wazero.HostModuleBuilder{}
	for _, wanted := range imports {
		module, name, _ := wanted.Import()
		function, err := findImport(module, name)
		if err != nil {
			return err
		}
		params, results := []api.ValueType{}, []api.ValueType{api.ValueTypeI32}
		for _, letter := range function.params {
			params = append(params, map[rune]api.ValueType{'i': api.ValueTypeI32, 'I': api.ValueTypeI64}[letter])
		}
		if name == "proc_exit" {
			results = nil
		}
		if !slices.Equal(params, wanted.ParamTypes()) || !slices.Equal(results, wanted.ResultTypes()) {
			return fmt.Errorf("it imports %q with the wrong type", name)
		}
		if builders[module] == nil {
			builders[module] = engine.NewHostModuleBuilder(module)
		}
		builders[module].NewFunctionBuilder().WithGoFunction(function, params, results).Export(name)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Call makes an importedFunction an api.GoFunction.
func (f importedFunction) Call(ctx context.Context, stack []uint64) {
	g := ctx.Value(guestKey{}).(*guest)
	defer func() {
		if r := recover(); r != nil {
			g.unwind(r)
		}
	}()
	g.chargeStack()
	stack[0] = uint64(g.serve(f, stack))
}
