package git

import (
	"fmt"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const tagUsage = `git tag [OPTION]... [NAME [OBJECT]]
List, make and delete tags.

  -l, --list          list those that match the patterns
  -n[N]               with N lines of their messages
  -a, --annotate      make a tag with a message
  -m, --message=TEXT  a paragraph of it
  -F, --file=FILE     read it from FILE
      --no-sign       do not sign, whatever the settings say
  -f, --force         replace a tag that exists
  -d, --delete        delete tags
Unsupported: -s --sign -u --local-user -v --verify` + refOptions

func (g *git) tag() {
	switch o := g.o; {
	case o.Has("d"):
		for _, name := range g.operands() {
			if id := g.Ref("refs/tags/" + name); id.IsZero() {
				g.notef("error: tag '%s' not found.", name)
				g.Status = 1
			} else {
				g.DeleteRef("refs/tags/" + name)
				g.sayf("Deleted tag '%s' (was %s)", name, g.Short(id))
			}
		}
	case len(g.operands()) == 0 && !o.Has("a", "m") || o.Has("l", "n", "contains", "no-contains", "merged", "no-merged", "points-at"):
		refs := g.selectRefs(g.Refs("refs/tags/"), "tag", func(patterns []string, name string) bool { return g.matchesAny(patterns, repo.ShortName(name)) })
		if !o.Has("n") {
			g.printRefs(refs, "%(refname:lstrip=2)")
			return
		}
		for _, ref := range refs {
			g.Stdout.Printf("%-15s %s\n", repo.ShortName(ref.Name), g.refField(ref, "contents:lines="+o.Value("n", "1")))
		}
	default:
		g.makeTag(g.need(1, 2)[0])
	}
}

func (g *git) makeTag(name string) {
	id, found := g.Resolve(g.o.Arg(1, "HEAD"))
	old := g.Ref("refs/tags/" + name)
	switch {
	case !found || !g.HasObject(id):
		fatalf("Failed to resolve '%s' as a valid ref.", g.o.Arg(1, "HEAD"))
	case !repo.IsRefName("refs/tags/" + name):
		fatalf("'%s' is not a valid tag name.", name)
	case !old.IsZero() && !g.o.Has("f"):
		fatalf("tag '%s' already exists", name)
	}
	if !g.o.Has("no-sign") {
		g.refuseSetting("tag.gpgSign")
	}
	if g.o.Has("m", "F") && !g.o.Has("a", "no-sign") {
		g.refuseSetting("tag.forceSignAnnotated")
	}
	if message, given := g.givenMessage(); given || g.o.Has("a") {
		if !given {
			if message = g.edit("", "TAG_EDITMSG", ""); g.tidyMessage(message, true) == "" {
				fatalf("no tag message?")
			}
		}
		id = g.Store("tag", fmt.Sprintf("object %s\ntype %s\ntag %s\ntagger %s\n\n%s", id, g.Kind(id), name, g.identity("committer"), g.tidyMessage(message, true)))
	}
	if g.SetRef("refs/tags/"+name, id, ""); !old.IsZero() && old != id {
		g.sayf("Updated tag '%s' (was %s)", name, g.Short(old))
	}
}
