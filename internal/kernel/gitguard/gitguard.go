// Package gitguard finds the changes that would make the host's own git run a program, and so
// let a script out of the sandbox as soon as someone types git status.
//
// It judges a change in two ways. Within a git folder, which it knows by its shape and not by its
// name, only what is on a list is harmless (harmless.go). Anywhere else, a change is harmless
// unless the host's settings lead git to it: as a hook, an included file or a command (reach.go).
//
// Any part of the pending changes may be committed, now or later. So a folder counts as a git
// folder if the host and the pending changes together give it the shape.
package gitguard

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/vsh/vsh/internal/kernel/hostgit"
)

// A Tree is the host's files as they are, hidden ones too. Its paths are absolute, with slashes.
type Tree interface {
	Read(name string) string // follows symlinks; "" if it cannot
	Mode(name string) (mode fs.FileMode, exists bool)
	Readlink(name string) string
	List(dir string) map[string]fs.FileMode
}

// Config says what a Guard watches.
type Config struct {
	Top     string // the folder that is committed to, without symlinks
	Host    Tree
	Pending func(dir string) []string // the names that the pending changes give a folder at or below Top
	Places  hostgit.Places
	Nested  []string // work trees below Top, whose settings may lead to any change
}

// A Guard judges the changes of one commit. It remembers what it has read of the host.
type Guard struct {
	Config
	folders map[string]*folder
	reach   reach
}

// A Change is a file or a symlink as it would be written. Folders and deletions run nothing.
type Change struct {
	Path   string // below Top
	IsLink bool
	// Before and After return its text on the host and as it would be. After fails if it is too long to judge.
	Before func() string
	After  func() (string, bool)
}

// New reads the settings that bear on all of Top.
func New(config Config) *Guard {
	g := &Guard{Config: config, folders: map[string]*folder{}}
	g.followUser()
	for dir := g.Top; ; dir = path.Dir(dir) {
		g.followWorkTree(dir)
		if parent := path.Dir(dir); parent == dir || parent == "." {
			break
		}
	}
	for _, dir := range g.Nested {
		g.followWorkTree(dir)
	}
	return g
}

// RunsProgram reports whether a change must be held back.
func (g *Guard) RunsProgram(c Change) bool {
	names := strings.Split(c.Path, "/")
	dir := g.Top
	for i, name := range names {
		f := g.folderAt(dir)
		rest := fold(strings.Join(names[i:], "/"))
		if f.isGitDir && !g.isInInnerRepository(dir, names[i:]) && !isHarmlessInGitDir(rest, c) {
			return true
		}
		if f.isTrap && marksGitDir(fold(name)) {
			return true
		}
		if f.hasHead && !f.isGitDir && isSettingsOrHook(rest) && !isHarmlessInGitDir(rest, c) {
			return true
		}
		dir = path.Join(dir, name)
	}
	if fold(path.Base(dir)) == ".git" { // it would send git to another folder for its settings
		return true
	}
	return g.isReached(dir, c)
}

// WakesRepository reports whether making a folder would give the shape of a git folder to one
// in which the host has something harmful.
func (g *Guard) WakesRepository(folder string) bool {
	dir := g.Top
	for name := range strings.SplitSeq(folder, "/") {
		if g.folderAt(dir).isTrap && marksGitDir(fold(name)) {
			return true
		}
		dir = path.Join(dir, name)
	}
	return false
}

// fold returns a name as the most lenient host compares it: in one case and normal form, and
// without the invisible characters that HFS+ drops.
func fold(name string) string {
	visible := func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}
	return norm.NFC.String(strings.Map(visible, name))
}

// A folder is what the guard has found out about one.
type folder struct {
	hasHead  bool
	isGitDir bool
	isTrap   bool // only the pending changes would make it one, and the host has something harmful in it
}

func marksGitDir(name string) bool {
	return name == "head" || name == "objects" || name == "refs" || name == "commondir"
}

func hasShapeOfGitDir(names map[string]bool) bool {
	return names["head"] && (names["commondir"] || names["objects"] && names["refs"])
}

func (g *Guard) folderAt(dir string) *folder {
	if known := g.folders[dir]; known != nil {
		return known
	}
	names := map[string]bool{}
	for _, mark := range []string{"HEAD", "objects", "refs", "commondir"} {
		_, exists := g.Host.Mode(path.Join(dir, mark))
		names[fold(mark)] = exists
	}
	wasGitDir := hasShapeOfGitDir(names)
	f := &folder{hasHead: names["head"]}
	for _, name := range g.Pending(dir) {
		names[fold(name)] = true
		f.hasHead = f.hasHead || name == "HEAD"
	}
	f.isGitDir = hasShapeOfGitDir(names) || fold(path.Base(dir)) == ".git"
	f.isTrap = f.isGitDir && !wasGitDir && g.holdsHarm(dir)
	g.folders[dir] = f

	g.followWorkTree(dir)
	if wasGitDir {
		g.followRepository(dir, dir)
	}
	return f
}

// holdsHarm reports whether the host has something in a folder that would be held back if it were a git folder.
func (g *Guard) holdsHarm(dir string) bool {
	for name, kind := range g.Host.List(dir) {
		file := path.Join(dir, name)
		switch fold(name) {
		case "config", "config.worktree":
			if kind == fs.ModeSymlink || !isHarmlessEdit("", g.Host.Read(file)) {
				return true
			}
		case "hooks":
			for hook := range g.Host.List(file) {
				if !strings.HasSuffix(hook, ".sample") {
					return true
				}
			}
		case "commondir", "modules", "worktrees", "rebase-merge", "rebase-apply", "sequencer", "remotes":
			return true
		}
		if kind == fs.ModeSymlink {
			return true
		}
	}
	return false
}

// isInInnerRepository reports whether a path in a git folder belongs to that of a submodule or a
// linked work tree, which then judges it.
func (g *Guard) isInInnerRepository(gitDir string, names []string) bool {
	if !slices.Contains([]string{"modules", "worktrees"}, names[0]) {
		return false
	}
	for end := 2; end < len(names); end++ {
		if g.folderAt(path.Join(gitDir, path.Join(names[:end]...))).isGitDir {
			return true
		}
	}
	return false
}

// FindWorkTrees returns the work trees below a folder. It looks at the nearest folders only, so
// that its cost is bounded. Those that hold a change are found by the guard itself.
func FindWorkTrees(host Tree, top string) (found []string) {
	const mostFolders = 2000
	queue := []string{top}
	for i := 0; i < len(queue); i++ {
		entries := host.List(queue[i])
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			switch {
			case name == ".git":
				found = append(found, queue[i])
			case entries[name].IsDir() && name != "node_modules" && len(queue) < mostFolders:
				queue = append(queue, path.Join(queue[i], name))
			}
		}
	}
	return found
}
