package repo

import (
	"os"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/gitformat"
	"github.com/vsh/vsh/vfs"
)

// A shelf is a folder of objects: the repository's own, or one that it borrows from. Each has
// its own reader, so that a pack which a script wrote cannot hold a delta of a sealed object.
type shelf struct {
	view   *vfs.View
	dir    string
	vault  *vault // nil unless it is sealed
	reader *gitformat.Store
}

func (s *shelf) path(id ID) string { return s.dir + "/" + gitformat.LoosePath(id) }

func (s *shelf) Open(name string) (gitformat.File, error) {
	return s.view.Open(s.dir+"/"+name, os.O_RDONLY, 0)
}

func (s *shelf) Has(name string) bool {
	_, err := s.view.Lstat(s.dir + "/" + name)
	return err == nil
}

func (s *shelf) List(dir string) (names []string) {
	entries, _ := s.view.ReadDir(s.dir + "/" + dir)
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return names
}

// findShelves lists the repository's own shelf, and then those that it borrows from. It opens no pack.
func (r *Repo) findShelves() {
	if r.shelves == nil && r.Dir != "" {
		r.addShelf(r.Path("objects"), 0)
	}
}

func (r *Repo) addShelf(dir string, depth int) {
	const deepest = 5 // as in git
	s := &shelf{view: r.FS, dir: dir}
	if seal := r.sealAt(dir); seal != nil {
		s.view, s.dir = &seal.View, seal.Store
		s.vault = &vault{Repo: r, seal: seal, shelf: s, visible: map[ID]bool{}, visited: map[treeAt]bool{}}
	} else if r.hides != nil && r.isDenied(dir) {
		Fatalf("the objects of %s are hidden", dir)
	}
	if slices.ContainsFunc(r.shelves, func(other *shelf) bool { return other.dir == s.dir }) {
		return
	}
	r.keep(4096 + len(dir))
	r.shelves = append(r.shelves, s)
	if s.vault != nil {
		r.vaults = append(r.vaults, s.vault)
	}
	alternates, _ := r.slurp(s.view, s.dir+"/info/alternates")
	for line := range strings.Lines(alternates) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' && depth < deepest {
			r.addShelf(r.linkTarget(s.dir, line), depth+1)
		}
	}
}

// openObjects opens the packs of all shelves.
func (r *Repo) openObjects() {
	if r.commits != nil {
		return
	}
	r.commits = map[ID]*Commit{}
	r.loose = map[byte][]string{}
	if r.Dir != "" {
		r.shallow = r.Read("shallow")
	}
	r.findShelves()
	for _, s := range r.shelves {
		s.reader = gitformat.OpenStore(r.Meter, &r.kept, s)
	}
}

// Close closes the files that the repository holds open. They are opened again if they are needed.
func (r *Repo) Close() {
	for _, s := range r.shelves {
		if s.reader != nil {
			s.reader.Close()
		}
	}
	r.objects = objects{deflater: r.deflater}
	r.vaults = nil
}

// Reopen takes in new packs, shelves and ends of history.
func (r *Repo) Reopen() {
	r.Close()
	r.findShelves()
}

// Borrow makes the objects of a sealed repository available here without copying any, as git's
// alternates do. They stay under their seal.
func (r *Repo) Borrow(source *Repo) {
	r.findShelves()
	own := r.shelves[0]
	listed, _ := r.slurp(r.FS, own.dir+"/info/alternates")
	added := ""
	for _, v := range source.vaults {
		if !slices.ContainsFunc(r.shelves, func(s *shelf) bool { return s.dir == v.seal.Store }) {
			added += r.linkTo(own.dir, v.seal.Store) + "\n"
		}
	}
	if added == "" {
		return
	}
	if own.vault != nil {
		Fatalf("cannot copy a hidden file from %s into %s", source.Common, r.Common)
	}
	r.Replace(own.dir+"/info/alternates", listed+added)
	r.Reopen()
}

// linkTo returns how a file in dir names target: within one mount by a relative path, which holds on the host too.
func (r *Repo) linkTo(dir, target string) string {
	if r.mountOf(dir).Path != r.mountOf(target).Path {
		return target
	}
	up := ""
	for dir += "/"; !strings.HasPrefix(target, dir); dir = parentDir(dir) {
		up += "../"
	}
	return up + target[len(dir):]
}

func (r *Repo) mountOf(name string) (inner vfs.MountPoint) {
	for _, m := range r.FS.MountPoints() {
		if strings.HasPrefix(name+"/", m.Path+"/") && len(m.Path) > len(inner.Path) {
			inner = m
		}
	}
	return inner
}

// IsSelfContained reports whether a copy of the folder of objects would have them all, and may be made.
func (r *Repo) IsSelfContained() bool {
	r.findShelves()
	return len(r.shelves) == 1 && !r.Sealed()
}
