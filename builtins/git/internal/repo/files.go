package repo

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"
)

// Files is entries in order of path and stage: an index, or all the files of a tree. It holds
// no folders, and no path in it lies within another.
type Files []Entry

// search returns the place of the first entry that is not before a path.
func (f Files) search(path string) int {
	return sort.Search(len(f), func(i int) bool { return f[i].Path >= path })
}

// A span is a range of places in a Files.
type span struct{ start, end int }

func (f Files) spanAt(path string) span {
	return span{f.search(path), f.search(path + "\x00")}
}

// spanUnder relies on "0" being the character that follows "/".
func (f Files) spanUnder(dir string) span {
	return span{f.search(dir + "/"), f.search(dir + "0")}
}

// Stages returns the entries at a path.
func (f Files) Stages(path string) Files {
	s := f.spanAt(path)
	return f[s.start:s.end]
}

// Under returns the entries within a folder.
func (f Files) Under(dir string) Files {
	s := f.spanUnder(dir)
	return f[s.start:s.end]
}

// Get returns the first entry at a path, or one with only the path.
func (f Files) Get(path string) Entry {
	i := f.search(path)
	if i < len(f) && f[i].Path == path {
		return f[i]
	}
	return Entry{Path: path}
}

// skipTo drops the entries that come before a name in their folder, whose path has the given length.
// It reports whether the name is next, and then drops it too.
func (f *Files) skipTo(folder int, name string) bool {
	rest := *f
	if len(rest) > 0 && rest[0].Path[folder:] < name {
		rest = rest[sort.Search(len(rest), func(i int) bool { return rest[i].Path[folder:] >= name }):]
	}
	found := len(rest) > 0 && rest[0].Path[folder:] == name && rest[0].Mode != 0
	if found {
		rest = rest[1:]
	}
	*f = rest
	return found
}

// Stage returns one side of the conflict at a path.
func (f Files) Stage(path string, stage uint8) Entry {
	for _, e := range f.Stages(path) {
		if e.Stage == stage {
			return e
		}
	}
	return Entry{Path: path}
}

// Unmerged returns the entries of conflicts.
func (f Files) Unmerged() (unmerged Files) {
	for i := range f {
		if f[i].Stage != 0 {
			unmerged = append(unmerged, f[i])
		}
	}
	return unmerged
}

// Conflicts returns the paths that are not merged.
func (f Files) Conflicts() (paths []string) {
	for _, e := range f.Unmerged() {
		paths = append(paths, e.Path)
	}
	return slices.Compact(paths)
}

// Sort puts the entries in order.
func (f Files) Sort() { slices.SortStableFunc(f, compareEntries) }

func compareEntries(a, b Entry) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Stage, b.Stage))
}

// With returns the files with all that is at the paths of updates replaced. An update with no
// mode only deletes. A new file displaces a folder of its name, and a file where it needs a folder.
func (f Files) With(updates Files) Files {
	displaced := f.displacedBy(updates)
	added := additions(updates)
	result := make(Files, 0, len(f)+len(added))
	for i, e := range f {
		for len(added) > 0 && added[0].Path < e.Path {
			result = append(result, added[0])
			added = added[1:]
		}
		if !displaced[i] {
			result = append(result, e)
		}
	}
	return append(result, added...)
}

// displacedBy marks the entries that updates replace, delete, or leave no room for.
func (f Files) displacedBy(updates Files) []bool {
	displaced := make([]bool, len(f))
	mark := func(s span) {
		for i := s.start; i < s.end; i++ {
			displaced[i] = true
		}
	}
	for _, e := range updates {
		mark(f.spanAt(e.Path))
		if e.Mode == 0 {
			continue
		}
		mark(f.spanUnder(e.Path))
		for dir := parentDir(e.Path); dir != ""; dir = parentDir(dir) {
			mark(f.spanAt(strings.TrimSuffix(dir, "/")))
		}
	}
	return displaced
}

// additions returns the updates that are not deletions, in order. Of two for one path and stage, the first stays.
func additions(updates Files) (added Files) {
	for _, e := range updates {
		if e.Mode != 0 {
			e.Disk = false
			added = append(added, e)
		}
	}
	added.Sort()
	return slices.CompactFunc(added, func(a, b Entry) bool { return compareEntries(a, b) == 0 })
}

// Zip ranges over the paths of several lists. A row has the first entry that each list has at
// the path, or one with only the path. The row is used again for the next path.
func Zip(lists ...Files) iter.Seq2[string, []Entry] {
	return func(yield func(string, []Entry) bool) {
		rest := slices.Clone(lists)
		row := make([]Entry, len(lists))
		for path := firstPath(rest); path != ""; path = firstPath(rest) {
			for i := range rest {
				row[i] = rest[i].take(path)
			}
			if !yield(path, row) {
				return
			}
		}
	}
}

// firstPath returns the lowest path that any list starts with, or "" if all are empty.
func firstPath(lists []Files) (path string) {
	for _, list := range lists {
		if len(list) > 0 && (path == "" || list[0].Path < path) {
			path = list[0].Path
		}
	}
	return path
}

// take removes the entries at a path from the start of the list, and returns the first.
func (f *Files) take(path string) Entry {
	first := Entry{Path: path}
	for len(*f) > 0 && (*f)[0].Path == path {
		if first.Mode == 0 {
			first = (*f)[0]
		}
		*f = (*f)[1:]
	}
	return first
}
