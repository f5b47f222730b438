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
Send commits to another repository in the sandbox.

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
}

func (g *git) push() {
	if len(g.operands())+len(g.remotes()) == 0 {
		fatalf("No configured push destination.\nEither specify the URL from the command-line or configure a remote repository using\n\n    git remote add <name> <url>\n\nand then push using the remote name\n\n    git push <name>\n")
	}
	p := g.connect(g.o.Arg(0, g.usualRemote()), true)
	defer p.Close()
	for _, hook := range []string{"pre-receive", "update", "post-receive", "post-update"} {
		if p.hookFile(hook) != "" {
			g.Unsupported("the receiver's " + hook + " hook")
		}
	}
	refs, heading := g.refsToPush(p), "To "+p.url+"\n"
	behind := false
	if g.o.Has("no-verify") || g.prePush(p, refs) {
		for _, ref := range refs {
			if line := g.pushRef(p, ref); line != "" && (!g.quiet || g.Status != 0) {
				g.notef("%s%s", heading, line)
				heading, behind = "", behind || strings.HasSuffix(line, "(non-fast-forward)") || strings.HasSuffix(line, "(fetch first)")
			}
		}
	} else {
		g.Status = 1
	}
	if g.Status != 0 {
		if g.notef("error: failed to push some refs to '%s'", p.url); behind {
			g.hint("pushupdaterejected", "The remote branch has commits that yours lacks. Pull them before you push again.")
		}
	} else if heading != "" {
		g.tellf("Everything up-to-date")
	}
}

func (g *git) refsToPush(p peer) (refs []pushed) {
	o, texts := g.o, g.operands()
	texts = texts[min(1, len(texts)):]
	if len(texts) == 0 && !o.Has("all", "tags") {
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
		case strings.HasPrefix(p.FullName(ref.to), "refs/"):
			ref.to = p.FullName(ref.to)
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
	for _, tag := range choose(o.Has("follow-tags"), g.Refs("refs/tags/"), nil) {
		id, ok := g.Peel(tag.ID, "commit")
		if ok && id != tag.ID && p.Ref(tag.Name).IsZero() && slices.ContainsFunc(refs, func(ref pushed) bool { return g.Kind(ref.id) == "commit" && g.IsAncestor(id, ref.id) }) {
			refs = append(refs, pushed{refspec{from: tag.Name, to: tag.Name}, tag.ID})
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
		if ref.id != p.Ref(ref.to) {
			lines += fmt.Sprintln(cmp.Or(g.RefOf(ref.from), ref.from, "(delete)"), ref.id, ref.to, p.Ref(ref.to))
		}
	}
	return g.spawn(false, []string{"sh", "-c", `printf %s "$3" | "$0" "$1" "$2"`, g.hookFile("pre-push"), cmp.Or(p.name, p.url), p.url, lines}) == 0
}

// pushRef moves one reference if it may, and returns the line that says so.
func (g *git) pushRef(p peer, ref pushed) string {
	o, old, tracker := g.o, p.Ref(ref.to), g.trackerOf(p.name, ref.to)
	flag, summary, note := g.moveSummary(ref.to, old, ref.id, ref.force || o.Has("f", "force-with-lease"))
	switch branch, isBranch := strings.CutPrefix(ref.to, "refs/heads/"); {
	case old == ref.id:
		flag = ""
	case o.Has("force-with-lease") && !o.Has("f") && g.Ref(tracker) != old:
		flag, summary, note = "!", "[rejected]", "stale info"
	case flag == "!" && !ref.id.IsZero():
	case isBranch && p.checkedOutAt(branch) != "":
		flag, summary, note = "!", "[remote rejected]", "branch is currently checked out"
	case ref.id.IsZero():
		flag, summary, note = "-", "[deleted]", ""
	}
	switch {
	case flag == "!":
		g.Status = 1
	case o.Has("n"):
	case flag == "-":
		if p.DeleteRef(ref.to); tracker != "" {
			g.DeleteRef(tracker)
		}
	default:
		p.CopyFrom(g.Repo, ref.id)
		if p.SetRef(ref.to, ref.id, "push"); tracker != "" {
			g.SetRef(tracker, ref.id, "update by push")
		}
		if full, _ := g.Follow(g.RefOf(ref.from)); o.Has("u") && tracker != "" && strings.HasPrefix(full, "refs/heads/") {
			g.track(repo.ShortName(full), tracker, false)
		}
	}
	return choose(flag == "", "", fmt.Sprintf(" %s %-17s %s%s%s", flag, summary, choose(ref.from == "", "", repo.ShortName(ref.from)+" -> "), repo.ShortName(ref.to), choose(note == "", "", " ("+note+")")))
}
