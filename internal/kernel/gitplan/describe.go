package gitplan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/gitformat"
)

// A Change is one thing that a commit does to a repository, as git's users think of it.
type Change struct {
	Repository string `json:"repository"` // the path of its git directory
	// Kind is "repository", "work tree", "branch", "tag", "ref", "HEAD", "stash", "index",
	// "setting", "operation", "reflog", "objects", "records" or "file".
	Kind   string `json:"kind"`
	Name   string `json:"name,omitempty"`
	Action string `json:"action"` // "created", "moved", "deleted", "staged", "unstaged", "changed" and the like
	Old    string `json:"old,omitempty"`
	New    string `json:"new,omitempty"`
	Detail string `json:"detail,omitempty"`

	Commits     []Commit `json:"commits,omitempty"`     // the latest of those that the host does not have
	MoreCommits int      `json:"moreCommits,omitempty"` // how many others there are
	Dropped     int      `json:"dropped,omitempty"`     // how many commits no ref leads to any more

	Conflict string `json:"conflict,omitempty"` // why it stops the commit
	HeldBack string `json:"heldBack,omitempty"` // why the commit leaves it pending
}

// A Commit is a new commit of a repository.
type Commit struct {
	ID        string   `json:"id"`
	Subject   string   `json:"subject"`
	Files     []string `json:"files"`               // the first that it changes
	MoreFiles bool     `json:"moreFiles,omitempty"` // it changes others too
}

const (
	mostCommits = 20
	mostFiles   = 50
)

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}

func (p *Plan) describeRefs() {
	listed := map[gitformat.ID]bool{}
	var remaining []gitformat.ID
	for _, move := range p.moves {
		if move.name == stashRef && !p.isNew {
			continue
		}
		change := describeMove(move)
		from, hadCommit := gitformat.ParseID(move.from)
		to, hasCommit := gitformat.ParseID(move.to)
		if hasCommit {
			p.describeCommits(&change, to, listed)
		}
		if hadCommit && !(hasCommit && p.objects.leadsTo(to, from)) && !p.in.Linked {
			if remaining == nil {
				remaining = tips(p.finalRefs())
			}
			change.Dropped = len(p.objects.only([]gitformat.ID{from}, remaining))
		}
		p.Changes = append(p.Changes, change)
	}
}

func describeMove(move refMove) Change {
	change := Change{Kind: "ref", Name: move.name, Action: "moved", Conflict: move.conflict}
	change.Old = describeValue(move.from)
	change.New = describeValue(move.to)
	if branch, ok := strings.CutPrefix(move.name, "refs/heads/"); ok {
		change.Kind, change.Name = "branch", branch
	} else if tag, ok := strings.CutPrefix(move.name, "refs/tags/"); ok {
		change.Kind, change.Name = "tag", tag
	} else if move.name == "HEAD" {
		change.Kind, change.Name = "HEAD", ""
	}
	if move.from == "" {
		change.Action = "created"
	} else if move.to == "" {
		change.Action = "deleted"
	}
	if move.rescue != "" {
		change.Detail = "the host's " + change.Old + " is kept as " + move.rescue
	}
	return change
}

func describeValue(value string) string {
	if id, ok := gitformat.ParseID(value); ok {
		return short(id)
	}
	return strings.TrimPrefix(strings.TrimPrefix(value, symbolicPrefix), "refs/heads/")
}

func (p *Plan) describeCommits(change *Change, tip gitformat.ID, listed map[gitformat.ID]bool) {
	for _, id := range p.objects.newCommits(tip, listed) {
		p.commits = append(p.commits, id)
		if len(change.Commits) == mostCommits {
			change.MoreCommits++
			continue
		}
		links := p.objects.links(id)
		commit := Commit{ID: id.String(), Subject: links.Subject, Files: []string{}}
		p.objects.eachDifference(p.objects.parentTree(id), links.Tree, "", func(file string) bool {
			commit.MoreFiles = len(commit.Files) == mostFiles
			if !commit.MoreFiles && !p.in.Hidden(file) {
				commit.Files = append(commit.Files, file)
			}
			return !commit.MoreFiles
		})
		change.Commits = append(change.Commits, commit)
	}
}

// describeIndex tells what is newly staged, and what was staged and is neither staged nor committed now.
func (p *Plan) describeIndex(base stagedFiles, merge indexMerge) {
	before := p.headTree(p.in.Base, p.in.BaseCommon)
	after := p.headTree(p.in.Ours, p.in.OurCommon)
	for _, name := range merge.changed {
		switch {
		case p.in.Hidden(name):
		case !p.isCommitted(after, name, merge.files[name]):
			p.Changes = append(p.Changes, Change{Kind: "index", Name: name, Action: "staged"})
		case !p.isCommitted(before, name, base[name]) && !p.isCommitted(after, name, base[name]):
			p.Changes = append(p.Changes, Change{Kind: "index", Name: name, Action: "unstaged"})
		}
	}
}

func (p *Plan) isCommitted(tree gitformat.ID, name string, entries []gitformat.IndexEntry) bool {
	committed := p.objects.entry(tree, name)
	if len(entries) != 1 {
		return len(entries) == 0 && (committed.Mode == 0 || committed.Mode == gitformat.Folder)
	}
	return entries[0].ID == committed.ID && entries[0].Stat[gitformat.StatMode] == committed.Mode
}

// describeOperations tells of a merge or the like that the script has left unfinished, or has ended.
func (p *Plan) describeOperations() {
	for _, operation := range [][2]string{
		{"merge", "MERGE_HEAD"}, {"cherry-pick", "CHERRY_PICK_HEAD"}, {"revert", "REVERT_HEAD"}, {"bisect", "BISECT_START"},
		{"rebase", "rebase-merge/"}, {"rebase or am", "rebase-apply/"}, {"series of picks", "sequencer/"},
	} {
		mark := operation[1]
		if !slices.ContainsFunc(p.in.Changed, func(name string) bool { return strings.HasPrefix(name, mark) }) {
			continue
		}
		change := Change{Kind: "operation", Name: operation[0], Action: "ended"}
		if p.in.Ours.Has(mark) || len(p.in.Ours.List(strings.TrimSuffix(mark, "/"))) > 0 {
			change.Action = "unfinished"
		}
		p.Changes = append(p.Changes, change)
	}
}

func (p *Plan) describeSettings() {
	for _, name := range p.changed(Settings) {
		before := p.settings(p.in.Base, name)
		after := p.settings(p.in.Ours, name)
		for _, s := range after {
			if !slices.Contains(before, s) && !(p.isNew && isInitial(s.Key)) {
				p.Changes = append(p.Changes, Change{Kind: "setting", Name: s.Key, Action: "set", New: s.Value})
			}
		}
		for _, s := range before {
			isReplaced := slices.ContainsFunc(after, func(other gitformat.Setting) bool {
				return other == s || other.Key == s.Key && !slices.Contains(before, other)
			})
			if !isReplaced {
				p.Changes = append(p.Changes, Change{Kind: "setting", Name: s.Key, Action: "unset", Old: s.Value})
			}
		}
	}
}

// isInitial reports whether git init writes a setting.
func isInitial(key string) bool {
	return slices.Contains([]string{"core.repositoryformatversion", "core.filemode", "core.bare", "core.logallrefupdates"}, key)
}

func (p *Plan) settings(t Tree, name string) (settings []gitformat.Setting) {
	text, _ := t.Read(name)
	all, badLine := gitformat.ParseConfig(p.in.Meter, text)
	if badLine > 0 && t == p.in.Ours {
		broken("line %d of %s is malformed", badLine, name)
	}
	for _, s := range all {
		if !s.IsSection() {
			settings = append(settings, gitformat.Setting{Key: s.Key, Value: s.Value})
		}
	}
	return settings
}

// Outline describes changed files of a git directory by their names alone.
func Outline(repository string, names []string) Change {
	var parts []string
	for _, name := range names {
		if role := RoleOf(name); role != Ref && role != Other {
			name, _, _ = strings.Cut(name, "/")
		}
		parts = append(parts, name)
	}
	slices.Sort(parts)
	parts = slices.Compact(parts)
	if len(parts) > mostFiles {
		parts = append(parts[:mostFiles], "and more")
	}
	return Change{Repository: repository, Kind: "records", Action: "changed", Detail: strings.Join(parts, ", ")}
}
