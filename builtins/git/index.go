package git

import (
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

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
      --cacheinfo=MODE,ID,PATH  make such an entry
Unsupported: --index-info --stdin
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
	for _, info := range o.Values("cacheinfo") {
		fields := append(strings.SplitN(info, ",", 3), "", "")
		mode, _ := strconv.ParseUint(fields[0], 8, 32)
		id, ok := repo.ParseID(fields[1])
		e := repo.Entry{Path: fields[2], Mode: uint32(mode), ID: id}
		if !ok || !e.IsFile() && e.Mode != repo.Symlink && e.Mode != repo.Gitlink {
			g.Usagef("option 'cacheinfo' expects <mode>,<sha1>,<path>")
		} else if !repo.IsSafePath(e.Path) || g.Hidden(e.Path) || g.Index().Files.Get(e.Path).Mode == 0 && !o.Has("add") {
			fatalf("git update-index: --cacheinfo cannot add %s", e.Path)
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

const readTreeUsage = `git read-tree [OPTION]... (TREE | --empty)
Make the index hold a tree.

      --empty  or nothing
      --reset  as by default
  -u           with --reset, the work tree too
Unsupported: -m --prefix -i
`

func (g *git) readTree() {
	var files repo.Files
	if !g.o.Has("empty") {
		files = g.Files(g.resolve(g.need(1, 1)[0], "tree", "Not a valid object name %s"))
	}
	files = g.KeepHidden(files)
	if !g.o.Has("u") {
		g.SetIndex(files)
	} else if g.require(workTree); g.o.Has("reset") {
		g.Reset(files, true)
	} else {
		fatalf("-u is meaningless without -m, --reset, or --prefix")
	}
}
