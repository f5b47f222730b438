package git

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const statusUsage = `git status [OPTION]... [--] [PATH]...
Show what is staged, changed and untracked.

  -s, --short                  one line for each file
      --porcelain[=VERSION]    the same, with paths from the top; or v2
      --long                   the usual format
  -b, --branch                 show the branch in the short formats too
  -z                           end entries with NUL
  -u[MODE], --untracked-files[=MODE]  show no, normal or all untracked files
      --ignored[=MODE]         show ignored files too
      --no-renames             do not look for renames
      --show-stash             say how many stashes there are
  -v, --verbose                show the staged changes too; twice for the others as well
      --renames, --find-renames  look for them, as by default
      --ahead-behind, --no-column  ignored
      --ignore-submodules[=WHEN]  leave out submodules, if WHEN is all
`

// A status is the state of the index and the work tree.
type status struct {
	*git
	painter
	base               repo.ID // the commit that the index is compared with
	staged, unstaged   []repo.Change
	conflicts          []string
	untracked, ignored []string
	unborn             bool // there is no commit to compare with
	listsUntracked     bool
	verbosity          int
	committing         bool // it explains why there is nothing to commit
}

func (g *git) newStatus(spec repo.Pathspec, untracked string, ignored, renames bool) *status {
	return g.statusAgainst(g.Head(), spec, untracked, ignored, renames)
}

func (g *git) statusAgainst(base repo.ID, spec repo.Pathspec, untracked string, ignored, renames bool) *status {
	untracked = cmp.Or(untracked, g.Config.Get("status.showuntrackedfiles"), "normal")
	if !slices.Contains([]string{"no", "normal", "all"}, untracked) {
		fatalf("Invalid untracked files mode '%s'", untracked)
	}
	finish := g.StartUnstaged(spec, untracked != "no")
	s := &status{git: g, painter: g.painter("status"), unborn: base.IsZero(), base: base}
	s.conflicts = g.Select(g.Index().Files.Unmerged(), spec).Conflicts()
	merged := func(changes []repo.Change) []repo.Change {
		changes = slices.DeleteFunc(g.withoutSubmodules(changes), func(c repo.Change) bool { return c.Status == 'U' })
		if renames && g.Config.Bool("status.renames", g.Config.Bool("diff.renames", true)) {
			return g.FindRenames(changes, repo.Renames{})
		}
		return changes
	}
	s.staged = merged(g.Staged(g.TreeOf(base), spec))
	unstaged, tidy := finish()
	s.unstaged = merged(unstaged)
	if s.listsUntracked = untracked != "no"; s.listsUntracked {
		s.untracked, s.ignored = g.Others(repo.Scan{Spec: spec, Folders: untracked == "normal", Ignored: ignored, Tidy: tidy})
	}
	return s
}

func (g *git) status() {
	o := g.o
	s := g.newStatus(g.Pathspec(g.operands()), o.Value("u", choose(o.Has("u"), "all", "")), o.Has("ignored") && o.Value("ignored", "") != "no", o.Last("renames", "no-renames") != "no-renames")
	switch format := cmp.Or(o.Last("s", "porcelain", "long"), choose(g.Config.Bool("status.short", false), "s", "")); {
	case format == "porcelain" && strings.HasSuffix(o.Value("porcelain", ""), "2"):
		s.printDetailed()
	case format == "s" || format == "porcelain" || o.Has("z"):
		s.printShort(format == "s" && !o.Has("z"))
	default:
		s.verbosity = len(o.Values("v"))
		s.printLong()
		if n := len(g.Reflog("refs/stash")); n > 0 && o.Has("show-stash") {
			g.Stdout.Printf("Your stash currently has %d %s\n", n, choose(n == 1, "entry", "entries"))
		}
	}
}

// stagedPaths returns where the index differs from HEAD. The intent to add a file counts.
func (g *git) stagedPaths() (paths []string) {
	for name, row := range repo.Zip(g.FilesOf(g.Head()), g.Index().Files) {
		if (!row[0].Same(row[1]) || row[1].Stage != 0) && !g.Hidden(name) && !g.Withheld(row[0]) {
			paths = append(paths, name)
		}
	}
	return paths
}

// A fileStatus is the two columns of the short formats.
type fileStatus struct {
	code [2]byte
	repo.Change
}

func (s *status) conflictKind(path string) (code, words string) {
	stages := 0
	for _, e := range s.Index().Files.Stages(path) {
		stages |= 1 << (e.Stage - 1)
	}
	return []string{"DD", "AU", "UD", "UA", "DU", "AA", "UU"}[stages-1],
		[]string{"both deleted:", "added by us:", "deleted by them:", "added by them:", "deleted by us:", "both added:", "both modified:"}[stages-1]
}

func (s *status) files(blank byte) (sorted []fileStatus) {
	files := map[string]fileStatus{}
	for column, changes := range [][]repo.Change{s.staged, s.unstaged} {
		for _, c := range changes {
			f, known := files[c.New.Path]
			if !known {
				f = fileStatus{[2]byte{blank, blank}, c}
			}
			f.code[column] = c.Status
			files[c.New.Path] = f
		}
	}
	for _, path := range s.conflicts {
		code, _ := s.conflictKind(path)
		files[path] = fileStatus{[2]byte([]byte(code)), repo.Change{Status: 'U', New: repo.Entry{Path: path}}}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		sorted = append(sorted, files[path])
	}
	return sorted
}

// printShort prints the short format, which for people has colours and relative paths.
func (s *status) printShort(forPeople bool) {
	end := choose(s.uses("z"), "\x00", "\n")
	s.painter = s.painter && painter(forPeople)
	name := func(path string) string {
		if path = choose(forPeople, s.relative(path), path); end == "\n" {
			path = s.quote(path)
		}
		return choose(end == "\n" && path[0] != '"' && strings.Contains(path, " "), `"`+path+`"`, path)
	}
	if branch := s.Branch(); s.uses("b") || forPeople && s.Config.Bool("status.branch", false) {
		t := s.tracking(branch)
		s.Stdout.Print("## ", choose(s.Head().IsZero(), "No commits yet on ", ""), choose(branch == "", s.paint(red, "HEAD (no branch)"), s.paint(green, branch)),
			choose(t.upstream == "", "", "..."+s.paint(red, t.upstream)), choose(t.String() == "", "", " ["+t.painted(s.painter)+"]"), end)
	}
	column := func(color string, code byte) string {
		return choose(code == ' ', " ", s.paint(color, string(rune(code))))
	}
	for _, f := range s.files(' ') {
		switch s.Stdout.Print(choose(f.Status == 'U', s.paint(red, string(f.code[:])), column(green, f.code[0])+column(red, f.code[1])), " "); {
		case f.Score == 0:
			s.Stdout.Print(name(f.New.Path), end)
		case end == "\n":
			s.Stdout.Print(name(f.Old.Path), " -> ", name(f.New.Path), end)
		default:
			s.Stdout.Print(f.New.Path, end, f.Old.Path, end)
		}
	}
	for i, paths := range [][]string{s.untracked, s.ignored} {
		for _, path := range paths {
			s.Stdout.Print(s.paint(red, choose(i == 0, "??", "!!")), " ", name(path), end)
		}
	}
}

func (s *status) printDetailed() {
	out, end := s.Stdout, choose(s.o.Has("z"), "\x00", "\n")
	name := func(path string) string { return choose(end == "\n", s.quote(s.Relative(path)), path) }
	if s.o.Has("b") {
		out.Print("# branch.oid ", choose(s.Head().IsZero(), "(initial)", s.Head().String()), end, "# branch.head ", cmp.Or(s.Branch(), "(detached)"), end)
		if t := s.tracking(s.Branch()); t.upstream != "" {
			out.Print("# branch.upstream ", t.upstream, end, choose(t.gone, "", fmt.Sprintf("# branch.ab +%d -%d%s", t.ahead, t.behind, end)))
		}
	}
	index := s.Index().Files
	head := s.FilesOf(s.base)
	for _, f := range s.files('.') {
		old, staged := head.Get(f.Old.Path), index.Get(f.New.Path)
		if staged.Intent {
			staged = repo.Entry{}
		}
		fields := fmt.Sprintf("%s N... %06o %06o %06o %s %s", f.code, old.Mode, staged.Mode, choose(f.code[0] == 'D' && f.code[1] != 'A', 0, s.OnDisk(index.Get(f.New.Path)).Mode), old.ID, staged.ID)
		if f.Score > 0 {
			out.Printf("2 %s R%d %s%s%s%s", fields, f.Score, name(f.New.Path), choose(end == "\n", "\t", end), name(f.Old.Path), end)
		} else if f.Status != 'U' {
			out.Print("1 ", fields, " ", name(f.New.Path), end)
		}
	}
	for _, path := range s.conflicts {
		code, _ := s.conflictKind(path)
		a, b, c := index.Stage(path, 1), index.Stage(path, 2), index.Stage(path, 3)
		out.Printf("u %s N... %06o %06o %06o %06o %s %s %s %s%s", code, a.Mode, b.Mode, c.Mode, s.OnDisk(index.Get(path)).Mode, a.ID, b.ID, c.ID, name(path), end)
	}
	for i, paths := range [][]string{s.untracked, s.ignored} {
		for _, path := range paths {
			out.Print(choose(i == 0, "? ", "! "), name(path), end)
		}
	}
}

func (g *git) advise(hints ...string) {
	for _, hint := range hints {
		if hint != "" && g.Config.Bool("advice.statushints", true) {
			g.Stdout.Println("  (", hint, ")")
		}
	}
}

// detachment says where a detached HEAD is, or was when it was detached.
func (g *git) detachment() string {
	for _, move := range g.Reflog("HEAD") {
		if _, name, ok := strings.Cut(move.Why, " to "); ok && strings.HasPrefix(move.Why, "checkout: moving from ") {
			full := g.FullName(name)
			if id, _ := g.Peel(g.Ref(full), "commit"); id != move.New || name == "HEAD" {
				full = g.Short(move.New)
			}
			return "HEAD detached " + choose(move.New == g.Head(), "at ", "from ") + strings.TrimPrefix(strings.TrimPrefix(full, "refs/tags/"), "refs/remotes/")
		}
	}
	return ""
}

func (s *status) section(title, color string, hints []string, lines []string) {
	if len(lines) > 0 {
		s.Stdout.Println(title, ":")
		s.advise(hints...)
		s.Stdout.Println("\t", strings.Join(mapSlice(lines, func(line string) string { return s.paint(color, line) }), "\n\t"), "\n")
	}
}

func (s *status) relative(path string) string {
	return choose(s.Config.Bool("status.relativepaths", true), s.Relative(path), path)
}

func (s *status) name(path string) string { return s.quote(s.relative(path)) }

// printPatches prints what -v asks for.
func (s *status) printPatches() {
	d := s.newDiffer(showPatch)
	if s.verbosity > 1 && len(s.staged) > 0 {
		d.OldPrefix, d.NewPrefix = "c/", "i/"
		s.Stdout.Println("Changes to be committed:")
	}
	if d.show(s.staged); s.verbosity > 1 && len(s.unstaged) > 0 {
		d.OldPrefix, d.NewPrefix = "i/", "w/"
		s.Stdout.Println(strings.Repeat("-", 50), "\nChanges not staged for commit:")
		d.show(s.unstaged)
	}
}

func (s *status) changeLines(changes []repo.Change) (lines []string) {
	for _, c := range changes {
		label := []string{"new file:", "deleted:", "modified:", "typechange:", "renamed:", "copied:"}[strings.IndexByte("ADMTRC", c.Status)]
		moved := c.Status == 'M' && c.New.Mode == repo.Gitlink && s.Index().Files.Get(c.New.Path).ID != c.New.ID
		lines = append(lines, fmt.Sprintf("%-12s%s%s%s", label, choose(c.Score > 0, s.name(c.Old.Path)+" -> ", ""), s.name(c.New.Path), choose(moved, " (new commits)", "")))
	}
	return lines
}

func (s *status) printLong() {
	unborn := s.unborn
	switch branch := s.Branch(); {
	case branch != "":
		s.Stdout.Println("On branch ", branch)
	case s.Has(rebaseDir):
		s.Stdout.Println(s.paint(red, "interactive rebase in progress; onto "), s.Short(s.stateID(rebaseDir+"onto")))
	default:
		text := cmp.Or(s.detachment(), "Not currently on any branch.")
		name := choose(s.detachment() == "", "", text[strings.LastIndexByte(text, ' ')+1:])
		s.Stdout.Println(s.paint(red, strings.TrimSuffix(text, name)), name)
	}
	if !unborn && s.printTracking() {
		s.Stdout.Println()
	}
	s.printOperation()
	if s.printBisection(); unborn {
		s.Stdout.Println("\n", choose(s.committing, "Initial commit", "No commits yet"), "\n")
	}
	unstage := choose(unborn, `use "git rm --cached <file>..." to unstage`, `use "git restore --staged <file>..." to unstage`)
	if s.committing && s.uses("amend") && !unborn {
		unstage = `use "git restore --source=HEAD^1 --staged <file>..." to unstage`
	} else if s.Has("MERGE_HEAD") || s.Has("CHERRY_PICK_HEAD") {
		unstage = ""
	}
	s.section("Changes to be committed", green, []string{unstage}, s.changeLines(s.staged))
	s.printConflicts(unstage)
	deletions := slices.ContainsFunc(s.unstaged, func(c repo.Change) bool { return c.Status == 'D' })
	s.section("Changes not staged for commit", red, []string{`use "git add` + choose(deletions, "/rm", "") + ` <file>..." to update what will be committed`,
		`use "git restore <file>..." to discard changes in working directory`}, s.changeLines(s.unstaged))
	s.section("Untracked files", red, []string{`use "git add <file>..." to include in what will be committed`}, mapSlice(s.untracked, s.name))
	s.section("Ignored files", red, []string{`use "git add -f <file>..." to include in what will be committed`}, mapSlice(s.ignored, s.name))
	if s.verbosity > 0 {
		s.printPatches()
	}
	hint := func(text string) string { return choose(s.Config.Bool("advice.statushints", true), " ("+text+")", "") }
	switch {
	case len(s.staged) > 0 || s.Has("MERGE_HEAD") && s.conflicts == nil:
		s.Stdout.Print(choose(s.listsUntracked, "", "Untracked files not listed"+hint("use -u option to show untracked files")+"\n"))
	case s.committing && s.uses("amend"):
		s.Stdout.Println("No changes")
	case len(s.unstaged)+len(s.conflicts) > 0:
		s.Stdout.Println("no changes added to commit", hint(`use "git add" and/or "git commit -a"`))
	case len(s.untracked) > 0:
		s.Stdout.Println("nothing added to commit but untracked files present", hint(`use "git add" to track`))
	case unborn:
		s.Stdout.Println("nothing to commit", hint(`create/copy files and use "git add" to track`))
	default:
		s.Stdout.Println("nothing to commit", choose(s.listsUntracked, ", working tree clean", hint("use -u to show untracked files")))
	}
}

func (s *status) printConflicts(unstage string) {
	codes := ""
	lines := mapSlice(s.conflicts, func(path string) string {
		code, words := s.conflictKind(path)
		codes += code + " "
		return fmt.Sprintf("%-17s%s", words, s.name(path))
	})
	hint := `use "git add/rm <file>..." as appropriate to mark resolution`
	if !strings.Contains(codes, "D") {
		hint = `use "git add <file>..." to mark resolution`
	} else if strings.Trim(codes, "D ") == "" {
		hint = `use "git rm <file>..." to mark resolution`
	}
	s.section("Unmerged paths", red, []string{unstage, hint}, lines)
}
