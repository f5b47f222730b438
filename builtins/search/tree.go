package search

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/linesort"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const treeUsage = `tree [OPTION]... [FOLDER]...
Draw what is in each folder.

  -a                  show hidden files too
  -d                  show only folders
  -l                  follow symlinks to folders
  -L LEVEL            go down at most LEVEL levels
  -P PATTERN          show only files that match; | separates choices
  -I PATTERN          leave out what matches
      --gitignore     leave out what .gitignore files list
      --ignore-case   match patterns in any letter case
      --matchdirs     show all that is in a folder that matches -P
      --prune         leave out empty folders
      --filelimit=N   do not open folders with more than N entries
      --noreport      leave out the totals
      --charset=NAME  draw with UTF-8, or else with ASCII
  -o FILE             write to FILE
  -f                  show whole paths
  -i                  draw no lines
  -F                  add /, * or | to show the type
  -Q                  put names in double quotes
  -q                  show unprintable characters as ?
  -N                  show them as they are
  -p                  show permissions
  -u                  show the owner
  -g                  show the group
  -s                  show sizes in bytes
  -h                  show sizes in powers of 1024
      --si            show sizes in powers of 1000
      --du            give a folder the size of all that is shown in it
  -D                  show the time of modification
      --timefmt=FORMAT  show it in this format
  -t                  order by that time
  -c                  order by the time of change, and show that for -D
  -v                  order by version
      --sort=KEY      order by name, version, size, mtime or ctime
  -r                  reverse the order
      --dirsfirst     put folders first
      --filesfirst    put them last
  -J                  print JSON
  -x                  stay on the filesystem of each FOLDER
  -n, -U              ignored: there are no colours, and folders list their names in order
Unsupported: -C -A -S -R -H -T -X --inodes --device --info --fromfile --metafirst --gitfile
`

type treeEntry struct {
	*proc.Node
	info, target *vfs.Info // of the entry, and of where it leads
	link, note   string
	size         int64
	children     []*treeEntry
}

func (e *treeEntry) isDir() bool { return e.target != nil && e.target.IsDir() }

type treeDrawer struct {
	p           *proc.Proc
	o           *proc.Options
	out         *proc.Writer
	only, skip  []*glob.Pattern
	ignores     filter
	opened      map[[2]uint64]bool
	lines       [4]string // beside an entry, beside the last, and below each
	dirs, files int
}

func tree(p *proc.Proc) error {
	o := p.Options(treeUsage)
	t := &treeDrawer{p: p, o: o, out: p.Stdout, opened: map[[2]uint64]bool{}, lines: [...]string{"|-- ", "`-- ", "|   ", "    "},
		ignores: filter{proc: p, reads: [len(ignoreFiles)]bool{gitFiles: o.Has("gitignore")}}}
	if level, err := strconv.Atoi(o.Value("L", "1")); err != nil || level < 1 {
		p.Fatalf("Invalid level, must be greater than 0.")
	}
	if charset := strings.ToUpper(o.Value("charset", "")); o.Has("i") {
		t.lines = [4]string{}
	} else if charset == "UTF-8" || charset == "UTF8" || charset == "" && p.UTF8() {
		t.lines = [...]string{"├── ", "└── ", "│\u00a0\u00a0 ", "    "}
	}
	if t.only, t.skip = t.patterns("P"), t.patterns("I"); o.Has("o") {
		file, err := p.Create(o.Value("o", ""))
		if err != nil {
			return err
		}
		t.out = p.NewWriter(file)
	}
	if len(o.Args) == 0 {
		o.Args = []string{"."}
	}
	t.printJSON("[\n")
	var total int64
	for i, path := range o.Args {
		root := t.readRoot(path)
		if total += root.size; o.Has("J") {
			t.drawJSON(root, "  ", i == len(o.Args)-1)
		} else {
			t.draw(root, "", "")
		}
	}
	t.report(total)
	t.printJSON("]\n")
	if o.Has("J") && o.Has("i") {
		t.out.Byte('\n')
	}
	t.out.Flush()
	return nil
}

func (t *treeDrawer) patterns(name string) (patterns []*glob.Pattern) {
	flags := glob.Flags(0)
	if t.o.Has("ignore-case") {
		flags = glob.Fold
	}
	for _, value := range t.o.Values(name) {
		for text := range strings.SplitSeq(value, "|") {
			t.p.Meter.Reserve(32 * (len(text) + 4))
			patterns = append(patterns, glob.Compile(t.p.Meter, text, flags))
		}
	}
	return patterns
}

func (t *treeDrawer) matches(patterns []*glob.Pattern, e *treeEntry) bool {
	return slices.ContainsFunc(patterns, func(p *glob.Pattern) bool {
		return p.Match(t.p.Meter, e.Name) || e.isDir() && p.Match(t.p.Meter, e.Name+"/")
	})
}

func (t *treeDrawer) describe(n *proc.Node) *treeEntry {
	t.p.Meter.Reserve(512 + len(n.Path))
	e := &treeEntry{Node: n}
	if e.info, _ = n.Info(); e.info != nil {
		e.target, e.size = e.info, e.info.Size()
	}
	if n.Type == fs.ModeSymlink {
		e.link, _ = t.p.FS.Readlink(n.Path)
		e.target, _ = t.p.FS.Stat(n.Path)
	}
	return e
}

func (t *treeDrawer) readRoot(path string) *treeEntry {
	if trimmed := strings.TrimRight(path, "/"); trimmed != "" && t.o.Has("f") {
		path = trimmed
	}
	n, err := t.p.Root(path, proc.FollowRoot)
	root := t.describe(n)
	if t.read(root, 0, nil, t.only == nil); err != nil {
		t.p.Status = 2
	} else if root.note != "" || len(root.children) > 0 {
		t.count(root)
	}
	return root
}

func (t *treeDrawer) count(e *treeEntry) {
	if e.isDir() {
		t.dirs++
	} else {
		t.files++
	}
}

// read fills in the children of a folder. With all set, -P leaves out none of them.
func (t *treeDrawer) read(dir *treeEntry, depth int, s *scope, all bool) {
	o := t.o
	if o.Has("x") && dir.CrossesMount() {
		return
	}
	if dir.isDir() {
		id := [2]uint64{dir.target.Dev, dir.target.Ino}
		if dir.link != "" && t.opened[id] {
			dir.note = "recursive, not followed"
			return
		}
		t.opened[id] = true
	}
	withChildren(t.p, dir.Node, func(children []*proc.Node, err error) {
		if err != nil {
			dir.note = "error opening dir"
			return
		}
		s = t.ignores.enter(s, proc.JoinPath(dir.Path, ""), func(name string) bool { return name == ".gitignore" })
		for _, n := range children {
			if n.Name[0] == '.' && !o.Has("a") || t.ignores.ignored(s, n.Path, n.Path, n.IsDir()) == gitignore.Ignored {
				continue
			}
			if e := t.describe(n); !t.matches(t.skip, e) && (e.isDir() || !o.Has("d")) && (all || e.IsDir() || e.isDir() && o.Has("l") || t.matches(t.only, e)) {
				dir.children = append(dir.children, e)
			}
		}
		if limit := o.Int("filelimit", 0, 0, "limit"); limit > 0 && len(dir.children) > limit {
			dir.note, dir.children = fmt.Sprintf("%d entries exceeds filelimit, not opening dir", len(dir.children)), nil
		}
		slices.SortStableFunc(dir.children, t.compare)
		dir.children = slices.DeleteFunc(dir.children, func(e *treeEntry) bool {
			chosen := o.Has("matchdirs") && t.matches(t.only, e)
			if e.isDir() && (e.link == "" || o.Has("l")) && depth+1 < o.Int("L", math.MaxInt, 1, "level") {
				t.read(e, depth+1, s, t.only == nil || chosen)
			}
			return e.isDir() && len(e.children) == 0 && o.Has("prune") && !o.Has("d") && !chosen
		})
	})
	for _, e := range dir.children {
		if t.count(e); o.Has("du") {
			dir.size += e.size
		}
	}
}

func (t *treeDrawer) compare(a, b *treeEntry) int {
	if a.isDir() != b.isDir() && t.o.Has("dirsfirst", "filesfirst") {
		if a.isDir() == t.o.Has("dirsfirst") {
			return -1
		}
		return 1
	}
	order := 0
	switch key := cmp.Or(t.o.Choice("sort", "--sort", "", "name", "version", "size", "mtime", "ctime"), t.o.Last("t", "c", "v")); key {
	case "size":
		order = cmp.Compare(b.size, a.size)
	case "t", "mtime", "c", "ctime":
		order = a.time(key[0] == 'c').Compare(b.time(key[0] == 'c'))
	case "v", "version":
		order = linesort.CompareVersions(t.p.Meter, a.Name, b.Name)
	}
	if order = cmp.Or(order, strings.Compare(a.Name, b.Name)); t.o.Has("r") {
		return -order
	}
	return order
}

func (e *treeEntry) time(change bool) time.Time {
	if e.info == nil {
		return time.Time{}
	} else if change {
		return e.info.ChangeTime()
	}
	return e.info.ModTime()
}

func (t *treeDrawer) report(total int64) {
	plural := func(n int, one, many string) string {
		if n == 1 {
			return "1 " + one
		}
		return strconv.Itoa(n) + " " + many
	}
	size, files := "", ", "+plural(t.files, "file", "files")
	switch {
	case t.o.Has("noreport"):
		t.printJSON("\n")
		return
	case t.o.Has("J"):
		if files = fmt.Sprintf(`,"files":%d`, t.files); t.o.Has("du") {
			size = fmt.Sprintf(`,"size":%d`, total)
		}
	case t.o.Has("du") && t.o.Has("h", "si"):
		size = " " + t.formatSize(total) + " used in "
	case t.o.Has("du"):
		size = " " + t.formatSize(total) + " bytes used in "
	}
	if t.o.Has("d") {
		files = ""
	}
	if t.printJSON(",\n", "  ", fmt.Sprintf(`{"type":"report"%s,"directories":%d%s}`, size, t.dirs, files), "\n"); !t.o.Has("J") {
		t.out.Println("\n", size, plural(t.dirs, "directory", "directories"), files)
	}
}
