package repo

import (
	"iter"
	"slices"
	"strings"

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
		data = appendTreeEntry(data, name, e)
		files = files[n:]
	}
	return finish(asString(data), dir, all)
}
