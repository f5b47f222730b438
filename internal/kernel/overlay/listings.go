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

// remember takes entries that are in order, and that nobody will change.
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
