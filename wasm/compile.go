package wasm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/vsh/vsh/internal/instrument"
	"github.com/vsh/vsh/internal/sched"
)

// The modules of scripts that are kept compiled while nothing runs them.
const maxIdleModules, maxIdleBytes = 32, 64 << 20

// A source is a module that may not have been read yet.
type source struct {
	sum  digest
	read func() ([]byte, error)
	keep bool // it is the embedder's, and costs its process nothing

	size, compileCost int
}

// A module has a wazero runtime of its own, so that closing that frees all that it brought.
type module struct {
	sum    digest
	size   int
	keep   bool
	users  int
	cancel context.CancelFunc

	ready    <-chan struct{} // closed once the fields below are set
	err      error
	traits   instrument.Module
	engine   wazero.Runtime
	cache    wazero.CompilationCache
	compiled wazero.CompiledModule
}

// acquire returns the module for a source, which may still be compiling.
func (r *Runtime) acquire(name string, from source) (*module, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, errors.New("the WASI runtime is closed")
	}
	m := r.modules[from.sum]
	if m == nil {
		ctx, cancel := context.WithCancel(context.Background())
		m = &module{sum: from.sum, size: from.size, cancel: cancel}
		r.modules[from.sum] = m
		r.working.Add(1)
		m.ready = sched.Outside(func() {
			defer r.working.Done()
			m.err = r.compile(ctx, m, name, from)
		})
	}
	m.users++
	m.keep = m.keep || from.keep
	r.idle = slices.DeleteFunc(r.idle, func(other *module) bool { return other == m })
	return m, nil
}

func (m *module) isReady() bool {
	select {
	case <-m.ready:
		return true
	default:
		return false
	}
}

func (r *Runtime) release(m *module) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch m.users--; {
	case m.users > 0:
	case r.closed, m.isReady() && m.err != nil, !m.isReady() && !m.keep:
		r.discard(m)
	case !m.keep:
		r.idle = append(r.idle, m)
		total := 0
		for _, idle := range r.idle {
			total += idle.size
		}
		for len(r.idle) > maxIdleModules || total > maxIdleBytes {
			total -= r.idle[0].size
			r.discard(r.idle[0])
			r.idle = slices.Delete(r.idle, 0, 1)
		}
	}
}

// discard frees a module that has no users, once its compilation has stopped.
func (r *Runtime) discard(m *module) {
	delete(r.modules, m.sum)
	m.cancel()
	r.working.Add(1)
	sched.Outside(func() {
		defer r.working.Done()
		<-m.ready
		m.close()
	})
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

// Close stops what is compiling and frees the compiled code. Close the runtime's shells first.
func (r *Runtime) Close() error {
	r.mu.Lock()
	r.closed, r.idle = true, nil
	for _, m := range r.modules {
		if m.users == 0 {
			r.discard(m)
		}
	}
	r.mu.Unlock()
	r.working.Wait()
	return nil
}

func (r *Runtime) compile(ctx context.Context, m *module, name string, from source) error {
	if !from.keep { // so scripts cannot make the embedder's tools wait
		select {
		case r.compilers <- struct{}{}:
			defer func() { <-r.compilers }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	binary, err := from.read()
	if err != nil {
		return err
	}
	rewritten, err := instrument.Rewrite(binary)
	if err != nil {
		return fmt.Errorf("invalid module: %w", err)
	}
	m.traits, m.traits.Binary = *rewritten, nil
	build := func(dir string) error { return m.build(ctx, rewritten.Binary, dir) }
	cache := diskCache(r.config.CacheDir)
	if cache.load(m.sum, build) {
		return nil
	}
	if r.config.OnCompile != nil {
		defer r.config.OnCompile(name)()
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
		return errors.New("it is not a WASI command, as it exports no _start")
	}
	return provideImports(ctx, m.engine, m.compiled.ImportedFunctions())
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
