package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/statefile"
	"github.com/vsh/vsh/vfs"
)

// reviewFlags say what becomes of the shell and its pending changes. They are no part of a Spec.
type reviewFlags struct {
	diff, commit, discard bool
	commitOptions         vfs.CommitOptions
	state                 string
	onlyLooks             bool // so the state is not saved, which would make a server that uses it load it again
}

func (r *reviewFlags) declare(f *pflag.FlagSet) {
	f.BoolVar(&r.diff, "diff", false, "print the pending changes as a git patch")
	f.BoolVar(&r.commit, "commit", false, "write the pending changes to the workspace")
	f.BoolVar(&r.discard, "discard", false, "drop the pending changes")
	f.StringArrayVar(&r.commitOptions.Paths, "only", nil, "commit or discard only this `PATH` (repeatable)")
	f.BoolVar(&r.commitOptions.Overwrite, "overwrite", false, "commit even over what someone else has changed")
	f.BoolVar(&r.commitOptions.AllowGitHooks, "allow-git-hooks", false, "commit even what would make git run a program")
	f.StringVar(&r.state, "state", "", "keep the shell in `FILE` from one invocation to the next")
}

// checkReview refuses review flags that contradict each other or the spec.
func (s *settings) checkReview() error {
	switch {
	case s.commit && (s.spec.Workspace == "" || s.spec.ReadOnly || s.discard):
		return errors.New("--commit needs --workspace, without --read-only or --discard")
	case s.commitOptions.Overwrite && !s.commit:
		return errors.New("--overwrite needs --commit")
	case s.commitOptions.AllowGitHooks && !s.commit:
		return errors.New("--allow-git-hooks needs --commit")
	case s.flags.Changed("only") && !s.commit && !s.discard:
		return errors.New("--only needs --commit or --discard")
	}
	return nil
}

// open returns the shell, and its state file if there is one.
func (s *settings) open() (*vsh.Shell, *statefile.File, error) {
	if s.state == "" {
		sh, err := vsh.New(s.config)
		return sh, nil, err
	}
	file, err := statefile.Lock(s.state)
	if err != nil {
		return nil, nil, fmt.Errorf("--state: %w", err)
	}
	sh, err := file.Load(s.config)
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("--state %s: %s", s.state, message(err)), file.Close())
	}
	return sh, file, nil
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// settle does with the pending changes what the flags ask, and writes the diff to patch.
func (p program) settle(s *settings, sh *vsh.Shell, state *statefile.File, patch io.Writer) (report *vfs.CommitReport, err error) {
	if s.diff {
		err = p.printDiff(sh, patch)
	}
	if (s.commit || s.discard) && s.config.Policy.DryRun() {
		p.note("dry run; %d change(s) stay pending", len(sh.Changes()))
	} else if s.commit && err == nil {
		report = new(vfs.CommitReport)
		if *report, err = sh.CommitWith(s.commitOptions); errors.Is(err, vfs.ErrConflict) {
			err = fmt.Errorf("%w; nothing was written (--overwrite replaces their version)", err)
		}
		for _, path := range report.HeldBack {
			p.note("held back %q: it is a FIFO, or git could run a program because of it (--allow-git-hooks)", path)
		}
	} else if s.discard && err == nil {
		err = sh.Discard(s.commitOptions.Paths...)
	}
	if state != nil && !s.onlyLooks {
		unsaved, saveErr := state.Save(sh)
		if err = errors.Join(err, saveErr); unsaved > 0 {
			p.note("%d running process(es) were not saved", unsaved)
		}
	} else if !s.diff && !s.commit && !s.discard && s.spec.Workspace != "" {
		if n := len(sh.Changes()); n > 0 {
			p.note("dropped %d change(s) to %s; --diff shows them and --commit keeps them", n, s.spec.Workspace)
		}
	}
	return report, err
}

func (p program) printDiff(sh *vsh.Shell, w io.Writer) error {
	var options []vsh.DiffOption
	if isTerminal(w) && os.Getenv("NO_COLOR") == "" {
		options = append(options, vsh.Color())
	}
	notes, err := sh.Diff(w, options...)
	for _, note := range notes {
		p.note("not in the diff: %s", note)
	}
	return err
}
