package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A simpleCommand is assignments, words and redirections. One with only a text stands for
// the header of a compound command in $BASH_COMMAND and $LINENO.
type simpleCommand struct {
	text        string
	describe    func(*shell) string // in place of text, for a subshell, whose text is seldom wanted
	line        int
	negated     bool
	assignments []*assignment
	words       []*word             // nil where declared has the word
	declared    map[int]*assignment // the words that are assignments, if the command is declare or its kin
	redirects   []*redirect
	keywordForm func(*shell) *simpleCommand // what it means under set -k, if that differs
}

// simple compiles a simple command. Call is nil if it has only redirections.
func (c *compiler) simple(call *syntax.CallExpr, redirs []*syntax.Redirect) *simpleCommand {
	var args []*syntax.Word
	if call != nil {
		args = call.Args
		c.line = max(c.line, c.decidingToken(args).lastLine)
	}
	s := &simpleCommand{line: c.line}
	texts := c.texts(args)
	for i, text := range texts {
		if c.token(args[i]).kind == assignmentToken { // the lexer marks only those before the name
			s.assignments = append(s.assignments, c.assignment(text))
		}
	}
	c.addWords(s, texts[len(s.assignments):])
	for _, r := range redirs {
		texts = append(texts, c.token(r.Word).redirect.String())
	}
	s.text = strings.Join(texts, " ")
	s.redirects = c.redirects(redirs)
	return s
}

// decidingToken returns the token at which bash's parser can tell a command from a function's
// definition. That is when it notes the command's line.
func (c *compiler) decidingToken(args []*syntax.Word) *token {
	first := c.token(args[0])
	if first.kind == assignmentToken || len(args) == 1 {
		return first
	}
	return c.token(args[1])
}

// addWords compiles a command's name and arguments. Those of unset, and of declare and its kin, have rules of their own.
func (c *compiler) addWords(s *simpleCommand, texts []string) {
	if len(texts) == 0 {
		return
	}
	name := texts[0]
	declares := isDeclarer(name)
	s.words = append(s.words, c.commandWord(name))
	for _, text := range texts[1:] {
		switch {
		case name == "unset" && !c.hasBraces(text):
			s.words = append(s.words, c.targetWord(text, c.word(text, plain)))
		case declares && c.assignmentLength(text) > 0:
			c.addDeclaration(s, text)
		default:
			s.words = append(s.words, c.commandWord(text))
		}
	}
	looksLikeAssignment := func(text string) bool { return c.assignmentLength(text) > 0 }
	if !declares && slices.ContainsFunc(texts, looksLikeAssignment) {
		s.keywordForm = func(sh *shell) *simpleCommand { return s.withAssignmentsFrom(sh.compiler(), texts) }
	}
}

// addDeclaration adds an argument NAME=VALUE of declare, which is not split unless braces make several words of it.
func (c *compiler) addDeclaration(s *simpleCommand, text string) {
	a := c.assignment(text)
	if !a.isArray && c.hasBraces(text) {
		s.words = append(s.words, c.commandWord(text))
		return
	}
	if s.declared == nil {
		s.declared = map[int]*assignment{}
	}
	s.declared[len(s.words)] = a
	s.words = append(s.words, nil)
}

// withAssignmentsFrom returns the command as set -k has it, where any word may be an assignment.
func (c *simpleCommand) withAssignmentsFrom(compiler *compiler, texts []string) *simpleCommand {
	form := *c
	form.assignments = slices.Clone(c.assignments)
	form.words = nil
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
	sh.line = c.line
	if sh.inTrap == 0 {
		sh.command = c
	}
	if len(sh.traps.m) > 0 && sh.debugTrapSkips() {
		sh.status = 0
		return false
	}
	return sh.flow == running && !sh.options[optNoexec]
}

// debugTrapSkips runs the DEBUG trap. Under extdebug, its failure skips the command.
func (sh *shell) debugTrapSkips() bool {
	failed := sh.runSpecialTrap(trapDebug) != 0
	return failed && sh.options[optExtdebug] && sh.flow == running
}

// run is the code of a simple command: it expands the words, runs what they name, and gives back what that held.
func (c *simpleCommand) run(sh *shell) {
	if c == sh.forked { // the parent has begun it
		sh.line = c.line
	} else if !sh.begin(c) {
		return
	}
	if sh.options[optKeyword] && c.keywordForm != nil {
		c = c.keywordForm(sh)
	}
	transient := sh.transient
	substitutions := len(sh.substitutions)
	sh.substituted = false

	args := c.expand(sh)
	switch {
	case len(args) == 0:
		c.assignOnly(sh)
	case len(c.assignments) == 0 && len(c.redirects) == 0 && !sh.options[optXtrace]: // the usual case, kept quick
		sh.status = sh.dispatch(args, c, true)
	default:
		sh.status = c.runWithContext(sh, args)
	}
	if sh.killed != nil {
		sh.reportKilled(c)
	}
	sh.lastArg = c.lastArgument(args)

	if len(sh.substitutions) > substitutions {
		sh.closeSubstitutions(substitutions)
	}
	sh.releaseTo(transient)
	if c.negated || c == sh.forked {
		sh.ignoringErrors((*shell).completed)
	} else {
		sh.completed()
	}
}

// lastArgument returns what $_ becomes.
func (c *simpleCommand) lastArgument(args []string) string {
	if len(args) == 0 {
		return ""
	}
	a := c.declared[len(c.words)-1]
	if a != nil && a.isArray {
		return a.name
	}
	return args[len(args)-1]
}

// expand returns the command's arguments. Of an array that is given to declare they have only
// NAME=, and the shell's arrayArgs has the elements.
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
		a := c.declared[i]
		switch {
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

// assignOnly runs a command that has no name. Its status is that of its last $(...), if it had one.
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
	arrays := sh.arrayArgs // a command in a trace or a redirection may replace them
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
		for _, value := range values { // POSIX has them last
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
		sh.traceAssignment(a.name+"=", b.value)
		if !sh.checkWritable(name, sh.vars.m[name]) {
			if sh.options[optPosix] {
				panic(abort{status: 1})
			}
			continue
		}
		values = append(values, b)
		if len(c.assignments) > 1 {
			sh.bindTemporary(b)
		}
	}
	return values
}
