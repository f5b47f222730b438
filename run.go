package vsh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/capture"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
)

// stages is the way of a script, in order. A stage that has nothing to do for this shell returns
// nil. One that returns an error ends the run, and errSettled does so without a fault.
var stages = [...]func(*run) error{
	(*run).readScript,    // all of it, if the policy must see a script that comes on standard input
	(*run).recordIntent,  // in the journal, before anything can happen
	(*run).screen,        // the policy judges the text, and may refuse it or make this a dry run
	(*run).finishCommit,  // that an error or a crash has stopped
	(*run).flushJobs,     // what jobs have written since the last run is written through
	(*run).followIndexes, // what the host has staged or committed since shows in a pending index of git's
	(*run).markStart,     // a checkpoint, to measure changes from and to undo to
	(*run).execute,       // the script runs, while the policy judges each command as it starts
	(*run).explainSecrets,
	(*run).followHost, // a file that is as the host has it is no change
	(*run).listChanges,
	(*run).review,        // the hooks see the changes; a refused run is undone
	(*run).recordEffects, // while the old side of each change is still at hand
	(*run).recordHistory,
	(*run).writeThrough,
}

// errSettled ends a run whose result is complete without the remaining stages.
var errSettled = errors.New("the run is settled")

// Exit statuses of a run that did not end by itself.
const (
	statusTimedOut  = 124
	statusRefused   = 126
	statusCancelled = 130
	statusOverLimit = 137
)

// A run is one call of Run on its way through the stages. It exists only in the shell's turn.
type run struct {
	runOptions
	deadline *sched.Deadline // apart, as an ended job goes on pointing to it
	shell    *Shell
	ctx      context.Context

	result *Result
	cause  error         // the caller's reason for cutting it short; the later stages still run
	spent  time.Duration // of its time limit, before the script began
	start  time.Time
	before *Checkpoint
	record *policy.Record // nil if there is no journal
}

// Run runs a script. Whatever the script does, the error is nil: that is for the caller's faults.
// If ctx ends first, Run returns its error together with the result so far.
func (s *Shell) Run(ctx context.Context, script string, options ...RunOption) (*Result, error) {
	r := &run{shell: s, ctx: ctx, result: &Result{}, deadline: &sched.Deadline{}}
	r.Script = script
	r.timeout = s.config.Limits.Timeout
	for _, option := range options {
		option(&r.runOptions)
	}
	if err := checkEnv(r.Env); err != nil {
		return nil, fmt.Errorf("vsh: %w", err)
	}
	r.Env = s.config.Policy.FilterEnv(r.Env)
	if err := s.acquire(ctx); err != nil {
		return nil, err
	}
	defer s.release()
	defer s.fs.SkipReads(false)
	defer r.connectOutput()()
	err := r.passStages()
	return r.result, errors.Join(err, r.recordOutcome(err))
}

func (r *run) passStages() error {
	for _, stage := range stages {
		err := stage(r)
		if err == errSettled {
			break
		}
		if err != nil {
			return errors.Join(r.cause, err)
		}
	}
	return r.cause
}

// connectOutput gives the run the writers that it lacks, and puts the policy's redaction before
// them. What it returns flushes that, and puts what was captured in the result.
func (r *run) connectOutput() (finish func()) {
	config := &r.shell.config
	stdout := capture.New(config.Limits.Output)
	stderr := capture.New(config.Limits.Output)
	if r.stdout == nil {
		r.stdout = stdout
	}
	if r.stderr == nil {
		r.stderr = stderr
	}
	var redactors []io.WriteCloser
	if config.Policy != nil {
		redactors = []io.WriteCloser{config.Policy.Redactor(r.stdout), config.Policy.Redactor(r.stderr)}
		r.stdout, r.stderr = redactors[0], redactors[1]
	}
	if r.merged {
		r.stderr = r.stdout
	}
	return func() {
		for _, redactor := range redactors {
			_ = redactor.Close() // as in the run, a writer's failure is its own affair
		}
		r.result.Stdout = stdout.String()
		r.result.Stderr = stderr.String()
		r.result.Truncated = stdout.Truncated() || stderr.Truncated()
	}
}

// notef tells whoever reads standard error what the result also says.
func (r *run) notef(format string, args ...any) {
	_, _ = fmt.Fprintf(r.stderr, "vsh: "+format+"\n", args...)
}

// memory is for a stage whose work grows with what the script did, and so keeps to the script's cores.
func (r *run) memory() overlay.Memory {
	memory := r.shell.memory()
	memory.Poller = r.shell.scheduler.NewPacer(r.isLate)
	return memory
}

// isLate reports whether the caller has given up, or the time limit has passed.
func (r *run) isLate() bool {
	return r.ctx.Err() != nil || r.timeout > 0 && r.spent+sched.RealNow().Sub(r.start) > r.timeout
}

func (r *run) finishCommit() error {
	notes, err := r.shell.Recover()
	for _, note := range notes {
		r.notef("%s", note)
	}
	return err
}

func (r *run) followHost() error {
	r.shell.fs.FollowHost(r.before.files)
	return nil
}

func (r *run) followIndexes() error {
	r.shell.fs.FollowIndexes(r.shell.memory())
	return nil
}

func (r *run) flushJobs() error { return r.shell.writeThrough(r.result) }

func (r *run) markStart() error {
	r.start = sched.RealNow()
	r.shell.fs.SetLastRun(r.isLast)
	r.shell.fs.SkipReads(r.skipReads)
	r.before = r.shell.checkpoint()
	return nil
}

func (r *run) execute() error {
	s := r.shell
	session := s.machine.Begin(runSetup{
		Context:        r.ctx,
		Stdin:          r.foregroundInput(),
		Stdout:         r.stdout,
		Stderr:         r.stderr,
		Deadline:       r.deadline,
		Terminal:       r.terminal,
		Approved:       r.approved,
		WaitForJobs:    r.waitForJobs,
		DropLateOutput: r.dropLateOutput,
	})
	stopWatching := r.watch(func(cause error) {
		session.Abort(cause)
		s.fs.Interrupt()
	})
	outcome := session.Run(r.command())
	stopWatching()
	r.result.ExitCode = outcome.Status
	r.result.EndedJobs = outcome.EndedJobs
	r.result.Unsupported = outcome.Unsupported
	r.result.Panics = outcome.Panics
	r.explain(outcome.Cause)
	if r.result.Limit != "" {
		r.makeRoom()
	}
	s.noteDir()
	return nil
}

// command returns what the shell's process does in this run.
func (r *run) command() proc.Command {
	if r.background != nil {
		return r.startJob
	}
	return r.shell.session.Command(r.Request)
}

// watch calls abort when the time limit passes, the context ends or the shell is closed, until stop is called.
func (r *run) watch(abort func(cause error)) (stop func()) {
	r.shell.onClose(abort)
	stopContext := func() bool { return false }
	if r.timeout > 0 {
		r.deadline.Start(r.timeout-r.spent, func() { abort(&budget.Breach{Limit: budget.Time, Max: int64(r.timeout)}) })
	}
	if r.ctx.Done() != nil {
		stopContext = context.AfterFunc(r.ctx, func() { abort(endOf(r.ctx)) })
	}
	return func() {
		r.deadline.Stop()
		stopContext()
		r.shell.onClose(nil)
	}
}

// endOf returns why ctx ended: the breach that the program's watch on its heap reported, or else its error.
func endOf(ctx context.Context) error {
	if breach, ok := errors.AsType[*budget.Breach](context.Cause(ctx)); ok {
		return breach
	}
	return ctx.Err()
}

// explain puts in the result why the run was cut short, which is nil if it was not.
func (r *run) explain(cause error) {
	result := r.result
	breach, isBreach := errors.AsType[*budget.Breach](cause)
	refusal, isRefusal := errors.AsType[*policy.Refusal](cause)
	switch {
	case cause == nil:
		result.Signal = r.shell.machine.Main().DeathSignal()
	case isRefusal:
		result.Refusal = refusal
	case isBreach:
		result.Limit = string(breach.Limit)
		result.TimedOut = breach.Limit == budget.Time
		result.ExitCode = statusOverLimit
		r.notef("%v", breach)
	default:
		r.cause = cause
		result.TimedOut = errors.Is(cause, context.DeadlineExceeded)
		result.ExitCode = statusCancelled
	}
	if result.TimedOut {
		result.ExitCode = statusTimedOut
	}
}

// makeRoom keeps the shell usable after a run that left no memory even for a command that would free some.
func (r *run) makeRoom() {
	const workingRoom = 1 << 20
	s := r.shell
	limit := s.config.Limits.Memory
	hasRoom := func() bool { return limit-s.pool.Used() >= min(workingRoom, limit/2) }
	if !hasRoom() {
		s.memo.Repay()
	}
	if hasRoom() {
		return
	}
	s.restore(&Checkpoint{of: s, files: s.fs.Snapshot(), state: r.before.state})
	r.notef("to free memory, variables and functions are back as before this run, and jobs and descriptors are closed")
}

// explainSecrets says how to lift a rule that nobody typed.
func (r *run) explainSecrets() error {
	for _, sentence := range r.shell.fs.ExplainSecrets() {
		r.notef("%s", sentence)
	}
	return nil
}

func (r *run) listChanges() error {
	s := r.shell
	if !r.skipChanges || r.check != nil || s.config.Policy != nil {
		s.listChanges(r.memory(), r.result, r.before, r.stderr)
	}
	r.result.Duration = sched.RealNow().Sub(r.start)
	return nil
}

func (r *run) writeThrough() error { return r.shell.writeThrough(r.result) }
