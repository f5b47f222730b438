//go:build js && !git

package main

import (
	"syscall/js"

	"github.com/vsh/vsh/internal/app/spec"
)

// useFetch does nothing in the core module, which has no room for net/http.
func useFetch(*spec.Parts, spec.Network, js.Value) error { return nil }
