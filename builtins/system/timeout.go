package system

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

const timeoutUsage = `timeout [OPTION]... DURATION COMMAND [ARG]...
Run a command, and signal it if it is still running after DURATION. The status is then 124.

  -s, --signal=SIGNAL        send this signal, not TERM
  -k, --kill-after=DURATION  send KILL this much later
      --preserve-status      exit with the command's status even so
      --foreground           signal the command alone
  -v, --verbose              tell of each signal
`

func timeout(p *proc.Proc) error {
	p.FailStatus = 125
	o := p.LeadingOptions(timeoutUsage)
	duration := func(text string) time.Duration {
		d, ok := units.Duration(text)
		if !ok {
			p.Usagef("invalid time interval %s", quote.Curly(text))
		}
		return cmp.Or(d, proc.Forever)
	}
	sig, args := proc.SIGTERM, o.Args
	for _, name := range o.Values("s") {
		sig = mustSignal(p, name)
	}
	grace := duration(o.Value("k", "0"))
	if len(args) < 2 {
		return onlyHint(p)
	}
	limit := duration(args[0])
	command, err := p.Find(args[1:])
	if err != nil {
		return failedToRun(p, err)
	}
	if !o.Has("foreground") {
		p.LeadGroup()
	}
	child := p.Child()
	for _, passed := range passedSignals {
		p.Handle(passed, proc.Catch)
		defer p.Handle(passed, proc.Default)
	}
	child.Start(command)
	send := func(sig int) {
		if o.Has("v") {
			p.Notef("sending signal %s to command %s", proc.SignalName(sig), quote.Curly(args[1]))
		}
		signalCommand(p, child, sig, o.Has("foreground"))
	}
	late, since := false, p.Now()
	left := func() time.Duration {
		if limit == proc.Forever {
			return limit
		}
		return limit - p.Now().Sub(since)
	}
	for p.WaitAny(left(), child) == nil {
		received := p.TakeSignal()
		if received != 0 {
			send(received)
		} else {
			send(sig)
			late = true
		}
		if received == 0 || grace != proc.Forever { // KILL is next, if anything
			sig, limit, since = proc.SIGKILL, grace, p.Now()
			grace = proc.Forever
		}
	}
	if late && !o.Has("preserve-status") && child.DeathSignal() != proc.SIGKILL {
		return proc.Exit(124)
	}
	return proc.Exit(child.Status)
}

// passedSignals are those that timeout hands on to its command.
var passedSignals = [...]int{proc.SIGHUP, proc.SIGINT, proc.SIGQUIT, proc.SIGTERM}

// signalCommand signals timeout's command, and unless it is alone, all that it started.
func signalCommand(p, child *proc.Proc, sig int, alone bool) {
	if alone {
		_ = p.Kill(child.PID(), sig) // it may just have ended
		return
	}
	for _, sig := range []int{sig, proc.SIGCONT} { // a stopped process would not notice the first
		p.SignalGroup(sig)
		if !inGroup(p, child) {
			_ = p.Kill(child.PID(), sig)
		}
	}
}

// inGroup reports whether a running child is still in p's process group.
func inGroup(p, child *proc.Proc) bool {
	return slices.ContainsFunc(p.Processes(), func(process proc.ProcessInfo) bool {
		return process.PID == child.PID() && process.GroupID == p.GroupID()
	})
}

func mustSignal(p *proc.Proc, name string) int {
	sig, ok := proc.ParseSignal(name)
	if !ok {
		p.Usagef("%s: invalid signal", quote.Curly(name))
	}
	return sig
}

// failedToRun words a command's failure to start as timeout, nohup and stdbuf do.
func failedToRun(p *proc.Proc, err error) error {
	if failure, ok := err.(*proc.ExecError); ok {
		text := failure.Error()
		if p.Name() == "nohup" {
			text = quote.Always(failure.Name) + strings.TrimPrefix(text, quote.Curly(failure.Name))
		}
		p.Notef("failed to run command %s", text)
		return proc.Exit(failure.Status())
	}
	return err
}
