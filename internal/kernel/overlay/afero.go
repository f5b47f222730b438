package overlay

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/spf13/afero"
)

// Afero returns the view as an afero.Fs, with afero's symlink interfaces.
func (v View) Afero() afero.Fs { return &aferoView{v} }

// IOFS returns the view's working folder as an fs.FS.
func (v View) IOFS() fs.FS { return ioView{&aferoView{v}} }

type aferoView struct{ view View }

func (a *aferoView) Name() string { return "vsh" }

func (a *aferoView) Create(name string) (afero.File, error) {
	return a.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o666)
}

func (a *aferoView) Open(name string) (afero.File, error) { return a.OpenFile(name, os.O_RDONLY, 0) }

func (a *aferoView) OpenFile(name string, flag int, perm fs.FileMode) (afero.File, error) {
	file, err := a.view.Open(name, flag, perm)
	if err != nil {
		return nil, err
	}
	return &aferoFile{File: file, view: &a.view}, nil
}

func (a *aferoView) Mkdir(name string, perm fs.FileMode) error    { return a.view.Mkdir(name, perm) }
func (a *aferoView) MkdirAll(name string, perm fs.FileMode) error { return a.view.MkdirAll(name, perm) }
func (a *aferoView) RemoveAll(name string) error                  { return a.view.RemoveAll(name) }
func (a *aferoView) Rename(from, to string) error                 { return a.view.Rename(from, to) }
func (a *aferoView) Chmod(name string, mode fs.FileMode) error    { return a.view.Chmod(name, mode) }
func (a *aferoView) Stat(name string) (fs.FileInfo, error)        { return plainInfo(a.view.Stat(name)) }

func (a *aferoView) SymlinkIfPossible(target, name string) error    { return a.view.Symlink(target, name) }
func (a *aferoView) ReadlinkIfPossible(name string) (string, error) { return a.view.Readlink(name) }

func (a *aferoView) LstatIfPossible(name string) (fs.FileInfo, bool, error) {
	info, err := plainInfo(a.view.Lstat(name))
	return info, true, err
}

func (a *aferoView) Remove(name string) error {
	err := a.view.Unlink(name)
	if errors.Is(err, syscall.EISDIR) {
		return a.view.Rmdir(name)
	}
	return err
}

func (a *aferoView) Chown(name string, uid, gid int) error { return a.view.Chown(name, uid, gid, true) }

// Chown succeeds only if it changes nothing, as there is one user. An id of -1 is left as it is.
func (v *View) Chown(name string, uid, gid int, follow bool) error {
	return v.look("chown", name, follow, func(p place) error {
		if err := p.checkWritable(); err != nil || uid != -1 && uid != UID || gid != -1 && gid != UID {
			return firstError(err, syscall.EPERM)
		}
		return nil
	})
}

func (a *aferoView) Chtimes(name string, atime, mtime time.Time) error {
	return a.view.Chtimes(name, atime, mtime, true)
}

// plainInfo keeps a nil pointer out of the interface.
func plainInfo(info *Info, err error) (fs.FileInfo, error) {
	if err != nil {
		return nil, err
	}
	return info, nil
}

type aferoFile struct {
	*File
	view   *View
	unread []Entry
	listed bool
}

func (f *aferoFile) Stat() (fs.FileInfo, error)        { return plainInfo(f.File.Stat()) }
func (f *aferoFile) Sync() error                       { return nil }
func (f *aferoFile) WriteString(s string) (int, error) { return f.Write([]byte(s)) }

func (f *aferoFile) Readdirnames(count int) (names []string, err error) {
	if !f.listed {
		if f.unread, err = f.view.ReadDir(f.Path()); err != nil {
			return nil, err
		}
		f.listed = true
	}
	if count > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	for len(f.unread) > 0 && (count <= 0 || len(names) < count) {
		names, f.unread = append(names, f.unread[0].Name), f.unread[1:]
	}
	return names, nil
}

func (f *aferoFile) Readdir(count int) (infos []fs.FileInfo, err error) {
	names, err := f.Readdirnames(count)
	for _, name := range names {
		if info, err := f.view.Lstat(join(f.Path(), name)); err == nil { // else it has just gone
			infos = append(infos, info)
		}
	}
	return infos, err
}

func (f *aferoFile) ReadDir(count int) (entries []fs.DirEntry, err error) {
	infos, err := f.Readdir(count)
	for _, info := range infos {
		entries = append(entries, fs.FileInfoToDirEntry(info))
	}
	return entries, err
}

type ioView struct{ fs *aferoView }

func checkValid(op, name string) error {
	if !fs.ValidPath(name) {
		return &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	return nil
}

func (v ioView) Open(name string) (fs.File, error) {
	if err := checkValid("open", name); err != nil {
		return nil, err
	}
	return v.fs.Open(name)
}

func (v ioView) ReadLink(name string) (string, error) {
	if err := checkValid("readlink", name); err != nil {
		return "", err
	}
	return v.fs.view.Readlink(name)
}

func (v ioView) Lstat(name string) (fs.FileInfo, error) {
	if err := checkValid("lstat", name); err != nil {
		return nil, err
	}
	return plainInfo(v.fs.view.Lstat(name))
}
