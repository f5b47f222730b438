package overlay

import (
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"syscall"
)

// A View is the filesystem as one process sees it. Its errors are *fs.PathError values
// that hold a syscall.Errno. A copy of a View is independent of it.
type View struct {
	Umask       fs.FileMode
	Descriptors Descriptors // what /dev/fd shows; may be nil
	// Skims is for a search. What it reads does not count as seen, where the script has read an older version.
	Skims bool

	fs        *FS
	dir       string
	unsealed  bool   // every store is open
	openStore string // or only this one
	isGits    bool   // it shows an outer repository
	restoring bool   // it puts back a script's own changes, even where the host now has a secret
	shortcut  *shortcut
}

// Descriptors is a process's table of open files.
type Descriptors interface {
	HasDescriptor(fd int) bool
	StatDescriptor(fd int) *Info
	ListDescriptors() []int
	// ListProc returns the files of /proc for "", and those of a folder there for its name.
	ListProc(folder string) []ProcFile
	// Moved tells the process that it has renamed a folder.
	Moved(from, to string)
}

// View returns a view from the top of the workspace.
func (f *FS) View() View { return View{Umask: 0o022, fs: f, dir: f.workspace.path} }

// Unseal returns v with access to git's object stores. Whoever holds the FS gives that to git alone.
func (f *FS) Unseal(v View) View {
	v.unsealed = true
	v.isGits = true
	return v
}

// IsDeterministic reports whether a view's shell must give the same bytes on any machine.
func IsDeterministic(v *View) bool { return v.fs.config.Sched.Deterministic() }

// Dir returns the working folder, without symlinks.
func (v *View) Dir() string { return v.dir }

// Abs returns name as a clean absolute path, without looking at the tree.
func (v *View) Abs(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(v.dir, name)
}

// Usage returns the bytes and entries that the overlay holds, and their quotas.
func (v *View) Usage() (bytes, maxBytes, entries, maxEntries int64) { return v.fs.Usage() }

func (v *View) fail(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: v.fs.report(op, err)}
}

// look calls use with the place of an existing name.
func (v *View) look(op, name string, follow bool, use func(p place) error) error {
	return v.fail(op, name, func() error {
		var room [8]place
		v.fs.mu.RLock()
		defer v.fs.mu.RUnlock()
		t, err := v.find(room[:], name, follow)
		if err != nil {
			return err
		}
		return use(*t.end())
	}())
}

// Chdir changes the working folder.
func (v *View) Chdir(name string) error {
	return v.look("chdir", name, true, func(p place) error {
		if !p.kind.IsDir() {
			return syscall.ENOTDIR
		}
		err := v.fs.permit(&p, 0o100)
		if err == nil {
			v.dir = p.path
		}
		return err
	})
}

// SetDir is Chdir for a folder that may have gone. Relative names then fail, as they do in bash.
func (v *View) SetDir(name string) {
	if v.Chdir(name) != nil {
		v.dir = v.Abs(name)
	}
}

// Realpath returns the absolute path of an existing file, without symlinks.
func (v *View) Realpath(name string) (path string, err error) {
	err = v.look("realpath", name, true, func(p place) error {
		path = p.path
		return nil
	})
	return path, err
}

// Stat describes the file that name leads to.
func (v *View) Stat(name string) (*Info, error) { return v.describe("stat", name, true) }

// Lstat describes a file, or a symlink itself.
func (v *View) Lstat(name string) (*Info, error) { return v.describe("lstat", name, false) }

func (v *View) describe(op, name string, follow bool) (*Info, error) {
	var info Info
	descriptor := -1
	err := v.look(op, name, follow, func(p place) (err error) {
		if fd, ok := p.descriptor(); ok {
			descriptor = fd
			return nil
		}
		info, err = v.fs.stat(&p)
		return err
	})
	if err != nil {
		return nil, err
	}
	if descriptor >= 0 { // outside the lock, which describing an open file takes
		info = *v.Descriptors.StatDescriptor(descriptor)
	}
	info.name = path.Base(name)
	return &info, nil
}

func (f *FS) stat(p *place) (Info, error) {
	attrs, err := f.lowerAttributes(p)
	return f.describe(p, attrs), err
}

// lowerAttributes returns those of the host's file that supplies p, if they matter.
func (f *FS) lowerAttributes(p *place) (attributes, error) {
	switch {
	case p.lower != "" && p.node == nil:
		return p.mount.layer.lstat(p.lower)
	case p.lower != "" && p.node.mode.IsRegular():
		attrs, _ := p.mount.layer.lstat(p.lower) // if the host has lost it, opening it says so
		return attrs, nil
	case p.path == "/tmp":
		return attributes{mode: folder | fs.ModeSticky | 0o777, mtime: f.born}, nil
	}
	return attributes{mode: folder, mtime: f.born}, nil
}

func (i *Info) setFromHost(attrs attributes) {
	i.mode, i.size = attrs.mode, attrs.size
	i.atime, i.mtime, i.ctime = attrs.mtime, attrs.mtime, attrs.mtime
	i.hostInode, i.hostChanged = attrs.inode, attrs.ctime
}

func (f *FS) describe(p *place, attrs attributes) Info {
	info := Info{Ino: p.ino(), Dev: uint64(p.mount.index + 1), Links: 1, UID: UID}
	info.setFromHost(attrs)
	stored := attrs.size
	if n := p.node; n != nil {
		info.Links = len(n.links)
		hostHasChanged := n.isBorrowed() && attrs.mtime != 0 && attrs.stamp() != n.stamp
		if !hostHasChanged {
			info.atime, info.mtime, info.ctime = n.atime, n.mtime, n.ctime
			info.hostInode, info.hostChanged = 0, 0
		}
		if !hostHasChanged || n.ownMode || !attrs.mode.IsRegular() {
			info.mode = n.mode
		}
		if !n.isBorrowed() {
			info.size = n.content.Size + int64(len(n.target))
			stored = min(n.content.Cost+n.inherited, max(n.content.Cost, info.size))
		}
	}
	if info.IsDir() {
		info.size, info.Links = 4096, 2
	} else if info.IsRegular() {
		info.Blocks = (stored + 4095) / 4096 * 8
	}
	if p.mount.index == 0 {
		info.UID = 0
	}
	return info
}

// The permissions that Access checks.
const (
	Executable fs.FileMode = 0o100
	Writable   fs.FileMode = 0o200
	Readable   fs.FileMode = 0o400
)

// Access checks that the user has the wanted permissions on name.
func (v *View) Access(name string, want fs.FileMode) error {
	return v.look("access", name, true, func(p place) error {
		if p.kind == fs.ModeIrregular && want&Executable == 0 {
			return nil
		}
		if want&Writable != 0 && p.kind != charDevice && p.checkWritable() != nil {
			return syscall.EROFS
		}
		return v.fs.permit(&p, want)
	})
}

// Readlink returns the target of a symlink.
func (v *View) Readlink(name string) (target string, err error) {
	err = v.look("readlink", name, false, func(p place) (err error) {
		if p.kind != fs.ModeSymlink {
			return syscall.EINVAL
		}
		target, err = p.readlink()
		return err
	})
	return target, err
}

// ReadDir returns the entries of a folder, sorted by name.
func (v *View) ReadDir(name string) (entries []Entry, err error) {
	err = v.look("readdir", name, true, func(dir place) (err error) {
		if !dir.kind.IsDir() {
			return syscall.ENOTDIR
		}
		if dir.node != nil && dir.node.mode&Readable == 0 {
			return syscall.EACCES
		}
		if entries, err = v.fs.list(&v.fs.state, &dir); dir.mount.ignore != nil {
			screen := v.fs.screenOf(&dir)
			entries = slices.DeleteFunc(entries, func(e Entry) bool {
				if screen.passesListed(e.Name, e.Type.IsDir()) {
					return false
				}
				p, _ := v.fs.child(&v.fs.state, &dir, join(dir.path, e.Name), e.Type)
				return !p.isMountPoint() && v.hides(&p)
			})
		}
		if dir.path == "/" && v.fs.outer != nil && !v.isGits {
			entries = slices.DeleteFunc(entries, func(e Entry) bool { return "/"+e.Name == outerGitPath })
		}
		if dir.path == "/dev/fd" && v.Descriptors != nil {
			for _, fd := range v.Descriptors.ListDescriptors() {
				entries = append(entries, Entry{strconv.Itoa(fd), fs.ModeIrregular})
			}
		}
		return err
	})
	return entries, err
}

// InodesOf returns the numbers that Lstat would give the entries of a folder's listing, without asking the host.
// One that has gone since gets 0.
func InodesOf(v *View, folder string, entries []Entry) []uint64 {
	inodes := make([]uint64, len(entries))
	_ = v.look("readdir", folder, true, func(dir place) error {
		for i, e := range entries {
			path, kind := join(dir.path, e.Name), e.Type
			if v.fs.holdsMount(path) { // it is listed whether or not the host has it
				kind = unknownKind
			}
			if p, err := v.step(&dir, path, kind); err == nil && p.exists {
				inodes[i] = p.ino()
			}
		}
		return nil
	})
	return inodes
}

// ReadFile returns the content of a file. Commands use proc.Proc's, which charges the budget.
func (v *View) ReadFile(name string) ([]byte, error) {
	file, err := v.Open(name, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(file)
}

// WriteFile creates or replaces the content of a file.
func (v *View) WriteFile(name string, data []byte, perm fs.FileMode) error {
	file, err := v.Open(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return firstError(err, file.Close())
}
