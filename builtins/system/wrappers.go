package system

import (
	"cmp"
	"strconv"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

const niceUsage = `nice [OPTION] [COMMAND [ARG]...]
Run a command with a higher niceness, or print the niceness. All processes get the same share of time.

  -n, --adjustment=N  add N, not 10
  -NUM                the same
`

func nice(p *proc.Proc) error {
	p.FailStatus = 125
	o := p.LeadingOptions(niceUsage)
	option, given := o.Get("n", "NUM")
	step, err := strconv.Atoi(cmp.Or(option.Value, "10"))
	switch {
	case err != nil:
		p.Fatalf("invalid adjustment %s", quote.Curly(option.Value))
	case len(o.Args) == 0 && given:
		p.Usagef("a command must be given with an adjustment")
	case len(o.Args) == 0:
		p.Stdout.Println(strconv.Itoa(p.Niceness))
		return nil
	case step < 0:
		p.Notef("cannot set niceness: Permission denied")
	}
	p.Niceness = min(19, p.Niceness+min(max(step, 0), 19))
	return p.Exec(o.Args)
}

const nohupUsage = `nohup COMMAND [ARG]...
Run a command that ignores the signal HUP.
`

func nohup(p *proc.Proc) error {
	p.FailStatus = 125
	args := p.LeadingOptions(nohupUsage).Need(1, proc.Any)
	p.Handle(proc.SIGHUP, proc.Ignore)
	return execOrExplain(p, args)
}

func execOrExplain(p *proc.Proc, args []string) error {
	command, err := p.Find(args)
	if err != nil {
		return failedToRun(p, err)
	}
	p.Meter.Enter()
	return command(p)
}

const stdbufUsage = `stdbuf OPTION... COMMAND [ARG]...
Run a command. Whatever the modes, it writes out its output each time that it waits.

  -i, --input=MODE   0, or a size
  -o, --output=MODE  L, 0, or a size
  -e, --error=MODE   the same
`

func stdbuf(p *proc.Proc) error {
	p.FailStatus = 125
	o := p.LeadingOptions(stdbufUsage)
	for _, option := range o.All {
		if _, ok := units.Size(option.Value); option.Value == "L" && option.Name == "i" {
			p.Usagef("line buffering stdin is meaningless")
		} else if !ok && option.Value != "L" {
			p.Fatalf("invalid mode %s", quote.Curly(option.Value))
		}
	}
	if o.Need(1, proc.Any); len(o.All) == 0 {
		p.Usagef("you must specify a buffering mode option")
	}
	return execOrExplain(p, o.Args)
}

const setsidUsage = `setsid [OPTION]... COMMAND [ARG]...
Run a command in a new session and process group.

  -f, --fork  return at once, and leave it running
  -w, --wait  wait for it even so
Unsupported: -c --ctty
`

func setsid(p *proc.Proc) error {
	o := p.LeadingOptions(setsidUsage)
	if len(o.Args) == 0 {
		p.Usagef("no command specified")
	}
	command, err := p.Find(o.Args)
	if err != nil {
		return failedToExecute(p, err, 0)
	}
	if !o.Has("f") && p.LeadSession() == nil {
		p.Meter.Enter()
		return command(p)
	}
	child := p.Child() // the leader of a group cannot leave it, so a child does
	if err := child.LeadSession(); err != nil {
		return err
	}
	child.Background(command)
	if o.Has("w") {
		return proc.Exit(p.Wait(child))
	}
	return nil
}

// failedToExecute is failedToRun in the words of util-linux. A status of 0 stands for the shell's.
func failedToExecute(p *proc.Proc, err error, status int) error {
	if failure, ok := err.(*proc.ExecError); ok {
		p.Notef("failed to execute %s: %v", failure.Name, failure.Err)
		return proc.Exit(cmp.Or(status, failure.Status()))
	}
	return err
}
