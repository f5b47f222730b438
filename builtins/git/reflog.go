package git

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/proc"
)

const reflogUsage = `git reflog [show | expire | delete | exists] [OPTION]... [REFERENCE]
List where a reference has been.
` + logOptions

const reflogEditUsage = `git reflog (expire | delete) [OPTION]... [REFERENCE]...
Drop old entries of references' logs, or the named ones such as HEAD@{2}.

      --expire=DATE              drop those up to DATE, not 90 days ago
      --expire-unreachable=DATE  the same for commits that the reference no longer leads to, not 30 days ago
      --all                      of every reference
`

func (g *git) reflog() {
	verb, args := "show", g.Args[1:]
	if len(args) > 0 && slices.Contains([]string{"show", "expire", "delete", "exists"}, args[0]) {
		verb, args = args[0], args[1:]
	}
	switch g.parse("reflog", args, choose(verb == "show", reflogUsage, reflogEditUsage)); verb {
	case "exists":
		exit(choose(repo.IsFullRefName(g.need(1, 1)[0]) && g.Has("logs/"+g.operands()[0]), 0, 1))
	case "delete":
		for _, selector := range g.need(1, proc.Any) {
			name, place, ok := strings.Cut(selector, "@{")
			n, err := strconv.Atoi(strings.TrimSuffix(place, "}"))
			if !ok || err != nil || g.RefOf(name) == "" {
				g.failf(1, "error: not a reflog: %s", selector)
			}
			g.filterLog(g.RefOf(name), func(i int, _ repo.Move) bool { return i != n })
		}
	case "expire":
		g.expireLogs()
	default:
		revisions, paths := g.splitRevisions()
		l := g.newLogger(revisions, paths, "oneline", 0)
		l.abbreviate = true
		l.listMoves(revisions)
	}
}

func (g *git) filterLog(ref string, keep func(place int, move repo.Move) bool) {
	var log strings.Builder
	for i, move := range slices.Backward(g.Reflog(ref)) {
		if keep(i, move) {
			log.WriteString(move.String())
		}
	}
	if g.Has("logs/" + ref) {
		g.Write("logs/"+ref, log.String())
	}
}

// deadline reads the date up to which things expire.
func (g *git) deadline(text string) int64 {
	switch text {
	case "now", "all":
		return math.MaxInt64
	case "never", "false":
		return math.MinInt64
	}
	when, ok := g.ParseDate(text)
	if !ok {
		fatalf("invalid timestamp '%s'", text)
	}
	return when.Unix()
}

func (g *git) expireLogs() {
	all, unreachable := g.deadline(g.o.Value("expire", "90 days ago")), g.deadline(g.o.Value("expire-unreachable", "30 days ago"))
	refs := mapSlice(g.operands(), func(name string) string {
		if g.RefOf(name) == "" {
			g.failf(1, "error: %s points nowhere!", name)
		}
		return g.RefOf(name)
	})
	if g.o.Has("all") {
		refs = append(mapSlice(g.Refs("refs/"), func(ref repo.Ref) string { return ref.Name }), "HEAD")
	}
	for _, ref := range refs {
		if ref == stashRef && !g.o.Has("expire") {
			continue
		}
		tips := choose(ref == "HEAD", g.Refs("refs/heads/"), []repo.Ref{{ID: g.Ref(ref)}})
		reached := func(id repo.ID) bool {
			return id.IsZero() || g.Kind(id) == "commit" && slices.ContainsFunc(tips, func(tip repo.Ref) bool { return g.IsAncestor(id, tip.ID) })
		}
		g.filterLog(ref, func(_ int, m repo.Move) bool {
			return m.Who.When > all && (m.Who.When > unreachable || reached(m.Old) && reached(m.New))
		})
	}
}
