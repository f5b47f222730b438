package vsh

import (
	"cmp"
	"io"
	"slices"

	"github.com/vsh/vsh/internal/shell"
	"github.com/vsh/vsh/proc"
)

// A Job is a script that runs in the background. Its methods may be called at any time.
type Job struct{ process *proc.Proc }

// PID returns the job's virtual process id, which scripts can give to kill.
func (j *Job) PID() int { return j.process.PID() }

// Status reports whether the job has ended, and then its exit status and the signal that ended it, or 0.
func (j *Job) Status() (done bool, exitCode, signal int) {
	if !j.process.Done() {
		return false, 0, 0
	}
	return true, j.process.Status, j.process.DeathSignal()
}

// Kill ends the job and all that it started.
func (j *Job) Kill() { j.process.KillJob() }

// jobOutput is where a job that Background starts writes.
type jobOutput struct{ stdout, stderr io.Writer }

// Background starts the script as Result.Job, in a new bash that has only the shell's files and
// its first variables, and does not wait for it. Dir, Env, Args and Stdin apply to the job, and no
// time limit does. The job writes to stdout and stderr from goroutines of its own; a nil stdout
// discards, and a nil stderr sends both streams to stdout.
func Background(stdout, stderr io.Writer) RunOption {
	return func(o *runOptions) { o.background = &jobOutput{cmp.Or(stdout, io.Discard), stderr} }
}

// foregroundInput returns the input of the shell's own process. A job's would be cut off there as the run ends.
func (r *run) foregroundInput() io.Reader {
	if r.background != nil {
		return nil
	}
	return r.stdin
}

// startJob is the command of a run in the background.
func (r *run) startJob(p *proc.Proc) error {
	s := r.shell
	child := p.Child()
	child.Args = r.jobArgs()
	child.Env = slices.Concat(s.environment(), r.Env)
	child.FS.SetDir(s.config.Dir)
	_ = child.LeadSession() // it has not started, so it leads no group
	r.connectJob(child)
	dir := r.Dir
	child.Background(func(p *proc.Proc) error {
		if dir != "" {
			if err := p.FS.Chdir(dir); err != nil {
				return err
			}
		}
		return shell.Bash(p)
	})
	r.result.Job = &Job{child}
	return nil
}

func (r *run) jobArgs() []string {
	switch {
	case r.FromStdin:
		return append([]string{"bash", "-s", "--"}, r.Args...)
	case r.Args == nil:
		return []string{"bash", "-c", r.Script}
	}
	return append([]string{"bash", "-c", r.Script, r.Name}, r.Args...)
}

// connectJob gives a process streams of its own, under the policy's redaction.
func (r *run) connectJob(p *proc.Proc) {
	rules := r.shell.config.Policy
	p.SetInput(0, r.stdin)
	p.SetOutput(1, rules.Redactor(r.background.stdout))
	if r.background.stderr == nil || r.merged {
		_ = p.SetFile(2, p.Descriptor(1))
	} else {
		p.SetOutput(2, rules.Redactor(r.background.stderr))
	}
}

// DropLateOutput discards what the run's jobs write after it, which otherwise appears in later runs.
func DropLateOutput() RunOption { return func(o *runOptions) { o.dropLateOutput = true } }

// WaitForJobs ends the run as a bash process ends: the shell's descriptors are closed, and the run
// lasts until every background job has ended, so that its output and changes are whole. If the time
// limit or ctx comes first, the jobs are killed and Result.EndedJobs is set.
func WaitForJobs() RunOption { return func(o *runOptions) { o.waitForJobs = true } }

// KillJobs ends every background job and waits for them, once any run has ended. It reports whether there were any.
func (s *Shell) KillJobs() (endedJobs bool, err error) {
	err = s.locked(func() error {
		endedJobs = s.machine.KillJobs()
		return nil
	})
	return endedJobs, err
}

// Processes lists the processes of the shell's jobs and of the current run, by id.
func (s *Shell) Processes() []proc.ProcessInfo { return s.machine.Processes()[1:] }
