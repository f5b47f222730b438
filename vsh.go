// Package vsh is a bash for agents that runs inside the caller's process and can touch only
// what it was given.
//
//	sh, err := vsh.New(vsh.Config{Workspace: vfs.Dir("."), Ignore: []string{".env"}})
//	defer sh.Close()
//	res, err := sh.Run(ctx, "grep -rl TODO . | xargs sed -i s/TODO/DONE/")
//
// Writes land in an overlay in memory, and the workspace is changed only by Commit.
//
//   - To run: [Shell.Run] takes options such as [Stdin], [Timeout] and [Background], and returns a [Result].
//   - To review: [Shell.Changes], [Shell.Diff], [Shell.Commit] and [Shell.Discard].
//   - To reach files from Go: [Shell.FS].
//   - To copy: [Shell.Fork], [Shell.Checkpoint], and [Shell.Save] with [Load].
//   - To confine: [Config], [Limits], a [Budget] for several shells, and package policy.
//
// This package has bash and the standard utilities, and links little else. Package full adds git,
// Python and curl; package tool offers a shell to a model; package proc is for commands of your own.
package vsh

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/spf13/afero"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/memo"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/internal/shell"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// ErrClosed is returned for a shell that has been closed.
var ErrClosed = errors.New("vsh: the shell is closed")

// A Shell keeps its directory, variables, functions, jobs and files from one Run to the next.
// It is safe for concurrent use: its runs take turns.
type Shell struct {
	config    Config
	fs        *overlay.FS
	scheduler *sched.Scheduler
	pool      *budget.Pool
	memo      *memo.Store // nil in deterministic mode, where the work of a run may not depend on the host's clock
	machine   machine
	session   *shell.Session
	saved     *savedLog // of the file that Update appends to, if there is one

	turn     chan struct{} // held by whoever is using the shell
	mu       sync.Mutex
	closed   bool
	abort    func(cause error) // ends the wait of whoever has the turn
	dir      string            // the working folder, when it was last safe to ask
	activity *activity         // of the current run, if it is journalled
}

// New returns a shell. It reads nothing of the workspace, whatever its size.
func New(config Config) (*Shell, error) { return newShell(config, 0) }

func newShell(config Config, elapsed time.Duration) (s *Shell, err error) {
	if config, err = config.withDefaults(); err != nil {
		return nil, fmt.Errorf("vsh: %w", err)
	}
	s = &Shell{config: config, turn: make(chan struct{}, 1)}
	scheduler, limits := sched.New(), config.Limits
	s.pool = budget.NewPool(limits.Memory, config.Budget.pool())
	if config.Deterministic {
		scheduler = sched.NewDeterministic(config.Seed, elapsed)
	} else {
		s.memo = memo.New(s.pool)
	}
	if config.Budget != nil {
		scheduler.SetShare(config.Budget.cores)
	}
	s.fs, err = overlay.New(overlay.Config{
		Workspace: vfs.Mount{Path: config.Dir, Source: config.Workspace, ReadOnly: config.ReadOnly, Ignore: config.Ignore},
		Mounts:    config.Mounts, Commands: &overlay.Commands{Has: s.hasCommand, Names: s.commandNames},
		OtherPaths: config.OtherPaths,
		MaxBytes:   limits.Disk, MaxEntries: limits.Entries, Unsealed: config.ExposeGitObjects,
		HideSecrets: config.HideSecrets, OuterGit: config.OuterRepository,
		ReviewOnly: config.ReviewOnly, History: config.History, Budget: config.Budget.pool(), Spill: config.Budget.diskPool(),
		Sched: scheduler, OnDenied: config.OnDenied, Memo: s.memo,
	})
	if err != nil {
		s.memo.Close()
		return nil, fmt.Errorf("vsh: %w", err)
	}
	s.scheduler = scheduler
	s.machine = s.newMachine()
	s.machine.Main().Env = s.environment()
	if breach := budget.Catch(func() { s.session = shell.NewSession(s.machine.Main()) }); breach != nil {
		s.machine.Close()
		s.memo.Close()
		return nil, fmt.Errorf("vsh: %w", breach)
	}
	return s, nil
}

func (s *Shell) environment() []string {
	return append([]string{"HOME=" + vfs.Home, "USER=user", "PATH=" + proc.DefaultPath, "LANG=C.UTF-8"}, s.config.Env...)
}

// Close ends the current run and all jobs, and waits for them. Pending changes are dropped, unless it writes through.
func (s *Shell) Close() error {
	s.mu.Lock()
	wasClosed := s.closed
	s.closed = true
	if s.abort != nil {
		s.abort(ErrClosed)
	}
	s.mu.Unlock()
	s.turn <- struct{}{}
	defer s.release()
	if wasClosed {
		return nil
	}
	s.machine.Close()
	s.memo.Close()
	defer s.fs.Discharge()
	defer s.fs.Freeze()
	return s.writeThrough(&Result{})
}

// FS returns the filesystem as scripts see it, under the same rules. Relative names start at the workspace.
// After Close it refuses every change, with fs.ErrClosed.
func (s *Shell) FS() afero.Fs { return s.fs.View().Afero() }

// IOFS returns the workspace as scripts see it, for reading.
func (s *Shell) IOFS() fs.FS { return s.fs.View().IOFS() }
