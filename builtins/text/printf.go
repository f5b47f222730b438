package text

import (
	"github.com/vsh/vsh/internal/printf"
	"github.com/vsh/vsh/proc"
)

const echoUsage = `echo [-neE] [TEXT]...
Print the words with spaces between, and a newline.

  -n  print no newline
  -e  decode backslash escapes
  -E  do not decode them
`

const printfUsage = `printf FORMAT [ARGUMENT]...
Print the arguments by FORMAT, which is used again while some are left.
`

// answerHelp answers --help or --version if it is the only argument.
func answerHelp(p *proc.Proc, usage string) {
	if len(p.Args) == 2 && (p.Args[1] == "--help" || p.Args[1] == "--version") {
		p.Options(usage)
	}
}

func echo(p *proc.Proc) error {
	answerHelp(p, echoUsage)
	p.Stdout.Put(printf.Echo(nil, p.Args[1:], false, printf.GNUEcho))
	return nil
}

func printfCommand(p *proc.Proc) error {
	answerHelp(p, printfUsage)
	args := p.Args[1:]
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		p.Usagef("missing operand")
	}
	run := printf.Run{Meter: p.Meter}
	run.Flush = func(out []byte) bool {
		p.Stdout.Put(out)
		return true
	}
	run.Complain = func(message string, fails bool) {
		p.Stdout.Put(run.Out)
		run.Out = run.Out[:0]
		if p.Notef("%s", message); fails {
			p.Status = 1
		}
	}
	run.Print(args[0], args[1:])
	return nil
}
