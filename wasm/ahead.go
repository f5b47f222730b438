package wasm

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// Compile compiles the modules of some of the pack's commands, or of all if none is named, so that no run
// waits for that. The code stays in the runtime, and in its CacheDir for later ones.
func (pack *Pack) Compile(ctx context.Context, r *Runtime, commands ...string) error {
	if len(commands) == 0 {
		commands = slices.Sorted(maps.Keys(pack.Modules))
	}
	for _, name := range commands {
		if err := pack.compile(ctx, r, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (pack *Pack) compile(ctx context.Context, r *Runtime, command string) error {
	module, ok := pack.Modules[command]
	if !ok {
		return fmt.Errorf("the pack %s has no such command", pack.Name)
	}
	from, err := pack.source(module)
	if err != nil {
		return err
	}
	m, err := r.acquire(command, from)
	if err != nil {
		return err
	}
	defer r.release(m)
	select {
	case <-m.ready:
		return m.err
	case <-ctx.Done():
		return ctx.Err()
	}
}
