package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/proc"
)

type gemini struct {
	*Set
	screen     proc.Terminal // nil unless the shell is interactive
	silence    time.Duration
	threshold  int
	colours    *regexp.Regexp // nil if they are kept
	background []*geminiJob
}

type geminiJob struct {
	*vsh.Job
	command string
	mu      sync.Mutex
	log     []byte
}

// Gemini returns the tool run_shell_command of Gemini CLI, and its two for background processes.
func Gemini(o Options, settings GeminiSettings) (*Set, error) {
	rules, err := settings.rules()
	if err != nil {
		return nil, fmt.Errorf("settings: %w", err)
	}
	s, err := newStandIn(o)
	if err != nil {
		return nil, err
	}
	c, shell, pager := s.config, settings.Tools.Shell, "cat"
	g := &gemini{Set: s, silence: seconds(*cmp.Or(shell.InactivityTimeout, new(300.0))),
		threshold: *cmp.Or(settings.Tools.TruncateToolOutputThreshold, new(cmp.Or(c.Limits.Output, 40_000)))}
	if shell.EnableInteractiveShell {
		pager, g.screen = cmp.Or(shell.Pager, pager), unattended{}
	}
	if !shell.EnableInteractiveShell || !shell.ShowColor {
		g.colours = regexp.MustCompile("\x1b\\[[0-?]*[ -/]*[@-~]")
	}
	c.Env = slices.Concat(c.Env, []string{"GEMINI_CLI=1", "TERM=xterm-256color", "PAGER=" + pager, "GIT_PAGER=" + pager})
	c.Limits.Timeout = cmp.Or(c.Limits.Timeout, -1)
	if err := s.start(rules); err != nil {
		return nil, err
	}
	define(s, Tool{Name: "run_shell_command", Output: outputOf[geminiResult](), Risk: "high", NeedsApproval: true,
		Description: s.about("Stop a background process with `kill PID`.")}, g.call)
	define(s, Tool{Name: "list_background_processes", ReadOnly: true, Risk: "low",
		Description: "List the processes that were started with is_background, and how they ended."}, g.list)
	define(s, Tool{Name: "read_background_output", ReadOnly: true, Risk: "low",
		Description: "Read the last lines that a process started with is_background has written."}, g.read)
	return s, nil
}

type geminiArgs struct {
	Command      string `json:"command" about:"The bash command to run."`
	Description  string `json:"description,omitempty" about:"A few words on what it does, for the user."`
	DirPath      string `json:"dir_path,omitempty" about:"Where to run it: a folder of the workspace, absolute or relative to its root."`
	IsBackground bool   `json:"is_background,omitempty" default:"false" about:"Return at once and leave it running."`
	DelayMs      int    `json:"delay_ms,omitempty" min:"0" cap:"60000" default:"200" about:"How long to wait for a background command's first output."`
}

type geminiResult struct {
	Command        string `json:"Command"`
	Directory      string `json:"Directory"`
	Stdout         string `json:"Stdout"`
	Stderr         string `json:"Stderr"`
	Error          string `json:"Error,omitempty"`
	ExitCode       *int   `json:"Exit Code" about:"Null if the command was cancelled or is still running."`
	BackgroundPIDs []int  `json:"Background PIDs"`
}

func (g *gemini) call(ctx context.Context, args geminiArgs) Result {
	out := &geminiResult{Command: args.Command, Directory: g.virtualPath(g.config.Dir, args.DirPath), BackgroundPIDs: []int{}}
	switch {
	case strings.TrimSpace(args.Command) == "":
		return failure("Command cannot be empty.")
	case !within(out.Directory, g.config.Dir):
		return failure("Path not in workspace: %s is outside %s", args.DirPath, g.config.Dir)
	case !g.isFolder(out.Directory):
		return failure("dir_path is not a folder: %s", args.DirPath)
	}
	run := g.foreground
	if args.IsBackground {
		run = g.launch
	}
	r, err := run(ctx, args, out)
	if err != nil {
		return failure("%v", err)
	} else if r.Refusal != nil {
		return failure("Tool execution denied by policy.\n%v", r.Refusal)
	}
	out.Stderr = joinLines(out.Stderr, notices(r))
	return structured(out, out.Error != "")
}

// unattended is a terminal that nobody types at: MCP carries no keys.
type unattended struct{}

func (unattended) Size() (columns, rows int) { return 80, 30 }
func (unattended) Raw() (restore func())     { return func() {} }

// watched tells of each write.
type watched struct {
	io.Writer
	wrote func()
}

func (w watched) Write(data []byte) (int, error) {
	w.wrote()
	return w.Writer.Write(data)
}

func (g *gemini) foreground(parent context.Context, args geminiArgs, out *geminiResult) (*vsh.Result, error) {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	stop := func() bool { return false }
	wrote := func() {
		if stop(); g.silence > 0 {
			stop = sched.AfterReal(g.silence, cancel)
		}
	}
	wrote()
	stdout, stderr, earlier := newSpool(), newSpool(), g.sh.Processes()
	r, err := g.run(ctx, args.Command, vsh.Dir(out.Directory), vsh.Stdout(watched{stdout, wrote}), vsh.Stderr(watched{stderr, wrote}), vsh.Terminal(g.screen))
	switch stop(); {
	case errors.Is(err, context.Canceled) && parent.Err() == nil && r != nil:
		out.Error = fmt.Sprintf("Command was automatically cancelled because it exceeded the timeout of %.1f minutes without output.", g.silence.Minutes())
	case err != nil:
		return nil, err
	default:
		out.ExitCode = &r.ExitCode
	}
	out.Stdout, out.Stderr = g.present(stdout.String(), "stdout"), g.present(stderr.String(), "stderr")
	for _, job := range g.jobs() {
		if len(earlier) == 0 || job.PID > earlier[len(earlier)-1].PID && !g.isLaunched(job.PID) {
			out.BackgroundPIDs = append(out.BackgroundPIDs, job.PID)
		}
	}
	return r, nil
}

func (g *gemini) clean(output string) string {
	if g.colours != nil && strings.Contains(output, "\x1b") {
		return g.colours.ReplaceAllString(output, "")
	}
	return output
}

func (g *gemini) present(output, suffix string) string {
	text := printable(g.clean(output))
	total := len([]rune(text))
	if g.threshold <= 0 || total <= g.threshold {
		return text
	}
	file, err := g.spill(output, suffix)
	if err != nil {
		file = fmt.Sprintf("(it could not be kept: %v)", err)
	}
	first := g.threshold / 5
	last := g.threshold - first
	return fmt.Sprintf("Output too large. Showing first %s and last %s characters. For full output see: %s\n%s\n\n... [%s characters omitted] ...\n\n%s",
		thousands(first), thousands(last), file, firstChars(text, first), thousands(total-g.threshold), text[len(firstChars(text, total-last)):])
}

func thousands(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

func (g *gemini) launch(ctx context.Context, args geminiArgs, out *geminiResult) (*vsh.Result, error) {
	job := &geminiJob{command: g.config.Policy.Redact(args.Command)}
	r, err := g.run(ctx, args.Command, vsh.Dir(out.Directory), vsh.Background(job, nil))
	if err != nil {
		return nil, err
	} else if job.Job = r.Job; r.Job == nil {
		out.Stderr, out.ExitCode = printable(r.Stderr), &r.ExitCode
		return r, nil
	}
	if i := slices.IndexFunc(g.background, (*geminiJob).ended); len(g.background) >= maxJobs && i >= 0 {
		g.background = slices.Delete(g.background, i, i+1)
	}
	g.background, out.BackgroundPIDs = append(g.background, job), []int{job.PID()}
	if awaitJob(ctx, r.Job, time.Duration(args.DelayMs)*time.Millisecond) {
		_, code, _ := job.Status()
		out.ExitCode = &code
	}
	out.Stdout = g.present(job.output(), "stdout")
	return r, g.sh.Flush()
}

const geminiLog = 64 << 10

func (j *geminiJob) Write(data []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.log = append(j.log, data...); len(j.log) > 4*geminiLog {
		j.log = append(j.log[:0], j.log[len(j.log)-2*geminiLog:]...)
	}
	return len(data), nil
}

func (j *geminiJob) output() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return lastBytes(string(j.log), geminiLog)
}

func (j *geminiJob) ended() bool {
	done, _, _ := j.Status()
	return done
}

func (g *gemini) isLaunched(pid int) bool {
	return slices.ContainsFunc(g.background, func(j *geminiJob) bool { return j.PID() == pid })
}

func (g *gemini) list(context.Context, struct{}) Result {
	var lines []string
	for _, job := range g.background {
		line := fmt.Sprintf("- [PID %d] RUNNING: `%s`", job.PID(), job.command)
		if done, code, signal := job.Status(); signal != 0 {
			line = fmt.Sprintf("- [PID %d] EXITED: `%s` (Signal: SIG%s)", job.PID(), job.command, proc.SignalName(signal))
		} else if done {
			line = fmt.Sprintf("- [PID %d] EXITED: `%s` (Exit Code: %d)", job.PID(), job.command, code)
		}
		lines = append(lines, line)
	}
	return g.flushed(Result{Text: cmp.Or(strings.Join(lines, "\n"), "No background processes found.")})
}

// flushed returns a result once what jobs have written is in the real folder.
func (s *Set) flushed(result Result) Result {
	if err := s.sh.Flush(); err != nil {
		return failure("%s", joinLines(result.Text, err.Error()))
	}
	return result
}

type geminiReadArgs struct {
	PID     int `json:"pid" about:"The process's id."`
	Lines   int `json:"lines,omitempty" min:"1" default:"100" about:"How many lines to read, from the end."`
	DelayMs int `json:"delay_ms,omitempty" min:"0" cap:"60000" about:"How long to wait first."`
}

func (g *gemini) read(ctx context.Context, args geminiReadArgs) Result {
	i := slices.IndexFunc(g.background, func(j *geminiJob) bool { return j.PID() == args.PID })
	if i < 0 {
		return failure("Access denied. No background process of this session has the PID %d.", args.PID)
	}
	pause(ctx, time.Duration(args.DelayMs)*time.Millisecond)
	log := g.background[i].output()
	lines := strings.Split(strings.TrimSuffix(g.clean(log), "\n"), "\n")
	heading := "Full Log Output:\n"
	if log == "" {
		heading = "Log is empty."
	} else if shown := min(args.Lines, len(lines)); shown < len(lines) || len(log) > geminiLog-4 {
		heading, lines = fmt.Sprintf("Showing last %d of %d lines:\n", shown, len(lines)), lines[len(lines)-shown:]
	}
	return g.flushed(Result{Text: heading + printable(strings.Join(lines, "\n"))})
}
