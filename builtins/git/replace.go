package git

import (
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/proc"
)

const replaceUsage = `git replace [OPTION]... [OBJECT [REPLACEMENT | PARENT...]]
Have one object read in the place of another.

  -g, --graft   replace a commit by one with other parents
  -d, --delete  undo replacements
  -l, --list    list the replaced objects
  -f, --force   even if it is replaced already
Unsupported: -e --edit --raw --format --convert-graft-file
`

const replaceRefs = "refs/replace/"

func (g *git) replace() {
	object := func(name string) repo.ID {
		id, found := g.Resolve(name)
		if !found {
			g.failf(255, "error: failed to resolve '%s' as a valid ref", name)
		}
		return id
	}
	switch {
	case g.o.Has("d"):
		for _, id := range mapSlice(g.need(1, proc.Any), object) {
			if g.Ref(replaceRefs + id.String()).IsZero() {
				g.failf(1, "error: replace ref '%s' not found", id)
			}
			g.DeleteRef(replaceRefs + id.String())
			g.sayf("Deleted replace ref '%s'", id)
		}
	case g.o.Has("g"):
		commits := mapSlice(g.need(1, proc.Any), func(name string) repo.ID {
			return g.resolve(name, "commit", "not a valid object name: '%s'")
		})
		g.setReplacement(commits[0], g.withParents(commits[0], commits[1:]))
	case g.o.Has("l") || len(g.operands()) == 0:
		for _, ref := range g.Refs(replaceRefs) {
			if g.matchesAny(g.operands(), ref.Name[len(replaceRefs):]) {
				g.Stdout.Println(ref.Name[len(replaceRefs):])
			}
		}
	default:
		ids := mapSlice(g.need(2, 2), object)
		g.setReplacement(ids[0], ids[1])
	}
}

func (g *git) withParents(commit repo.ID, parents []repo.ID) repo.ID {
	first, rest, _ := strings.Cut(g.Object(commit, "commit"), "\n")
	for strings.HasPrefix(rest, "parent ") {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	for _, parent := range parents {
		first += "\nparent " + parent.String()
	}
	return g.Store("commit", first+"\n"+rest)
}

func (g *git) setReplacement(old, fresh repo.ID) {
	name := replaceRefs + old.String()
	switch {
	case old == fresh:
		g.failf(255, "error: new object is the same as the old one: '%s'", old)
	case !g.o.Has("f") && g.Kind(old) != g.Kind(fresh):
		g.failf(255, "error: Objects must be of the same type.")
	case !g.o.Has("f") && !g.Ref(name).IsZero():
		g.failf(255, "error: replace ref '%s' already exists", name)
	}
	g.SetRef(name, fresh, "")
}
