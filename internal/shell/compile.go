package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The compiler turns each node of the parser's tree into a closure. What can be decided from the
// text is decided once, outside the closure; what is inside runs each time that the command does.
//
// From the top: a list is statements; a statement is a command with its redirections, perhaps
// after ! or before &; and a command is simple (simple.go) or compound. The compound ones are in
// control.go (if, loops, case), pipeline.go, cond.go ([[ ]]), function.go and here.

// code is a compiled command. It leaves its result in the shell's status, and sets the shell's
// flow if what follows it is to be skipped. It holds no state, so several shells may run it at once.
type code func(*shell)

// A block is a compiled list of commands, with what a caller needs to save a process on it.
type block struct {
	run  code
	only *simpleCommand // set if the list is just that
	bare *block         // set if it is just a subshell: what a process that is new already runs instead
}

// A compiler turns one complete command into closures. It reports a fault by a panic with a
// *syntaxError, which catchSyntax takes.
type compiler struct {
	scanner
	*skeleton     // has the source text that each word of the tree stands for
	line      int // of the command at hand
	extglob   bool
	aliases   map[string]string

	afterBraces bool // its words came from braces, and so are no assignments

	charged *int // the lexer's account, or nil for code that is dropped once it has run
}

// keep charges for compiled code, as long as the command that it is part of lasts.
func (c *compiler) keep(n int) {
	if c.charged != nil {
		c.m.Reserve(n)
		*c.charged += n
	}
}

// compile compiles the complete command that the lexer has just read.
func (l *lexer) compile() block {
	tokens := l.skeleton // a copy, as the code outlives the lexer's next command
	c := &compiler{scanner: l.scanner, skeleton: &tokens, extglob: l.extglob, aliases: l.aliases, charged: &l.charged}
	return c.list(l.parse())
}

// compiler returns a compiler for text that is only known as the script runs.
func (sh *shell) compiler() *compiler {
	return &compiler{scanner: scanner{sh.m}, line: sh.line, extglob: sh.options[optExtglob]}
}

// commands compiles the text of a substitution.
func (c *compiler) commands(text string) block {
	c.m.Enter()
	defer c.m.Leave()
	l := lexer{scanner: c.scanner, src: strings.TrimLeft(text, " \t\n"), line: c.line, extglob: c.extglob, aliases: c.aliases}
	defer func() { c.m.Release(l.charged) }()
	var blocks []block
	for l.command() {
		blocks = append(blocks, l.compile())
	}
	if c.charged != nil { // the code lasts as long as the command around it, and so does its charge
		*c.charged += l.charged
		l.charged = 0
	}
	return sequence(blocks)
}

func (c *compiler) list(stmts []*syntax.Stmt) block {
	blocks := make([]block, len(stmts))
	for i, stmt := range stmts {
		blocks[i] = c.statement(stmt)
	}
	return sequence(blocks)
}

// succeed is the code of an empty list.
func succeed(sh *shell) { sh.status = 0 }

func sequence(blocks []block) block {
	switch len(blocks) {
	case 0:
		return block{run: succeed}
	case 1:
		return blocks[0]
	}
	return block{run: func(sh *shell) {
		for _, b := range blocks {
			b.run(sh)
			if sh.flow != running {
				return
			}
		}
	}}
}

func (c *compiler) statement(stmt *syntax.Stmt) block {
	c.m.Call()
	defer c.m.Return()
	body := c.redirected(stmt)
	if stmt.Negated {
		body = block{run: c.negate(stmt, body)}
	}
	if stmt.Background {
		return c.background(stmt, body)
	}
	return body
}

// negate compiles !. A negated command never fails as set -e and the ERR trap see it. Of a simple
// command or a group, the failures within are excused too only if set -e is on as it starts.
func (c *compiler) negate(stmt *syntax.Stmt, body block) code {
	group, isBlock := stmt.Cmd.(*syntax.Block)
	isGroup := isBlock && c.compoundToken(group) == nil
	excusedOnlyByErrexit := body.only != nil || isGroup
	if body.only != nil {
		body.only.negated = true
	}
	return func(sh *shell) {
		if excusedOnlyByErrexit && !sh.options[optErrexit] {
			body.run(sh)
		} else {
			sh.ignoringErrors(body.run)
		}
		if sh.flow != returning && sh.flow != exiting {
			sh.status = statusOf(sh.status != 0)
		}
	}
}

// redirected compiles a statement's command together with its redirections.
func (c *compiler) redirected(stmt *syntax.Stmt) block {
	c.line = c.tokenAt(stmt.Pos()).line
	call, isCall := stmt.Cmd.(*syntax.CallExpr)
	if isCall || stmt.Cmd == nil { // redirections alone are a simple command too
		simple := c.simple(call, stmt.Redirs)
		return block{run: simple.run, only: simple}
	}
	if subshell, ok := stmt.Cmd.(*syntax.Subshell); ok {
		return c.subshell(subshell, stmt)
	}
	line := c.line
	body := c.compound(stmt.Cmd)
	if len(stmt.Redirs) == 0 {
		return block{run: body}
	}
	redirects := c.redirects(stmt.Redirs)
	return block{run: func(sh *shell) {
		sh.line = line
		sh.runRedirected(redirects, body)
	}}
}

// runRedirected runs a compound command with its redirections in force, unless one of them fails.
func (sh *shell) runRedirected(redirects []*redirect, body code) {
	if feedsInput(redirects) {
		sh.redirectedInput++
		defer func() { sh.redirectedInput-- }()
	}
	defer sh.closeSubstitutions(len(sh.substitutions))
	var undo redirectUndo
	defer undo.restore(sh)
	if !sh.redirect(redirects, &undo) {
		sh.status = 1
		sh.completed()
		return
	}
	body(sh)
}

func feedsInput(redirects []*redirect) bool {
	return slices.ContainsFunc(redirects, func(r *redirect) bool { return r.fd == 0 })
}

// subshell compiles (...). Its redirections are made inside it, and last through its EXIT trap.
func (c *compiler) subshell(command *syntax.Subshell, stmt *syntax.Stmt) block {
	firstLine := c.line
	lastLine := c.tokenAt(command.Rparen).line
	redirects := c.redirects(stmt.Redirs)
	body := c.list(command.Stmts)
	tokens := c.skeleton
	whole := &simpleCommand{describe: func(sh *shell) string { return describe(scanner{sh.m}, tokens, stmt) }}

	inside := block{only: body.only, run: func(sub *shell) {
		sub.line = firstLine
		if sub.redirectForGood(redirects) {
			body.run(sub)
		} else {
			sub.status = 1
		}
	}}
	return block{bare: &inside, run: func(sh *shell) {
		if sh.inTrap == 0 {
			sh.command = whole
		}
		child := sh.p.Child()
		sh.status = child.Run(sh.subshell(child).asCommand(inside))
		sh.line = lastLine
		sh.completed()
	}}
}

// redirectForGood makes redirections that are never undone, and reports whether all could be made.
func (sh *shell) redirectForGood(redirects []*redirect) bool {
	var undo redirectUndo
	ok := sh.redirect(redirects, &undo)
	undo.keep()
	if ok && feedsInput(redirects) {
		sh.redirectedInput++
	}
	return ok
}

func (c *compiler) compound(command syntax.Command) code {
	switch command := command.(type) {
	case *syntax.BinaryCmd:
		if isPipe(command.Op) {
			return c.pipeline(command)
		}
		return c.andOr(command)
	case *syntax.Block:
		return c.braces(command)
	case *syntax.IfClause:
		return c.ifClause(command)
	case *syntax.WhileClause:
		return c.whileClause(command)
	case *syntax.ForClause:
		return c.forClause(command)
	case *syntax.CaseClause:
		return c.caseClause(command)
	case *syntax.FuncDecl:
		return c.function(command)
	case *syntax.TimeClause:
		return c.timeClause(command)
	case *syntax.CoprocClause:
		return c.coproc(command)
	}
	panic(unexpected(c.tokenAt(command.Pos()).text, c.line))
}

// braces compiles a group, or the ((...)) or [[ ... ]] that the lexer has disguised as one.
func (c *compiler) braces(group *syntax.Block) code {
	t := c.compoundToken(group)
	switch {
	case t == nil:
		return c.list(group.Stmts).run
	case t.kind == arithmeticToken:
		return c.arithmeticCommand(t)
	default:
		return c.conditionalCommand(t)
	}
}

func (c *compiler) arithmeticCommand(t *token) code {
	expression := c.arithmetic(t.expression())
	command := &simpleCommand{text: t.text, line: t.line}
	return func(sh *shell) {
		if !sh.begin(command) {
			return
		}
		value, ok := sh.tracedArithmetic(expression)
		sh.status = statusOf(ok && value != 0)
		sh.completed()
	}
}

// expression returns what is inside the parentheses of an arithmetic token.
func (t *token) expression() string { return t.text[len("((") : len(t.text)-len("))")] }

// A link is one command of a chain, and the operator before it. The first has none.
type link struct {
	op   syntax.BinCmdOperator
	stmt *syntax.Stmt
}

func isPipe(op syntax.BinCmdOperator) bool { return op == syntax.Pipe || op == syntax.PipeAll }

// chain flattens a pipeline, or a list joined by && and ||. The parser nests both to the left, so
// a long one would otherwise take as much stack as it has commands.
func chain(command *syntax.BinaryCmd) (links []link) {
	for {
		links = append(links, link{command.Op, command.Y})
		left, isBinary := command.X.Cmd.(*syntax.BinaryCmd)
		goesOn := isBinary && isPipe(left.Op) == isPipe(command.Op) && !command.X.Negated
		if !goesOn {
			break
		}
		command = left
	}
	links = append(links, link{stmt: command.X})
	slices.Reverse(links)
	return links
}

// andOr compiles a list joined by && and ||. Only a failure of its last command counts for set -e.
func (c *compiler) andOr(command *syntax.BinaryCmd) code {
	links := chain(command)
	steps := make([]code, len(links))
	for i, l := range links {
		steps[i] = c.statement(l.stmt).run
	}
	last := len(steps) - 1
	return func(sh *shell) {
		for i, step := range steps {
			if sh.flow != running {
				return
			}
			needsSuccess := links[i].op == syntax.AndStmt
			if i > 0 && needsSuccess != (sh.status == 0) {
				continue
			}
			if i == last {
				step(sh)
			} else {
				sh.ignoringErrors(step)
			}
		}
	}
}
