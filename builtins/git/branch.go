package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/width"
)

const branchUsage = `git branch [OPTION]... [NAME [START]]
List, make, rename and delete branches.

  -l, --list             list those that match the patterns
  -a, --all              remote branches too
  -r, --remotes          only those
  -v, --verbose          with their commits; twice for their upstreams too
      --abbrev[=N]       show at least N digits of ids
      --no-abbrev        show whole ids
      --show-current     print the current branch
  -d, --delete           delete branches that are merged
  -D                     delete them even so
  -m, --move             rename a branch
  -M                     even over another
  -c, --copy             copy one
  -C                     even over another
  -f, --force            move a branch that exists
  -t, --track            make START the upstream
      --no-track         do not
  -u, --set-upstream-to=BRANCH  set the upstream
      --unset-upstream   remove it
  -q, --quiet            print nothing` + refOptions

func (g *git) branch() {
	o := g.o
	switch args := g.operands(); {
	case o.Has("show-current"):
		g.Stdout.Print(choose(g.Branch() == "", "", g.Branch()+"\n"))
	case o.Has("d", "D", "m", "M", "c", "C") && len(args) == 0:
		fatalf("branch name required")
	case o.Has("d", "D"):
		for _, name := range args {
			g.deleteBranch(g.branchName(name))
		}
	case o.Has("m", "M", "c", "C"):
		args = append([]string{g.Branch()}, g.need(1, 2)...)
		g.renameBranch(args[len(args)-2], args[len(args)-1], o.Has("c", "C"))
	case o.Has("unset-upstream"):
		g.Set("branch." + o.Arg(0, g.Branch()) + ".remote")
		g.Set("branch." + o.Arg(0, g.Branch()) + ".merge")
	case o.Has("u"):
		if !g.track(o.Arg(0, g.Branch()), o.Value("u", ""), true) {
			fatalf("the requested upstream branch '%s' does not exist", o.Value("u", ""))
		}
	case len(args) == 0 || o.Has("l", "a", "r", "contains", "no-contains", "merged", "no-merged", "points-at"):
		g.listBranches()
	default:
		name, start := g.need(1, 2)[0], o.Arg(1, cmp.Or(g.Branch(), "HEAD"))
		if g.checkNewBranch(name, o.Has("f")); g.checkedOutAt(name) != "" && !g.Head().IsZero() {
			fatalf("cannot force update the branch '%s' checked out at '%s'", name, g.checkedOutAt(name))
		}
		g.makeBranch(name, start, g.resolve(start, "commit", "not a valid object name: '%s'"))
		g.trackStart(name, start)
	}
}

func (g *git) checkNewBranch(name string, force bool) {
	if !repo.IsRefName("refs/heads/"+name) || name == "HEAD" || name[0] == '-' {
		fatalf("'%s' is not a valid branch name", name)
	} else if !force && !g.Ref("refs/heads/"+name).IsZero() {
		fatalf("a branch named '%s' already exists", name)
	}
}

func (g *git) makeBranch(name, start string, id repo.ID) {
	g.SetRef("refs/heads/"+name, id, "branch: "+choose(g.Ref("refs/heads/"+name).IsZero(), "Created from ", "Reset to ")+start)
}

func (g *git) trackStart(name, start string) {
	switch automatic := g.Config.Get("branch.autosetupmerge"); {
	case g.o.Has("no-track"):
	case g.o.Has("t") || automatic == "always":
		g.track(name, start, true)
	case automatic == "inherit":
		g.refuseSetting("branch.autoSetupMerge")
	case automatic == "simple" && !strings.HasSuffix(start, "/"+name):
	case g.Config.Bool("branch.autosetupmerge", true):
		g.track(name, start, false)
	}
}

// track makes a remote branch the upstream of a branch, or with local set any branch.
func (g *git) track(branch, upstream string, local bool) bool {
	full, remote := g.RefOf(upstream), "."
	merge := full
	if rest, ok := strings.CutPrefix(full, "refs/remotes/"); ok {
		remote, rest, _ = strings.Cut(rest, "/")
		merge = "refs/heads/" + rest
	}
	if !slices.Contains(g.remotes(), remote) && !(local && strings.HasPrefix(full, "refs/heads/")) {
		return false
	}
	g.Set("branch."+branch+".remote", remote)
	g.Set("branch."+branch+".merge", merge)
	how := ""
	if when := g.Config.Get("branch.autosetuprebase"); when == "always" || when == choose(remote == ".", "local", "remote") {
		g.Set("branch."+branch+".rebase", "true")
		how = " by rebasing"
	}
	g.sayf("branch '%s' set up to track '%s'%s.", branch, repo.ShortName(full), how)
	return true
}

func (g *git) deleteBranch(name string) {
	remote := choose(g.o.Has("r"), "remote-tracking ", "")
	full := choose(remote == "", "refs/heads/", "refs/remotes/") + name
	id, into := g.Ref(full), cmp.Or(g.Ref(g.Upstream(name)), g.Head())
	switch {
	case g.checkedOutAt(name) != "" && remote == "":
		g.notef("error: Cannot delete branch '%s' checked out at '%s'", name, g.checkedOutAt(name))
	case id.IsZero():
		g.notef("error: %sbranch '%s' not found.", remote, name)
	case !g.o.Has("D", "f", "r") && (into.IsZero() || !g.IsAncestor(id, into)):
		g.notef("error: The branch '%s' is not fully merged.\nIf you are sure you want to delete it, run 'git branch -D %[1]s'.", name)
	default:
		g.DeleteRef(full)
		g.RenameSection(g.Path("config"), "branch."+name, "")
		g.sayf("Deleted %sbranch %s (was %s).", remote, name, g.Short(id))
		return
	}
	g.Status = 1
}

func (g *git) renameBranch(from, to string, copies bool) {
	old, fresh := "refs/heads/"+from, "refs/heads/"+to
	id, current := g.Ref(old), from == g.Branch()
	if from == "" {
		fatalf("cannot rename the current branch while not on any.")
	} else if id.IsZero() && !current {
		fatalf("No branch named '%s'.", from)
	}
	if g.checkNewBranch(to, g.o.Has("M", "C", "f") || from == to); to == g.Branch() && !current {
		fatalf("cannot force update the branch '%s' checked out at '%s'", to, g.Root)
	}
	who, _ := g.Identity("committer")
	log, move := g.Read("logs/"+old), repo.Move{Old: id, New: id, Who: who, Why: "Branch: " + choose(copies, "copied ", "renamed ") + old + " to " + fresh}
	if !copies {
		g.DeleteRef(old)
		g.RenameSection(g.Path("config"), "branch."+from, "branch."+to)
	}
	if !id.IsZero() {
		g.Write(fresh, id.String()+"\n")
		g.Write("logs/"+fresh, log+move.String())
	}
	for _, tree := range choose(copies, nil, g.workTrees()) {
		if tree.branch == from && tree.dir != g.Dir {
			g.Replace(tree.dir+"/HEAD", "ref: "+fresh+"\n")
		}
	}
	if current && !copies {
		if g.SetHead(to, id, ""); !id.IsZero() {
			g.Write("logs/HEAD", g.Read("logs/HEAD")+repo.Move{Old: id, Who: who, Why: move.Why}.String()+repo.Move{New: id, Who: who, Why: move.Why}.String())
		}
	}
}

func (g *git) listBranches() {
	o, refs := g.o, []repo.Ref(nil)
	if !o.Has("r") {
		refs = g.Refs("refs/heads/")
	}
	if o.Has("r", "a") {
		refs = append(refs, g.Refs("refs/remotes/")...)
	}
	if g.Branch() == "" && !o.Has("r") {
		refs = slices.Insert(refs, 0, repo.Ref{Name: "HEAD", ID: g.Head()})
	}
	refs = g.selectRefs(refs, "branch", func(patterns []string, name string) bool { return g.matchesAny(patterns, repo.ShortName(name)) })
	if o.Has("format") {
		g.printRefs(refs, "")
		return
	}
	widest := 0
	labels := mapSlice(refs, func(ref repo.Ref) string {
		label := choose(o.Has("a") && strings.HasPrefix(ref.Name, "refs/remotes/"), "remotes/", "") + repo.ShortName(ref.Name)
		if ref.Name == "HEAD" {
			label = "(" + choose(g.Has(rebaseDir), "no branch, rebasing "+g.rebasedBranch(), choose(g.Has("BISECT_START"), "no branch, bisect started on "+strings.TrimSpace(g.Read("BISECT_START")), cmp.Or(g.detachment(), "no branch"))) + ")"
		}
		widest = max(widest, width.String(label))
		return label
	})
	head, _ := g.Follow("HEAD")
	p := g.painter("branch")
	for i, ref := range refs {
		name, mark, color := strings.TrimPrefix(ref.Name, "refs/heads/"), "  ", ""
		elsewhere := choose(ref.Name == head, "", g.checkedOutAt(name))
		switch {
		case ref.Name == head:
			mark, color = "* ", green
		case elsewhere != "":
			mark, color = "+ ", cyan
		case strings.HasPrefix(ref.Name, "refs/remotes/"):
			color = red
		}
		g.Stdout.Print(mark, p.paint(color, labels[i]+strings.Repeat(" ", choose(o.Has("v"), widest-width.String(labels[i]), 0))))
		if target, _ := g.Follow(ref.Name); target != ref.Name {
			g.Stdout.Print(" -> ", repo.ShortName(target))
		} else if o.Has("v") {
			t, detailed := g.tracking(name), len(o.Values("v")) > 1
			note := choose(detailed && t.upstream != "", strings.TrimSuffix(p.paint(blue, t.upstream)+": "+t.String(), ": "), t.String())
			g.Stdout.Print(" ", g.Abbrev(ref.ID, o.Int("abbrev", choose(o.Has("no-abbrev"), 40, 0), 0, "number")), choose(detailed && elsewhere != "", " ("+p.paint(cyan, elsewhere)+")", ""),
				choose(note == "", " ", " ["+note+"] "), g.Commit(ref.ID).Subject())
		}
		g.Stdout.Println()
	}
}
