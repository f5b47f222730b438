package file

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/fileinfo"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/linesort"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/width"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const lsUsage = `ls [OPTION]... [FILE]...
List files, and what is in folders.

  -a, --all                   include names that start with a dot
  -A, --almost-all            the same, but for . and ..
  -B, --ignore-backups        leave out names that end in ~
  -I, --ignore=PATTERN        leave out names that match
      --hide=PATTERN          the same, unless -a or -A is given
  -d, --directory             list folders themselves
  -R, --recursive             list the folders within too
  -L, --dereference           describe what symlinks lead to
  -H, --dereference-command-line  do so for operands
      --dereference-command-line-symlink-to-dir  do so for operands that lead to folders
  -1                          one name on a line
  -l                          with modes, owners, sizes and times
  -g                          like -l, without the owner
  -o                          like -l, without the group
  -n, --numeric-uid-gid       like -l, with numbers for names
  -C                          in columns, downwards
  -x                          in columns, across
  -m                          separated by commas
      --format=WORD           across, commas, long, single-column or vertical
      --zero                  end each line with NUL
  -w, --width=COLS            fill this many columns
  -T, --tabsize=COLS          take tabs to stop this often
  -G, --no-group              leave out the group
      --author                show the author too
  -i, --inode                 show inode numbers
  -s, --size                  show the space that each file takes
  -h, --human-readable        show sizes such as 1.5K
      --si                    the same, in powers of 1000
      --block-size=SIZE       show sizes in this unit
  -k, --kibibytes             show space in units of 1024, as by default
  -F                          mark folders with /, programs with *, symlinks with @ and pipes with |
      --classify[=WHEN]       the same
      --file-type             the same, without *
  -p                          mark only folders
      --indicator-style=WORD  none, slash, file-type or classify
      --color[=WHEN]          colour names: always, auto or never
  -b, --escape                write odd characters as C escapes
  -q, --hide-control-chars    write them as ?
      --show-control-chars    write them as they are
  -N, --literal               quote no name
  -Q, --quote-name            put names in double quotes
      --quoting-style=WORD    literal, shell, shell-always, shell-escape, c, escape or locale
  -t                          sort by time, newest first
  -S                          sort by size, largest first
  -X                          sort by extension
  -v                          sort numbers within names by value
  -U                          do not sort
  -f                          the same as -aU
      --sort=WORD             none, size, time, version, extension or width
  -r, --reverse               reverse the order
      --group-directories-first  put folders first
  -c                          use the time of the last change of status
  -u                          use the time of access
      --time=WORD             atime or ctime
      --time-style=STYLE      full-iso, long-iso, iso, locale or +FORMAT
      --full-time             the same as -l --time-style=full-iso
  -Z, --context               show ? for the security context, as there is none
      --hyperlink[=WHEN]      make each name a link for terminals
Unsupported: -D --dired
`

// A listed is a file in a listing.
type listed struct {
	name, path string
	kind       fs.FileMode
	info       *vfs.Info // nil if it is not needed, or could not be had
}

type lister struct {
	p *proc.Proc
	o *proc.Options
	lsStyle
	show, order, timeWord        string
	ignore                       []*glob.Pattern
	follow, recursive, needsInfo bool
	printed                      bool
	open                         []*vfs.Info // the folders being listed
}

func lsAs(options string) proc.Command {
	return func(p *proc.Proc) error {
		p.Args = slices.Concat(p.Args[:1], []string{options}, p.Args[1:])
		return ls(p)
	}
}

func ls(p *proc.Proc) error {
	p.FailStatus = 2
	o := p.Options(lsUsage)
	p.FailStatus = 1 // for a wrong word after an option
	l := &lister{p: p, o: o, show: o.Last("a", "A", "f"), follow: o.Has("L"), recursive: o.Has("R")}
	l.parseStyle()
	l.parseOrder()
	p.FailStatus = 2
	l.needsInfo = l.format == "l" || l.inodes || l.blocks || l.follow || l.marks == "classify" || l.colors != nil || l.order == "time" || l.order == "size"
	patterns := o.Values("I")
	if o.Has("B") {
		patterns = append(patterns, "*~", ".*~")
	}
	if l.show == "" {
		patterns = append(patterns, o.Values("hide")...)
	}
	for _, pattern := range patterns {
		l.ignore = append(l.ignore, glob.Compile(p.Meter, pattern, 0))
	}
	names := o.Args
	if len(names) == 0 {
		names = []string{"."}
	}
	p.Meter.Reserve(len(names) * listedSize)
	all := l.operands(names)
	l.sort(all)
	isListed := func(f listed) bool { return f.kind.IsDir() && !o.Has("d") }
	if files := slices.DeleteFunc(slices.Clone(all), isListed); len(files) > 0 {
		l.print(files, all)
		l.printed = true
	}
	for _, f := range all {
		if isListed(f) {
			l.list(f.path, len(names) > 1 || l.recursive, 2)
		}
	}
	return nil
}

// listedSize is about what a listed file and its description take.
const listedSize = 400

func (l *lister) operands(names []string) (all []listed) {
	follow := l.o.Has("L", "H")
	toFolders := l.o.Has("dereference-command-line-symlink-to-dir") || !l.o.Has("d") && l.marks != "classify" && l.format != "l"
	for _, name := range names {
		info, err := statFile(l.p, name, follow)
		if err == nil && info.IsSymlink() && toFolders && isFolder(l.p, name) {
			info, err = l.p.FS.Stat(name)
		}
		if err != nil {
			l.p.Warnf("cannot access %s: %v", q(name), err)
		} else {
			all = append(all, listed{name, name, info.Mode().Type(), info})
		}
	}
	return all
}

func (l *lister) complain(status int, format string, args ...any) {
	l.p.Notef(format, args...)
	l.p.Status = max(l.p.Status, status)
}

func (l *lister) list(dir string, heading bool, failStatus int) {
	p := l.p
	entries, err := p.FS.ReadDir(dir)
	if err != nil {
		l.complain(failStatus, "cannot open directory %s: %v", q(dir), err)
		return
	}
	if l.follow && l.recursive {
		if info, err := p.FS.Stat(dir); err == nil && slices.ContainsFunc(l.open, info.Same) {
			l.complain(2, "%s: not listing already-listed directory", quote.Name(dir))
			return
		} else if err == nil {
			l.open = append(l.open, info)
			defer func() { l.open = l.open[:len(l.open)-1] }()
		}
	}
	if heading && l.printed {
		p.Stdout.Byte('\n')
	}
	if l.printed = true; heading {
		p.Stdout.Println(l.quote(dir, ":"), ":")
	}
	if l.show == "a" || l.show == "f" {
		entries = slices.Insert(entries, 0, vfs.Entry{Name: ".", Type: fs.ModeDir}, vfs.Entry{Name: "..", Type: fs.ModeDir})
	}
	size := len(entries) * (listedSize + len(dir))
	p.Meter.Call()
	p.Meter.Reserve(size)
	files, blocks := l.describe(dir, entries)
	if l.format == "l" || l.blocks {
		p.Stdout.Print("total ", l.spaceUnit.format(blocks*512), l.end)
	}
	l.sort(files)
	l.print(files, files)
	for _, f := range files {
		if l.recursive && f.kind.IsDir() && f.name != "." && f.name != ".." {
			l.list(proc.JoinPath(dir, f.name), true, 1)
		}
	}
	p.Meter.Release(size)
	p.Meter.Return()
}

func (l *lister) describe(dir string, entries []vfs.Entry) (files []listed, blocks int64) {
	files = make([]listed, 0, len(entries))
	if dir == "." {
		dir = ""
	}
	for _, entry := range entries {
		l.p.Meter.Tick()
		hidden := entry.Name[0] == '.'
		ignores := func(pattern *glob.Pattern) bool {
			return (!hidden || pattern.LeadingDot()) && pattern.Match(l.p.Meter, entry.Name)
		}
		if hidden && l.show == "" || slices.ContainsFunc(l.ignore, ignores) {
			continue
		}
		f := listed{name: entry.Name, path: proc.JoinPath(dir, entry.Name), kind: entry.Type}
		if l.needsInfo {
			if info, err := statFile(l.p, f.path, l.follow); err == nil {
				f.info, f.kind, blocks = info, info.Mode().Type(), blocks+info.Blocks
			} else if l.format == "l" || l.recursive || l.marks != "none" || l.inodes || l.blocks || l.o.Has("group-directories-first") || l.order == "time" || l.order == "size" {
				l.complain(1, "cannot access %s: %v", q(f.path), err)
			}
		}
		files = append(files, f)
	}
	return files, blocks
}

func (l *lister) parseOrder() {
	o := l.o
	switch l.timeWord = o.Choice("time", "--time", "", "atime access use", "ctime status", "birth creation"); o.Last("c", "u", "time") {
	case "c":
		l.timeWord = "ctime"
	case "u":
		l.timeWord = "atime"
	}
	if l.timeWord == "birth" {
		l.p.Unsupported("--time=" + l.timeWord)
	}
	orders := []string{"none", "time", "size", "extension", "version", "width"}
	switch last := o.Last("U", "t", "S", "X", "v", "f", "sort"); {
	case last == "sort":
		l.order = o.Choice("sort", "--sort", "", orders...)
	case last != "":
		l.order = orders[max(0, strings.Index("UtSXv", last))]
	case l.timeWord != "" && l.format != "l":
		l.order = "time"
	}
}

func (l *lister) sort(files []listed) {
	if l.order == "none" {
		return
	}
	sign := 1
	if l.o.Has("r") {
		sign = -1
	}
	l.p.Meter.Work(len(files))
	slices.SortStableFunc(files, func(a, b listed) int { return sign * cmp.Or(l.compare(a, b), strings.Compare(a.name, b.name)) })
	if l.o.Has("group-directories-first") {
		var folders, others []listed
		for _, f := range files {
			if f.kind.IsDir() || f.kind == fs.ModeSymlink && isFolder(l.p, f.path) {
				folders = append(folders, f)
			} else {
				others = append(others, f)
			}
		}
		copy(files[copy(files, folders):], others)
	}
}

// extension is path.Ext, except that it looks back past slashes.
func extension(name string) string {
	if i := strings.LastIndexByte(name, '.'); i >= 0 {
		return name[i:]
	}
	return ""
}

func (l *lister) compare(a, b listed) int {
	switch l.order {
	case "time":
		return fileinfo.Time(cmp.Or(b.info, &vfs.Info{}), l.timeWord).Compare(fileinfo.Time(cmp.Or(a.info, &vfs.Info{}), l.timeWord))
	case "size":
		return cmp.Compare(cmp.Or(b.info, &vfs.Info{}).Size(), cmp.Or(a.info, &vfs.Info{}).Size())
	case "extension":
		return strings.Compare(extension(a.name), extension(b.name))
	case "version":
		return linesort.CompareVersions(l.p.Meter, a.name, b.name)
	case "width":
		return cmp.Compare(width.String(l.quote(a.name, "")), width.String(l.quote(b.name, "")))
	}
	return 0
}
