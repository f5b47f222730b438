package git

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/width"
	"github.com/vsh/vsh/vfs"
)

const worktreeUsage = `git worktree (add PATH [COMMIT] | list | remove PATH | prune) [OPTION]...
Check out more than one branch at a time.

  -b NAME          make a branch for the new work tree
  -B NAME          make or move it
  -d, --detach     put it on no branch
      --no-checkout  leave it empty
  -f, --force      add a branch that is checked out; remove a work tree that has changes
      --porcelain  list them for programs
  -v, --verbose    say what is pruned
  -q, --quiet      print nothing
Unsupported: --lock --track --guess-remote --expire
`

// A workTreeInfo is the main work tree or a linked one.
type workTreeInfo struct {
	root, dir string // dir is its own part of the git folder
	branch    string // "" if it is detached
	head      repo.ID
	bare      bool
}

func (g *git) workTrees() []workTreeInfo {
	bare := g.Config.Bool("core.bare", false)
	trees := []workTreeInfo{{root: choose(g.Dir == g.Common && !bare, g.Root, strings.TrimSuffix(g.Common, "/.git")), dir: g.Common, bare: bare}}
	entries, _ := g.FS.ReadDir(g.Common + "/worktrees")
	for _, e := range entries {
		dir := g.Common + "/worktrees/" + e.Name
		link, _ := g.ReadAt(dir + "/gitdir")
		trees = append(trees, workTreeInfo{root: g.workTreeNamedBy(dir, strings.TrimSpace(link)), dir: dir})
	}
	for i := range trees {
		t := &trees[i]
		text, _ := g.ReadAt(t.dir + "/HEAD")
		if name, ok := strings.CutPrefix(strings.TrimSpace(text), "ref: "); ok {
			t.branch, t.head = strings.TrimPrefix(name, "refs/heads/"), g.Ref(name)
		} else {
			t.head, _ = repo.ParseID(name)
		}
	}
	slices.SortFunc(trees[1:], func(a, b workTreeInfo) int { return strings.Compare(a.root, b.root) })
	return trees
}

// workTreeNamedBy returns the work tree that a linked git folder points back to.
func (g *git) workTreeNamedBy(dir, link string) string {
	if outer := g.FS.OuterRepository(); outer != nil && outer.GitDir == dir {
		return outer.Workspace
	}
	if strings.HasPrefix(link, "../") {
		link = path.Join(dir, link)
	}
	return g.InSandbox(strings.TrimSuffix(link, "/.git"))
}

// checkedOutAt returns the work tree that is on a branch, or "".
func (g *git) checkedOutAt(branch string) string {
	for _, t := range g.workTrees() {
		if t.branch == branch && branch != "" && !t.bare {
			return t.root
		}
	}
	return ""
}

func (g *git) refuseCheckedOut(branch string) {
	if root := g.checkedOutAt(branch); root != "" {
		fatalf("'%s' is already checked out at '%s'", branch, root)
	}
}

func (g *git) isGone(t workTreeInfo) bool {
	_, err := g.FS.Lstat(t.root + "/.git")
	return t.dir != g.Common && errors.Is(err, fs.ErrNotExist) && !g.isOutside(t)
}

// isOutside reports whether the host made a work tree where the sandbox cannot see it.
func (g *git) isOutside(t workTreeInfo) bool {
	isShown := slices.ContainsFunc(g.FS.MountPoints(), func(m vfs.MountPoint) bool {
		return m.HostDir != "" && strings.HasPrefix(t.root+"/", m.Path+"/")
	})
	return t.dir != g.Common && !isShown && !g.FS.InOverlay(t.dir+"/gitdir")
}

func (g *git) worktree() {
	switch verb := g.need(1, 3)[0]; verb {
	case "list":
		g.listWorkTrees()
	case "add":
		g.addWorkTree(g.need(2, 3)[1], g.branchName(g.o.Arg(2, "")))
	case "remove":
		g.removeWorkTree(g.need(2, 2)[1])
	case "prune":
		g.pruneWorkTrees()
	default:
		g.Unsupported(verb)
	}
}

func (g *git) pruneWorkTrees() {
	for _, t := range g.workTrees() {
		switch _, locked := g.ReadAt(t.dir + "/locked"); {
		case locked || !g.isGone(t):
		default:
			if g.forgetWorkTree(t); g.o.Has("v") {
				g.notef("Removing worktrees/%s: gitdir file points to non-existent location", path.Base(t.dir))
			}
		}
	}
}

func (g *git) listWorkTrees() {
	trees, widest := g.workTrees(), 0
	for _, t := range trees {
		widest = max(widest, width.String(t.root))
	}
	for _, t := range trees {
		if g.o.Has("porcelain") {
			g.Stdout.Println("worktree ", t.root, choose(t.bare, "\nbare", "\nHEAD "+t.head.String()+choose(t.branch == "", "\ndetached", "\nbranch refs/heads/"+t.branch)),
				choose(g.isGone(t), "\nprunable gitdir file points to non-existent location", ""), "\n")
		} else {
			g.Stdout.Println(t.root, strings.Repeat(" ", widest+2-width.String(t.root)),
				choose(t.bare, "(bare)", g.Short(t.head)+choose(t.branch == "", " (detached HEAD)", " ["+t.branch+"]")), choose(g.isGone(t), " prunable", ""))
		}
	}
}

func (g *git) addWorkTree(place, start string) {
	option, creates := g.o.Get("b", "B")
	root, branch := g.FS.Abs(place), option.Value
	switch exists := func(name string) bool { return !g.Ref("refs/heads/" + name).IsZero() }; {
	case creates || g.o.Has("d"):
	case start == "":
		branch = path.Base(root)
		creates = !exists(branch)
	case exists(start):
		branch = start
	case g.FullName(start) == "" && g.remoteBranch(start) != "":
		branch, start, creates = start, g.remoteBranch(start), true
	}
	start = cmp.Or(start, choose(creates || branch == "", "HEAD", branch))
	id := g.resolve(start, "commit", "invalid reference: %s")
	g.tellf("Preparing worktree (%s)", choose(branch == "", "detached HEAD "+g.Short(id), choose(creates, "new branch", "checking out")+" '"+branch+"'"))
	if creates {
		g.checkNewBranch(branch, g.o.Has("B"))
	}
	if entries, err := g.FS.ReadDir(root); len(entries) > 0 || errors.Is(err, syscall.ENOTDIR) {
		fatalf("'%s' already exists", place)
	} else if !g.o.Has("f") {
		g.refuseCheckedOut(branch)
	}
	dir := g.Common + "/worktrees/" + path.Base(root)
	for n := 1; slices.ContainsFunc(g.workTrees(), func(t workTreeInfo) bool { return t.dir == dir }); n++ {
		dir = g.Common + "/worktrees/" + path.Base(root) + strconv.Itoa(n)
	}
	g.CheckWritable()
	g.Replace(root+"/.git", "gitdir: "+dir+"\n")
	if root, _ = g.FS.Realpath(root); creates {
		g.makeBranch(branch, start, id)
		g.track(branch, start, false)
	}
	g.Replace(dir+"/gitdir", root+"/.git\n")
	g.Replace(dir+"/commondir", "../..\n")
	g.Replace(dir+"/HEAD", choose(branch == "", id.String(), "ref: refs/heads/"+branch)+"\n")
	if !g.o.Has("no-checkout") {
		added := g.openAt(root)
		defer added.Close()
		added.resetTo(id, "hard", "HEAD")
		g.sayf("HEAD is now at %s", g.oneline(id))
	}
}

func (g *git) removeWorkTree(place string) {
	trees := g.workTrees()
	i := slices.IndexFunc(trees, func(t workTreeInfo) bool { return t.root == g.FS.Abs(place) || strings.HasSuffix(t.root, "/"+place) })
	if i < 0 {
		fatalf("'%s' is not a working tree", place)
	} else if i == 0 {
		fatalf("'%s' is a main working tree", place)
	}
	if g.isOutside(trees[i]) {
		fatalf("'%s' is outside the sandbox", place)
	}
	if t := trees[i]; !g.isGone(t) {
		linked := g.openAt(t.root)
		defer linked.Close()
		if linked.Dir != t.dir {
			fatalf("validation failed, cannot remove working tree: '%s' does not point back to '%s'", t.root, t.dir)
		} else if s := linked.newStatus(nil, "normal", false, false); !g.o.Has("f") && len(s.staged)+len(s.unstaged)+len(s.conflicts)+len(s.untracked) > 0 {
			fatalf("'%s' contains modified or untracked files, use --force to delete it", place)
		} else if err := g.FS.RemoveAll(t.root); err != nil {
			fatalf("failed to delete '%s': %v", t.root, err)
		}
	}
	g.forgetWorkTree(trees[i])
}

func (g *git) forgetWorkTree(t workTreeInfo) {
	g.DropIndex(t.dir)
	if err := g.FS.RemoveAll(t.dir); err != nil {
		fatalf("failed to delete '%s': %v", t.dir, err)
	}
	_ = g.FS.Rmdir(path.Dir(t.dir)) // if it was the last
}
