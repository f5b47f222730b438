package git

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

// An unmetSetting would change what a command stores, in a way that vsh cannot follow.
type unmetSetting struct {
	key      string // <branch> stands for the current one
	commands string
	harmless string // the values that change nothing, besides those that mean false
	unless   string // an option that overrides it
}

func unmetSettings() []unmetSetting {
	const committing = "commit merge cherry-pick revert rebase am"
	return []unmetSetting{
		{key: "commit.gpgSign", commands: "commit cherry-pick revert rebase am"}, // merge asks when it needs a commit
		{key: "i18n.commitEncoding", commands: committing + " commit-tree", harmless: "utf-8 utf8"},
		{key: "merge.verifySignatures", commands: "merge"},
		{key: "merge.branchdesc", commands: "merge"},
		{key: "merge.suppressDest", commands: "merge"},
		{key: "pull.twohead", commands: "merge cherry-pick revert rebase", harmless: "ort recursive"},
		{key: "branch.<branch>.mergeOptions", commands: "merge"},
		{key: "pull.rebase", commands: "pull", harmless: "true yes on 1", unless: "r no-rebase"},
		{key: "branch.<branch>.rebase", commands: "pull", harmless: "true yes on 1", unless: "r no-rebase"},
		{key: "rebase.rebaseMerges", commands: "rebase"},
		{key: "notes.rewriteRef", commands: "rebase"},
		{key: "core.notesRef", commands: "notes", harmless: "refs/notes/commits"},
		{key: "apply.whitespace", commands: "apply am", harmless: "warn nowarn", unless: "whitespace"},
		{key: "apply.ignoreWhitespace", commands: "apply am", harmless: "none never"},
		{key: "am.keepcr", commands: "am"},
		{key: "am.messageid", commands: "am"},
		{key: "mailinfo.scissors", commands: "am"},
		{key: "format.signOff", commands: "format-patch", unless: "s"},
		{key: "revert.reference", commands: "revert"},
		{key: "core.ignoreStat", commands: "add update-index"},
		{key: "push.gpgSign", commands: "push", harmless: "if-asked"},
		{key: "init.templateDir", commands: "init clone"},
	}
}

// checkSettings refuses to run a command that would pass over a setting.
func (g *git) checkSettings(command string) {
	if g.uses("no-gpg-sign") {
		g.Config = append(g.Config, repo.Setting{Key: "commit.gpgsign", Value: "false", Scope: "command"})
	}
	if slices.ContainsFunc([]string{"abort", "quit", "dry-run", "show-current-patch"}, g.uses) {
		return
	}
	for _, s := range unmetSettings() {
		if !slices.Contains(strings.Fields(s.commands), command) || slices.ContainsFunc(strings.Fields(s.unless), g.uses) {
			continue
		}
		if section, name, isOfBranch := strings.Cut(s.key, "<branch>"); isOfBranch {
			s.key = section + g.Branch() + name
		}
		if !slices.Contains(strings.Fields(s.harmless), strings.ToLower(g.Config.Get(repo.CanonicalKey(s.key)))) {
			g.refuseSetting(s.key)
		}
	}
}

// refuseSetting ends the command if a setting is on.
func (g *git) refuseSetting(key string) {
	if g.Config.Bool(repo.CanonicalKey(key), false) {
		g.ReportUnsupported("git's setting " + key)
		fatalf("the setting %s is not supported in vsh; git -c %[1]s=false runs the command without it", key)
	}
}

// checkMergeSettings is for a merge that is about to make a commit.
func (g *git) checkMergeSettings() {
	if !g.o.Has("squash", "no-commit") {
		g.refuseSetting("commit.gpgSign")
	}
	if !g.o.Has("no-log", "squash") {
		g.refuseSetting("merge.log")
	}
}

// checkStackedBranches refuses a rebase that the settings ask to move other branches too.
func (g *git) checkStackedBranches(upstream, tip repo.ID, branch string) {
	if !g.Config.Bool("rebase.updaterefs", false) {
		return
	}
	rebased := g.Range(upstream, tip)
	for _, ref := range g.Refs("refs/heads/") {
		if ref.Name != "refs/heads/"+branch && slices.ContainsFunc(rebased, func(n *repo.Node) bool { return n.ID == ref.ID }) {
			g.refuseSetting("rebase.updateRefs")
		}
	}
}

// commentChar returns what starts the lines of a message that are left out.
func (g *git) commentChar() string {
	if char := g.Config.Get("core.commentchar"); char != "" && char != "auto" {
		return char
	}
	return "#"
}

// tidyMessage is tidy for a message that the user may have edited.
func (g *git) tidyMessage(message string, dropComments bool) string {
	if !dropComments {
		return tidy(message)
	}
	lines := slices.Collect(strings.Lines(message))
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, g.commentChar()) })
	return tidy(strings.Join(lines, ""))
}

// rewritten applies the longest url.BASE.insteadOf that an address starts with.
func (g *git) rewritten(address string, toPush bool) string {
	suffixes := []string{".insteadof"}
	if toPush {
		suffixes = []string{".pushinsteadof", ".insteadof"}
	}
	for _, suffix := range suffixes {
		longest, base := "", ""
		for _, s := range g.Config {
			section, ok := strings.CutSuffix(s.Key, suffix)
			if ok && strings.HasPrefix(section, "url.") && strings.HasPrefix(address, s.Value) && len(s.Value) > len(longest) {
				longest, base = s.Value, section[len("url."):]
			}
		}
		if longest != "" {
			return base + address[len(longest):]
		}
	}
	return address
}
