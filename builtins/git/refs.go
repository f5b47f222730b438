package git

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const showRefUsage = `git show-ref [OPTION]... [NAME]...
List references with their ids.

      --heads        only branches
      --tags         only tags
      --head         HEAD too
  -d, --dereference  and what tags lead to
  -s, --hash         print only the ids
      --verify       each name must be a whole one that exists
  -q, --quiet        print nothing
`

func (g *git) showRef() {
	o, names := g.o, g.operands()
	refs := slices.DeleteFunc(g.Refs("refs/"), func(ref repo.Ref) bool {
		return o.Has("heads", "tags") && !(o.Has("heads") && strings.HasPrefix(ref.Name, "refs/heads/") || o.Has("tags") && strings.HasPrefix(ref.Name, "refs/tags/")) ||
			len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix("/"+ref.Name, "/"+name) })
	})
	if o.Has("verify") {
		refs = mapSlice(names, func(name string) repo.Ref { return repo.Ref{Name: name, ID: g.Ref(name)} })
	} else if o.Has("head") {
		refs = slices.Insert(refs, 0, repo.Ref{Name: "HEAD", ID: g.Head()})
	}
	for _, ref := range refs {
		if ref.ID.IsZero() && g.quiet {
			exit(1)
		} else if ref.ID.IsZero() {
			fatalf("'%s' - not a valid ref", ref.Name)
		}
		g.sayf("%s%s", ref.ID, choose(o.Has("s"), "", " "+ref.Name))
		if id, _ := g.Peel(ref.ID, ""); id != ref.ID && o.Has("d") {
			g.sayf("%s %s^{}", id, ref.Name)
		}
	}
	g.Status = choose(len(refs) == 0, 1, 0)
}

const symbolicRefUsage = `git symbolic-ref [OPTION]... NAME [REFERENCE]
Print or set what a symbolic reference leads to.

      --short  shorten the name
  -q, --quiet  say nothing if it is not symbolic
Unsupported: -d --delete -m
`

func (g *git) symbolicRef() {
	args := g.need(1, 2)
	switch target, _ := g.Follow(args[0]); {
	case len(args) == 2 && (!repo.IsRefName(args[1]) || !strings.HasPrefix(args[1], "refs/") || !repo.IsFullRefName(args[0])):
		fatalf("Refusing to point %s outside of refs/", args[0])
	case len(args) == 2:
		g.Write(args[0], "ref: "+args[1]+"\n")
	case target != args[0]:
		g.Stdout.Println(choose(g.o.Has("short"), repo.ShortName(target), target))
	case g.quiet:
		exit(1)
	default:
		fatalf("ref %s is not a symbolic ref", args[0])
	}
}

const updateRefUsage = `git update-ref [OPTION]... NAME [NEW [OLD]]
Set or delete a reference.

  -d         delete it
  -m REASON  for its log
Unsupported: --stdin --no-deref
`

func (g *git) updateRef() {
	values := choose(g.o.Has("d"), 0, 1)
	args := g.need(1+values, 2+values)
	name, now := g.Follow(args[0])
	if old, _ := g.Resolve(args[len(args)-1]); len(args) == 2+values && old != now {
		fatalf("update_ref failed for ref '%s': cannot lock ref '%[1]s': is at %s but expected %s", args[0], now, old)
	} else if values == 0 {
		g.DeleteRef(name)
	} else if id, ok := g.Resolve(args[1]); ok && g.HasObject(id) {
		g.SetRef(name, id, g.o.Value("m", ""))
	} else {
		fatalf("%s: not a valid SHA1", args[1])
	}
}

const checkRefFormatUsage = `git check-ref-format [OPTION]... NAME
Succeed if a name is allowed for a reference.

      --branch          for a branch, and print it
      --allow-onelevel  it need not have a slash
Unsupported: --normalize --refspec-pattern
`

func (g *git) checkRefFormat() {
	if name := g.need(1, 1)[0]; g.o.Has("branch") {
		g.checkNewBranch(g.branchName(name), true)
		g.Stdout.Println(g.branchName(name))
	} else if !repo.IsRefName(name) || !strings.Contains(name, "/") && !g.o.Has("allow-onelevel") {
		exit(1)
	}
}
