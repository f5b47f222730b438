package overlay

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/memo"
)

// maxHeldDirs bounds the host descriptors that one mount keeps open during a run. Linux stalls a process
// for milliseconds when it first has 64 in all.
const maxHeldDirs = 40

// hostLayer reads a host folder through os.Root, one name at a time from open folders.
type hostLayer struct {
	path  string
	masks bool // passwords in git's settings

	mu    sync.Mutex // is not held during a system call of a search, which would put its other workers to sleep
	dirs  map[string]*heldDir
	holds int

	listings listings
	troubles *troubles

	memo    *memo.Store // outlasts a run, unlike the rest
	seed    uint64      // of its keys there
	devices sync.Map    // the filesystem on each
}

func (l *hostLayer) key(kind memo.Kind, path string) memo.Key {
	return memo.Key{Kind: kind, Hash: lowerIno(l.seed, path)}
}

// A heldDir is closed by its last user. The layer's table is one.
type heldDir struct {
	host  *openDir
	users atomic.Int32
}

func newHeldDir(host *openDir) *heldDir {
	dir := &heldDir{host: host}
	dir.users.Store(1)
	return dir
}

func (d *heldDir) release() {
	if d.users.Add(-1) == 0 {
		d.host.close()
	}
}

func (l *hostLayer) hold(delta int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holds += delta; l.holds == 0 {
		l.dropAll()
	}
}

func (l *hostLayer) dropAll() {
	for _, dir := range l.dirs {
		dir.release()
	}
	l.dirs = nil
	l.listings.forget()
	l.devices.Clear()
}

func splitLower(path string) (dir, name string) {
	if i := strings.LastIndexByte(path, '/'); i >= 0 {
		return path[:i], path[i+1:]
	}
	return ".", path
}

// in calls use with the open folder at path.
func (l *hostLayer) in(path string, use func(*openDir) error) error {
	dir, err := l.reach(path)
	if err != nil {
		return l.troubles.note(err)
	}
	defer dir.release()
	return l.troubles.note(use(dir.host))
}

// reach returns the open folder at path, for the caller to release.
func (l *hostLayer) reach(path string) (dir *heldDir, err error) {
	l.mu.Lock()
	if dir = l.dirs[path]; dir != nil {
		dir.users.Add(1)
	}
	l.mu.Unlock()
	if dir != nil {
		return dir, nil
	}
	var host *openDir
	if parentPath, name := splitLower(path); path == "." {
		host, err = openTop(l.path)
	} else if parent, parentErr := l.reach(parentPath); parentErr != nil {
		err = parentErr
	} else {
		host, err = parent.host.openDir(name)
		parent.release()
	}
	if err != nil {
		return nil, err
	}
	dir = newHeldDir(host)
	for _, dropped := range l.keep(path, dir) {
		dropped.release()
	}
	return dir, nil
}

// keep enters a folder in the table during a run. A full table drops those that are not on the way to it.
func (l *hostLayer) keep(path string, dir *heldDir) (dropped []*heldDir) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holds == 0 || l.dirs[path] != nil {
		return nil
	}
	if l.dirs == nil {
		l.dirs = map[string]*heldDir{}
	} else if len(l.dirs) >= maxHeldDirs {
		for other, held := range l.dirs {
			if other != "." && !within(path, other) {
				dropped = append(dropped, held)
				delete(l.dirs, other)
			}
		}
	}
	dir.users.Add(1)
	l.dirs[path] = dir
	return dropped
}

func (l *hostLayer) check() error {
	info, err := os.Stat(l.path)
	if err == nil && !info.IsDir() {
		return syscall.ENOTDIR
	}
	return toErrno(err)
}

func (l *hostLayer) isHeld(path string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.dirs[path] != nil
}

func (l *hostLayer) kind(path string) (fs.FileMode, error) {
	if l.isHeld(path) {
		return fs.ModeDir, nil
	}
	if kind, known := l.listings.kind(splitLower(path)); known {
		return kind, nil
	}
	attrs, err := l.lstat(path)
	return attrs.mode.Type(), err
}

// kindOnTheWay is kind for what is most likely a folder that is about to be opened. Opening it tells that.
func (l *hostLayer) kindOnTheWay(path string) (fs.FileMode, error) {
	l.mu.Lock()
	isHeld, isInRun := l.dirs[path] != nil, l.holds > 0
	l.mu.Unlock()
	if isHeld {
		return fs.ModeDir, nil
	}
	if kind, known := l.listings.kind(splitLower(path)); known {
		return kind, nil
	}
	if isInRun && runtime.GOOS == "linux" { // elsewhere opening a folder takes a stat too
		if dir, err := l.reach(path); err == nil {
			dir.release()
			return fs.ModeDir, nil
		}
	}
	return l.kind(path)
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
	entries, holds := l.recallListing(path)
	if !holds {
		entries = nil
		err = l.in(path, func(dir *openDir) (err error) {
			entries, err = l.learnListing(path, dir)
			return err
		})
	}
	l.listings.remember(path, entries)
	return slices.Clone(entries), err
}

func (d *openDir) sortedList() ([]Entry, error) {
	entries, err := d.list()
	slices.SortFunc(entries, compareEntries)
	return entries, err
}

func (l *hostLayer) open(path string) (file lowerFile, err error) {
	err = l.at(path, func(dir *openDir, name string) (err error) {
		file, err = dir.open(name)
		return err
	})
	if err == nil && l.masks {
		return withoutPasswords(l, path, file)
	}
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
	l.dropAll()
}
