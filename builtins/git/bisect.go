package git

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/proc"
)

const bisectUsage = `git bisect (start [BAD [GOOD]...] | bad [COMMIT] | good [COMMIT]... | skip [COMMIT]... | run COMMAND... | log | reset [COMMIT])
Find the commit that brought in a fault, by halving the history.

      --first-parent  follow only first parents
Unsupported: --no-checkout --term-old --term-new --term-good --term-bad
`

const bisectRefs = "refs/bisect/"

func (g *git) bisect() {
	args := g.Args[1:]
	if len(args) > 1 && args[0] == "run" {
		g.bisectRun(args[1:])
		return
	}
	g.parse("bisect", args, bisectUsage)
	switch verb, names := g.o.Need(1, proc.Any)[0], g.o.Args[1:]; verb {
	case "start":
		g.startBisection(names)
	case "bad", "good", "skip":
		g.judge(verb, names)
	case "log":
		if !g.Has("BISECT_LOG") {
			g.failf(1, "error: We are not bisecting.")
		}
		g.Stdout.Print(g.Read("BISECT_LOG"))
	case "reset":
		if !g.Has("BISECT_START") {
			g.Stdout.Println("We are not bisecting.")
			return
		}
		g.call("checkout", g.o.Arg(1, strings.TrimSpace(g.Read("BISECT_START"))), "--")
		g.endBisection()
	default:
		g.Unsupported(verb)
	}
}

func (g *git) endBisection() {
	for _, ref := range g.Refs(bisectRefs) {
		g.DeleteRef(ref.Name)
	}
	g.Remove("BISECT_START", "BISECT_LOG", "BISECT_TERMS", "BISECT_NAMES", "BISECT_FIRST_PARENT", "BISECT_EXPECTED_REV", "BISECT_ANCESTORS_OK")
}

func (g *git) logBisection(format string, args ...any) {
	g.Write("BISECT_LOG", g.Read("BISECT_LOG")+fmt.Sprintf(format, args...)+"\n")
}

func singleQuoted(words []string) string {
	return strings.Join(mapSlice(words, func(word string) string { return " '" + strings.ReplaceAll(word, "'", `'\''`) + "'" }), "")
}

func (g *git) startBisection(names []string) {
	if len(g.paths) > 0 {
		g.Unsupported("a search that is limited to paths")
	}
	ids := mapSlice(names, func(name string) repo.ID {
		return g.resolve(name, "commit", "'%s' does not appear to be a valid revision")
	})
	start := cmp.Or(g.Read("BISECT_START"), cmp.Or(g.Branch(), g.Head().String())+"\n")
	g.endBisection()
	g.Write("BISECT_START", start)
	g.Write("BISECT_NAMES", "\n")
	if g.Write("BISECT_TERMS", "bad\ngood\n"); g.o.Has("first-parent") {
		g.Write("BISECT_FIRST_PARENT", "\n")
	}
	for i, id := range ids {
		g.markCommit(choose(i == 0, "bad", "good"), id)
	}
	g.logBisection("git bisect start%s", singleQuoted(g.Args[2:]))
	g.bisectNext()
}

func (g *git) markCommit(verdict string, id repo.ID) {
	g.SetRef(bisectRefs+verdict+choose(verdict == "bad", "", "-"+id.String()), id, "")
	g.logBisection("# %s: [%s] %s", verdict, id, g.Commit(id).Subject())
}

// judge marks commits, by default the current one, and moves on. It reports whether the search is over.
func (g *git) judge(verdict string, names []string) bool {
	if !g.Has("BISECT_START") {
		g.failf(1, "You need to start by \"git bisect start\"\n")
	}
	for _, name := range choose(len(names) == 0, []string{"HEAD"}, names) {
		id := g.resolve(name, "commit", "Bad rev input: %s")
		g.markCommit(verdict, id)
		g.logBisection("git bisect %s %s", verdict, id)
	}
	return g.bisectNext()
}

func (g *git) marked(verdict string) []repo.ID {
	refs := slices.DeleteFunc(g.Refs(bisectRefs), func(ref repo.Ref) bool { return !strings.HasPrefix(ref.Name, bisectRefs+verdict) })
	return mapSlice(refs, func(ref repo.Ref) repo.ID { return ref.ID })
}

// bisectNext checks out the next commit to test, or reports the first bad one and returns true.
func (g *git) bisectNext() bool {
	bad, good, skipped := g.Ref(bisectRefs+"bad"), g.marked("good"), g.marked("skip")
	if bad.IsZero() || good == nil {
		waiting := choose(good != nil, "bad commit, "+plural(len(good), "good commit")+" known", choose(bad.IsZero(), "both good and bad commits", "good commit(s), bad commit known"))
		g.Stdout.Println("status: waiting for ", waiting)
		g.logBisection("# status: waiting for %s", waiting)
		return false
	}
	if slices.Contains(good, bad) {
		g.Stdout.Println(bad.String(), " was both good and bad")
		exit(1)
	}
	for _, base := range g.MergeBases(bad, good...) {
		if base == bad {
			g.failf(1, "Some good revs are not ancestors of the bad rev.\ngit bisect cannot work properly in this case.\nMaybe you mistook good and bad revs?")
		} else if !slices.Contains(good, base) && !slices.Contains(skipped, base) {
			g.Stdout.Println("Bisecting: a merge base must be tested")
			g.visit(base)
			return false
		}
	}
	w := g.NewWalk()
	w.FirstParent = g.Has("BISECT_FIRST_PARENT")
	w.Include(bad, "")
	for _, id := range good {
		w.Exclude(id)
	}
	suspects := slices.Collect(w.Commits())
	next, reaches := g.middle(suspects, func(id repo.ID) bool { return id == bad || slices.Contains(skipped, id) })
	switch n := len(suspects); {
	case next != nil:
		steps := bits.Len(uint(n)) - 1
		g.Stdout.Printf("Bisecting: %s left to test after this (roughly %s)\n", plural(n-reaches-1, "revision"), plural(choose(n < 3, 0, choose(1<<steps < 3*(n-1<<steps), steps, steps-1)), "step"))
		g.visit(next.ID)
		return false
	case n > 1:
		ids := mapSlice(append(suspects[1:], suspects[0]), func(n *repo.Node) string { return n.ID.String() + "\n" })
		g.Stdout.Println("There are only 'skip'ped commits left to test.\nThe first bad commit could be any of:\n", strings.Join(ids, ""), "We cannot bisect more!")
		exit(2)
	}
	g.Stdout.Println(bad.String(), " is the first bad commit")
	g.call("show", "--stat", "--summary", "--no-renames", "--no-decorate", bad.String(), "--")
	g.logBisection("# first bad commit: [%s] %s", bad, g.Commit(bad).Subject())
	return true
}

func (g *git) visit(id repo.ID) {
	g.call("checkout", "-q", id.String(), "--")
	g.Stdout.Println("[", id.String(), "] ", g.Commit(id).Subject())
}

// middle returns the commit that leads to nearest half of the suspects, and to how many. Among equals
// it prefers a merge, then the oldest, but a commit with no suspect before it least.
func (g *git) middle(suspects []*repo.Node, isSettled func(repo.ID) bool) (best *repo.Node, reaches int) {
	weights := map[*repo.Node]int{}
	for _, n := range suspects {
		weights[n] = 0
	}
	bestScore := -1
	for _, n := range slices.Backward(suspects) {
		parents := slices.DeleteFunc(slices.Clone(n.Links), func(parent *repo.Node) bool { _, suspect := weights[parent]; return !suspect })
		if len(parents) == 1 && weights[parents[0]] > 0 {
			weights[n] = weights[parents[0]] + 1
		} else {
			weights[n] = g.countWithin(n, weights)
		}
		distance := min(weights[n], len(suspects)-weights[n])
		if score := 3*distance + choose(distance == len(suspects)/2, min(2, len(parents)), 0); score > bestScore && !isSettled(n.ID) {
			best, bestScore = n, score
		}
	}
	return best, weights[best]
}

func (g *git) countWithin(start *repo.Node, within map[*repo.Node]int) int {
	seen := map[*repo.Node]bool{start: true}
	for queue := []*repo.Node{start}; len(queue) > 0; queue = queue[1:] {
		g.Meter.Tick()
		for _, parent := range queue[0].Links {
			if _, ok := within[parent]; ok && !seen[parent] {
				seen[parent], queue = true, append(queue, parent)
			}
		}
	}
	return len(seen)
}

func (g *git) bisectRun(command []string) {
	if g.marked("bad") == nil || g.marked("good") == nil {
		g.failf(1, "error: You need to give me at least one bad and good revision.")
	}
	for found, line := false, singleQuoted(command); !found; {
		g.Stdout.Println("running ", line)
		status := g.shell(line)
		if status >= 126 {
			g.failf(1, "error: bisect run failed: exit code %d from '%s' is 126 or more", status, line)
		}
		found = g.judge(choose(status == 0, "good", choose(status == 125, "skip", "bad")), nil)
	}
	g.Stdout.Print("bisect found first bad commit") // git 2.39 leaves this line open
}
