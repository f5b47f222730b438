package vfs

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// maxHeldDirs bounds the host descriptors that one mount keeps open during a run.
const maxHeldDirs = 64

// hostLayer reads a host folder through os.Root, one name at a time from open folders.
type hostLayer struct {
	path string

	mu    sync.RWMutex
	dirs  map[string]*openDir
	holds int

	listings listings
}

// listings keeps a run's latest listings, which saves a walk from asking the host for each file's
// type again. A listing that is out of date does no harm: opening a file follows no link.
type listings struct {
	mu      sync.RWMutex
	byDir   map[string][]Entry
	entries int
}

const maxListedEntries = 8192

func compareEntries(a, b Entry) int { return strings.Compare(a.Name, b.Name) }

func (l *listings) remember(dir string, entries []Entry) {
	if len(entries) >= maxListedEntries/2 {
		return
	}
	slices.SortFunc(entries, compareEntries)
	l.mu.Lock()
	defer l.mu.Unlock()
	size := len(entries) + len(dir)/64 + 1
	if l.entries += size; l.entries > maxListedEntries || l.byDir == nil {
		l.byDir, l.entries = map[string][]Entry{}, size
	}
	l.byDir[dir] = slices.Clone(entries)
}

func (l *listings) hasFile(dir, name string) bool {
	l.mu.RLock()
	listing := l.byDir[dir]
	l.mu.RUnlock()
	i, found := slices.BinarySearchFunc(listing, Entry{Name: name}, compareEntries)
	return found && listing[i].Type.IsRegular()
}

func (l *listings) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byDir = nil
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
		l.listings.forget()
	}
}

func splitLower(path string) (dir, name string) {
	if i := strings.LastIndexByte(path, '/'); i >= 0 {
		return path[:i], path[i+1:]
	}
	return ".", path
}

// in calls use with the open folder at path.
func (l *hostLayer) in(path string, use func(*openDir) error) error {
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

func (l *hostLayer) reach(path string) (dir *openDir, err error) {
	if dir = l.dirs[path]; dir != nil {
		return dir, nil
	}
	if parentPath, name := splitLower(path); path == "." {
		dir, err = openTop(l.path)
	} else if parent, parentErr := l.reach(parentPath); parentErr != nil {
		err = parentErr
	} else {
		dir, err = parent.openDir(name)
	}
	if err != nil {
		return nil, err
	}
	if l.dirs == nil {
		l.dirs = map[string]*openDir{}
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
	dir := l.dirs[path]
	l.mu.RUnlock()
	if dir != nil {
		return fs.ModeDir, nil
	} else if l.listings.hasFile(splitLower(path)) {
		return 0, nil
	}
	attrs, err := l.lstat(path)
	return attrs.mode.Type(), err
}

// at calls use with the folder that holds path, and the name in it.
func (l *hostLayer) at(path string, use func(dir *openDir, name string) error) error {
	parent, name := splitLower(path)
	if filepath.Separator != '/' && (strings.ContainsAny(name, `\:`) || !filepath.IsLocal(name)) {
		return syscall.ENOENT // the host would read more than one name in it
	}
	return l.in(parent, func(dir *openDir) error { return use(dir, name) })
}

func (l *hostLayer) lstat(path string) (attrs attributes, err error) {
	err = l.at(path, func(dir *openDir, name string) (err error) {
		attrs, err = dir.lstat(name)
		return err
	})
	return attrs, err
}

func (l *hostLayer) list(path string) (entries []Entry, err error) {
	// Opening the folder holds up all other readers, so that is done apart from listing it.
	if err = l.in(path, func(*openDir) error { return nil }); err != nil {
		return nil, err
	}
	err = l.in(path, func(dir *openDir) (err error) {
		entries, err = dir.list()
		l.listings.remember(path, entries)
		return err
	})
	return entries, err
}

func (l *hostLayer) open(path string) (file lowerFile, err error) {
	err = l.at(path, func(dir *openDir, name string) (err error) {
		file, err = dir.open(name)
		return err
	})
	return file, err
}

func (l *hostLayer) readlink(path string) (target string, err error) {
	err = l.at(path, func(dir *openDir, name string) (err error) {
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
