package overlay

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/gitplan"
)

// A Review is a view of the plan for people. Its revisions can be read only while it is being shown.
type Review struct {
	Files  []FileChange
	Folded []Folded
	Git    []gitplan.Change
}

// Review calls show with what a commit with these options would do. Show must not use the filesystem.
func (f *FS) Review(memory Memory, o CommitOptions, fold bool, show func(*Review) error) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.withPlan(&plan{memory: memory, options: o}, func(p *plan) error {
		review := &Review{}
		for _, part := range p.parts {
			part.chooseFolders()
			files := part.fileChanges()
			if fold {
				files = p.foldIgnored(part, files, review)
			}
			review.Files = append(review.Files, files...)
			for _, r := range part.repositories {
				review.Git = append(review.Git, part.gitChanges(r)...)
			}
		}
		return show(review)
	})
}

// Changes lists all that is pending, file by file. With no limit it cannot be too large.
func (f *FS) Changes(memory Memory, limited bool) (changes []Change, err error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	p := &plan{memory: memory, options: CommitOptions{AllowGitHooks: true}}
	if !limited {
		p.meter = budget.Unlimited()
	}
	err = f.withPlan(p, func(p *plan) error {
		for _, part := range p.parts {
			changes = append(changes, summarize(part.mount, part.shownDeltas(func(*item) bool { return true }))...)
		}
		return nil
	})
	return changes, err
}

// isShownAsFile reports whether a review shows an item's content. A patch cannot name a path in .git.
func (it *item) isShownAsFile() bool {
	if it.repository != nil && (it.role() != gitplan.Other || it.write.isDir() || it.now.isDir()) {
		return false
	}
	return it.repository == nil || !HasGitName(it.path) && it.repository.dir != "."
}

// HasGitName reports whether a path has a part that git apply refuses.
func HasGitName(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if strings.EqualFold(part, ".git") {
			return true
		}
	}
	return false
}

func (part *part) fileChanges() []FileChange {
	changes := fileChanges(part.mount, part.shownDeltas(func(it *item) bool { return it.chosen && it.isShownAsFile() }))
	for i := range changes {
		c := &changes[i]
		for _, label := range []string{c.From, c.Path} {
			it := part.byPath[strings.TrimPrefix(label, part.mount.path+"/")]
			if it == nil {
				continue
			}
			c.Merged = it.merged
			if it.verdict == inConflict && (c.Conflict == "" || !it.spread) {
				c.Conflict = it.reason
			} else if it.verdict == heldBack && (c.HeldBack == "" || !it.spread) {
				c.HeldBack = it.reason
			}
		}
	}
	return changes
}

// gitChanges describes all that is chosen of a repository and is not shown as a file.
func (part *part) gitChanges(r *repository) (changes []gitplan.Change) {
	var history, stopped *item
	for _, it := range r.items {
		if !it.chosen || it.verdict == settled || it.role() == gitplan.Other && !r.isNew && !r.isRemoved() || it.role() == gitplan.Settings {
			continue
		}
		history = it
		if it.verdict >= heldBack && it.role() != gitplan.Other && (stopped == nil || stopped.spread) {
			stopped = it
		}
	}
	if r.plan == nil || r.plan.Broken != "" {
		if i := slices.IndexFunc(r.items, func(it *item) bool { return it.chosen && it.verdict != settled }); i >= 0 {
			changes = []gitplan.Change{{Kind: "repository", Action: "changed", HeldBack: r.items[i].reason}}
		}
	} else {
		changes = slices.Concat(part.historyChanges(r, history, stopped), r.otherChanges(history != nil))
	}
	for i := range changes {
		changes[i].Repository = part.mount.label(r.dir)
	}
	return changes
}

func (r *repository) isRemoved() bool { return r.plan != nil && r.plan.Removed }

func (part *part) historyChanges(r *repository, history, stopped *item) (changes []gitplan.Change) {
	settings := part.byPath[join(r.dir, "config")]
	if settings == nil {
		settings = part.byPath[join(r.dir, "config.worktree")]
	}
	toldOfStop := false
	for _, change := range r.plan.Changes {
		switch {
		case change.Kind == "setting" && settings != nil && settings.chosen && settings.verdict != settled:
			settings.mark(&change)
		case change.Kind == "setting", history == nil:
			continue
		case stopped != nil && stopped.verdict == heldBack:
			change.HeldBack = stopped.reason
			toldOfStop = true
		}
		toldOfStop = toldOfStop || change.Conflict != "" && change.Kind != "setting"
		changes = append(changes, change)
	}
	if stopped != nil && !toldOfStop {
		change := gitplan.Change{Kind: "file", Name: r.name(stopped), Action: "changed"}
		stopped.mark(&change)
		changes = append(changes, change)
	}
	return changes
}

func (it *item) mark(change *gitplan.Change) {
	switch it.verdict {
	case inConflict:
		change.Conflict = it.reason
	case heldBack:
		change.HeldBack = it.reason
	}
}

// otherChanges names the files that git's own terms say nothing of.
func (r *repository) otherChanges(hasHistory bool) (changes []gitplan.Change) {
	hasSettings := slices.ContainsFunc(r.plan.Changes, func(c gitplan.Change) bool { return c.Kind == "setting" })
	var records []string
	for _, it := range r.items {
		isFile := it.write != nil && !it.write.isDir() || it.now != nil && !it.now.isDir()
		if !it.chosen || it.verdict == settled || !isFile || it.isShownAsFile() || r.isRemoved() {
			continue
		}
		name := r.name(it)
		switch role := it.role(); {
		case r.isNew && it.verdict == toWrite && (role == gitplan.Settings || isFromTemplate(name)):
		case role == gitplan.Other, role == gitplan.Lock, role == gitplan.Settings && !hasSettings:
			change := gitplan.Change{Kind: "file", Name: name, Action: string(kindOf(it))}
			it.mark(&change)
			changes = append(changes, change)
		case role == gitplan.Reflog:
			records = append(records, "reflogs")
		case role == gitplan.State, role == gitplan.Index:
			top, _, _ := strings.Cut(name, "/")
			records = append(records, top)
		}
	}
	if slices.Sort(records); len(records) > 0 && hasHistory {
		changes = append(changes, gitplan.Change{Kind: "records", Action: "changed", Detail: strings.Join(slices.Compact(records), ", ")})
	}
	return changes
}

func isFromTemplate(name string) bool {
	return name == "description" || name == "info/exclude" || path.Dir(name) == "hooks" && path.Ext(name) == ".sample"
}

func kindOf(it *item) ChangeKind {
	switch {
	case it.write == nil:
		return Deleted
	case it.now == nil:
		return Created
	}
	return Modified
}

// SetBaseline makes the files as they are now what later changes are measured from.
func (f *FS) SetBaseline() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	old := f.baseline
	f.baseline = &state{inodes: f.inodes, bytes: f.bytes, entries: f.entries}
	f.newOwner()
	if !f.recharge(0) {
		f.baseline = old
		return ErrOverBudget
	}
	return nil
}

// HasBaseline reports whether there is one.
func (f *FS) HasBaseline() bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.baseline != nil
}

// ClearBaseline measures changes from the host's files again.
func (f *FS) ClearBaseline() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.baseline == nil {
		return errors.New("the shell has no baseline")
	}
	f.baseline = nil
	f.recharge(0)
	return nil
}
