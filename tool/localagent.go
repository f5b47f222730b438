package tool

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

type localAgent struct {
	*Set
	localSettings
	processes []*managedProcess
}

// LocalAgent returns the tools shell, start_process, stop_process and tail_log of
// chatgpt-local-agent-mcp. Its GPT_FS_MCP_ variables come from Options.Getenv.
func LocalAgent(o Options) (*Set, error) {
	settings, err := readLocalSettings(&o)
	if err != nil {
		return nil, err
	}
	s, err := newStandIn(o)
	if err != nil {
		return nil, err
	}
	if s.options.Identity == nil {
		s.options.Identity = map[string]string{"provider": "local-dev", "subject": "local"}
	}
	a := &localAgent{Set: s, localSettings: settings}
	rules := policy.Rules{DropEnv: []string{"*API_KEY*", "*PASSWORD*", "*SECRET*", "*TOKEN*"}}
	if err := a.placeProfiles(); err != nil {
		return nil, err
	} else if rules.Journal, err = a.openJournal(); err != nil {
		return nil, err
	}
	if err := s.start(rules); err != nil {
		return nil, err
	}
	define(s, Tool{Name: "shell", Output: outputOf[shellResult](), Scope: "mcp:shell", Mode: "operate", Risk: "high", NeedsApproval: true,
		RiskTags:    []string{"rce", "process", "network"},
		Description: s.about("Use it when no dedicated tool does the job, and start_process for what runs for long.")}, a.shell)
	a.defineProcessTools()
	return s, nil
}

type shellArgs struct {
	Command      string   `json:"command" min:"1" about:"The bash command to run."`
	Cwd          string   `json:"cwd" about:"The folder to run it in."`
	Purpose      string   `json:"purpose" min:"1" about:"Why it is run, for the journal."`
	BypassReason string   `json:"dedicatedToolBypassReason" min:"1" about:"Why no dedicated tool will do, for the journal."`
	Expected     []string `json:"expectedTouchedPaths,omitempty" about:"The files and folders that it will touch, relative to cwd. They are checked against what it changes."`
	TimeoutMs    int      `json:"timeoutMs,omitempty" min:"1" cap:"600000" about:"How long it may take."`
}

type shellResult struct {
	AuditQuality        string       `json:"auditQuality"`
	Changes             []vfs.Change `json:"changes"`
	Code                *int         `json:"code"`
	Command             string       `json:"command"`
	Cwd                 string       `json:"cwd"`
	BypassReason        string       `json:"dedicatedToolBypassReason"`
	DurationMs          int          `json:"durationMs"`
	Hints               []pathHint   `json:"effectivePathHints"`
	Executable          string       `json:"executable"`
	Expected            []string     `json:"expectedTouchedPaths"`
	OutputLimitExceeded bool         `json:"outputLimitExceeded"`
	Purpose             string       `json:"purpose"`
	Signal              *string      `json:"signal"`
	Stderr              string       `json:"stderr"`
	StderrTruncated     bool         `json:"stderrTruncated"`
	Stdout              string       `json:"stdout"`
	StdoutTruncated     bool         `json:"stdoutTruncated"`
	TimedOut            bool         `json:"timedOut"`
	Warnings            []warning    `json:"warnings"`
}

type warning struct {
	Code     string `json:"code"`
	Message  string `json:"message"`
	Severity string `json:"severity"`
	Path     string `json:"path,omitempty"`
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// refuse answers a call that does not reach the shell, and journals it.
func (a *localAgent) refuse(command string, reason error) Result {
	err := a.config.Policy.Record(&policy.Record{Script: command, Caller: a.caller, Outcome: "error", Error: reason.Error()})
	return failure("%v", errors.Join(reason, err))
}

func (a *localAgent) redact(command string) string {
	return policy.RedactCommon(a.config.Policy.Redact(command))
}

var errNoExpectedPaths = errors.New("workspace_guarded shell requires expectedTouchedPaths for recognized mutative commands")

func (a *localAgent) shell(parent context.Context, args shellArgs) Result {
	guarded := a.shellPolicy == "workspace_guarded"
	plan, err := a.admit(a.shellPolicy, args.Command, args.Cwd, args.Expected)
	if err == nil && guarded && len(args.Expected) == 0 && looksMutative(args.Command) {
		err = errNoExpectedPaths
	}
	if err != nil {
		return a.refuse(args.Command, err)
	}
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	room := a.maxOutput
	stdout, stderr := &head{room: &room, onFull: cancel}, &head{room: &room, onFull: cancel}
	var rejection error
	r, err := a.run(ctx, args.Command, vsh.Dir(plan.cwd), vsh.Stdout(stdout), vsh.Stderr(stderr),
		vsh.Timeout(cmp.Or(time.Duration(args.TimeoutMs)*time.Millisecond, a.timeout)), vsh.Review(func(r *vsh.Result) error {
			rejection = a.review(plan, r.Changes, guarded)
			return rejection
		}))
	killed := errors.Is(err, context.Canceled) && parent.Err() == nil
	switch {
	case err != nil && !killed:
		return failure("%v", err)
	case rejection != nil:
		return failure("%v", rejection)
	case r.Refusal != nil:
		return failure("%v", r.Refusal)
	}
	out := shellResult{AuditQuality: "exact", Command: a.redact(args.Command), Cwd: plan.cwd, BypassReason: args.BypassReason, Purpose: args.Purpose,
		DurationMs: int(r.Duration.Milliseconds()), Hints: plan.hints, Executable: "/bin/bash", Expected: append([]string{}, args.Expected...),
		Stdout: stdout.String(), StdoutTruncated: stdout.cut, Stderr: joinLines(stderr.String(), notices(r)), StderrTruncated: stderr.cut,
		OutputLimitExceeded: stdout.cut || stderr.cut, TimedOut: r.TimedOut, Warnings: plan.warnings}
	out.Changes, _ = firstChanges(r.Changes)
	switch {
	case killed || r.TimedOut:
		out.Signal = new("SIGTERM")
	case r.Signal != 0:
		out.Signal = new("SIG" + proc.SignalName(r.Signal))
	default:
		out.Code = &r.ExitCode
	}
	return structured(out, r.ExitCode != 0 || out.OutputLimitExceeded)
}

// review holds what a command really changed against what was announced.
func (a *localAgent) review(plan *plan, changes []vfs.Change, guarded bool) error {
	var unexpected []string
	for _, c := range changes {
		for _, name := range slices.Compact([]string{c.Path, cmp.Or(c.From, c.Path)}) {
			name = path.Join(a.config.Dir, name)
			if err := a.checkProfile(name, "operate"); err != nil && guarded {
				return err
			}
			if !slices.ContainsFunc(plan.expected, func(e string) bool { return within(name, e) || c.Dir && within(e, name) }) {
				unexpected = append(unexpected, name)
			}
		}
	}
	switch unexpected = unexpected[:min(len(unexpected), maxHints)]; {
	case len(unexpected) == 0, len(plan.expected) == 0 && !guarded:
	case len(plan.expected) == 0:
		return fmt.Errorf("%w; the run was undone, as it changed: %s", errNoExpectedPaths, strings.Join(unexpected, ", "))
	case guarded:
		return fmt.Errorf("The run was undone, as it changed paths that are not in expectedTouchedPaths: %s", strings.Join(unexpected, ", "))
	default:
		for _, name := range unexpected {
			plan.warn("unexpected_change", "The command changed a path that is not in expectedTouchedPaths", name)
		}
	}
	return nil
}
