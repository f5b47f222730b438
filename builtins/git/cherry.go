package git

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

// patchID returns what is the same for commits that make the same changes in other places.
func (g *git) patchID(c *repo.Commit) (id repo.ID) {
	var text strings.Builder
	g.Scope(func() {
		for _, change := range g.CompareTrees(g.TreeOf(c.Parent()), c.Tree, nil) {
			a, b, hunks := diff.Format{Context: 3}.Hunks(g.Meter, g.Content(change.Old), g.Content(change.New))
			fmt.Fprint(&text, change.New.Path, change.Old.Mode, change.New.Mode)
			for _, h := range hunks {
				for sign, line := range h.Unified(a, b, true) {
					text.WriteString(string(rune(sign)) + diff.IgnoreAll.Key()(line))
				}
			}
		}
		for _, change := range g.HiddenChanges(g.TreeOf(c.Parent()), c.Tree) { // or a rebase would drop them
			fmt.Fprint(&text, change.New.Path, change.Old.ID, change.New.ID, change.New.Mode)
		}
	})
	return repo.Hash("", text.String())
}

const cherryUsage = `git cherry [OPTION]... [UPSTREAM [HEAD [LIMIT]]]
List the commits that UPSTREAM lacks: with - if it has their changes, and otherwise with +.

  -v, --verbose     with their subjects
      --abbrev[=N]  shorten ids
`

func (g *git) cherry() {
	g.need(0, 3)
	commit := func(i int, fallback string) repo.ID {
		return g.resolve(g.o.Arg(i, fallback), "commit", "unknown commit %s")
	}
	upstream, head := commit(0, "@{upstream}"), commit(1, "HEAD")
	applied, w := g.patchIDs(g.Range(head, upstream)), g.NewWalk()
	w.Exclude(upstream)
	w.Exclude(commit(2, upstream.String()))
	w.Include(head, "")
	for _, n := range slices.Backward(slices.Collect(w.Commits())) {
		if len(n.Parents) < 2 {
			g.Stdout.Println(choose(applied[g.patchID(n.Commit)], "- ", "+ "), g.Abbrev(n.ID, g.abbrevOr(40)), choose(g.o.Has("v"), " "+n.Subject(), ""))
		}
	}
}

// patchIDs returns the patch ids of the commits that are not merges.
func (g *git) patchIDs(commits []*repo.Node) map[repo.ID]bool {
	ids := map[repo.ID]bool{}
	for _, n := range commits {
		if len(n.Parents) < 2 {
			ids[g.patchID(n.Commit)] = true
		}
	}
	return ids
}

// markEquals marks the commits whose changes a commit on the other side makes too.
func (g *git) markEquals(list []*repo.Node) {
	if !slices.ContainsFunc(list, func(n *repo.Node) bool { return n.Left != list[0].Left }) {
		return
	}
	alike := map[repo.ID][]*repo.Node{}
	for _, n := range list {
		if len(n.Parents) < 2 {
			id := g.patchID(n.Commit)
			alike[id] = append(alike[id], n)
		}
	}
	for _, group := range alike {
		if slices.ContainsFunc(group, func(n *repo.Node) bool { return n.Left != group[0].Left }) {
			for _, n := range group {
				n.Mark = "="
			}
		}
	}
}
