package vsh_test

import (
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/afero"
)

// A fault fails one call to the host. If it is a crash, it fails all later ones too.
type fault struct {
	mu      sync.Mutex
	calls   int
	at      int // 0 for none
	isCrash bool
}

func (f *fault) arm(at int, isCrash bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls, f.at, f.isCrash = 0, at, isCrash
}

func (f *fault) do(call func() error) error {
	f.mu.Lock()
	f.calls++
	fails := f.at > 0 && (f.calls == f.at || f.isCrash && f.calls > f.at)
	f.mu.Unlock()
	if fails {
		return syscall.EIO
	}
	return call()
}

// A faultyHost passes every call to a folder through a fault. It has no hard links.
type faultyHost struct {
	afero.Fs
	*fault
}

// A faultyLinker has them.
type faultyLinker struct{ faultyHost }

func (h faultyLinker) Link(existing, name string) error {
	return h.do(func() error { return h.Fs.(interface{ Link(a, b string) error }).Link(existing, name) })
}

func (h faultyHost) Remove(name string) error { return h.do(func() error { return h.Fs.Remove(name) }) }
func (h faultyHost) Rename(a, b string) error { return h.do(func() error { return h.Fs.Rename(a, b) }) }

func (h faultyHost) Mkdir(name string, perm fs.FileMode) error {
	return h.do(func() error { return h.Fs.Mkdir(name, perm) })
}

func (h faultyHost) MkdirAll(name string, perm fs.FileMode) error {
	return h.do(func() error { return h.Fs.MkdirAll(name, perm) })
}

func (h faultyHost) Chmod(name string, perm fs.FileMode) error {
	return h.do(func() error { return h.Fs.Chmod(name, perm) })
}

func (h faultyHost) Chtimes(name string, atime, mtime time.Time) error {
	return h.do(func() error { return h.Fs.Chtimes(name, atime, mtime) })
}

func (h faultyHost) SymlinkIfPossible(target, name string) error {
	return h.do(func() error { return h.Fs.(afero.Linker).SymlinkIfPossible(target, name) })
}

func (h faultyHost) ReadlinkIfPossible(name string) (target string, err error) {
	err = h.do(func() (err error) {
		target, err = h.Fs.(afero.LinkReader).ReadlinkIfPossible(name)
		return err
	})
	return target, err
}

func (h faultyHost) LstatIfPossible(name string) (info fs.FileInfo, _ bool, err error) {
	err = h.do(func() (err error) {
		info, _, err = h.Fs.(afero.Lstater).LstatIfPossible(name)
		return err
	})
	return info, true, err
}

func (h faultyHost) Open(name string) (afero.File, error) { return h.OpenFile(name, os.O_RDONLY, 0) }

func (h faultyHost) OpenFile(name string, flag int, perm fs.FileMode) (file afero.File, err error) {
	err = h.do(func() (err error) {
		file, err = h.Fs.OpenFile(name, flag, perm)
		return err
	})
	if err != nil {
		return nil, err
	}
	return faultyHandle{file, h.fault}, nil
}

type faultyHandle struct {
	afero.File
	*fault
}

func (f faultyHandle) Fd() uintptr { return f.File.(*os.File).Fd() }

// Sync waits for no disk, as no test cuts the power.
func (f faultyHandle) Sync() error { return f.do(func() error { return nil }) }

func (f faultyHandle) Truncate(size int64) error {
	return f.do(func() error { return f.File.Truncate(size) })
}

// Write has written a part when it fails.
func (f faultyHandle) Write(b []byte) (int, error) {
	n, err := f.File.Write(b[:len(b)/2])
	if err != nil {
		return n, err
	}
	err = f.do(func() error {
		rest, err := f.File.Write(b[n:])
		n += rest
		return err
	})
	return n, err
}

func (f faultyHandle) ReadAt(b []byte, off int64) (n int, err error) {
	err = f.do(func() (err error) {
		n, err = f.File.ReadAt(b, off)
		return err
	})
	return n, err
}
