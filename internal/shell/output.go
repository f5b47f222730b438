package shell

import (
	"strings"

	"github.com/vsh/vsh/internal/text/printf"
)

func builtinEcho(sh *shell, args []string) int {
	size := len(args)
	for _, arg := range args {
		size += len(arg)
	}
	sh.m.Fit(size)
	return sh.write("echo", printf.Echo(sh.output[:0], args[1:], sh.options[optXpgEcho], printf.BashEcho))
}

func builtinPrintf(sh *shell, args []string) (status int) {
	o, ok := sh.flagsOf(args, "v:")
	if !ok {
		return 2
	} else if len(o.args) == 0 {
		return sh.usage("printf")
	}
	name, toVariable := o.value('v')
	target, valid := sh.parseTarget(name)
	if toVariable && !valid {
		sh.errorf("printf: `%s': not a valid identifier", name)
		return 2
	}
	run := printf.Run{Meter: sh.m, Bash: true, Out: sh.output[:0], Time: sh.printfTime, SetCount: func(name string, n int) {
		sh.setReference(name, numberVariable(n).value)
	}}
	run.Complain = func(message string, fails bool) {
		if sh.errorf("printf: %s", message); fails {
			status = 1
		}
	}
	if !toVariable {
		run.Flush = func(out []byte) bool {
			failed := sh.write("printf", out)
			status = max(status, failed)
			return failed == 0
		}
	}
	if run.Print(o.args[0], o.args[1:]); toVariable {
		whole := string(run.Out)
		text, _, _ := strings.Cut(whole, "\x00")
		status = max(status, statusOf(sh.assignTo(target, slice(whole, text), false)))
	}
	return status
}

func (sh *shell) printfTime(format string, seconds int64) string {
	switch seconds {
	case -1:
		seconds = sh.p.Now().Unix()
	case -2:
		seconds = sh.started.Unix()
	}
	return sh.formatTime(format, seconds)
}
