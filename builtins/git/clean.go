package git

import (
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/proc"
)

const cleanUsage = `git clean [OPTION]... [--] [PATH]...
Delete untracked files.

  -f, --force            really do; twice for other repositories too
  -n, --dry-run          only say what would be deleted
  -d                     folders too
  -x                     ignored files too
  -X                     only ignored files
  -e, --exclude=PATTERN  ignore this too
  -q, --quiet            print nothing
Unsupported: -i --interactive
`

func (g *git) clean() {
	o := g.o
	if !o.Has("f", "n") && g.Config.Bool("clean.requireforce", true) {
		fatalf("clean.requireForce defaults to true and neither -i, -n, nor -f given; refusing to clean")
	}
	folders, paths := o.Has("d") || len(g.operands()) > 0, choose(len(g.operands()) == 0, []string{"."}, g.operands())
	untracked, ignored := g.Others(repo.Scan{Spec: g.Pathspec(paths), Folders: true, Empty: true, Pure: folders, Ignored: true, NoIgnores: o.Has("x"),
		Extra: gitignore.Parse(g.Meter, strings.Join(o.Values("e"), "\n"), 0)})
	for _, name := range choose(o.Has("X"), ignored, untracked) {
		if strings.HasSuffix(name, "/") && (!folders || g.Lstat(name+".git") != nil && len(o.Values("f")) < 2) {
			continue
		}
		if g.sayf("%s %s", choose(o.Has("n"), "Would remove", "Removing"), g.quote(g.Relative(name))); o.Has("n") {
			continue
		} else if err := g.FS.RemoveAll(g.Full(name)); err != nil {
			g.notef("warning: failed to remove %s: %s", name, proc.Reason(err))
			g.Status = 1
		}
	}
}
