package git

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/proc"
)

const nameRevUsage = `git name-rev [OPTION]... COMMIT...
Name commits after references that lead to them.

      --name-only     print only the names
      --tags          use only tags
      --refs=GLOB     only references that match
      --no-undefined  fail if there is no name
      --always        give the id in that case
Unsupported: --all --stdin --annotate-stdin --exclude
`

// A revName is a way from a reference to a commit: its stem, and then so many first parents.
type revName struct {
	stem            string
	steps, distance int
	isTag           bool
	when            int64
}

func (n revName) String() string {
	return choose(n.steps == 0, n.stem, strings.TrimSuffix(n.stem, "^0")+"~"+strconv.Itoa(n.steps))
}

// beats prefers tags, among them the oldest, and otherwise the shortest way.
func (n revName) beats(other revName) bool {
	if n.isTag != other.isTag {
		return n.isTag
	}
	byAge, byDistance := cmp.Compare(n.when, other.when), n.distance-other.distance
	return choose(n.isTag, cmp.Or(byAge, byDistance), cmp.Or(byDistance, byAge)) < 0
}

func (g *git) nameRev() {
	o, names := g.o, map[repo.ID]revName{}
	for _, ref := range g.Refs(choose(o.Has("tags"), "refs/tags/", "refs/")) {
		if id, ok := g.Peel(ref.ID, "commit"); ok && (g.matchesAny(o.Values("refs"), ref.Name) || g.matchesAny(o.Values("refs"), repo.ShortName(ref.Name))) {
			n := revName{stem: shortened(ref.Name, "strip=1"), isTag: strings.HasPrefix(ref.Name, "refs/tags/"), when: g.Commit(id).Committer.When}
			if strings.HasPrefix(ref.Name, "refs/heads/") || o.Has("tags") && o.Has("name-only") {
				n.stem = repo.ShortName(ref.Name)
			}
			if id != ref.ID {
				n.stem, n.when = n.stem+"^0", repo.ParseSignature(repo.Header(g.Object(ref.ID, "tag"), "tagger")).When
			}
			g.spreadName(names, id, n)
		}
	}
	for _, given := range g.need(1, proc.Any) {
		id := g.resolve(given, "commit", "Could not get sha1 for %s.")
		name := cmp.Or(names[id].String(), choose(o.Has("no-undefined"), choose(o.Has("always"), g.Short(id), ""), "undefined"))
		if named, _ := g.Resolve(given); named != id {
			name = strings.TrimSuffix(name, "^0")
		}
		if name == "" {
			fatalf("cannot describe '%s'", id)
		}
		g.Stdout.Println(choose(o.Has("name-only"), "", given+" "), name)
	}
}

// spreadName offers a name to a commit, and to the ancestors of each that takes it.
func (g *git) spreadName(names map[repo.ID]revName, start repo.ID, name revName) {
	const mergeDistance = 1 << 16
	var stack []repo.ID
	offer := func(id repo.ID, n revName) {
		old, named := names[id]
		if g.Meter.Tick(); !named || n.beats(old) {
			g.Meter.Reserve(choose(named, 0, 96+len(n.stem)))
			names[id], stack = n, append(stack, id)
		}
	}
	for offer(start, name); len(stack) > 0; {
		id := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for i, parent := range slices.Backward(g.Commit(id).Parents) {
			n := names[id]
			if i == 0 {
				n.steps, n.distance = n.steps+1, n.distance+1
			} else {
				n.stem, n.steps, n.distance = strings.TrimSuffix(n.String(), "^0")+"^"+strconv.Itoa(i+1), 0, n.distance+mergeDistance
			}
			offer(parent, n)
		}
	}
}
