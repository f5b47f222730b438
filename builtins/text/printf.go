package text

import (
	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/proc"
)

const printfUsage = `printf FORMAT [ARGUMENT]...
Print the arguments by FORMAT, which is used again while some are left.
`

func printfCommand(p *proc.Proc) error {
	p.AnswerHelp(printfUsage)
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
