package archive

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

var errOutside = errors.New("Path leads outside the target folder")

// An unpacker makes the files of an archive, and lets none of them land outside its folder.
type unpacker struct {
	p       *proc.Proc
	root    string // without symlinks; "/" confines nothing
	checked string // a folder that is known to be within root
	buffer  []byte
	folders []folderState
}

// A folderState is what a folder gets once nothing more is put in it.
type folderState struct {
	name  string
	mode  fs.FileMode
	mtime time.Time
}

func hasDotDot(name string) bool { return strings.Contains("/"+name+"/", "/../") }

// confine checks that a folder, or as much of it as exists, is within the root.
func (u *unpacker) confine(dir string) error {
	u.p.Meter.Work(10)
	resolved, err := u.p.FS.Realpath(dir)
	if errors.Is(err, fs.ErrNotExist) && dir != path.Dir(dir) {
		return u.confine(path.Dir(dir))
	} else if err == nil && !strings.HasPrefix(resolved+"/", proc.JoinPath(u.root, "")) {
		return errOutside
	}
	return err
}

// prepare makes the folders above a name.
func (u *unpacker) prepare(name string) error {
	dir := path.Dir(strings.TrimRight(name, "/"))
	if dir == u.checked {
		return nil
	}
	err := u.confine(dir)
	if err == nil && u.p.FS.MkdirAll(dir, 0o777) == nil { // or else making the file fails too, and tells why
		u.checked = dir
	}
	return err
}

// place calls create, which must not follow a symlink, and again after removing what is in its way.
func (u *unpacker) place(name string, create func() error) error {
	if err := u.prepare(name); err != nil {
		return err
	}
	err := create()
	if errors.Is(err, syscall.EEXIST) && (u.p.FS.Unlink(name) == nil || u.p.FS.Rmdir(name) == nil) {
		u.checked = ""
		return create()
	}
	return err
}

func (u *unpacker) createFile(name string, mode fs.FileMode) (file *vfs.File, err error) {
	err = u.place(name, func() (err error) {
		file, err = u.p.FS.Open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		return err
	})
	return file, err
}

func (u *unpacker) makeFolder(name string, mode fs.FileMode, mtime time.Time) error {
	name = path.Clean(name)
	err := u.place(name, func() error {
		if info, err := u.p.FS.Lstat(name); err == nil && info.IsDir() {
			return nil
		}
		return u.p.FS.Mkdir(name, 0o700)
	})
	if err == nil {
		u.p.Meter.Reserve(len(name) + 100)
		u.folders = append(u.folders, folderState{u.p.FS.Abs(name), mode, mtime})
	}
	return err
}

func (u *unpacker) makeSymlink(target, name string) error {
	return u.place(name, func() error { return u.p.FS.Symlink(target, name) })
}

// finish sets the modes and times of the folders. A later member may have put a symlink in the place of one.
func (u *unpacker) finish() {
	for _, f := range slices.Backward(u.folders) {
		if info, err := u.p.FS.Lstat(f.name); err == nil && info.IsDir() && u.confine(f.name) == nil {
			_ = cmp.Or(u.p.FS.Chtimes(f.name, time.Time{}, f.mtime, false), u.p.FS.Chmod(f.name, f.mode)) // the top of a mount may refuse
		}
	}
	u.folders, u.checked = nil, ""
}
