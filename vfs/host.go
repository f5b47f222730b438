package vfs

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

// maxHeldDirs bounds the host descriptors that one mount keeps open during a run.
const maxHeldDirs = 64

// hostLayer reads a host folder through os.Root, one name at a time from open folders.
type hostLayer struct {
	path string

	mu    sync.RWMutex
	dirs  map[string]*heldDir
	holds int
}

// A heldDir keeps its last listing, which saves a walk from asking the host for each file's type
// again. A listing that is out of date does no harm: opening a file follows no link.
type heldDir struct {
	*openDir
	listing atomic.Pointer[[]Entry]
}

const maxHeldEntries = 4096

func compareEntries(a, b Entry) int { return strings.Compare(a.Name, b.Name) }

func (d *heldDir) remember(entries []Entry) {
	if len(entries) <= maxHeldEntries {
		slices.SortFunc(entries, compareEntries)
		listing := slices.Clone(entries)
		d.listing.Store(&listing)
	}
}

func (d *heldDir) listedAsFile(name string) bool {
	listing := d.listing.Load()
	if listing == nil {
		return false
	}
	i, found := slices.BinarySearchFunc(*listing, Entry{Name: name}, compareEntries)
	return found && (*listing)[i].Type.IsRegular()
}

func (l *hostLayer) hold(delta int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holds += delta; l.holds == 0 {
		l.closeDirs("")
	}
}

// closeDirs closes the open folders, except those on the way to keep.
func (l *hostLayer) closeDirs(keep string) {
	for path, dir := range l.dirs {
		if keep == "" || path != "." && !within(keep, path) {
			dir.close()
			delete(l.dirs, path)
		}
	}
	if keep == "" {
		l.dirs = nil
	}
}

func splitLower(path string) (dir, name string) {
	if i := strings.LastIndexByte(path, '/'); i >= 0 {
		return path[:i], path[i+1:]
	}
	return ".", path
}

// in calls use with the open folder at path.
func (l *hostLayer) in(path string, use func(*heldDir) error) error {
	l.mu.RLock()
	if dir := l.dirs[path]; dir != nil {
		defer l.mu.RUnlock()
		return toErrno(use(dir))
	}
	l.mu.RUnlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holds == 0 {
		defer l.closeDirs("")
	} else if len(l.dirs) >= maxHeldDirs {
		l.closeDirs(path)
	}
	dir, err := l.reach(path)
	if err == nil {
		err = use(dir)
	}
	return toErrno(err)
}

func (l *hostLayer) reach(path string) (dir *heldDir, err error) {
	if dir = l.dirs[path]; dir != nil {
		return dir, nil
	}
	dir = &heldDir{}
	if parentPath, name := splitLower(path); path == "." {
		dir.openDir, err = openTop(l.path)
	} else if parent, parentErr := l.reach(parentPath); parentErr != nil {
		err = parentErr
	} else {
		dir.openDir, err = parent.openDir.openDir(name)
	}
	if err != nil {
		return nil, err
	}
	if l.dirs == nil {
		l.dirs = map[string]*heldDir{}
	}
	l.dirs[path] = dir
	return dir, nil
}

func (l *hostLayer) check() error {
	info, err := os.Stat(l.path)
	if err == nil && !info.IsDir() {
		return syscall.ENOTDIR
	}
	return toErrno(err)
}

func (l *hostLayer) kind(path string) (fs.FileMode, error) {
	l.mu.RLock()
	parentPath, name := splitLower(path)
	dir, parent := l.dirs[path], l.dirs[parentPath]
	l.mu.RUnlock()
	if dir != nil {
		return fs.ModeDir, nil
	} else if parent != nil && parent.listedAsFile(name) {
		return 0, nil
	}
	attrs, err := l.lstat(path)
	return attrs.mode.Type(), err
}

// at calls use with the folder that holds path, and the name in it.
func (l *hostLayer) at(path string, use func(dir *heldDir, name string) error) error {
	parent, name := splitLower(path)
	if filepath.Separator != '/' && (strings.ContainsAny(name, `\:`) || !filepath.IsLocal(name)) {
		return syscall.ENOENT // the host would read more than one name in it
	}
	return l.in(parent, func(dir *heldDir) error { return use(dir, name) })
}

func (l *hostLayer) lstat(path string) (attrs attributes, err error) {
	err = l.at(path, func(dir *heldDir, name string) (err error) {
		attrs, err = dir.lstat(name)
		return err
	})
	return attrs, err
}

func (l *hostLayer) list(path string) (entries []Entry, err error) {
	// Opening the folder holds up all other readers, so that is done apart from listing it.
	if err = l.in(path, func(*heldDir) error { return nil }); err != nil {
		return nil, err
	}
	err = l.in(path, func(dir *heldDir) (err error) {
		entries, err = dir.list()
		dir.remember(entries)
		return err
	})
	return entries, err
}

func (l *hostLayer) open(path string) (file lowerFile, err error) {
	err = l.at(path, func(dir *heldDir, name string) (err error) {
		file, err = dir.open(name)
		return err
	})
	return file, err
}

func (l *hostLayer) readlink(path string) (target string, err error) {
	err = l.at(path, func(dir *heldDir, name string) (err error) {
		target, err = dir.readlink(name)
		return err
	})
	return filepath.ToSlash(target), err
}

// forget closes the open folders, after a commit has removed a name.
func (l *hostLayer) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closeDirs("")
}
