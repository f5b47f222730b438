package system

import (
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

const watchUsage = `watch [OPTION]... COMMAND [ARG]...
Run a command again and again. There is no screen to redraw, so its output is printed each time that it changes.

  -n, --interval=SECONDS  wait this long between runs, not 2
  -g, --chgexit           stop when the output changes
  -e, --errexit           stop when the command fails
  -x, --exec              run the command itself, not sh -c
  -p, --precise           count the interval from the start of each run
  -t, -c, --no-title, --color  ignored: there is no title, and colours always pass
Unsupported: -d --differences
`

func watch(p *proc.Proc) error {
	o := p.LeadingOptions(watchUsage)
	args := o.Need(1, proc.Any)
	interval, ok := units.Duration(o.Value("n", "2"))
	if !ok {
		p.Fatalf("failed to parse argument: '%s'", o.Value("n", ""))
	} else if !o.Has("x") {
		args = []string{"sh", "-c", strings.Join(args, " ")}
	}
	held := p.Meter.Held()
	for runs, previous := 0, ""; ; runs++ {
		command, err := p.Find(args)
		if err != nil {
			return err
		}
		start := p.Now()
		output, status := p.Child().Capture(command)
		changed := output != previous
		if changed {
			p.Stdout.Print(output)
		}
		if status != 0 && o.Has("e") {
			return proc.Exit(8)
		} else if changed && runs > 0 && o.Has("g") {
			return nil
		}
		previous = output
		p.Meter.Release(p.Meter.Held() - held)
		p.Meter.Reserve(len(previous))
		pause := max(interval, 100*time.Millisecond)
		if o.Has("p") {
			pause -= p.Now().Sub(start)
		}
		p.Sleep(pause)
	}
}
