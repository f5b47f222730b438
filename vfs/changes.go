package vfs

import "github.com/vsh/vsh/internal/kernel/overlay"

// A Change is a net difference of one Path, which is relative to the workspace. From is the old
// path of a renamed file. A folder has a change, with Dir set, only if it is empty or has a new mode.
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

// CommitOptions say what a commit writes.
type CommitOptions = overlay.CommitOptions

// A CommitReport says what a commit did. What was not written stays pending.
type CommitReport = overlay.CommitReport

// Errors of a commit and of a discard.
var (
	ErrConflict = overlay.ErrConflict
	ErrNoChange = overlay.ErrNoChange
)
