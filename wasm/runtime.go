// Package wasm runs WASI preview 1 modules as commands, on the streams, environment, folder,
// filesystem and budget of their process.
//
//	runtime := wasm.New(wasm.Config{})
//	defer runtime.Close()
//	sh, err := vsh.New(vsh.Config{
//		Loaders:  []proc.Loader{runtime},                                // ./tool.wasm ARG
//		Commands: map[string]proc.Command{"tool": runtime.Command(tool)}, // tool ARG
//	})
//
// Modules need not be trusted: each is rewritten so that it can be stopped, and its memory is charged.
// The engine is wazero, except with GOOS=js, where it is the one that the npm package supplies.
package wasm

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/wasm/internal/instrument"
)

const (
	// maxModuleSize bounds a module that a script brings.
	maxModuleSize = 64 << 20
	// codeFactor is what such a module's compiled code is charged for each of its bytes.
	codeFactor = 5
)

// Config is how a Runtime keeps compiled code. The zero Config keeps it in memory only.
type Config struct {
	// CacheDir is a folder of the host for compiled code and bytecode, which is made if need be. That code
	// runs unchecked, so nobody else may be able to write there.
	CacheDir string
	// OnCompile is told when a module starts to be compiled, and done when that is over.
	OnCompile func(name string) (done func())
}

// A Runtime compiles each module once, for any number of shells. It is safe for concurrent use.
type Runtime struct {
	config    Config
	compilers chan struct{} // holds a value for each compilation under way
	derived   derivedCache

	mu      sync.Mutex
	modules map[digest]*module
	idle    []*module // those of scripts that nothing runs, oldest first
	closed  bool
	working sync.WaitGroup
}

type digest = [sha256.Size]byte

// New returns a runtime. It does no work until a module runs.
func New(config Config) *Runtime {
	return &Runtime{config: config, compilers: make(chan struct{}, 2), derived: newDerivedCache(config), modules: map[digest]*module{}}
}

// Command returns a module as a command. It is compiled on first use and kept until Close,
// at no charge to any shell. The caller must not change it.
func (r *Runtime) Command(module []byte) proc.Command {
	sum := sync.OnceValue(func() digest { return sha256.Sum256(module) })
	return func(p *proc.Proc) error {
		return r.run(p, source{sum: sum(), trusted: true, read: func() ([]byte, error) { return module, nil }})
	}
}

// Load makes a Runtime a proc.Loader, which runs the modules in a shell's filesystem.
func (r *Runtime) Load(path string, head []byte) proc.Command {
	if !bytes.HasPrefix(head, []byte(instrument.Magic)) {
		return nil
	}
	return func(p *proc.Proc) error {
		binary, err := readModule(p, path)
		if err != nil {
			return cannotExecute(p, err)
		}
		// The charge does not depend on what is cached, so neither does the outcome of a run.
		cost := int(min(instrument.CompileCost(binary), math.MaxInt))
		p.Meter.Reserve(cost)
		return r.run(p, source{sum: sha256.Sum256(binary), size: len(binary), compileCost: cost, read: func() ([]byte, error) { return binary, nil }})
	}
}

func readModule(p *proc.Proc, path string) ([]byte, error) {
	file, err := p.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	} else if info.Size() > maxModuleSize {
		return nil, fmt.Errorf("the module is larger than %s", budget.FormatBytes(maxModuleSize))
	}
	p.Meter.Reserve(int(info.Size()))
	binary := make([]byte, info.Size())
	_, err = io.ReadFull(file, binary)
	return binary, err
}

func (r *Runtime) run(p *proc.Proc, from source) error {
	m, err := r.acquire(p.Name(), from)
	if err != nil {
		return cannotExecute(p, err)
	}
	defer r.release(m)
	if m.trusted && !m.isReady() {
		p.AwaitOffTheClock(m.ready)
	}
	p.Await(m.ready)
	if m.err != nil {
		return cannotExecute(p, m.err)
	}
	p.Meter.Release(from.compileCost - codeFactor*from.size)
	return m.run(p)
}

func cannotExecute(p *proc.Proc, err error) error {
	p.Notef("cannot execute: %v", err)
	return proc.Exit(126)
}
