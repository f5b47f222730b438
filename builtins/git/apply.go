package git

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/gitformat"
	"github.com/vsh/vsh/proc"
)

const applyUsage = `git apply [OPTION]... [PATCH]...
Apply patches: all of them, or if any part does not fit, none.

      --check              only see whether they fit
      --index              to the index too
      --cached             to the index only
  -3, --3way               merge, if the patch names its base
      --reject             apply what fits, and leave the rest in .rej files
  -R, --reverse            undo them
  -p N                     take N folders off the names, not 1
      --directory=DIR      put DIR before them
      --include=GLOB       only these files
      --exclude=GLOB       not these
  -C N                     be content with N lines of context
      --unidiff-zero       the patches have no context
      --recount            do not trust the counts of lines
      --ignore-whitespace, --ignore-space-change  match lines whatever their amounts of white space
      --whitespace=ACTION  nowarn, warn, fix or error for added lines
      --stat               show how much they change, and do not apply them
      --numstat            the same in numbers
      --summary            show new, deleted and renamed files
      --apply              apply them even so
      --allow-empty        accept input with no patch
  -v, --verbose            report progress
  -q, --quiet, --binary    ignored
Unsupported: --unsafe-paths -N --intent-to-add --inaccurate-eof
`

// A draft is what a file will be if all goes well.
type draft struct {
	mode    uint32 // 0 if it is deleted
	text    string
	rejects string
	stages  repo.Files
	outcome string
}

type applier struct {
	*git
	drafts           map[string]*draft
	indexed, verbose bool
	silent           bool // a patch that does not fit is no error yet
	faultyLines      int
}

func (g *git) apply() {
	o := g.o
	a := &applier{git: g, drafts: map[string]*draft{}, indexed: o.Has("index", "cached", "3"), verbose: o.Has("v", "reject")}
	if a.indexed && g.Dir == "" {
		g.failf(exitFatal, "error: '--%s' outside a repository", choose(o.Has("3"), "3way", o.Last("index", "cached")))
	} else if g.Root == "" {
		g.Root = g.FS.Dir()
	}
	applies := o.Has("apply") || !o.Has("check", "stat", "numstat", "summary")
	var files []*filePatch
	for _, name := range choose(len(g.operands()) == 0, []string{"-"}, g.operands()) {
		files = append(files, a.read(name, applies)...)
	}
	if o.Has("R") {
		slices.Reverse(files)
	}
	if a.faultyLines > 0 && strings.HasPrefix(o.Value("whitespace", ""), "error") {
		a.reportSpaces(exitFatal)
	}
	if applies || o.Has("check") {
		if failed := slices.DeleteFunc(slices.Clone(files), a.try); len(failed) > 0 && !o.Has("reject") {
			exit(1)
		} else if len(failed) > 0 {
			g.Status = 1
		}
	}
	if applies {
		a.write()
	}
	if a.describe(files); a.faultyLines > 0 && g.Status == 0 {
		a.reportSpaces(0)
	}
}

func (a *applier) read(source string, applies bool) (files []*filePatch) {
	text, err := a.ReadFile(source)
	if err != nil {
		a.failf(exitFatal, "error: can't open patch '%s': %s", source, proc.Reason(err))
	}
	parser := patchParser{git: a.git, lines: diff.Lines(a.Meter, text), strip: a.o.Int("p", 1, 0, "number"), recounts: a.o.Has("recount")}
	all := parser.parse()
	if all == nil && !a.o.Has("allow-empty") {
		a.failf(exitFatal, `error: No valid patches in input (allow with "--allow-empty")`)
	}
	for _, f := range all {
		for i, name := range f.names {
			if name != "" {
				f.names[i] = choose(f.ids[0] == "" && f.score == 0 && f.modes == [2]uint32{}, a.Prefix, "") + proc.JoinPath(a.o.Value("directory", ""), name)
			}
			if name != "" && !repo.IsSafePath(f.names[i]) {
				a.failf(exitFatal, "error: invalid path '%s'", f.names[i])
			}
		}
		if a.o.Has("R") {
			f.reverse()
		}
		if !strings.HasPrefix(f.name(), a.Prefix) || !a.matchesAny(a.o.Values("include"), f.name()) || a.o.Has("exclude") && a.matchesAny(a.o.Values("exclude"), f.name()) {
			if a.verbose {
				a.notef("Skipped patch '%s'.", f.title())
			}
		} else if files = append(files, f); a.o.Value("whitespace", choose(applies, "warn", "nowarn")) != "nowarn" {
			a.checkSpaces(f, choose(source == "-", "<stdin>", source))
		}
	}
	return files
}

func (a *applier) checkSpaces(f *filePatch, source string) {
	for _, h := range f.hunks {
		crlf := slices.ContainsFunc(h.side(0), func(line string) bool { return strings.HasSuffix(line, "\r\n") })
		for i, line := range h.lines {
			fault := spaceErrors(choose(crlf, strings.TrimSuffix(line[1:], "\r\n"), line[1:]))
			if line[0] != '+' || fault == "" {
				continue
			}
			if a.faultyLines++; a.faultyLines <= 5 {
				a.notef("%s:%d: %s.\n%s", source, h.at+i, fault, strings.TrimSuffix(line[1:], "\n"))
			}
			if a.o.Value("whitespace", "") == "fix" {
				h.lines[i] = strings.TrimRight(line, " \t\r\n") + choose(crlf, "\r\n", "\n")
			}
		}
	}
}

func (a *applier) reportSpaces(status int) {
	n := a.faultyLines
	if n > 5 {
		a.notef("warning: squelched %s", plural(n-5, "whitespace error"))
	}
	a.failf(status, "%s: %s %s whitespace errors.", choose(status == exitFatal, "error", "warning"), plural(n, "line"),
		choose(a.o.Value("whitespace", "") == "fix", "applied after fixing", choose(n == 1, "adds", "add")))
}

// current returns a file as the patches so far have left it, or why it cannot be patched.
func (a *applier) current(name string) (_ draft, fault string) {
	if d := a.drafts[name]; d != nil {
		return *d, choose(d.mode == 0, "No such file or directory", "")
	} else if a.Hidden(name) {
		return draft{}, "Permission denied"
	}
	e := repo.Entry{Path: name}
	if a.indexed {
		if e = a.Index().Files.Get(name); e.Mode == 0 || e.Stage != 0 {
			return draft{}, "does not exist in index"
		} else if disk := a.AtRisk(e); !a.o.Has("cached") && disk.Mode != 0 && !disk.Same(e) {
			return draft{}, "does not match index"
		}
	} else if e = a.OnDisk(e); e.Mode == 0 {
		return draft{}, "No such file or directory"
	}
	return draft{mode: e.Mode, text: a.Content(e)}, ""
}

func (a *applier) errorf(format string, args ...any) {
	if !a.silent {
		a.notef("error: "+format, args...)
	}
}

// try applies a patch to the drafts, and reports whether it fits.
func (a *applier) try(f *filePatch) bool {
	from, to, old, fault := f.names[0], f.names[1], draft{}, ""
	if a.verbose {
		a.notef("Checking patch %s...", f.title())
	}
	if from != "" {
		if old, fault = a.current(from); fault != "" {
			a.errorf("%s: %s", from, fault)
			return false
		}
	}
	if to != "" && to != from {
		if _, fault = a.current(to); fault == "" || fault == "does not match index" || a.drafts[to] == nil && !a.o.Has("cached") && a.Lstat(to) != nil && !a.Lstat(to).IsDir() {
			a.errorf("%s: already exists in %s", to, choose(a.indexed && a.Index().Files.Get(to).Mode != 0, "index", "working directory"))
			return false
		} else if a.Hidden(to) {
			a.errorf("%s: %s", to, fault)
			return false
		}
	}
	d := &draft{mode: cmp.Or(choose(f.modes[0] != f.modes[1], f.modes[1], 0), old.mode, repo.Regular)}
	if !(a.o.Has("3") && a.mergePatch(f, old, d)) && !a.patch(f, old.text, d, true) {
		a.errorf("%s: patch does not apply", cmp.Or(from, to))
		return false
	} else if to == "" && d.text != "" {
		a.errorf("removal patch leaves file contents\nerror: %s: patch does not apply", from)
		return false
	}
	if from != "" && from != to && !f.copies {
		a.drafts[from] = &draft{outcome: choose(to == "", "Applied patch "+from+" cleanly.", "")}
	}
	if to != "" {
		a.drafts[to], d.outcome = d, cmp.Or(d.outcome, "Applied patch "+f.title()+" cleanly.")
	}
	return true
}

func (a *applier) mergePatch(f *filePatch, old draft, d *draft) bool {
	id, found := a.ResolveAs(f.ids[0], "blob")
	if f.names[0] == "" || f.names[1] == "" || f.hunks == nil || !found || !a.patch(f, a.Object(id, "blob"), d, false) {
		if !found && f.names[0] != "" && f.hunks != nil {
			a.errorf("repository lacks the necessary blob to perform 3-way merge.")
		}
		a.notef("Falling back to direct application...")
		return false
	}
	texts := []string{a.Object(id, "blob"), old.text, d.text}
	merged, conflicts := diff.Merge(a.Meter, texts[0], texts[1], texts[2], diff.MergeOptions{Ours: "ours", Base: "base", Theirs: "theirs", Style: a.Config.Get("merge.conflictstyle")})
	for i, text := range choose(conflicts > 0, texts, nil) {
		d.stages = append(d.stages, repo.Entry{Path: f.name(), Mode: d.mode, ID: a.Store("blob", text), Stage: uint8(i + 1)})
	}
	d.text = merged
	a.notef("Applied patch to '%s' %s.", f.name(), choose(conflicts > 0, "with conflicts", "cleanly"))
	return true
}

func (a *applier) patch(f *filePatch, text string, d *draft, reports bool) (ok bool) {
	if p := f.payloads[1]; f.binary && p == nil {
		a.errorf("cannot apply binary patch to '%s' without full index line", f.name())
		return false
	} else if f.binary && f.names[0] != "" && repo.Hash("blob", text).String() != f.ids[0] {
		a.errorf("the patch applies to '%s' (%s), which does not match the current contents.", f.name(), repo.Hash("blob", text))
		return false
	} else if f.binary {
		if d.text, ok = p.data, true; p.isDelta {
			d.text, ok = gitformat.ApplyDelta(a.Meter, text, p.data)
		}
		return ok
	}
	lines, report, rejected := diff.Lines(a.Meter, text), "", 0
	patched := make([]bool, len(lines))
	for i, h := range f.hunks {
		at, fitted := a.fit(h, lines, patched)
		if at < 0 && reports && a.verbose {
			a.errorf("while searching for:\n%s", strings.Join(h.side(0), ""))
		}
		if at < 0 && reports {
			a.errorf("patch failed: %s:%d", cmp.Or(f.names[0], f.names[1]), h.starts[0])
		}
		if at < 0 && !a.o.Has("reject") {
			return false
		} else if at < 0 {
			bounds := diff.Edit{A: h.starts[0] - 1, EndA: h.starts[0] - 1 + len(h.side(0)), B: h.starts[1] - 1, EndB: h.starts[1] - 1 + len(h.side(1))}
			d.rejects += diff.Hunk{Edit: bounds}.Range() + "\n" + strings.Join(h.lines, "")
			report, rejected = report+fmt.Sprintf("\nRejected hunk #%d.", i+1), rejected+1
			continue
		}
		if offset := at - max(0, h.starts[1]-1); offset != 0 && a.verbose {
			a.notef("Hunk #%d succeeded at %d (offset %s).", i+1, at+1, plural(offset, "line"))
		}
		var fresh []string
		end := at
		for _, line := range fitted.lines {
			if line[0] == '+' {
				fresh = append(fresh, line[1:])
			} else if end++; line[0] == ' ' {
				fresh = append(fresh, lines[end-1])
			}
		}
		a.Meter.Scan(len(lines))
		lines, patched = slices.Replace(lines, at, end, fresh...), slices.Replace(patched, at, end, slices.Repeat([]bool{true}, len(fresh))...)
		report += fmt.Sprintf("\nHunk #%d applied cleanly.", i+1)
	}
	if d.text = strings.Join(lines, ""); rejected > 0 {
		d.outcome = "Applying patch " + f.name() + " with " + plural(rejected, "reject") + "..." + report
	}
	a.Meter.Reserve(len(d.text))
	return true
}

// fit returns where a hunk fits or -1, and the hunk without the context that had to be given up.
func (a *applier) fit(h patchHunk, lines []string, patched []bool) (int, patchHunk) {
	isChange := func(line string) bool { return line[0] != ' ' }
	before, after := max(0, slices.IndexFunc(h.lines, isChange)), 0
	for after < len(h.lines)-before && !isChange(h.lines[len(h.lines)-1-after]) {
		after++
	}
	key := func(line string) string { return line }
	if a.o.Has("ignore-whitespace") {
		key = diff.IgnoreAmount.Key()
	}
	trusted, least := !a.o.Has("unidiff-zero"), a.o.Int("C", len(h.lines), 0, "number")
	atStart, atEnd, guess := h.starts[0] == 0 || h.starts[0] == 1 && trusted, after == 0 && trusted, min(len(lines), max(0, h.starts[1]-1))
	for {
		old := h.side(0)
		for turn := 0; turn <= 2*len(lines); turn++ {
			at := guess + choose(turn%2 == 1, (turn+1)/2, -turn/2)
			end := at + len(old)
			if a.Meter.Tick(); at >= 0 && end <= len(lines) && (!atStart || at == 0) && (!atEnd || end == len(lines)) &&
				slices.EqualFunc(old, lines[at:end], func(x, y string) bool { a.Meter.Tick(); return key(x) == key(y) }) && !slices.Contains(patched[at:end], true) {
				return at, h
			}
		}
		switch {
		case before <= least && after <= least:
			return -1, h
		case atStart || atEnd:
			atStart, atEnd = false, false
		case before >= after:
			h.lines, before = h.lines[1:], before-1
		default:
			h.lines, after = h.lines[:len(h.lines)-1], after-1
		}
	}
}

func (a *applier) write() {
	var updates repo.Files
	names := slices.Sorted(maps.Keys(a.drafts))
	for _, name := range names {
		if a.drafts[name].mode == 0 && !a.o.Has("cached") {
			a.Erase(name)
		}
	}
	for _, name := range names {
		d := a.drafts[name]
		e := repo.Entry{Path: name, Mode: d.mode}
		if a.indexed && d.mode != 0 {
			e.ID = a.Store("blob", d.text)
		}
		if d.mode != 0 && !a.o.Has("cached") {
			e = a.Put(e, d.text)
		}
		if updates = append(updates, choose(d.stages == nil, repo.Files{e}, d.stages)...); a.verbose && d.outcome != "" {
			a.notef("%s", d.outcome)
		}
		if d.rejects != "" {
			a.Put(repo.Entry{Path: name + ".rej", Mode: repo.Regular}, "diff a/"+name+" b/"+name+"\t(rejected hunks)\n"+d.rejects)
			a.Status = 1
		} else if d.stages != nil {
			defer a.notef("U %s", name)
			a.Status = 1
		}
	}
	if a.indexed {
		a.Stage(updates)
	}
}

func (a *applier) describe(files []*filePatch) {
	d, names, most := a.newDiffer(showNumbers), 0, 0
	tallies := mapSlice(files, func(f *filePatch) tally {
		t := tally{label: a.quote(f.name()), binary: f.binary, Change: repo.NewChange(repo.Entry{Path: f.names[0], Mode: choose(f.names[0] == "", 0, cmp.Or(f.modes[0], repo.Regular))},
			repo.Entry{Path: f.names[1], Mode: choose(f.names[1] == "", 0, cmp.Or(f.modes[1], repo.Regular))})}
		for _, h := range f.hunks {
			t.added, t.removed = t.added+len(h.lines)-len(h.side(0)), t.removed+len(h.lines)-len(h.side(1))
		}
		t.Score, t.Status = f.score, choose(f.copies, 'C', t.Status)
		names, most = min(50, max(names, len(t.label), len(f.names[0]))), max(most, t.added+t.removed)
		return t
	})
	for _, t := range choose(a.o.Has("stat"), tallies, nil) {
		if name := t.label; len(name) > names {
			name = name[len(name)+3-names:]
			t.label = "..." + name[max(0, strings.IndexByte(name, '/')):]
		}
		bars := min(most, 70-names)
		total, plus := ((t.added+t.removed)*bars+most/2)/max(1, most), (t.added*bars+most/2)/max(1, most)
		a.Stdout.Printf(" %-*s |%s\n", names, t.label, choose(t.binary, "  Bin", fmt.Sprintf("%5d %s%s", t.added+t.removed, strings.Repeat("+", plus), strings.Repeat("-", total-plus))))
	}
	for i, option := range []string{"stat", "numstat"} {
		if d.shapes = choose(i == 0, showTotals, showNumbers); a.o.Has(option) {
			d.showCounts(tallies)
		}
	}
	for _, t := range choose(a.o.Has("summary"), tallies, nil) {
		d.summarise(t.Change)
	}
}
