// Package statefile keeps a shell in a file of the host, for programs that take turns with it.
package statefile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/vsh/vsh"
)

// A File is a locked state file. Others wait for it until Close, or until the process dies.
type File struct {
	path string
	lock *os.File
}

// Lock waits for its turn with the state at path, which need not exist yet.
func Lock(path string) (*File, error) {
	// The state itself is replaced on each save, so the lock is on a file beside it.
	lock, err := os.OpenFile(path+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lockFile(lock); err != nil {
		return nil, errors.Join(fmt.Errorf("locking %s: %w", lock.Name(), err), lock.Close())
	}
	return &File{path, lock}, nil
}

// Close ends the turn.
func (f *File) Close() error { return f.lock.Close() }

// Load returns the saved shell, or a new one if nothing has been saved.
func (f *File) Load(config vsh.Config) (*vsh.Shell, error) {
	file, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return vsh.New(config)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return vsh.Load(file, config)
}

// Save replaces the file atomically. It returns how many processes of jobs it could not save.
func (f *File) Save(sh *vsh.Shell) (unsaved int, err error) {
	temporary, err := os.CreateTemp(filepath.Dir(f.path), filepath.Base(f.path)+".*")
	if err != nil {
		return 0, err
	}
	unsaved, err = sh.Save(temporary)
	if err = errors.Join(err, temporary.Sync(), temporary.Close()); err == nil {
		err = os.Rename(temporary.Name(), f.path)
	}
	if err != nil {
		_ = os.Remove(temporary.Name())
	}
	return unsaved, err
}

// Sum returns the checksum that the state ends with, which tells one save from another, or "" if there is none.
func (f *File) Sum() string {
	file, err := os.Open(f.path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	var sum [sha256.Size]byte
	if _, err := file.Seek(-sha256.Size, io.SeekEnd); err != nil {
		return ""
	}
	n, _ := file.Read(sum[:])
	return string(sum[:n])
}
