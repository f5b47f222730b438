package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"time"

	"github.com/spf13/afero"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
)

type managedProcess struct {
	*vsh.Job
	id string
}

func (a *localAgent) defineProcessTools() {
	const acting = " It only says what it would do, unless dryRun is false and confirm is true."
	t := Tool{Scope: "mcp:process", Mode: "operate", Risk: "high", RiskTags: []string{"rce", "process"}, NeedsApproval: true}
	t.Name, t.Output, t.Description = "start_process", outputOf[startResult](), "Start a bash command that outlives the call, with its output in log files."+acting
	t.runsScripts = true
	define(a.Set, t, a.startProcess)
	t.runsScripts, t.Destructive = false, true
	t.RiskTags = []string{"process"}
	t.Name, t.Output, t.Description = "stop_process", outputOf[stopResult](), "Stop a process that start_process started."+acting
	define(a.Set, t, a.stopProcess)
	define(a.Set, Tool{Name: "tail_log", Output: outputOf[tailResult](), Scope: "mcp:process", Mode: "observe", Risk: "low", ReadOnly: true,
		Description: "Read the end of a started process's log, or of a file."}, a.tailLog)
}

type confirmation struct {
	DryRun  bool `json:"dryRun,omitempty" default:"true" about:"Only say what would be done."`
	Confirm bool `json:"confirm,omitempty" default:"false" about:"Must be true when dryRun is false."`
}

func (c confirmation) check() error {
	if !c.DryRun && !c.Confirm {
		return errors.New("confirm=true is required when dryRun=false")
	}
	return nil
}

type startArgs struct {
	Command     string `json:"command" min:"1" about:"The bash command to run."`
	Cwd         string `json:"cwd" about:"The folder to run it in."`
	MaxLogBytes int    `json:"maxLogBytes,omitempty" min:"1" max:"50000000" default:"1000000" about:"How much of each stream to keep."`
	confirmation
}

type startResult struct {
	Command     string     `json:"commandRedacted"`
	Confirmed   bool       `json:"confirmed"`
	Cwd         string     `json:"cwd"`
	DryRun      bool       `json:"dryRun"`
	Hints       []pathHint `json:"effectivePathHints"`
	MaxLogBytes int        `json:"maxLogBytes"`
	Warnings    []warning  `json:"warnings"`
	PID         int        `json:"pid,omitempty"`
	ProcessID   string     `json:"processId,omitempty"`
	StdoutPath  string     `json:"stdoutPath,omitempty"`
	StderrPath  string     `json:"stderrPath,omitempty"`
}

func (a *localAgent) logPath(id, stream string) string {
	return a.scratch("vsh-processes/" + id + "." + stream)
}

func (a *localAgent) startProcess(ctx context.Context, args startArgs) Result {
	plan, err := a.admit(a.processPolicy, args.Command, args.Cwd, nil)
	if err = cmp.Or(err, args.check()); err != nil {
		return a.refuse(args.Command, err)
	}
	out := startResult{Command: a.redact(args.Command), Confirmed: args.Confirm, Cwd: plan.cwd, DryRun: true,
		Hints: plan.hints, MaxLogBytes: args.MaxLogBytes, Warnings: plan.warnings}
	if args.DryRun {
		return structured(out, false)
	} else if err := a.makeRoom(); err != nil {
		return a.refuse(args.Command, err)
	}
	id := newUUID()
	stdout := &logFile{a.sh.FS(), a.logPath(id, "stdout"), args.MaxLogBytes}
	stderr := &logFile{a.sh.FS(), a.logPath(id, "stderr"), args.MaxLogBytes}
	r, err := a.run(ctx, args.Command, vsh.Dir(plan.cwd), vsh.Background(stdout, stderr))
	switch {
	case err != nil:
		return failure("%v", err)
	case r.Refusal != nil:
		return failure("%v", r.Refusal)
	case r.Job != nil:
		stdout.append(nil)
		stderr.append(nil)
		a.processes = append(a.processes, &managedProcess{r.Job, id})
		out.DryRun, out.PID, out.ProcessID, out.StdoutPath, out.StderrPath = false, r.Job.PID(), id, stdout.name, stderr.name
	case !r.DryRun:
		return failure("%s", r.Stderr)
	}
	return structured(out, false)
}

// makeRoom forgets the oldest process that has ended, if there are too many.
func (a *localAgent) makeRoom() error {
	if len(a.processes) < maxJobs {
		return nil
	}
	for i, p := range a.processes {
		if done, _, _ := p.Status(); done {
			_, _ = a.sh.FS().Remove(a.logPath(p.id, "stdout")), a.sh.FS().Remove(a.logPath(p.id, "stderr"))
			a.processes = slices.Delete(a.processes, i, i+1)
			return nil
		}
	}
	return fmt.Errorf("%d processes are running; stop one first", maxJobs)
}

// A logFile is a virtual file that keeps the start of a stream.
type logFile struct {
	files afero.Fs
	name  string
	room  int // negative once it is full
}

func (l *logFile) Write(data []byte) (int, error) {
	if l.room >= len(data) {
		l.append(data)
	} else if l.room >= 0 {
		l.append(append(data[:l.room:l.room], "\n[LOG_TRUNCATED]\n"...))
	}
	l.room = max(l.room-len(data), -1)
	return len(data), nil
}

// append ignores a full disk, as a process goes on when its log is full.
func (l *logFile) append(data []byte) {
	_ = l.files.MkdirAll(path.Dir(l.name), 0o755)
	if file, err := l.files.OpenFile(l.name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644); err == nil {
		_, _ = file.Write(data)
		_ = file.Close()
	}
}

func (a *localAgent) process(id string) (*managedProcess, error) {
	if i := slices.IndexFunc(a.processes, func(p *managedProcess) bool { return p.id == id }); i >= 0 {
		return a.processes[i], nil
	}
	return nil, fmt.Errorf("Unknown managed process id: %s", id)
}

type stopArgs struct {
	ProcessID string `json:"processId" about:"What start_process returned."`
	confirmation
}

type stopResult struct {
	Confirmed bool   `json:"confirmed"`
	DryRun    bool   `json:"dryRun"`
	Exited    bool   `json:"exited" about:"It had already ended."`
	PID       int    `json:"pid"`
	ProcessID string `json:"processId"`
	Stopped   bool   `json:"stopped"`
	Code      *int   `json:"code,omitempty"`
}

func (a *localAgent) stopProcess(ctx context.Context, args stopArgs) Result {
	p, err := a.process(args.ProcessID)
	if err = cmp.Or(a.permits(a.processPolicy, "operate"), args.check(), err); err != nil {
		return a.refuse("", err)
	}
	out := stopResult{Confirmed: args.Confirm, DryRun: args.DryRun, PID: p.PID(), ProcessID: p.id}
	if done, code, _ := p.Status(); done {
		out.Exited, out.Code = true, &code
	}
	if !args.DryRun {
		p.Kill() // even if it has ended, what it started may not have
		out.Stopped = !out.Exited && awaitJob(ctx, p.Job, 5*time.Second)
		if err := a.config.Policy.Record(&policy.Record{Caller: a.caller, Outcome: "success"}); err != nil {
			return failure("%v", err)
		}
	}
	return a.flushed(structured(out, false))
}

type tailArgs struct {
	ProcessID string `json:"processId,omitempty" about:"What start_process returned."`
	Stream    string `json:"stream,omitempty" enum:"stdout stderr" default:"stdout" about:"Which of the process's logs to read."`
	Path      string `json:"path,omitempty" about:"A file to read instead."`
	Cwd       string `json:"cwd,omitempty" about:"The folder that path is relative to."`
	MaxBytes  int    `json:"maxBytes,omitempty" min:"1" max:"1000000" default:"100000" about:"How much to read."`
}

type tailResult struct {
	BytesRead int    `json:"bytesRead"`
	Content   string `json:"content"`
	Path      string `json:"path"`
	Truncated bool   `json:"truncated"`
}

func (a *localAgent) tailLog(_ context.Context, args tailArgs) Result {
	var err error
	name := a.virtualPath(a.virtualPath(a.config.Dir, args.Cwd), args.Path)
	switch {
	case args.ProcessID != "":
		_, err = a.process(args.ProcessID)
		name = a.logPath(args.ProcessID, args.Stream)
	case args.Path == "":
		err = errors.New("Either path or processId is required")
	case !within(name, a.scratch("vsh-processes")):
		err = a.checkPath(name, "observe")
	}
	if err != nil {
		return failure("%v", err)
	}
	const margin = 16 << 10 // read before the cut, so that a secret across it is seen whole
	text, err := a.readEnd(name, int64(args.MaxBytes+margin))
	if err != nil {
		return failure("%s: %s", name, proc.Reason(err))
	}
	text = a.config.Policy.Redact(text)
	end := lastBytes(text, args.MaxBytes)
	return a.flushed(structured(tailResult{len(end), printable(end), name, len(end) < len(text)}, false))
}

func (a *localAgent) readEnd(name string, size int64) (string, error) {
	info, err := a.sh.FS().Stat(name)
	if err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", errors.New("not a regular file")
	}
	file, err := a.sh.FS().Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.NewSectionReader(file, max(info.Size()-size, 0), size))
	return string(data), err
}
