package git

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const describeUsage = `git describe [OPTION]... [COMMIT]...
Name a commit after the nearest tag before it.

      --tags           use tags without a message too
      --all            use any reference
      --match=GLOB     only tags that match
      --exclude=GLOB   not those that match
      --exact-match    only a tag of the commit itself
      --first-parent   follow only first parents
      --long           always give the distance and the id
      --abbrev[=N]     digits of the id; 0 for only the tag
      --always         give the id if there is no tag
      --dirty[=MARK]   add -dirty if there are local changes
      --contains       name it after a tag that comes later
Unsupported: --broken --candidates
`

func (g *git) describe() {
	if g.o.Has("contains") {
		args := slices.Concat([]string{"--name-only", "--no-undefined"}, choose(g.o.Has("all"), nil, []string{"--tags"}), choose(g.o.Has("always"), []string{"--always"}, nil),
			mapSlice(g.o.Values("match"), func(pattern string) string { return "--refs=refs/tags/" + pattern }))
		for _, name := range choose(len(g.operands()) == 0, []string{"HEAD"}, g.operands()) {
			args = append(args, g.resolve(name, "commit", "Could not get sha1 for %s.").String())
		}
		g.call("name-rev", args...)
		return
	}
	o, names, passedOver := g.o, map[repo.ID]repo.Ref{}, false
	for _, ref := range g.Refs(choose(o.Has("all"), "refs/", "refs/tags/")) {
		id, _ := g.Peel(ref.ID, "commit")
		if short := repo.ShortName(ref.Name); !g.matchesAny(o.Values("match"), short) || o.Has("exclude") && g.matchesAny(o.Values("exclude"), short) {
			continue
		} else if id == ref.ID && !o.Has("tags", "all") {
			passedOver = true
		} else if old, known := names[id]; !known || compareVersions(g.refField(ref, "taggerdate:unix"), g.refField(old, "taggerdate:unix")) > 0 {
			names[id] = ref
		}
	}
	mark := ""
	if o.Has("dirty") && (g.localChanges() != nil || g.Index().Files.Conflicts() != nil) {
		mark = o.Value("dirty", "-dirty")
	}
	for _, name := range choose(len(g.operands()) == 0, []string{"HEAD"}, g.operands()) {
		id, digits := g.resolve(name, "commit", "Not a valid object name %s"), o.Int("abbrev", 0, 0, "number")
		tagged, distance := g.nearest(id, names)
		tag := shortened(names[tagged].Name, choose(o.Has("all"), "strip=1", "strip=2"))
		switch {
		case distance != 0 && o.Has("exact-match") && len(names) > 0:
			fatalf("no tag exactly matches '%s'", id)
		case distance == 0 && !o.Has("long") || distance >= 0 && o.Value("abbrev", "") == "0":
			g.Stdout.Println(tag, mark)
		case distance >= 0:
			g.Stdout.Println(fmt.Sprint(tag, "-", distance, "-g", g.Abbrev(id, digits)), mark)
		case o.Has("always"):
			g.Stdout.Println(g.Abbrev(id, digits), mark)
		case passedOver:
			fatalf("No annotated tags can describe '%s'.\nHowever, there were unannotated tags: try --tags.", id)
		case len(names) == 0:
			fatalf("No names found, cannot describe anything.")
		default:
			fatalf("No tags can describe '%s'.\nTry --always, or create some tags.", id)
		}
	}
}

// nearest returns which of the latest named commits before id has the fewest commits after it, and how many,
// or -1. It counts in order of date as git does, and so like git may count too many where dates are equal.
func (g *git) nearest(id repo.ID, names map[repo.ID]repo.Ref) (best repo.ID, distance int) {
	const mostCandidates = 10
	var candidates []repo.ID
	var distances []int
	w, passed := g.NewWalk(), map[*repo.Node]bool{}
	ahead := map[*repo.Node]uint{w.Include(id, ""): 0} // the commits to come, each with a bit for each candidate that leads to it
	w.FirstParent, distance = g.o.Has("first-parent"), -1
	for n := range w.Commits() {
		reached := ahead[n]
		if _, named := names[n.ID]; named && len(candidates) < mostCandidates {
			reached |= 1 << len(candidates)
			candidates, distances = append(candidates, n.ID), append(distances, len(passed))
		}
		for i := range distances {
			distances[i] += int(^reached >> i & 1)
		}
		delete(ahead, n)
		passed[n] = true
		for _, parent := range n.Links {
			if !passed[parent] {
				ahead[parent] |= reached
			}
		}
		if candidates != nil {
			i := slices.Index(distances, slices.Min(distances))
			if best, distance = candidates[i], distances[i]; !slices.ContainsFunc(slices.Collect(maps.Values(ahead)), func(bits uint) bool { return bits>>i&1 == 0 }) {
				break
			}
		}
	}
	return best, distance
}
