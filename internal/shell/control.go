package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (c *compiler) ifClause(clause *syntax.IfClause) code {
	var conditions, branches []code
	otherwise := c.list(nil).run
	for ; clause != nil; clause = clause.Else {
		if len(clause.Cond) == 0 {
			otherwise = c.list(clause.Then).run
			break
		}
		conditions, branches = append(conditions, c.list(clause.Cond).run), append(branches, c.list(clause.Then).run)
	}
	return func(sh *shell) {
		for i, condition := range conditions {
			if sh.ignoringErrors(condition); sh.flow != running {
				return
			}
			if sh.status == 0 {
				branches[i](sh)
				return
			}
		}
		otherwise(sh)
	}
}

// loop runs body for as long as next says so, minding break and continue.
func (sh *shell) loop(next func() bool, body code) {
	status := 0
	for sh.loops++; ; {
		sh.m.Tick()
		more := next()
		if sh.flow == running && !more {
			sh.status = status
			break
		}
		if sh.flow == running {
			body(sh)
			status = sh.status
		}
		if sh.flow == running {
			continue
		}
		if sh.flow != breaking && sh.flow != continuing {
			break
		}
		if sh.flowLevels--; sh.flowLevels > 0 {
			break
		}
		stop := sh.flow == breaking
		if sh.flow = running; stop {
			break
		}
	}
	sh.loops--
}

func (c *compiler) whileClause(clause *syntax.WhileClause) code {
	condition, body, until := c.list(clause.Cond).run, c.list(clause.Do).run, clause.Until
	return func(sh *shell) {
		sh.loop(func() bool {
			sh.ignoringErrors(condition)
			return (sh.status == 0) != until
		}, body)
	}
}

func (c *compiler) forClause(clause *syntax.ForClause) code {
	loop := clause.Loop.(*syntax.WordIter) // the lexer hides ((...)) in the name
	name := c.lookup(loop.Name.Value)
	if name.kind == arithmeticToken {
		return c.countingLoop(name, clause)
	}
	texts := []string{`"$@"`}
	if loop.InPos.IsValid() {
		texts = c.texts(loop.Items)
	}
	words := c.words(texts)
	header := &simpleCommand{text: "for " + name.text + " in " + strings.Join(texts, " "), line: name.line}
	body, selects := c.list(clause.Do).run, clause.Select
	return func(sh *shell) {
		if sh.line = header.line; !isName(name.text) {
			sh.status = sh.errorf("`%s': not a valid identifier", name.text)
			return
		}
		defer sh.releaseTo(sh.transient)
		defer sh.closeSubstitutions(len(sh.substitutions))
		values, failed := sh.expandWords(nil, words), false
		sh.loop(func() bool {
			if len(values) == 0 || !sh.begin(header) {
				return false
			}
			sh.trace(header.text)
			value := values[0]
			if selects {
				value, failed = sh.choose(values)
			} else {
				values = values[1:]
			}
			failed = failed || !sh.setLoopVariable(name.text, value)
			return !failed
		}, body)
		if failed {
			sh.status = 1
		}
	}
}

func (sh *shell) setLoopVariable(name, value string) bool {
	if v := sh.vars.m[name]; v != nil && v.attrs&attrNameref != 0 {
		sh.store(name, sh.writable(name), value)
		return true
	}
	return sh.set(name, value)
}

// loopClauses splits the ((...)) of a counting loop.
func (sc scanner) loopClauses(t *token) (clauses [3]string) {
	rest := t.text[2 : len(t.text)-2]
	for i := range 2 {
		end := sc.indexOutside(rest, ";")
		if end == len(rest) {
			panic(&syntaxError{message: "syntax error: arithmetic expression required", line: t.line})
		}
		clauses[i], rest = rest[:end], rest[end+1:]
	}
	clauses[2] = rest
	for i, clause := range clauses {
		if clauses[i] = strings.TrimLeft(clause, " \t\n"); clauses[i] == "" {
			clauses[i] = "1"
		}
	}
	return clauses
}

func (c *compiler) countingLoop(t *token, clause *syntax.ForClause) code {
	var expressions [3]*arithmetic
	var headers [3]*simpleCommand
	for i, text := range c.loopClauses(t) {
		expressions[i], headers[i] = c.arithmetic(text), &simpleCommand{text: "((" + text + "))", line: t.line}
	}
	body := c.list(clause.Do).run
	return func(sh *shell) {
		step, ok := 0, true
		evaluate := func(i int) (value int64) {
			if ok && sh.begin(headers[i]) {
				value, ok = sh.tracedArithmetic(expressions[i])
			}
			return value
		}
		sh.loop(func() bool {
			evaluate(step)
			step = 2
			return evaluate(1) != 0
		}, body)
		if !ok {
			sh.status = 1
		}
	}
}

func (c *compiler) caseClause(clause *syntax.CaseClause) code {
	type arm struct {
		patterns []*pattern
		body     code
		op       syntax.CaseOperator
	}
	t := c.token(clause.Word)
	subject, header := c.word(t.text, plain), &simpleCommand{text: "case " + t.text + " in", line: t.line}
	arms := make([]arm, len(clause.Items))
	for i, item := range clause.Items {
		for _, text := range c.texts(item.Patterns) {
			arms[i].patterns = append(arms[i].patterns, c.pattern(text))
		}
		arms[i].body, arms[i].op = c.list(item.Stmts).run, item.Op
	}
	return func(sh *shell) {
		if !sh.begin(header) {
			return
		}
		sh.trace(header.text)
		defer sh.releaseTo(sh.transient)
		value, ran, fallen := sh.expandString(subject), false, false
		for _, a := range arms {
			matched := fallen
			for i := 0; i < len(a.patterns) && !matched; i++ {
				matched = sh.glob(a.patterns[i], sh.matchFlags()).Match(sh.m, value)
			}
			if !matched {
				continue
			}
			if a.body(sh); a.op == syntax.Break || sh.flow != running {
				return
			}
			ran, fallen = true, a.op == syntax.Fallthrough
		}
		if !ran {
			sh.status = 0
		}
	}
}

func (s *skeleton) texts(words []*syntax.Word) []string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = s.token(w).text
	}
	return texts
}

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
			sh.flow, sh.flowLevels = breaking, sh.loops
			return sh.errorf("%s: %s: loop count out of range", args[0], args[1])
		}
		sh.flow, sh.flowLevels = kind, min(levels, sh.loops)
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
	if n, ok = parseInt(operands[0]); !ok {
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
	if sh.flow = exiting; !ok {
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
	if sh.flow = returning; !ok {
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
