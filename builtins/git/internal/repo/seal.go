package repo

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/vsh/vsh/vfs"
)

// The shell's ignore patterns hide files whose content is often in the history too. Listings and
// comparisons leave out their paths. That alone would not do, as a blob can be asked for by its
// id or under another name. So from a sealed store a blob is read only once it has been seen at a
// visible path, in the index or in a commit, and neither can be given a blob that has not.
type seal struct {
	hides   func(path string, isDir bool) bool
	store   *vfs.View // for the objects and the index
	Sealed  bool
	cleared map[ID]bool
	visited map[treeAt]bool
	roots   []ID // of the commits that were read, and whose blobs are not cleared yet
}

type treeAt struct {
	id  ID
	dir string
}

func (r *Repo) isDenied(name string) bool {
	_, err := r.FS.Lstat(r.Path(name))
	return errors.Is(err, fs.ErrPermission)
}

func (r *Repo) openSeal() {
	if r.store, r.hides = r.FS, r.FS.Ignores(); r.hides == nil || !r.isDenied("objects") || !r.isDenied("index") {
		return
	}
	if r.Unsealed == nil || r.Common != r.Dir || r.Dir != r.Root+"/.git" || r.Getenv("GIT_INDEX_FILE") != "" {
		Fatalf("the objects of %s are sealed, as they may hold ignored files; git can use them only from the folder that holds that .git, with its own index", r.Common)
	}
	r.store, r.Sealed, r.cleared, r.visited = r.Unsealed, true, map[ID]bool{}, map[treeAt]bool{}
}

// Hidden reports whether the shell's ignore patterns hide a file of the work tree.
func (r *Repo) Hidden(path string) bool {
	return r.hides != nil && r.Root != "" && r.hides(r.Full(path), false)
}

func (r *Repo) clear(id ID) {
	if r.Sealed && !r.cleared[id] {
		r.keep(48)
		r.cleared[id] = true
	}
}

func (r *Repo) clearTree(id ID, dir string) {
	if r.visited[treeAt{id, dir}] {
		return
	}
	r.keep(80 + len(dir))
	r.visited[treeAt{id, dir}] = true
	r.Meter.Call()
	defer r.Meter.Return()
	for e := range r.Tree(id) {
		if e.Mode == Folder {
			r.clearTree(e.ID, dir+e.Path+"/")
		} else if !r.cleared[e.ID] && !r.Hidden(dir+e.Path) {
			r.clear(e.ID)
		}
	}
}

func (r *Repo) clearsByRoots(id ID) bool {
	for !r.cleared[id] && len(r.roots) > 0 {
		root := r.roots[len(r.roots)-1]
		r.roots = r.roots[:len(r.roots)-1]
		r.clearTree(root, "")
	}
	return r.cleared[id]
}

// mayRead looks for a blob at a visible path, in the cheapest places first.
func (r *Repo) mayRead(id ID) bool {
	if !r.Sealed || r.cleared[id] {
		return true
	}
	if r.Index(); r.clearsByRoots(id) { // reading the index clears its visible files
		return true
	}
	w := r.NewWalk()
	for _, ref := range append(r.Refs("refs/"), Ref{"HEAD", r.Head()}) {
		w.Include(ref.ID, ref.Name)
	}
	for _, id := range r.Logged() {
		w.Include(id, "")
	}
	for range w.Commits() {
		if r.clearsByRoots(id) {
			return true
		}
	}
	return false
}

// Permit stops the command if the content of a blob must stay hidden.
func (r *Repo) Permit(id ID) {
	if !r.mayRead(id) {
		Fatalf("cannot read blob %s: it is not the content of any visible file, and the shell's ignore patterns may hide it", id)
	}
}

// permitAll checks that files give no hidden content a visible name.
func (r *Repo) permitAll(files Files) {
	for _, e := range files {
		if r.Sealed && e.Mode != Gitlink && !r.cleared[e.ID] && !r.Hidden(e.Path) {
			r.Permit(e.ID)
		}
	}
}

// isSafeName reports whether a name in a tree may become a name on disk.
func isSafeName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.EqualFold(strings.TrimRight(name, ". "), ".git") && !strings.Contains(name, "/")
}

// IsSafePath reports whether a path stays within the work tree and out of the git folder.
func IsSafePath(path string) bool {
	const longestPath = 4096
	for name := range strings.SplitSeq(path, "/") {
		if !isSafeName(name) {
			return false
		}
	}
	return len(path) < longestPath
}
