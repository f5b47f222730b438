package shell

import (
	"strconv"
	"strings"

	"github.com/vsh/vsh/proc"
)

// describeSignal is strsignal, for the signals that can end a process.
func describeSignal(sig int) string {
	texts := [...]string{1: "Hangup", "Interrupt", "Quit", "Illegal instruction", "Trace/breakpoint trap", "Aborted", "Bus error",
		"Floating point exception", "Killed", "User defined signal 1", "Segmentation fault", "User defined signal 2", "Broken pipe",
		"Alarm clock", "Terminated", "Stack fault", 24: "CPU time limit exceeded", "File size limit exceeded", "Virtual timer expired",
		"Profiling timer expired", 29: "I/O possible", "Power failure", "Bad system call"}
	if sig < len(texts) {
		return texts[sig]
	}
	return "Real-time signal " + strconv.Itoa(sig-34)
}

func builtinKill(sh *shell, args []string) (status int) {
	args, sig := args[1:], proc.SIGTERM
	if first := strings.Join(args[:min(1, len(args))], ""); first == "-l" || first == "-L" {
		return sh.listSignals(withoutDashes(args[1:]))
	} else if len(first) > 1 && first[0] == '-' && first != "--" {
		spec, ok := first[1:], false
		if args = args[1:]; spec == "s" || spec == "n" {
			if len(args) == 0 {
				return sh.errorf("kill: -%s: option requires an argument", spec)
			}
			spec, args = args[0], args[1:]
		} else if len(spec) > 1 && (spec[0] == 'n' && isDigit(spec[1]) || spec[0] == 's' && spec[1] >= 'A' && spec[1] <= 'Z') {
			spec = spec[1:]
		}
		if sig, ok = proc.ParseSignal(spec); !ok {
			return sh.errorf("kill: %s: invalid signal specification", spec)
		}
	}
	if args = withoutDashes(args); len(args) == 0 {
		return sh.usage("kill")
	}
	for _, target := range args {
		pid, ok := parseInt(target)
		j := sh.findJob(target)
		switch {
		case j == nil && strings.HasPrefix(target, "%"):
			status = sh.errorf("kill: %s: no such job", target)
		case !ok && j == nil:
			status = sh.errorf("kill: %s: arguments must be process or job IDs", target)
		case !ok:
			sh.signalJob(j, sig)
		default:
			if err := sh.p.Kill(pid, sig); err != nil {
				status = sh.errorf("kill: (%d) - %v", pid, err)
			}
		}
	}
	return status
}

func (sh *shell) listSignals(specs []string) (status int) {
	if len(specs) == 0 {
		return sh.print("kill", signalTable())
	}
	for _, spec := range specs {
		if n, isNumber := parseInt(spec); isNumber && n > 128 {
			spec = strconv.Itoa(n - 128)
		}
		switch sig, ok := proc.ParseSignal(spec); {
		case !ok || proc.SignalName(sig) == "":
			status = sh.errorf("kill: %s: invalid signal specification", spec)
		case isNumber(spec):
			sh.print("kill", proc.SignalName(sig), "\n")
		default:
			sh.print("kill", strconv.Itoa(sig), "\n")
		}
	}
	return status
}
