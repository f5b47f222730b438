package repo

import (
	"slices"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// stagedTrees has the places in the index of the trees that its folders would make. Hashing the
// folders costs far less than unpacking the trees that equal them.
type stagedTrees map[treeAt]span

func (r *Repo) stagedTrees() stagedTrees {
	index := r.Index()
	if index.isAsRead() {
		if known := index.read.trees.Load(); known != nil {
			return *known
		}
	}
	trees := stagedTrees{}
	isUnsettled := func(e Entry) bool { return e.Stage != 0 || e.Intent }
	isAllSettled := !slices.ContainsFunc(index.Files, isUnsettled)
	r.buildTree(index.Files, "", func(data, dir string, files Files) ID {
		id := Hash("tree", data)
		if isAllSettled || !slices.ContainsFunc(files, isUnsettled) {
			start := index.Files.search(dir)
			trees[treeAt{id, dir}] = span{start, start + len(files)}
		}
		return id
	})
	if index.isAsRead() {
		index.read.trees.Store(&trees)
	}
	return trees
}

// A treeWalk goes through the files of a tree in order, and takes whole the folders that the index has too.
type treeWalk struct {
	*Repo
	staged   stagedTrees
	files    Files
	onStaged func(span)
}

func (w *treeWalk) walk(tree ID, dir string) {
	if known, ok := w.staged[treeAt{tree, dir}]; ok {
		w.onStaged(known)
		return
	}
	w.Meter.Call()
	defer w.Meter.Return()
	for e := range w.Tree(tree) {
		if e.Path = dir + e.Path; e.Mode == Folder {
			w.walk(e.ID, e.Path+"/")
		} else {
			w.Meter.Reserve(len(e.Path))
			w.files = append(budget.Grow(w.Meter, w.files, 1, entrySize), e)
		}
	}
}

// Files returns all the files of a tree.
func (r *Repo) Files(tree ID) Files {
	w := &treeWalk{Repo: r, staged: r.stagedTrees()}
	w.onStaged = func(same span) {
		w.files = budget.Grow(r.Meter, w.files, same.end-same.start, entrySize)
		for _, e := range r.Index().Files[same.start:same.end] {
			w.files = append(w.files, Entry{Path: e.Path, ID: e.ID, Mode: e.Mode})
		}
	}
	w.walk(tree, "")
	return w.files
}

// Staged returns the changes from a tree to the index. It looks only into the folders that differ.
func (r *Repo) Staged(tree ID, spec Pathspec) []Change {
	old, staged := r.apart(tree)
	return r.Compare(old, staged, spec)
}

// SinceTree returns the changes from a tree to the work tree. Of the folders that the index has too, it compares only the files in doubt.
func (r *Repo) SinceTree(tree ID, spec Pathspec) []Change {
	begun := r.startSurvey(r.toSurvey(spec), false)
	old, differing := r.apart(tree)
	done := begun.finish()
	var staged, alsoOld Files
	var unchanged []bool
	for i, e := range done.staged {
		for len(differing) > 0 && differing[0].Path < e.Path {
			differing = differing[1:]
		}
		differs := len(differing) > 0 && differing[0].Path == e.Path
		if !differs && done.unchanged[i] || r.Withheld(e) {
			continue
		}
		staged = append(budget.Grow(r.Meter, staged, 1, entrySize), e)
		unchanged = append(unchanged, done.unchanged[i])
		if !differs {
			alsoOld = append(budget.Grow(r.Meter, alsoOld, 1, entrySize), Entry{Path: e.Path, ID: e.ID, Mode: e.Mode})
		}
	}
	return r.Compare(old.With(alsoOld), r.workFiles(staged, unchanged), spec)
}

// apart returns the files of a tree and those of the index, without the folders that are the same in both.
func (r *Repo) apart(tree ID) (old, differing Files) {
	index := r.Index().Files
	at := 0
	w := &treeWalk{Repo: r, staged: r.stagedTrees()}
	w.onStaged = func(same span) {
		if same.start < at {
			Fatalf("tree %s is corrupt", tree)
		}
		differing = append(budget.Grow(r.Meter, differing, same.start-at, entrySize), index[at:same.start]...)
		at = same.end
	}
	w.walk(tree, "")
	w.onStaged(span{len(index), len(index)})
	return w.files, differing
}
