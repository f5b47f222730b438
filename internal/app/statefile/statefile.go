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
	// The state itself is replaced now and then, so the lock is on a file beside it.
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

// open does not keep others from replacing the file, on any system.
func (f *File) open(flag int) (*os.File, error) {
	resolved, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		return nil, err
	}
	dir, err := os.OpenRoot(filepath.Dir(resolved))
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	return dir.OpenFile(filepath.Base(resolved), flag, 0)
}

// Load returns the saved shell, or a new one if nothing has been saved. The shell reads from the
// file on demand, and so keeps it open until it is collected.
func (f *File) Load(config vsh.Config, options ...vsh.LoadOption) (*vsh.Shell, error) {
	file, err := f.open(os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return vsh.New(config)
	} else if err != nil {
		return nil, err
	}
	sh, err := vsh.Open(file, config, options...)
	if err != nil {
		_ = file.Close() // it was only read
	}
	return sh, err
}

// Save adds to the file what has changed, or now and then replaces it. Either is atomic. It
// returns how many processes of jobs it could not save.
func (f *File) Save(sh *vsh.Shell) (unsaved int, err error) {
	if file, err := f.open(os.O_RDWR); err == nil {
		updated, err := sh.Update(file)
		if err = errors.Join(err, file.Close()); updated || err != nil {
			return len(sh.Processes()), err
		}
	}
	return f.replace(sh)
}

func (f *File) replace(sh *vsh.Shell) (unsaved int, err error) {
	// The lock makes one name enough, and the next save clears up after a crash.
	name := f.path + ".new"
	_ = os.Remove(name)
	temporary, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	unsaved, err = sh.Save(temporary, vsh.ForUpdate())
	if err = errors.Join(err, temporary.Sync(), temporary.Close()); err == nil {
		err = os.Rename(name, f.path)
	}
	if err != nil {
		_ = os.Remove(name)
	}
	return unsaved, err
}

// Sum returns what tells one save from another, or "" if there is none.
func (f *File) Sum() string {
	file, err := f.open(os.O_RDONLY)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	// The start says where the last record is. The end has that record, or the checksum of version 1.
	const part = 4096
	size, _ := file.Seek(0, io.SeekEnd)
	sum := sha256.New()
	_, _ = io.Copy(sum, io.MultiReader(io.NewSectionReader(file, 0, part), io.NewSectionReader(file, max(0, size-part), part)))
	return string(sum.Sum(nil))
}
