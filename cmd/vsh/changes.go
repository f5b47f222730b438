package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/statefile"
	"github.com/vsh/vsh/vfs"
)

// reviewFlags say what becomes of the shell and its pending changes. They are no part of a Spec.
type reviewFlags struct {
	status, diff, log bool
	commit, discard   bool
	undo              int
	entry             int64
	commitOptions     vfs.CommitOptions
	state             string
	moved             bool

	// noScript says that the program is only to review or settle what a state holds.
	noScript bool
}

func (r *reviewFlags) declare(f *pflag.FlagSet) {
	f.BoolVar(&r.status, "status", false, "list what a commit would do, and its conflicts")
	f.BoolVar(&r.diff, "diff", false, "print the pending changes as a git patch")
	f.BoolVar(&r.commit, "commit", false, "write the pending changes to the workspace and the mounts")
	f.BoolVar(&r.discard, "discard", false, "drop the pending changes")
	f.Func("only", "show, commit or discard only this `PATH` or glob (repeatable)", appendTo(&r.commitOptions.Paths))
	f.BoolVar(&r.commitOptions.Overwrite, "overwrite", false, "commit even over what someone else has changed")
	f.BoolVar(&r.commitOptions.AllowGitHooks, "allow-git-hooks", false, "commit even what would make git run a program")
	f.BoolVar(&r.log, "log", false, "list the runs in the state's history")
	f.Int64Var(&r.entry, "entry", 0, "make --diff and --status show what run `N` of the history changed")
	f.IntVar(&r.undo, "undo", 0, "take back the last `N` runs that changed files, on the host too")
	f.Lookup("undo").NoOptDefVal = "1"
	f.StringVar(&r.state, "state", "", "keep the shell in `FILE` from one invocation to the next")
	f.BoolVar(&r.moved, "workspace-moved", false, "say that the state's workspace is now the one given")
}

// joinUndoCount lets a number follow --undo as a word of its own, although that may stand alone.
func joinUndoCount(args []string) []string {
	at := slices.Index(args, "--undo")
	if at < 0 || at+1 == len(args) || slices.Contains(args[:at], "-c") || slices.Contains(args[:at], "--") {
		return args
	}
	_, err := strconv.Atoi(args[at+1])
	if isLast := at+2 == len(args) || strings.HasPrefix(args[at+2], "-"); err != nil || !isLast {
		return args
	}
	return slices.Concat(args[:at], []string{"--undo=" + args[at+1]}, args[at+2:])
}

func (r *reviewFlags) shows() bool   { return r.status || r.diff || r.log }
func (r *reviewFlags) settles() bool { return r.commit || r.discard || r.undo > 0 }

// checkReview refuses review flags that contradict each other or the spec.
func (s *settings) checkReview() error {
	changed := s.flags.Changed
	switch {
	case s.commit && (!s.hasFolderToWrite() || s.discard):
		return errors.New("--commit needs --workspace, without --read-only or --discard")
	case changed("only") && !s.commit && !s.discard && !s.diff && !s.status:
		return errors.New("--only needs --status, --diff, --commit or --discard")
	case s.commitOptions.Overwrite && !s.commit:
		return errors.New("--overwrite needs --commit")
	case s.commitOptions.AllowGitHooks && !s.commit:
		return errors.New("--allow-git-hooks needs --commit")
	case changed("entry") && (s.entry < 1 || !s.diff && !s.status || s.settles()):
		return errors.New("--entry needs the number of a run, and --diff or --status alone")
	case changed("undo") && (s.undo < 1 || s.discard || changed("only") || changed("command") || s.flags.NArg() > 0):
		return errors.New("--undo needs a count above zero, and goes with no script, --only or --discard")
	case s.moved && s.state == "":
		return errors.New("--workspace-moved needs --state")
	}
	return nil
}

func (s *settings) hasFolderToWrite() bool {
	writable := s.spec.Workspace != "" && !s.spec.ReadOnly
	for _, mount := range s.spec.Mounts {
		writable = writable || !mount.ReadOnly
	}
	return writable
}

// chooseState finds out whether there is a script. With none, the flags are about a state: the
// named one, or else the workspace's own. It returns what is left of the input.
func (s *settings) chooseState(stdin io.Reader) (_ io.Reader, err error) {
	if s.flags.Changed("command") || s.flags.NArg() > 0 {
		if s.state == "" && (s.log || s.entry > 0) {
			return nil, errors.New("--log and --entry need --state when there is a script")
		}
		return stdin, nil
	}
	onlyOfState := s.log || s.undo > 0 || s.entry > 0
	if !s.shows() && !s.settles() && !s.moved {
		return stdin, nil
	}
	if hasScript(stdin) && !onlyOfState {
		buffered := bufio.NewReader(stdin)
		if _, err := buffered.Peek(1); err == nil {
			return buffered, nil
		}
	}
	if s.state == "" && s.spec.Workspace == "" && !onlyOfState {
		return stdin, nil
	}
	if s.state == "" && s.spec.Workspace == "" {
		return nil, errors.New("--log, --entry and --undo need --workspace or --state")
	}
	s.noScript = true
	if s.state == "" {
		s.state, err = statefile.DefaultPath(s.spec.Workspace)
	}
	return stdin, err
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
	config := s.config
	if !s.flags.Changed("history") {
		config.History = vsh.DefaultHistory
	}
	var options []vsh.LoadOption
	if s.moved {
		options = append(options, vsh.Moved())
	}
	sh, err := file.Load(config, options...)
	if err == nil {
		return sh, file, nil
	}
	advice := ""
	if wrong, ok := errors.AsType[*vsh.WrongFolderError](err); ok && wrong.Given != "" {
		advice = "; if that folder has moved, say so with --workspace-moved"
	}
	return nil, nil, errors.Join(fmt.Errorf("--state %s: %s%s", s.state, message(err), advice), file.Close())
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
