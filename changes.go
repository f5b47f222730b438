package vsh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/vfs"
)

// locked runs fn in the shell's turn, between runs.
func (s *Shell) locked(fn func() error) error {
	if err := s.acquire(context.Background()); err != nil {
		return err
	}
	defer s.release()
	return fn()
}

// Changes lists all that is pending in the workspace.
func (s *Shell) Changes() []vfs.Change { return s.fs.Changes(overlay.Snapshot{}) }

// listChanges gives a result its changes. If their paths alone pass the limit on memory, nobody
// could review or commit them, so the run is undone.
func (s *Shell) listChanges(result *Result, before *Checkpoint, stderr io.Writer) {
	meter := budget.NewMeter(budget.NewPool(s.config.Limits.Memory, nil), 1, nil)
	if breach := budget.Catch(func() { result.Changes = s.fs.ChargedChanges(&meter, before.files) }); breach != nil {
		s.restore(before)
		result.Limit, result.TimedOut, result.ExitCode = string(breach.Limit), false, 137
		_, _ = fmt.Fprintf(stderr, "vsh: %v by the list of changes; the run was undone, and all jobs were ended\n", breach)
	}
}

// Commit writes the pending changes to the workspace: all of them, or those to the given files
// and folders. If someone else has changed one since the shell took it, nothing is written and
// the error is vfs.ErrConflict.
func (s *Shell) Commit(paths ...string) (vfs.CommitReport, error) {
	return s.CommitWith(vfs.CommitOptions{Paths: paths})
}

// CommitWith is Commit with options.
func (s *Shell) CommitWith(options vfs.CommitOptions) (report vfs.CommitReport, err error) {
	err = s.locked(func() (err error) {
		report, err = s.fs.Commit(options)
		return err
	})
	return report, err
}

// Discard drops the pending changes to the workspace: all of them, or those to the given files and folders.
func (s *Shell) Discard(paths ...string) error {
	return s.locked(func() error { return s.fs.Discard(paths...) })
}

// Flush makes a shell that writes through commit what its jobs have written since the last run.
func (s *Shell) Flush() error { return s.locked(func() error { return s.writeThrough(&Result{}) }) }

// A Conflict is a path that a write-through shell and someone else both changed. The workspace keeps theirs.
type Conflict struct {
	Path string `json:"path"`
	Kept string `json:"kept,omitempty"` // the virtual file that has the shell's version, unless that was a deletion
}

const conflictsDir = "/tmp/vsh-conflicts"

func (s *Shell) writeThrough(result *Result) error {
	if !s.config.WriteThrough || s.config.Workspace == nil || s.config.ReadOnly {
		return nil
	}
	report, err := s.fs.Commit(vfs.CommitOptions{SkipConflicts: true})
	result.HeldBack = report.HeldBack
	view := s.fs.View()
	for _, name := range report.Conflicts {
		conflict := Conflict{Path: name}
		if info, statErr := view.Lstat(name); statErr == nil && info.IsRegular() {
			conflict.Kept = path.Join(conflictsDir, name)
			if keepErr := keepCopy(&view, name, conflict.Kept); keepErr != nil { // so it stays pending
				err = errors.Join(err, keepErr)
				continue
			}
		}
		if discardErr := s.fs.Discard(name); !errors.Is(discardErr, vfs.ErrNoChange) {
			err = errors.Join(err, discardErr)
		}
		result.Conflicts = append(result.Conflicts, conflict)
	}
	if err != nil {
		return fmt.Errorf("vsh: writing through: %w", err)
	}
	return nil
}

func keepCopy(view *vfs.View, from, to string) error {
	if err := view.MkdirAll(path.Dir(to), 0o755); err != nil {
		return err
	}
	source, err := view.Open(from, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := view.Open(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	if !target.Share(source) {
		_, err = io.Copy(target, source)
	}
	return errors.Join(err, target.Close())
}
