package git

import (
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

// A tracking is how a branch stands to its upstream.
type tracking struct {
	upstream      string
	gone          bool
	ahead, behind int
}

func (g *git) tracking(branch string) tracking {
	upstream := g.Upstream(branch)
	if upstream == "" {
		return tracking{}
	}
	ours, theirs := g.Ref("refs/heads/"+branch), g.Ref(upstream)
	if ours.IsZero() || theirs.IsZero() {
		return tracking{upstream: repo.ShortName(upstream), gone: true}
	}
	return tracking{repo.ShortName(upstream), false, len(g.Range(theirs, ours)), len(g.Range(ours, theirs))}
}

func (t tracking) String() string { return t.painted(false) }

func (t tracking) painted(p painter) string {
	ahead, behind := "ahead "+p.paint(green, strconv.Itoa(t.ahead)), "behind "+p.paint(red, strconv.Itoa(t.behind))
	return choose(t.gone, "gone", strings.Trim(choose(t.ahead > 0, ahead, "")+", "+choose(t.behind > 0, behind, ""), ", "))
}

func (g *git) printTracking() bool {
	t := g.tracking(g.Branch())
	switch out := g.Stdout; {
	case t.upstream == "":
		return false
	case t.gone:
		out.Printf("Your branch is based on '%s', but the upstream is gone.\n", t.upstream)
		g.advise(`use "git branch --unset-upstream" to fixup`)
	case t.ahead+t.behind == 0:
		out.Printf("Your branch is up to date with '%s'.\n", t.upstream)
	case t.behind == 0:
		out.Printf("Your branch is ahead of '%s' by %s.\n", t.upstream, plural(t.ahead, "commit"))
		g.advise(`use "git push" to publish your local commits`)
	case t.ahead == 0:
		out.Printf("Your branch is behind '%s' by %s, and can be fast-forwarded.\n", t.upstream, plural(t.behind, "commit"))
		g.advise(`use "git pull" to update your local branch`)
	default:
		out.Printf("Your branch and '%s' have diverged,\nand have %d and %d different commits each, respectively.\n", t.upstream, t.ahead, t.behind)
		g.advise(`use "git pull" to merge the remote branch into yours`)
	}
	return true
}
