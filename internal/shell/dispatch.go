package shell

import (
	"slices"

	"github.com/vsh/vsh/proc"
)

func isSpecialBuiltin(name string) bool {
	return slices.Contains([]string{":", ".", "break", "continue", "eval", "exec", "exit", "export", "readonly", "return",
		"set", "shift", "source", "times", "trap", "unset"}, name)
}

// dispatch runs a function, a builtin or a program. C is the command that args came from, or nil.
func (sh *shell) dispatch(args []string, c *simpleCommand, functions bool) int {
	name := args[0]
	f := sh.functions.m[name]
	if f != nil && functions && !sh.builtinComesFirst(name) {
		return sh.call(f, args)
	}
	run := sh.builtin(name)
	if run != nil {
		sh.p.Permit(name, args)
		return run(sh, args)
	}
	command, path, status := sh.findProgram(args, sh.searchPath())
	if command == nil {
		return status
	}
	nothingFollows := c != nil && c == sh.tail && len(sh.substitutions) == 0 && !sh.hasTraps()
	return sh.runProgram(command, path, nothingFollows)
}

func (sh *shell) builtinComesFirst(name string) bool {
	return sh.options[optPosix] && isSpecialBuiltin(name)
}

// runProgram runs a command as a child, or in place of the shell if that has nothing left to do.
func (sh *shell) runProgram(command proc.Command, path string, inPlace bool) int {
	env := sh.environment()
	sh.m.Scan(16 * len(env))
	env = append(slices.Clip(env), "_="+path)
	if inPlace && !sh.isSession {
		sh.p.Env = env
		sh.flow = exiting
		return sh.p.Replace(command)
	}
	child := sh.p.Child()
	child.Env = env
	status := child.Run(command)
	if child.DeathSignal() != 0 {
		sh.killed = child
	}
	return status
}

// reportKilled tells of a signal that ended the command, unless that is an everyday end or the shell is a $(...).
func (sh *shell) reportKilled(c *simpleCommand) {
	child := sh.killed
	sh.killed = nil
	sig := child.DeathSignal()
	inSubstitution := sh.subshells > 0 && sh.traceDepth > 0
	switch {
	case sig == proc.SIGINT || sig == proc.SIGPIPE || inSubstitution:
	case sig == proc.SIGTERM || sh.traps.m[proc.SignalName(sig)] != "":
		sh.printError(describeSignal(sig) + "\n")
	default:
		sh.errorf("%5d %-24s%s", child.PID(), describeSignal(sig), c.text)
	}
}
