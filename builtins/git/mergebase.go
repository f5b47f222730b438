package git

import "github.com/vsh/vsh/internal/git/repo"

const mergeBaseUsage = `git merge-base [OPTION]... COMMIT COMMIT...
Print the best common ancestor.

  -a, --all          all of them
      --is-ancestor  succeed only if the first commit leads to the second
Unsupported: --fork-point --octopus --independent
`

func (g *git) mergeBase() {
	ids := mapSlice(g.need(2, 1<<30), func(name string) repo.ID { return g.resolve(name, "commit", "Not a valid object name %s") })
	if g.o.Has("is-ancestor") {
		exit(choose(g.IsAncestor(ids[0], ids[1]), 0, 1))
	}
	bases := g.MergeBases(ids[0], ids[1:]...)
	if len(bases) == 0 {
		exit(1)
	}
	for _, id := range choose(g.o.Has("a"), bases, bases[:1]) {
		g.Stdout.Println(id.String())
	}
}
