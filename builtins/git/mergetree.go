package git

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

const mergeTreeUsage = `git merge-tree [OPTION]... COMMIT COMMIT
Merge without touching the index or the work tree, and print the tree and any conflicts.

      --write-tree   as by default
      --name-only    list only the names of the files in conflict
      --messages     say what was done even if there is no conflict
      --no-messages  never do
      --allow-unrelated-histories  merge even without a common ancestor
Unsupported: -z --trivial-merge --stdin
`

func (g *git) mergeTree() {
	if len(g.operands()) == 3 {
		g.Unsupported("the form with three trees")
	}
	names := g.need(2, 2)
	ids := mapSlice(names, func(name string) repo.ID { return g.resolve(name, "commit", "%s - not something we can merge") })
	if len(g.MergeBases(ids[0], ids[1])) == 0 && !g.o.Has("allow-unrelated-histories") {
		fatalf("refusing to merge unrelated histories")
	}
	m := g.MergeCommits(ids[0], ids[1], diff.MergeOptions{Ours: names[0], Theirs: names[1]})
	g.Stdout.Println(g.StoreTree(m.Result).String())
	for _, line := range slices.Compact(mapSlice(m.Stages, func(e repo.Entry) string {
		return choose(g.o.Has("name-only"), "", stageFields(e, e.ID.String())) + g.quote(e.Path)
	})) {
		g.Stdout.Println(line)
	}
	if g.toggled("messages", "no-messages", m.Stages != nil) {
		g.Stdout.Println(strings.Join(append([]string{""}, m.Notes...), "\n"))
	}
	g.Status = choose(m.Stages == nil, 0, 1)
}
