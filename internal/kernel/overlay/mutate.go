package overlay

import (
	"errors"
	"io/fs"
	"math"
	"path"
	"strings"
	"syscall"
	"time"
)

// change runs a change to the tree under the lock.
func (v *View) change(op, name string, do func() error) error {
	return v.fail(op, name, func() error {
		v.fs.mu.Lock()
		defer v.fs.mu.Unlock()
		v.fs.isGitsChange = v.isGits
		return do()
	}())
}

// entry resolves name without following a final symlink, even if slashes come after it.
func (v *View) entry(name string) (t trail, wantDir bool, err error) {
	trimmed := name
	for len(trimmed) > 1 && trimmed[len(trimmed)-1] == '/' {
		trimmed = trimmed[:len(trimmed)-1]
	}
	t, err = v.resolve(nil, trimmed, false)
	return t, trimmed != name, err
}

func (v *View) create(op, name string, n *node) error {
	return v.change(op, name, func() error {
		t, wantDir, err := v.entry(name)
		switch {
		case err != nil:
			return err
		case t.end().exists:
			return syscall.EEXIST
		case wantDir && !n.mode.IsDir():
			return syscall.ENOENT
		}
		return v.fs.addName(t, n)
	})
}

// Mkdir makes a folder.
func (v *View) Mkdir(name string, perm fs.FileMode) error {
	return v.create("mkdir", name, &node{mode: fs.ModeDir | perm&(fs.ModePerm|fs.ModeSticky)&^v.Umask})
}

// MkdirAll makes a folder and those above it that are missing.
func (v *View) MkdirAll(name string, perm fs.FileMode) error {
	err := v.Mkdir(name, perm)
	if parent, _ := path.Split(strings.TrimRight(name, "/")); errors.Is(err, syscall.ENOENT) && parent != "" {
		if err = v.MkdirAll(parent, perm|0o300); err == nil {
			err = v.Mkdir(name, perm)
		}
	}
	if errors.Is(err, syscall.EEXIST) {
		if info, statErr := v.Stat(name); statErr == nil && info.IsDir() {
			return nil
		}
	}
	return err
}

// Mkfifo makes a named pipe.
func (v *View) Mkfifo(name string, perm fs.FileMode) error {
	return v.create("mkfifo", name, &node{mode: fs.ModeNamedPipe | perm.Perm()&^v.Umask})
}

// Symlink makes name a symbolic link to target.
func (v *View) Symlink(target, name string) error {
	switch {
	case target == "":
		return v.fail("symlink", name, syscall.ENOENT)
	case len(target) >= maxPath:
		return v.fail("symlink", name, syscall.ENAMETOOLONG)
	}
	return v.create("symlink", name, &node{mode: symlink, target: strings.Clone(target)})
}

// maxLinks bounds the cost of taking a name from a file.
const maxLinks = 1024

// Link gives the file at existing another name.
func (v *View) Link(existing, name string) error {
	return v.change("link", name, func() error {
		from, err := v.find(nil, existing, false)
		if err != nil {
			return err
		}
		to, wantDir, err := v.entry(name)
		switch {
		case err != nil:
			return err
		case to.end().exists:
			return syscall.EEXIST
		case wantDir:
			return syscall.ENOENT
		case to.end().checkWritable() != nil:
			return to.end().checkWritable()
		case from.end().mount != to.end().mount:
			return syscall.EXDEV
		case from.end().kind.IsDir():
			return syscall.EPERM
		}
		n, err := v.fs.gate(from)
		if err != nil || len(n.links) >= maxLinks {
			return firstError(err, syscall.EMLINK)
		}
		return v.fs.addName(to, n)
	})
}

// Unlink removes a name that is not a folder.
func (v *View) Unlink(name string) error {
	return v.change("unlink", name, func() error {
		t, wantDir, err := v.entry(name)
		switch {
		case err != nil:
			return err
		case !t.end().exists:
			return syscall.ENOENT
		case t.end().kind.IsDir():
			return syscall.EISDIR
		case wantDir:
			return syscall.ENOTDIR
		}
		return v.fs.removeName(t)
	})
}

// Rmdir removes an empty folder.
func (v *View) Rmdir(name string) error {
	return v.change("rmdir", name, func() error {
		t, _, err := v.entry(name)
		switch {
		case err != nil:
			return err
		case !t.end().exists:
			return syscall.ENOENT
		case !t.end().kind.IsDir():
			return syscall.ENOTDIR
		case path.Base(name) == ".":
			return syscall.EINVAL
		case path.Base(name) == "..":
			return syscall.ENOTEMPTY
		}
		if err := v.fs.checkEmpty(t.end()); err != nil {
			return err
		}
		return v.fs.removeName(t)
	})
}

// checkEmpty counts ignored entries too, so that nothing removes them.
func (f *FS) checkEmpty(dir *place) error {
	if err := dir.checkWritable(); err != nil || dir.isMountPoint() {
		return firstError(err, syscall.EBUSY)
	}
	entries, err := f.list(&f.state, dir)
	if len(entries) > 0 {
		return syscall.ENOTEMPTY
	}
	return err
}

// RemoveAll removes name and all that can be seen below it. A missing name is no error.
func (v *View) RemoveAll(name string) error {
	err := v.Unlink(name)
	if errors.Is(err, syscall.EISDIR) {
		entries, _ := v.ReadDir(name)
		err = nil
		for _, entry := range entries {
			err = firstError(err, v.RemoveAll(name+"/"+entry.Name))
		}
		err = firstError(err, v.Rmdir(name))
	}
	if errors.Is(err, syscall.ENOENT) {
		return nil
	}
	return err
}

// Rename moves a file or folder within its mount, replacing what is at the new name.
func (v *View) Rename(oldName, newName string) error {
	var oldFolder, newFolder string
	err := v.change("rename", oldName, func() error {
		from, fromDir, err := v.entry(oldName)
		if err != nil {
			return err
		}
		to, toDir, err := v.entry(newName)
		if err != nil {
			return err
		}
		source, target := from.end(), to.end()
		switch {
		case isDots(oldName), isDots(newName), source.isMountPoint(), target.isMountPoint(), v.fs.holdsMount(source.path):
			return syscall.EBUSY
		case source.mount != target.mount:
			return syscall.EXDEV
		case !source.exists:
			return syscall.ENOENT
		case !source.kind.IsDir() && (fromDir || toDir):
			return syscall.ENOTDIR
		case target.exists && source.ino() == target.ino():
			return nil
		case within(target.path, source.path), to.passesAliasOf(source):
			return syscall.EINVAL
		case within(source.path, target.path):
			return syscall.ENOTEMPTY
		}
		if err := firstError(source.checkWritable(), v.checkReplace(source, target)); err != nil {
			return err
		}
		if source.kind.IsDir() {
			oldFolder, newFolder = source.path, target.path
		}
		return v.fs.move(from, to)
	})
	if err == nil && oldFolder != "" && v.Descriptors != nil {
		v.Descriptors.Moved(oldFolder, newFolder)
	}
	return err
}

func isDots(name string) bool { return path.Base(name) == "." || path.Base(name) == ".." }

func (v *View) checkReplace(source, target *place) error {
	moved := *source
	moved.path = target.path
	switch {
	case v.hides(&moved):
		return &denial{syscall.EACCES, target.path, "ignore"}
	case !target.exists:
	case source.kind.IsDir() && !target.kind.IsDir():
		return syscall.ENOTDIR
	case !source.kind.IsDir() && target.kind.IsDir():
		return syscall.EISDIR
	case target.kind.IsDir():
		if err := v.fs.checkEmpty(target); err != nil {
			return err
		}
	}
	return v.checkMove(source, target)
}

func (f *FS) move(from, to trail) error {
	oldDir, err := f.gateParent(from)
	if err != nil {
		return err
	}
	newDir, err := f.gateParent(to)
	if err != nil {
		return err
	}
	n, err := f.gate(from)
	if err != nil {
		return err
	}
	source, target := from.end(), to.end()
	if target.exists {
		if err := f.removeName(to); err != nil {
			return err
		}
		if n.identity() == 0 { // as when an editor saves a file under another name first
			n.source = target.node.identity()
		}
	}
	if source.mount.reviewed && source.lower == source.relative() {
		_ = f.descend(&f.state, source, func(p *place) error { // a listing that fails will fail a commit too
			f.recordOrigin(p)
			return nil
		})
	}
	f.prepareName(source)
	f.prepareName(target)
	f.unbind(oldDir, source.name(), n)
	f.bind(newDir, target.name(), n)
	newDir.mtime, newDir.ctime = n.ctime, n.ctime
	return nil
}

func (v *View) setAttributes(op, name string, follow bool, set func(*node)) error {
	return v.change(op, name, func() error {
		t, err := v.find(nil, name, follow)
		if err != nil {
			return err
		}
		if t.end().mount.index == 0 && t.end().kind&(charDevice|fs.ModeIrregular) != 0 && op == "chtimes" {
			return nil // touch /dev/null works everywhere
		}
		n, err := v.fs.gate(t)
		if err == nil {
			set(n)
			n.ctime = v.fs.now()
		}
		return err
	})
}

// Chmod sets the permissions of the file that name leads to.
func (v *View) Chmod(name string, mode fs.FileMode) error {
	return v.setAttributes("chmod", name, true, func(n *node) {
		n.mode = n.mode&^modeBits | mode&modeBits
		n.ownMode = true
	})
}

// Chtimes sets a file's times, or with follow unset a symlink's. A zero time is left as it is.
func (v *View) Chtimes(name string, atime, mtime time.Time, follow bool) error {
	set := func(field *int64, t time.Time) {
		if !t.IsZero() {
			const limit = math.MaxInt64/int64(time.Second) - 1
			*field = min(max(t.Unix(), -limit), limit)*int64(time.Second) + int64(t.Nanosecond())
		}
	}
	return v.setAttributes("chtimes", name, follow, func(n *node) {
		set(&n.atime, atime)
		set(&n.mtime, mtime)
	})
}
