package git

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

// roots returns the objects that are in use: those of references, of each index and, if asked, of logs.
func (g *git) roots(logs bool) (ids []repo.ID) {
	for _, t := range g.workTrees() {
		tree := g
		if t.dir != g.Dir {
			tree = g.openAt(t.dir)
			defer tree.Close()
		}
		ids = append(ids, t.head, tree.stateID(rebaseDir+"autostash"), tree.stateID("MERGE_AUTOSTASH"))
		for _, ref := range tree.Refs("refs/") {
			ids = append(ids, ref.ID)
		}
		for _, e := range tree.Index().Files {
			ids = append(ids, choose(e.Mode == repo.Gitlink, repo.ID{}, e.ID))
		}
		if logs {
			ids = append(ids, tree.Logged()...)
		}
	}
	return ids
}

const fsckUsage = `git fsck [OPTION]...
Check that every object is whole and that none is missing, and list those that nothing names.

      --unreachable  list all that no reference leads to
      --no-dangling  list none
      --no-reflogs   do not count references' logs
      --lost-found   the same, and note them in .git/lost-found
      --full, --no-progress  ignored
To undo: --dangling
Unsupported: --connectivity-only --strict --name-objects --root --tags
`

func (g *git) fsck() {
	reached, named := g.Reachable(g.roots(!g.o.Has("no-reflogs", "lost-found"))), map[repo.ID]bool{}
	var faults []string
	for id, exists := range reached {
		if !exists {
			faults, g.Status = append(faults, "missing object "+id.String()+"\n"), 2
		}
	}
	slices.Sort(faults)
	g.Stdout.Print(faults...)
	lost := slices.Compact(mapSlice(slices.DeleteFunc(g.Inventory(), func(o repo.Stored) bool { return reached[o.ID] }), func(o repo.Stored) repo.ID { return o.ID }))
	for _, id := range lost {
		_, links := g.Inspect(id)
		for _, link := range links {
			named[link] = true
		}
	}
	for _, id := range lost {
		switch kind := g.Kind(id); {
		case g.o.Has("unreachable"):
			g.Stdout.Println("unreachable ", kind, " ", id.String())
		case !named[id] && !g.o.Has("no-dangling"):
			g.Stdout.Println("dangling ", kind, " ", id.String())
		}
		if g.o.Has("lost-found") && !named[id] {
			g.Scope(func() { g.noteLost(id) })
		}
	}
}

func (g *git) noteLost(id repo.ID) {
	if kind := g.Kind(id); kind != "blob" {
		g.Write("lost-found/"+choose(kind == "commit", "commit/", "other/")+id.String(), id.String()+"\n")
	} else if !g.Sealed() { // or it could be a hidden file's
		g.Write("lost-found/other/"+id.String(), g.Object(id, kind))
	}
}

const gcUsage = `git gc [OPTION]...
Delete the loose objects that nothing leads to. Nothing is packed.

      --prune[=DATE]  those written up to DATE, not 2 weeks ago
      --no-prune      none
      --auto          do nothing
  -q, --quiet, --aggressive, --force  ignored
`

const pruneUsage = `git prune [OPTION]...
Delete the loose objects that nothing leads to.

      --expire=DATE  only those written up to DATE
  -n, --dry-run      only list them
  -v, --verbose      list them too
`

func (g *git) gc() {
	if !g.o.Has("auto", "no-prune") && !g.isPrecious() {
		expiry := g.o.Value("prune", cmp.Or(g.Config.Get("gc.pruneexpire"), "2 weeks ago"))
		g.dropUnreachable(g.deadline(expiry), g.o.Has("prune"))
	}
}

func (g *git) isPrecious() bool { return g.Config.Bool("extensions.preciousobjects", false) }

func (g *git) prune() {
	if g.isPrecious() {
		fatalf("cannot prune in a precious-objects repo")
	}
	g.dropUnreachable(g.deadline(g.o.Value("expire", "now")), false)
}

func (g *git) dropUnreachable(deadline int64, packedToo bool) {
	reached, kept := g.Reachable(g.roots(true)), 0
	for id, exists := range reached {
		if !exists {
			fatalf("bad object %s", id)
		}
	}
	all := slices.DeleteFunc(g.Inventory(), func(o repo.Stored) bool { return reached[o.ID] })
	recent := slices.DeleteFunc(slices.Clone(all), func(o repo.Stored) bool { return !o.Loose || o.Written.Unix() <= deadline })
	spared := g.Reachable(mapSlice(recent, func(o repo.Stored) repo.ID { return o.ID }))
	for _, o := range all {
		if !o.Loose {
			kept++
		} else if o.Written.Unix() <= deadline && !spared[o.ID] {
			if g.uses("n") || g.uses("v") {
				g.Stdout.Println(o.String(), " ", g.Kind(o.ID))
			}
			if !g.uses("n") {
				g.Drop(o.ID)
			}
		}
	}
	if kept > 0 && packedToo {
		g.ReportUnsupported("git gc of packed objects")
		g.failf(1, "error: %s that nothing leads to remain in packs, which vsh does not rewrite", plural(kept, "object"))
	}
}

const countObjectsUsage = `git count-objects [OPTION]...
Count the loose objects.

  -v, --verbose         and the packed ones
  -H, --human-readable  give sizes with units
`

func (g *git) countObjects() {
	all, loose, both, size := g.Inventory(), 0, 0, int64(0)
	for i, o := range all {
		if o.Loose {
			loose, size, both = loose+1, size+o.Size, both+choose(i+1 < len(all) && all[i+1].ID == o.ID, 1, 0)
		}
	}
	amount := func(n int64) string {
		if unit := min(3, (bits.Len64(uint64(max(n, 1)-1))-1)/10); g.o.Has("H") && unit > 0 {
			return fmt.Sprintf("%.2f %ciB", float64(n)/float64(int64(1)<<(10*unit)), " KMG"[unit])
		}
		return choose(g.o.Has("H"), plural(int(n), "byte"), strconv.FormatInt(n>>10, 10))
	}
	if packs, packed := g.Packs(); g.o.Has("v") {
		g.Stdout.Printf("count: %d\nsize: %s\nin-pack: %d\npacks: %d\nsize-pack: %s\nprune-packable: %d\ngarbage: 0\nsize-garbage: %s\n", loose, amount(size), len(all)-loose, packs, amount(packed), both, amount(0))
	} else {
		g.Stdout.Printf("%d objects, %s%s\n", loose, amount(size), choose(g.o.Has("H"), "", " kilobytes"))
	}
}
