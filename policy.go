package vsh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
)

const statusRefused = 126

// Review lets check see the result, but for its output, before anything is written through.
// An error refuses the run and undoes it.
func Review(check func(*Result) error) RunOption { return func(o *run) { o.review = check } }

// Approved runs a script that a person has confirmed: the policy's lists, tiers and hooks do not
// judge it or the jobs that it starts. Its journal, redaction and read-only mode still hold.
func Approved() RunOption { return func(o *run) { o.approved = true } }

// gate returns the check of each command as it starts, or nil if none is needed.
func (s *Shell) gate() func(*proc.Proc, string, []string) error {
	rules := s.config.Policy
	journals := rules.Journals()
	if !journals && !rules.Judges() {
		return nil
	}
	return func(p *proc.Proc, name string, args []string) error {
		size := 0
		for _, arg := range args {
			size += len(arg) + 1
		}
		p.Meter.Fit(budget.Times(size, 3)) // the line, and its folded copies
		command := policy.Command{Name: name, Args: args[1:]}
		if refusal := rules.Check(command); refusal != nil && !p.Approved() {
			return refusal
		} else if journals {
			s.noteStart(command)
		}
		return nil
	}
}

// supervise is execute under the policy.
func (s *Shell) supervise(ctx context.Context, r *run) (*Result, error) {
	rules := s.config.Policy
	if rules == nil {
		return s.execute(ctx, r)
	}
	r.Env = rules.FilterEnv(r.Env)
	stdout, stderr := rules.Redactor(r.stdout), rules.Redactor(r.stderr)
	if r.stdout, r.stderr = stdout, stderr; r.merged {
		r.stderr = stdout
	}
	defer func() { _, _ = stdout.Close(), stderr.Close() }() // as in the run, a writer's failure is its own affair
	script, err := s.wholeScript(ctx, r)
	if err == nil {
		err = s.recordIntent(r, script)
	}
	if err != nil {
		return &Result{ExitCode: 1}, err
	}
	result := &Result{}
	if !r.approved {
		result.Refusal = s.screen(ctx, script)
	}
	switch {
	case result.Refusal != nil:
		result.ExitCode = statusRefused
		_, _ = fmt.Fprintf(r.stderr, "vsh: %v; nothing was run\n", result.Refusal)
	case rules.DryRun():
		result.DryRun = true
		_, _ = fmt.Fprintf(r.stderr, "vsh: dry run; this would be run:\n%s\n", strings.TrimSuffix(script, "\n"))
	default:
		r.Script = script
		result, err = s.execute(ctx, r)
	}
	return result, errors.Join(err, s.recordOutcome(r, result, err))
}

// wholeScript reads all of a script that comes on standard input, so that it can be judged before any of it runs.
func (s *Shell) wholeScript(ctx context.Context, r *run) (string, error) {
	if !r.FromStdin || r.stdin == nil {
		return r.Script, nil
	}
	var text strings.Builder
	var err error
	source, limit := r.stdin, s.config.Limits.Memory/8
	select {
	case <-sched.Outside(func() { _, err = io.Copy(&text, io.LimitReader(source, limit+1)) }):
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if err == nil && int64(text.Len()) > limit {
		err = fmt.Errorf("vsh: the script is larger than %s, so the policy cannot check it", budget.FormatBytes(limit))
	}
	r.stdin = strings.NewReader(text.String())
	return text.String(), err
}

// screen is the check before the run.
func (s *Shell) screen(ctx context.Context, script string) (refusal *policy.Refusal) {
	rules := s.config.Policy
	if rules.Judges() {
		s.session.EachCommand(s.machine.Pool, script, s.hasCommand, func(words []string, partial bool) bool {
			refusal = rules.Check(policy.Command{Name: words[0], Args: words[1:], Partial: partial})
			return refusal == nil
		})
	}
	if refusal == nil {
		refusal = rules.CheckText(script)
	}
	if refusal == nil && !rules.DryRun() {
		refusal = rules.Approve(ctx, script)
	}
	return refusal
}

// conclude has the run reviewed, and undoes it if it is refused now or was as it ran.
func (s *Shell) conclude(ctx context.Context, r *run, result *Result, undo *Checkpoint) {
	if result.Refusal == nil && r.review != nil {
		if err := r.review(result); err != nil {
			result.Refusal = s.config.Policy.Refuse(r.Script, policy.NotApproved, err.Error())
		}
	}
	if result.Refusal == nil && !r.approved {
		result.Refusal = s.config.Policy.Review(ctx, r.Script, result.Changes)
	}
	if result.Refusal == nil {
		return
	}
	jobs := ""
	if s.restore(undo) {
		jobs = ", and all background jobs were ended"
	}
	result.ExitCode, result.Changes, result.TimedOut, result.Limit = statusRefused, nil, false, ""
	_, _ = fmt.Fprintf(r.stderr, "vsh: %v; the run was undone%s\n", result.Refusal, jobs)
}
