package gitguard

import (
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitformat"
)

func isAmong(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// dataFiles are those at the top of a git folder that hold only names, ids and messages.
const dataFiles = `head index packed-refs shallow description auto_merge merge_msg merge_mode merge_autostash squash_msg
	commit_editmsg tag_editmsg notes_editmsg bisect_log bisect_start bisect_terms bisect_expected_rev bisect_ancestors_ok
	bisect_first_parent`

// progressFiles are those of a stopped rebase, am or cherry-pick that choose no program.
const progressFiles = `abort-safety amend applying author-script autostash current-fixups done drop_redundant_commits end final-commit
	head head-name ignore_date cdate_is_adate info interactive keep keep_redundant_commits last message message-fixup message-squash
	messageid msg msgnum next no-reschedule-failed-exec onto options orig-head patch quiet rewritten-list rewritten-pending scissors sign
	signoff squash-onto start dirtyindex stopped-sha threeway utf8 verbose`

func isSettingsOrHook(name string) bool {
	return name == "config" || name == "config.worktree" || strings.HasPrefix(name, "hooks/")
}

// isHarmlessInGitDir judges a change by its folded path within a git folder.
func isHarmlessInGitDir(name string, c Change) bool {
	if c.IsLink {
		return false
	}
	first, rest, inFolder := strings.Cut(name, "/")
	if !inFolder {
		return isHarmlessAtTop(name, c)
	}
	switch first {
	case "refs", "logs", "lost-found":
		return true
	case "objects":
		return !strings.HasPrefix(rest, "info/") || rest == "info/packs" || rest == "info/alternates" && holds(c, isRelativePath)
	case "lfs":
		return strings.HasPrefix(rest, "objects/")
	case "info":
		return isAmong(rest, "exclude attributes refs sparse-checkout")
	case "hooks":
		return strings.HasSuffix(rest, ".sample")
	case "rebase-merge", "rebase-apply", "sequencer":
		return isHarmlessProgress(rest, c)
	}
	return false
}

func isHarmlessAtTop(name string, c Change) bool {
	switch name {
	case "config", "config.worktree":
		return isHarmlessSettings(c)
	case "bisect_names": // older versions of git give it to a shell
		return holds(c, func(line string) bool { return !strings.ContainsAny(line, "$`;&|<>()\\") })
	}
	return isAmong(name, dataFiles) || strings.HasSuffix(name, "_head")
}

func isHarmlessProgress(name string, c Change) bool {
	switch name {
	case "git-rebase-todo", "git-rebase-todo.backup", "todo":
		return holds(c, func(line string) bool {
			verb := strings.Fields(line)[0]
			return verb[0] == '#' || isAmong(verb, "pick p reword r edit e squash s fixup f drop d break b noop revert")
		})
	case "opts":
		return holds(c, func(line string) bool {
			key, _, _ := strings.Cut(line, "=")
			return isAmong(strings.TrimSpace(key), "[options] no-commit edit signoff record-origin allow-empty allow-ff mainline "+
				"allow-empty-message keep-redundant-commits strategy-option")
		})
	case "strategy":
		return holds(c, func(line string) bool { return line == "ort" || line == "recursive" })
	case "apply-opt":
		return holds(c, func(string) bool { return false })
	}
	isMail := strings.Trim(name, "0123456789") == ""
	return isMail || isAmong(name, progressFiles) || name == "strategy_opts"
}

// holds reports whether every line of the new text that is not blank passes a test.
func holds(c Change, test func(line string) bool) bool {
	text, ok := c.After()
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		ok = ok && (line == "" || test(line))
	}
	return ok
}

func isRelativePath(line string) bool { return strings.HasPrefix(line, "../") }

func isHarmlessSettings(c Change) bool {
	after, ok := c.After()
	return ok && !c.IsLink && isHarmlessEdit(c.Before(), after)
}

// isHarmlessEdit reports whether a file of settings changes only in those that are known to be
// harmless. The others must stay, in order, as one may override another.
func isHarmlessEdit(before, after string) bool {
	old, _ := doubtfulSettings(before)
	fresh, isWellFormed := doubtfulSettings(after)
	if !isWellFormed || strings.ContainsRune(after, 0) {
		return false
	}
	for _, s := range old {
		switch {
		case len(fresh) > 0 && fresh[0] == s:
			fresh = fresh[1:]
		case !strings.HasPrefix(s.Key, "branch.") && !strings.HasPrefix(s.Key, "remote."): // those go with their branch or remote
			return false
		}
	}
	return len(fresh) == 0
}

func doubtfulSettings(text string) (doubtful []gitformat.Setting, isWellFormed bool) {
	settings, badLine := gitformat.ParseConfig(budget.Unlimited(), text)
	for _, s := range settings {
		if !s.IsSection() && !isHarmlessSetting(s) {
			doubtful = append(doubtful, gitformat.Setting{Key: s.Key, Value: s.Value, Bare: s.Bare})
		}
	}
	return doubtful, badLine == 0
}

// harmlessKeys have a * for a subsection.
const harmlessKeys = `core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase core.symlinks
	core.precomposeunicode core.autocrlf core.eol core.safecrlf core.quotepath core.abbrev core.commentchar core.whitespace
	user.name user.email author.name author.email committer.name committer.email init.defaultbranch commit.cleanup commit.gpgsign
	tag.gpgsign branch.*.merge branch.*.rebase branch.*.description branch.autosetupmerge branch.autosetuprebase remote.*.fetch
	remote.*.tagopt remote.*.prune pull.rebase pull.ff push.default push.autosetupremote push.followtags fetch.prune merge.ff
	merge.conflictstyle merge.autostash rebase.autosquash rebase.autostash color.ui diff.renames diff.algorithm log.date
	status.showuntrackedfiles gc.auto`

func isHarmlessSetting(s gitformat.Setting) bool {
	section, _, _ := strings.Cut(s.Key, ".")
	key := section + path.Ext(s.Key)
	if key != s.Key {
		key = section + ".*" + s.Key[strings.LastIndexByte(s.Key, '.'):]
	}
	if isAmong(key, "remote.*.url remote.*.pushurl branch.*.remote branch.*.pushremote remote.pushdefault") {
		return isPlainAddress(s.Value)
	}
	return section == "advice" || isAmong(key, harmlessKeys)
}

// isPlainAddress reports whether git reaches an address by itself, and not through a helper that the address names.
func isPlainAddress(address string) bool {
	scheme, _, hasScheme := strings.Cut(address, "://")
	if strings.Contains(address, "::") || strings.HasPrefix(address, "-") {
		return false
	}
	return !hasScheme || isAmong(scheme, "http https ssh git file")
}
