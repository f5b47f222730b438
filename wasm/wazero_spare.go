//go:build !js

package wasm

import (
	"context"
	"errors"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/vsh/vsh/internal/kernel/sched"
)

// Filling an interpreter's table and memory is a tenth of its start. So once one of the embedder's modules has
// started twice, its next instance is made ahead. That has run nothing, and is charged to the guest that takes it.

type spare struct {
	ready   <-chan struct{}
	memory  linearMemory
	running api.Module // nil if it could not be made
}

// A spareSlot holds a module's one spare.
type spareSlot struct {
	mu         sync.Mutex
	next       *spare
	hasStarted bool
}

var errNoMemory = errors.New("the host has no memory for the module")

func (m *module) instantiate(memory *linearMemory) (api.Module, error) {
	ctx := experimental.WithMemoryAllocator(context.Background(), memory)
	return m.engine.InstantiateModule(ctx, m.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions())
}

// takeSpare returns nil if there is none.
func (m *module) takeSpare() *spare {
	if !m.trusted {
		return nil
	}
	slot := m.spares
	slot.mu.Lock()
	taken := slot.next
	if slot.hasStarted {
		slot.next = m.newSpare()
	}
	slot.hasStarted = true
	slot.mu.Unlock()
	return taken.await()
}

func (m *module) newSpare() *spare {
	s := &spare{memory: linearMemory{prefersHugePages: true}}
	s.ready = sched.Outside(func() {
		defer func() {
			if r := recover(); r != nil && r != errNoMemory {
				panic(r)
			}
		}()
		s.running, _ = m.instantiate(&s.memory) // a guest then meets the fault itself
	})
	return s
}

// await returns nil unless there is an instance.
func (s *spare) await() *spare {
	if s == nil {
		return nil
	}
	<-s.ready
	if s.running == nil {
		s.memory.free()
		return nil
	}
	return s
}

// drop is called when the module has no users.
func (slot *spareSlot) drop() {
	if s := slot.next.await(); s != nil {
		(&instance{running: s.running, memory: &s.memory}).free()
	}
	slot.next = nil
}
