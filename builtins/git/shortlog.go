package git

import (
	"maps"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const shortlogUsage = `git shortlog [OPTION]... [REVISION]... [--] [PATH]...
List commits by author. With no revision, and no terminal, it reads a log from standard input.

  -s, --summary    print only how many each has
  -n, --numbered   sort by that
  -e, --email      show their addresses
  -c               go by committer
      --format=TEMPLATE  describe each commit so` + walkOptions + "\n"

func (g *git) shortlog() {
	o, byCount := g.o, g.takeNumbered()
	revisions, paths := g.splitRevisions()
	p, subjects := pretty{git: g}, map[string][]string{}
	add := func(who repo.Signature, subject string) {
		who = g.mapped(who)
		name := choose(o.Has("e"), who.Who(), who.Name)
		g.Meter.Reserve(len(subject) + 32)
		subjects[name] = append(subjects[name], subject)
	}
	if len(revisions) == 0 && !g.namesStarts() && g.Stdin.Terminal() == nil {
		g.readLog(choose(o.Has("c"), "Commit: ", "Author: "), add)
	} else {
		for n := range g.newHistory(revisions, paths).commits(true) {
			add(choose(o.Has("c"), n.Committer, n.Author), p.expand(o.Value("format", "%s"), entry{Node: n}))
		}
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

// readLog finds each line of git log's output that starts with a label, and the subject that follows it.
func (g *git) readLog(label string, add func(who repo.Signature, subject string)) {
	who := ""
	for line := range g.MustInput("-").Lines('\n') {
		if rest, ok := strings.CutPrefix(string(line), label); ok {
			who = rest
		} else if who != "" && strings.HasPrefix(string(line), "    ") {
			add(repo.ParseSignature(who), strings.TrimSpace(string(line)))
			who = ""
		}
	}
}
