package overlay

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/spf13/afero"
)

// A layer is what lies under the overlay of one mount. Its paths are relative, with "."
// for its top, and no part of one is a symlink. Its errors are bare errnos.
type layer interface {
	check() error
	kind(path string) (fs.FileMode, error)
	lstat(path string) (attributes, error)
	list(path string) ([]Entry, error)
	open(path string) (lowerFile, error)
	readlink(path string) (string, error)
}

type lowerFile interface {
	io.ReaderAt
	io.Closer
}

// An Entry is a name in a folder.
type Entry struct {
	Name string
	Type fs.FileMode
}

func (f *FS) newLayer(m *mount) layer {
	if dir, ok := m.source.(*hostDir); ok {
		return &hostLayer{path: dir.path, troubles: &f.troubles, memo: f.config.Memo, seed: m.seed}
	}
	return aferoLayer{fs: withPatience(m.source), troubles: &f.troubles}
}

// toErrno drops what an error says of the host.
func toErrno(err error) error {
	var errno syscall.Errno
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return syscall.ENOENT
	case errors.Is(err, fs.ErrPermission):
		return syscall.EACCES
	case errors.As(err, &errno):
		return errno
	}
	return syscall.EIO
}

type aferoLayer struct {
	fs    afero.Fs
	masks bool // passwords in git's settings

	troubles *troubles
}

// name gives the source's name for a path. Sources differ in whether they want it absolute,
// and afero.MemMapFs keeps "a" and "/a" apart, so both are tried.
func (l aferoLayer) name(path string) (string, fs.FileInfo, error) {
	info, err := l.stat(path)
	if err == nil {
		return path, info, nil
	}
	if _, isHost := l.fs.(*afero.OsFs); !isHost && !isPatient(l.fs) {
		if info, absErr := l.stat("/" + path); absErr == nil {
			return "/" + path, info, nil
		}
	}
	return "", nil, l.troubles.note(err)
}

func (l aferoLayer) stat(name string) (fs.FileInfo, error) {
	if source, ok := l.fs.(afero.Lstater); ok {
		info, _, err := source.LstatIfPossible(name)
		return info, err
	}
	return l.fs.Stat(name)
}

func (l aferoLayer) check() error {
	kind, err := l.kind(".")
	if err == nil && !kind.IsDir() {
		return syscall.ENOTDIR
	}
	return err
}

func (l aferoLayer) kind(path string) (fs.FileMode, error) {
	attrs, err := l.lstat(path)
	return attrs.mode.Type(), err
}

func (l aferoLayer) lstat(path string) (attributes, error) {
	_, info, err := l.name(path)
	if err != nil {
		return attributes{}, err
	}
	attrs := attributesOf(info)
	// Many sources keep no permissions, above all for folders that they made on the way.
	if info.IsDir() {
		attrs.mode = attrs.mode&modeBits | fs.ModeDir | 0o700
	} else if attrs.mode &^= fs.ModeTemporary; attrs.mode.Perm() == 0 {
		attrs.mode |= 0o644
	}
	return attrs, nil
}

func (l aferoLayer) list(path string) (entries []Entry, err error) {
	name, _, err := l.name(path)
	if err != nil {
		return nil, err
	}
	infos, err := afero.ReadDir(l.fs, name)
	for _, info := range infos {
		entry := Entry{info.Name(), info.Mode().Type()}
		if info.IsDir() {
			entry.Type = fs.ModeDir
		}
		entries = append(entries, entry)
	}
	return entries, l.troubles.note(err)
}

func (l aferoLayer) open(path string) (lowerFile, error) {
	name, _, err := l.name(path)
	if err != nil {
		return nil, err
	}
	file, err := l.fs.OpenFile(name, os.O_RDONLY, 0)
	if err == nil && l.masks {
		return withoutPasswords(l, path, file)
	}
	return file, l.troubles.note(err)
}

func (l aferoLayer) readlink(path string) (string, error) {
	source, ok := l.fs.(afero.LinkReader)
	name, _, err := l.name(path)
	if !ok || err != nil {
		return "", syscall.EIO
	}
	target, err := source.ReadlinkIfPossible(name)
	return target, l.troubles.note(err)
}
