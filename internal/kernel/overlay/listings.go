package overlay

import (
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
	l.mu.Lock()
	listing := l.byDir[dir]
	l.mu.Unlock()
	i, found := slices.BinarySearchFunc(listing, Entry{Name: name}, compareEntries)
	return found && listing[i].Type.IsRegular()
}

func (l *listings) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byDir = nil
}
