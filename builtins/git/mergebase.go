package git

import (
	"slices"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/proc"
)

const mergeBaseUsage = `git merge-base [OPTION]... COMMIT COMMIT...
Print the best common ancestor.

  -a, --all          all of them
      --is-ancestor  succeed only if the first commit leads to the second
      --octopus      of all the commits at once
      --independent  print those that no other leads to
      --fork-point   print where the second, or HEAD, left any commit in the first one's log
`

func (g *git) mergeBase() {
	if mode := g.o.Last("fork-point", "octopus", "independent"); mode != "" && g.o.Has("is-ancestor") {
		g.failf(exitUsage, "error: option `%s' is incompatible with --is-ancestor", mode)
	}
	ids := mapSlice(g.need(choose(g.o.Has("fork-point", "octopus", "independent"), 1, 2), proc.Any), func(name string) repo.ID { return g.resolve(name, "commit", "Not a valid object name %s") })
	if g.o.Has("is-ancestor") {
		exit(choose(g.IsAncestor(ids[0], ids[1]), 0, 1))
	}
	var bases []repo.ID
	switch g.o.Last("fork-point", "octopus", "independent") {
	case "fork-point":
		tips := append(mapSlice(g.Reflog(g.RefOf(g.o.Args[0])), func(m repo.Move) repo.ID { return m.New }), ids[0])
		bases = slices.DeleteFunc(g.MergeBases(append(ids, g.Head())[1], tips...), func(id repo.ID) bool { return !slices.Contains(tips, id) })
	case "octopus":
		bases = ids[:1]
		for _, id := range ids[1:] {
			bases = g.MergeBases(id, bases...)
		}
	case "independent":
		bases = g.Independent(ids)
	default:
		bases = g.MergeBases(ids[0], ids[1:]...)
	}
	if len(bases) == 0 {
		exit(1)
	}
	for _, id := range choose(g.o.Has("a", "independent"), bases, bases[:1]) {
		g.Stdout.Println(id.String())
	}
}
