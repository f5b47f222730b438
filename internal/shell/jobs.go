package shell

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vsh/vsh/proc"
)

// A job is a background process that the shell remembers.
type job struct {
	id, pid  int
	text     string
	process  *proc.Proc
	unlisted bool // jobs does not show it: it was reported, disowned, or is a substitution
	awaited  bool // it is >(...), whose output the end of the run waits for
	settled  bool
	hasGroup bool         // it was started under job control
	release  func(*shell) // set for a coprocess: it drops the variables and descriptors
	foreign  bool         // the parent shell's, which a subshell can list and kill but not wait for
}

func (j *job) asSeenFromSubshell() *job {
	return &job{id: j.id, pid: j.pid, text: j.text, process: j.process, unlisted: j.unlisted, hasGroup: j.hasGroup, foreign: true}
}

// maxJobs is how many ended jobs keep their status for wait.
const maxJobs = 1024

// maxJobText is how much of its command a job keeps, as that is not charged.
const maxJobText = 4096

func (c *compiler) background(stmt *syntax.Stmt, body block) block {
	text, simple := describe(c.scanner, c.skeleton, stmt), body.only
	if body.bare != nil { // so that $! is the process that has its traps
		body = *body.bare
	}
	inside := block{only: body.only, run: func(sub *shell) {
		sub.forked = simple
		body.run(sub)
	}}
	return block{run: func(sh *shell) {
		if simple != nil && !sh.begin(simple) {
			return
		}
		child := sh.p.Child()
		if sh.controlsJobs() {
			child.LeadGroup()
		}
		if !sh.options[optMonitor] {
			if null, err := sh.p.OpenFile("/dev/null", os.O_RDONLY, 0); err == nil && sh.redirectedInput == 0 {
				sh.p.Give(child, 0, null)
			} else {
				_ = null.Close()
			}
			child.Handle(proc.SIGINT, proc.Ignore)
			child.Handle(proc.SIGQUIT, proc.Ignore)
		}
		j := sh.startJob(child, inside, text)
		j.hasGroup = sh.controlsJobs()
		sh.status = 0
	}}
}

// controlsJobs reports whether each job gets a process group of its own: after set -m, but not in a subshell.
func (sh *shell) controlsJobs() bool { return sh.options[optMonitor] && sh.subshells == 0 }

// signalJob sends a signal to all of a job's group, or else to it and those that it waits for.
func (sh *shell) signalJob(j *job, sig int) {
	if j.hasGroup {
		_ = sh.p.Kill(-j.pid, sig) // it may just have ended
		return
	}
	sh.p.Signal(j.process, sig)
}

func (sh *shell) startJob(child *proc.Proc, body block, text string) *job {
	sh.disown()
	sub := sh.subshell(child)
	sub.parent = nil
	child.Background(sub.asCommand(body))
	sh.collectLoans()
	sh.loans = append(sh.loans, loan{job: child, owner: sh.owner.Load()})
	if len(text) > maxJobText {
		text = text[:maxJobText] + "..."
	}
	j := &job{id: 1, pid: child.PID(), text: text, process: child}
	sh.jobs = slices.DeleteFunc(sh.jobs, func(j *job) bool { return j.foreign })
	if listed := sh.listedJobs(); len(listed) > 0 {
		j.id = listed[len(listed)-1].id + 1
	}
	if i := slices.IndexFunc(sh.jobs, func(j *job) bool { return j.process.Done() }); i >= 0 && len(sh.jobs) >= maxJobs {
		sh.jobs = slices.Delete(sh.jobs, i, i+1)
	}
	sh.jobs, sh.lastJob = append(sh.jobs, j), j.pid
	return j
}

// jobGrace is how long the end of a script waits for its new jobs, so that the output of a quick one is not late.
const jobGrace = 20 * time.Millisecond

// settleJobs lets each >(...) finish its output, unless the script still holds it open, and other new jobs begin.
func (sh *shell) settleJobs() {
	var deadline time.Time
	for _, j := range sh.jobs {
		switch {
		case j.settled || j.foreign || j.process.Done():
		case j.awaited && !sh.p.HoldsExtraFiles():
			sh.p.Wait(j.process)
		default:
			if deadline.IsZero() {
				deadline = sh.p.Now().Add(jobGrace)
			}
			sh.p.WaitAny(deadline.Sub(sh.p.Now()), j.process)
		}
		j.settled = true
	}
}

func (sh *shell) listedJobs() []*job {
	sh.m.Work(len(sh.jobs) / 8)
	return slices.DeleteFunc(slices.Clone(sh.jobs), func(j *job) bool { return j.unlisted })
}

// findJob looks up a process id or a %spec.
func (sh *shell) findJob(spec string) *job {
	text, isSpec := strings.CutPrefix(spec, "%")
	candidates := sh.jobs
	if isSpec {
		candidates = sh.listedJobs()
	}
	for i, j := range slices.Backward(candidates) {
		fromEnd := len(candidates) - 1 - i
		switch {
		case !isSpec && strconv.Itoa(j.pid) == spec, isSpec && strconv.Itoa(j.id) == text:
		case !isSpec || isNumber(text):
			continue
		case text == "" || text == "%" || text == "+", text == "-" && (fromEnd == 1 || len(candidates) == 1):
		case strings.HasPrefix(j.text, text), text[0] == '?' && strings.Contains(j.text, text[1:]):
		default:
			continue
		}
		return j
	}
	return nil
}

// waitFor waits for one of the jobs. It returns nil and a status if a trap interrupts.
func (sh *shell) waitFor(jobs ...*job) (*job, int) {
	processes := make([]*proc.Proc, len(jobs))
	for i, j := range jobs {
		processes[i] = j.process
	}
	ended := sh.p.WaitAny(proc.Forever, processes...)
	if ended == nil {
		return nil, 128 + sh.p.PendingSignal()
	}
	j := jobs[slices.Index(processes, ended)]
	if j.unlisted = true; j.release != nil {
		j.release(sh)
		j.release = nil
	}
	return j, ended.Status
}

func builtinWait(sh *shell, args []string) (status int) {
	defer sh.collectLoans()
	o, ok := sh.flagsOf(args, "fnp:")
	if !ok {
		return 2
	}
	var jobs []*job
	var ended *job
	for _, spec := range o.args {
		switch j := sh.findJob(spec); {
		case j != nil && !j.foreign && o.has('n') && !j.unlisted:
			jobs = append(jobs, j)
		case j != nil && !j.foreign && !o.has('n'):
			if ended, status = sh.waitFor(j); ended == nil {
				return status
			}
		case strings.HasPrefix(spec, "%"):
			status = 126 + sh.errorf("wait: %s: no such job", spec)
		case isNumber(spec):
			status = 126 + sh.errorf("wait: pid %s is not a child of this shell", spec)
		default:
			status = sh.errorf("wait: `%s': not a pid or valid job spec", spec)
		}
	}
	if len(o.args) == 0 {
		jobs = slices.DeleteFunc(slices.Clone(sh.jobs), func(j *job) bool { return j.foreign || j.unlisted && (o.has('n') || j.pid != sh.lastJob) })
	}
	switch {
	case o.has('n') && len(jobs) == 0:
		status = 127
	case o.has('n'):
		ended, status = sh.waitFor(jobs...)
	default:
		for _, j := range jobs {
			if ended, status := sh.waitFor(j); ended == nil {
				return status
			}
		}
	}
	if name, given := o.value('p'); given && ended != nil {
		sh.setReference(name, strconv.Itoa(ended.pid))
	}
	return status
}

func (j *job) state(stopped bool) string {
	switch p := j.process; {
	case !p.Done() && stopped:
		return "Stopped"
	case !p.Done():
		return "Running"
	case p.DeathSignal() != 0:
		return describeSignal(p.DeathSignal())
	case p.Status != 0:
		return "Exit " + strconv.Itoa(p.Status)
	}
	return "Done"
}

// selectJobs returns the jobs that specs name, or all.
func (sh *shell) selectJobs(builtin string, specs []string) (jobs []*job, status int) {
	if len(specs) == 0 {
		return sh.listedJobs(), 0
	}
	for _, spec := range specs {
		j := sh.findJob(spec)
		if j == nil && !strings.HasPrefix(spec, "%") {
			j = sh.findJob("%" + spec)
		}
		if j == nil {
			status = sh.errorf("%s: %s: no such job", builtin, spec)
		} else {
			jobs = append(jobs, j)
		}
	}
	return jobs, status
}

func builtinJobs(sh *shell, args []string) int {
	if len(args) > 2 && args[1] == "-x" {
		command := slices.Clone(args[2:])
		for i, arg := range command {
			if j := sh.findJob(arg); j != nil {
				command[i] = strconv.Itoa(j.pid)
			}
		}
		sh.m.Call()
		defer sh.m.Return()
		return sh.dispatch(command, nil, true)
	}
	o, ok := sh.flagsOf(args, "lnprs")
	if !ok {
		return 2
	}
	jobs, status := sh.selectJobs("jobs", o.args)
	current, previous, processes := sh.findJob("%+"), sh.findJob("%-"), sh.p.Processes()
	for _, j := range jobs {
		state := j.state(slices.ContainsFunc(processes, func(p proc.ProcessInfo) bool { return p.PID == j.pid && p.Stopped }))
		mark, pid, text := " ", " ", j.text
		switch j {
		case current:
			mark = "+"
		case previous:
			mark = "-"
		}
		if o.has('l') {
			pid = fmt.Sprintf("%5d ", j.pid)
		}
		if state == "Running" {
			text += " &"
		}
		switch {
		case o.has('r') && state != "Running", o.has('s') && state != "Stopped":
		case o.has('p'):
			sh.print("jobs", strconv.Itoa(j.pid), "\n")
		default:
			sh.print("jobs", fmt.Sprintf("[%d]%s %s%-24s%s\n", j.id, mark, pid, state, text))
			j.unlisted = state != "Running" && state != "Stopped"
		}
	}
	return status
}

func builtinDisown(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "ahr")
	if !ok {
		return 2
	}
	if len(o.args) == 0 && !o.has('a') && !o.has('r') {
		if o.args = []string{"%+"}; len(sh.listedJobs()) == 0 {
			return sh.errorf("disown: current: no such job")
		}
	}
	jobs, status := sh.selectJobs("disown", o.args)
	if !o.has('h') {
		sh.jobs = slices.DeleteFunc(sh.jobs, func(j *job) bool { return slices.Contains(jobs, j) })
	}
	return status
}

// builtinForeground is fg and bg, which work only after set -m.
func builtinForeground(sh *shell, args []string) int {
	if !sh.options[optMonitor] {
		return sh.errorf("%s: no job control", args[0])
	}
	spec := append(slices.Clip(args), "%+")[1]
	j := sh.findJob(spec)
	if j == nil {
		return sh.errorf("%s: %s: no such job", args[0], spec)
	}
	sh.signalJob(j, proc.SIGCONT)
	if args[0] == "bg" {
		return 0
	}
	sh.print("fg", j.text, "\n")
	_, status := sh.waitFor(j)
	return status
}
