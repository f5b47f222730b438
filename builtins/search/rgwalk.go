package search

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh/builtins/search/internal/linesearch"
	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

// A filter chooses the files that rg searches.
type filter struct {
	proc                *proc.Proc
	globs, types        gitignore.Rules // Ignored means selected, and Included means left out
	onlyGlobs, onlyType bool
	extra               gitignore.Rules // from --ignore-file
	global              gitignore.Rules

	ownFile              string // in place of .rgignore, if it is set
	reads                [len(ignoreFiles)]bool
	parents, needsGit    bool
	oneMount             bool
	ruleFlags            glob.Flags
	hidden, binary, text bool
	follow               proc.Follow
	maxDepth             int
	maxSize              int64
}

// ignoreFiles is in order of rank. From gitFiles on, they count only within a repository.
var ignoreFiles = [...]string{".rgignore", ".ignore", ".gitignore", ".git/info/exclude"}

const gitFiles = 2

// A scope is a folder's ignore files.
type scope struct {
	parent           *scope
	dir              string // absolute, and ending in a slash
	rules            [len(ignoreFiles)]gitignore.Rules
	isRepo, withinIt bool
}

func newFilter(p *proc.Proc, o *proc.Options) filter {
	unrestricted := len(o.Values("u"))
	ignores := unrestricted == 0 && !o.Has("no-ignore")
	dot, git := ignores && !o.Has("no-ignore-dot"), ignores && !o.Has("no-ignore-vcs")
	f := filter{proc: p, reads: [...]bool{dot, dot, git, git && !o.Has("no-ignore-exclude")}, parents: !o.Has("no-ignore-parent"), needsGit: !o.Has("no-require-git"),
		hidden: unrestricted > 1 || o.Has("."), binary: unrestricted > 2 || o.Has("binary"), text: o.Has("a"),
		follow: proc.FollowRoot, maxDepth: o.Int("d", math.MaxInt, 0, "depth"), maxSize: -1, oneMount: o.Has("one-file-system")}

	if o.Has("L") {
		f.follow = proc.FollowAll
	}
	if git && !o.Has("no-ignore-global") {
		f.global = f.readRules(globalIgnoreFile(p))
	}
	var types map[string][]string
	if o.Has("t", "T") {
		types = fileTypes(p, o)
		types["all"] = slices.Concat(slices.Collect(maps.Values(types))...)
	}
	for _, option := range o.All {
		switch name, value := option.Name, option.Value; name {
		case "g", "iglob":
			f.addGlob(&f.globs, value, name == "iglob" || o.Has("glob-case-insensitive"))
			f.onlyGlobs = f.onlyGlobs || !strings.HasPrefix(value, "!")
		case "t", "T":
			if f.onlyType = f.onlyType || name == "t"; types[value] == nil {
				rgFatal(p, "unrecognized file type: %s", value)
			}
			for _, pattern := range types[value] {
				f.addGlob(&f.types, map[string]string{"T": "!"}[name]+pattern, false)
			}
		case "ignore-file":
			if _, err := p.FS.Stat(value); err != nil {
				_, _ = fmt.Fprintf(p.Stderr, "%s: %s\n", value, rustReason(err))
			} else if !o.Has("no-ignore-files") {
				f.extra = append(f.extra, f.readRules(value)...)
			}
		case "max-filesize":
			var ok bool
			if f.maxSize, ok = units.Size(value); !ok {
				rgFatal(p, "invalid format for --max-filesize: %s", value)
			}
		}
	}
	if o.Has("ignore-file-case-insensitive") { // as in ripgrep, only those that the walk finds
		f.ruleFlags = glob.Fold
	}
	return f
}

// globalIgnoreFile finds core.excludesFile as ripgrep does, whatever section it is in.
func globalIgnoreFile(p *proc.Proc) string {
	home := p.Getenv("HOME")
	folder := cmp.Or(p.Getenv("XDG_CONFIG_HOME"), home+"/.config") + "/git/"
	for _, name := range []string{home + "/.gitconfig", folder + "config"} {
		text, _ := p.ReadFile(name) // mostly there is none
		for line := range strings.Lines(text) {
			if key, value, _ := strings.Cut(line, "="); strings.EqualFold(strings.TrimSpace(key), "excludesfile") {
				return strings.Replace(strings.TrimSpace(value), "~", home, 1)
			}
		}
	}
	return folder + "ignore"
}

// addGlob adds a rule for each choice in braces.
func (f *filter) addGlob(rules *gitignore.Rules, pattern string, fold bool) {
	m, flags := f.proc.Meter, glob.Flags(0)
	m.Enter()
	defer m.Leave()
	before, rest, _ := strings.Cut(pattern, "{")
	if choices, after, closed := strings.Cut(rest, "}"); closed && !strings.HasSuffix(before, `\`) {
		for choice := range strings.SplitSeq(choices, ",") {
			m.Fit(len(pattern))
			f.addGlob(rules, before+choice+after, fold)
		}
		return
	}
	if fold {
		flags = glob.Fold
	}
	if err := rules.Add(m, pattern, flags); err != nil && strings.Contains(pattern, "[") { // the others just match nothing
		rgFatal(f.proc, "error parsing glob: %v", err)
	}
}

// readRules reads an ignore file, if there is one.
func (f *filter) readRules(name string) gitignore.Rules {
	text, _ := f.proc.ReadFile(name)
	return gitignore.Parse(f.proc.Meter, text, f.ruleFlags)
}

// enter returns the scope of a folder, in which has tells whether a name may be there.
func (f *filter) enter(parent *scope, dir string, has func(name string) bool) *scope {
	s := &scope{parent: parent, dir: dir, isRepo: has(".git")}
	s.withinIt = s.isRepo || !f.needsGit || parent != nil && parent.withinIt
	matters := s.isRepo || parent == nil
	for i, name := range ignoreFiles {
		if i == 0 {
			name = cmp.Or(f.ownFile, name)
		}
		if first, _, _ := strings.Cut(name, "/"); f.reads[i] && (i < gitFiles || s.withinIt) && has(first) {
			s.rules[i], matters = f.readRules(dir+name), true
		}
	}
	if !matters {
		return parent
	}
	return s
}

// above returns the scope of the folders that hold dir.
func (f *filter) above(dir string) (s *scope) {
	for end := 1; end < len(dir); end += 1 + strings.IndexByte(dir[end:], '/') {
		s = f.enter(s, dir[:end], func(name string) bool {
			_, err := f.proc.FS.Lstat(dir[:end] + name)
			return err == nil
		})
		if !f.parents {
			clear(s.rules[:])
		}
	}
	return s
}

// ignored asks the ignore files about an absolute path.
func (f *filter) ignored(s *scope, absolute, relative string, isDir bool) gitignore.Verdict {
	m := f.proc.Meter
	for i := range ignoreFiles {
		for in := s; in != nil; in = in.parent {
			if verdict := in.rules[i].Match(m, absolute[len(in.dir):], isDir); verdict != gitignore.Unmatched {
				return verdict
			} else if i >= gitFiles && in.isRepo {
				break
			}
		}
	}
	if verdict := f.global.Match(m, relative, isDir); verdict != gitignore.Unmatched && s.withinIt {
		return verdict
	}
	return f.extra.Match(m, relative, isDir)
}

func (f *filter) passes(s *scope, n *proc.Node, absolute string) bool {
	m, isDir := f.proc.Meter, n.IsDir()
	relative := strings.TrimPrefix(n.Path, "./")
	if path.IsAbs(relative) {
		relative = strings.TrimPrefix(relative, f.proc.FS.Dir()+"/")
	}
	if verdict := f.globs.Match(m, relative, isDir); verdict != gitignore.Unmatched || f.onlyGlobs && !isDir {
		return verdict == gitignore.Ignored
	}
	verdict := f.ignored(s, absolute, relative, isDir)
	if verdict == gitignore.Ignored {
		return false
	}
	if typed := f.types.Match(m, n.Name, false); !isDir && (typed != gitignore.Unmatched || f.onlyType) {
		return typed == gitignore.Ignored
	}
	return verdict == gitignore.Included || f.hidden || n.Name[0] != '.'
}

// walk visits the files below root that pass, and the folders that cannot be read.
func (f *filter) walk(root *proc.Node, visit func(*proc.Node, error)) {
	dir, err := f.proc.FS.Realpath(root.Path)
	if dir = proc.JoinPath(dir, ""); err != nil {
		visit(root, err)
	} else {
		f.descend(root, dir, f.above(dir), visit)
	}
}

func (f *filter) descend(folder *proc.Node, dir string, s *scope, visit func(*proc.Node, error)) {
	if folder.Depth >= f.maxDepth {
		return
	}
	withChildren(f.proc, folder, func(children []*proc.Node, err error) {
		if err != nil {
			visit(folder, err)
		}
		s = f.enter(s, dir, func(name string) bool {
			return slices.ContainsFunc(children, func(n *proc.Node) bool { return n.Name == name })
		})
		for _, n := range children {
			switch {
			case !f.passes(s, n, dir+n.Name), f.oneMount && n.IsDir() && n.CrossesMount():
			case n.IsDir():
				f.descend(n, dir+n.Name+"/", s, visit)
			case n.Type == fs.ModeSymlink && f.follow == proc.FollowAll:
				_, err := f.proc.FS.Stat(n.Path)
				visit(n, err)
			case n.Type.IsRegular() && f.fits(n):
				visit(n, nil)
			}
		}
	})
}

// withChildren is for a walk that needs all of a folder's entries at once.
func withChildren(p *proc.Proc, folder *proc.Node, use func([]*proc.Node, error)) {
	var children []*proc.Node
	size := 0
	err := folder.Children(func(n *proc.Node) {
		p.Meter.Reserve(256 + len(n.Path))
		children, size = append(children, n), size+256+len(n.Path)
	})
	p.Meter.Call()
	use(children, err)
	p.Meter.Return()
	p.Meter.Release(size)
}

func (f *filter) fits(n *proc.Node) bool {
	if f.maxSize < 0 {
		return true
	}
	info, err := n.Info()
	return err != nil || info.Size() <= f.maxSize
}

type sortedFile struct {
	linesearch.File
	time time.Time
}

// hold keeps a file for addSorted, if the order of the walk is not the one that was asked for.
func (r *ripper) hold(n *proc.Node, file linesearch.File) bool {
	if r.order.Name == "" {
		return false
	}
	held := sortedFile{File: file}
	if info, err := n.Info(); err == nil && r.order.Value == "accessed" {
		held.time = info.AccessTime()
	} else if err == nil && r.order.Value != "path" {
		held.time = info.ModTime()
	}
	r.p.Meter.Reserve(256 + len(file.Path))
	r.sorted = append(r.sorted, held)
	return true
}

func (r *ripper) readOrder() {
	if order, given := r.o.Get("sort", "sortr"); given {
		order.Value = r.p.Choose("--"+order.Name, order.Value, "path", "modified", "accessed", "created", "none")
		if order.Value == "created" {
			r.p.Unsupported("--sort created")
		} else if order.Value != "none" && (order.Name == "sortr" || order.Value != "path") {
			r.order = order
		}
	}
}

func (r *ripper) addSorted() {
	slices.SortStableFunc(r.sorted, func(a, b sortedFile) int { return a.time.Compare(b.time) })
	if r.order.Name == "sortr" {
		slices.Reverse(r.sorted)
	}
	for _, file := range r.sorted {
		r.add(file.File)
	}
	r.sorted = nil
}
