package shell

import (
	"strconv"
	"strings"
)

// Commands are skipped in two ways. The builtins break, continue, return and exit, and set -e, only
// set the shell's flow: each list and loop looks at it after every command, and whoever it is meant
// for sets it back to running. An error in the middle of an expansion panics with an abort instead.

// A flow is why commands are being skipped.
type flow uint8

const (
	running flow = iota
	breaking
	continuing
	returning
	exiting
)

func statusOf(ok bool) int {
	if ok {
		return 0
	}
	return 1
}

// ignoringErrors runs a command whose failure is an answer, so that set -e lets it pass.
func (sh *shell) ignoringErrors(body code) {
	sh.noErrexit++
	body(sh)
	sh.noErrexit--
}

// completed follows each command that set -e, the ERR trap and PIPESTATUS take notice of.
func (sh *shell) completed() {
	sh.lastStatus = sh.status
	sh.pipeStatus = nil
	sh.checkStatus()
}

// checkStatus acts on a command's failure, and then on the signals that came while it ran.
func (sh *shell) checkStatus() {
	if sh.status != 0 && sh.noErrexit == 0 && sh.flow == running {
		sh.runSpecialTrap(trapErr)
		if sh.options[optErrexit] {
			sh.flow = exiting
		}
	}
	if sh.p.PendingSignal() != 0 {
		sh.runSignalTraps()
	}
}

// loopControl returns the builtin break or continue.
func loopControl(kind flow) builtin {
	return func(sh *shell, args []string) int {
		if sh.loops == 0 {
			if !sh.options[optPosix] {
				sh.errorf("%s: only meaningful in a `for', `while', or `until' loop", args[0])
			}
			return 0
		}
		levels, ok := sh.countArgument(args, 1)
		if !ok {
			panic(abort{status: 128, fatal: true})
		}
		if levels < 1 {
			sh.flow = breaking
			sh.flowLevels = sh.loops
			return sh.errorf("%s: %s: loop count out of range", args[0], args[1])
		}
		sh.flow = kind
		sh.flowLevels = min(levels, sh.loops)
		return 0
	}
}

// countArgument reads the one number that break, exit and their kin may be given.
func (sh *shell) countArgument(args []string, fallback int) (n int, ok bool) {
	operands := args[1:]
	if len(operands) > 0 && operands[0] == "--" {
		operands = operands[1:]
	}
	if len(operands) == 0 {
		return fallback, true
	}
	n, ok = parseInt(operands[0])
	if !ok {
		sh.errorf("%s: %s: numeric argument required", args[0], operands[0])
	} else if len(operands) > 1 {
		sh.errorf("%s: too many arguments", args[0])
		panic(abort{status: 1, fatal: sh.flags == "c"})
	}
	return n, ok
}

func parseInt(s string) (int, bool) {
	n, err := strconv.Atoi(strings.Trim(s, " \t\n"))
	return n, err == nil
}

func builtinExit(sh *shell, args []string) int {
	if sh.trap.kind == trapExit {
		sh.status = sh.trap.status
	}
	status, ok := sh.countArgument(args, sh.status)
	sh.flow = exiting
	if !ok {
		return 2
	}
	return status & 0xff
}

func builtinReturn(sh *shell, args []string) int {
	if sh.trap.kind&^trapDebug != 0 {
		sh.status = sh.trap.status
	}
	status, ok := sh.countArgument(args, sh.status)
	if sh.frame == nil || sh.frame.isMain {
		sh.errorf("return: can only `return' from a function or sourced script")
		return sh.specialFailure(2)
	}
	sh.flow = returning
	if !ok {
		return 2
	}
	return status & 0xff
}

// specialFailure is the error of a special builtin, which ends a shell in POSIX mode.
func (sh *shell) specialFailure(status int) int {
	if sh.options[optPosix] {
		sh.flow = exiting
	}
	return status
}
