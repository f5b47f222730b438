package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

type occasion int

const (
	whileRunning occasion = iota // what is refused stays in the mirror, as it may be temporary
	atExit
	dropAll
)

// clockTick is longer than the steps in which the kernel advances the times of files.
const clockTick = 20 * time.Millisecond

// A pull copies what programs have changed into the shell's view, whose rules judge it. It also
// runs for a process that was killed, so it does not use one.
type pull struct {
	*mirror
	view    vfs.View
	when    occasion
	refused []error
}

func (m *mirror) pull(view *vfs.View, when occasion) []error {
	u := &pull{mirror: m, view: *view, when: when}
	u.view.Umask = 0
	top, _ := folder(unix.AT_FDCWD).enter(m.onHost("/")) // without it nothing agrees, and the visit tells why
	defer top.close()
	m.survey(func(s site) bool { return s.agreesInMirror(top) })
	err := m.eachMount(func(mount vfs.MountPoint, dir folder, root *entry) error {
		if !mount.ReadOnly {
			u.folder(mount.Path, dir, root)
		}
		return nil
	})
	if err != nil {
		u.refuse("the jail's files", err)
	}
	return u.refused
}

func (u *pull) refuse(path string, err error) {
	u.refused = append(u.refused, fmt.Errorf("change to %s not kept: %s", path, proc.Reason(err)))
}

func (u *pull) folder(path string, dir folder, parent *entry) {
	names, err := dir.names()
	if errors.Is(err, fs.ErrNotExist) { // another program has just removed it, which the next pull will see
		return
	} else if err != nil {
		u.refuse(path, err)
		return
	}
	slices.Sort(names)
	for name, e := range parent.children { // deletions come first, as they make room
		if _, found := slices.BinarySearch(names, name); !found {
			u.forget(path+"/"+name, e)
			delete(parent.children, name)
		}
	}
	for _, name := range names {
		now, err := dir.stamp(name)
		e := parent.children[name]
		if err != nil || e != nil && (e.host == now && e.children == nil || e.settled && e.host.mode == now.mode) {
			continue
		}
		child := path + "/" + name
		pin, pinned := u.pinned[child]
		if pin.isMount || pinned && e == nil || child == cache || u.overtaken(child, e, now) {
			continue
		}
		if e != nil && e.host.kind() != now.kind() {
			u.forget(child, e)
			delete(parent.children, name)
		}
		if err = u.entry(child, name, dir, parent, now); err == nil || u.when == whileRunning || pinned {
			continue
		}
		if _, gone := dir.stamp(name); errors.Is(gone, fs.ErrNotExist) { // as above
			continue
		}
		if u.when != dropAll {
			u.refuse(child, err)
		}
		if dir.remove(name) == nil { // the next push restores the shell's version
			delete(parent.children, name)
		}
	}
}

// overtaken reports whether the script has changed a file that was only due for a second look.
func (u *pull) overtaken(path string, e *entry, now stamp) bool {
	if now.ctime = 0; e == nil || e.children != nil || e.host != now {
		return false
	}
	info, err := u.view.Lstat(path)
	return err != nil || shellStamp(info) != e.shell
}

// forget deletes what the program has deleted, but nothing that it never saw.
func (u *pull) forget(path string, e *entry) {
	if u.when == dropAll {
		return
	}
	for name, child := range e.children {
		u.forget(path+"/"+name, child)
	}
	var err error
	if e.children != nil {
		err = u.view.Rmdir(path)
	} else if info, failure := u.view.Lstat(path); failure == nil && shellStamp(info) == e.shell {
		err = u.view.Unlink(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		u.refuse(path, err)
	}
}

func (u *pull) entry(path, name string, dir folder, parent *entry, now stamp) (err error) {
	e := parent.children[name]
	switch {
	case !now.isCopied():
		return nil
	case len(path) >= longestPath:
		return unix.ENAMETOOLONG
	case u.when == dropAll && (e == nil || !now.isFolder()):
		return unix.ENOSPC
	case now.isFolder():
		return u.subfolder(path, name, dir, parent, now)
	case now.kind() == unix.S_IFLNK:
		err = u.link(path, name, dir)
	default:
		err = u.file(path, name, dir, now)
	}
	if err != nil {
		return err
	}
	info, err := u.view.Lstat(path)
	if err != nil {
		return err
	}
	if u.running > 0 && time.Since(time.Unix(0, now.ctime)) < clockTick {
		now.ctime = 0 // another write could leave the same stamp, so look again next time
	}
	u.cache.note(path, shellStamp(info), now.mtime)
	parent.children[name] = &entry{shell: shellStamp(info), host: now}
	return nil
}

func (u *pull) subfolder(path, name string, dir folder, parent *entry, now stamp) error {
	e, mode := parent.children[name], now.mode&(unix.S_IFMT|0o777)|0o700
	if e == nil {
		if err := u.view.MkdirAll(path, fs.FileMode(mode).Perm()); err != nil {
			return err
		}
		e = &entry{shell: stamp{mode: mode}, children: map[string]*entry{}}
		parent.children[name] = e
	} else if e.host.mode != mode && u.when != dropAll {
		if err := u.view.Chmod(path, fs.FileMode(mode).Perm()); err != nil {
			u.refuse(path, err)
		}
	}
	e.host.mode = mode
	inner, err := dir.enter(name)
	if err == nil {
		defer inner.close()
		u.folder(path, inner, e)
	}
	return err
}

func (u *pull) link(path, name string, dir folder) error {
	n, err := unix.Readlinkat(int(dir), name, u.buffer)
	if err != nil {
		return err
	}
	_ = u.view.Unlink(path) // Symlink reports it if the name is still taken
	return u.view.Symlink(string(u.buffer[:n]), path)
}

func (u *pull) file(path, name string, dir folder, now stamp) error {
	source, err := dir.open(name, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer closeAll(source)
	used, quota, _, _ := u.view.Usage()
	old, err := u.view.Lstat(path)
	if err == nil && old.IsRegular() && u.view.InOverlay(path) {
		used -= old.Size()
	}
	if now.weight() > quota-used { // known before the old content is given up
		return unix.ENOSPC
	}
	if err == nil && (!old.IsRegular() || old.Mode()&vfs.Writable == 0) {
		if err := u.view.Unlink(path); err != nil {
			return err
		}
	}
	mode, mtime := fs.FileMode(now.mode).Perm(), time.Unix(0, now.mtime)
	target, err := u.view.Open(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode|vfs.Writable)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(target, io.LimitReader(source, now.size), u.buffer)
	return cmp.Or(err, target.Close(), u.view.Chmod(path, mode), u.view.Chtimes(path, mtime, mtime, false))
}
