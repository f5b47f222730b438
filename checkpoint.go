package vsh

import (
	"errors"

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

// restore reports whether it had to end any jobs.
func (s *Shell) restore(c *Checkpoint) (endedJobs bool) {
	endedJobs = s.machine.KillJobs()
	s.machine.CloseExtraFiles()
	s.fs.Restore(c.files)
	s.session.Restore(c.state)
	return endedJobs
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
func (s *Shell) Restore(c *Checkpoint) (endedJobs bool, err error) {
	if c == nil || c.of != s {
		return false, errors.New("vsh: the checkpoint is not this shell's")
	}
	err = s.locked(func() error {
		endedJobs = s.restore(c)
		return nil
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
		}
		return err
	})
}

// Fork returns an independent shell with the same configuration, files, variables and functions,
// but no jobs or open descriptors. It costs the same whatever the shell holds. A fork never writes through.
func (s *Shell) Fork() (fork *Shell, err error) {
	err = s.locked(func() error {
		config := s.config
		config.WriteThrough = false
		if fork, err = newShell(config, s.machine.Sched.Elapsed()); err == nil {
			fork.restore(s.checkpoint())
		}
		return err
	})
	return fork, err
}
