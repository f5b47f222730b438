package git

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

// An advertisement is the references that another repository had when it was reached.
type advertisement struct {
	refs   []repo.Ref // all but HEAD, in order
	peeled map[repo.ID]repo.ID
	head   repo.ID
	branch string // that HEAD is on, or ""
}

func (a advertisement) ref(name string) repo.ID {
	if name == "HEAD" {
		return a.head
	}
	i, found := slices.BinarySearchFunc(a.refs, name, func(ref repo.Ref, name string) int { return strings.Compare(ref.Name, name) })
	if !found {
		return repo.ID{}
	}
	return a.refs[i].ID
}

func (a advertisement) under(prefix string) []repo.Ref {
	return slices.DeleteFunc(slices.Clone(a.refs), func(ref repo.Ref) bool { return !strings.HasPrefix(ref.Name, prefix) })
}

// fullName returns the reference that a short name stands for, or "".
func (a advertisement) fullName(name string) string {
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"} {
		if !a.ref(prefix + name).IsZero() {
			return prefix + name
		}
	}
	return ""
}

// peel returns what a tag leads to, and any other object as it is.
func (a advertisement) peel(id repo.ID) repo.ID { return cmp.Or(a.peeled[id], id) }

// A peer is another repository: either in the sandbox, or on a server.
type peer struct {
	advertisement
	local     *git
	server    *server
	name, url string // the name is "" if it is not among the remotes
}

func (p peer) close() {
	if p.local != nil {
		p.local.Close()
	}
}

// connect opens a remote, or a repository by its address. The caller closes it.
func (g *git) connect(name string, toPush bool) peer {
	isRemote := slices.Contains(g.remotes(), name)
	address := g.rewritten(name, toPush)
	if isRemote {
		address = g.remoteURL(name, toPush)
	}
	p := g.reachFrom(cmp.Or(g.Root, g.FS.Dir()), address, toPush)
	if p == nil {
		fatalf("'%s' does not appear to be a git repository\nfatal: Could not read from remote repository.\n\n"+
			"Please make sure you have the correct access rights\nand the repository exists.", address)
	}
	if isRemote {
		p.name = name
	}
	return *p
}

// reachFrom opens the repository at an address, which may be relative to dir. It returns nil for a folder that has none.
func (g *git) reachFrom(dir, address string, toPush bool) *peer {
	if isHTTP(address) && g.setup.Transport != nil {
		s := &server{git: g, url: strings.TrimRight(address, "/")}
		offered := s.advertise(choose(toPush, receivePack, uploadPack))
		slices.SortFunc(offered.refs, func(a, b repo.Ref) int { return strings.Compare(a.Name, b.Name) })
		return &peer{advertisement: offered, server: s, url: withoutUser(address)}
	}
	folder := g.folderOf(address)
	if !path.IsAbs(folder) {
		folder = path.Join(dir, folder)
	}
	other := g.openAt(folder)
	if other.Dir == "" {
		other = g.openAt(folder + ".git")
	}
	if other.Dir == "" {
		return nil
	}
	other.IgnoreReplacements()
	offered := advertisement{refs: other.Refs("refs/"), peeled: map[repo.ID]repo.ID{}, head: other.Head(), branch: other.Branch()}
	for _, tag := range offered.under("refs/tags/") {
		offered.peeled[tag.ID], _ = other.Peel(tag.ID, "")
	}
	return &peer{advertisement: offered, local: other, url: address}
}

// folderOf returns the folder that the address of a repository names. Any other address ends the command.
func (g *git) folderOf(address string) string {
	folder := g.InSandbox(strings.TrimPrefix(address, "file://"))
	host, _, hasHost := strings.Cut(folder, ":")
	if !hasHost || strings.Contains(host, "/") {
		return folder
	}
	g.ReportUnsupported(g.Args[0] + " over a network")
	if isHTTP(address) {
		fatalf("cannot reach '%s': git in this sandbox has no network; its operator can allow a host with --allow-net",
			withoutUser(address))
	}
	fatalf("cannot reach '%s': git in this sandbox has no network but HTTP and HTTPS", address)
	return ""
}

// obtain gets some objects of a peer, with their history, or with a depth only that many commits of it.
func (g *git) obtain(p peer, ids []repo.ID, depth int) {
	seen := map[repo.ID]bool{}
	ids = slices.DeleteFunc(ids, func(id repo.ID) bool {
		isNeedless := id.IsZero() || seen[id] || depth == 0 && g.HasObject(id)
		seen[id] = true
		return isNeedless
	})
	switch {
	case len(ids) == 0:
	case p.server != nil:
		p.server.fetchPack(g, ids, depth)
	case depth > 0:
		g.CopyToDepth(p.local.Repo, ids, depth)
	default:
		for _, id := range ids {
			g.CopyFrom(p.local.Repo, id)
		}
	}
}

// depth returns how many commits of each history are asked for, or 0 for all that are new.
func (g *git) depth() int {
	const all = 1<<31 - 1 // as the protocol has it
	switch {
	case g.uses("unshallow") && !g.Has("shallow"):
		fatalf("--unshallow on a complete repository does not make sense")
	case g.uses("unshallow"):
		return all
	case !g.uses("depth"):
		return 0
	}
	depth := repo.Number(g.o.Value("depth", ""))
	if depth <= 0 {
		fatalf("depth %s is not a positive number", g.o.Value("depth", ""))
	}
	return depth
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
List the references of another repository.

  -h, --heads      only branches
  -t, --tags       only tags
      --refs       not HEAD, nor what tags lead to
      --exit-code  end with status 2 if there is none
  -q, --quiet      do not print the address
`

func (g *git) lsRemote() {
	o, p := g.o, g.connect(g.o.Arg(0, g.usualRemote()), false)
	defer p.close()
	if len(o.Args) == 0 {
		g.tellf("From %s", p.url)
	}
	patterns := mapSlice(o.Args[min(1, len(o.Args)):], func(pattern string) string { return "*/" + pattern })
	g.Status = choose(o.Has("exit-code"), 2, 0)
	for _, ref := range append([]repo.Ref{{Name: "HEAD", ID: p.head}}, p.refs...) {
		wanted := !o.Has("h", "t") || o.Has("h") && strings.HasPrefix(ref.Name, "refs/heads/") || o.Has("t") && strings.HasPrefix(ref.Name, "refs/tags/")
		peeled := p.peel(ref.ID)
		for i, line := range []repo.Ref{ref, {Name: ref.Name + "^{}", ID: choose(peeled == ref.ID, repo.ID{}, peeled)}} {
			if wanted && !line.ID.IsZero() && !(o.Has("refs") && (i > 0 || ref.Name == "HEAD")) && g.matchesAny(patterns, "/"+line.Name) {
				g.Stdout.Println(line.ID.String(), "\t", line.Name)
				g.Status = 0
			}
		}
	}
}
