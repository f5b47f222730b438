package git

import (
	"maps"
	"slices"
	"strings"
)

const shortlogUsage = `git shortlog [OPTION]... [REVISION]... [--] [PATH]...
List commits by author.

  -s, --summary    print only how many each has
  -n, --numbered   sort by that
  -e, --email      show their addresses
  -c               go by committer
      --format=TEMPLATE  describe each commit so` + walkOptions + "\n"

func (g *git) shortlog() {
	o, byCount := g.o, g.takeNumbered()
	revisions, paths := g.splitRevisions()
	p, subjects := pretty{git: g}, map[string][]string{}
	for n := range g.newHistory(revisions, paths).commits(true) {
		who := g.mapped(choose(o.Has("c"), n.Committer, n.Author))
		name := choose(o.Has("e"), who.Who(), who.Name)
		subjects[name] = append(subjects[name], p.expand(o.Value("format", "%s"), entry{Node: n}))
	}
	names := slices.Sorted(maps.Keys(subjects))
	if byCount {
		slices.SortStableFunc(names, func(a, b string) int { return len(subjects[b]) - len(subjects[a]) })
	}
	for _, name := range names {
		if slices.Reverse(subjects[name]); o.Has("s") {
			g.Stdout.Printf("%6d\t%s\n", len(subjects[name]), name)
		} else {
			g.Stdout.Printf("%s (%d):\n      %s\n\n", name, len(subjects[name]), strings.Join(subjects[name], "\n      "))
		}
	}
}
