package search

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/proc"
)

const fdUsage = `fd [OPTION]... [PATTERN] [FOLDER]...
List the files whose names match a regular expression, in order of name. Hidden files are left out, and so is what .gitignore, .ignore
and .fdignore name. Case counts only if PATTERN has a capital.

  -H, --hidden                 hidden files too
  -I, --no-ignore              ignored files too
      --no-ignore-vcs          those that only git ignores too
      --no-ignore-parent       pay no heed to ignore files above FOLDER
      --no-require-git         heed .gitignore outside a repository too
      --ignore-file=FILE       heed FILE too
  -u, --unrestricted           the same as -HI
  -s, --case-sensitive         case always counts
  -i, --ignore-case            it never does
  -g, --glob                   PATTERN is a glob
  -F, --fixed-strings          it is plain text
      --regex                  it is a regular expression, as by default
      --and=PATTERN            this must match too
  -p, --full-path              match the absolute path, not the name
  -t, --type=TYPE              only f files, d folders, l links, p pipes, x executable or e empty ones
  -e, --extension=EXT          only with this extension
  -E, --exclude=GLOB           leave these out
  -S, --size=SIZE              only files of this size, such as +1M, -10ki or 5b
      --changed-within=TIME, --newer=TIME, --changed-after=TIME  only what changed within a time, such as 2h, or after a date
      --changed-before=TIME, --older=TIME  only what changed before
  -d, --max-depth=N, --maxdepth=N  go no deeper
      --min-depth=N            start that deep
      --exact-depth=N          both
      --prune                  do not look into folders that match
  -L, --follow                 follow symlinks
      --one-file-system        stay on the filesystem of each FOLDER
      --search-path=FOLDER     the same as an operand
      --base-directory=FOLDER  work from there
  -a, --absolute-path          print absolute paths
      --strip-cwd-prefix       never put ./ before a path
  -0, --print0                 end each path with NUL
      --max-results=N          stop after N
  -1                           stop after one
  -q, --quiet, --has-results   print nothing, and fail if there is no match
  -x, --exec                   run the words that follow, up to ';', for each; {} {/} {//} {.} and {/.} are its path and parts
  -X, --exec-batch             run them once, for all
  -c, --color=WHEN             never or auto, which here is never too
  -j, --threads=N              ignored
Unsupported: -l --list-details -o --owner --batch-size --path-separator --format --hyperlink --show-errors
`

// A finder is one run of fd.
type finder struct {
	p        *proc.Proc
	o        *proc.Options
	ignores  filter
	excluded gitignore.Rules
	tests    []func(n *proc.Node, absolute string) bool
	minDepth int
	wanted   int // how many more results
	found    bool
	runner   *fdRunner // nil if results are printed
}

// Fd is the command fd, which Debian calls fdfind.
func Fd(p *proc.Proc) error {
	runner := takeFdCommand(p)
	f := &finder{p: p, o: p.Options(fdUsage), runner: runner}
	o := f.o
	if o.Value("c", "") == "always" {
		p.Unsupported("--color always")
	}
	if o.Has("x", "X") { // within a cluster, its command was taken for operands
		p.Unsupported("-x or -X joined to another option")
	}
	if o.Has("base-directory") && p.FS.Chdir(o.Value("base-directory", "")) != nil {
		f.fatalf("The '--base-directory' path '%s' is not a directory.", o.Value("base-directory", ""))
	}
	f.readScope()
	f.readTests()
	f.searchAll(slices.Concat(o.Args[min(1, len(o.Args)):], o.Values("search-path")))
	if runner != nil {
		runner.finish()
	}
	if o.Has("q") && !f.found {
		return proc.Exit(1)
	}
	return nil
}

func (f *finder) errorf(format string, args ...any) {
	fdError(f.p, format, args...)
}

func (f *finder) fatalf(format string, args ...any) {
	f.errorf(format, args...)
	panic(proc.Exit(1))
}

// readScope reads the options that say where to look, and for how long.
func (f *finder) readScope() {
	p, o := f.p, f.o
	dot := !o.Has("I", "u")
	git := dot && !o.Has("no-ignore-vcs")
	f.ignores = filter{
		proc:     p,
		ownFile:  ".fdignore",
		reads:    [...]bool{dot, dot, git, git},
		parents:  !o.Has("no-ignore-parent"),
		needsGit: !o.Has("no-require-git"),
		hidden:   o.Has("H", "u"),
		maxDepth: o.Int("d", o.Int("exact-depth", math.MaxInt, 0, "depth"), 0, "depth"),
	}
	if git {
		f.ignores.global = f.ignores.readRules(globalIgnoreFile(p))
	}
	for _, name := range o.Values("ignore-file") {
		f.ignores.extra = append(f.ignores.extra, f.ignores.readRules(name)...)
	}
	for _, pattern := range o.Values("E") {
		f.ignores.addGlob(&f.excluded, pattern, false)
	}
	f.minDepth = o.Int("min-depth", o.Int("exact-depth", 0, 0, "depth"), 0, "depth")
	f.wanted = o.Int("max-results", 0, 0, "count")
	if o.Has("1", "q") {
		f.wanted = 1
	} else if f.wanted == 0 {
		f.wanted = math.MaxInt
	}
}

func (f *finder) searchAll(folders []string) {
	given := len(folders) > 0
	if !given {
		folders = []string{"."}
	}
	// As in fd, a path that another program will read keeps its ./, so that it cannot look like an option.
	strips := f.o.Has("strip-cwd-prefix") || !given && f.runner == nil && !f.o.Has("0")
	follow := proc.FollowRoot
	if f.o.Has("L") {
		follow = proc.FollowAll
	}
	searched := false
	for _, folder := range folders {
		root, err := f.p.Root(folder, follow)
		real, _ := f.p.FS.Realpath(folder)
		if err != nil || !root.IsDir() {
			f.errorf("Search path '%s' is not a directory.", folder)
			continue
		}
		searched = true
		dir := proc.JoinPath(real, "")
		f.descend(fdWalk{top: dir, strips: strips}, root, dir, f.ignores.above(dir))
	}
	if !searched {
		f.fatalf("No valid search paths given.")
	}
}

// An fdWalk is what holds for all below one operand.
type fdWalk struct {
	top    string // absolute, and ending in a slash
	strips bool   // paths lose a leading ./
}

func (f *finder) descend(w fdWalk, folder *proc.Node, dir string, s *scope) {
	if folder.Depth >= f.ignores.maxDepth {
		return
	}
	withChildren(f.p, folder, func(children []*proc.Node, _ error) { // fd says nothing of what it cannot read
		s = f.ignores.enter(s, dir, func(name string) bool {
			return slices.ContainsFunc(children, func(n *proc.Node) bool { return n.Name == name })
		})
		for _, n := range children {
			absolute := dir + n.Name
			if f.wanted == 0 {
				return
			}
			if f.excluded.Match(f.p.Meter, absolute[len(w.top):], n.IsDir()) == gitignore.Ignored || !f.ignores.passes(s, n, absolute) {
				continue
			}
			matches := n.Depth >= f.minDepth && f.passesTests(n, absolute)
			if matches {
				f.report(w, n, absolute)
			}
			stops := matches && f.o.Has("prune") || f.o.Has("one-file-system") && n.CrossesMount()
			if n.IsDir() && !stops {
				f.descend(w, n, absolute+"/", s)
			}
		}
	})
}

func (f *finder) passesTests(n *proc.Node, absolute string) bool {
	for _, test := range f.tests {
		if !test(n, absolute) {
			return false
		}
	}
	return true
}

func (f *finder) report(w fdWalk, n *proc.Node, absolute string) {
	f.found = true
	f.wanted--
	name := n.Path
	if f.o.Has("a") {
		name = absolute
	} else if w.strips {
		name = strings.TrimPrefix(name, "./")
	}
	if f.runner != nil {
		f.runner.add(name)
		return
	}
	if f.o.Has("q") {
		return
	}
	if n.IsDir() {
		name += "/"
	}
	f.p.Stdout.Print(name)
	f.p.Stdout.Byte(f.o.Delimiter("0"))
}

// isOfType answers one value of --type. Those of x and e narrow the others.
func (f *finder) isOfType(n *proc.Node, letter byte) bool {
	switch letter {
	case 'f':
		return n.Type.IsRegular()
	case 'd':
		return n.IsDir()
	case 'l':
		return n.Type == fs.ModeSymlink
	case 'p':
		return n.Type == fs.ModeNamedPipe
	case 's':
		return n.Type == fs.ModeSocket
	}
	info, err := n.Info()
	switch {
	case err != nil:
		return false
	case letter == 'x':
		return info.Mode()&0o111 != 0
	case n.IsDir():
		entries, err := f.p.FS.ReadDir(n.Path)
		return err == nil && len(entries) == 0
	}
	return info.IsRegular() && info.Size() == 0
}

// globTest matches the name, or the whole path as an ignore rule does.
func (f *finder) globTest(pattern string, fold bool) func(*proc.Node, string) bool {
	var rules gitignore.Rules
	if strings.HasPrefix(pattern, "!") || strings.HasPrefix(pattern, "#") {
		pattern = `\` + pattern
	}
	if f.o.Has("p") && !path.IsAbs(pattern) && !strings.HasPrefix(pattern, "**") {
		return func(*proc.Node, string) bool { return false } // an absolute path starts with a slash
	}
	if pattern == "" {
		pattern = "*"
	}
	f.ignores.addGlob(&rules, pattern, fold)
	return func(n *proc.Node, absolute string) bool {
		if f.o.Has("p") {
			return rules.Match(f.p.Meter, absolute[1:], false) == gitignore.Ignored
		}
		return rules.Match(f.p.Meter, n.Name, false) == gitignore.Ignored
	}
}
