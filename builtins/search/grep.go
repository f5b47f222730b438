package search

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/search/internal/linesearch"
	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const grepUsage = `grep [OPTION]... PATTERNS [FILE]...
Print the lines that match. The status is 0 if there were any, 1 if none, and 2 after an error.

  -E, --extended-regexp        patterns are extended regular expressions
  -F, --fixed-strings, --fixed-regexp  patterns are plain text
  -G, --basic-regexp           patterns are basic regular expressions (the default)
  -P, --perl-regexp            the pattern is in Perl's syntax
  -e, --regexp=PATTERNS        add patterns, one to a line
  -f, --file=FILE              add the patterns in FILE
  -i, -y, --ignore-case        letter case does not matter
      --no-ignore-case         it does
  -w, --word-regexp            match whole words only
  -x, --line-regexp            match whole lines only
  -v, --invert-match           select the lines that do not match
  -z, --null-data              lines end in NUL
  -m, --max-count=NUM          leave a file after NUM selected lines
  -c, --count                  print how many lines each file has selected
  -l, --files-with-matches     print the names of files that have any
  -L, --files-without-match    print the names of files that have none
  -o, --only-matching          print only the parts that match
  -q, --quiet, --silent        print nothing, and stop at the first match
  -s, --no-messages            say nothing of files that cannot be read
  -b, --byte-offset            put its offset before each line
  -n, --line-number            put its number before each line
  -H, --with-filename          put the file's name before each line
  -h, --no-filename            never do so
      --label=NAME             call standard input NAME
  -T, --initial-tab            line up the text after those fields
  -Z, --null                   end names with NUL
      --color[=WHEN], --colour[=WHEN]  mark matches: always, never or auto
  -A, --after-context=NUM      print NUM lines after each selected one
  -B, --before-context=NUM     print NUM lines before it
  -C, --context=NUM            print NUM lines on both sides
  -NUM                         the same as -C NUM
      --group-separator=TEXT   print TEXT between groups, in place of --
      --no-group-separator     print nothing there
      --binary-files=TYPE      binary, text or without-match
  -a, --text                   treat binary files as text
  -I                           skip binary files
  -d, --directories=ACTION     read, recurse or skip
  -D, --devices=ACTION         read or skip
  -r, --recursive              search folders
  -R, --dereference-recursive  search folders, and follow all symlinks
      --include=GLOB           search only files that match GLOB
      --exclude=GLOB           skip files that match GLOB
      --exclude-from=FILE      skip files that match a glob in FILE
      --exclude-dir=GLOB       skip folders that match GLOB
      --line-buffered          ignored, as output never lingers
  -U, --binary                 ignored
  -V, --version                print the version
`

type grepper struct {
	p            *proc.Proc
	o            *proc.Options
	query        linesearch.Query
	queue        *linesearch.Queue
	binary       linesearch.Binary
	directories  string
	follow       proc.Follow
	files, dirs  []nameRule
	output       *vfs.Info // standard output, if lines that are written to it could be read again
	names, label string
	matched      bool
	hopeless     bool // it is plain that no line can be selected
}

// A nameRule is an --include or an --exclude.
type nameRule struct {
	pattern  *glob.Pattern
	excludes bool
}

func grepWith(flag string) proc.Command {
	return func(p *proc.Proc) error {
		p.Args = slices.Concat([]string{"grep", flag}, p.Args[1:])
		return grep(p)
	}
}

func grep(p *proc.Proc) error {
	p.FailStatus = 2
	o := p.Options(grepUsage)
	if o.Has("V") {
		p.Stdout.Println("grep (vsh) ", proc.Version)
		return nil
	}
	g := &grepper{p: p, o: o, follow: proc.FollowRoot, names: o.Last("H", "h"), label: o.Value("label", "(standard input)")}
	g.readFileOptions()
	g.readQuery()
	if g.hopeless && g.query.Report != linesearch.NameIfUnmatched {
		return proc.Exit(1)
	}
	if info, err := p.Descriptor(1).Stat(); err == nil && info.IsRegular() && g.query.Report == linesearch.Lines && g.query.MaxCount > 1 {
		g.output = info
	}
	g.queue = linesearch.NewQueue(p, &g.query)
	p.FS.Skims = g.directories == "recurse"
	if len(o.Args) == 0 && g.directories == "recurse" {
		g.operand(".", "./")
	} else if len(o.Args) == 0 {
		g.operand("-", "")
	}
	for _, name := range o.Args {
		g.operand(name, "")
	}
	if g.queue.Flush(); p.Status == 0 && !g.matched {
		return proc.Exit(1)
	}
	return nil
}

func (g *grepper) readFileOptions() {
	p := g.p
	rule := func(text string, excludes bool) nameRule {
		p.Meter.Reserve(32 * len(text))
		return nameRule{glob.Compile(p.Meter, text, 0), excludes}
	}
	for _, option := range g.o.All {
		switch option.Name {
		case "a":
			g.binary = linesearch.AsText
		case "I":
			g.binary = linesearch.Skip
		case "binary-files":
			if g.binary = linesearch.Binary(slices.Index([]string{"binary", "without-match", "text"}, option.Value)); g.binary < 0 {
				p.Fatalf("unknown binary-files type")
			}
		case "d":
			g.directories = p.Choose("--directories", option.Value, "read", "recurse", "skip")
		case "D":
			if option.Value != "read" && option.Value != "skip" {
				p.Fatalf("unknown devices method")
			}
		case "R":
			g.directories, g.follow = "recurse", proc.FollowAll
		case "r":
			g.directories = "recurse"
		case "include", "exclude":
			g.files = append(g.files, rule(option.Value, option.Name == "exclude"))
		case "exclude-from":
			for _, line := range readLines(p, option.Value) {
				g.files = append(g.files, rule(strings.TrimRight(line, " \t\r"), true))
			}
		case "exclude-dir":
			g.dirs = append(g.dirs, rule(strings.TrimRight(option.Value, "/"), true))
		}
	}
}

// readLines returns the lines of a file without which the command cannot go on.
func readLines(p *proc.Proc, name string) []string {
	text, err := p.ReadFile(name)
	if err != nil {
		p.Fatalf("%s: %v", name, err)
	} else if text == "" {
		return nil
	}
	p.Meter.Reserve(budget.Times(strings.Count(text, "\n")+1, 32))
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// takePatterns returns those of -e and -f, or else takes the first operand. It reports whether there was either.
func takePatterns(p *proc.Proc, o *proc.Options, split func(string) []string) (patterns []string, ok bool) {
	for _, option := range o.All {
		switch option.Name {
		case "e":
			patterns, ok = append(patterns, split(option.Value)...), true
		case "f":
			patterns, ok = append(patterns, readLines(p, option.Value)...), true
		}
	}
	if !ok && len(o.Args) > 0 {
		patterns, o.Args, ok = split(o.Args[0]), o.Args[1:], true
	}
	return patterns, ok
}

func (g *grepper) compile() *regex.Regexp {
	p, o := g.p, g.o
	patterns, ok := takePatterns(p, o, func(text string) []string {
		p.Meter.Reserve(32 * strings.Count(text, "\n"))
		return strings.Split(text, "\n")
	})
	if !ok {
		_, _ = p.Stderr.WriteString("Usage: grep [OPTION]... PATTERNS [FILE]...\nTry 'grep --help' for more information.\n")
		panic(proc.Exit(2))
	}
	options := regex.Options{IgnoreCase: o.Last("i", "no-ignore-case") == "i", Bytes: !p.UTF8(), Lines: !o.Has("z"), Word: o.Has("w"), Whole: o.Has("x")}
	for syntax, name := range [...]string{regex.Basic: "G", regex.Extended: "E", regex.Fixed: "F", regex.Perl: "P"} {
		if name != "" && o.Has(name) {
			if options.Syntax = regex.Syntax(syntax); o.Last("G", "E", "F", "P") != name {
				p.Fatalf("conflicting matchers specified")
			}
		}
	}
	if options.Syntax == regex.Perl && slices.ContainsFunc(patterns, func(other string) bool { return other != patterns[0] }) {
		p.Fatalf("the -P option only supports a single pattern")
	}
	g.hopeless = g.query.MaxCount == 0 || !o.Has("v") && len(patterns) == 0 || o.Has("v") && !o.Has("w", "x") && slices.Equal(patterns, []string{""})
	re, err := regex.CompileAny(p.Meter, patterns, options)
	if err != nil {
		p.Fatalf("%v", err)
	} else if re.Warning() != "" {
		p.Notef("warning: %s", re.Warning())
	}
	return re
}

func (g *grepper) contextLength(fallback int, names ...string) int {
	option, given := g.o.Get(names...)
	if !given {
		return fallback
	}
	n, err := strconv.Atoi(option.Value)
	if err != nil && n != math.MaxInt || n < 0 {
		g.p.Fatalf("%s: invalid context length argument", option.Value)
	}
	return n
}

func (g *grepper) readQuery() {
	o, q := g.o, &g.query
	both := g.contextLength(0, "C", "NUM")
	*q = linesearch.Query{EOL: o.Delimiter("z"), ByRecord: o.Has("z"), SplitAtNUL: true, Invert: o.Has("v"), Before: g.contextLength(both, "B"), After: g.contextLength(both, "A"), Finish: g.finish,
		Format: linesearch.Format{Numbers: o.Has("n"), Offsets: o.Has("b"), OnlyMatching: o.Has("o"), OnlyUTF8: g.p.UTF8(), NullAfterName: o.Has("Z"), Align: o.Has("T")}}
	var err error
	if q.MaxCount, err = strconv.Atoi(o.Value("m", "-1")); errors.Is(err, strconv.ErrSyntax) {
		g.p.Fatalf("invalid max count")
	} else if q.MaxCount < 0 {
		q.MaxCount = math.MaxInt
	}
	switch list := o.Last("l", "L"); {
	case o.Has("q"):
		q.Report = linesearch.Nothing
	case list == "l":
		q.Report = linesearch.NameIfMatched
	case list == "L":
		q.Report = linesearch.NameIfUnmatched
	case o.Has("c"):
		q.Report = linesearch.LineCount
	}
	if when := strings.ToLower(o.Value("color", "")); when == "yes" || when == "force" || when != "no" && when != "none" && g.p.Colors(when) {
		q.Colors = grepColors(g.p)
	}
	paint := func(text string) string { return q.Colors.Paint(q.Colors.Separator, text) }
	q.Separators = [2]string{paint("-"), paint(":")}
	if o.Has("A", "B", "C", "NUM") && o.Last("group-separator", "no-group-separator") != "no-group-separator" {
		q.GroupSeparator = paint(o.Value("group-separator", "--")) + "\n"
	}
	q.Pattern = g.compile()
}

func grepColors(p *proc.Proc) linesearch.Colors {
	codes := map[string]string{"ms": cmp.Or(p.Getenv("GREP_COLOR"), "01;31"), "fn": "35", "ln": "32", "bn": "32", "se": "36"}
	erase := "\x1b[K"
	for entry := range strings.SplitSeq(p.Getenv("GREP_COLORS"), ":") {
		name, code, _ := strings.Cut(entry, "=")
		if codes[strings.Replace(name, "mt", "ms", 1)] = code; name == "ne" {
			erase = ""
		}
	}
	start := func(name string) string {
		if codes[name] == "" {
			return ""
		}
		return "\x1b[" + codes[name] + "m" + erase
	}
	return linesearch.Colors{Name: start("fn"), Number: start("ln"), Offset: start("bn"), Separator: start("se"), Match: start("ms"), End: "\x1b[m" + erase}
}

// excluded judges a name, and each tail of it that follows a slash. The last rule that matches decides.
func (g *grepper) excluded(rules []nameRule, name string) bool {
	for _, rule := range slices.Backward(rules) {
		for tail, more := name, true; more; _, tail, more = strings.Cut(tail, "/") {
			if rule.pattern.Match(g.p.Meter, tail) {
				return rule.excludes
			}
		}
	}
	return len(rules) > 0 && !rules[0].excludes
}

// operand searches what was named. The paths below it are shown without the prefix.
func (g *grepper) operand(name, prefix string) {
	file := linesearch.File{Path: name, Label: name, Binary: g.binary, ShowName: g.names == "H" || g.names == "" && len(g.o.Args) > 1}
	if name == "-" {
		file.Label = g.label
		g.add(file, g.p.Stdin.Stat)
		return
	}
	root, err := g.p.Root(name, g.follow)
	switch {
	case err != nil:
		g.queue.Add(file)
	case root.IsDir() && (g.directories == "skip" || prefix == "" && g.excluded(g.dirs, name)):
	case root.IsDir() && g.directories == "recurse":
		if trimmed := strings.TrimRight(name, "/"); trimmed != "" && trimmed != name {
			root.Path = trimmed + "/"
		}
		g.walk(root, prefix)
	case !root.IsDir() && (g.excluded(g.files, name) || !root.Type.IsRegular() && g.o.Value("D", "") == "skip"):
	default:
		file.Regular = root.Type.IsRegular()
		g.add(file, root.Info)
	}
}

func (g *grepper) walk(dir *proc.Node, prefix string) {
	err := dir.Children(func(n *proc.Node) {
		switch {
		case n.IsDir() && !g.excluded(g.dirs, n.Name):
			g.walk(n, prefix)
		case n.IsDir() || g.excluded(g.files, n.Name):
		case n.Type.IsRegular() || g.follow == proc.FollowAll || n.Type != fs.ModeSymlink && g.o.Value("D", "") == "read":
			g.add(linesearch.File{Path: n.Path, Label: strings.TrimPrefix(n.Path, prefix), Binary: g.binary, ShowName: g.names != "h", Regular: n.Type.IsRegular()}, n.Info)
		}
	})
	if err != nil {
		g.queue.Add(linesearch.File{Label: strings.TrimPrefix(dir.Path, prefix), Err: err})
	}
}

func (g *grepper) add(file linesearch.File, stat func() (*vfs.Info, error)) {
	if g.output != nil {
		if info, err := stat(); err == nil && info.Same(g.output) {
			file.Err = errors.New("input file is also the output")
		}
	}
	g.queue.Add(file)
}

func (g *grepper) finish(r *linesearch.Result) {
	p, q := g.p, &g.query
	if r.NUL >= 0 && r.Binary == linesearch.Skip {
		r.Lines = 0
	}
	if g.matched = g.matched || r.Lines > 0; g.matched && q.Report == linesearch.Nothing {
		panic(proc.Exit(0))
	}
	switch {
	case r.Err == nil:
	case r.Err == proc.ErrLoop:
		p.Notef("%s: warning: recursive directory loop", r.Label)
	case g.o.Has("s"):
		p.Status = p.FailStatus
	default:
		p.Warnf("%s: %v", r.Label, r.Err)
	}
	if r.Withheld && r.Binary == linesearch.Withhold {
		p.Notef("%s: binary file matches", r.Label)
	} else if r.Opened {
		q.Summarize(p.Stdout, r)
	}
}
