package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// code is a compiled command. It leaves its result in the shell's status.
type code func(*shell)

// A block is a compiled list of commands.
type block struct {
	run  code
	only *simpleCommand // set if the list is just that
	bare *block         // set if it is just a subshell: what a process that is new already runs instead
}

// A compiler turns one complete command into closures.
type compiler struct {
	scanner
	*skeleton
	line    int
	extglob bool
	aliases map[string]string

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

func (l *lexer) compile() block {
	s := l.skeleton
	c := &compiler{scanner: l.scanner, skeleton: &s, extglob: l.extglob, aliases: l.aliases, charged: &l.charged}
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
	if c.charged != nil {
		*c.charged, l.charged = *c.charged+l.charged, 0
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

func sequence(blocks []block) block {
	switch len(blocks) {
	case 0:
		return block{run: func(sh *shell) { sh.status = 0 }}
	case 1:
		return blocks[0]
	}
	return block{run: func(sh *shell) {
		for _, b := range blocks {
			if b.run(sh); sh.flow != running {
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

// negate compiles !. Only if set -e is on does it excuse the failures within the command too.
func (c *compiler) negate(stmt *syntax.Stmt, body block) code {
	group, isGroup := stmt.Cmd.(*syntax.Block)
	transparent := body.only != nil || isGroup && c.compoundToken(group) == nil
	if body.only != nil {
		body.only.negated = true
	}
	return func(sh *shell) {
		if transparent && !sh.options[optErrexit] {
			body.run(sh)
		} else {
			sh.ignoringErrors(body.run)
		}
		if sh.flow != returning && sh.flow != exiting {
			sh.status = statusOf(sh.status != 0)
		}
	}
}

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
	sh.lastStatus, sh.pipeStatus = sh.status, nil
	sh.checkStatus()
}

func (sh *shell) checkStatus() {
	if sh.status != 0 && sh.noErrexit == 0 && sh.flow == running {
		if sh.runSpecialTrap(trapErr); sh.options[optErrexit] {
			sh.flow = exiting
		}
	}
	if sh.p.PendingSignal() != 0 {
		sh.runSignalTraps()
	}
}

func (c *compiler) redirected(stmt *syntax.Stmt) block {
	c.line = c.tokenAt(stmt.Pos()).line
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok || stmt.Cmd == nil {
		simple := c.simple(call, stmt.Redirs)
		return block{run: simple.run, only: simple}
	} else if subshell, ok := stmt.Cmd.(*syntax.Subshell); ok {
		return c.subshell(subshell, stmt)
	}
	line, body := c.line, c.compound(stmt.Cmd)
	if len(stmt.Redirs) == 0 {
		return block{run: body}
	}
	redirects := c.redirects(stmt.Redirs)
	return block{run: func(sh *shell) {
		if sh.line = line; feedsInput(redirects) {
			sh.redirectedInput++
			defer func() { sh.redirectedInput-- }()
		}
		defer sh.closeSubstitutions(len(sh.substitutions))
		var undo redirectUndo
		defer undo.restore(sh)
		if sh.redirect(redirects, &undo) {
			body(sh)
		} else {
			sh.status = 1
			sh.completed()
		}
	}}
}

// subshell compiles (...). Its redirections are made inside it, and last through its EXIT trap.
func (c *compiler) subshell(command *syntax.Subshell, stmt *syntax.Stmt) block {
	line, redirects, skeleton := c.line, c.redirects(stmt.Redirs), c.skeleton
	whole := &simpleCommand{describe: func(sh *shell) string { return describe(scanner{sh.m}, skeleton, stmt) }}
	body, lastLine := c.list(command.Stmts), c.tokenAt(command.Rparen).line
	inside := block{only: body.only, run: func(sh *shell) {
		var undo redirectUndo
		sh.line = line
		ok := sh.redirect(redirects, &undo)
		if undo.keep(); !ok {
			sh.status = 1
			return
		}
		if feedsInput(redirects) {
			sh.redirectedInput++
		}
		body.run(sh)
	}}
	return block{bare: &inside, run: func(sh *shell) {
		if sh.inTrap == 0 {
			sh.command = whole
		}
		child := sh.p.Child()
		sh.status, sh.line = child.Run(sh.subshell(child).asCommand(inside)), lastLine
		sh.completed()
	}}
}

func feedsInput(redirects []*redirect) bool {
	return slices.ContainsFunc(redirects, func(r *redirect) bool { return r.fd == 0 })
}

func (c *compiler) compound(command syntax.Command) code {
	switch command := command.(type) {
	case *syntax.BinaryCmd:
		if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
			return c.pipeline(command)
		}
		return c.andOr(command)
	case *syntax.Block:
		if t := c.compoundToken(command); t == nil {
			return c.list(command.Stmts).run
		} else if t.kind == arithmeticToken {
			return c.arithmeticCommand(t)
		} else {
			return c.conditionalCommand(t)
		}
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

// A link is one command of a chain, and the operator before it.
type link struct {
	op   syntax.BinCmdOperator
	stmt *syntax.Stmt
}

// chain flattens a pipeline, or a list joined by && and ||.
func chain(command *syntax.BinaryCmd) (links []link) {
	isPipe := func(op syntax.BinCmdOperator) bool { return op == syntax.Pipe || op == syntax.PipeAll }
	for {
		links = append(links, link{command.Op, command.Y})
		left, ok := command.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left.Op) != isPipe(command.Op) || command.X.Negated {
			links = append(links, link{stmt: command.X})
			slices.Reverse(links)
			return links
		}
		command = left
	}
}

func (c *compiler) andOr(command *syntax.BinaryCmd) code {
	links := chain(command)
	steps := make([]code, len(links))
	for i, l := range links {
		steps[i] = c.statement(l.stmt).run
	}
	return func(sh *shell) {
		for i, step := range steps {
			switch {
			case sh.flow != running:
				return
			case i > 0 && (links[i].op == syntax.AndStmt) != (sh.status == 0):
			case i < len(steps)-1:
				sh.ignoringErrors(step)
			default:
				step(sh)
			}
		}
	}
}

func (c *compiler) arithmeticCommand(t *token) code {
	expression := c.arithmetic(t.text[2 : len(t.text)-2])
	command := &simpleCommand{text: t.text, line: t.line}
	return func(sh *shell) {
		if sh.begin(command) {
			value, ok := sh.tracedArithmetic(expression)
			sh.status = statusOf(ok && value != 0)
			sh.completed()
		}
	}
}
