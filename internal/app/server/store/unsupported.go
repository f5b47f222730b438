//go:build wasm

package store

import (
	"context"
	"errors"
)

func openEmbedded(string) (Store, error) { return nil, errors.ErrUnsupported }

func openPostgres(context.Context, string) (Store, error) { return nil, errors.ErrUnsupported }
