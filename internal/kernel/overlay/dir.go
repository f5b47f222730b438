package overlay

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/afero"
)

// Dir returns the host folder at path as an afero.Fs that no name or symlink can lead out of.
// It holds nothing open, and a missing folder is reported when a shell is made on it.
func Dir(path string) afero.Fs {
	if absolute, err := filepath.Abs(path); err == nil && path != "" {
		path = absolute
	}
	return &hostDir{path}
}

type hostDir struct{ path string }

// realPath is the same for all spellings of the folder.
func (d *hostDir) realPath() string {
	if resolved, err := filepath.EvalSymlinks(d.path); err == nil {
		return resolved
	}
	return d.path
}

func local(name string) string { return "./" + strings.TrimLeft(filepath.ToSlash(name), "/") }

func (d *hostDir) with(use func(*os.Root) error) error {
	root, err := os.OpenRoot(d.path)
	if err != nil {
		return toErrno(err)
	}
	defer func() { _ = root.Close() }()
	return use(root)
}

func (d *hostDir) Name() string { return "vfs.Dir" }

func (d *hostDir) Create(name string) (afero.File, error) {
	return d.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o666)
}

func (d *hostDir) Open(name string) (afero.File, error) { return d.OpenFile(name, os.O_RDONLY, 0) }

func (d *hostDir) OpenFile(name string, flag int, perm fs.FileMode) (file afero.File, err error) {
	err = d.with(func(root *os.Root) error {
		opened, err := root.OpenFile(local(name), flag, perm.Perm())
		if err == nil {
			file = opened
		}
		return err
	})
	return file, err
}

func (d *hostDir) Mkdir(name string, perm fs.FileMode) error {
	return d.with(func(root *os.Root) error { return root.Mkdir(local(name), perm.Perm()) })
}

func (d *hostDir) MkdirAll(name string, perm fs.FileMode) error {
	return d.with(func(root *os.Root) error { return root.MkdirAll(local(name), perm.Perm()) })
}

func (d *hostDir) Remove(name string) error {
	return d.with(func(root *os.Root) error { return root.Remove(local(name)) })
}

func (d *hostDir) RemoveAll(name string) error {
	return d.with(func(root *os.Root) error { return root.RemoveAll(local(name)) })
}

func (d *hostDir) Rename(from, to string) error {
	return d.with(func(root *os.Root) error { return root.Rename(local(from), local(to)) })
}

// Link makes a hard link, as afero.OsFs can.
func (d *hostDir) Link(existing, name string) error {
	return d.with(func(root *os.Root) error { return root.Link(local(existing), local(name)) })
}

func (d *hostDir) Stat(name string) (info fs.FileInfo, err error) {
	err = d.with(func(root *os.Root) (err error) {
		info, err = root.Stat(local(name))
		return err
	})
	return info, err
}

func (d *hostDir) LstatIfPossible(name string) (info fs.FileInfo, lstat bool, err error) {
	err = d.with(func(root *os.Root) (err error) {
		info, err = root.Lstat(local(name))
		return err
	})
	return info, true, err
}

func (d *hostDir) SymlinkIfPossible(target, name string) error {
	return d.with(func(root *os.Root) error { return root.Symlink(target, local(name)) })
}

func (d *hostDir) ReadlinkIfPossible(name string) (target string, err error) {
	err = d.with(func(root *os.Root) (err error) {
		target, err = root.Readlink(local(name))
		return err
	})
	return target, err
}

func (d *hostDir) Chmod(name string, mode fs.FileMode) error {
	if runtime.GOOS == "wasip1" { // WASI has no permissions
		return nil
	}
	return d.with(func(root *os.Root) error { return root.Chmod(local(name), mode) })
}

func (d *hostDir) Chown(name string, uid, gid int) error {
	return d.with(func(root *os.Root) error { return root.Lchown(local(name), uid, gid) })
}

func (d *hostDir) Chtimes(name string, atime, mtime time.Time) error {
	return d.with(func(root *os.Root) error { return root.Chtimes(local(name), atime, mtime) })
}
