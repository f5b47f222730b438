package wasm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/wasm/internal/instrument"
)

// The modules of scripts that are kept compiled while nothing runs them.
const maxIdleModules, maxIdleBytes = 32, 64 << 20

var errNoStart = errors.New("it is not a WASI command, as it exports no _start")

// A source is a module that may not have been read yet.
type source struct {
	sum     digest
	read    func() ([]byte, error)
	trusted bool // it is the embedder's, and costs its process nothing

	size, compileCost int
}

// key names the compiled module. A script's is rewritten in another way than the embedder's.
func (s source) key() digest {
	return sha256.Sum256(fmt.Appendf(s.sum[:], "%d %t", instrument.Revision, s.trusted))
}

// A module is compiled once, for any number of guests.
type module struct {
	sum    digest
	size   int
	users  int
	cancel context.CancelFunc

	trusted bool // it is the embedder's: no script chose its code, and it is kept until Close
	derived derivedCache

	ready  <-chan struct{} // closed once the fields below are set
	err    error
	traits instrument.Module
	code
}

// acquire returns the module for a source, which may still be compiling.
func (r *Runtime) acquire(name string, from source) (*module, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, errors.New("the WASI runtime is closed")
	}
	key := from.key()
	m := r.modules[key]
	if m == nil {
		ctx, cancel := context.WithCancel(context.Background())
		m = &module{sum: key, size: from.size, cancel: cancel, trusted: from.trusted, derived: r.derived}
		r.modules[key] = m
		r.working.Add(1)
		m.ready = sched.Outside(func() {
			defer r.working.Done()
			m.err = r.compile(ctx, m, name, from)
		})
	}
	m.users++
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
	case r.closed, m.isReady() && m.err != nil, !m.isReady() && !m.trusted:
		r.discard(m)
	case !m.trusted:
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
	if !from.trusted { // so scripts cannot make the embedder's tools wait
		select {
		case r.compilers <- struct{}{}:
			defer func() { <-r.compilers }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if m.restore(ctx, r.config) {
		return nil
	}
	binary, err := from.read()
	if err != nil {
		return err
	}
	return m.translate(ctx, binary, name, r.config)
}
