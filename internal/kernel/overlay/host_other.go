//go:build !linux && !js

package overlay

import (
	"io/fs"
	"os"
	"syscall"
)

// An openDir is a host folder. os.Root follows links that stay inside it, which could lead
// to an ignored file, so what is opened is checked against what the name is.
type openDir struct{ root *os.Root }

func openTop(path string) (*openDir, error) {
	root, err := os.OpenRoot(path)
	return &openDir{root}, err
}

func (d *openDir) close() { _ = d.root.Close() }

func (d *openDir) openDir(name string) (*openDir, error) {
	named, err := d.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	root, err := d.root.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := root.Stat("."); err != nil || !named.IsDir() || !os.SameFile(named, opened) {
		_ = root.Close()
		return nil, syscall.ENOTDIR
	}
	return &openDir{root}, nil
}

func (d *openDir) lstat(name string) (attributes, error) {
	info, err := d.root.Lstat(name)
	if err != nil {
		return attributes{}, err
	}
	attrs := attributesOf(info)
	if attrs.mode.Perm() == 0 { // WASI hosts tell no permissions
		attrs.mode |= 0o755
	}
	return attrs, nil
}

func (d *openDir) list() (entries []Entry, err error) {
	listed, err := fs.ReadDir(d.root.FS(), ".")
	for _, entry := range listed {
		entries = append(entries, Entry{entry.Name(), entry.Type()})
	}
	return entries, err
}

func (d *openDir) open(name string) (lowerFile, error) {
	named, err := d.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !named.Mode().IsRegular() {
		return nil, syscall.EACCES
	}
	file, err := d.root.Open(name)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(named, opened) {
		_ = file.Close()
		return nil, syscall.EACCES
	}
	return file, nil
}

func (d *openDir) readlink(name string) (string, error) { return d.root.Readlink(name) }
