package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/proc"
)

const pushUsage = `git push [OPTION]... [REPOSITORY [REFSPEC]...]
Send commits to another repository.

      --all               every branch
      --tags              every tag
      --follow-tags       the tags with a message that the commits lead to
  -d, --delete            delete the named references there
  -f, --force             move them even if that loses commits
      --force-with-lease  only if they are where they were last seen
  -u, --set-upstream      make them the branches' upstreams
  -n, --dry-run           only say what would be done
      --no-verify         do not run the pre-push hook
  -q, --quiet             print only errors
Unsupported: --mirror --prune --atomic --porcelain -o --push-option --signed
`

// A pushed is a reference of a peer, and what it is to become.
type pushed struct {
	refspec
	id repo.ID // zero to delete it

	flag, summary, note string // as they are printed; the flag is ! if it is refused, and "" if there is nothing to do
}

func (g *git) push() {
	if len(g.operands())+len(g.remotes()) == 0 {
		fatalf("No configured push destination.\nEither specify the URL from the command-line or configure a remote repository using\n\n" +
			"    git remote add <name> <url>\n\nand then push using the remote name\n\n    git push <name>\n")
	}
	usual := cmp.Or(g.Config.Get("branch."+g.Branch()+".pushremote"), g.Config.Get("remote.pushdefault"), g.usualRemote())
	p := g.connect(g.o.Arg(0, usual), true)
	defer p.close()
	g.refuseSetting("remote." + p.name + ".mirror")
	for _, hook := range []string{"pre-receive", "update", "post-receive", "post-update"} {
		if p.local != nil && p.local.hookFile(hook) != "" {
			g.Unsupported("the receiver's " + hook + " hook")
		}
	}
	refs := g.refsToPush(p)
	if !g.o.Has("no-verify") && !g.prePush(p, refs) {
		g.failf(1, "error: failed to push some refs to '%s'", p.url)
	}
	for i := range refs {
		g.judgePush(p, &refs[i])
	}
	if !g.o.Has("n") {
		g.send(p, refs)
		for _, ref := range refs {
			g.trackPush(p, ref)
		}
	}
	g.reportPush(p, refs)
}

func (g *git) reportPush(p peer, refs []pushed) {
	heading := "To " + p.url + "\n"
	isBehind := false
	for _, ref := range refs {
		if ref.flag == "!" {
			g.Status = 1
		}
		if ref.flag != "" && (!g.quiet || g.Status != 0) {
			g.notef("%s%s", heading, ref)
			heading = ""
			isBehind = isBehind || ref.note == "non-fast-forward" || ref.note == "fetch first"
		}
	}
	if g.Status != 0 {
		g.notef("error: failed to push some refs to '%s'", p.url)
	} else if heading != "" {
		g.tellf("Everything up-to-date")
	}
	if isBehind {
		g.hint("pushupdaterejected", "The remote branch has commits that yours lacks. Pull them before you push again.")
	}
}

func (ref pushed) String() string {
	line := fmt.Sprintf(" %s %-17s ", ref.flag, ref.summary)
	if ref.from != "" {
		line += repo.ShortName(ref.from) + " -> "
	}
	line += repo.ShortName(ref.to)
	if ref.note != "" {
		line += " (" + ref.note + ")"
	}
	return line
}

func (ref *pushed) refuse(summary, why string) { ref.flag, ref.summary, ref.note = "!", summary, why }

func (g *git) refsToPush(p peer) (refs []pushed) {
	o, texts := g.o, g.operands()
	texts = texts[min(1, len(texts)):]
	if len(texts) == 0 && !o.Has("all", "tags") {
		g.refuseSetting("remote." + p.name + ".push")
		texts = []string{g.usualPush(p)}
	}
	for _, ref := range slices.Concat(choose(o.Has("all"), g.Refs("refs/heads/"), nil), choose(o.Has("tags"), g.Refs("refs/tags/"), nil)) {
		texts = append(texts, ref.Name)
	}
	for _, text := range texts {
		ref := pushed{refspec: parseRefspec(choose(o.Has("d"), ":", "") + text)}
		full, _ := g.Follow(g.RefOf(ref.from))
		if ref.from != "" {
			var found bool
			if ref.id, found = g.Resolve(ref.from); !found {
				g.failf(1, "error: src refspec %s does not match any\nerror: failed to push some refs to '%s'", ref.from, p.url)
			}
		}
		switch kind := choose(strings.HasPrefix(full, "refs/tags/"), "refs/tags/", "refs/heads/"); {
		case ref.to == "" && strings.HasPrefix(full, "refs/"):
			ref.to = full
		case strings.HasPrefix(p.fullName(ref.to), "refs/"):
			ref.to = p.fullName(ref.to)
		case ref.from == "":
			g.failf(1, "error: unable to delete '%s': remote ref does not exist\nerror: failed to push some refs to '%s'", ref.to, p.url)
		case strings.HasPrefix(ref.to, "refs/"):
		case strings.HasPrefix(full, kind):
			ref.to = kind + ref.to
		default:
			g.failf(1, "error: The destination you provided is not a full refname (i.e.,\nstarting with \"refs/\").\nerror: failed to push some refs to '%s'", p.url)
		}
		refs = append(refs, ref)
	}
	for _, tag := range choose(o.Has("follow-tags") || g.Config.Bool("push.followtags", false), g.Refs("refs/tags/"), nil) {
		id, ok := g.Peel(tag.ID, "commit")
		if ok && id != tag.ID && p.ref(tag.Name).IsZero() && slices.ContainsFunc(refs, func(ref pushed) bool { return g.Kind(ref.id) == "commit" && g.IsAncestor(id, ref.id) }) {
			refs = append(refs, pushed{refspec: refspec{from: tag.Name, to: tag.Name}, id: tag.ID})
		}
	}
	return refs
}

// usualPush returns the refspec for the current branch.
func (g *git) usualPush(p peer) string {
	branch, how := g.Branch(), cmp.Or(g.Config.Get("push.default"), "simple")
	switch merge := g.Config.Get("branch." + branch + ".merge"); {
	case how != "simple" && how != "current" && how != "upstream":
		g.Unsupported("push.default = " + how)
	case branch == "":
		fatalf("You are not currently on a branch.")
	case how == "current" || p.name != g.usualRemote():
	case merge == "" && g.Config.Bool("push.autosetupremote", false):
		g.o.All = append(g.o.All, proc.Option{Name: "u"})
	case merge == "":
		fatalf("The current branch %s has no upstream branch.\nTo push the current branch and set the remote as upstream, use\n\n    git push --set-upstream %s %[1]s\n\n"+
			"To have this happen automatically for branches without a tracking\nupstream, see 'push.autoSetupRemote' in 'git help config'.\n", branch, p.name)
	case how == "simple" && merge != "refs/heads/"+branch:
		fatalf("The upstream branch of your current branch does not match\nthe name of your current branch.")
	default:
		return branch + ":" + merge
	}
	return branch
}

func (g *git) prePush(p peer, refs []pushed) bool {
	if g.hookFile("pre-push") == "" {
		return true
	}
	lines := ""
	for _, ref := range refs {
		if ref.id != p.ref(ref.to) {
			lines += fmt.Sprintln(cmp.Or(g.RefOf(ref.from), ref.from, "(delete)"), ref.id, ref.to, p.ref(ref.to))
		}
	}
	return g.spawn(false, []string{"sh", "-c", `printf %s "$3" | "$0" "$1" "$2"`, g.hookFile("pre-push"), cmp.Or(p.name, p.url), p.url, lines}) == 0
}

// judgePush decides whether a reference may move, as far as can be told from here.
func (g *git) judgePush(p peer, ref *pushed) {
	old := p.ref(ref.to)
	ref.flag, ref.summary, ref.note = g.moveSummary(ref.to, old, ref.id, ref.force || g.o.Has("f", "force-with-lease"))
	switch {
	case old == ref.id:
		ref.flag = ""
	case g.o.Has("force-with-lease") && !g.o.Has("f") && g.Ref(g.trackerOf(p.name, ref.to)) != old:
		ref.refuse("[rejected]", "stale info")
	case ref.id.IsZero():
		ref.flag, ref.summary, ref.note = "-", "[deleted]", ""
	}
	if p.local == nil || ref.flag == "" || ref.flag == "!" {
		return
	}
	switch branch, isBranch := strings.CutPrefix(ref.to, "refs/heads/"); {
	case !isBranch:
	case p.local.checkedOutAt(branch) != "":
		ref.refuse("[remote rejected]", "branch is currently checked out")
	case ref.flag == "-" && p.local.Config.Bool("receive.denydeletes", false):
		ref.refuse("[remote rejected]", "deletion prohibited")
	case ref.flag == "+" && p.local.Config.Bool("receive.denynonfastforwards", false):
		ref.refuse("[remote rejected]", "non-fast-forward")
	}
}

// send moves the peer's references that may move.
func (g *git) send(p peer, refs []pushed) {
	var moving []*pushed
	for i, ref := range refs {
		if ref.flag != "" && ref.flag != "!" {
			moving = append(moving, &refs[i])
		}
	}
	var refusals map[string]string
	if p.server != nil && moving != nil {
		refusals = p.server.sendPack(p.advertisement, moving)
	}
	for _, ref := range moving {
		switch {
		case refusals[ref.to] != "":
			ref.refuse("[remote rejected]", refusals[ref.to])
		case p.local == nil:
		case ref.id.IsZero():
			p.local.DeleteRef(ref.to)
		default:
			p.local.CopyFrom(g.Repo, ref.id)
			p.local.SetRef(ref.to, ref.id, "push")
		}
	}
}

// trackPush notes here what a reference of the peer has become.
func (g *git) trackPush(p peer, ref pushed) {
	tracker := g.trackerOf(p.name, ref.to)
	switch {
	case tracker == "" || ref.flag == "!":
	case ref.id.IsZero():
		g.DeleteRef(tracker)
	default:
		g.SetRef(tracker, ref.id, "update by push")
		if full, _ := g.Follow(g.RefOf(ref.from)); g.o.Has("u") && strings.HasPrefix(full, "refs/heads/") {
			g.track(repo.ShortName(full), tracker, false)
		}
	}
}
