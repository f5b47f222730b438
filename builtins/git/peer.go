package git

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

// folderOf returns the folder that the address of a repository names. Any other address ends the command.
func (g *git) folderOf(url string) string {
	folder := strings.TrimPrefix(url, "file://")
	if host, _, ok := strings.Cut(folder, ":"); ok && !strings.Contains(host, "/") {
		g.ReportUnsupported(g.Args[0] + " over a network")
		fatalf("cannot reach '%s': git in this sandbox has no network, and reaches only repositories in its folders", url)
	}
	return folder
}

// A peer is another repository in the sandbox.
type peer struct {
	*git
	name, url string // the name is "" if it is not among the remotes
}

// connect opens a remote, or a repository by its address. The caller closes it.
func (g *git) connect(name string, toPush bool) peer {
	p := peer{url: name}
	if slices.Contains(g.remotes(), name) {
		p.name, p.url = name, g.remoteURL(name, toPush)
	}
	folder := g.folderOf(p.url)
	if !path.IsAbs(folder) {
		folder = path.Join(cmp.Or(g.Root, g.FS.Dir()), folder)
	}
	if p.git = g.openAt(folder); p.Dir == "" {
		p.git = g.openAt(folder + ".git")
	}
	if p.Dir == "" {
		fatalf("'%s' does not appear to be a git repository\nfatal: Could not read from remote repository.\n\nPlease make sure you have the correct access rights\nand the repository exists.", p.url)
	}
	g.refuseSealed("exchange objects")
	p.refuseSealed("exchange objects")
	return p
}

func (g *git) usualRemote() string {
	remotes := g.remotes()
	return cmp.Or(g.Config.Get("branch."+g.Branch()+".remote"), choose(len(remotes) == 1, strings.Join(remotes, ""), "origin"))
}

// A refspec maps references of one repository to those of another. Both sides may have a *.
type refspec struct {
	from, to string
	force    bool
}

func parseRefspec(text string) (s refspec) {
	text, s.force = strings.CutPrefix(text, "+")
	s.from, s.to, _ = strings.Cut(text, ":")
	return s
}

func (s refspec) apply(name string) (string, bool) {
	before, after, wild := strings.Cut(s.from, "*")
	middle, starts := strings.CutPrefix(name, before)
	middle, ends := strings.CutSuffix(middle, after)
	return strings.Replace(s.to, "*", middle, 1), starts && ends && (wild || middle == "")
}

func (g *git) fetchSpecs(remote string) (specs []refspec) {
	for _, s := range g.Config {
		if s.Key == "remote."+remote+".fetch" {
			specs = append(specs, parseRefspec(s.Value))
		}
	}
	return specs
}

// trackerOf returns the reference that follows one of a remote, or "".
func (g *git) trackerOf(remote, name string) string {
	for _, s := range g.fetchSpecs(remote) {
		if to, ok := s.apply(name); ok {
			return to
		}
	}
	return ""
}

// moveSummary says how a reference would move, as a flag and a text. The flag is ! if that needs force.
func (g *git) moveSummary(name string, old, fresh repo.ID, force bool) (flag, summary, note string) {
	isTag := strings.HasPrefix(name, "refs/tags/")
	switch {
	case old.IsZero():
		return "*", choose(isTag, "[new tag]", "[new branch]"), ""
	case !isTag && g.Kind(old) == "commit" && g.Kind(fresh) == "commit" && g.IsAncestor(old, fresh):
		return " ", g.Short(old) + ".." + g.Short(fresh), ""
	case force:
		return "+", old.String()[:7] + "..." + fresh.String()[:7], "forced update"
	}
	return "!", "[rejected]", choose(isTag, "already exists", choose(g.HasObject(old), "non-fast-forward", "fetch first"))
}

const lsRemoteUsage = `git ls-remote [OPTION]... [REPOSITORY [PATTERN]...]
List the references of another repository in the sandbox.

  -h, --heads      only branches
  -t, --tags       only tags
      --refs       not HEAD, nor what tags lead to
      --exit-code  end with status 2 if there is none
  -q, --quiet      do not print the address
`

func (g *git) lsRemote() {
	o, p := g.o, g.connect(g.o.Arg(0, g.usualRemote()), false)
	defer p.Close()
	if len(o.Args) == 0 {
		g.tellf("From %s", p.url)
	}
	patterns := mapSlice(o.Args[min(1, len(o.Args)):], func(pattern string) string { return "*/" + pattern })
	g.Status = choose(o.Has("exit-code"), 2, 0)
	for _, ref := range append([]repo.Ref{{Name: "HEAD", ID: p.Head()}}, p.Refs("refs/")...) {
		wanted := !o.Has("h", "t") || o.Has("h") && strings.HasPrefix(ref.Name, "refs/heads/") || o.Has("t") && strings.HasPrefix(ref.Name, "refs/tags/")
		peeled, _ := p.Peel(ref.ID, "")
		for i, line := range []repo.Ref{ref, {Name: ref.Name + "^{}", ID: choose(peeled == ref.ID, repo.ID{}, peeled)}} {
			if wanted && !line.ID.IsZero() && !(o.Has("refs") && (i > 0 || ref.Name == "HEAD")) && g.matchesAny(patterns, "/"+line.Name) {
				g.Stdout.Println(line.ID.String(), "\t", line.Name)
				g.Status = 0
			}
		}
	}
}
