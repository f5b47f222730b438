package repo

import (
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/gitformat"
)

// What the shell hides is left out of listings and comparisons, and is kept by commits. The seal,
// in seal.go, is what keeps its content from being read.

// isHiddenPath reports whether a path is hidden whatever is at it: a pattern matches it, it is
// outside the workspace, or the host has a secret there.
func (r *Repo) isHiddenPath(name string, isDir bool) bool {
	if r.hides == nil {
		return false
	}
	for _, v := range r.vaults {
		if v.seal.Hides(name, isDir) {
			return true
		}
	}
	return r.Root != "" && r.hides(r.Full(name), isDir)
}

func (r *Repo) hasSecretName(name string) bool {
	return slices.ContainsFunc(r.vaults, func(v *vault) bool { return v.seal.IsSecret(name) })
}

// Withheld reports whether an entry is hidden. Under a secret's name, only what came from the host is.
func (r *Repo) Withheld(e Entry) bool {
	if r.hides == nil {
		return false
	}
	if r.isHiddenPath(e.Path, e.Mode == Folder) {
		return true
	}
	return e.Mode != 0 && !e.Disk && e.Kind() == "blob" && r.hasSecretName(e.Path) && !r.isScripts(e.ID)
}

// Hidden reports whether a path of the work tree is hidden.
func (r *Repo) Hidden(name string) bool {
	if r.hides == nil {
		return false
	}
	isAbove := strings.HasPrefix(r.Above, name+"/") || name == ""
	return r.isHiddenPath(name, isAbove) || r.hasSecretName(name) && r.Withheld(r.Index().Files.Get(name))
}

// hidesChange reports whether either side of a change to one path is hidden.
func (r *Repo) hidesChange(old, fresh Entry) bool {
	return r.hides != nil && (r.Withheld(old) || r.hasSecretName(fresh.Path) && r.Withheld(fresh))
}

// HiddenChanges returns what CompareTrees leaves out, for those who must tell commits apart. It is never to be shown.
func (r *Repo) HiddenChanges(from, to ID) []Change {
	hides := r.hides
	if hides == nil {
		return nil
	}
	r.hides = nil
	all := func() []Change {
		defer func() { r.hides = hides }()
		return r.CompareTrees(from, to, nil)
	}()
	return slices.DeleteFunc(all, func(c Change) bool { return !r.hidesChange(c.Old, c.New) })
}

// RefuseHidden stops the command, and says why a path is hidden.
func (r *Repo) RefuseHidden(name string) {
	switch {
	case !strings.HasPrefix(name, r.Above):
		Fatalf("path '%s' is outside the workspace", name)
	case r.hasSecretName(name) && r.Root != "" && r.mountOf(r.Root).HostDir != "":
		Fatalf("%s", r.FS.WhyHidden(r.Full(name)))
	}
	Fatalf("path '%s' is hidden by the shell's ignore patterns", name)
}

func (r *Repo) leadsToVisible(e Entry) bool {
	switch {
	case !r.Sealed() || e.Mode == Gitlink:
		return true
	case e.Mode != Folder:
		return r.mayRead(e.ID) || !r.HasObject(e.ID)
	}
	r.Meter.Call()
	defer r.Meter.Return()
	isEmpty := true
	for child := range r.Tree(e.ID) {
		if r.leadsToVisible(child) {
			return true
		}
		isEmpty = false
	}
	return isEmpty
}

// Shown returns the content of the object that a revision names. That of a tree lacks the entries that are hidden.
func (r *Repo) Shown(revision string, id ID, kind string) string {
	if kind != "tree" || r.hides == nil {
		return r.Object(id, kind)
	}
	var shown []byte
	for e := range r.ShownEntries(revision, id) {
		shown = appendTreeEntry(shown, e.Path, e)
	}
	return asString(shown)
}

// ShownEntries ranges over the entries of the tree that a revision names, but for the hidden ones.
func (r *Repo) ShownEntries(revision string, tree ID) iter.Seq[Entry] {
	shows := r.ShowsIn(revision)
	return func(yield func(Entry) bool) {
		for e := range r.Tree(tree) {
			if shows(e) && !yield(e) {
				return
			}
		}
	}
}

// ShowsIn returns the test of whether an entry may be listed, given its path within the tree that a revision names.
func (r *Repo) ShowsIn(revision string) func(Entry) bool {
	if r.hides == nil {
		return func(Entry) bool { return true }
	}
	commit, dir, _ := SplitPath(revision)
	if _, ok := r.ResolveAs(strings.TrimSuffix(commit, "^{tree}"), "commit"); !ok {
		// A tree that is named by its id may be that of any folder.
		return func(e Entry) bool { return (r.Above != "" || !r.Withheld(e)) && r.leadsToVisible(e) }
	}
	if strings.HasPrefix(dir, "./") || strings.HasPrefix(dir, "../") {
		dir = r.Prefix + dir
	}
	return func(e Entry) bool {
		e.Path = path.Join("/", dir, e.Path)[1:]
		return !r.Withheld(e)
	}
}

func appendTreeEntry(data []byte, name string, e Entry) []byte {
	data = strconv.AppendUint(data, uint64(e.Mode), 8)
	data = append(data, ' ')
	data = append(data, name...)
	data = append(data, 0)
	return append(data, e.ID[:]...)
}

// KeepHidden returns files with the hidden entries that the index has now, in place of their own.
func (r *Repo) KeepHidden(files Files) Files {
	if r.hides == nil {
		return files
	}
	hidden := slices.DeleteFunc(slices.Clone(r.Index().Files), func(e Entry) bool { return !r.Withheld(e) })
	return r.Select(files, nil).With(hidden)
}

// tamperings returns what must be put back in a commit's tree so that it neither deletes a hidden
// file nor puts a script's content in the place of one. It may repeat what the history has done.
func (v *vault) tamperings(tree ID, parents []ID) (repairs Files) {
	trees := v.trueTrees(parents)
	if len(trees) == 0 {
		trees = []ID{{}}
	}
	for i, parentTree := range trees {
		v.eachDifference(parentTree, tree, "", func(old, fresh Entry) {
			if fresh.Mode == 0 && v.Withheld(old) && !v.wasDeletedBefore(old, len(parents) > 1) {
				repairs = append(repairs, old)
			}
			if i == 0 && fresh.Mode != 0 && v.isForged(fresh, trees[1:]) {
				repairs = append(repairs, old)
			}
		})
	}
	return repairs
}

func (v *vault) trueTrees(commits []ID) (trees []ID) {
	for _, id := range commits {
		if data, found := v.trueObject(id, "commit"); found {
			trees = append(trees, gitformat.ParseLinks(data).Tree)
		}
	}
	return trees
}

// isForged reports whether an entry at a hidden path has content that a script chose.
func (v *vault) isForged(e Entry, otherParents []ID) bool {
	if !v.isHiddenPath(e.Path, false) || slices.ContainsFunc(otherParents, func(tree ID) bool { return v.Lookup(tree, e.Path).Same(e) }) {
		return false
	}
	if _, sealed := v.indexView(); sealed != nil && v.Index().Files.Get(e.Path).Same(e) {
		return false
	}
	return e.Mode == Gitlink || v.mayRead(e.ID)
}

// wasDeletedBefore reports whether some commit has deleted that version of a file, or for a merge any version.
func (v *vault) wasDeletedBefore(e Entry, anyVersion bool) bool {
	v.verbatim++
	defer func() { v.verbatim-- }()
	for n := range v.wholeHistory().Commits() {
		data, found := v.trueObject(n.ID, "commit")
		links := gitformat.ParseLinks(data)
		if !found || len(links.Parents) != 1 || v.Lookup(links.Tree, e.Path).Mode != 0 {
			continue
		}
		for _, parent := range v.trueTrees(links.Parents) {
			if old := v.Lookup(parent, e.Path); old.Same(e) || anyVersion && old.Mode != 0 {
				return true
			}
		}
	}
	return false
}

// repair puts back in a new commit, and in the index, the hidden files that it would have tampered with.
func (v *vault) repair(c *Commit) {
	repairs := v.tamperings(c.Tree, c.Parents)
	if len(repairs) == 0 {
		return
	}
	_, _ = v.Stderr.WriteString("warning: the commit keeps the hidden files as they were\n")
	c.Tree = v.StoreTree(v.Files(c.Tree).With(repairs))
	if v.Root != "" && c.Parent() == v.Head() {
		v.Stage(repairs)
	}
}

// checkUntampered refuses a commit that came ready made from a script.
func (v *vault) checkUntampered(data string) {
	links := gitformat.ParseLinks(data)
	if len(v.tamperings(links.Tree, links.Parents)) > 0 {
		Fatalf("cannot store a commit that deletes or replaces a hidden file")
	}
}

// isSafeName reports whether a name in a tree may become a name on disk.
func isSafeName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.EqualFold(strings.TrimRight(name, ". "), ".git") && !strings.Contains(name, "/")
}

// IsSafePath reports whether a path stays within the work tree and out of the git folder.
func IsSafePath(path string) bool { return isSafeBelow("", path) }

// isSafeBelow is IsSafePath where a folder, with its slash, is known to be safe.
func isSafeBelow(safeDir, path string) bool {
	const longestPath = 4096
	for name := range strings.SplitSeq(strings.TrimPrefix(path, safeDir), "/") {
		if !isSafeName(name) {
			return false
		}
	}
	return len(path) < longestPath
}
