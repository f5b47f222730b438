package git

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/git/repo"
	"github.com/vsh/vsh/proc"
)

const initUsage = `git init [OPTION]... [DIR]
Make an empty repository.

  -b, --initial-branch=NAME  name its first branch
      --bare                 with no work tree
  -q, --quiet                print nothing
Unsupported: --template --separate-git-dir --shared --object-format
`

func (g *git) init() {
	g.need(0, 1)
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
	return &git{Repo: repo.OpenAt(g.Proc, choose(path.Base(store) == ".git", path.Dir(store), store), g.overrides), o: g.o, quiet: g.quiet}, existed
}

const cloneUsage = `git clone [OPTION]... SOURCE [DIR]
Copy a repository that is in the sandbox.

  -b, --branch=NAME  check out this branch or tag
  -o, --origin=NAME  name the remote
  -n, --no-checkout  leave the work tree empty
      --bare         with no work tree
      --depth=N      ignored, as for any local clone
  -l, --local, --no-hardlinks, --no-local  ignored
  -q, --quiet        print nothing
Unsupported: --mirror --single-branch --recurse-submodules --recursive --filter --sparse -s --shared --reference
`

func (g *git) clone() {
	url, bare := g.need(1, 2)[0], g.o.Has("bare")
	from := strings.TrimPrefix(url, "file://")
	if host, _, ok := strings.Cut(from, ":"); ok && !strings.Contains(host, "/") {
		g.ReportUnsupported("git clone over a network")
		fatalf("cannot clone '%s': the sandbox does not reach the network; only a folder can be cloned", url)
	}
	source := repo.OpenAt(g.Proc, from, nil)
	defer source.Close()
	name := strings.TrimSuffix(path.Base(strings.TrimSuffix(g.FS.Abs(from), "/.git")), ".git")
	dir := g.o.Arg(1, name+choose(bare, ".git", ""))
	wanted := g.o.Value("b", source.Branch())
	switch entries, _ := g.FS.ReadDir(dir); {
	case source.Dir == "":
		fatalf("repository '%s' does not exist", url)
	case source.Sealed:
		fatalf("cannot clone '%s': its objects are sealed, as they may hold files that the shell's ignore patterns hide", url)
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
	clone.adopt(source, choose(from == url, path.Dir(g.FS.Abs(from)+"/x")+choose(from == ".", "/.", ""), url), wanted)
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
		packed += ref.ID.String() + " " + choose(bare, ref.Name, strings.Replace(ref.Name, "refs/heads/", "refs/remotes/"+remote+"/", 1)) + "\n"
	}
	g.Write("packed-refs", packed)
	if g.Reload(); bare {
		return
	}
	g.Set("remote."+remote+".fetch", "+refs/heads/*:refs/remotes/"+remote+"/*")
	if source.Branch() != "" && !source.Head().IsZero() {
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

const remoteUsage = `git remote [-v] [add NAME URL | remove NAME | rename OLD NEW | get-url NAME | set-url NAME URL]
List and change the addresses of other repositories.

  -v, --verbose  show the addresses
      --push     the address to push to
`

func (g *git) remotes() (names []string) {
	for _, s := range g.Config {
		if rest, ok := strings.CutPrefix(s.Key, "remote."); ok && strings.Contains(rest, ".") {
			names = append(names, rest[:strings.LastIndexByte(rest, '.')])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (g *git) remote() {
	verb, name := g.o.Arg(0, ""), g.o.Arg(1, "")
	url := func(name string, push bool) string {
		return cmp.Or(choose(push, g.Config.Get("remote."+name+".pushurl"), ""), g.Config.Get("remote."+name+".url"))
	}
	operands := map[string]int{"": 0, "add": 3, "remove": 2, "rm": 2, "rename": 3, "get-url": 2, "set-url": 3}
	if _, known := operands[verb]; !known {
		g.Unsupported(verb)
	}
	g.need(operands[verb], operands[verb])
	if exists := slices.Contains(g.remotes(), name); verb == "add" && exists {
		g.failf(3, "error: remote %s already exists.", name)
	} else if verb != "add" && verb != "" && !exists {
		g.failf(2, "error: No such remote%s '%s'", choose(strings.HasSuffix(verb, "url"), "", ":"), name)
	}
	switch verb {
	case "":
		for _, name := range g.remotes() {
			g.Stdout.Println(name, choose(g.o.Has("v"), "\t"+url(name, false)+" (fetch)\n"+name+"\t"+url(name, true)+" (push)", ""))
		}
	case "get-url":
		g.Stdout.Println(url(name, g.o.Has("push")))
	case "add", "set-url":
		if g.Set("remote."+name+choose(g.o.Has("push"), ".pushurl", ".url"), g.o.Args[2]); verb == "add" {
			g.Set("remote."+name+".fetch", "+refs/heads/*:refs/remotes/"+name+"/*")
		}
	default:
		g.renameRemote(name, g.o.Arg(2, ""))
	}
}

// renameRemote removes a remote if there is no new name.
func (g *git) renameRemote(from, to string) {
	g.RenameSection(g.Path("config"), "remote."+from, choose(to == "", "", "remote."+to))
	if to != "" {
		g.Set("remote."+to+".fetch", "+refs/heads/*:refs/remotes/"+to+"/*")
	}
	for _, ref := range g.Refs("refs/remotes/" + from + "/") {
		if g.DeleteRef(ref.Name); to != "" {
			g.SetRef(strings.Replace(ref.Name, "/"+from+"/", "/"+to+"/", 1), ref.ID, "remote: renamed "+ref.Name)
		}
	}
	for _, s := range slices.Clone(g.Config) {
		if branch, ok := strings.CutSuffix(s.Key, ".remote"); ok && s.Value == from && to != "" {
			g.Set(s.Key, to)
		} else if ok && s.Value == from {
			g.Set(s.Key)
			g.Set(branch + ".merge")
		}
	}
}
