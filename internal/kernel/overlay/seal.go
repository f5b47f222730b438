package overlay

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A repository's history has the content of files that are hidden. So where anything is hidden,
// each of the host's stores of objects is sealed, with the indexes that give its objects names:
// only git can open them, through a Seal, which also tells it what the history's paths hide.
//
// A script's changes may reach the host, so nothing that a script can change decides what is
// sealed: a store is known by its name and its own content, which is sealed with it.

// A Seal is the way to one sealed store.
type Seal struct {
	Store string // its absolute path
	View  View   // in which it is open, and no other

	tops []historyTop
}

// A historyTop is a folder at which a repository's files are, or may be, checked out.
type historyTop struct {
	mount *mount
	dir   string // within the mount; "" for its top, or else with a slash at its end
	shown string // the folder of the history that the mount shows, in the same form; the rest is hidden
}

// A checkout is a folder that a pattern leads into, and whose .git file names a repository
// elsewhere. That file says what the pattern means in the history, so scripts cannot change it.
type checkout struct {
	dir    string // within the mount
	gitDir string // absolute, in the sandbox: the folder that has the store
}

// A storeCheck is whether a folder had the shape of a store when it last changed.
type storeCheck struct {
	mtime   int64
	isStore bool
}

// SealAt returns the seal on a store, an index or a store of Git LFS, or nil if it has none.
// Only the view that git is given can do so.
func (v *View) SealAt(name string) *Seal {
	if !v.unsealed {
		return nil
	}
	v.fs.mu.RLock()
	defer v.fs.mu.RUnlock()
	t, err := v.resolve(nil, name, true)
	if err != nil {
		return nil
	}
	p := t.end()
	store := p.store()
	if store == "" && p.lower != "" && p.mount.isSealing() && p.mount.isStore(p.lower) { // one of another name
		store = p.lower
	}
	if store == "" || p.mount.ownsStore(store, true) {
		return nil
	}
	seal := &Seal{Store: join(p.mount.path, store), View: *v, tops: v.fs.topsOf(p.mount, store)}
	seal.View.unsealed = false
	seal.View.openStore = seal.Store
	return seal
}

// Hides reports whether a path of the store's history is outside the workspace, or a pattern hides it.
func (s *Seal) Hides(name string, isDir bool) bool {
	return slices.ContainsFunc(s.tops, func(top historyTop) bool {
		rest, inside := strings.CutPrefix(name, top.shown)
		if !inside {
			return !isDir || !strings.HasPrefix(top.shown, name+"/")
		}
		return top.mount.ignore != nil && top.mount.ignore.covers(top.dir+rest, isDir)
	})
}

// IsSecret reports whether a file of the store's history has the name of a secret.
func (s *Seal) IsSecret(name string) bool {
	return slices.ContainsFunc(s.tops, func(top historyTop) bool {
		return top.mount.ignore != nil && top.mount.ignore.isSecret(top.dir+strings.TrimPrefix(name, top.shown))
	})
}

// topsOf returns the folders whose patterns hold in the history of a store.
func (f *FS) topsOf(m *mount, store string) (tops []historyTop) {
	add := func(m *mount, dir string) {
		tops = append(tops, historyTop{mount: m, dir: strings.TrimPrefix(dir+"/", "./")})
	}
	gitDir, _ := splitLower(store)
	superproject, module, isModule := strings.Cut("/"+gitDir, "/.git/modules/")
	switch {
	case m.holdsHistoryOf != nil:
		tops = append(tops, *m.holdsHistoryOf)
	case isModule: // its name is its path, unless it has been moved
		add(m, path.Join("."+superproject, strings.ReplaceAll(module, "/modules/", "/")))
	case path.Base(gitDir) == ".git":
		add(m, path.Dir(gitDir))
	default: // it may be a copy of the workspace's repository
		add(m, path.Dir(gitDir))
		add(m, ".")
		add(f.workspace, ".")
	}
	for _, other := range f.mounts {
		if other.ignore == nil {
			continue
		}
		for _, c := range other.ignore.checkouts {
			if c.gitDir == path.Join(m.path, gitDir) {
				add(other, c.dir)
			}
		}
	}
	return tops
}

func (p *placer) noteCheckout(dir string) {
	const longestLink = 8192
	m, relative := p.view.fs.mountOf(dir)
	info, err := p.view.Lstat(dir + "/.git")
	if err != nil || !info.IsRegular() || info.size > longestLink {
		return
	}
	text, _ := p.view.ReadFile(dir + "/.git")
	target, ok := strings.CutPrefix(strings.TrimSpace(string(text)), "gitdir: ")
	if !ok {
		return
	}
	if shown, ok := p.view.FromHost(target); ok {
		target = shown
	} else if !path.IsAbs(target) {
		target = path.Join(dir, target)
	}
	if path.Base(path.Dir(target)) == "worktrees" {
		target = path.Dir(path.Dir(target))
	}
	h := p.hidingOf(m)
	h.checkouts = append(h.checkouts, checkout{relative, target})
}

// isPinned reports whether p is the .git file of a checkout.
func (p *place) isPinned() bool {
	if !p.mount.isSealing() || p.lower == "" {
		return false
	}
	return slices.ContainsFunc(p.mount.ignore.checkouts, func(c checkout) bool { return p.lower == join(c.dir, ".git") })
}

func (m *mount) isSealing() bool { return m.ignore != nil && m.ignore.seals && m.layer != nil }

// isSealed reports whether a seal keeps p from the view, given that none keeps its parents.
func (v *View) isSealed(p *place) bool {
	if v.unsealed {
		return false
	}
	store := p.sealingStore()
	return store != "" && join(p.mount.path, store) != v.openStore
}

// store returns the path, within its mount, of the store that p is sealed with, or "".
func (p *place) store() string {
	if !p.mount.isSealing() {
		return ""
	}
	name := p.relative()
	if p.lower != "" && p.lower != name { // the host may have made a store in a folder that was moved
		if store := p.mount.storeOf(p.lower); store != "" {
			return store
		}
	}
	return p.mount.storeOf(name)
}

func (m *mount) storeOf(file string) string {
	dir, name := splitLower(file)
	above, folder := splitLower(dir)
	var candidates []string
	switch {
	case name == "objects" && folder == "lfs":
		candidates = []string{join(above, name), file} // a store of Git LFS goes with its repository's
	case name == "objects":
		candidates = []string{file}
	case name == "index" && path.Base(above) == "worktrees":
		candidates = []string{join(dir, "objects"), join(path.Dir(above), "objects")}
	case name == "index":
		candidates = []string{join(dir, "objects")}
	case isObjectFile(folder, name): // a store that others borrow from may have any name
		candidates = []string{above}
	}
	for _, store := range candidates {
		if m.isStore(store) {
			return store
		}
	}
	return ""
}

// mayGoWithStore reports whether storeOf could find a store for a name in a folder of which mayLieInStore is false.
func mayGoWithStore(name string) bool { return name == "objects" || name == "index" }

// mayLieInStore reports whether a folder's files could be sealed whatever their names.
func mayLieInStore(dir string) bool {
	_, name := splitLower(dir)
	return name == "pack" || len(name) == 2 && isHex(name) || strings.Contains(dir, "objects")
}

// isObjectFile reports whether a name in a folder is that of a pack or a loose object.
func isObjectFile(folder, name string) bool {
	if folder == "pack" {
		return strings.HasSuffix(name, ".pack") || strings.HasSuffix(name, ".idx")
	}
	return len(folder) == 2 && (len(name) == 38 || len(name) == 62) && isHex(folder) && isHex(name)
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

// isStore reports whether the host has a store of objects at a path. Once it has, it always will.
func (m *mount) isStore(dir string) bool {
	known, checked := m.ignore.stores.Load(dir)
	if checked && known.(storeCheck).isStore {
		return true
	}
	now, err := m.layer.lstat(dir)
	if err != nil || !now.mode.IsDir() {
		return false
	}
	if checked && known.(storeCheck).mtime == now.mtime {
		return false
	}
	isStore := hasAnySuffix(dir, ".git/objects", ".git/lfs/objects") || m.hasShapeOfStore(dir)
	m.ignore.stores.Store(dir, storeCheck{now.mtime, isStore})
	return isStore
}

func (m *mount) hasShapeOfStore(dir string) bool {
	entries, _ := m.layer.list(dir)
	hasFolder := func(name string) bool { return slices.Contains(entries, Entry{name, fs.ModeDir}) }
	if path.Base(dir) == "objects" && hasFolder("info") && hasFolder("pack") {
		return true
	}
	for _, e := range entries {
		if !e.Type.IsDir() || e.Name != "pack" && (len(e.Name) != 2 || !isHex(e.Name)) {
			continue
		}
		files, _ := m.layer.list(join(dir, e.Name))
		if slices.ContainsFunc(files, func(file Entry) bool { return isGitsObjectFile(e.Name, file.Name) }) {
			return true
		}
	}
	return false
}

// isGitsObjectFile tells git's packs from other files that end as they do.
func isGitsObjectFile(folder, name string) bool {
	stem := strings.TrimSuffix(name, path.Ext(name))
	return isObjectFile(folder, name) && (folder != "pack" || len(stem) > 40 && isHex(stem[len(stem)-40:]))
}
