package git

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/regex"
)

const diffOptions = `
  -p, -u, --patch              show the patch
  -s, --no-patch               show no changes
  -U[N], --unified[=N]         with N lines of context
      --inter-hunk-context=N   join hunks that are up to N lines apart
  -W, --function-context       with whole functions for context
      --stat[=WIDTH[,NAMES[,COUNT]]]  show how much each file changed
      --stat-width=WIDTH       the same
      --stat-name-width=NAMES  the same
      --stat-graph-width=N     the same
      --stat-count=COUNT       the same
      --compact-summary        the same, and mark new files and modes
      --patch-with-stat        the same as -p --stat
      --numstat                show that in numbers
      --shortstat              show only the totals
      --summary                show new, deleted and renamed files, and modes
      --name-only              show the names
      --name-status            show the names and the kinds of change
      --raw                    show modes and ids too
  -z                           end names with NUL, and do not quote them
      --check                  look for errors of white space and for conflict markers
      --word-diff[=MODE]       compare words: plain, porcelain or color
      --word-diff-regex=RE     what a word is
      --color-words[=RE]       the same as --word-diff=color
      --dirstat[=HOW], -X      show each folder's share: by changes, lines or files, cumulative, and a least percentage
      --line-prefix=TEXT       start each line with TEXT
      --binary                 write binary files out
  -a, --text                   take all files for text
      --full-index             show whole ids
      --abbrev[=N]             show at least N digits of ids
      --no-prefix              leave out a/ and b/
      --src-prefix=TEXT        in place of a/
      --dst-prefix=TEXT        in place of b/
      --relative[=DIR]         show only DIR, and names within it
  -R                           swap the sides
  -M[N], --find-renames[=N]    find renames of files that are N% alike
  -C[N], --find-copies[=N]     and copies
      --no-renames             do not
      --diff-filter=LETTERS    show only these kinds of change; lower case leaves them out
  -S TEXT                      show only changes in the number of times that TEXT occurs
  -G RE                        show only changes to lines that match
      --pickaxe-regex          the TEXT of -S is a pattern
      --pickaxe-all            show all files if any is selected
      --ignore-cr-at-eol       ignore a CR at the end of a line
      --ignore-space-at-eol    ignore white space there
  -b, --ignore-space-change    ignore its amount
  -w, --ignore-all-space       ignore all of it
      --ignore-blank-lines     ignore changes of only blank lines
  -I, --ignore-matching-lines=RE  ignore changes of only lines that match
      --diff-algorithm=NAME    myers, minimal, patience or histogram
      --minimal                the same
      --patience               the same
      --histogram              the same
      --no-indent-heuristic    do not place changes by indentation
      --exit-code              end with status 1 if there are differences
      --no-ext-diff, --no-textconv, --indent-heuristic, --no-color-moved  ignored
      --ignore-submodules[=WHEN]  leave out submodules, if WHEN is all
  -l N                         look for renames by content only among N files
      --color-moved[=HOW]      accepted where there is no colour` + colorOptions + `
Unsupported: -B --break-rewrites --ext-diff --find-copies-harder --submodule --anchored --irreversible-delete -D -O --ws-error-highlight --output-indicator-new --output-indicator-old
`

// A shape is a part of what is shown of some changes.
type shape int

const (
	showPatch shape = 1 << iota
	showStat
	showNumbers
	showTotals
	showSummary
	showNames
	showStatus
	showRaw
	showCheck
	showFolders
)

// A differ shows changes.
type differ struct {
	*git
	diff.Format
	painter
	out              printer
	shapes           shape
	renames          *repo.Renames
	stat             statLimits
	digits           int
	reverse, nul     bool
	filter, relative string
	picks            func(c repo.Change) bool
	picksAll         bool
	noIndex          bool
	faulty           bool // --check found something
}

func (g *git) newDiffer(shapes shape) *differ {
	d := &differ{git: g, Format: diff.GitFormat(), out: g.Stdout, shapes: shapes}
	d.useColor(g.painter("diff"))
	d.Literals, d.RawNames, d.stat.width = false, !g.Config.Bool("core.quotepath", true), cmp.Or(repo.Number(g.Getenv("COLUMNS")), 80)
	d.Abbreviate = func(text string) string {
		id, _ := repo.ParseID(text)
		return g.Abbrev(id, d.digits)
	}
	if g.Config.Bool("diff.renames", true) {
		d.renames = &repo.Renames{Copies: strings.HasPrefix(g.Config.Get("diff.renames"), "cop")}
	}
	return d
}

func (d *differ) useColor(p painter) { d.painter, d.Color = p, bool(p) }

// differFromOptions reads diffOptions. Usual is what is shown if they ask for nothing.
func (g *git) differFromOptions(usual shape) *differ {
	d, o, silenced := g.newDiffer(0), g.o, false
	d.Context, d.Gap = repo.Number(cmp.Or(g.Config.Get("diff.context"), "3")), o.Int("inter-hunk-context", 0, 0, "number")
	d.setAlgorithm(g.Config.Get("diff.algorithm"))
	shapes := map[string]shape{"p": showPatch, "U": showPatch, "binary": showPatch, "stat": showStat, "stat-width": showStat, "stat-name-width": showStat,
		"stat-graph-width": showStat, "stat-count": showStat, "compact-summary": showStat, "patch-with-stat": showPatch | showStat, "numstat": showNumbers,
		"shortstat": showTotals, "summary": showSummary, "name-only": showNames, "name-status": showStatus, "raw": showRaw, "check": showCheck, "dirstat": showFolders}
	for _, option := range o.All {
		switch d.shapes |= shapes[option.Name]; option.Name {
		case "s":
			d.shapes, silenced = 0, true
		case "M", "C":
			d.renames = &repo.Renames{Least: parseScore(option.Value), Copies: option.Name == "C"}
		case "no-renames":
			d.renames = nil
		case "diff-algorithm", "minimal", "patience", "histogram":
			d.setAlgorithm(cmp.Or(option.Value, option.Name))
		}
	}
	if only := d.shapes & (showNames | showStatus | showCheck); only != 0 {
		d.shapes = only
	} else if d.shapes == 0 && !silenced {
		d.shapes = usual
	}
	limits := append(strings.Split(o.Value("stat", ""), ","), "", "")
	d.stat = statLimits{cmp.Or(repo.Number(o.Value("stat-width", limits[0])), d.stat.width), repo.Number(o.Value("stat-name-width", limits[1])),
		repo.Number(o.Value("stat-graph-width", "")), repo.Number(o.Value("stat-count", limits[2])), o.Has("compact-summary")}
	d.Context, d.digits = o.Int("U", d.Context, 0, "number of lines"), o.Int("abbrev", choose(g.uses("no-abbrev-commit") && d.shapes&showPatch == 0, 40, 0), 0, "number of digits")
	d.Functions, d.Literals, d.AllText, d.Indent = o.Has("W"), o.Has("binary"), o.Has("a"), !o.Has("no-indent-heuristic")
	d.reverse, d.nul, d.filter = o.Has("R"), o.Has("z"), strings.Join(o.Values("diff-filter"), "")
	if o.Has("full-index") {
		d.Abbreviate = nil
	}
	if o.Value("color-moved", "") != "no" && o.Has("color-moved") && d.Color {
		g.Unsupported("--color-moved")
	}
	if o.Has("line-prefix") {
		d.out = &margin{out: g.Stdout, prefix: func() string { return o.Value("line-prefix", "") }}
	}
	if o.Has("no-prefix") || g.Config.Bool("diff.noprefix", false) {
		d.OldPrefix, d.NewPrefix = "", ""
	}
	if d.OldPrefix, d.NewPrefix = o.Value("src-prefix", d.OldPrefix), o.Value("dst-prefix", d.NewPrefix); d.reverse {
		d.OldPrefix, d.NewPrefix = d.NewPrefix, d.OldPrefix
	}
	if o.Has("relative") || g.Config.Bool("diff.relative", false) {
		d.relative = o.Value("relative", g.Prefix)
	}
	d.readIgnored()
	d.readPickaxe()
	if o.Has("word-diff", "word-diff-regex", "color-words") {
		d.compareWords(o.Value("word-diff", choose(o.Has("color-words"), "color", "plain")), o.Value("word-diff-regex", o.Value("color-words", "")))
	}
	return d
}

// parseScore reads 50%, or 5 for the same.
func parseScore(text string) int {
	if percent, ok := strings.CutSuffix(text, "%"); ok {
		return min(100, repo.Number(percent)) * diff.Identical / 100
	}
	fraction, _ := strconv.ParseFloat("0."+strings.TrimPrefix(text, "0."), 64)
	return int(fraction * diff.Identical)
}

func (d *differ) setAlgorithm(name string) {
	i := slices.Index([]string{"myers", "patience", "histogram", "minimal", "default", ""}, name)
	if i < 0 {
		d.Usagef(`option diff-algorithm accepts "myers", "minimal", "patience" and "histogram"`)
	}
	d.Algorithm, d.Minimal = choose(i <= int(diff.Histogram), diff.Algorithm(i), diff.Myers), name == "minimal"
}

func (g *git) compile(patterns []string, o regex.Options) *regex.Regexp {
	re, err := regex.CompileAny(g.Meter, patterns, o)
	if err != nil {
		fatalf("command line, '%s': %v", strings.Join(patterns, "', '"), err)
	}
	return re
}

func (d *differ) readIgnored() {
	for i, name := range []string{"ignore-cr-at-eol", "ignore-space-at-eol", "b", "w"} {
		if d.o.Has(name) {
			d.Key = (diff.IgnoreCR + diff.Spaces(i)).Key()
		}
	}
	if patterns := d.o.Values("I"); patterns != nil || d.o.Has("ignore-blank-lines") {
		if d.o.Has("ignore-blank-lines") {
			patterns = append(patterns, choose(d.Key == nil, "^$", "^[[:space:]]*$"))
		}
		re := d.compile(patterns, regex.Options{Syntax: regex.Extended})
		d.Trivial = func(line string) bool { return re.MatchString(strings.TrimSuffix(line, "\n")) }
	}
}

func (d *differ) readPickaxe() {
	option, given := d.o.Get("S", "G")
	if !given {
		return
	}
	re := d.compile([]string{option.Value}, regex.Options{Syntax: choose(option.Name == "G" || d.o.Has("pickaxe-regex"), regex.Extended, regex.Fixed), Multiline: true, IgnoreCase: d.uses("i")})
	d.picksAll = d.o.Has("pickaxe-all")
	d.picks = func(c repo.Change) bool {
		before, after := d.Content(c.Old), d.Content(c.New)
		if option.Name == "S" {
			return len(d.matches(re, before)) != len(d.matches(re, after))
		} else if diff.IsBinary(before) || diff.IsBinary(after) || !re.MatchString(before) && !re.MatchString(after) {
			return false
		}
		a, b := diff.Lines(d.Meter, before), diff.Lines(d.Meter, after)
		return slices.ContainsFunc(diff.Compare(d.Meter, a, b, d.Options), func(e diff.Edit) bool {
			return slices.ContainsFunc(slices.Concat(a[e.A:e.EndA], b[e.B:e.EndB]), func(line string) bool { return re.MatchString(strings.TrimSuffix(line, "\n")) })
		})
	}
}

// matches returns where a pattern matches something in a text.
func (g *git) matches(re *regex.Regexp, text string) (found []diff.Span) {
	for at := 0; at < len(text); {
		start, end := re.Find(regex.Bytes(text), at)
		if start < 0 {
			break
		} else if at = max(end, start+1); end > start {
			g.Meter.Reserve(32)
			found = append(found, diff.Span{From: start, To: end})
		}
	}
	return found
}

// refine finds the renames among changes, and leaves out those that were not asked for.
func (d *differ) refine(changes []repo.Change) []repo.Change {
	changes = slices.DeleteFunc(changes, func(c repo.Change) bool { return !strings.HasPrefix(c.New.Path, d.relative) })
	changes = d.withoutSubmodules(changes)
	for i, c := range changes {
		if d.reverse {
			changes[i] = repo.NewChange(c.New, c.Old)
		}
	}
	if d.renames != nil {
		renames := *d.renames
		if d.uses("l") {
			renames.Limit = cmp.Or(repo.Number(d.o.Value("l", "")), math.MaxInt16)
		}
		changes = d.FindRenames(changes, renames)
	}
	if d.picks != nil {
		picked := slices.DeleteFunc(slices.Clone(changes), func(c repo.Change) (drop bool) {
			d.Scope(func() { drop = !d.picks(c) })
			return drop
		})
		changes = choose(d.picksAll && len(picked) > 0, changes, picked)
	}
	return slices.DeleteFunc(changes, func(c repo.Change) bool {
		return strings.Contains(d.filter, string(rune(c.Status|0x20))) || d.filter != strings.ToLower(d.filter) && !strings.Contains(d.filter, string(rune(c.Status)))
	})
}
