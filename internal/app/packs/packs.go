// Package packs finds the tool packs that are installed on the host, and installs them.
package packs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/vsh/vsh/wasm"
)

// A Folder holds each installed pack under its name. It is empty for a user with no home.
type Folder string

// UserFolder returns where the user's packs are kept.
func UserFolder() Folder {
	dir := os.Getenv("VSH_TOOLS")
	if dir != "" {
		return Folder(dir)
	}
	data := os.Getenv("XDG_DATA_HOME")
	home, err := os.UserHomeDir()
	if data == "" && err == nil {
		data = filepath.Join(home, ".local", "share")
	}
	if runtime.GOOS == "windows" {
		data = cmp.Or(os.Getenv("LocalAppData"), data)
	}
	if data == "" {
		return ""
	}
	return Folder(filepath.Join(data, "vsh", "tools"))
}

// Open returns the pack in a folder of the host.
func Open(dir string) (*wasm.Pack, error) { return wasm.OpenPack(os.DirFS(dir)) }

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

func (f Folder) names() (names []string) {
	entries, _ := os.ReadDir(string(f)) // no folder means no packs
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Packs returns the folder's packs that can be read, and says why the others cannot.
func (f Folder) Packs() (packs []*wasm.Pack, damaged error) {
	for _, name := range f.names() {
		pack, err := Open(f.path(name))
		if err != nil {
			damaged = errors.Join(damaged, fmt.Errorf("tool pack %s: %w; 'vsh tools remove %[1]s' removes it", name, err))
			continue
		}
		packs = append(packs, pack)
	}
	return packs, damaged
}

// RuntimeConfig returns the settings of a runtime that keeps compiled code in the user's cache.
func RuntimeConfig() wasm.Config {
	var config wasm.Config
	dir, err := os.UserCacheDir()
	if err == nil {
		config.CacheDir = filepath.Join(dir, "vsh", "wasm")
	}
	return config
}

var shared = sync.OnceValue(func() *wasm.Runtime { return wasm.New(RuntimeConfig()) })

// SharedRuntime returns a runtime that lasts as long as the process, so that each tool is compiled once for all shells.
func SharedRuntime() *wasm.Runtime { return shared() }
