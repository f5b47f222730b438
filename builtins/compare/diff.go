package compare

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

const diffUsage = `diff [OPTION]... FILE1 FILE2
Compare files or folders line by line. The status is 0 if they are the same, 1 if not, and 2 on trouble.

      --normal                    the default format
  -q, --brief                     say only whether files differ
  -s, --report-identical-files    say so if they do not
  -c                              the context format
  -C NUM                          the same with NUM lines of context, not 3
      --context[=NUM]             the same
  -u                              the unified format
  -U NUM                          the same with NUM lines of context, not 3
      --unified[=NUM]             the same
  -NUM                            NUM lines of context
  -e, --ed                        an ed script
  -f, --forward-ed                the same in forward order
  -n, --rcs                       the format of RCS
  -y, --side-by-side              two columns
  -W, --width=NUM                 their total width, 130 by default
      --left-column               show common lines on the left only
      --suppress-common-lines     do not show them
  -p, --show-c-function           name the function that each hunk is in
  -F, --show-function-line=RE     show the last line before it that matches RE
  -L, --label=LABEL               show LABEL for a file's name and time; give it twice for both
  -t, --expand-tabs               print tabs as spaces
  -T, --initial-tab               put a tab before each line
      --tabsize=NUM               the distance between tab stops
      --suppress-blank-empty      put no space before an empty line
      --color[=WHEN]              use colours: never, always or auto
  -r, --recursive                 compare the folders within folders
      --no-dereference            compare symlinks themselves
  -N, --new-file                  take a missing file for an empty one
  -P, --unidirectional-new-file   the same for the first file only
      --ignore-file-name-case     pair names whatever their case
      --no-ignore-file-name-case  do not
  -x, --exclude=PATTERN           skip the names that match
  -X, --exclude-from=FILE         read such patterns from FILE
  -S, --starting-file=NAME        skip the names before NAME
      --from-file=FILE            compare FILE with each operand
      --to-file=FILE              compare each operand with FILE
  -i, --ignore-case               ignore letter case
  -E, --ignore-tab-expansion      take a tab for the spaces that it stands for
  -Z, --ignore-trailing-space     ignore white space at the ends of lines
  -b, --ignore-space-change       ignore its amount
  -w, --ignore-all-space          ignore all of it
  -B, --ignore-blank-lines        ignore changes of only blank lines
  -I, --ignore-matching-lines=RE  ignore changes of only lines that match RE
  -a, --text                      take binary files for text
      --strip-trailing-cr         read CRLF as LF
  -D, --ifdef=NAME                merge the files with #ifdef NAME
      --old-group-format=FMT      how to print lines that only FILE1 has
      --new-group-format=FMT      lines that only FILE2 has
      --changed-group-format=FMT  lines that were replaced
      --unchanged-group-format=FMT  lines that both have
      --line-format=FMT           how to print each line
      --old-line-format=FMT       a line of FILE1
      --new-line-format=FMT       a line of FILE2
      --unchanged-line-format=FMT  a line of both
  -d, --minimal                   find the fewest changes, however long it takes
      --horizon-lines=NUM         let changes move NUM lines into the common ends
  -H, --speed-large-files, --binary  ignored
      --version, -v               print the version
Unsupported: -l --paginate --palette
`

type differ struct {
	*proc.Proc
	o                *proc.Options
	style            string // the option that chose the format
	context, tabSize int
	compare          diff.Options
	trivial          func(string) bool
	isHeading        func(string) bool
	labels           []string
	excluded         []*glob.Pattern
	color, foldNames bool
	expandTabs, bare bool
	gap              string // between a line's sign and its text
}

func diffCommand(p *proc.Proc) error {
	p.FailStatus = trouble
	o := p.Options(diffUsage)
	d := &differ{Proc: p, o: o, labels: o.Values("L"), expandTabs: o.Has("t"), bare: o.Has("suppress-blank-empty"), gap: " ",
		color:     p.Colors(o.Choice("color", "--color", "auto", "never", "always", "auto")),
		foldNames: o.Last("ignore-file-name-case", "no-ignore-file-name-case") == "ignore-file-name-case"}
	d.tabSize = d.number("tabsize", o.Value("tabsize", "8"), 1)
	if o.Has("T") {
		d.gap = "\t"
	}
	d.chooseStyle()
	d.chooseEquality()
	d.readExclusions()
	switch from, to := o.Has("from-file"), o.Has("to-file"); {
	case len(d.labels) > 2:
		p.Fatalf("too many file label options")
	case from && to:
		p.Fatalf("--from-file and --to-file both specified")
	case from || to:
		for _, name := range o.Args {
			d.operands(o.Value("from-file", name), o.Value("to-file", name))
		}
	default:
		need(p, o, 2, 2)
		d.operands(o.Args[0], o.Args[1])
	}
	return nil
}

func (d *differ) number(what, text string, least int) int {
	n, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 31)
	if err != nil && n <= 0 || n < int64(least) {
		usagef(d.Proc, "invalid %s '%s'", what, text)
	}
	return int(n)
}

func (d *differ) chooseStyle() {
	for _, option := range d.o.All {
		style := option.Name
		switch {
		case slices.Contains([]string{"c", "C", "context", "u", "U", "unified"}, style):
			if style = strings.ToLower(style[:1]); !option.HasValue {
				option.Value = "3"
			}
			d.context = max(d.context, d.number("context length", option.Value, 0))
		case strings.HasSuffix(style, "-format"):
			style = "D"
		case !slices.Contains([]string{"normal", "e", "f", "n", "y", "D"}, style):
			continue
		}
		if d.style != "" && d.style != style {
			usagef(d.Proc, "conflicting output style options")
		}
		d.style = style
	}
	if d.style == "" && d.o.Has("p") {
		d.style, d.context = "c", 3
	}
	if d.o.Has("NUM") && (d.style == "c" || d.style == "u") {
		d.context = d.number("context length", d.o.Value("NUM", ""), 0)
	}
	headings := d.o.Values("F")
	if d.o.Has("p") {
		headings = append(headings, "^[[:alpha:]$_]")
	}
	d.isHeading = d.matcher(headings)
}

func (d *differ) matcher(patterns []string) func(string) bool {
	if len(patterns) == 0 {
		return nil
	}
	re, err := regex.CompileAny(d.Meter, patterns, regex.Options{Bytes: !d.UTF8()})
	if err != nil {
		d.Fatalf("%s: %v", strings.Join(patterns, `\|`), err)
	}
	return func(line string) bool { return re.MatchString(strings.TrimSuffix(line, "\n")) }
}

func (d *differ) chooseEquality() {
	o, spaces := d.o, diff.KeepSpaces
	for i, name := range []string{"Z", "b", "w"} {
		if o.Has(name) {
			spaces = diff.IgnoreTrailing + diff.Spaces(i)
		}
	}
	d.compare = diff.Options{Algorithm: diff.GNU, Minimal: o.Has("d"), Key: spaces.Key(),
		Horizon: max(d.context, d.number("horizon length", o.Value("horizon-lines", "0"), 0))}
	if key, fold, tabs := spaces.Key(), o.Has("i"), o.Has("E"); fold || tabs {
		d.compare.Key = func(line string) string {
			if tabs {
				line = d.expand(line)
			}
			if key != nil {
				line = key(line)
			}
			if fold {
				line = lowerASCII(line)
			}
			return line
		}
	}
	if matches, blank := d.matcher(o.Values("I")), o.Has("B"); matches != nil || blank {
		d.trivial = func(line string) bool {
			return blank && (line == "\n" || spaces != diff.KeepSpaces && diff.IsBlank(line)) || matches != nil && matches(line)
		}
	}
}

func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c | 0x20
		}
	}
	return string(lower)
}

func (d *differ) readExclusions() {
	patterns, flags := d.o.Values("x"), glob.Flags(0)
	for _, name := range d.o.Values("X") {
		text, err := d.ReadFile(name)
		if err != nil {
			d.Fatalf("%s: %v", name, err)
		}
		for _, line := range diff.Lines(d.Meter, text) {
			patterns = append(patterns, strings.TrimRight(line, " \t\r\n"))
		}
	}
	if d.foldNames {
		flags = glob.Fold
	}
	for _, pattern := range patterns {
		d.excluded = append(d.excluded, glob.Compile(d.Meter, pattern, flags))
	}
}

// switches returns the options as they were typed, for the line above each pair of files.
func (d *differ) switches() (text string) {
	operands := d.o.Args
	for _, arg := range slices.Backward(d.Args[1:]) {
		if n := len(operands) - 1; n >= 0 && operands[n] == arg {
			operands = operands[:n]
		} else {
			text = " " + quote.Shell.Quote(arg) + text
		}
	}
	return text
}
