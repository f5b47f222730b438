package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// push copies into the mirror what has changed in the shell's view.
func (m *mirror) push(p *proc.Proc) error {
	m.survey(func(s site) bool { return s.agreesInShell(p.FS) })
	err := m.eachMount(func(mount vfs.MountPoint, dir folder, root *entry) error {
		return m.pushFolder(p, mount.Path, dir, root)
	})
	return cmp.Or(err, m.cache.saveTimes())
}

// unreadable reports whether the script could not read a file either, so that the program does without it.
func unreadable(err error) bool {
	var inShell *fs.PathError
	return errors.As(err, &inShell) && (inShell.Err == unix.ENOENT || inShell.Err == unix.EACCES || inShell.Err == unix.ENAMETOOLONG)
}

func (m *mirror) pushFolder(p *proc.Proc, path string, dir folder, parent *entry) error {
	listing, err := p.FS.ReadDir(path)
	if err != nil && !unreadable(err) {
		return fmt.Errorf("%s: %s", path, proc.Reason(err))
	}
	for _, e := range parent.children {
		e.seen = false
	}
	for _, item := range listing {
		p.CheckKilled()
		child := path + "/" + item.Name
		if item.Type.IsDir() && m.pinned[child].isMount || child == cache {
			continue
		}
		if err := m.pushEntry(p, child, item.Name, dir, parent); err != nil && !unreadable(err) {
			return err
		}
	}
	for name, e := range parent.children {
		if _, pinned := m.pinned[path+"/"+name]; !e.seen && !pinned {
			if err := dir.remove(name); err != nil {
				return fmt.Errorf("%s/%s: %s", path, name, proc.Reason(err))
			}
			delete(parent.children, name)
		}
	}
	return nil
}

func (m *mirror) pushEntry(p *proc.Proc, path, name string, dir folder, parent *entry) error {
	info, err := p.FS.Lstat(path)
	if err != nil {
		return err
	}
	now, e := shellStamp(info), parent.children[name]
	if !now.isCopied() {
		return nil
	} else if now.isFolder() {
		return m.pushSubfolder(p, path, name, dir, parent, now)
	}
	if e == nil || e.shell != now {
		if _, pinned := m.pinned[path]; pinned {
			return nil
		}
		delete(parent.children, name)
		e = &entry{shell: now}
		m.known.Add(now.weight())
		if err = dir.remove(name); err == nil {
			e.host, err = m.pushFile(p, path, name, dir, now)
		}
		if err != nil {
			_ = dir.remove(name) // or half a file would come back as the program's work
			return withPath(path, err)
		}
		parent.children[name] = e
	}
	e.seen = true
	return nil
}

func withPath(path string, err error) error {
	if unreadable(err) {
		return err
	}
	return fmt.Errorf("%s: %s", path, proc.Reason(err))
}

func (m *mirror) pushSubfolder(p *proc.Proc, path, name string, dir folder, parent *entry, now stamp) error {
	e := parent.children[name]
	if e != nil && e.settled && e.shell == now {
		e.seen = true
		return nil
	}
	inner, err := dir.enter(name)
	if err != nil && m.running > 0 && e != nil && e.children != nil {
		e.seen = true // a program has just removed it, as the next pull will find
		return nil
	}
	if err != nil || e == nil || e.children == nil {
		e = &entry{children: map[string]*entry{}}
		m.known.Add(now.weight())
	}
	if err != nil {
		if err = cmp.Or(dir.remove(name), unix.Mkdirat(int(dir), name, 0o700)); err == nil {
			inner, err = dir.enter(name)
		}
		if err != nil {
			return withPath(path, err)
		}
	}
	defer inner.close()
	if e.shell.mode != now.mode {
		inner.chmod(now.mode)
		e.host = stamp{mode: now.mode | 0o700}
	}
	e.shell, e.seen, parent.children[name] = now, true, e
	return m.pushFolder(p, path, inner, e)
}

func (m *mirror) pushFile(p *proc.Proc, path, name string, dir folder, now stamp) (stamp, error) {
	if now.kind() == unix.S_IFLNK {
		target, err := p.FS.Readlink(path)
		if err == nil {
			err = unix.Symlinkat(target, int(dir), name)
		}
		made, failure := dir.stamp(name)
		return made, cmp.Or(err, failure)
	}
	source, err := p.FS.Open(path, os.O_RDONLY, 0)
	if err != nil {
		return stamp{}, err
	}
	defer func() { _ = source.Close() }()
	target, err := dir.open(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return stamp{}, err
	}
	defer closeAll(target)
	if _, err := io.CopyBuffer(struct{ io.Writer }{target}, io.LimitReader(source, now.size), m.buffer); err != nil {
		return stamp{}, err
	}
	var stat unix.Stat_t
	fd, mtime := int(target.Fd()), unix.NsecToTimespec(m.cache.timeFor(path, now))
	err = cmp.Or(unix.Fchmod(fd, now.mode&0o777), unix.UtimesNanoAt(int(dir), name, []unix.Timespec{mtime, mtime}, unix.AT_SYMLINK_NOFOLLOW), unix.Fstat(fd, &stat))
	return hostStamp(&stat), err
}
