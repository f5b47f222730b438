package git

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

// neededNames leaves out the commits that HEAD or another of them has already. At least one stays.
func (g *git) neededNames(names []string) []string {
	ids := mapSlice(names, func(name string) repo.ID { return g.resolve(name, "commit", "%s - not something we can merge") })
	needed, kept := g.Independent(append([]repo.ID{g.resolve("HEAD", "commit", "Can merge only exactly one commit into empty %s")}, ids...)), []string(nil)
	for i, id := range ids {
		if id != g.Head() && slices.Index(ids, id) == i && slices.Contains(needed, id) {
			kept = append(kept, names[i])
		}
	}
	return choose(kept == nil, names[:1], kept)
}

// mergeMany merges several commits at once, if that takes no help from the user.
func (g *git) mergeMany(names []string) {
	if g.o.Has("squash", "no-commit", "ff-only", "s", "X", "autostash", "e", "signoff") || g.hookFile("pre-merge-commit")+g.hookFile("commit-msg") != "" {
		g.Unsupported("merging several commits with those options or hooks")
	} else if staged := g.stagedPaths(); staged != nil {
		g.failf(2, "error: Your local changes to the following files would be overwritten by merge:\n    %s\nMerge with strategy octopus failed.", strings.Join(staged, "\n    "))
	}
	g.checkMergeSettings()
	head := g.Head()
	c := &repo.Commit{Parents: []repo.ID{head}, Author: g.identity("author"), Committer: g.identity("committer"), Message: g.octopusMessage(names)}
	files, merged := g.FilesOf(head), []repo.ID{head}
	for i, name := range names {
		id := g.resolve(name, "commit", "%s - not something we can merge")
		bases := g.MergeBases(id, merged...)
		if c.Parents = append(c.Parents, id); len(bases) == 0 {
			fatalf("refusing to merge unrelated histories")
		} else if i == 0 && bases[0] == head {
			g.Stdout.Println("Fast-forwarding to: ", name)
			files, merged, c.Parents = g.FilesOf(id), []repo.ID{id}, c.Parents[choose(g.o.Has("no-ff"), 0, 1):]
			continue
		}
		g.Stdout.Println("Trying simple merge with ", name)
		m := g.MergeFiles(g.FilesOf(bases[0]), files, g.FilesOf(id), diff.MergeOptions{})
		if m.Notes != nil {
			g.Stdout.Println("Simple merge did not work, trying automatic merge.\n", strings.Join(m.Notes, "\n"))
		}
		if files, merged = m.Result, append(merged, id); m.Stages != nil {
			g.failf(2, "Merge with strategy octopus failed. Nothing was changed; merge one commit at a time.")
		}
	}
	if g.blocked(g.Switch(g.FilesOf(head), files), "merge") {
		exit(2)
	}
	c.Tree = g.StoreTree(files)
	g.Write("ORIG_HEAD", head.String()+"\n")
	g.SetRef("HEAD", g.StoreCommit(c), g.action("merge "+strings.Join(names, " "))+": Merge made by the 'octopus' strategy.")
	g.sayf("Merge made by the 'octopus' strategy.")
	g.showMerged(head, c.ID)
}

func (g *git) octopusMessage(names []string) string {
	if message, given := g.givenMessage(); given {
		return tidy(message)
	} else if slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(g.RefOf(name), "refs/heads/") }) {
		g.Unsupported("merging several commits that are not branches without -m")
	}
	last := len(names) - 1
	return "Merge branches '" + strings.Join(names[:last], "', '") + "' and '" + names[last] + "'" + g.intoBranch() + "\n"
}
