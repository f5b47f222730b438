//go:build !js

package wasm

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/sys"

	"github.com/vsh/vsh/wasm/internal/instrument"
)

// fuel is what the countdown starts from.
const fuel = 16 << 10

// A module's code has a wazero runtime of its own, so that closing that frees all that it brought.
type code struct {
	engine   wazero.Runtime
	cache    wazero.CompilationCache
	compiled wazero.CompiledModule
}

func (m *module) close() {
	if m.engine != nil {
		_ = m.engine.Close(context.Background()) // it only unmaps code
	}
	if m.cache != nil {
		_ = m.cache.Close(context.Background())
	}
	m.engine, m.cache = nil, nil
}

func (m *module) translate(ctx context.Context, binary []byte, name string, config Config) error {
	rewritten, err := instrument.Rewrite(binary)
	if err != nil {
		return fmt.Errorf("invalid module: %w", err)
	}
	m.traits, m.traits.Binary = *rewritten, nil
	build := func(dir string) error { return m.build(ctx, rewritten.Binary, dir) }
	cache := diskCache(config.CacheDir)
	if cache.load(m.sum, build) {
		return nil
	}
	if config.OnCompile != nil {
		defer config.OnCompile(name)()
	}
	if err := cache.store(m.sum, build); err != nil {
		return fmt.Errorf("invalid module: %s", firstLine(err))
	}
	return nil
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
	memory    linearMemory
	stack     reflect.Value // wazero's slice
	stackSize int
	unwinding any // the panic that is ending the process
}

func (i *instance) free() { i.memory.free() }

type guestKey struct{}

func (g *guest) execute(m *module) error {
	ctx := experimental.WithMemoryAllocator(context.WithValue(context.Background(), guestKey{}, g), (*allocator)(g))
	instance, err := m.engine.InstantiateModule(ctx, m.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		return cannotExecute(g.p, errors.New("invalid module: "+firstLine(err)))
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
		return g.trapped(strings.TrimPrefix(firstLine(err), "wasm error: "))
	}
	return nil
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

// Call makes a hostFunction an api.GoFunction.
func (f hostFunction) Call(ctx context.Context, stack []uint64) {
	g := ctx.Value(guestKey{}).(*guest)
	defer func() {
		if r := recover(); r != nil {
			g.unwind(r)
		}
	}()
	g.chargeStack()
	stack[0] = uint64(g.serve(f, stack))
}
