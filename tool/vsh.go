package tool

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/afero"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/kernel/capture"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

// New returns vsh's own tools: bash, whose state lasts from call to call, and those for its pending changes.
func New(o Options) (*Set, error) {
	s := newSet(o)
	if err := s.start(); err != nil {
		return nil, err
	}
	define(s, Tool{Name: "bash", Description: s.describe(), Output: outputOf[bashResult](), Risk: "medium"}, s.bash)
	if s.config.WriteThrough {
		return s, nil
	}
	define(s, Tool{Name: "show_changes", Output: outputOf[changesResult](), ReadOnly: true, Risk: "low",
		Description: "List the pending changes to the workspace, with a unified diff."}, s.showChanges)
	define(s, Tool{Name: "discard_changes", Output: outputOf[changesResult](), Risk: "medium",
		Description: "Drop pending changes, so that the files are again as the real folder has them. Returns what is still pending."}, s.discardChanges)
	if o.AllowCommit {
		define(s, Tool{Name: "commit_changes", Output: outputOf[changesResult](), Risk: "high", RiskTags: []string{"write"}, NeedsApproval: true,
			Description: "Write pending changes to the real folder. This is not a git commit. Returns what is still pending."}, s.commitChanges)
	}
	return s, nil
}

func (s *Set) outputLimit() int { return cmp.Or(s.config.Limits.Output, 30_000) }

// describe says what this very shell has.
func (s *Set) describe() string {
	c := s.config
	lines := []string{fmt.Sprintf("Run a bash 5.2 script in a sandbox with GNU-compatible utilities. The workspace is %s. "+
		"The folder, variables, functions and background jobs (`cmd &`) last from call to call, and a job's later output comes with the next call. "+
		"Standard input is empty.", c.Dir)}
	switch {
	case c.ReadOnly || c.Policy.ReadOnly():
		lines = append(lines, "The workspace is read-only; /tmp is writable.")
	case c.WriteThrough:
		lines = append(lines, "Changes reach the real folder after each call.")
	default:
		lines = append(lines, "Changes stay pending, and other tools do not see them, until they are committed.")
	}
	for _, m := range c.Mounts {
		if !strings.HasPrefix(m.Path, "/usr/") { // there it only supports a tool
			lines = append(lines, fmt.Sprintf("Another folder is at %s; changes to it are never kept.", m.Path))
		}
	}
	if len(c.Ignore) > 0 {
		lines = append(lines, "These paths are hidden: "+strings.Join(c.Ignore, " "))
	}
	if timeout := cmp.Or(c.Limits.Timeout, time.Minute); timeout > 0 {
		lines = append(lines, fmt.Sprintf("A call ends after %g s.", timeout.Seconds()))
	}
	lines = append(lines, fmt.Sprintf("Of a stream longer than %d bytes you get the start and the end, and the name of a file that has it all.", s.outputLimit()))
	lines = append(lines, c.Policy.Describe()...)
	commands, _ := afero.ReadDir(s.sh.FS(), "/usr/bin")
	names := "Besides bash's builtins there are only these commands:"
	for _, command := range commands {
		names += " " + command.Name()
	}
	return strings.Join(append(lines, names), "\n")
}

type bashArgs struct {
	Command string `json:"command" min:"1" about:"The script to run."`
	Timeout int    `json:"timeout_seconds,omitempty" min:"1" cap:"600" about:"Another time limit for this call. It cannot exceed one that the operator has set."`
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
		asked = cmp.Or(limit, time.Minute)
	}
	return vsh.Timeout(asked)
}

func (s *Set) bash(ctx context.Context, args bashArgs) Result {
	stdout, stderr := newSpool(), newSpool()
	r, err := s.run(ctx, args.Command, vsh.Stdout(stdout), vsh.Stderr(stderr), s.limitTime(seconds(float64(args.Timeout))))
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
	return Result{out.text(), out, err != nil || r.Refusal != nil || r.Limit != ""}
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

type pathsArgs struct {
	Paths []string `json:"paths,omitempty" about:"Files or folders, relative to the workspace. Leave it out for all changes."`
}

type changesResult struct {
	Changes     []vfs.Change `json:"changes" about:"What is pending."`
	MoreChanges int          `json:"moreChanges,omitempty" about:"How many changes are not listed."`
	Diff        string       `json:"diff,omitempty"`
}

func (s *Set) pending(heading, diff string) Result {
	out := changesResult{Diff: diff}
	out.Changes, out.MoreChanges = firstChanges(s.sh.Changes())
	list := "No changes are pending."
	if len(out.Changes) > 0 {
		list = "Pending changes:\n" + listChanges(out.Changes, out.MoreChanges)
	}
	return Result{Text: joinLines(heading, list, diff), Structured: out}
}

func (s *Set) showChanges(context.Context, struct{}) Result {
	spool := newSpool()
	redactor := s.config.Policy.Redactor(spool)
	notes, err := s.sh.Diff(redactor)
	if err = cmp.Or(err, redactor.Close()); err != nil {
		return failure("%v", err)
	}
	diff, _, _ := s.abridge(spool, "diff")
	for _, note := range notes[:min(len(notes), 20)] {
		diff = joinLines(diff, "[not in the diff: "+note+"]")
	}
	return s.pending("", diff)
}

func (s *Set) discardChanges(_ context.Context, args pathsArgs) Result {
	if err := s.sh.Discard(args.Paths...); err != nil {
		return failure("Nothing was discarded: %v", err)
	}
	return s.pending("Discarded.", "")
}

func (s *Set) commitChanges(_ context.Context, args pathsArgs) Result {
	report, err := s.sh.Commit(args.Paths...)
	if err != nil {
		return failure("The commit failed: %v", err)
	}
	return s.pending(joinLines(fmt.Sprintf("Committed %d change(s).", len(report.Written)), notices(&vsh.Result{HeldBack: report.HeldBack})), "")
}
