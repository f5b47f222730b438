package text

import (
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/vsh/vsh/proc"
)

const lessUsage = `less [OPTION]... [FILE]...
Copy the files to standard output, as there is no terminal. Options are ignored.
`

const moreUsage = `more [OPTION]... [FILE]...
Copy the files to standard output under their names, as there is no terminal. Options are ignored.
`

// pagerOperands drops options and +commands. The letters in valued take an argument.
func pagerOperands(args []string, valued string) (names []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return append(names, args[i+1:]...)
		case len(arg) < 2 || arg[0] != '-' && arg[0] != '+':
			names = append(names, arg)
		case arg[0] == '-' && arg[1] != '-' && strings.IndexAny(arg, valued) == len(arg)-1:
			i++
		}
	}
	return names
}

func less(p *proc.Proc) error {
	p.AnswerHelp(lessUsage)
	names := pagerOperands(p.Args[1:], "bhjkoOpPtTxyz#")
	if len(names) == 0 {
		names = []string{"-"}
	}
	for _, name := range names {
		in, err := p.Input(name)
		if err == nil {
			in.CopyTo(p.Stdout)
			err = in.Close()
		}
		if errors.Is(err, syscall.EISDIR) {
			_, _ = fmt.Fprintf(p.Stderr, "%s is a directory\n", name)
		} else if err != nil {
			_, _ = fmt.Fprintf(p.Stderr, "%s: %s\n", name, proc.Reason(err))
		}
	}
	return nil
}

func more(p *proc.Proc) error {
	p.AnswerHelp(moreUsage)
	p.MustInput("-").CopyTo(p.Stdout)
	for _, name := range pagerOperands(p.Args[1:], "n") {
		in, err := p.Input(name)
		if err != nil {
			p.Notef("cannot open %s: %v", name, err)
			continue
		}
		if in.AtEnd() && errors.Is(in.Err, syscall.EISDIR) {
			p.Stdout.Print("\n*** ", name, ": directory ***\n\n")
		} else {
			p.Stdout.Print("::::::::::::::\n", name, "\n::::::::::::::\n")
			in.CopyTo(p.Stdout)
		}
		_ = in.Close()
	}
	return nil
}
