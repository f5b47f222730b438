package git

import "github.com/vsh/vsh/internal/git/repo"

const updateIndexUsage = `git update-index [OPTION]... [--] [FILE]...
Change entries of the index.

      --add                  allow new files
      --remove               allow files that are gone
      --force-remove         remove the entries even so
      --chmod=MODE           set +x or -x
      --assume-unchanged     take the files to be unchanged
      --no-assume-unchanged  do not
      --skip-worktree        leave the files in the work tree alone
      --no-skip-worktree     do not
      --refresh, --really-refresh  say which files need an update
  -q, --quiet                do not
Unsupported: --cacheinfo --index-info --stdin
`

func (g *git) updateIndex() {
	o, updates := g.o, repo.Files(nil)
	for _, name := range mapSlice(g.operands(), g.Within) {
		e := g.Index().Files.Get(name)
		switch disk := g.OnDisk(e); {
		case g.Hidden(name) || !repo.IsSafePath(name) || e.Mode == 0 && !o.Has("add", "force-remove") || disk.Mode == 0 && !o.Has("remove", "force-remove"):
			fatalf("Unable to process path %s", name)
		case o.Has("force-remove"):
			e.Mode = 0
		case o.Has("assume-unchanged", "no-assume-unchanged", "skip-worktree", "no-skip-worktree"):
			e = e.Flagged(g.toggled("assume-unchanged", "no-assume-unchanged", e.Assume), g.toggled("skip-worktree", "no-skip-worktree", e.Skip))
		default:
			if e = g.Absorb(disk); o.Has("chmod") && e.IsFile() {
				e.Mode = choose[uint32](o.Value("chmod", "") == "+x", repo.Executable, repo.Regular)
			}
		}
		updates = append(updates, e)
	}
	if updates != nil {
		g.Stage(updates)
	}
	if o.Has("refresh") && !g.quiet {
		for _, c := range g.Unstaged(nil) {
			g.Stdout.Println(c.New.Path, ": needs ", choose(c.Status == 'U', "merge", "update"))
			g.Status = 1
		}
	}
}

const writeTreeUsage = `git write-tree
Make a tree of the index, and print its id.
`

func (g *git) writeTree() { g.Stdout.Println(g.StoreTree(g.Index().Files).String()) }
