package tool

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/kernel/capture"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

// New returns vsh's own tools: bash, whose state lasts from call to call, and those for files, pending
// changes and the history. With a Path or a State there is a history even if the configuration has none.
func New(o Options) (*Set, error) {
	s := newSet(o)
	if o.Path != "" || o.State != "" {
		s.config.History = cmp.Or(s.config.History, vsh.DefaultHistory)
	}
	if err := s.addHostPaths(); err != nil {
		return nil, err
	}
	if err := s.start(); err != nil {
		return nil, err
	}
	define(s, Tool{Name: "bash", Description: s.describe(), Output: outputOf[bashResult](), Risk: "medium"}, s.bash)
	s.defineFileTools()
	s.defineReviewTools()
	s.defineHistoryTools()
	return s, nil
}

func (s *Set) outputLimit() int { return cmp.Or(s.config.Limits.Output, 30_000) }

type bashArgs struct {
	Command     string `json:"command" min:"1" about:"The script to run."`
	Timeout     int    `json:"timeout_seconds,omitempty" min:"1" cap:"600" about:"Another time limit for this call. It cannot exceed one that the operator has set."`
	TimeoutMs   int    `json:"timeout,omitempty" min:"0" cap:"600000" about:"The same, in milliseconds."`
	Description string `json:"description,omitempty" about:"A few words on what the script does, for the journal."`
}

func (a bashArgs) timeLimit() time.Duration {
	return cmp.Or(time.Duration(a.Timeout)*time.Second, time.Duration(a.TimeoutMs)*time.Millisecond)
}

type bashResult struct {
	Stdout      string          `json:"stdout"`
	Stderr      string          `json:"stderr"`
	ExitCode    int             `json:"exitCode"`
	TimedOut    bool            `json:"timedOut"`
	Truncated   bool            `json:"truncated"`
	StdoutFile  string          `json:"stdoutFile,omitempty" about:"Has all of a truncated stdout."`
	StderrFile  string          `json:"stderrFile,omitempty" about:"Has all of a truncated stderr."`
	DurationMs  int             `json:"durationMs"`
	Changes     []vfs.Change    `json:"changes" about:"What this call changed in the workspace."`
	MoreChanges int             `json:"moreChanges,omitempty" about:"How many changes are not listed."`
	Jobs        []process       `json:"jobs,omitempty" about:"Background jobs that are still running."`
	Unsupported []string        `json:"unsupported,omitempty" about:"Commands and options that the script wanted and this shell lacks."`
	Refusal     *policy.Refusal `json:"refusal,omitempty"`
	DryRun      bool            `json:"dryRun,omitempty"`
}

type process struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
}

// jobs lists the processes whose parent is the shell, or has ended.
func (s *Set) jobs() (jobs []process) {
	live := map[int]bool{}
	for _, p := range s.sh.Processes() {
		if live[p.PID] = true; !live[p.ParentPID] {
			jobs = append(jobs, process{p.PID, firstChars(s.config.Policy.Redact(strings.Join(p.Args, " ")), 200)})
		}
	}
	return jobs
}

// limitTime returns the option for a time limit that a model asks for.
func (s *Set) limitTime(asked time.Duration) vsh.RunOption {
	if limit := s.config.Limits.Timeout; asked <= 0 || limit > 0 && limit < asked {
		asked = cmp.Or(limit, vsh.DefaultLimits().Timeout)
	}
	return vsh.Timeout(asked)
}

func (s *Set) bash(ctx context.Context, args bashArgs) Result {
	stdout, stderr := newSpool(), newSpool()
	r, err := s.run(ctx, args.Command, vsh.Stdout(withWatcher(ctx, stdout)), vsh.Stderr(withWatcher(ctx, stderr)),
		s.limitTime(args.timeLimit()), vsh.ScopeStrictMode())
	if r == nil {
		return failure("%v", err)
	}
	out := bashResult{ExitCode: r.ExitCode, TimedOut: r.TimedOut, DurationMs: int(r.Duration.Milliseconds()), Jobs: s.jobs(),
		Unsupported: r.Unsupported, Refusal: r.Refusal, DryRun: r.DryRun}
	var cutOut, cutErr bool
	out.Stdout, out.StdoutFile, cutOut = s.abridge(stdout, "stdout")
	out.Stderr, out.StderrFile, cutErr = s.abridge(stderr, "stderr")
	out.Stderr, out.Truncated = joinLines(out.Stderr, notices(r)), cutOut || cutErr
	if err != nil {
		out.Stderr = joinLines(out.Stderr, err.Error())
	}
	out.Changes, out.MoreChanges = firstChanges(r.Changes)
	return Result{Text: out.text(), Structured: out, IsError: err != nil || r.Refusal != nil || r.Limit != ""}
}

func (r bashResult) text() string {
	text := r.Stdout
	if r.Stderr != "" {
		text = joinLines(text, "[stderr]", r.Stderr)
	}
	if r.ExitCode != 0 {
		text = joinLines(text, fmt.Sprintf("[exit code %d]", r.ExitCode))
	}
	if len(r.Unsupported) > 0 {
		text = joinLines(text, "[not available here: "+strings.Join(r.Unsupported, ", ")+"]")
	}
	if len(r.Changes) > 0 {
		text = joinLines(text, "[changes]", listChanges(r.Changes, r.MoreChanges))
	}
	for _, job := range r.Jobs {
		text = joinLines(text, fmt.Sprintf("[job %d is running: %s]", job.PID, job.Command))
	}
	return cmp.Or(text, "[no output]")
}

// abridge returns the start and end of a long output, and the file that has it all.
func (s *Set) abridge(spool *capture.Buffer, suffix string) (text, file string, cut bool) {
	whole, short := spool.String(), capture.New(s.outputLimit())
	if _, _ = short.Write([]byte(whole)); !short.Truncated() {
		return printable(whole), "", false
	}
	file, err := s.spill(whole, suffix)
	note := fmt.Sprintf("[the whole output is in %s]", file)
	if err != nil {
		note = fmt.Sprintf("[the whole output could not be kept: %v]", err)
	} else if spool.Truncated() {
		note = fmt.Sprintf("[the first and last 16 MiB of the output are in %s]", file)
	}
	return joinLines(printable(short.String()), note), file, true
}

func firstChanges(all []vfs.Change) (listed []vfs.Change, more int) {
	const most = 200
	return append([]vfs.Change{}, all[:min(len(all), most)]...), max(len(all)-most, 0)
}

func listChanges(changes []vfs.Change, more int) (text string) {
	for _, c := range changes {
		if text += fmt.Sprintf("%s %q", c.Kind, c.Path); c.From != "" {
			text += fmt.Sprintf(" from %q", c.From)
		}
		text += "\n"
	}
	if more > 0 {
		text += fmt.Sprintf("and %d more\n", more)
	}
	return text
}
