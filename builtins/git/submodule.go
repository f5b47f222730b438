package git

import (
	"slices"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const submoduleUsage = `git submodule [status | init | update | sync | foreach COMMAND] [OPTION]...
Show the commits of submodules. The other actions work only where there is no submodule.

      --cached     as the index has them
  -q, --quiet      print nothing
      --init, --recursive  ignored
`

func (g *git) submodule() {
	verb := g.o.Arg(0, "status")
	links := slices.DeleteFunc(slices.Clone(g.Select(g.Index().Files, nil)), func(e repo.Entry) bool { return e.Mode != repo.Gitlink })
	if verb != "status" && (len(links) > 0 || !slices.Contains([]string{"init", "update", "sync", "foreach"}, verb)) {
		g.Unsupported(verb)
	}
	if g.o.Has("q") {
		return
	}
	for _, e := range links {
		disk := g.OnDisk(e)
		sign := choose(g.Lstat(e.Path+"/.git") == nil, "-", choose(disk.Same(e), " ", "+"))
		g.Stdout.Println(sign, choose(g.o.Has("cached") || sign == "-", e, disk).ID.String(), " ", g.Relative(e.Path))
	}
}

// withoutSubmodules applies --ignore-submodules. Its other values concern the files within one, which are never compared.
func (g *git) withoutSubmodules(changes []repo.Change) []repo.Change {
	if !g.uses("ignore-submodules") || g.o.Value("ignore-submodules", "all") != "all" {
		return changes
	}
	return slices.DeleteFunc(changes, func(c repo.Change) bool { return c.Old.Mode == repo.Gitlink || c.New.Mode == repo.Gitlink })
}
