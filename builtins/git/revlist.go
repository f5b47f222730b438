package git

import (
	"strconv"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const revListUsage = `git rev-list [OPTION]... REVISION... [--] [PATH]...
List the ids of commits.

      --count                  print only how many there are
      --objects                list their trees and files too
      --timestamp              print each commit's time
      --quiet                  print nothing
      --abbrev[=N]             show at least N digits of ids
      --no-commit-header       print no id above a template` + formatOptions + walkOptions + "\n"

func (g *git) revList() {
	o := g.o
	revisions, paths := g.splitRevisions()
	if len(revisions) == 0 && !g.namesStarts() {
		g.Usagef("no revision was given")
	}
	p, abbreviate := g.newPretty("")
	p.painter = g.painter("")
	left, right, digits, h := 0, 0, choose(abbreviate, p.digits, 40), g.newHistory(revisions, paths)
	var listed []*repo.Node
	for n := range h.commits(true) {
		if o.Has("objects") {
			listed = append(listed, n)
		}
		if *choose(n.Left, &left, &right)++; o.Has("count", "quiet") {
			continue
		}
		line := choose(o.Has("timestamp"), strconv.FormatInt(n.Committer.When, 10)+" ", "") + h.mark(n) + p.ids(append([]repo.ID{n.ID}, choose(o.Has("parents"), n.Parents, nil)...), digits)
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
	if o.Has("objects") && !o.Has("quiet") {
		h.listObjects(listed, func(id repo.ID, path string) {
			if right++; !o.Has("count") {
				g.Stdout.Println(id.String(), " ", path)
			}
		})
	}
	if o.Has("count") && o.Has("left-right") {
		g.Stdout.Printf("%d\t%d\n", left, right)
	} else if o.Has("count") {
		g.Stdout.Printf("%d\n", left+right)
	}
}

// listObjects visits the tags, trees and blobs that some commits have and their excluded parents lack.
func (h *history) listObjects(commits []*repo.Node, visit func(id repo.ID, path string)) {
	seen := map[repo.ID]bool{}
	for _, n := range commits {
		for _, parent := range n.Links {
			if h.ranged && !h.walk.Shows(parent) {
				h.WalkTree(parent.Tree, seen, func(repo.Entry) {})
			}
		}
	}
	for _, ref := range choose(h.o.Has("all", "tags"), h.Refs("refs/tags/"), nil) {
		if h.Kind(ref.ID) == "tag" {
			visit(ref.ID, repo.ShortName(ref.Name))
		}
	}
	for _, n := range commits {
		h.WalkTree(n.Tree, seen, func(e repo.Entry) {
			if e.Path == "" || !h.Withheld(e) && (h.walk.Paths.Match(e.Path) || e.Mode == repo.Folder && h.walk.Paths.Enters(e.Path+"/")) {
				visit(e.ID, e.Path)
			}
		})
	}
}
