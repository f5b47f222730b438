package repo

import (
	"errors"
	"io/fs"
	"path"

	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/text/gitformat"
	"github.com/vsh/vsh/vfs"
)

// A vault is a sealed shelf: one of the host's, which may hold the content of hidden files.
//
// A blob can be asked for by its id or under any name, so hiding paths would not do. A vault gives
// out a blob only once it has found it at a visible path in one of its own commits or indexes.
// References, settings and other shelves, which a script can write, say only where to look first.
// Only git can add to those commits and indexes, and it never adds one that names a blob which the
// vault would not give out already. So what is visible stays what the host's history made visible,
// even after a script's commits have reached the host.
type vault struct {
	*Repo
	seal  *overlay.Seal
	shelf *shelf

	visible map[ID]bool
	visited map[treeAt]bool
	roots   []ID // the trees of its commits that have been read, and not yet searched

	searchedIndexes, searchedHistory bool
}

type treeAt struct {
	id  ID
	dir string
}

func (r *Repo) sealAt(name string) *overlay.Seal {
	if r.hides == nil || r.Unsealed == nil {
		return nil
	}
	return r.Unsealed.SealAt(r.FS.Abs(name))
}

func (r *Repo) isDenied(name string) bool {
	_, err := r.FS.Lstat(name)
	return errors.Is(err, fs.ErrPermission)
}

// Sealed reports whether the repository keeps or borrows objects that may be those of hidden files.
func (r *Repo) Sealed() bool { return len(r.vaults) > 0 }

// ownVault returns the vault that new objects go into, if they go into one.
func (r *Repo) ownVault() *vault {
	if !r.Sealed() {
		return nil
	}
	return r.shelves[0].vault
}

// know notes a blob whose content this process was given, which is therefore no secret.
func (r *Repo) know(id ID) {
	if !r.Sealed() || r.known[id] {
		return
	}
	if r.known == nil {
		r.known = map[ID]bool{}
	}
	r.keep(48)
	r.known[id] = true
}

// mayRead reports whether the repository has a blob, and may show it.
func (r *Repo) mayRead(id ID) bool {
	if !r.Sealed() || r.known[id] {
		return true
	}
	s := r.shelfOf(id)
	return s != nil && (s.vault == nil || s.vault.givesOut(id))
}

// isScripts reports whether a blob came from a script, and not from the host.
func (r *Repo) isScripts(id ID) bool {
	if r.known[id] {
		return true
	}
	s := r.shelfOf(id)
	return s != nil && (s.vault == nil || s.vault.wasGiven(id))
}

// Permit stops the command if the content of a blob must stay hidden.
func (r *Repo) Permit(id ID) {
	if !r.mayRead(id) {
		refuseBlob(id)
	}
}

func refuseBlob(id ID) {
	Fatalf("cannot read blob %s: it is not the content of any visible file, and the shell may hide it", id)
}

// noteRead is told of each object that is read from the vault to be used. It stops the command at a hidden blob.
func (v *vault) noteRead(id ID, o gitformat.Object) {
	switch o.Kind {
	case "blob":
		if !v.givesOut(id) {
			refuseBlob(id)
		}
	case "commit":
		v.keep(len(id))
		v.roots = append(v.roots, gitformat.ParseLinks(o.Data).Tree)
	}
}

// wasGiven reports whether a script has stored a blob. Git never copies one that is hidden.
func (v *vault) wasGiven(id ID) bool { return v.seal.View.InOverlay(v.shelf.path(id)) }

// givesOut looks for a blob at a visible path, in the cheapest places first.
func (v *vault) givesOut(id ID) bool {
	if v.visible[id] || v.known[id] || v.wasGiven(id) {
		return true
	}
	if !v.searchedIndexes {
		v.searchIndexes()
	}
	return v.searchRoots(id) || v.searchHistory(id)
}

// shows reports whether a file of the vault's history is at a visible path.
func (v *vault) shows(name string) bool { return !v.seal.Hides(name, false) && !v.seal.IsSecret(name) }

func (v *vault) noteVisible(id ID, mode uint32, name string) {
	if mode != Gitlink && !v.visible[id] && v.shows(name) {
		v.keep(48)
		v.visible[id] = true
	}
}

// searchIndexes reads the indexes that are sealed with the vault: the main one, and those of linked work trees.
func (v *vault) searchIndexes() {
	v.searchedIndexes = true
	gitDir := path.Dir(v.seal.Store)
	names := []string{gitDir + "/index"}
	linked, _ := v.FS.ReadDir(gitDir + "/worktrees")
	for _, e := range linked {
		names = append(names, gitDir+"/worktrees/"+e.Name+"/index")
	}
	for _, name := range names {
		if v.holds(name) {
			v.Scope(func() { v.searchIndex(name) })
		}
	}
}

// holds reports whether a file is sealed with the vault, under that very name.
func (v *vault) holds(name string) bool {
	seal := v.sealAt(name)
	if seal == nil || seal.Store != v.seal.Store {
		return false
	}
	target, err := v.seal.View.Realpath(name)
	return err != nil || target == name
}

func (v *vault) searchIndex(name string) {
	text, err := v.slurp(&v.seal.View, name)
	if err != nil {
		return
	}
	_ = Try(func() { // an index that cannot be read shows nothing
		_, entries := gitformat.ParseIndex(v.Meter, text)
		for e := range entries {
			v.noteVisible(e.ID, e.Stat[statMode], e.Path)
		}
	})
}

func (v *vault) searchRoots(id ID) bool {
	for !v.visible[id] && len(v.roots) > 0 {
		root := v.roots[len(v.roots)-1]
		v.roots = v.roots[:len(v.roots)-1]
		v.searchTree(root, "")
	}
	return v.visible[id]
}

func (v *vault) searchTree(id ID, dir string) {
	if v.visited[treeAt{id, dir}] {
		return
	}
	v.keep(80 + len(dir))
	v.visited[treeAt{id, dir}] = true
	v.Meter.Call()
	defer v.Meter.Return()
	data, _ := v.trueObject(id, "tree")
	v.Meter.Reserve(len(data))
	defer v.Meter.Release(len(data))
	for e := range gitformat.TreeEntries(data) {
		v.Meter.Tick()
		if e.Mode != Folder {
			v.noteVisible(e.ID, e.Mode, dir+e.Name)
		} else if !v.seal.Hides(dir+e.Name, true) {
			v.searchTree(e.ID, dir+e.Name+"/")
		}
	}
}

// trueObject returns the object that an id really names. Another shelf may hold a forgery.
func (v *vault) trueObject(id ID, kind string) (data string, found bool) {
	o, from := v.readStored(id)
	if o.Kind != kind || from != v.shelf && Hash(o.Kind, o.Data) != id {
		return "", false
	}
	return o.Data, true
}

// searchHistory reads commits until one has the blob. Reading one of the vault's makes its tree a root.
func (v *vault) searchHistory(id ID) bool {
	if v.searchedHistory {
		return false
	}
	for range v.wholeHistory().Commits() {
		if v.searchRoots(id) {
			return true
		}
	}
	v.searchedHistory = true
	return false
}

// wholeHistory returns a walk from every reference and every entry of their logs.
func (r *Repo) wholeHistory() *Walk {
	w := r.NewWalk()
	for _, ref := range append(r.Refs("refs/"), Ref{"HEAD", r.Head()}, Ref{"FETCH_HEAD", r.Ref("FETCH_HEAD")}) {
		w.Include(ref.ID, ref.Name)
	}
	for _, id := range r.Logged() {
		w.Include(id, "")
	}
	return w
}

// indexView returns the view in which the index can be opened, and the vault that it is sealed with, if any.
func (r *Repo) indexView() (*vfs.View, *vault) {
	name := r.indexPath()
	if r.sealAt(name) == nil {
		return r.FS, nil
	}
	v := r.ownVault()
	if v == nil || !v.holds(name) {
		Fatalf("the index %s is sealed, and belongs to another repository", name)
	}
	return &v.seal.View, v
}

// DropIndex deletes the index of a linked work tree that is going, if only git can.
func (r *Repo) DropIndex(gitDir string) {
	if v := r.ownVault(); v != nil && v.holds(gitDir+"/index") {
		_ = v.seal.View.Unlink(gitDir + "/index") // removing its folder will report a failure
	}
}

// checkIndex refuses an index that would give a hidden blob a visible name.
func (v *vault) checkIndex(before, after Files) {
	for _, e := range after {
		old := before.Get(e.Path)
		if e.Mode != Gitlink && (old.ID != e.ID || old.Mode == Gitlink) && v.shows(e.Path) {
			v.Permit(e.ID)
		}
	}
}

// checkCommit refuses a commit that would give a hidden blob a visible name. What it shares
// with a parent in the vault is visible already.
func (v *vault) checkCommit(data string) {
	links := gitformat.ParseLinks(data)
	if links.Tree != v.parseCommit(ID{}, data).Tree {
		Fatalf("bogus commit object")
	}
	var base ID
	if len(links.Parents) > 0 {
		if parent, from := v.readStored(links.Parents[0]); from == v.shelf && parent.Kind == "commit" {
			base = v.parseCommit(links.Parents[0], parent.Data).Tree
		}
	}
	v.eachDifference(base, links.Tree, "", func(_, fresh Entry) {
		if fresh.Mode != 0 && fresh.Mode != Gitlink && v.shows(fresh.Path) {
			v.Permit(fresh.ID)
		}
	})
}

// eachDifference visits the files that differ between two trees. Unlike CompareTrees it leaves
// nothing out, and trusts neither the order of entries nor references that replace objects.
func (v *vault) eachDifference(from, to ID, dir string, visit func(old, fresh Entry)) {
	if from == to {
		return
	}
	v.Meter.Call()
	defer v.Meter.Return()
	before, after := v.trueEntries(from, dir), v.trueEntries(to, dir)
	defer v.Meter.Release((len(before) + len(after)) * (entrySize + len(dir)))
	for _, row := range Zip(before, after) {
		old, fresh := row[0], row[1]
		if old.Same(fresh) {
			continue
		}
		oldTree, oldFile := old.asFolderOrFile()
		freshTree, freshFile := fresh.asFolderOrFile()
		v.eachDifference(oldTree, freshTree, old.Path+"/", visit)
		if !oldFile.Same(freshFile) {
			visit(oldFile, freshFile)
		}
	}
}

func (e Entry) asFolderOrFile() (tree ID, file Entry) {
	if e.Mode == Folder {
		return e.ID, Entry{Path: e.Path}
	}
	return ID{}, e
}

func (v *vault) trueEntries(tree ID, dir string) (entries Files) {
	if tree.IsZero() {
		return nil
	}
	data, found := v.trueObject(tree, "tree")
	if !found {
		Fatalf("unable to read tree %s", tree)
	}
	for e := range gitformat.TreeEntries(data) {
		if !isSafeName(e.Name) || e.Mode == 0 || e.ID.IsZero() {
			Fatalf("tree %s has the invalid entry '%s'", tree, e.Name)
		}
		v.Meter.Reserve(entrySize + len(dir))
		entries = append(entries, Entry{Path: dir + e.Name, ID: e.ID, Mode: e.Mode})
	}
	entries.Sort()
	for i := 1; i < len(entries); i++ {
		if entries[i].Path == entries[i-1].Path {
			Fatalf("tree %s has the same name twice", tree)
		}
	}
	return entries
}
