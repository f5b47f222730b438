package git

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

func (g *git) resolveToMerge(name string) repo.ID {
	return g.resolve(name, "commit", "%s - not something we can merge")
}

// neededNames leaves out the commits that HEAD or another of them has already. At least one stays.
func (g *git) neededNames(names []string) (kept []string) {
	ids := mapSlice(names, g.resolveToMerge)
	head := g.resolve("HEAD", "commit", "Can merge only exactly one commit into empty %s")
	needed := g.Independent(append([]repo.ID{head}, ids...))
	for i, id := range ids {
		isFirstMention := slices.Index(ids, id) == i
		if id != head && isFirstMention && slices.Contains(needed, id) {
			kept = append(kept, names[i])
		}
	}
	if kept == nil {
		return names[:1]
	}
	return kept
}

// mergeMany merges several commits at once, if that takes no help from the user.
func (g *git) mergeMany(names []string) {
	hasHooks := g.hookFile("pre-merge-commit") != "" || g.hookFile("commit-msg") != ""
	if hasHooks || g.o.Has("squash", "no-commit", "ff-only", "s", "X", "autostash", "e", "signoff") {
		g.Unsupported("merging several commits with those options or hooks")
	}
	if staged := g.stagedPaths(); staged != nil {
		g.failf(2, "error: Your local changes to the following files would be overwritten by merge:\n    %s\n"+
			"Merge with strategy octopus failed.", strings.Join(staged, "\n    "))
	}
	g.checkMergeSettings()
	g.identity("author") // these fail now, before any file has changed
	g.identity("committer")
	message := g.octopusMessage(names)

	head := g.Head()
	files, parents := g.mergeInTurn(head, names)
	if g.blocked(g.Switch(g.FilesOf(head), files), "merge") {
		exit(2)
	}
	g.Write("ORIG_HEAD", head.String()+"\n")
	g.commitMerge(files, parents, message, strings.Join(names, " "), "octopus")
}

// mergeInTurn merges each commit into the result so far, in memory. HEAD is no parent if it can move to the first.
func (g *git) mergeInTurn(head repo.ID, names []string) (files repo.Files, parents []repo.ID) {
	files = g.FilesOf(head)
	parents = []repo.ID{head}
	for i, name := range names {
		id := g.resolveToMerge(name)
		bases := g.MergeBases(id, parents...)
		switch {
		case len(bases) == 0:
			fatalf("refusing to merge unrelated histories")
		case i == 0 && bases[0] == head:
			g.Stdout.Println("Fast-forwarding to: ", name)
			files = g.FilesOf(id)
			if !g.o.Has("no-ff") {
				parents = nil
			}
		default:
			g.Stdout.Println("Trying simple merge with ", name)
			files = g.mergeCleanly(g.FilesOf(bases[0]), files, g.FilesOf(id))
		}
		parents = append(parents, id)
	}
	return files, parents
}

func (g *git) mergeCleanly(base, ours, theirs repo.Files) repo.Files {
	m := g.MergeFiles(base, ours, theirs, diff.MergeOptions{})
	if m.Notes != nil {
		g.Stdout.Println("Simple merge did not work, trying automatic merge.\n", strings.Join(m.Notes, "\n"))
	}
	if m.Stages != nil {
		g.failf(2, "Merge with strategy octopus failed. Nothing was changed; merge one commit at a time.")
	}
	return m.Result
}

func (g *git) octopusMessage(names []string) string {
	if message, given := g.givenMessage(); given {
		return tidy(message)
	}
	if slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(g.RefOf(name), "refs/heads/") }) {
		g.Unsupported("merging several commits that are not branches without -m")
	}
	last := len(names) - 1
	return "Merge branches '" + strings.Join(names[:last], "', '") + "' and '" + names[last] + "'" + g.intoBranch() + "\n"
}
