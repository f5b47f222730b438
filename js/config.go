//go:build js

package main

import (
	"context"
	"sync"
	"syscall/js"

	"github.com/vsh/vsh/internal/app/binding"
	"github.com/vsh/vsh/internal/app/spec"
	"github.com/vsh/vsh/wasm"
)

// A caller is the hooks that src/options.ts makes for a shell. None of them throws.
type caller struct{ hooks js.Value }

func (c caller) Parts(s spec.Spec) (spec.Parts, error) {
	parts := spec.Parts{Modules: modules(), OpenPack: openPack}
	err := useFetch(&parts, s.Network, c.hooks)
	return parts, err
}

func (c caller) Content(ctx context.Context, file binding.GivenFile) ([]byte, error) {
	if !file.Lazy {
		return toGo(c.hooks.Get("contents").Index(file.Content)), nil
	}
	loaded, err := ask(ctx, c.hooks, "load", file.Content)
	return toGo(loaded), err
}

func (c caller) StartCommand(handle int, invocation binding.Invocation) (kill func()) {
	abort := c.hooks.Call("command", invocation.Name, handle, encode(invocation))
	return func() { abort.Invoke() }
}

// modules compiles each tool once, for all shells.
var modules = sync.OnceValue(func() *wasm.Runtime { return wasm.New(wasm.Config{}) })

// packFiles keeps what has been fetched, by the URL of its pack.
var packFiles = map[string]*packFS{}

func openPack(url string) (*wasm.Pack, error) {
	if packFiles[url] == nil {
		packFiles[url] = &packFS{url: url, contents: map[string][]byte{}}
	}
	pack, err := wasm.OpenPack(packFiles[url])
	if err != nil {
		return nil, binding.WithCode("load_failed", err)
	}
	return pack, nil
}
