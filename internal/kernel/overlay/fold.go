package overlay

import (
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitformat"
	"github.com/vsh/vsh/internal/text/gitignore"
)

// A Folded is the changes in one folder to files that git ignores, such as node_modules.
type Folded struct {
	Path     string `json:"path"`
	Whole    bool   `json:"whole"`            // git ignores the folder itself, and not only these files in it
	Ending   string `json:"ending,omitempty"` // of the names of such files, as in ".pyc"
	Created  int    `json:"created"`
	Modified int    `json:"modified"` // or renamed
	Deleted  int    `json:"deleted"`
	Bytes    int64  `json:"bytes"` // of the files, after the change
}

// How many changes a line must stand for. A few ignored files among others, such as .env, are worth a look.
const (
	leastInIgnoredFolder = 2
	leastAmongOthers     = 4
)

// foldIgnored moves the changes that git ignores to the review's Folded, and returns the others.
// Nothing is folded that is stopped, or that a path of the options names.
func (p *plan) foldIgnored(part *part, files []FileChange, review *Review) []FileChange {
	host := p.newIgnorer(part.mount, p.base)
	ours := p.newIgnorer(part.mount, &p.fs.state)
	lines := make([]Folded, len(files))
	counts := map[Folded]int{}
	for i, c := range files {
		name := strings.TrimPrefix(c.Path, part.mount.path+"/")
		top := host.ignoredTop(name, c.Dir)
		// A script's own patterns count only for a folder that is new, or it could hide any change.
		if fresh := ours.ignoredTop(name, c.Dir); top == "" && fresh != "" && p.isNewFolder(part, fresh, name) {
			top = fresh
		}
		movedIn := c.From != "" && host.ignoredTop(strings.TrimPrefix(c.From, part.mount.path+"/"), false) == ""
		if top == "" || movedIn || c.Conflict != "" || c.HeldBack != "" || c.Before.Exists() && host.isTracked(name) {
			continue
		}
		line := Folded{Path: part.mount.label(top), Whole: true}
		if top == name && !c.Dir {
			line = Folded{Path: part.mount.label(path.Dir(name)), Ending: path.Ext(name)}
		}
		if !p.names(part.mount.label(top)) {
			lines[i] = line
			counts[line]++
		}
	}
	var shown []FileChange
	places := map[Folded]int{}
	for i, c := range files {
		line := lines[i]
		if counts[line] < leastAmongOthers && (!line.Whole || counts[line] < leastInIgnoredFolder) {
			shown = append(shown, c)
			continue
		}
		if _, known := places[line]; !known {
			places[line] = len(review.Folded)
			review.Folded = append(review.Folded, line)
		}
		review.Folded[places[line]].add(c)
	}
	return shown
}

func (line *Folded) add(c FileChange) {
	switch c.Kind {
	case Created:
		line.Created++
	case Deleted:
		line.Deleted++
	default:
		line.Modified++
	}
	if c.After.Mode.IsRegular() {
		line.Bytes += c.After.Size
	}
}

// isNewFolder reports whether top is a folder above name that the host does not have.
func (p *plan) isNewFolder(part *part, top, name string) bool {
	it := part.byPath[top]
	return top != name && it != nil && it.now == nil && it.before == nil
}

// names reports whether the options ask for an ignored file or folder itself, or for something in it.
func (p *plan) names(label string) bool {
	return slices.ContainsFunc(p.options.Paths, func(name string) bool {
		asked := p.fs.asLabel(name)
		return within(asked, label) || strings.ContainsAny(asked, "*?[") && p.fs.globMatcher(name)(&item{delta: delta{path: label}, mount: p.fs.workspace})
	})
}

// An ignorer reads the ignore files of one state of a mount, as git does.
type ignorer struct {
	*plan
	mount   *mount
	state   *state
	folders map[string]*ignoreFolder
	indexes map[string]map[string]bool
}

type ignoreFolder struct {
	path       string
	parent     *ignoreFolder // nil at the top of the mount or of a repository
	rules      gitignore.Rules
	ignoredTop string // the outermost ignored folder that it is or lies in
}

func (p *plan) newIgnorer(m *mount, s *state) *ignorer {
	return &ignorer{p, m, s, map[string]*ignoreFolder{}, map[string]map[string]bool{}}
}

func (g *ignorer) read(name string, limit int64) string {
	at := g.fs.locate(g.state, g.mount, name)
	if !at.exists {
		return ""
	}
	texts, ok := readAll(g.meter, limit, g.fs.presentVersion(&at))
	if !ok {
		return ""
	}
	return texts[0]
}

func (g *ignorer) folder(dir string) *ignoreFolder {
	if known := g.folders[dir]; known != nil {
		return known
	}
	const longestFile = 1 << 20
	folder := &ignoreFolder{path: dir}
	g.folders[dir] = folder
	g.meter.Reserve(128 + len(dir))
	if dir != "." {
		folder.parent = g.folder(path.Dir(dir))
		if folder.ignoredTop = g.ignoredTop(dir, true); folder.ignoredTop != "" {
			return folder
		}
	}
	if g.fs.locate(g.state, g.mount, join(dir, ".git")).exists {
		folder.parent = nil
	}
	text := g.read(join(dir, ".git/info/exclude"), longestFile) + "\n" + g.read(join(dir, ".gitignore"), longestFile)
	folder.rules = gitignore.Parse(g.meter, text, 0)
	// Tools put a .gitignore of one star in the folders that they make.
	if dir != "." && len(folder.rules) == 1 && slices.Contains(strings.Fields(text), "*") {
		folder.ignoredTop = dir
	}
	return folder
}

// ignoredTop returns the outermost of a path and the folders above it that git ignores, or "".
func (g *ignorer) ignoredTop(name string, isDir bool) string {
	parent := g.folder(path.Dir(name))
	if parent.ignoredTop != "" {
		return parent.ignoredTop
	}
	for folder := parent; folder != nil; folder = folder.parent {
		switch folder.rules.Match(g.meter, strings.TrimPrefix(name, folder.path+"/"), isDir) {
		case gitignore.Ignored:
			return name
		case gitignore.Included:
			return ""
		}
	}
	return ""
}

// isTracked reports whether the index has a file, which git then does not ignore.
func (g *ignorer) isTracked(name string) bool {
	top := g.folder(path.Dir(name))
	for top.parent != nil {
		top = top.parent
	}
	if g.indexes[top.path] == nil {
		tracked := map[string]bool{}
		g.indexes[top.path] = tracked
		_ = gitformat.Try(func() { // with no index that can be read, nothing is tracked
			count, entries := gitformat.ParseIndex(g.meter, g.read(join(top.path, ".git/index"), maxKeptIndex))
			g.meter.Reserve(budget.Times(count, 48))
			for e := range entries {
				tracked[e.Path] = true
			}
		})
	}
	return g.indexes[top.path][strings.TrimPrefix(name, top.path+"/")]
}
