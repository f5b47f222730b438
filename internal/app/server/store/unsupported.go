//go:build wasm

package store

import (
	"context"
	"errors"
)

func openEmbedded(string) (Store, error) { return nil, errors.ErrUnsupported }

func openPostgres(context.Context, string) (Store, error) { return nil, errors.ErrUnsupported }

// Migrate needs sockets, which WebAssembly lacks.
func Migrate(context.Context, string, string) error { return errors.ErrUnsupported }
