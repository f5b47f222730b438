package file

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// A copier copies trees for cp, mv and install.
type copier struct {
	overwriter
	recursive, force, unlinkFirst, oneMount   bool
	hardLinks, symlinks, attributesOnly       bool
	keepMode, keepTimes, keepLinks, plainMode bool
	moving, allAsData                         bool

	copies               map[[2]uint64]string // of files that have several names
	top                  *vfs.Info            // the folder that the operand is being copied to
	topSource, topTarget string
}

// copy reports whether all of a tree was copied, or skipped as was asked.
func (c *copier) copy(n *proc.Node, target string) bool {
	p := c.p
	info, err := n.Info()
	switch {
	case err != nil:
		return c.fail("cannot stat %s: %v", q(n.Path), err)
	case info.IsDir() && !c.recursive:
		return c.fail("-r not specified; omitting directory %s", q(n.Path))
	case n.Depth == 0:
		c.top, c.topSource, c.topTarget = nil, n.Path, target
	case c.top != nil && info.Same(c.top):
		return c.fail("cannot copy a directory, %s, into itself, %s", q(c.topSource), q(c.topTarget))
	}
	asData := info.IsRegular() || (!c.recursive || c.allAsData) && !info.IsSymlink() && !info.IsDir()
	old, err := statFile(p, target, false)
	if err != nil && !errors.Is(err, syscall.ENOENT) {
		return c.fail("cannot stat %s: %v", q(target), err)
	}
	saved := ""
	if old != nil && !(info.IsDir() && old.IsDir()) {
		var ok bool
		if saved, ok = c.clear(n.Path, target, info, old, asData); !ok {
			return p.Status == 0
		}
		old, _ = statFile(p, target, false)
	} else if old != nil && old.Same(info) {
		return c.fail("%s and %s are the same file", q(n.Path), q(target))
	}
	if info.IsDir() {
		return c.copyFolder(n, info, target, old)
	}
	if c.moving {
		c.report("copied ", n.Path, target, saved)
	} else {
		c.report("", n.Path, target, saved)
	}
	ok := c.copyFile(n.Path, info, target, old != nil, asData)
	if ok && n.Depth == 0 {
		c.remember(target)
	} else if !ok && saved != "" {
		_ = p.FS.Rename(saved, target) // failing that, it stays as the backup
	}
	return ok
}

func (c *copier) fail(format string, args ...any) bool {
	c.p.Warnf(format, args...)
	return false
}

// clear deals with a target that exists, and reports whether to go on.
func (c *copier) clear(source, target string, info, old *vfs.Info, asData bool) (saved string, ok bool) {
	p := c.p
	replaces := c.unlinkFirst || c.backup.suffix != "" || !asData || c.force && (c.hardLinks || c.symlinks) || c.keepLinks && old.Links > 1 && !old.Same(info)
	same := old.Same(info) && (!replaces || sameEntry(p, source, target))
	if !replaces && !c.hardLinks && !c.symlinks && old.IsSymlink() {
		if old, _ = p.FS.Stat(target); old == nil {
			return "", !c.keep && c.fail("not writing through dangling symlink %s", q(target))
		}
		same = old.Same(info)
	} else if resolved, err := p.FS.Realpath(source); err == nil && !old.IsSymlink() && c.backup.suffix == "" {
		same = same || sameEntry(p, resolved, target)
	}
	if same && !c.keep {
		return "", !c.hardLinks && c.fail("%s and %s are the same file", q(source), q(target))
	}
	if !c.allows(source, target, info, old) {
		return "", false
	}
	if saved, ok = c.save(source, target); ok && saved == "" && replaces {
		if err := p.FS.Unlink(target); err != nil {
			return "", c.fail("cannot remove %s: %v", q(target), err)
		} else if c.verbose && !c.hardLinks && !c.symlinks {
			p.Stdout.Println("removed ", q(target))
		}
	}
	return saved, ok
}

func (c *copier) copyFolder(n *proc.Node, info *vfs.Info, target string, old *vfs.Info) bool {
	p, ok := c.p, true
	mode := c.newMode(info, 0o777) &^ p.FS.Umask
	if old == nil {
		if err := p.FS.Mkdir(target, 0o700); err != nil {
			return c.fail("cannot create directory %s: %v", q(target), err)
		}
		_ = p.FS.Chmod(target, mode|0o700) // it was just made
		if c.moving && c.verbose {
			p.Stdout.Println("created directory ", q(target))
		} else {
			c.report("", n.Path, target, "")
		}
	}
	if n.Depth == 0 {
		c.top, _ = p.FS.Stat(target)
	}
	if !c.oneMount || !n.CrossesMount() {
		err := n.Children(func(child *proc.Node) { ok = c.copy(child, proc.JoinPath(target, child.Name)) && ok })
		if err == proc.ErrLoop {
			ok = c.fail("cannot copy cyclic symbolic link %s", q(n.Path))
		} else if err != nil {
			ok = c.fail("cannot access %s: %v", q(n.Path), err)
		}
	}
	if old == nil && mode&0o700 != 0o700 {
		_ = p.FS.Chmod(target, mode)
	}
	return c.preserve(info, target) && ok
}

func (c *copier) newMode(info *vfs.Info, plain fs.FileMode) fs.FileMode {
	if c.plainMode {
		return plain
	}
	return info.Mode().Perm()
}

func (c *copier) copyFile(source string, info *vfs.Info, target string, exists, asData bool) bool {
	p, id := c.p, [2]uint64{info.Dev, info.Ino}
	first, seen := c.copies[id]
	switch {
	case c.symlinks:
		if source[0] != '/' && isFolder(p, parentOf(target)) && !sameEntry(p, path.Base(target), target) {
			return c.fail("%s: can make relative symbolic links only in current directory", quote.Name(target))
		}
		err := p.FS.Symlink(source, target)
		return err == nil || c.fail("cannot create symbolic link %s to %s: %v", q(target), q(source), err)
	case c.hardLinks || seen:
		if !seen && !info.IsSymlink() {
			first, _ = p.FS.Realpath(source)
		} else if seen && exists {
			_ = p.FS.Unlink(target) // the link's error will tell
		}
		err := p.FS.Link(cmp.Or(first, source), target)
		return err == nil || c.fail("cannot create hard link %s to %s: %v", q(target), q(source), err)
	case asData:
		if !c.copyData(source, info, target, exists) {
			return false
		}
	case info.IsSymlink():
		content, err := p.FS.Readlink(source)
		if err == nil {
			err = p.FS.Symlink(content, target)
		}
		if err != nil {
			return c.fail("cannot create symbolic link %s: %v", q(target), err)
		}
	case info.Mode().Type() != fs.ModeNamedPipe:
		return c.fail("cannot create special file %s: %v", q(target), syscall.EPERM)
	default:
		if err := p.FS.Mkfifo(target, c.newMode(info, 0o666)); err != nil {
			return c.fail("cannot create fifo %s: %v", q(target), err)
		}
	}
	if c.keepLinks && info.Links > 1 {
		if p.Meter.Reserve(len(target) + 64); c.copies == nil {
			c.copies = map[[2]uint64]string{}
		}
		c.copies[id] = target
	}
	return c.preserve(info, target)
}

func (c *copier) copyData(source string, info *vfs.Info, target string, exists bool) bool {
	p := c.p
	in, err := p.Open(source)
	if err != nil {
		return c.fail("cannot open %s for reading: %v", q(source), err)
	}
	defer func() { _ = in.Close() }()
	flag := os.O_WRONLY | os.O_CREATE
	if !c.attributesOnly {
		flag |= os.O_TRUNC
	}
	out, err := p.OpenFile(target, flag, c.newMode(info, 0o666))
	if err != nil && exists && c.force && p.FS.Unlink(target) == nil {
		if c.verbose {
			p.Stdout.Println("removed ", q(target))
		}
		out, err = p.OpenFile(target, flag, c.newMode(info, 0o666))
	}
	if errors.Is(err, syscall.EISDIR) && strings.HasSuffix(target, "/") {
		err = syscall.ENOTDIR
	}
	if err != nil {
		return c.fail("cannot create regular file %s: %v", q(target), err)
	}
	defer func() { _ = out.Close() }()
	// A descriptor's file, as in /dev/stdin, has an offset of its own to go on from.
	whole := in.Disk() != nil && out.Disk() != nil && in.Disk().Name() == source && out.Disk().Name() == target
	if c.attributesOnly || whole && out.Disk().Share(in.Disk()) {
		return true
	}
	err = out.Copy(in)
	return err == nil || c.fail("error writing %s: %v", q(target), err)
}

func (c *copier) preserve(info *vfs.Info, target string) bool {
	if c.keepTimes {
		if err := c.p.FS.Chtimes(target, info.AccessTime(), info.ModTime(), !info.IsSymlink()); err != nil {
			return c.fail("preserving times for %s: %v", q(target), err)
		}
	}
	if c.keepMode && !info.IsSymlink() {
		if err := c.p.FS.Chmod(target, info.Mode()); err != nil {
			return c.fail("preserving permissions for %s: %v", q(target), err)
		}
	}
	return true
}
