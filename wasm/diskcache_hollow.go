//go:build !js

package wasm

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/vsh/vsh/wasm/internal/instrument"
	"github.com/vsh/vsh/wasm/internal/tighten"
)

// Even with its machine code in the cache, wazero validates a module's functions again, which for Python takes
// longer than all else that starting it does. So an entry holds the module without their bodies, and the real
// machine code in the file where wazero looks for that hollow module's.

const (
	hollowName = "hollow.wasm"
	traitsName = "traits.json"
)

var errNoMachineCode = errors.New("wazero does not keep machine code as expected")

// machineCodeIn returns the files that wazero has written to a folder.
func machineCodeIn(dir string) (paths []string) {
	eachFile(dir, func(path string, _ fs.FileInfo) {
		if filepath.Dir(path) != filepath.Clean(dir) {
			paths = append(paths, path)
		}
	})
	return paths
}

// hollowOut completes an entry in which the module has just been compiled.
func (m *module) hollowOut(ctx context.Context, rewritten []byte, dir string) error {
	whole := machineCodeIn(dir)
	if len(whole) != 1 { // as where wazero interprets
		return errNoMachineCode
	}
	if m.trusted && runtime.GOARCH == "amd64" {
		if err := tightenFile(whole[0]); err != nil {
			return err
		}
	}
	hollow := instrument.Hollow(rewritten)
	var trial module
	defer trial.close()
	if err := trial.build(ctx, hollow, dir); err != nil {
		return err
	}
	others := slices.DeleteFunc(machineCodeIn(dir), func(path string) bool { return path == whole[0] })
	if len(others) != 1 {
		return errNoMachineCode
	}
	traits, err := json.Marshal(m.traits)
	return errors.Join(err,
		os.Rename(whole[0], others[0]),
		os.WriteFile(filepath.Join(dir, hollowName), hollow, 0o600),
		os.WriteFile(filepath.Join(dir, traitsName), traits, 0o600))
}

// tightenFile leaves code that package tighten does not know as it is.
func tightenFile(path string) error {
	loose, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	tight, err := tighten.CacheFile(loose)
	if err != nil {
		return nil
	}
	return os.WriteFile(path, tight, 0o600)
}

// buildHollow loads the module from an entry.
func (m *module) buildHollow(ctx context.Context, dir string) error {
	hollow, err := os.ReadFile(filepath.Join(dir, hollowName))
	if err != nil {
		return err
	}
	traits, err := os.ReadFile(filepath.Join(dir, traitsName))
	if err != nil {
		return err
	}
	before := stampOf(dir)
	if err := errors.Join(json.Unmarshal(traits, &m.traits), m.build(ctx, hollow, dir)); err != nil {
		m.close()
		return err
	}
	if stampOf(dir) != before { // it has compiled the traps, being another version or on another processor
		m.close()
		return errNoMachineCode
	}
	return nil
}

// stampOf changes when wazero writes to a folder.
func stampOf(dir string) (stamp string) {
	eachFile(dir, func(path string, info fs.FileInfo) { stamp += path + info.ModTime().String() })
	return stamp
}
