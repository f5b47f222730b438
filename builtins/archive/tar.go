package archive

import (
	"archive/tar"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/filemode"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

const tarUsage = `tar MODE [OPTION]... [FILE]...
Pack files into an archive, or list or unpack one. The first argument may lack its dash, as in "tar czf a.tgz src".

  -c, --create                make an archive
  -r, --append                add files to its end
  -u, --update                add those that are newer than their copies
  -t, --list                  list its members
  -x, --extract, --get        unpack them
  -d, --diff, --compare       compare them with the files
      --delete                remove them
  -A, --concatenate, --catenate  add the members of other archives
  -f, --file=ARCHIVE          use this file, not standard input or output
  -C, --directory=DIR         take the names that follow from DIR
  -v, --verbose               list the files; twice, with details
  -z, --gzip, --gunzip, --ungzip  compress with gzip
  -j, --bzip2                 with bzip2
  -J, --xz                    with xz
      --zstd                  with zstd
      --lzma                  with lzma
  -a, --auto-compress         as the archive's suffix says
  -I, --use-compress-program=COMMAND  with COMMAND, which is given -d to unpack
  -H, --format=FORMAT         gnu, pax, posix or ustar
      --posix                 the same as -H pax
  -b, --blocking-factor=N     pad the archive to N times 512 bytes, not 20
  -i, --ignore-zeros          read on after the end of an archive
  -T, --files-from=FILE       take names from FILE
      --add-file=FILE         add a name, even if it starts with a dash
      --null                  they end in NUL
      --verbatim-files-from   a line -C DIR is a name too
      --exclude=PATTERN       leave out what matches
  -X, --exclude-from=FILE     leave out what matches a line of FILE
      --exclude-vcs           leave out the files of version control
      --exclude-backups       leave out editors' backups
      --exclude-caches        leave out what is beside a CACHEDIR.TAG
      --exclude-caches-under  leave out that file too
      --exclude-caches-all    leave out its folder too
      --exclude-tag=NAME      the same three for any file called NAME
      --exclude-tag-under=NAME
      --exclude-tag-all=NAME
      --exclude-vcs-ignores   leave out what a folder's .gitignore matches
      --exclude-ignore=NAME, --exclude-ignore-recursive=NAME  the same for its file NAME
      --occurrence[=N]        take only the first member of each name, or the Nth
  -K, --starting-file=MEMBER  pass over those before MEMBER
      --wildcards             members are named by patterns
      --no-wildcards          they are not, as by default
      --anchored              patterns match from the start of a name
      --no-anchored           they match after any slash
      --ignore-case           they match in either case
      --no-recursion          pack folders without what is in them
      --recursion             with it, as by default
  -h, --dereference           pack what symlinks lead to
      --hard-dereference      pack each hard link as a file
      --one-file-system       stay out of other mounts
      --newer-mtime=DATE      pack only files that changed after DATE, or after a file
  -N, --newer=DATE, --after-date=DATE  the same, counting a change of attributes
      --ignore-failed-read    do not fail for a file that cannot be read
      --remove-files          remove the files once they are packed
      --sort=ORDER            ignored: the order is always by name
      --mtime=DATE            store this time
      --clamp-mtime           only in place of later ones
      --mode=MODE             change the modes that are stored
      --owner=NAME            store this owner, as NAME, ID or NAME:ID
      --group=NAME            store this group
      --numeric-owner         store and show only ids
  -P, --absolute-names        keep / and .. in names, and let them lead anywhere
      --strip-components=N    drop N leading parts of each name
      --transform=SCRIPT, --xform=SCRIPT  rename by sed's s command
      --show-transformed-names  list the new names
      --one-top-level[=DIR]   unpack into one folder
  -O, --to-stdout             unpack to standard output
      --to-command=COMMAND    unpack each file to COMMAND, with TAR_FILENAME, TAR_SIZE and the like set
      --backup[=CONTROL]      rename a file that is in the way: simple or numbered
      --suffix=SUFFIX         with SUFFIX, not ~
      --no-overwrite-dir      keep the modes and times of folders that exist
  -k, --keep-old-files        fail rather than replace a file
      --skip-old-files        pass over files that exist
      --keep-newer-files      pass over those that are newer
  -m, --touch                 do not restore times
  -p, --preserve-permissions, --same-permissions  restore modes in spite of the umask
      --no-same-permissions   apply the umask, as by default
      --utc                   list times in UTC
      --full-time             list them to the second
  --index-file=FILE       list to FILE
      --totals                end with the archive's size on standard error
      --checkpoint[=N]        count each N records there
      --checkpoint-action=ACTION  echo, or dot
  -o, --no-same-owner         ignored
      --overwrite             replace files, as by default
  -U, --unlink-first, --overwrite-dir, --delay-directory-restore, --no-delay-directory-restore  ignored
  -s, -B, -n, --same-order, --preserve-order, --read-full-records, --seek, --no-seek  ignored
      --atime-preserve[=HOW]  ignored
  -S, --sparse                ignored
      --force-local, --no-xattrs, --no-acls, --no-selinux, --xattrs, --acls  ignored
      --warning=WORD          none or no-NAME turns notices off, and all or NAME on
To undo: --no-auto-compress
Unsupported: -g --listed-incremental -G --incremental -M --multi-volume -L --tape-length -W --verify -Z --compress --lzip --lzop -V --label --test-label -R --block-number -w --interactive --same-owner --pax-option --keep-directory-symlink --no-wildcards-match-slash --quoting-style --owner-map --group-map --recursive-unlink
`

// A tarRun is one run of tar.
type tarRun struct {
	p          *proc.Proc
	o          *proc.Options
	archive    string
	operands   []*tarOperand
	start, dir string // where tar began, and where the last -C leads
	excludes   []*glob.Pattern
	renames    []renameRule
	verbosity  int
	listing    io.Writer
	columns    int // of the owner and size together
	buffer     []byte
	told       []string   // the prefixes that have been dropped from names
	filter     *proc.Proc // the command of -I
	pipe       *proc.File // to or from it
}

type tarOperand struct {
	name, dir string
	pattern   *glob.Pattern
	excludes  int // how many came before it
	flat      bool
	found     int
}

func tarCommand(p *proc.Proc) error {
	if p.FailStatus = 2; slices.Contains(p.Args, "--usage") {
		p.Args = []string{"tar", "--help"}
	}
	p.Args, p.FailStatus = expandOldStyle(p), 64
	o := p.Options(tarUsage)
	p.FailStatus = 2
	t := &tarRun{p: p, o: o, archive: o.Value("f", "-"), verbosity: len(o.Values("v")), listing: p.Stdout, columns: 19, buffer: newBuffer(p)}
	modes := []string{"c", "r", "u", "t", "x", "d", "delete", "A"}
	mode := o.Last(modes...)
	if mode == "" {
		tarMisuse(p, "You must specify one of the '-Acdtrux', '--delete' or '--test-label' options")
	} else if o.Has(slices.DeleteFunc(modes, func(other string) bool { return other == mode })...) {
		tarMisuse(p, "You may not specify more than one '-Acdtrux', '--delete' or  '--test-label' option")
	}
	if o.Has("O") && mode == "x" || mode == "c" && t.archive == "-" {
		t.listing = p.Stderr
	}
	if o.Has("index-file") {
		file, err := p.Create(o.Value("index-file", ""))
		if t.listing = file; err != nil {
			t.fatalf("%s: Cannot open: %v", escape(o.Value("index-file", "")), err)
		}
	}
	checkOverwriting(p, o)
	for _, script := range o.Values("transform") {
		t.renames = append(t.renames, parseRenames(p, script)...)
	}
	t.readOperands()
	switch mode {
	case "c":
		t.create()
	case "r", "u", "A":
		t.extend(mode == "u")
	case "t":
		t.verbosity++
		t.eachMember(func(h *tar.Header, _ io.Reader, _ string) { t.list(h) })
	case "x":
		t.extract()
	case "d":
		t.eachMember(t.compare)
	default:
		t.remove()
	}
	t.awaitFilter()
	if p.Status == 2 {
		p.Notef("Exiting with failure status due to previous errors")
	}
	return nil
}

func checkOverwriting(p *proc.Proc, o *proc.Options) {
	first := ""
	for _, option := range o.All {
		name := strings.Replace("--"+option.Name+" ", "--k ", "--keep-old-files", 1)
		if name = strings.TrimSpace(name); !slices.Contains([]string{"--keep-old-files", "--skip-old-files", "--keep-newer-files", "--overwrite"}, name) {
			continue
		} else if first = cmp.Or(first, name); first != name {
			tarMisuse(p, "'%s' cannot be used with '%s'", name, first)
		}
	}
}

// reportProgress answers --checkpoint and --totals, once it is known how large the archive is.
func (t *tarRun) reportProgress(size int64, verb, done string) {
	record := int64(tarBlock * t.o.Int("b", 20, 1, "blocking factor"))
	size = (size + record - 1) / record * record
	if every := int64(10); t.o.Has("checkpoint", "checkpoint-action") {
		text, dots := strings.CutPrefix(t.o.Value("checkpoint", "10"), ".")
		if n, err := strconv.ParseInt(text, 10, 32); err == nil && n > 0 {
			every = n
		} else if text != "" {
			t.fatalf("--checkpoint value is not an integer")
		}
		action := t.o.Value("checkpoint-action", "echo")
		if action != "echo" && action != "dot" && action != "." {
			t.p.Unsupported("--checkpoint-action=" + action)
		}
		for n := every; n <= size/record; n += every {
			if dots || action != "echo" {
				_, _ = io.WriteString(t.listing, ".")
			} else {
				t.p.Notef("%s checkpoint %d", verb, n)
			}
		}
	}
	if t.o.Has("totals") {
		_, _ = fmt.Fprintf(t.p.Stderr, "Total bytes %s: %d (%siB, ?/s)\n", done, size, units.Human(size, 1024))
	}
}

func tarMisuse(p *proc.Proc, format string, args ...any) {
	p.Fatalf(format+"\nTry 'tar --help' or 'tar --usage' for more information.", args...)
}

// expandOldStyle gives each letter of a first argument without a dash its own, and its argument.
func expandOldStyle(p *proc.Proc) []string {
	if len(p.Args) < 2 || strings.HasPrefix(p.Args[1], "-") {
		return p.Args
	}
	p.Meter.Reserve(32 * len(p.Args[1]))
	args, rest := p.Args[:1:1], p.Args[2:]
	for _, letter := range p.Args[1] {
		if args = append(args, "-"+string(letter)); strings.ContainsRune("fCTXbIHNK", letter) {
			if len(rest) == 0 {
				tarMisuse(p, "Old option '%c' requires an argument.", letter)
			}
			args, rest = append(args, rest[0]), rest[1:]
		}
	}
	return append(args, rest...)
}

// notice prints what --warning knows by a keyword, unless that is turned off.
func (t *tarRun) notice(keyword, format string, args ...any) {
	wanted := true
	for _, word := range t.o.Values("warning") {
		switch word {
		case "all", keyword:
			wanted = true
		case "none", "no-" + keyword:
			wanted = false
		}
	}
	if wanted {
		t.p.Notef(format, args...)
	}
}

func (t *tarRun) fatalf(format string, args ...any) {
	t.p.Notef(format, args...)
	t.p.Fatalf("Error is not recoverable: exiting now")
}

func escape(name string) string { return quote.Escape.Quote(name) }

// readOperands pairs each name with the options that came before it.
func (t *tarRun) readOperands() {
	const vcs = "CVS RCS SCCS .git .gitignore .gitmodules .gitattributes .svn .cvsignore .hg .hgignore .hgtags .bzr .bzrignore .bzrtags _darcs"
	p, taken := t.p, 0
	var flat, wild bool
	var anchoring string
	var flags glob.Flags
	t.start, t.dir = p.FS.Dir(), p.FS.Dir()
	add := func(names ...string) {
		for _, name := range names {
			operand := &tarOperand{name: name, dir: t.dir, excludes: len(t.excludes), flat: flat}
			if wild || flags != 0 || anchoring == "no-anchored" {
				operand.pattern = t.compile(strings.TrimRight(name, "/"), flags, anchoring != "no-anchored")
			}
			p.Meter.Reserve(len(name) + 100)
			t.operands = append(t.operands, operand)
		}
	}
	changeDir := func(dir string) {
		if strings.HasPrefix(dir, "/") {
			t.dir = ""
		}
		t.dir = proc.JoinPath(t.dir, dir)
	}
	exclude := func(patterns ...string) {
		for _, pattern := range patterns {
			t.excludes = append(t.excludes, t.compile(strings.TrimRight(pattern, " \t\r"), flags, anchoring == "anchored"))
		}
	}
	for _, option := range t.o.All {
		add(t.o.Args[taken:option.Position]...)
		switch taken = option.Position; option.Name {
		case "C":
			changeDir(option.Value)
		case "T":
			for _, name := range t.readList(option.Value, t.o.Delimiter("null")) {
				if dir, ok := strings.CutPrefix(name, "-C"); ok && dir != "" && !t.o.Has("null", "verbatim-files-from") {
					changeDir(strings.TrimSpace(dir))
				} else {
					add(name)
				}
			}
		case "add-file":
			add(option.Value)
		case "exclude":
			exclude(option.Value)
		case "X":
			exclude(t.readList(option.Value, '\n')...)
		case "exclude-vcs":
			exclude(strings.Fields(vcs)...)
		case "exclude-backups":
			exclude(".#*", "*~", "#*#")
		case "wildcards", "no-wildcards":
			wild = option.Name == "wildcards"
		case "anchored", "no-anchored":
			anchoring = option.Name
		case "ignore-case":
			flags = glob.Fold
		case "recursion", "no-recursion":
			flat = option.Name == "no-recursion"
		}
	}
	add(t.o.Args[taken:]...)
}

func (t *tarRun) compile(pattern string, flags glob.Flags, anchored bool) *glob.Pattern {
	if pattern = "/" + pattern; !anchored {
		pattern = "*" + pattern
	}
	return glob.Compile(t.p.Meter, pattern, flags)
}

// matches reports whether a pattern matches a name or a folder above it.
func (t *tarRun) matches(pattern *glob.Pattern, name string) bool {
	for name = "/" + strings.TrimRight(name, "/"); name != ""; name = name[:strings.LastIndexByte(name, '/')] {
		if pattern.Match(t.p.Meter, name) {
			return true
		}
	}
	return false
}

func (t *tarRun) isExcluded(name string, excludes []*glob.Pattern) bool {
	return slices.ContainsFunc(excludes, func(pattern *glob.Pattern) bool { return t.matches(pattern, name) })
}

func (t *tarRun) readList(name string, delim byte) []string {
	text, err := t.p.ReadFile(name)
	if err != nil {
		t.fatalf("%s: Cannot stat: %v", escape(name), err)
	}
	t.p.Meter.Reserve(16 * strings.Count(text, string(delim)))
	return strings.FieldsFunc(text, func(r rune) bool { return r == rune(delim) })
}

// enter changes to the folder of a -C.
func (t *tarRun) enter(dir string) {
	if err := t.p.FS.Chdir(dir); err != nil {
		blamed, at := dir, t.start
		for _, step := range t.o.Values("C") {
			if strings.HasPrefix(step, "/") {
				at = ""
			}
			if at = proc.JoinPath(at, step); strings.HasPrefix(dir, at) && t.p.FS.Chdir(at) != nil {
				blamed = step
				break
			}
		}
		t.fatalf("%s: Cannot open: %v", escape(blamed), err)
	}
}

// relative drops what would lead a name out of the folder, and says so once for each such prefix.
func (t *tarRun) relative(name, kind string) string {
	if t.o.Has("P") {
		return name
	}
	rest := name
	if i := strings.LastIndex("/"+name+"/", "/../"); i >= 0 {
		rest = name[i+2:]
	}
	rest = strings.TrimLeft(rest, "/")
	if prefix := name[:len(name)-len(rest)]; prefix != "" && len(t.told) < 100 && !slices.Contains(t.told, prefix+kind) {
		t.told = append(t.told, prefix+kind)
		t.p.Notef("Removing leading `%s' from %s", prefix, kind)
	}
	return cmp.Or(rest, ".")
}

// compression returns the format that the options ask for.
func (t *tarRun) compression() (f format, ok bool) {
	switch option, _ := t.o.Get("z", "j", "J", "zstd", "lzma"); option.Name {
	case "":
		return findFormat(func(f format) bool { return t.o.Has("a") && f.plainName(t.archive) != "" })
	case "zstd", "lzma":
		return formatNamed(option.Name), true
	default:
		return formats()[strings.Index("zjJ", option.Name)], true
	}
}

// show lists a member under a name, as fully as -v asks.
func (t *tarRun) show(h *tar.Header, name string) {
	if t.verbosity == 1 {
		_, _ = io.WriteString(t.listing, escape(name)+"\n")
	}
	if t.verbosity < 2 {
		return
	}
	mode, size, link := filemode.String(h.FileInfo().Mode()), strconv.FormatInt(h.Size, 10), ""
	switch h.Typeflag {
	case tar.TypeLink:
		mode, link = "h"+mode[1:], " link to "+escape(h.Linkname)
	case tar.TypeSymlink:
		link = " -> " + escape(h.Linkname)
	case tar.TypeChar, tar.TypeBlock:
		size = fmt.Sprintf("%d,%d", h.Devmajor, h.Devminor)
	}
	owner := cmp.Or(h.Uname, strconv.Itoa(h.Uid)) + "/" + cmp.Or(h.Gname, strconv.Itoa(h.Gid))
	if t.o.Has("numeric-owner") {
		owner = fmt.Sprintf("%d/%d", h.Uid, h.Gid)
	}
	layout, zone := "2006-01-02 15:04", datetime.Zone(t.p.Getenv("TZ"))
	if t.o.Has("full-time") {
		layout += ":05.999999999"
	}
	if t.o.Has("utc") {
		zone = time.UTC
	}
	t.columns = max(t.columns, len(owner)+1+len(size))
	_, _ = fmt.Fprintf(t.listing, "%s %s%*s %s %s%s\n", mode, owner, t.columns-len(owner), size, h.ModTime.In(zone).Format(layout), escape(name), link)
}
