package vsh

import (
	"errors"
	"fmt"

	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/shell"
)

// A Checkpoint is a shell's files, variables, functions and options at one moment. Taking one
// costs the same whatever the shell holds. Files that the shell had not touched are not part of
// it, so restoring does not undo a commit.
type Checkpoint struct {
	of    *Shell
	files overlay.Snapshot
	state shell.Snapshot
}

func (s *Shell) checkpoint() *Checkpoint {
	return &Checkpoint{s, s.fs.Snapshot(), s.session.Snapshot()}
}

// restore goes back to a checkpoint that must be reached whatever it costs, as an undo must. It reports whether it had to end any jobs.
func (s *Shell) restore(c *Checkpoint) (endedJobs bool) {
	endedJobs, _ = s.restoreCharged(c)
	return endedJobs
}

// restoreCharged is restore, and returns an error if the state does not fit the limit or the budget.
func (s *Shell) restoreCharged(c *Checkpoint) (endedJobs bool, err error) {
	endedJobs = s.machine.KillJobs()
	s.machine.CloseExtraFiles()
	s.fs.Restore(c.files)
	breach := s.session.Restore(c.state)
	if breach != nil {
		return endedJobs, fmt.Errorf("vsh: %w", breach)
	}
	if err := s.fs.Charge(); err != nil {
		return endedJobs, fmt.Errorf("vsh: %w", err)
	}
	return endedJobs, nil
}

// Checkpoint returns the shell as it is now, for Restore.
func (s *Shell) Checkpoint() (c *Checkpoint, err error) {
	err = s.locked(func() error {
		c = s.checkpoint()
		return nil
	})
	return c, err
}

// Restore puts the shell back to one of its checkpoints. It ends all jobs, and reports whether there were any.
// If the checkpoint's variables no longer fit the budget, that is an error, and files and variables stay as they are.
func (s *Shell) Restore(c *Checkpoint) (endedJobs bool, err error) {
	if c == nil || c.of != s {
		return false, errors.New("vsh: the checkpoint is not this shell's")
	}
	err = s.locked(func() error {
		now := s.checkpoint()
		endedJobs, err = s.restoreCharged(c)
		if err != nil {
			s.restore(now)
		}
		return err
	})
	return endedJobs, err
}

// Restart ends all jobs, and gives the shell the folder, variables, functions and options that a new one has. Files stay.
func (s *Shell) Restart() error {
	return s.locked(func() error {
		fresh, err := newShell(s.config, 0)
		if err == nil {
			s.restore(&Checkpoint{s, s.fs.Snapshot(), fresh.session.Snapshot()})
			fresh.machine.Close()
			fresh.memo.Close()
		}
		return err
	})
}

// Fork returns an independent shell with the same configuration, files, variables and functions,
// but no jobs or open descriptors. It copies no data, but its variables are charged to the budget
// again, and it fails if they do not fit. A fork never writes through.
func (s *Shell) Fork() (fork *Shell, err error) {
	err = s.locked(func() error {
		config := s.config
		config.WriteThrough = false
		fork, err = newShell(config, s.scheduler.Elapsed())
		if err != nil {
			return err
		}
		_, err = fork.restoreCharged(s.checkpoint())
		if err != nil {
			_ = fork.Close() // it has nothing to write
			fork = nil
		}
		return err
	})
	return fork, err
}

// RestartAs is Restart with the folder, variables, functions and options that another shell has now.
func (s *Shell) RestartAs(other *Shell) error {
	theirs, err := other.Checkpoint()
	if err != nil {
		return err
	}
	return s.locked(func() error {
		_, err := s.restoreCharged(&Checkpoint{of: s, files: s.fs.Snapshot(), state: theirs.state})
		return err
	})
}
