package vsh

import (
	"context"
	"fmt"
	"io"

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

// memory is what a review or a commit may use: as much again as a run, from the same budget.
func (s *Shell) memory() overlay.Memory {
	limits := s.config.Limits
	return overlay.Memory{Pool: budget.NewPool(limits.Memory, s.config.Budget.pool()), Depth: limits.Depth}
}

// Changes lists every file that is pending, those of git's own too. It is not held to any limit,
// so a host of untrusted scripts uses ListChanges.
func (s *Shell) Changes() []vfs.Change {
	_ = s.recover() // a commit that cannot be finished fails the next run
	changes, _ := s.fs.Changes(s.memory(), false)
	return changes
}

// ListChanges is Changes within the limit on memory and the budget. It fails if the list would pass them.
func (s *Shell) ListChanges() ([]vfs.Change, error) {
	if err := s.recover(); err != nil {
		return nil, err
	}
	return s.fs.Changes(s.memory(), true)
}

// listChanges gives a result its changes. If their paths alone pass the limit on memory, nobody
// could review or commit them, so the run is undone.
func (s *Shell) listChanges(memory overlay.Memory, result *Result, before *Checkpoint, stderr io.Writer) {
	meter := budget.NewMeter(memory.Pool, 1, memory.Poller)
	defer meter.Close()
	if breach := budget.Catch(func() { result.Changes = s.fs.ChangesSince(&meter, before.files) }); breach != nil {
		s.restore(before)
		result.Limit, result.TimedOut, result.ExitCode = string(breach.Limit), false, statusOverLimit
		_, _ = fmt.Fprintf(stderr, "vsh: %v by the list of changes; the run was undone, and all jobs were ended\n", breach)
	}
}

// Commit writes the pending changes to the host: all of them, or those to the given files, folders
// and globs, with whatever must go with them, such as the other name of a move.
//
// If someone else has changed a text file since the script saw it, the two changes are merged. If
// they cannot be, nothing is written and the error is vfs.ErrConflict.
func (s *Shell) Commit(paths ...string) (vfs.CommitReport, error) {
	return s.CommitWith(vfs.CommitOptions{Paths: paths})
}

// CommitWith is Commit with options.
func (s *Shell) CommitWith(options vfs.CommitOptions) (report vfs.CommitReport, err error) {
	err = s.changing(func() (err error) {
		report, err = s.fs.Commit(s.memory(), options)
		return err
	})
	return report, err
}

// Discard drops the pending changes: all of them, or those to the given files, folders and globs,
// with whatever must go with them. It refuses a file that a pending git commit holds.
func (s *Shell) Discard(paths ...string) error {
	return s.changing(func() error { return s.fs.Discard(s.memory(), paths...) })
}

// changing is locked, for what needs the host to be in no commit.
func (s *Shell) changing(fn func() error) error {
	return s.locked(func() error {
		if err := s.recover(); err != nil {
			return err
		}
		return fn()
	})
}

// Recover finishes a commit that an error or a crash has stopped, in this process or another, and
// returns what a person should know of it. Runs, reviews and commits do that first by themselves.
func (s *Shell) Recover() (notes []string, err error) {
	err = s.recover()
	return s.fs.TakeNotes(), err
}

func (s *Shell) recover() error {
	if err := s.fs.Recover(s.memory()); err != nil {
		return fmt.Errorf("vsh: %w", err)
	}
	return nil
}

// SetBaseline makes the files as they are now what Changes, Status, Diff and Discard go by, as
// after uploading a repository. A shell that has a baseline cannot commit.
func (s *Shell) SetBaseline() error { return s.locked(s.fs.SetBaseline) }

// HasBaseline reports whether SetBaseline is in force.
func (s *Shell) HasBaseline() bool { return s.fs.HasBaseline() }

// ClearBaseline makes all that differs from the host's files pending again.
func (s *Shell) ClearBaseline() error { return s.locked(s.fs.ClearBaseline) }
