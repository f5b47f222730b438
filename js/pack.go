//go:build js

package main

import (
	"fmt"
	"maps"
	"sync"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/wasm"
)

// modules compiles each tool once, for all shells.
var modules = sync.OnceValue(func() *wasm.Runtime { return wasm.New(wasm.Config{}) })

// packFiles keeps what has been fetched, by the URL of its pack.
var packFiles = map[string]*packFS{}

type loadError struct{ error }

// addWASI lets a configuration's shells run modules and the tools of the packs.
func addWASI(config *vsh.Config, urls []string) error {
	config.Loaders = append(config.Loaders, modules())
	for _, url := range urls {
		if packFiles[url] == nil {
			packFiles[url] = &packFS{url: url, contents: map[string][]byte{}}
		}
		pack, err := wasm.OpenPack(packFiles[url])
		if err != nil {
			return loadError{fmt.Errorf("cannot load the tool pack %s: %w", url, err)}
		}
		maps.Copy(config.Commands, pack.Commands(modules()))
		config.Mounts = append(config.Mounts, pack.Mounts()...)
	}
	return nil
}
