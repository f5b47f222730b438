//go:build !js

package packs

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/vsh/vsh/wasm"
)

// Installed returns the packs that shells get unless they are given others: the user's, and those
// that came with the program, unless the user has one of the same name. It says why any cannot be read.
func Installed() (packs []*wasm.Pack, damaged error) {
	packs, damaged = UserFolder().Packs()
	included, err := bundled()
	for _, pack := range included {
		replaced := slices.ContainsFunc(packs, func(own *wasm.Pack) bool { return own.Name == pack.Name })
		if !replaced {
			packs = append(packs, pack)
		}
	}
	return packs, errors.Join(damaged, err)
}

// bundled opens the packs in the folder vsh-tools beside the program, also if that is run through a link.
var bundled = sync.OnceValues(func() (packs []*wasm.Pack, damaged error) {
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return nil, nil
	}
	folder := Folder(filepath.Join(filepath.Dir(program), "vsh-tools"))
	for _, name := range folder.names() {
		pack, err := openFolderOrZip(folder.path(name))
		if err != nil {
			damaged = errors.Join(damaged, fmt.Errorf("tool pack %s: %w", folder.path(name), err))
			continue
		}
		packs = append(packs, pack)
	}
	return packs, damaged
})

// openFolderOrZip leaves a zip file open until the program ends. A wheel has its pack as one, or pip
// would compile the sources of the pack's Python for the host's.
func openFolderOrZip(path string) (*wasm.Pack, error) {
	if !strings.HasSuffix(path, ".zip") {
		return Open(path)
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	return wasm.OpenPack(archive)
}
