package shell

import (
	"errors"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// The builtins that run commands.

func builtinEval(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "")
	if !ok {
		return 2
	}
	text := strings.Join(o.args, " ")
	sh.hold(len(text))
	defer func(depth int) { sh.traceDepth = depth }(sh.traceDepth)
	sh.traceDepth++
	if !sh.runScript(script{text: text, line: sh.line, label: "eval"}) {
		return sh.specialFailure(2)
	}
	return sh.status
}

func builtinSource(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "")
	if !ok {
		return 2
	} else if len(o.args) == 0 {
		sh.errorf("%s: filename argument required", args[0])
		return sh.usage(args[0])
	}
	path := o.args[0]
	if !strings.Contains(path, "/") && sh.options[optSourcepath] {
		for _, found := range sh.filesInPath(path, vfs.Readable) {
			path = found
			break
		}
	}
	text, err := sh.readScript(path)
	if errors.Is(err, syscall.EISDIR) {
		return sh.errorf("%s: %s: is a directory", args[0], path)
	} else if err != nil {
		return sh.specialFailure(sh.errorf("%s: %v", path, err))
	}
	if given := o.args[1:]; len(given) > 0 {
		defer func(args []string) {
			if len(sh.args) == 0 || &sh.args[len(sh.args)-1] == &given[len(given)-1] || sh.functionScope > 0 { // else the file has set its own
				sh.args = args
			}
		}(sh.args)
		sh.args = given
	}
	defer func(depth int) { sh.traceDepth = depth }(sh.traceDepth)
	sh.traceDepth++
	sh.runFile(path, text)
	return sh.status
}

func builtinExec(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "cla:")
	if !ok {
		return 2
	} else if len(o.args) == 0 {
		return 0
	}
	if !sh.options[optExecfail] || sh.subshells > 0 {
		sh.flow = exiting
	}
	path, err := sh.lookPath(o.args[0], sh.searchPath())
	if err == syscall.ENOENT {
		sh.p.ReportUnsupported(o.args[0])
		return 126 + sh.errorf("exec: %s: not found", o.args[0])
	}
	args = slices.Clone(o.args)
	if name, given := o.value('a'); given {
		args[0] = name
	}
	if o.has('l') {
		args[0] = "-" + args[0]
	}
	command, err := sh.p.FindAt(path, args)
	if failure := (*proc.ExecError)(nil); errors.As(err, &failure) {
		sh.errorf("%s: %v", path, failure.Err)
		return failure.Status()
	}
	sh.flow = exiting
	sh.deleteText(&sh.traps, "EXIT")
	return sh.runProgram(func(p *proc.Proc) error {
		if p.Env = p.Env[:len(p.Env)-1]; o.has('c') {
			p.Env = nil
		}
		return command(p)
	}, path, true)
}

func builtinBuiltin(sh *shell, args []string) int {
	if args = withoutDashes(args[1:]); len(args) == 0 {
		return 0
	}
	if sh.builtin(args[0]) == nil {
		return sh.errorf("builtin: %s: not a shell builtin", args[0])
	}
	sh.m.Call()
	defer sh.m.Return()
	return sh.dispatch(args, nil, false)
}

func builtinCommand(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "pVv")
	if !ok {
		return 2
	} else if len(o.args) == 0 {
		return 0
	}
	if o.has('p') {
		defer sh.leaveScope(sh.enterScope())
		sh.store("PATH", sh.local("PATH", sh.scope), "/bin:/usr/bin") // as getconf PATH has it
	}
	if !o.has('v') && !o.has('V') {
		sh.m.Call()
		defer sh.m.Return()
		defer func(posix bool) { sh.options[optPosix] = sh.options[optPosix] || posix }(sh.options[optPosix])
		sh.options[optPosix] = false // command takes away what is special about a builtin
		return sh.dispatch(o.args, nil, false)
	}
	status := 1
	for _, name := range o.args {
		switch found := sh.meanings(name, false); {
		case len(found) == 0 && o.has('V'):
			sh.errorf("command: %s: not found", name)
		case len(found) == 0:
		case o.has('V'):
			status = sh.explain(name, found[0])
		case found[0].kind == "alias":
			status = sh.printAlias(name, true)
		default:
			status = sh.print("command", found[0].text, "\n")
		}
	}
	return status
}
