package git

import (
	"cmp"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

// mergeMessage returns the message that was given for a merge, or else the usual one.
func (g *git) mergeMessage(name string) string {
	message, given := g.givenMessage()
	if !given {
		message = g.usualMergeMessage(name)
	}
	message = tidy(message)
	if g.o.Has("signoff") {
		return g.signOff(message)
	}
	return message
}

func (g *git) usualMergeMessage(name string) string {
	if name == "FETCH_HEAD" {
		firstLine, _, _ := strings.Cut(g.Read("FETCH_HEAD"), "\n")
		_, fetched, _ := strings.Cut(firstLine, "\t\t")
		return "Merge " + fetched + g.intoBranch()
	}
	ref := g.RefOf(name)
	message := "Merge " + kindOfRef(ref) + " '" + name + "'" + g.intoBranch()
	if id := g.Ref(ref); g.Kind(id) == "tag" {
		message += "\n\n" + g.refField(repo.Ref{ID: id}, "contents")
	}
	return message
}

func kindOfRef(ref string) string {
	switch {
	case strings.HasPrefix(ref, "refs/heads/"):
		return "branch"
	case strings.HasPrefix(ref, "refs/tags/"):
		return "tag"
	case strings.HasPrefix(ref, "refs/remotes/"):
		return "remote-tracking branch"
	}
	return "commit"
}

// intoBranch returns the end of a merge's subject. The main branch goes without saying.
func (g *git) intoBranch() string {
	into := cmp.Or(g.Branch(), "HEAD")
	if into == "main" || into == "master" {
		return ""
	}
	return " into " + into
}

// conflictList returns the comment that ends the message of a merge with conflicts.
func (g *git) conflictList(stages repo.Files) string {
	if stages == nil {
		return ""
	}
	start := "\n" + g.commentChar()
	return start + " Conflicts:" + start + "\t" + strings.Join(stages.Conflicts(), start+"\t") + "\n"
}

// noteSquash prepares the message that lists the squashed commits.
func (g *git) noteSquash(head, theirs repo.ID) {
	g.Stdout.Println("Squash commit -- not updating HEAD")
	format := pretty{git: g, style: "medium"}
	text := "Squashed commit of the following:\n"
	for _, n := range g.Range(head, theirs) {
		text += "\ncommit " + n.ID.String() + "\n" + format.body(n.Commit)
	}
	g.Write("SQUASH_MSG", text)
}

// reviewMerge passes a merge's message through the hooks and the editor, which may veto the commit.
func (g *git) reviewMerge(message string) (_ string, isVetoed bool) {
	verifies := !g.o.Has("no-verify")
	if verifies && !g.hook("pre-merge-commit") {
		return message, true
	}
	file := g.Path("MERGE_MSG")
	g.Write("MERGE_MSG", strings.TrimSuffix(message, "\n"))
	if !g.hook("prepare-commit-msg", file, "merge") {
		return message, true
	}
	edits := g.toggled("e", "no-edit", false)
	if edits {
		g.edit("", "MERGE_MSG", g.Read("MERGE_MSG")+"\n")
	}
	isVetoed = verifies && !g.hook("commit-msg", file)
	message = g.tidyMessage(g.Read("MERGE_MSG"), edits)
	g.Remove("MERGE_MSG")
	return message, isVetoed || message == ""
}
