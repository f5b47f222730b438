package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A function does not change once it is in a shell's table.
type function struct {
	name, source string
	line         int
	body         code
	skeleton     *skeleton
	stmt         *syntax.Stmt
	attrs        attributes
	cost         int
	commandCost  int // of the whole command that defined it, which it keeps alive; 0 if that is not much more
}

// A frame is a call of a function or of source.
type frame struct {
	name   string
	source string   // where its code is from
	line   int      // where it was called
	args   []string // known only under extdebug
	isMain bool     // it is the script file itself
	caller *frame
}

func (c *compiler) function(decl *syntax.FuncDecl) code {
	if decl.Name == nil {
		panic(unexpected(")", c.line))
	}
	name := c.lookup(decl.Name.Value)
	// The parser lets a list stand as a body, where bash ends the definition at the first command.
	if list, ok := decl.Body.Cmd.(*syntax.BinaryCmd); ok {
		return c.compound(&syntax.BinaryCmd{Op: list.Op, Y: list.Y, X: &syntax.Stmt{Position: decl.Position,
			Cmd: &syntax.FuncDecl{Position: decl.Position, Name: decl.Name, Body: list.X}}})
	}
	_, nested := decl.Body.Cmd.(*syntax.FuncDecl)
	if _, simple := decl.Body.Cmd.(*syntax.CallExpr); simple || nested || decl.Body.Cmd == nil || name.kind == assignmentToken {
		panic(unexpected(c.tokenAt(decl.Body.Pos()).text, c.line))
	}
	held := c.m.Held()
	template := function{name: name.text, line: name.line, body: c.statement(decl.Body).run, skeleton: c.skeleton, stmt: decl.Body}
	template.cost = c.m.Held() - held
	for _, t := range c.tokens {
		if offset := uint(t.offset); offset >= decl.Pos().Offset() && offset < decl.End().Offset() {
			template.cost += tokenCost + 8*len(t.text)
		}
		template.commandCost += tokenCost + len(t.text)
	}
	if template.commandCost < 2*template.cost {
		template.commandCost = 0
	}
	c.m.Work(len(c.tokens) / 16)
	return func(sh *shell) {
		f := template
		if sh.line, f.source = f.line, sh.origin(); sh.source == "" && sh.flags == "s" {
			f.source = "main"
		} else if sh.source == "" {
			f.source = "environment"
		}
		sh.status = sh.define(&f)
		sh.completed()
	}
}

func (sh *shell) define(f *function) int {
	if strings.ContainsAny(f.name, "$`'\"\\") || sh.options[optPosix] && !isName(f.name) {
		return sh.specialFailure(sh.errorf("`%s': not a valid identifier", f.name))
	}
	if sh.options[optPosix] && isSpecialBuiltin(f.name) {
		return sh.specialFailure(1 + sh.errorf("`%s': is a special builtin", f.name))
	}
	if old := sh.functions.m[f.name]; old != nil {
		if f.attrs = old.attrs; old.attrs&attrReadonly != 0 {
			return sh.errorf("%s: readonly function", f.name)
		}
	}
	if sh.options[optAllexport] {
		f.attrs, sh.env = f.attrs|attrExport, nil
	}
	sh.m.Fit(f.cost + f.commandCost)
	sh.undefine(f.name)
	sh.m.Reserve(sh.costOf(f))
	sh.functions.edit(sh)[f.name] = f
	return 0
}

func (sh *shell) undefine(name string) {
	if old := sh.functions.m[name]; old != nil {
		delete(sh.functions.edit(sh), name)
		sh.m.Release(sh.costOf(old))
		sh.env = nil
	}
}

// costOf returns what adding f to the table costs. The functions of one command pay for it once.
func (sh *shell) costOf(f *function) int {
	if f.commandCost == 0 {
		return f.cost
	}
	sh.m.Work(len(sh.functions.m) / 8)
	for _, other := range sh.functions.m {
		if other.skeleton == f.skeleton && other.commandCost > 0 {
			return f.cost
		}
	}
	return f.cost + f.commandCost
}

func (sh *shell) call(f *function, args []string) int {
	if limit, ok := sh.vars.m["FUNCNEST"]; ok {
		if n, _ := parseInt(limit.value); n > 0 && len(sh.frames()) >= n {
			sh.fail("%s: maximum function nesting level exceeded (%d)", f.name, n)
		}
	}
	sh.m.Enter()
	params, source, line, loops, functionScope, options, tail := sh.args, sh.source, sh.line, sh.loops, sh.functionScope, sh.savedOptions, sh.tail
	argsCost, optOffset := sh.argsCost, sh.optOffset
	sh.argsCost = 0
	locals, hidden := sh.enterScope(), sh.hideTraps(f)
	sh.frame = &frame{name: f.name, source: f.source, line: line, caller: sh.frame}
	if sh.options[optExtdebug] {
		sh.frame.args = args[1:]
	}
	sh.args, sh.source, sh.loops, sh.functionScope, sh.savedOptions, sh.tail = args[1:], f.source, 0, sh.scope, nil, nil
	defer func() {
		if sh.optOffset != optOffset && sh.vars.m["OPTIND"] != nil && sh.vars.m["OPTIND"].scope == sh.scope {
			sh.optOffset = optOffset // the caller's getopts goes on where it was
		}
		sh.leaveScope(locals)
		sh.m.Release(sh.argsCost)
		sh.argsCost = argsCost
		if sh.savedOptions != nil {
			copy(sh.options[:firstShopt], sh.savedOptions[:])
		}
		sh.args, sh.source, sh.line, sh.loops, sh.functionScope, sh.savedOptions, sh.tail = params, source, line, loops, functionScope, options, tail
		sh.frame = sh.frame.caller
		sh.restoreTraps(hidden)
	}()
	if f.body(sh); sh.flow == returning {
		sh.flow = running
	}
	if len(sh.traps.m) > 0 && sh.flow == running {
		sh.runSpecialTrap(trapReturn)
	}
	sh.m.Leave()
	return sh.status
}

// frames returns the calls that are under way, the latest first.
func (sh *shell) frames() (frames []*frame) {
	for f := sh.frame; f != nil; f = f.caller {
		frames = append(frames, f)
	}
	sh.m.Work(len(frames) / 8)
	return frames
}

func builtinCaller(sh *shell, args []string) int {
	frames := sh.frames()
	depth, ok := sh.countArgument(args, 0)
	switch {
	case !ok:
		return 2
	case len(args) == 1 && len(frames) == 1:
		return sh.print("caller", strconv.Itoa(frames[0].line), " NULL\n")
	case depth < 0 || depth+1 >= len(frames):
		return 1
	case len(args) == 1:
		return sh.print("caller", strconv.Itoa(frames[0].line), " ", frames[1].source, "\n")
	}
	return sh.print("caller", strconv.Itoa(frames[depth].line), " ", frames[depth+1].name, " ", frames[depth+1].source, "\n")
}

// compileFunction returns nil unless the command is one function's definition and no more.
func (l *lexer) compileFunction() code {
	stmts := l.parse()
	if len(stmts) != 1 || stmts[0].Background {
		return nil
	}
	decl, ok := stmts[0].Cmd.(*syntax.FuncDecl)
	if !ok {
		return nil
	} else if _, isList := decl.Body.Cmd.(*syntax.BinaryCmd); isList {
		return nil
	}
	return l.compile().run
}
