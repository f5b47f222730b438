package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/width"
)

const fetchOptions = `
      --all        from every remote
  -p, --prune      delete the remote branches that are gone
  -t, --tags       get all tags
      --no-tags    get none
  -f, --force      move references even if that loses commits
      --depth=N    keep only the last N commits of each history
      --unshallow  get all that a shallow repository lacks
  -q, --quiet      print nothing
Unsupported: --deepen --shallow-since --dry-run --recurse-submodules
`

const fetchUsage = `git fetch [OPTION]... [REPOSITORY [REFSPEC]...]
Get the commits of another repository.
` + fetchOptions

const pullUsage = `git pull [OPTION]... [REPOSITORY [BRANCH]]
Fetch from another repository, and then merge or rebase.

  -r, --rebase     rebase
      --no-rebase  merge
      --ff-only    as for merge
      --no-ff      the same
      --ff         the same
      --squash     the same
      --no-commit  the same
      --no-edit    the same
      --autostash  the same
      --allow-unrelated-histories  the same
  -X, --strategy-option=HOW  the same` + fetchOptions

// A fetched is a reference of a peer, and where it goes.
type fetched struct {
	refspec
	id      repo.ID
	toMerge bool
	extra   bool // it only keeps a remote branch up to date, so FETCH_HEAD does not list it
}

func (g *git) fetch() {
	names := []string{g.o.Arg(0, g.usualRemote())}
	if g.o.Has("all") || len(g.operands())+len(g.remotes()) == 0 {
		names = g.remotes()
	}
	for _, name := range names {
		if len(names) > 1 {
			g.sayf("Fetching %s", name)
		}
		g.fetchFrom(name)
	}
}

func (g *git) fetchFrom(name string) {
	p := g.connect(name, false)
	defer p.close()
	refs := g.wantedRefs(p)
	for _, f := range refs {
		if branch, ok := strings.CutPrefix(f.to, "refs/heads/"); ok && g.checkedOutAt(branch) != "" {
			fatalf("refusing to fetch into branch '%s' checked out at '%s'", f.to, g.checkedOutAt(branch))
		}
	}
	g.obtain(p, mapSlice(refs, func(f fetched) repo.ID { return f.id }), g.depth())
	tags := g.wantedTags(p, slices.ContainsFunc(refs, func(f fetched) bool { return f.to != "" && !f.extra }))
	g.obtain(p, idsOf(tags), 0)
	for _, tag := range tags {
		refs = append(refs, fetched{refspec: refspec{from: tag.Name, to: tag.Name}, id: tag.ID})
	}
	url, widest := strings.TrimSuffix(strings.TrimRight(p.url, "/"), ".git"), 10
	for _, f := range refs {
		if f.to != "" && g.Ref(f.to) != f.id {
			widest = max(widest, width.String(repo.ShortName(f.from)))
		}
	}
	heading := "From " + url + "\n"
	report := func(flag, summary, from, to, note string) {
		g.tellf("%s %s %-17s %-*s -> %s%s", heading, flag, summary, widest, repo.ShortName(from), repo.ShortName(to), choose(note == "", "", "  ("+note+")"))
		heading = ""
	}
	if g.o.Has("p") || g.Config.Bool("remote."+p.name+".prune", g.Config.Bool("fetch.prune", false)) {
		g.pruneTrackers(p, func(name string) { report("-", "[deleted]", "(none)", name, "") })
	}
	var heads [2]string // what is to be merged comes first
	for _, f := range refs {
		kind := choose(strings.HasPrefix(f.from, "refs/tags/"), "tag", "branch")
		if !f.extra {
			heads[choose(f.toMerge, 0, 1)] += f.id.String() + choose(f.toMerge, "\t\t", "\tnot-for-merge\t") + choose(f.from == "HEAD", "", kind+" '"+repo.ShortName(f.from)+"' of ") + url + "\n"
		}
		if f.to == "" {
			report("*", kind, f.from, "FETCH_HEAD", "")
		} else if old := g.Ref(f.to); old != f.id {
			flag, summary, note := g.moveSummary(f.to, old, f.id, f.force || g.o.Has("f"))
			if report(flag, summary, f.from, f.to, note); flag == "!" {
				g.Status = 1
			} else {
				g.SetRef(f.to, f.id, g.action(strings.Join(g.Args, " ")[len("git "):])+": "+map[string]string{"*": "storing head", " ": "fast-forward", "+": "forced-update"}[flag])
			}
		}
	}
	g.Write("FETCH_HEAD", heads[0]+heads[1])
}

// wantedTags returns all of a peer's if they are asked for, or with follows set the new ones that lead to what is here.
func (g *git) wantedTags(p peer, follows bool) []repo.Ref {
	choice := g.o.Last("t", "no-tags")
	if choice == "" {
		choice = map[string]string{"--tags": "t", "--no-tags": "no-tags"}[g.Config.Get("remote."+p.name+".tagopt")]
	}
	return slices.DeleteFunc(p.under("refs/tags/"), func(tag repo.Ref) bool {
		isFollowed := choice == "" && follows && g.Ref(tag.Name).IsZero() && g.HasObject(p.peel(tag.ID))
		return choice != "t" && !isFollowed
	})
}

// wantedRefs returns what the operands ask of a peer, or else what the settings do.
func (g *git) wantedRefs(p peer) (refs []fetched) {
	args := g.operands()
	specs := mapSlice(args[min(1, len(args)):], parseRefspec)
	given := specs != nil || p.name == ""
	if !given {
		specs = g.fetchSpecs(p.name)
	} else if specs == nil {
		specs = []refspec{{from: "HEAD"}}
	}
	var extras []fetched
	for _, s := range specs {
		if id, ok := repo.ParseID(s.from); ok {
			refs = append(refs, fetched{s, id, given, false})
			continue
		}
		if strings.HasPrefix(s.from, "^") {
			g.Unsupported("a negative refspec")
		}
		if !strings.Contains(s.from, "*") {
			full := p.fullName(s.from)
			if full == "" {
				fatalf("couldn't find remote ref %s", s.from)
			} else if s.from = full; s.to != "" && !strings.HasPrefix(s.to, "refs/") {
				s.to = "refs/heads/" + s.to
			}
		}
		for _, ref := range append(slices.Clip(p.refs), repo.Ref{Name: "HEAD", ID: p.head}) {
			if to, ok := s.apply(ref.Name); ok {
				tracker := g.trackerOf(p.name, ref.Name)
				refs = append(refs, fetched{refspec{ref.Name, to, s.force}, ref.ID, given || tracker == g.Upstream(g.Branch()), false})
				if given && tracker != "" && tracker != to {
					extras = append(extras, fetched{refspec{ref.Name, tracker, true}, ref.ID, false, true})
				}
			}
		}
	}
	slices.SortStableFunc(refs, func(a, b fetched) int { return choose(a.toMerge, 0, 1) - choose(b.toMerge, 0, 1) })
	return append(refs, extras...)
}

func (g *git) pruneTrackers(p peer, report func(name string)) {
	for _, s := range g.fetchSpecs(p.name) {
		for _, ref := range g.Refs("refs/") {
			target, _ := g.Follow(ref.Name)
			if source, ok := (refspec{from: s.to, to: s.from}).apply(ref.Name); ok && target == ref.Name && p.ref(source).IsZero() {
				g.DeleteRef(ref.Name)
				report(ref.Name)
			}
		}
	}
}

func (g *git) pull() {
	o, head := g.o, g.Head()
	g.refuseConflicts("Pulling")
	setenv(g.Proc, "GIT_REFLOG_ACTION", g.action(strings.Join(g.Args, " ")[len("git "):]))
	upstream := choose(len(g.need(0, 2)) == 2, g.trackerOf(o.Arg(0, ""), "refs/heads/"+o.Arg(1, "")), g.Upstream(g.Branch()))
	forked := g.Ref(upstream)
	g.Remove("FETCH_HEAD")
	if g.fetch(); g.Status != 0 {
		return
	} else if first, _, _ := strings.Cut(g.Read("FETCH_HEAD"), "\n"); !strings.Contains(first, "\t\t") {
		g.failf(1, "There is no tracking information for the current branch.\nPlease specify which branch you want to merge with.")
	}
	theirs := g.resolve("FETCH_HEAD", "commit", "%s is not a commit")
	rebases := g.toggled("r", "no-rebase", g.Config.Bool("branch."+g.Branch()+".rebase", g.Config.Bool("pull.rebase", false)))
	mode := cmp.Or(o.Last("ff", "no-ff", "ff-only"), choose(o.Has("r"), "", map[string]string{"true": "ff", "false": "no-ff", "only": "ff-only"}[g.Config.Get("pull.ff")]))
	advances := head.IsZero() || g.IsAncestor(head, theirs)
	if _, decided := g.Config.Lookup("pull.rebase"); !advances && !g.IsAncestor(theirs, head) && !decided && !rebases && mode == "" && !o.Has("no-rebase") {
		g.hint("diverging", "You have divergent branches and need to specify how to reconcile them.\nPass --rebase, --no-rebase or --ff-only, or set pull.rebase.")
		fatalf("Need to specify how to reconcile divergent branches.")
	}
	args := mapSlice(o.Values("X"), func(how string) string { return "-X" + how })
	pass := func(names ...string) {
		for _, name := range names {
			if o.Has(name) {
				args = append(args, choose(len(name) == 1, "-", "--")+name)
			}
		}
	}
	if pass("q", "autostash"); rebases && !advances && mode != "ff-only" {
		g.call("rebase", append(args, "--onto", theirs.String(), choose(!forked.IsZero() && g.IsAncestor(forked, head) && !g.IsAncestor(forked, theirs), forked, theirs).String())...)
		return
	}
	pass("squash", "no-commit", "allow-unrelated-histories")
	g.call("merge", append(args, "--"+cmp.Or(mode, "ff"), "FETCH_HEAD")...)
}
