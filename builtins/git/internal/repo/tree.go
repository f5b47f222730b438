package repo

import (
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/proc"
)

// The modes of entries.
const (
	Regular    = diff.Regular
	Executable = diff.Executable
	Symlink    = diff.Symlink
	Gitlink    = 0o160000
	Folder     = 0o040000
)

// An Entry is a file in a tree, the index or the work tree. If its Mode is zero there is none.
type Entry struct {
	Path   string
	ID     ID
	Mode   uint32
	Stage  uint8 // in a conflict: 1 for the base, 2 for ours, 3 for theirs
	Intent bool  // the index has only the intent to add it
	Assume bool  // it is taken to be unchanged
	Skip   bool  // it is left out of the work tree
	Disk   bool  // its content is in the work tree, and maybe in no object
	stat   stat
	fresh  bool // this process has compared it with the file
}

const entrySize = 96

// Same reports whether two entries have one content and mode.
func (e Entry) Same(other Entry) bool { return e.ID == other.ID && e.Mode == other.Mode }

// Flagged returns the entry with new values of Assume and Skip.
func (e Entry) Flagged(assume, skip bool) Entry {
	e.Assume, e.Skip, e.stat[statMode] = assume, skip, e.Mode
	return e
}

// IsFile reports whether the entry is a regular file.
func (e Entry) IsFile() bool { return e.Mode == Regular || e.Mode == Executable }

// Kind returns the kind of object that the entry names.
func (e Entry) Kind() string {
	switch e.Mode {
	case Folder:
		return "tree"
	case Gitlink:
		return "commit"
	}
	return "blob"
}

// Files is entries in order of path and stage.
type Files []Entry

func (f Files) search(path string) int {
	return sort.Search(len(f), func(i int) bool { return f[i].Path >= path })
}

// Stages returns the entries at a path.
func (f Files) Stages(path string) Files {
	return f[f.search(path):f.search(path+"\x00")]
}

// Get returns the first entry at a path, or one with only the path.
func (f Files) Get(path string) Entry {
	if i := f.search(path); i < len(f) && f[i].Path == path {
		return f[i]
	}
	return Entry{Path: path}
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

// Under returns the entries within a folder.
func (f Files) Under(dir string) Files { return f[f.search(dir+"/"):f.search(dir+"0")] }

// Conflicts returns the paths that are not merged.
func (f Files) Conflicts() (paths []string) {
	for _, e := range f {
		if e.Stage != 0 {
			paths = append(paths, e.Path)
		}
	}
	return slices.Compact(paths)
}

// Sort puts the entries in order.
func (f Files) Sort() {
	slices.SortStableFunc(f, func(a, b Entry) int { return 4*strings.Compare(a.Path, b.Path) + int(a.Stage) - int(b.Stage) })
}

// With returns the files with all that is at the paths of updates replaced. An update with no
// mode only deletes. A new file displaces a folder of its name, and a file where it needs a folder.
func (f Files) With(updates Files) Files {
	gone := make([]bool, len(f))
	drop := func(from, to string) {
		for i := f.search(from); i < len(f) && f[i].Path < to; i++ {
			gone[i] = true
		}
	}
	result := make(Files, 0, len(f)+len(updates))
	for _, e := range updates {
		if drop(e.Path, e.Path+"\x00"); e.Mode == 0 {
			continue
		}
		drop(e.Path+"/", e.Path+"0")
		for i := range len(e.Path) {
			if e.Path[i] == '/' {
				drop(e.Path[:i], e.Path[:i]+"\x00")
			}
		}
		e.Disk = false
		result = append(result, e)
	}
	result.Sort()
	added := slices.CompactFunc(slices.Clone(result), func(a, b Entry) bool { return a.Path == b.Path && a.Stage == b.Stage })
	result = result[:0]
	for i, e := range f {
		for len(added) > 0 && added[0].Path < e.Path {
			result, added = append(result, added[0]), added[1:]
		}
		if !gone[i] {
			result = append(result, e)
		}
	}
	return append(result, added...)
}

// Zip ranges over the paths of several lists, with the first entry that each has there. The
// slice is reused.
func Zip(lists ...Files) iter.Seq2[string, []Entry] {
	return func(yield func(string, []Entry) bool) {
		lists, row := slices.Clone(lists), make([]Entry, len(lists))
		for {
			path := ""
			for _, list := range lists {
				if len(list) > 0 && (path == "" || list[0].Path < path) {
					path = list[0].Path
				}
			}
			for i := range lists {
				for row[i] = (Entry{Path: path}); len(lists[i]) > 0 && lists[i][0].Path == path; lists[i] = lists[i][1:] {
					if row[i].Mode == 0 {
						row[i] = lists[i][0]
					}
				}
			}
			if path == "" || !yield(path, row) {
				return
			}
		}
	}
}

// A cursor reads the entries of one tree.
type cursor struct {
	Entry
	tree ID
	rest string
}

func (r *Repo) cursor(id ID) *cursor {
	c := &cursor{tree: id}
	if !id.IsZero() {
		c.rest = r.Object(id, "tree")
	}
	r.Meter.Work(len(c.rest) / 32)
	c.next()
	return c
}

func (c *cursor) next() {
	if c.Mode = 0; c.rest == "" {
		return
	}
	space, end := strings.IndexByte(c.rest, ' '), strings.IndexByte(c.rest, 0)
	if space < 1 || end < space || len(c.rest) <= end+len(c.ID) {
		Fatalf("tree %s is corrupt", c.tree)
	}
	switch mode := c.rest[:space]; {
	case mode == "40000" || mode == "040000":
		c.Mode = Folder
	case mode == "120000":
		c.Mode = Symlink
	case mode == "160000":
		c.Mode = Gitlink
	case strings.HasPrefix(mode, "1007"):
		c.Mode = Executable
	default:
		c.Mode = Regular
	}
	if c.Path = c.rest[space+1 : end]; !isSafeName(c.Path) {
		Fatalf("tree %s has the invalid path '%s'", c.tree, c.Path)
	}
	c.rest = c.rest[end+1+copy(c.ID[:], c.rest[end+1:]):]
}

// Tree ranges over the entries of one tree, which have their names for paths.
func (r *Repo) Tree(id ID) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		c := r.cursor(id)
		above := r.walked
		size := above + len(c.Path) + len(c.rest)
		r.Meter.Reserve(size)
		for ; c.Mode != 0; c.next() {
			if r.walked = above + len(c.Path) + 1; !yield(c.Entry) {
				break
			}
		}
		r.walked = above
		r.Meter.Release(size)
	}
}

// WalkTree visits a tree and the objects below it, except those that it has seen.
func (r *Repo) WalkTree(tree ID, seen map[ID]bool, visit func(Entry)) {
	r.walkEntry(Entry{ID: tree, Mode: Folder}, seen, visit)
}

func (r *Repo) walkEntry(e Entry, seen map[ID]bool, visit func(Entry)) {
	if seen[e.ID] || e.Mode == Gitlink {
		return
	}
	r.keep(48)
	seen[e.ID] = true
	if visit(e); e.Mode != Folder {
		return
	}
	r.Meter.Call()
	defer r.Meter.Return()
	for child := range r.Tree(e.ID) {
		child.Path = proc.JoinPath(e.Path, child.Path)
		r.walkEntry(child, seen, visit)
	}
}

// Lookup returns what a tree has at a path.
func (r *Repo) Lookup(tree ID, path string) Entry {
	e := Entry{ID: tree, Mode: Folder}
	for name := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '/' }) {
		if e.Mode != Folder {
			return Entry{Path: path}
		}
		c := r.cursor(e.ID)
		for c.Mode != 0 && c.Path != name {
			c.next()
		}
		e = c.Entry
	}
	if e.Path = path; e.Mode == 0 {
		e.ID = ID{}
	}
	return e
}

// Files returns all the files of a tree.
func (r *Repo) Files(tree ID) Files {
	// Hashing the folders of the index costs far less than unpacking the trees that equal them.
	staged := map[treeAt]Files{}
	r.buildTree(r.Index().Files, "", func(data, dir string, files Files) ID {
		id := Hash("tree", data)
		staged[treeAt{id, dir}] = files
		return id
	})
	return r.appendFiles(nil, tree, "", staged)
}

func (r *Repo) appendFiles(files Files, tree ID, dir string, staged map[treeAt]Files) Files {
	if known, ok := staged[treeAt{tree, dir}]; ok {
		files = budget.Grow(r.Meter, files, len(known), entrySize)
		for _, e := range known {
			files = append(files, Entry{Path: e.Path, ID: e.ID, Mode: e.Mode})
		}
		return files
	}
	r.Meter.Call()
	defer r.Meter.Return()
	for e := range r.Tree(tree) {
		if e.Path = dir + e.Path; e.Mode == Folder {
			files = r.appendFiles(files, e.ID, e.Path+"/", staged)
		} else {
			r.Meter.Reserve(len(e.Path))
			files = append(budget.Grow(r.Meter, files, 1, entrySize), e)
		}
	}
	return files
}

// FilesOf returns the files of a commit, and none for the zero ID.
func (r *Repo) FilesOf(commit ID) Files { return r.Files(r.TreeOf(commit)) }

// StoreTree writes the trees that hold some files.
func (r *Repo) StoreTree(files Files) ID {
	if conflicts := files.Conflicts(); conflicts != nil {
		Fatalf("cannot write a tree: %s is unmerged", conflicts[0])
	}
	files = slices.DeleteFunc(slices.Clone(files), func(e Entry) bool { return e.Intent })
	return r.buildTree(files, "", func(data, _ string, _ Files) ID { return r.Store("tree", data) })
}

// buildTree encodes the trees of a folder, the innermost first, and has finish give each its id.
func (r *Repo) buildTree(all Files, dir string, finish func(data, dir string, files Files) ID) ID {
	r.Meter.Work(len(all) / 4)
	r.Meter.Call()
	defer r.Meter.Return()
	var data []byte
	for files := all; len(files) > 0; {
		e, n := files[0], 1
		name, _, nested := strings.Cut(e.Path[len(dir):], "/")
		if nested {
			n = len(files.Under(dir + name))
			e = Entry{Mode: Folder, ID: r.buildTree(files[:n], dir+name+"/", finish)}
		}
		data = append(append(strconv.AppendUint(data, uint64(e.Mode), 8), ' '), name...)
		data, files = append(append(data, 0), e.ID[:]...), files[n:]
	}
	return finish(asString(data), dir, all)
}
