package packs

import (
	"context"

	"github.com/vsh/vsh/wasm"
)

// Installed returns nothing: in JavaScript, a shell has only the packs that it is given.
func Installed() ([]*wasm.Pack, error) { return nil, nil }

// AddFrom installs the pack in a folder. Archives are left out here, to keep the npm package small.
func (f Folder) AddFrom(_ context.Context, source, _ string) (*wasm.Pack, error) {
	return f.Add(source)
}
