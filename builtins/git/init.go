package git

import (
	"cmp"
	"path"
	"strconv"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const initUsage = `git init [OPTION]... [DIR]
Make an empty repository.

  -b, --initial-branch=NAME  name its first branch
      --bare                 with no work tree
  -q, --quiet                print nothing
      --object-format=NAME   sha1
Unsupported: --template --separate-git-dir --shared
`

func (g *git) init() {
	if g.need(0, 1); g.o.Value("object-format", "sha1") != "sha1" {
		g.Unsupported("--object-format=" + g.o.Value("object-format", ""))
	}
	branch := g.o.Value("b", g.Config.Get("init.defaultbranch"))
	made, existed := g.create(g.o.Arg(0, "."), cmp.Or(branch, "master"), g.o.Has("bare"))
	if branch == "" && !existed && !g.quiet {
		g.hint("defaultbranchname", "Using 'master' as the name for the initial branch. This default branch name\nis subject to change. To configure the initial branch name to use in all\n"+
			"of your new repositories, which will suppress this warning, call:\n\n\tgit config --global init.defaultBranch <name>\n\n"+
			"Names commonly chosen instead of 'master' are 'main', 'trunk' and\n'development'. The just-created branch can be renamed via this command:\n\n\tgit branch -m <name>")
	} else if existed && g.o.Has("b") {
		g.notef("warning: re-init: ignored --initial-branch=%s", branch)
	}
	g.sayf("%s Git repository in %s/", choose(existed, "Reinitialized existing", "Initialized empty"), made.Dir)
}

func (g *git) create(dir, branch string, bare bool) (_ *git, existed bool) {
	if !repo.IsRefName("refs/heads/" + branch) {
		fatalf("invalid initial branch name: '%s'", branch)
	}
	store := g.FS.Abs(cmp.Or(g.Getenv("GIT_DIR"), path.Join(dir, choose(bare, ".", ".git"))))
	_, err := g.FS.Lstat(store + "/HEAD")
	if existed = err == nil; !existed {
		for _, name := range []string{"branches", "hooks", "info", "objects/info", "objects/pack", "refs/heads", "refs/tags"} {
			if err := g.FS.MkdirAll(store+"/"+name, 0o777); err != nil {
				fatalf("cannot mkdir %s: %v", store, err)
			}
		}
		g.Replace(store+"/config", "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = "+strconv.FormatBool(bare)+choose(bare, "\n", "\n\tlogallrefupdates = true\n"))
		g.Replace(store+"/description", "Unnamed repository\n")
		g.Replace(store+"/info/exclude", "# Patterns to ignore in this repository alone.\n")
		g.Replace(store+"/HEAD", "ref: refs/heads/"+branch+"\n")
	}
	return g.openAt(choose(path.Base(store) == ".git", path.Dir(store), store)), existed
}
