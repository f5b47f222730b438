package packs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/vsh/vsh/wasm"
)

func openVerified(dir string) (*wasm.Pack, error) {
	pack, err := Open(dir)
	if err != nil {
		return nil, err
	}
	return pack, pack.Verify()
}

// Add installs the pack in dir, in place of one of its name. It does so only once its copy has been checked too.
func (f Folder) Add(dir string) (*wasm.Pack, error) {
	pack, err := openVerified(dir)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(f.checkClashes(pack), os.MkdirAll(string(f), 0o755)); err != nil {
		return nil, err
	}
	staging, err := os.MkdirTemp(string(f), ".new")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	fresh := filepath.Join(staging, "new")
	if err := os.CopyFS(fresh, os.DirFS(dir)); err != nil {
		return nil, err
	}
	if _, err := openVerified(fresh); err != nil {
		return nil, err
	}
	if err := replace(f.path(pack.Name), fresh, filepath.Join(staging, "old")); err != nil {
		return nil, err
	}
	return Open(f.path(pack.Name))
}

// replace moves target aside, if it exists, and puts fresh in its place.
func replace(target, fresh, aside string) error {
	if err := os.Rename(target, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := os.Rename(fresh, target)
	if err != nil {
		_ = os.Rename(aside, target) // there may be none
	}
	return err
}

func (f Folder) checkClashes(pack *wasm.Pack) error {
	others, _ := f.Packs()
	provided := slices.AppendSeq(slices.Collect(maps.Keys(pack.Modules)), maps.Keys(pack.Folders))
	for _, other := range others {
		for _, name := range provided {
			if other.Name != pack.Name && cmp.Or(other.Modules[name], other.Folders[name]) != "" {
				return fmt.Errorf("the pack %s already provides %s", other.Name, name)
			}
		}
	}
	return nil
}

// Remove uninstalls a pack.
func (f Folder) Remove(name string) error {
	if !slices.Contains(f.names(), name) {
		return fmt.Errorf("no pack named %q is installed", name)
	}
	return os.RemoveAll(f.path(name))
}
