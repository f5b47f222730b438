package vsh

import (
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

// Background starts the script as Result.Job, in a new bash that has only the shell's files and
// its first variables, and does not wait for it. No time limit applies. The job writes to stdout
// and stderr from goroutines of its own; a nil stderr sends both streams to stdout.
func Background(stdout, stderr io.Writer) RunOption {
	return func(r *run) {
		r.wrap = func(s *Shell, _ proc.Command, result *Result) proc.Command {
			return func(p *proc.Proc) error {
				child := p.Child()
				child.Args, child.Env = []string{"bash", "-c", r.Script}, slices.Concat(s.environment(), r.Env)
				child.FS.SetDir(s.config.Dir)
				_ = child.LeadSession() // it has not started, so it leads no group
				s.divert(child, stdout, stderr)
				child.Background(func(p *proc.Proc) error {
					if r.Dir != "" {
						if err := p.FS.Chdir(r.Dir); err != nil {
							return err
						}
					}
					return shell.Bash(p)
				})
				result.Job = &Job{child}
				return nil
			}
		}
	}
}

// divert gives a process output of its own, under the policy's redaction.
func (s *Shell) divert(p *proc.Proc, stdout, stderr io.Writer) {
	p.SetOutput(1, s.config.Policy.Redactor(stdout))
	if stderr == nil {
		_ = p.SetFile(2, p.Descriptor(1))
	} else {
		p.SetOutput(2, s.config.Policy.Redactor(stderr))
	}
}

// DropLateOutput discards what the run's jobs write after it, which otherwise appears in later runs.
func DropLateOutput() RunOption {
	return func(r *run) {
		r.wrap = func(_ *Shell, command proc.Command, _ *Result) proc.Command {
			return func(p *proc.Proc) error {
				p.BindOutputToRun()
				return command(p)
			}
		}
	}
}

// WaitForJobs ends the run as a bash process ends: the shell's descriptors are closed, and the run
// lasts until every background job has ended, so that its output and changes are whole. If the time
// limit or ctx comes first, the jobs are killed and Result.EndedJobs is set.
func WaitForJobs() RunOption { return func(r *run) { r.waitForJobs = true } }

// Processes lists the processes of the shell's jobs and of the current run, by id.
func (s *Shell) Processes() []proc.ProcessInfo { return s.machine.Processes()[1:] }
