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
	var updates repo.Files
	for _, name := range g.operands() {
		updates = append(updates, g.updatedEntry(g.Within(name)))
	}
	for _, info := range g.o.Values("cacheinfo") {
		updates = append(updates, g.describedEntry(info))
	}
	if updates != nil {
		g.Stage(updates)
	}
	if g.o.Has("refresh") && !g.quiet {
		g.listStale()
	}
}

// updatedEntry returns what the options make of one path's entry.
func (g *git) updatedEntry(name string) repo.Entry {
	o := g.o
	if g.Hidden(name) || !repo.IsSafePath(name) {
		fatalf("Unable to process path %s", name)
	}
	staged := g.Index().Files.Get(name)
	onDisk := g.OnDisk(staged)
	switch {
	case o.Has("force-remove"):
		return repo.Entry{Path: name}
	case staged.Mode == 0 && !o.Has("add"), onDisk.Mode == 0 && !o.Has("remove"):
		fatalf("Unable to process path %s", name)
	case o.Has("assume-unchanged", "no-assume-unchanged", "skip-worktree", "no-skip-worktree"):
		assume := g.toggled("assume-unchanged", "no-assume-unchanged", staged.Assume)
		skip := g.toggled("skip-worktree", "no-skip-worktree", staged.Skip)
		return staged.Flagged(assume, skip)
	}
	e := g.Absorb(onDisk)
	if o.Has("chmod") && e.IsFile() {
		e.Mode = repo.Regular
		if o.Value("chmod", "") == "+x" {
			e.Mode = repo.Executable
		}
	}
	return e
}

// describedEntry reads the MODE,ID,PATH of --cacheinfo.
func (g *git) describedEntry(info string) repo.Entry {
	modeText, rest, _ := strings.Cut(info, ",")
	idText, name, _ := strings.Cut(rest, ",")
	mode, _ := strconv.ParseUint(modeText, 8, 32) // what is no number is no mode
	id, isID := repo.ParseID(idText)
	e := repo.Entry{Path: name, Mode: uint32(mode), ID: id}
	if !isID || !e.IsFile() && e.Mode != repo.Symlink && e.Mode != repo.Gitlink {
		g.Usagef("option 'cacheinfo' expects <mode>,<sha1>,<path>")
	}
	isNew := g.Index().Files.Get(name).Mode == 0
	if !repo.IsSafePath(name) || g.Hidden(name) || isNew && !g.o.Has("add") {
		fatalf("git update-index: --cacheinfo cannot add %s", name)
	}
	return e
}

func (g *git) listStale() {
	for _, c := range g.Unstaged(nil) {
		need := "update"
		if c.Status == 'U' {
			need = "merge"
		}
		g.Stdout.Println(c.New.Path, ": needs ", need)
		g.Status = 1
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
		return
	}
	g.require(workTree)
	if !g.o.Has("reset") {
		fatalf("-u is meaningless without -m, --reset, or --prefix")
	}
	g.Reset(files, true)
}
