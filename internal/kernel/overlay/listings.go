package overlay

import (
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// listings keeps a run's latest listings, which saves a walk from asking the host for each file's
// type again. A listing that is out of date does no harm: opening a file follows no link.
type listings struct {
	mu      sync.Mutex
	byDir   map[string][]Entry
	entries int
}

const maxListedEntries = 8192

func compareEntries(a, b Entry) int { return strings.Compare(a.Name, b.Name) }

// remember takes some or all of a folder's entries, which are in order, and that nobody will change.
func (l *listings) remember(dir string, entries []Entry) {
	if len(entries) >= maxListedEntries/2 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	size := len(entries) + len(dir)/64 + 1
	if l.entries += size; l.entries > maxListedEntries || l.byDir == nil {
		l.byDir, l.entries = map[string][]Entry{}, size
	}
	l.byDir[dir] = entries
}

// Foresee is told of a folder in which several files are about to be opened. Each must first be known for
// a regular file, and one listing tells that more cheaply than a stat of each.
func Foresee(v *View, folder string) {
	if v.opensUnseen() {
		return
	}
	_ = v.look("readdir", folder, true, func(dir place) error {
		if held := dir.reachOnHost(); held != nil {
			defer held.release()
			known := &dir.mount.layer.(*hostLayer).listings
			if !known.has(dir.lower) {
				known.remember(dir.lower, held.host.firstEntries())
			}
		}
		return nil
	})
}

func (l *listings) has(dir string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, has := l.byDir[dir]
	return has
}

// kind returns the type of a listed file or folder.
func (l *listings) kind(dir, name string) (kind fs.FileMode, known bool) {
	l.mu.Lock()
	listing := l.byDir[dir]
	l.mu.Unlock()
	i, found := slices.BinarySearchFunc(listing, Entry{Name: name}, compareEntries)
	if !found {
		return 0, false
	}
	kind = listing[i].Type
	return kind, kind.IsRegular() || kind.IsDir()
}

func (l *listings) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byDir = nil
}
