package system

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/proc"
)

const killUsage = `kill [OPTION]... PID...
Send a signal to processes of this shell. -SIGNAL is the same as -s SIGNAL.

  -s, --signal=SIGNAL  send this signal, not TERM
  -l, --list           list the signals, or turn a number into a name and back
  -L, --table          list them with their numbers
Unsupported: -q --queue
`

// takeSignal removes the first argument of the form -SIGNAL, and returns the signal, or else TERM.
func takeSignal(p *proc.Proc) int {
	for i, arg := range p.Args {
		if name, dashed := strings.CutPrefix(arg, "-"); arg == "--" {
			break
		} else if sig, ok := proc.ParseSignal(name); dashed && ok {
			p.Args = slices.Concat(p.Args[:i], p.Args[i+1:])
			return sig
		}
	}
	return proc.SIGTERM
}

func kill(p *proc.Proc) error {
	sig := takeSignal(p)
	o := p.Options(killUsage)
	if o.Has("l") {
		listSignals(p, o.Args)
		return nil
	} else if o.Has("L") {
		for sig := 1; sig < 32; sig++ {
			if name := strings.Replace(proc.SignalName(sig), "IO", "POLL", 1); sig%7 == 0 {
				p.Stdout.Printf("%2d %s\n", sig, name)
			} else {
				p.Stdout.Printf("%2d %-8s", sig, name)
			}
		}
		p.Stdout.Println()
		return nil
	} else if o.Has("s") {
		sig = mustSignal(p, o.Value("s", ""))
	}
	for _, arg := range o.Need(1, proc.Any) {
		if pid, err := strconv.Atoi(arg); err != nil {
			p.Fatalf("failed to parse argument: '%s'", arg)
		} else if err := p.Kill(pid, sig); err != nil {
			p.Warnf("(%d): %v", pid, err)
		}
	}
	return nil
}

func listSignals(p *proc.Proc, names []string) {
	if len(names) == 0 {
		var all []string
		for sig := 1; sig < 32; sig++ {
			all = append(all, strings.Replace(proc.SignalName(sig), "IO", "POLL", 1))
		}
		p.Stdout.Println(strings.Join(all[:16], " "), "\n", strings.Join(all[16:], " "))
	} else if sig, ok := proc.ParseSignal(names[0]); !ok {
		p.Notef("unknown signal name %s", names[0])
	} else if names[0] == strconv.Itoa(sig) {
		p.Stdout.Println(proc.SignalName(sig))
	} else {
		p.Stdout.Println(strconv.Itoa(sig))
	}
}
