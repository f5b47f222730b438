package vfs

import (
	"github.com/vsh/vsh/internal/kernel/gitplan"
	"github.com/vsh/vsh/internal/kernel/overlay"
)

// A Change is a net difference of one Path, which is relative to the workspace, or absolute in a
// mount. From is the old path of a renamed file. A folder has a change, with Dir set, only if it is empty or has a new mode.
type Change = overlay.Change

// A ChangeKind says what happened to a path.
type ChangeKind = overlay.ChangeKind

// The kinds of change.
const (
	Created  = overlay.Created
	Modified = overlay.Modified
	Deleted  = overlay.Deleted
	Renamed  = overlay.Renamed
)

// A GitChange is one thing that a commit does to a repository, as git's users think of it. Its Kind
// is "branch", "tag", "stash", "index", "setting" or the like, with a Name, an Action, and Old and New
// values. A ref that moves has the new Commits, and the count of those that are Dropped.
type GitChange = gitplan.Change

// A GitCommit is a new commit of a repository: its ID, its Subject, and the Files that it changes.
type GitCommit = gitplan.Commit

// A Folded stands for the changes in one folder to files that git ignores, such as node_modules.
type Folded = overlay.Folded

// CommitOptions say what a commit writes: only some Paths, and whether to Overwrite conflicts, to
// SkipConflicts, or to AllowGitHooks.
type CommitOptions = overlay.CommitOptions

// A CommitReport says what a commit has Written, and of that what it Merged with someone else's
// changes. It lists the Conflicts and what was HeldBack, with their Reasons. What was not written stays pending.
type CommitReport = overlay.CommitReport

// Errors of a commit and of a discard.
var (
	// ErrConflict says that someone else has changed a file too.
	ErrConflict = overlay.ErrConflict
	// ErrNoChange says that a path or glob matches nothing that is pending.
	ErrNoChange = overlay.ErrNoChange
	// ErrUnfinished says that a commit has stopped half way. The next use of the folder finishes it.
	ErrUnfinished = overlay.ErrUnfinished
)
