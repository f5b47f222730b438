package git

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/proc"
)

const cloneUsage = `git clone [OPTION]... SOURCE [DIR]
Copy a repository that is in the sandbox, or on an allowed HTTP server.

  -b, --branch=NAME       check out this branch or tag
  -o, --origin=NAME       name the remote
  -c, --config=NAME=VALUE  give the copy a setting
  -n, --no-checkout       leave the work tree empty
      --bare              with no work tree
      --single-branch     fetch only that branch
      --no-single-branch  fetch all, even with --depth
      --no-tags           fetch no tags
      --depth=N           fetch only the last N commits
      --no-local          treat a folder as a file:// address
  -l, --local, --no-hardlinks, --progress  ignored
  -q, --quiet             print nothing
Unsupported: --mirror --recurse-submodules --recursive --filter --sparse -s --shared --reference --shallow-since
`

// A cloner makes one copy.
type cloner struct {
	*git   // the copy
	source peer
	remote string
	branch string // or the tag to check out; "" if the source's HEAD is on none
	depth  int    // 0 for all
}

func (g *git) clone() {
	address := g.need(1, 2)[0]
	source := g.reachFrom(g.FS.Dir(), g.rewritten(address, false), false)
	if source == nil {
		fatalf("repository '%s' does not exist", address)
	}
	defer source.close()
	isFolder := source.local != nil && !strings.HasPrefix(source.url, "file://")
	dir := g.o.Arg(1, g.cloneName(source))
	branch := g.o.Value("b", source.branch)
	entries, err := g.FS.ReadDir(dir)
	switch {
	case len(entries) > 0:
		fatalf("destination path '%s' already exists and is not an empty directory.", dir)
	case g.o.Has("b") && source.fullName(branch) == "":
		fatalf("Remote branch %s not found in upstream origin", branch)
	}
	g.tellf("Cloning into %s'%s'...", choose(g.o.Has("bare"), "bare repository ", ""), dir)

	c := &cloner{source: *source, branch: branch, depth: g.depth()}
	c.remote = g.o.Value("o", cmp.Or(g.Config.Get("clone.defaultremotename"), "origin"))
	isCopied := isFolder && !g.o.Has("no-local")
	if isCopied && c.depth > 0 {
		g.notef("warning: --depth is ignored in local clones; use file:// instead.")
		c.depth = 0
	}
	if isFolder && !path.IsAbs(address) {
		address = g.FS.Dir() + "/" + address
	}
	c.git, _ = g.create(dir, cmp.Or(branch, g.Config.Get("init.defaultbranch"), "master"), g.o.Has("bare"))
	defer c.Close()
	c.fetchOrUndo(dir, err == nil)
	c.configure(address)
	c.checkOut("clone: from " + withoutUser(address))
	if isCopied {
		g.tellf("done.")
	}
}

func (g *git) cloneName(source *peer) string {
	name := strings.TrimRight(source.url, "/")
	if source.local != nil {
		name = g.FS.Abs(strings.TrimPrefix(name, "file://"))
	}
	name = strings.TrimSuffix(path.Base(strings.TrimSuffix(name, "/.git")), ".git")
	if g.o.Has("bare") {
		return name + ".git"
	}
	return name
}

// fetchOrUndo leaves nothing of a copy that did not get its objects.
func (c *cloner) fetchOrUndo(dir string, dirExisted bool) {
	fetched := false
	defer func() {
		if fetched {
			return
		}
		_ = c.FS.RemoveAll(dir) // the cause of the failure matters more
		if dirExisted {
			_ = c.FS.Mkdir(dir, 0o777)
		}
	}()
	c.writeRefs(c.fetchObjects())
	fetched = true
}

func (c *cloner) isSingleBranch() bool {
	return c.toggled("single-branch", "no-single-branch", c.o.Has("depth"))
}

// tip returns the branch or the tag to check out, or else the source's HEAD.
func (c *cloner) tip() repo.Ref {
	for _, name := range []string{"refs/heads/" + c.branch, "refs/tags/" + c.branch} {
		if id := c.source.ref(name); !id.IsZero() {
			return repo.Ref{Name: name, ID: id}
		}
	}
	return repo.Ref{Name: "HEAD", ID: c.source.head}
}

// fetchObjects returns the references of the source that the copy now has the objects of.
func (c *cloner) fetchObjects() []repo.Ref {
	tip := c.tip()
	refs := c.source.under("refs/heads/")
	tags := c.source.under("refs/tags/")
	if c.o.Has("no-tags") {
		tags = nil
	}
	if c.isSingleBranch() {
		refs = slices.DeleteFunc([]repo.Ref{tip}, func(ref repo.Ref) bool { return ref.Name == "HEAD" })
	} else {
		refs, tags = append(refs, tags...), nil
	}
	if local := c.source.local; local != nil && c.depth == 0 && local.IsSelfContained() {
		c.copyStore(local)
	}
	c.obtain(c.source, append(idsOf(refs), tip.ID), c.depth)
	if len(tags) == 0 {
		return refs
	}

	walk := c.NewWalk()
	walk.Include(tip.ID, "")
	history := map[repo.ID]bool{}
	for commit := range walk.Commits() {
		history[commit.ID] = true
	}
	tags = slices.DeleteFunc(tags, func(tag repo.Ref) bool { return tag == tip || !history[c.source.peel(tag.ID)] })
	c.obtain(c.source, idsOf(tags), 0)
	return append(refs, tags...)
}

func idsOf(refs []repo.Ref) []repo.ID {
	return mapSlice(refs, func(ref repo.Ref) repo.ID { return ref.ID })
}

// copyStore copies the files of the source's objects, which is quicker than reading them.
func (c *cloner) copyStore(source *git) {
	if root, err := c.Proc.Root(source.Path("objects")+"/", proc.FollowNone); err == nil {
		c.copyTree(root, c.Path("objects"))
	}
	c.SetShallowEnds(source.ShallowEnds())
	c.Reopen()
}

func (g *git) copyTree(n *proc.Node, to string) {
	var err error
	if n.IsDir() {
		err = cmp.Or(g.FS.MkdirAll(to, 0o777), n.Children(func(child *proc.Node) { g.copyTree(child, to+"/"+child.Name) }))
	} else {
		err = g.copyFile(n.Path, to)
	}
	if err != nil {
		fatalf("failed to copy file to '%s': %v", to, err)
	}
}

func (g *git) copyFile(from, to string) error {
	source, err := g.Open(from)
	if err != nil {
		return err
	}
	target, err := g.OpenFile(to, os.O_WRONLY|os.O_CREATE, 0o444)
	if err != nil {
		return err
	}
	return cmp.Or(target.Copy(source), target.Close(), source.Close())
}

func (c *cloner) writeRefs(refs []repo.Ref) {
	var packed strings.Builder
	for _, ref := range refs {
		if branch, ok := strings.CutPrefix(ref.Name, "refs/heads/"); ok && !c.IsBare() {
			ref.Name = "refs/remotes/" + c.remote + "/" + branch
		}
		packed.WriteString(ref.ID.String() + " " + ref.Name + "\n")
	}
	c.Write("packed-refs", packed.String())
	c.Reload()
}

func (c *cloner) configure(address string) {
	for _, setting := range c.o.Values("c") {
		key, value, assigned := strings.Cut(setting, "=")
		c.checkKey(key, exitFatal)
		c.Set(key, choose(assigned, value, "true"))
	}
	section := "remote." + c.remote
	c.Set(section+".url", address)
	if c.o.Has("no-tags") {
		c.Set(section+".tagOpt", "--no-tags")
	}
	if c.IsBare() {
		return
	}
	trackers := "refs/remotes/" + c.remote + "/"
	switch tip := c.tip().Name; {
	case !c.isSingleBranch():
		c.Set(section+".fetch", "+refs/heads/*:"+trackers+"*")
	case strings.HasPrefix(tip, "refs/tags/"):
		c.Set(section+".fetch", "+"+tip+":"+tip)
	case c.branch != "":
		c.Set(section+".fetch", "+refs/heads/"+c.branch+":"+trackers+c.branch)
	}
	if !c.Ref(trackers + c.source.branch).IsZero() {
		c.Write(trackers+"HEAD", "ref: "+trackers+c.source.branch+"\n")
	}
}

func (c *cloner) checkOut(why string) {
	if c.IsBare() {
		return
	}
	tip := c.tip()
	id, found := c.Peel(tip.ID, "commit")
	if found && !strings.HasPrefix(tip.Name, "refs/heads/") {
		c.SetHead("", id, why)
	} else {
		c.Set("branch."+c.Branch()+".remote", c.remote)
		c.Set("branch."+c.Branch()+".merge", "refs/heads/"+c.Branch())
	}
	if !found {
		c.notef("warning: You appear to have cloned an empty repository.")
		return
	}
	c.SetRef("HEAD", id, why)
	if !c.o.Has("n") {
		c.Reset(c.FilesOf(id), false)
	}
}
