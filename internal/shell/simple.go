package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vsh/vsh/proc"
)

// A simpleCommand is assignments, words and redirections. One with only a text stands for
// the header of a compound command in $BASH_COMMAND and $LINENO.
type simpleCommand struct {
	text        string
	describe    func(*shell) string // in place of text, for a subshell, whose text is seldom wanted
	line        int
	negated     bool
	assignments []*assignment
	words       []*word
	declared    map[int]*assignment // the words that are assignments, if the command is declare or its kin
	redirects   []*redirect
	keywordForm func(*shell) *simpleCommand // what it means under set -k, if that differs
}

func (c *compiler) simple(call *syntax.CallExpr, redirs []*syntax.Redirect) *simpleCommand {
	if call != nil { // bash notes the line when its parser can tell a command from a function's definition
		t := c.token(call.Args[0])
		if t.kind != assignmentToken && len(call.Args) > 1 {
			t = c.token(call.Args[1])
		}
		c.line = max(c.line, t.lastLine)
	}
	s := &simpleCommand{line: c.line}
	var texts []string
	declares, unsets := false, false
	if call != nil {
		texts = c.texts(call.Args)
	}
	for i, text := range texts {
		switch {
		case c.token(call.Args[i]).kind == assignmentToken:
			s.assignments = append(s.assignments, c.assignment(text))
			continue
		case len(s.words) == 0:
			declares, unsets = isDeclarer(text), text == "unset"
		case unsets && !c.hasBraces(text):
			s.words = append(s.words, c.targetWord(text, c.word(text, plain)))
			continue
		case declares && c.assignmentLength(text) > 0:
			a := c.assignment(text)
			if a.isArray || !c.hasBraces(text) {
				if s.declared == nil {
					s.declared = map[int]*assignment{}
				}
				s.declared[len(s.words)], s.words = a, append(s.words, nil)
				continue
			}
		}
		s.words = append(s.words, c.commandWord(text))
	}
	if operands := texts[len(s.assignments):]; !declares && slices.ContainsFunc(operands, func(text string) bool { return c.assignmentLength(text) > 0 }) {
		s.keywordForm = func(sh *shell) *simpleCommand { return s.withAssignmentsFrom(sh.compiler(), operands) }
	}
	for _, r := range redirs {
		texts = append(texts, c.token(r.Word).redirect.String())
	}
	s.text, s.redirects = strings.Join(texts, " "), c.redirects(redirs)
	return s
}

func (c *simpleCommand) withAssignmentsFrom(compiler *compiler, texts []string) *simpleCommand {
	form := *c
	form.assignments, form.words = slices.Clone(c.assignments), nil
	for i, text := range texts {
		if compiler.assignmentLength(text) > 0 {
			form.assignments = append(form.assignments, compiler.assignment(text))
		} else {
			form.words = append(form.words, c.words[i])
		}
	}
	return &form
}

// begin notes the command that is about to run, and reports whether it should.
func (sh *shell) begin(c *simpleCommand) bool {
	sh.m.Work(4)
	if sh.line = c.line; sh.inTrap == 0 {
		sh.command = c
	}
	if len(sh.traps.m) > 0 && sh.runSpecialTrap(trapDebug) != 0 && sh.options[optExtdebug] && sh.flow == running {
		sh.status = 0
		return false
	}
	return sh.flow == running && !sh.options[optNoexec]
}

func (c *simpleCommand) run(sh *shell) {
	if c == sh.forked {
		sh.line = c.line
	} else if !sh.begin(c) {
		return
	}
	if sh.options[optKeyword] && c.keywordForm != nil {
		c = c.keywordForm(sh)
	}
	transient, substitutions := sh.transient, len(sh.substitutions)
	sh.substituted = false
	args := c.expand(sh)
	switch {
	case len(args) == 0:
		c.assignOnly(sh)
	case len(c.assignments) == 0 && len(c.redirects) == 0 && !sh.options[optXtrace]:
		sh.status = sh.dispatch(args, c, true)
	default:
		sh.status = c.runWithContext(sh, args)
	}
	if sh.killed != nil {
		sh.reportKilled(c)
	}
	if sh.lastArg = ""; len(args) > 0 {
		sh.lastArg = args[len(args)-1]
		if a := c.declared[len(c.words)-1]; a != nil && a.isArray {
			sh.lastArg = a.name
		}
	}
	if len(sh.substitutions) > substitutions {
		sh.closeSubstitutions(substitutions)
	}
	if sh.releaseTo(transient); c.negated || c == sh.forked {
		sh.ignoringErrors((*shell).completed)
	} else {
		sh.completed()
	}
}

func (c *simpleCommand) expand(sh *shell) []string {
	if len(c.words) == 0 {
		return nil
	}
	args := make([]string, 0, len(c.words))
	if c.declared == nil {
		return sh.expandWords(args, c.words)
	}
	var arrays map[int][]element
	for i := range c.words {
		switch a := c.declared[i]; {
		case a == nil:
			args = sh.expandWords(args, c.words[i:i+1])
		case a.isArray:
			if arrays == nil {
				arrays = map[int][]element{}
			}
			arrays[len(args)] = sh.expandElements(a.elements, sh.declaresAssociative(args, a.name))
			sh.traceArray(a.head, arrays[len(args)])
			args = append(args, a.head)
		default:
			args = append(args, a.head+sh.expandString(a.value))
		}
	}
	sh.arrayArgs = arrays
	return args
}

// declaresAssociative tells from the arguments so far of declare or its kin what kind of array name will be.
func (sh *shell) declaresAssociative(args []string, name string) bool {
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, "aA") {
			return strings.Contains(arg, "A")
		}
	}
	return args[0] != "local" && sh.isAssociative(name)
}

func (c *simpleCommand) assignOnly(sh *shell) {
	for _, a := range c.assignments {
		if !sh.assign(a) {
			sh.abort()
		}
	}
	var undo redirectUndo
	defer undo.restore(sh)
	if !sh.redirect(c.redirects, &undo) {
		sh.status = 1
	} else if !sh.substituted {
		sh.status = 0
	}
}

// runWithContext runs a command under its redirections and temporary assignments.
func (c *simpleCommand) runWithContext(sh *shell, args []string) int {
	arrays := sh.arrayArgs
	values := c.temporaryValues(sh)
	sh.traceWords(args)
	var undo redirectUndo
	defer undo.restore(sh)
	if !sh.redirect(c.redirects, &undo) {
		if isSpecialBuiltin(args[0]) {
			return sh.specialFailure(1)
		}
		return 1
	}
	if isBareExec(args) && sh.functions.m[args[0]] == nil {
		undo.keep()
	}
	if len(values) > 0 && sh.options[optPosix] && isSpecialBuiltin(args[0]) {
		for _, value := range values {
			sh.set(value.name, value.value)
			sh.writable(value.name).attrs |= attrExport
		}
	} else if len(values) > 0 {
		defer sh.leaveScope(sh.enterScope())
		for _, value := range values {
			sh.bindTemporary(value)
		}
		if sh.functions.m[args[0]] != nil {
			defer func(scope int) { sh.callScope = scope }(sh.callScope)
			sh.callScope = sh.scope
		}
	}
	sh.arrayArgs = arrays
	return sh.dispatch(args, c, true)
}

func isBareExec(args []string) bool {
	if len(args) > 1 && args[0] == "command" {
		args = args[1:]
	}
	return args[0] == "exec" && len(withoutDashes(args[1:])) == 0
}

type binding struct{ name, value string }

// temporaryValues expands the assignments before a command. Each sees those before it,
// but the redirections see none.
func (c *simpleCommand) temporaryValues(sh *shell) (values []binding) {
	if len(c.assignments) > 1 {
		defer sh.leaveScope(sh.enterScope())
	}
	for _, a := range c.assignments {
		name, _ := sh.resolve(a.name)
		if a.subscript != nil {
			sh.errorf("`%s': not a valid identifier", strings.TrimRight(a.head, "+="))
			continue
		}
		b := binding{name, sh.expandString(a.value)}
		if a.appends {
			b.value = sh.get(name) + b.value
		}
		if sh.traceAssignment(a.name+"=", b.value); !sh.checkWritable(name, sh.vars.m[name]) {
			if sh.options[optPosix] {
				panic(abort{status: 1})
			}
			continue
		}
		if values = append(values, b); len(c.assignments) > 1 {
			sh.bindTemporary(b)
		}
	}
	return values
}

func isSpecialBuiltin(name string) bool {
	return slices.Contains([]string{":", ".", "break", "continue", "eval", "exec", "exit", "export", "readonly", "return",
		"set", "shift", "source", "times", "trap", "unset"}, name)
}

// dispatch runs a function, a builtin or a program.
func (sh *shell) dispatch(args []string, c *simpleCommand, functions bool) int {
	name := args[0]
	if f := sh.functions.m[name]; f != nil && functions && (!sh.options[optPosix] || !isSpecialBuiltin(name)) {
		return sh.call(f, args)
	}
	if run := sh.builtin(name); run != nil {
		sh.p.Permit(name, args)
		return run(sh, args)
	}
	command, path, status := sh.findProgram(args, sh.searchPath())
	if command == nil {
		return status
	}
	return sh.runProgram(command, path, c != nil && c == sh.tail && len(sh.substitutions) == 0 && !sh.hasTraps())
}

// runProgram runs a command as a child, or in place of the shell if that has nothing left to do.
func (sh *shell) runProgram(command proc.Command, path string, inPlace bool) int {
	env := sh.environment()
	sh.m.Scan(16 * len(env))
	env = append(env[:len(env):len(env)], "_="+path)
	if inPlace && !sh.isSession {
		sh.p.Env, sh.flow = env, exiting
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
	switch sig := child.DeathSignal(); {
	case sig == proc.SIGINT || sig == proc.SIGPIPE || sh.subshells > 0 && sh.traceDepth > 0:
	case sig == proc.SIGTERM || sh.traps.m[proc.SignalName(sig)] != "":
		sh.printError(describeSignal(sig) + "\n")
	default:
		sh.errorf("%5d %-24s%s", child.PID(), describeSignal(sig), c.text)
	}
}
