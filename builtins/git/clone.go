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
Copy a repository that is in the sandbox.

  -b, --branch=NAME  check out this branch or tag
  -o, --origin=NAME  name the remote
  -n, --no-checkout  leave the work tree empty
      --bare         with no work tree
      --single-branch  fetch only that branch
      --depth=N      ignored, as for any local clone
  -l, --local, --no-hardlinks, --no-local  ignored
  -q, --quiet        print nothing
Unsupported: --mirror --recurse-submodules --recursive --filter --sparse -s --shared --reference
`

func (g *git) clone() {
	url, bare := g.need(1, 2)[0], g.o.Has("bare")
	from := g.folderOf(url)
	source := repo.OpenAt(g.Proc, from, nil)
	defer source.Close()
	name := strings.TrimSuffix(path.Base(strings.TrimSuffix(g.FS.Abs(from), "/.git")), ".git")
	dir := g.o.Arg(1, name+choose(bare, ".git", ""))
	wanted := g.o.Value("b", source.Branch())
	switch entries, _ := g.FS.ReadDir(dir); {
	case source.Dir == "":
		fatalf("repository '%s' does not exist", url)
	case source.Sealed:
		(&git{Repo: source}).refuseSealed("clone")
	case len(entries) > 0:
		fatalf("destination path '%s' already exists and is not an empty directory.", dir)
	case g.o.Has("b") && source.FullName(wanted) == "":
		fatalf("Remote branch %s not found in upstream origin", wanted)
	}
	g.tellf("Cloning into %s'%s'...", choose(bare, "bare repository ", ""), dir)
	clone, _ := g.create(dir, cmp.Or(wanted, "master"), bare)
	defer clone.Close()
	if root, err := g.Proc.Root(source.Path("objects"), proc.FollowNone); err == nil {
		g.copyTree(root, clone.Path("objects"))
	}
	if source.Has("shallow") {
		clone.Write("shallow", source.Read("shallow"))
	}
	clone.adopt(source, choose(from == url && !path.IsAbs(url), g.FS.Dir()+"/"+url, url), wanted)
	g.tellf("done.")
}

func (g *git) copyTree(n *proc.Node, to string) {
	var err error
	if n.IsDir() {
		err = cmp.Or(g.FS.MkdirAll(to, 0o777), n.Children(func(child *proc.Node) { g.copyTree(child, to+"/"+child.Name) }))
	} else {
		var source, target *proc.File
		if source, err = g.Open(n.Path); err == nil {
			if target, err = g.OpenFile(to, os.O_WRONLY|os.O_CREATE, 0o444); err == nil {
				err = cmp.Or(target.Copy(source), target.Close(), source.Close())
			}
		}
	}
	if err != nil {
		fatalf("failed to copy file to '%s': %v", to, err)
	}
}

// adopt gives a fresh clone the references of its source, and checks out one of them.
func (g *git) adopt(source *repo.Repo, url, wanted string) {
	remote, bare, why := g.o.Value("o", "origin"), g.Root == "", "clone: from "+url
	g.Set("remote."+remote+".url", url)
	packed := ""
	for _, ref := range slices.Concat(source.Refs("refs/heads/"), source.Refs("refs/tags/")) {
		if tip, _ := source.ResolveAs(wanted, "commit"); g.o.Has("single-branch") && repo.ShortName(ref.Name) != wanted {
			if id, ok := source.Peel(ref.ID, "commit"); !ok || strings.HasPrefix(ref.Name, "refs/heads/") || !source.IsAncestor(id, tip) {
				continue
			}
		}
		packed += ref.ID.String() + " " + choose(bare, ref.Name, strings.Replace(ref.Name, "refs/heads/", "refs/remotes/"+remote+"/", 1)) + "\n"
	}
	g.Write("packed-refs", packed)
	if g.Reload(); bare {
		return
	}
	branches := choose(g.o.Has("single-branch"), wanted, "*")
	g.Set("remote."+remote+".fetch", "+refs/heads/"+branches+":refs/remotes/"+remote+"/"+branches)
	if !g.Ref("refs/remotes/" + remote + "/" + source.Branch()).IsZero() {
		g.Write("refs/remotes/"+remote+"/HEAD", "ref: refs/remotes/"+remote+"/"+source.Branch()+"\n")
	}
	id, found := source.ResolveAs(cmp.Or(wanted, "HEAD"), "commit")
	if found && source.Ref("refs/heads/"+wanted).IsZero() {
		g.SetHead("", id, why)
	} else {
		g.Set("branch."+wanted+".remote", remote)
		g.Set("branch."+wanted+".merge", "refs/heads/"+wanted)
	}
	if !found {
		g.notef("warning: You appear to have cloned an empty repository.")
	} else if g.SetRef("HEAD", id, why); !g.o.Has("n") {
		g.Reset(g.FilesOf(id), false)
	}
}
