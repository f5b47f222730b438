package git

import "github.com/vsh/vsh/internal/git/repo"

const revListUsage = `git rev-list [OPTION]... REVISION... [--] [PATH]...
List the ids of commits.

      --count                  print only how many there are
      --abbrev[=N]             show at least N digits of ids
      --no-commit-header       print no id above a template` + formatOptions + walkOptions + "\n"

func (g *git) revList() {
	o := g.o
	revisions, paths := g.splitRevisions()
	if len(revisions) == 0 && !o.Has("all", "branches", "tags", "remotes") {
		g.Usagef("no revision was given")
	}
	p, abbreviate := g.newPretty("")
	left, right, digits := 0, 0, choose(abbreviate, p.digits, 40)
	for n := range g.newHistory(revisions, paths).commits(true) {
		if *choose(n.Left, &left, &right)++; o.Has("count") {
			continue
		}
		line := choose(o.Has("left-right"), choose(n.Left, "<", ">"), "") + p.ids(append([]repo.ID{n.ID}, choose(o.Has("parents"), n.Parents, nil)...), digits)
		switch {
		case p.style == "oneline":
			g.Stdout.Println(line, " ", n.Subject())
		case p.style != "":
			g.Stdout.Println("commit ", line, "\n", p.body(n.Commit))
		case p.template != "":
			g.Stdout.Println(choose(o.Has("no-commit-header"), "", "commit "+line+"\n"), p.expand(p.template, entry{Node: n}))
		default:
			g.Stdout.Println(line)
		}
	}
	if o.Has("count") && o.Has("left-right") {
		g.Stdout.Printf("%d\t%d\n", left, right)
	} else if o.Has("count") {
		g.Stdout.Printf("%d\n", left+right)
	}
}
