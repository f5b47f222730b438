package vsh

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/vsh/vsh/vfs"
)

// A Conflict is a path that a write-through shell and someone else both changed. The host keeps theirs.
type Conflict struct {
	Path   string `json:"path"`
	Kept   string `json:"kept,omitempty"` // the virtual file that has the shell's version, unless that was a deletion
	Reason string `json:"reason,omitempty"`
}

const conflictsDir = "/tmp/vsh-conflicts"

// Flush makes a shell that writes through commit what its jobs have written since the last run.
func (s *Shell) Flush() error { return s.changing(func() error { return s.writeThrough(&Result{}) }) }

// writeThrough commits all that it can. What is in conflict it sets aside, so that scripts see the host's version.
func (s *Shell) writeThrough(result *Result) error {
	if !s.config.WriteThrough || s.config.Workspace == nil || s.config.ReadOnly {
		return nil
	}
	report, err := s.fs.Commit(s.memory(), vfs.CommitOptions{SkipConflicts: true})
	result.HeldBack = report.HeldBack
	result.Reasons = report.Reasons
	if err == nil {
		err = s.setAside(report, result)
	}
	if err != nil {
		return fmt.Errorf("vsh: writing through: %w", err)
	}
	return nil
}

func (s *Shell) setAside(report vfs.CommitReport, result *Result) error {
	if len(report.Conflicts) == 0 {
		return nil
	}
	view := s.fs.View()
	var conflicts []Conflict
	for _, name := range report.Conflicts {
		conflict := Conflict{Path: name, Reason: report.Reasons[name]}
		if file := s.fs.OpenOwnContent(name); file != nil {
			conflict.Kept = path.Join(conflictsDir, name)
			if err := errors.Join(keepCopy(&view, file, conflict.Kept), file.Close()); err != nil {
				return fmt.Errorf("%s stays pending: %w", name, err)
			}
		}
		conflicts = append(conflicts, conflict)
	}
	result.Conflicts = append(result.Conflicts, conflicts...)
	return s.fs.DropConflicts(s.memory())
}

func keepCopy(view *vfs.View, source *vfs.File, to string) error {
	if err := view.MkdirAll(path.Dir(to), 0o755); err != nil {
		return err
	}
	target, err := view.Open(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	if !target.Share(source) {
		_, err = io.Copy(target, source)
	}
	return errors.Join(err, target.Close())
}
