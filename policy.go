package vsh

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
)

// Review lets check see the result, but for its output, before anything is written through.
// An error refuses the run and undoes it. It is called in the shell's turn, so it may look at the
// shell's files, folder and changes, but not run, commit or save.
func Review(check func(*Result) error) RunOption { return func(o *runOptions) { o.check = check } }

// Approved runs a script that a person has confirmed: the policy's lists, tiers and hooks do not
// judge it or the jobs that it starts. Its journal, redaction and read-only mode still hold.
func Approved() RunOption { return func(o *runOptions) { o.approved = true } }

// gate returns the check of each command as it starts, or nil if none is needed.
func (s *Shell) gate() func(*proc.Proc, bool, string, []string) error {
	rules := s.config.Policy
	journals := rules.Journals()
	if !journals && !rules.Judges() {
		return nil
	}
	return func(p *proc.Proc, approved bool, name string, args []string) error {
		size := 0
		for _, arg := range args {
			size += len(arg) + 1
		}
		p.Meter.Fit(budget.Times(size, 3)) // the line, and its folded copies
		command := policy.Command{Name: name, Args: args[1:]}
		if refusal := rules.Check(command); refusal != nil && !approved {
			return refusal
		} else if journals {
			s.noteStart(command)
		}
		return nil
	}
}

// readScript reads all of a script that comes on standard input, so that it can be judged before
// any of it runs. The wait is part of the run: the time limit, the context and Close all end it.
func (r *run) readScript() error {
	config := &r.shell.config
	if config.Policy == nil || !r.FromStdin || r.stdin == nil {
		return nil
	}
	start := sched.RealNow()
	waiting, abort := context.WithCancelCause(context.Background())
	defer abort(nil)
	defer r.watch(abort)()
	var text strings.Builder
	var err error
	limit := config.Limits.Memory / 8
	source := io.LimitReader(r.stdin, limit+1)
	select {
	case <-sched.Outside(func() { _, err = io.Copy(&text, source) }):
	case <-waiting.Done():
		r.explain(context.Cause(waiting))
		return errSettled
	}
	if err == nil && int64(text.Len()) > limit {
		err = fmt.Errorf("vsh: the script is larger than %s, so the policy cannot check it", budget.FormatBytes(limit))
	}
	if err != nil {
		r.result.ExitCode = 1
		return err
	}
	r.Script = text.String()
	r.stdin = strings.NewReader(r.Script)
	r.spent = sched.RealNow().Sub(start)
	return nil
}

// screen is the check before the run.
func (r *run) screen() error {
	rules := r.shell.config.Policy
	if rules == nil {
		return nil
	}
	if !r.approved {
		r.result.Refusal = r.judgeScript(rules)
	}
	switch {
	case r.result.Refusal != nil:
		r.result.ExitCode = statusRefused
		r.notef("%v; nothing was run", r.result.Refusal)
	case rules.DryRun():
		r.result.DryRun = true
		r.notef("dry run; this would be run:\n%s", strings.TrimSuffix(r.Script, "\n"))
	default:
		return nil
	}
	return errSettled
}

func (r *run) judgeScript(rules *policy.Policy) (refusal *policy.Refusal) {
	s := r.shell
	if rules.Judges() {
		s.session.EachCommand(s.pool, r.Script, s.hasCommand, func(words []string, partial bool) bool {
			refusal = rules.Check(policy.Command{Name: words[0], Args: words[1:], Partial: partial})
			return refusal == nil
		})
	}
	if refusal == nil {
		refusal = rules.CheckText(r.Script)
	}
	if refusal == nil && !rules.DryRun() {
		ctx, stop := r.hookContext()
		defer stop()
		refusal = rules.Approve(ctx, r.Script)
	}
	return refusal
}

// hookContext returns the run's context, which Close also ends. The time limit does not, as a hook may be asking a person.
func (r *run) hookContext() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(r.ctx)
	r.shell.onClose(cancel)
	return ctx, func() {
		r.shell.onClose(nil)
		cancel(nil)
	}
}

// review shows the run to the hooks, and undoes it if it is refused now or was as it ran.
func (r *run) review() error {
	rules, result := r.shell.config.Policy, r.result
	if result.Refusal == nil && r.check != nil {
		if err := r.check(result); err != nil {
			result.Refusal = rules.Refuse(r.Script, policy.NotApproved, err.Error())
		}
	}
	if result.Refusal == nil && rules != nil && !r.approved {
		ctx, stop := r.hookContext()
		defer stop()
		result.Refusal = rules.Review(ctx, r.Script, result.Changes)
	}
	if result.Refusal != nil {
		r.undo()
	}
	return nil
}

func (r *run) undo() {
	jobs := ""
	if r.shell.restore(r.before) {
		jobs = ", and all background jobs were ended"
	}
	r.result.ExitCode = statusRefused
	r.result.Changes = nil
	r.result.TimedOut = false
	r.result.Limit = ""
	r.notef("%v; the run was undone%s", r.result.Refusal, jobs)
}
