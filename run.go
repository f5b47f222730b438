package vsh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/capture"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/internal/shell"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// A Result is what a run did.
type Result struct {
	// Stdout and Stderr are empty if they went to a writer. Past the limit on output, their
	// start and end are kept, with a line between that counts the rest.
	Stdout, Stderr string
	Truncated      bool
	ExitCode       int
	Signal         int // that the script killed the shell with, or 0
	TimedOut       bool
	Limit          string // which ended the run: "time", "memory", "depth", "steps" or "processes"
	EndedJobs      bool   // a limit or ctx ended background jobs with the run, so what they wrote may be incomplete
	Duration       time.Duration
	Changes        []vfs.Change // this run's, in the workspace
	Conflicts      []Conflict   // with Config.WriteThrough, what could not be committed
	HeldBack       []string     // with Config.WriteThrough, what stays pending because git would run it
	Unsupported    []string     // commands and options that the script wanted and vsh lacks
	Panics         []error      // faults in commands, with their stacks; the script saw none of that

	Refusal *policy.Refusal // why the run was refused and undone; the status is 126
	DryRun  bool            // the policy permits the script, but did not let it run
	Job     *Job            // what Background started
}

// A RunOption changes one run.
type RunOption func(*run)

type run struct {
	shell.Request
	stdin          io.Reader
	stdout, stderr io.Writer
	skipChanges    bool
	waitForJobs    bool
	approved       bool
	terminal       proc.Terminal
	merged         bool
	timeout        time.Duration

	wrap   func(*Shell, proc.Command, *Result) proc.Command // changes what the shell's process does
	review func(*Result) error
	caller policy.Caller
	record *policy.Record
}

// Stdin gives the run its input, which is otherwise empty. A read that is under way when the run ends is left to finish.
func Stdin(r io.Reader) RunOption { return func(o *run) { o.stdin = r } }

// Stdout sends standard output to w as it is written, uncut. The run waits for each write.
func Stdout(w io.Writer) RunOption { return func(o *run) { o.stdout = w } }

// Stderr sends standard error to w as it is written, uncut.
func Stderr(w io.Writer) RunOption { return func(o *run) { o.stderr = w } }

// Merged sends standard error to where standard output goes, in the order written.
func Merged() RunOption { return func(o *run) { o.merged = true } }

// Terminal says that the run's streams are a terminal: test -t holds, ls, grep and diff colour
// their output, and a host program gets a pseudo-terminal.
func Terminal(t proc.Terminal) RunOption { return func(o *run) { o.terminal = t } }

// SkipChanges saves the time of listing Result.Changes, unless a policy or a review needs them.
func SkipChanges() RunOption { return func(o *run) { o.skipChanges = true } }

// Dir changes the working folder before the run, as cd would.
func Dir(path string) RunOption { return func(o *run) { o.Dir = path } }

// Env sets variables, each NAME=value, for this run only.
func Env(entries ...string) RunOption { return func(o *run) { o.Env = append(o.Env, entries...) } }

// Timeout replaces the shell's time limit for this run. A negative one is none.
func Timeout(d time.Duration) RunOption { return func(o *run) { o.timeout = d } }

// Isolated runs the script in a subshell, so that only its changes to files last.
func Isolated() RunOption { return func(o *run) { o.Isolated = true } }

// Args sets $0 and the positional parameters.
func Args(name string, args ...string) RunOption {
	return func(o *run) { o.Name, o.Args = name, append([]string{}, args...) }
}

// FromFile says that the script is the text of the file that Args names, as $BASH_SOURCE and errors will show.
func FromFile() RunOption { return func(o *run) { o.IsFile = true } }

// FromStdin reads the script from standard input as it runs, as bash -s does, in place of the one given.
func FromStdin() RunOption { return func(o *run) { o.FromStdin = true } }

// Run runs a script. Whatever the script does, the error is nil: that is for the caller's faults.
// If ctx ends first, Run returns its error together with the result so far.
func (s *Shell) Run(ctx context.Context, script string, options ...RunOption) (*Result, error) {
	r := &run{Request: shell.Request{Script: script}, timeout: s.config.Limits.Timeout}
	for _, option := range options {
		option(r)
	}
	if err := checkEnv(r.Env); err != nil {
		return nil, fmt.Errorf("vsh: %w", err)
	}
	if err := s.acquire(ctx); err != nil {
		return nil, err
	}
	defer s.release()
	stdout, stderr := capture.New(s.config.Limits.Output), capture.New(s.config.Limits.Output)
	if r.stdout == nil {
		r.stdout = stdout
	}
	if r.merged {
		r.stderr = r.stdout
	} else if r.stderr == nil {
		r.stderr = stderr
	}
	result, err := s.supervise(ctx, r)
	result.Stdout, result.Stderr, result.Truncated = stdout.String(), stderr.String(), stdout.Truncated() || stderr.Truncated()
	return result, err
}

// acquire takes the shell's turn.
func (s *Shell) acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		s.release()
		return ErrClosed
	}
	return nil
}

func (s *Shell) setRunning(session *proc.Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running = session; s.closed && session != nil {
		session.Abort(ErrClosed)
	}
}

func (s *Shell) execute(ctx context.Context, r *run) (*Result, error) {
	result := &Result{}
	if err := s.writeThrough(result); err != nil { // what jobs have written since the last run
		return result, err
	}
	start, before := sched.RealNow(), s.checkpoint()
	session := s.machine.Begin(r.stdin, r.stdout, r.stderr)
	session.SetTerminal(r.terminal)
	session.Approved = r.approved
	session.WaitForJobs = r.waitForJobs
	s.setRunning(session)
	defer s.setRunning(nil)
	if r.timeout > 0 {
		defer sched.AfterReal(r.timeout, func() { session.Abort(&budget.Breach{Limit: budget.Time, Max: int64(r.timeout)}) })()
	}
	if ctx.Done() != nil {
		defer context.AfterFunc(ctx, func() { session.Abort(endOf(ctx)) })()
	}
	command := s.session.Command(r.Request)
	if r.wrap != nil {
		command = r.wrap(s, command, result)
	}
	status, cause := session.Run(command)
	result.ExitCode, result.Unsupported, result.Panics = status, session.Unsupported, session.Panics
	result.EndedJobs = session.EndedJobs
	var breach *budget.Breach
	switch {
	case errors.As(cause, &breach):
		result.Limit, result.TimedOut, result.ExitCode, cause = string(breach.Limit), breach.Limit == budget.Time, 137, nil
		_, _ = fmt.Fprintf(r.stderr, "vsh: %v\n", breach) // the status says it too
		s.makeRoom(before, r.stderr)
	case errors.As(cause, &result.Refusal):
		cause = nil
	case cause != nil:
		result.TimedOut, result.ExitCode = errors.Is(cause, context.DeadlineExceeded), 130
	default:
		result.Signal = s.machine.Main().DeathSignal()
	}
	if result.TimedOut {
		result.ExitCode = 124
	}
	if !r.skipChanges || r.review != nil || s.config.Policy != nil {
		s.listChanges(result, before, r.stderr)
	}
	result.Duration = sched.RealNow().Sub(start)
	s.conclude(ctx, r, result, before)
	s.recordEffects(r, before.files)
	return result, errors.Join(cause, s.writeThrough(result))
}

// endOf returns why ctx ended: the breach that the program's watch on its heap reported, or else its error.
func endOf(ctx context.Context) error {
	if breach, ok := errors.AsType[*budget.Breach](context.Cause(ctx)); ok {
		return breach
	}
	return ctx.Err()
}

// makeRoom keeps the shell usable after a run that left no memory even for a command that would free some.
func (s *Shell) makeRoom(before *Checkpoint, stderr io.Writer) {
	const workingRoom = 1 << 20
	if limit := s.config.Limits.Memory; limit-s.machine.Pool.Used() < min(workingRoom, limit/2) {
		s.machine.KillJobs()
		s.machine.CloseExtraFiles()
		s.session.Restore(before.state)
		_, _ = io.WriteString(stderr, "vsh: to free memory, variables and functions are back as before this run, and jobs and descriptors are closed\n")
	}
}
