package search

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/builtins/search/internal/linesearch"
	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/proc"
)

const rgUsage = `rg [OPTION]... PATTERN [PATH]...
Search folders in order of name, as ripgrep does: without hidden files, binary files and those that ignore files list.

  -e, --regexp=PATTERN          add a pattern
  -f, --file=FILE               add the patterns in FILE
  -F, --fixed-strings           patterns are plain text
  -P, --pcre2                   allow look-around and back-references
      --auto-hybrid-regex       the same
      --engine=NAME             default, pcre2 or auto
  -i, --ignore-case             letter case does not matter
  -s, --case-sensitive          it does
  -S, --smart-case              it does if a pattern has a capital
  -w, --word-regexp             match whole words only
  -x, --line-regexp             match whole lines only
  -v, --invert-match            select the lines that do not match
  -U, --multiline               let a match span lines
      --multiline-dotall        and let . match a newline
      --crlf                    let $ match before CRLF
      --no-unicode, --no-pcre2-unicode  match bytes
  -E, --encoding=NAME           read files as utf-8, utf-16le, utf-16be or latin1; none keeps a byte-order mark
  -z, --search-zip              unpack compressed files
      --pre=COMMAND             search what COMMAND prints for each file
      --pre-glob=GLOB           only for those that match GLOB
      --null-data               lines end in NUL
  -m, --max-count=NUM           leave a file after NUM selected lines
  -a, --text                    treat binary files as text
      --binary                  tell of binary files that match
  -g, --glob=GLOB               search only what matches GLOB, or with !GLOB what does not
      --iglob=GLOB              the same in any letter case
      --glob-case-insensitive   treat each -g as --iglob
  -t, --type=TYPE               search only files of TYPE
  -T, --type-not=TYPE           skip files of TYPE
      --type-add=TYPE:GLOB      define or extend a type
      --type-clear=TYPE         forget a type
      --type-list               print the types
  -., --hidden                  search hidden files too
      --one-file-system         stay out of other mounts
  -L, --follow                  follow symlinks
  -d, --max-depth=NUM, --maxdepth=NUM  go down at most NUM levels
      --max-filesize=SIZE       skip larger files
      --ignore-file=FILE        also skip what FILE lists
      --ignore-file-case-insensitive  let ignore files match any letter case
      --no-ignore               read no ignore files but those
      --no-ignore-files         do not read those
      --no-ignore-vcs           do not read git's
      --no-ignore-dot           do not read .ignore and .rgignore
      --no-ignore-exclude       do not read .git/info/exclude
      --no-ignore-global        do not read ~/.config/git/ignore
      --no-ignore-parent        do not read those above the paths
      --no-require-git          read git's outside a repository too
  -u, --unrestricted            --no-ignore; twice, also --hidden; three times, also --binary
      --sort=KEY                order files by path, modified or accessed
      --sortr=KEY               the same in reverse
      --files                   only list the files that would be searched
  -l, --files-with-matches      print the names of files that match
      --files-without-match     print the names of those that do not
  -c, --count                   print how many lines match in each file
      --count-matches           print how many matches there are
      --include-zero            even if none
  -o, --only-matching           print only the parts that match
  -r, --replace=TEXT            print TEXT for each match, with $1 or $name for a group
  -q, --quiet                   print nothing, and stop at the first match
  -n, --line-number             put its number before each line
  -N, --no-line-number          do not
      --column                  put the column of the first match there too
      --no-column               do not
  -b, --byte-offset             put the line's offset there too
  -H, --with-filename           put the file's name before each line
  -I, --no-filename             never do so
      --heading                 put it above the file's lines
      --no-heading              do not
  -0, --null                    end names with NUL
      --vimgrep                 print a line for each match, with its place
      --json                    print JSON Lines
      --stats                   end with totals
      --color=WHEN              always, ansi, never or auto
  --colors=PART:KIND:VALUE  paint path, line, column or match with fg:COLOR, bg:COLOR, style:NAME or none
      --path-separator=CHAR     print CHAR for each / in a name
  -p, --pretty                  the same as --color=always --heading -n
  -A, --after-context=NUM       print NUM lines after each selected one
  -B, --before-context=NUM      print NUM lines before it
  -C, --context=NUM             print NUM lines on both sides
      --passthru, --passthrough  print all other lines as context
      --context-separator=TEXT  print TEXT between groups, in place of --
      --no-context-separator    print nothing there
      --field-match-separator=TEXT    print TEXT after each field, in place of :
      --field-context-separator=TEXT  the same for context, in place of -
  -M, --max-columns=NUM         leave out longer lines
      --max-columns-preview     but print their start
      --trim                    drop the blanks that start a line
      --no-messages             say nothing of files that cannot be read
  -j, --threads=NUM             ignored
      --no-config               do not take options from the file that RIPGREP_CONFIG_PATH names
      --sort-files, --no-sort-files, --mmap, --no-mmap, --no-ignore-messages, --ignore-messages  ignored
      --line-buffered, --no-line-buffered, --block-buffered, --no-block-buffered  ignored
      --regex-size-limit=SIZE, --dfa-size-limit=SIZE  ignored
  -h, --help                    print this
  -V, --version                 print the version
To undo: --no-fixed-strings --no-pcre2 --no-auto-hybrid-regex --no-multiline --no-multiline-dotall --no-crlf --unicode --pcre2-unicode
To undo: --no-encoding --no-search-zip --no-pre --no-text --no-binary --no-hidden --no-follow --no-one-file-system --no-glob-case-insensitive
To undo: --ignore --ignore-vcs --ignore-dot --ignore-exclude --ignore-global --ignore-parent --ignore-files --require-git
To undo: --no-ignore-file-case-insensitive --no-json --no-stats --no-max-columns-preview --no-trim --messages
Unsupported: --debug --trace --pcre2-version
`

type ripper struct {
	p     *proc.Proc
	o     *proc.Options
	query linesearch.Query
	queue *linesearch.Queue
	filter
	totals
	sources
	order     proc.Option // --sort or --sortr, unless the walk gives that order
	sorted    []sortedFile
	showNames bool
	separator string // in place of / in names
	found     bool   // there was a file to search
	matched   bool
}

// rgFatal is Fatalf without the command's name, which ripgrep leaves out.
func rgFatal(p *proc.Proc, format string, args ...any) {
	_, _ = fmt.Fprintf(p.Stderr, format+"\n", args...)
	panic(proc.Exit(2))
}

func rg(p *proc.Proc) error {
	p.FailStatus = 2
	p.Args = withoutEquals(withConfig(p))
	o := p.Options(rgUsage)
	switch {
	case o.Has("json") && o.Has("c", "count-matches", "files", "l", "files-without-match"):
		rgFatal(p, "error: The argument '--json' cannot be used with one that lists or counts files")
	case o.Has("h"):
		p.Stdout.Print("Usage: ", rgUsage)
		return nil
	case o.Has("V"):
		p.Stdout.Println("ripgrep (vsh) ", proc.Version)
		return nil
	case o.Has("type-list"):
		listTypes(p, fileTypes(p, o))
		return nil
	}
	r := &ripper{p: p, o: o, separator: o.Value("path-separator", ""), filter: newFilter(p, o), totals: totals{start: p.Now()}}
	if len(r.separator) > 1 {
		rgFatal(p, "A path separator must be exactly one byte, but the given separator is %d bytes: %s", len(r.separator), r.separator)
	}
	r.readOrder()
	r.readSources()
	if r.readQuery(); r.query.MaxCount == 0 {
		return proc.Exit(1)
	}
	r.queue = linesearch.NewQueue(p, &r.query)
	paths, prefix := o.Args, ""
	p.FS.Skims = true
	if len(paths) == 0 && r.hasInput() {
		paths = []string{"-"}
	} else if len(paths) == 0 {
		paths, prefix = []string{"./"}, "./"
	}
	info, err := p.FS.Stat(paths[0])
	r.showNames = o.Last("H", "I") != "I" && (o.Has("H", "vimgrep") || len(paths) > 1 || err == nil && info.IsDir())
	for _, path := range paths {
		r.operand(path, prefix)
		r.addSorted()
	}
	r.queue.Flush()
	r.printTotals()
	if !r.found && prefix != "" && !o.Has("files") {
		r.warn("No files were searched, which means ripgrep probably applied a filter you didn't expect.\n" +
			"Running with --debug will show why files are being skipped.")
	}
	if p.Status == 0 && !r.matched {
		return proc.Exit(1)
	}
	return nil
}

// withConfig puts the lines of the configuration file before the arguments.
func withConfig(p *proc.Proc) []string {
	name := p.Getenv("RIPGREP_CONFIG_PATH")
	if name == "" || slices.Contains(p.Args, "--no-config") {
		return p.Args
	}
	text, err := p.ReadFile(name)
	if err != nil {
		_, _ = fmt.Fprintf(p.Stderr, "%s: %s\n", name, rustReason(err))
	}
	args := p.Args[:1:1]
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			args = append(budget.Grow(p.Meter, args, 1, 16), line)
		}
	}
	return append(args, p.Args[1:]...)
}

// withoutEquals rewrites -A=1 as -A1.
func withoutEquals(args []string) []string {
	args = slices.Clone(args)
	for i := 1; i < len(args) && args[i] != "--"; i++ {
		if arg := args[i]; arg == "-e" || arg == "-r" {
			i++
		} else if len(arg) > 3 && arg[0] == '-' && arg[2] == '=' && strings.IndexByte("ABCEMTdefgjmrt", arg[1]) >= 0 {
			args[i] = arg[:2] + arg[3:]
		}
	}
	return args
}

// contextLengths follows ripgrep 13, in which -C and the pair -A and -B override each other.
func contextLengths(o *proc.Options) (before, after int) {
	for i, option := range slices.Backward(o.All) {
		if option.Name == "C" {
			o.All = slices.Concat(slices.DeleteFunc(slices.Clone(o.All[:i]), func(o proc.Option) bool { return o.Name == "A" || o.Name == "B" }), o.All[i:])
			break
		}
	}
	number := func(name string) int { return o.Int(name, 0, 0, "number for -"+name) }
	if o.Last("A", "B", "C") == "C" {
		return number("C"), number("C")
	}
	return number("B"), number("A")
}

func (r *ripper) hasInput() bool {
	info, err := r.p.Stdin.Stat()
	return err == nil && (info.IsRegular() || info.Mode()&fs.ModeNamedPipe != 0) && !r.o.Has("files") && !slices.Contains(r.o.Values("f"), "-")
}

func (r *ripper) readQuery() {
	o, q := r.o, &r.query
	number := func(name string, fallback int) int { return o.Int(name, fallback, 0, "number for -"+name) }
	text := func(name, fallback string) string {
		decoded, _ := printf.Unescape(nil, o.Value(name, fallback), printf.ANSIC)
		return string(decoded)
	}
	columns := o.Has("column", "vimgrep") && o.Last("column", "no-column") != "no-column"
	*q = linesearch.Query{EOL: o.Delimiter("null-data"), Invert: o.Has("v"), MaxCount: number("m", math.MaxInt), Decode: o.Value("E", "") != "none", Finish: r.finish,
		MarksLate: true, Passthru: o.Last("passthru", "A", "B", "C") == "passthru", CountAll: o.Has("stats"),
		Format: linesearch.Format{Numbers: o.Last("n", "N") != "N" && (columns || o.Has("n", "p", "vimgrep", "json")), Columns: columns,
			Offsets: o.Has("b"), OnlyMatching: o.Has("o"), EachMatch: o.Has("vimgrep"), EmptyMatches: true, NullAfterName: o.Has("0"),
			Heading: o.Last("heading", "no-heading") != "no-heading" && o.Has("heading", "p") && !o.Has("vimgrep"), Trim: o.Has("trim"), CRLF: o.Has("crlf"), JSON: o.Has("json"),
			MaxColumns: number("M", 0), Preview: o.Has("max-columns-preview"),
			Separators: [2]string{text("field-context-separator", "-"), text("field-match-separator", ":")}}}
	if q.Before, q.After = contextLengths(o); q.Passthru {
		q.Before, q.After = 0, 0
	}
	if (q.Before > 0 || q.After > 0) && o.Last("context-separator", "no-context-separator") != "no-context-separator" {
		q.GroupSeparator = text("context-separator", "--") + "\n"
	}
	switch count, list := o.Last("c", "count-matches"), o.Last("l", "files-without-match"); {
	case o.Has("q"):
		q.Report = linesearch.Nothing
	case count != "" && !q.Invert && (count != "c" || q.OnlyMatching):
		q.Report = linesearch.MatchCount
	case count != "":
		q.Report = linesearch.LineCount
	case list == "l":
		q.Report = linesearch.NameIfMatched
	case list != "":
		q.Report = linesearch.NameIfUnmatched
	}
	if when := o.Choice("color", "--color", "", "always", "ansi", "never", "auto"); when == "always" || when == "ansi" || when == "" && o.Has("p") && cmp.Or(r.p.Getenv("TERM"), "dumb") != "dumb" {
		q.Colors = rgColors(r.p, o.Values("colors"))
	}
	if !o.Has("files") {
		r.compile()
	}
}

func (r *ripper) warn(format string, args ...any) {
	if r.p.Status = 2; !r.o.Has("no-messages") {
		_, _ = fmt.Fprintf(r.p.Stderr, format+"\n", args...)
	}
}

// rustReason words an error as Rust does, with Linux's number.
func rustReason(err error) string {
	for number, errno := range map[int]syscall.Errno{2: syscall.ENOENT, 13: syscall.EACCES, 20: syscall.ENOTDIR, 21: syscall.EISDIR, 40: syscall.ELOOP} {
		if errors.Is(err, errno) {
			return fmt.Sprintf("%s (os error %d)", proc.Reason(err), number)
		}
	}
	return proc.Reason(err)
}

func (r *ripper) add(file linesearch.File) {
	q := &r.query
	if r.found = true; r.separator != "" {
		file.Label = strings.ReplaceAll(file.Label, "/", r.separator)
	}
	if q.Pattern != nil {
		r.queue.Add(r.convert(file))
	} else if file.Err != nil {
		r.finish(&linesearch.Result{File: file})
	} else if r.matched = true; q.Report != linesearch.Nothing {
		r.p.Stdout.Print(q.Colors.Paint(q.Colors.Name, file.Label))
		r.p.Stdout.Byte(r.o.Delimiter("0"))
	}
}

func (r *ripper) finish(result *linesearch.Result) {
	p, q := r.p, &r.query
	if result.Err != nil {
		r.warn("%s: %s", result.Label, rustReason(result.Err))
		return
	}
	skipped := result.NUL >= 0 && result.Binary == linesearch.Skip
	if skipped && !result.Shown {
		result.Lines, result.Matches = 0, 0
	}
	r.count(result, q.JSON)
	r.matched = r.matched || (result.Lines > 0) != (q.Report == linesearch.NameIfUnmatched)
	notice := func(text string) {
		if result.ShowName {
			p.Stdout.Print(q.Colors.Paint(q.Colors.Name, result.Label), ": ")
		}
		p.Stdout.Printf("%s (found \"\\0\" byte around offset %d)\n", text, result.NUL)
	}
	switch {
	case r.matched && q.Report == linesearch.Nothing && !q.CountAll:
		panic(proc.Exit(0))
	case q.JSON:
		r.endJSON(result)
	case skipped && result.Shown:
		notice("WARNING: stopped searching binary file after match")
	case result.NUL >= 0 && result.Lines > 0 && q.Report == linesearch.Lines:
		notice("binary file matches")
	case result.Lines > 0 || !skipped && (q.Report == linesearch.NameIfUnmatched || r.o.Has("include-zero")):
		q.Summarize(p.Stdout, result)
	}
}

func (r *ripper) binaryMode(explicit bool) linesearch.Binary {
	if r.text {
		return linesearch.AsText
	} else if explicit || r.binary {
		return linesearch.Withhold
	}
	return linesearch.Skip
}

// walkError words a missing file as ripgrep's serial walk does, if that is the one that it would use.
func (r *ripper) walkError(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) && (r.o.Has("sort", "sortr") || r.o.Value("j", "") == "1") {
		return fmt.Errorf("IO error for operation on %s: %s", path, rustReason(err))
	}
	return err
}

func (r *ripper) operand(path, prefix string) {
	file := linesearch.File{Path: path, Label: path, ShowName: r.showNames, Binary: r.binaryMode(true)}
	if path == "-" {
		file.Label = "<stdin>"
		r.add(file)
		return
	}
	root, err := r.p.Root(path, r.follow)
	if err == nil && root.Type == fs.ModeSymlink {
		err = syscall.ENOENT
	}
	err = r.walkError(path, err)
	if file.Err, file.Regular = err, root.Type.IsRegular(); err != nil || !root.IsDir() {
		r.add(file)
		return
	}
	r.walk(root, func(n *proc.Node, err error) {
		file := linesearch.File{Path: n.Path, Label: strings.TrimPrefix(n.Path, prefix), ShowName: r.showNames, Binary: r.binaryMode(false), Regular: true, Err: r.walkError(n.Path, err)}
		if err != nil || !r.hold(n, file) {
			r.add(file)
		}
	})
}
