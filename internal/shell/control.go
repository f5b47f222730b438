package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The compound commands that choose and repeat: if, while, until, for, select and case.

func (c *compiler) ifClause(clause *syntax.IfClause) code {
	type branch struct{ condition, body code }
	var branches []branch
	for ; clause != nil && len(clause.Cond) > 0; clause = clause.Else { // elif is a clause within else
		branches = append(branches, branch{c.list(clause.Cond).run, c.list(clause.Then).run})
	}
	otherwise := succeed
	if clause != nil {
		otherwise = c.list(clause.Then).run
	}
	return func(sh *shell) {
		for _, b := range branches {
			sh.ignoringErrors(b.condition)
			if sh.flow != running {
				return
			}
			if sh.status == 0 {
				b.body(sh)
				return
			}
		}
		otherwise(sh)
	}
}

// loop runs body for as long as next says so. Either may break or continue. The status is the
// body's last, or 0 if it never ran.
func (sh *shell) loop(next func() bool, body code) {
	bodyStatus := 0
	sh.loops++
	for {
		sh.m.Tick()
		more := next()
		if sh.flow == running {
			if !more {
				sh.status = bodyStatus
				break
			}
			body(sh)
			bodyStatus = sh.status
		}
		if sh.flow != running && !sh.resumeLoop() {
			break
		}
	}
	sh.loops--
}

// resumeLoop takes a break or continue that is meant for the innermost loop, and reports whether that loop goes on.
func (sh *shell) resumeLoop() bool {
	if sh.flow != breaking && sh.flow != continuing {
		return false
	}
	sh.flowLevels--
	if sh.flowLevels > 0 { // it is for an outer one
		return false
	}
	goesOn := sh.flow == continuing
	sh.flow = running
	return goesOn
}

func (c *compiler) whileClause(clause *syntax.WhileClause) code {
	condition := c.list(clause.Cond).run
	body := c.list(clause.Do).run
	wantsSuccess := !clause.Until
	return func(sh *shell) {
		sh.loop(func() bool {
			sh.ignoringErrors(condition)
			return (sh.status == 0) == wantsSuccess
		}, body)
	}
}

// A wordLoop is for NAME in WORDS, or select.
type wordLoop struct {
	header   *simpleCommand
	variable string
	words    []*word
	body     code
	selects  bool
}

func (c *compiler) forClause(clause *syntax.ForClause) code {
	iteration := clause.Loop.(*syntax.WordIter) // the lexer hides ((...)) in the name
	name := c.lookup(iteration.Name.Value)
	if name.kind == arithmeticToken {
		return c.countingLoop(name, clause)
	}
	texts := []string{`"$@"`}
	if iteration.InPos.IsValid() {
		texts = c.texts(iteration.Items)
	}
	loop := &wordLoop{
		header:   &simpleCommand{text: "for " + name.text + " in " + strings.Join(texts, " "), line: name.line},
		variable: name.text,
		words:    c.words(texts),
		body:     c.list(clause.Do).run,
		selects:  clause.Select,
	}
	return loop.run
}

func (l *wordLoop) run(sh *shell) {
	sh.line = l.header.line
	if !isName(l.variable) {
		sh.status = sh.errorf("`%s': not a valid identifier", l.variable)
		return
	}
	defer sh.releaseTo(sh.transient)
	defer sh.closeSubstitutions(len(sh.substitutions))
	values := sh.expandWords(nil, l.words)
	failed := false
	next := func() bool {
		if len(values) == 0 || !sh.begin(l.header) {
			return false
		}
		sh.trace(l.header.text)
		var value string
		if l.selects {
			value, failed = sh.choose(values)
		} else {
			value, values = values[0], values[1:]
		}
		failed = failed || !sh.setLoopVariable(l.variable, value)
		return !failed
	}
	sh.loop(next, l.body)
	if failed {
		sh.status = 1
	}
}

// setLoopVariable points a nameref at each value in turn, where an assignment would go through it.
func (sh *shell) setLoopVariable(name, value string) bool {
	v := sh.vars.m[name]
	if v != nil && v.attrs&attrNameref != 0 {
		sh.store(name, sh.writable(name), value)
		return true
	}
	return sh.set(name, value)
}

// The clauses of for ((start; test; step)).
const (
	startClause = iota
	testClause
	stepClause
	clauseCount
)

// loopClauses splits the ((...)) of a counting loop. An empty clause is 1.
func (sc scanner) loopClauses(t *token) (clauses [clauseCount]string) {
	rest := t.expression()
	for i := range stepClause {
		end := sc.indexOutside(rest, ";")
		if end == len(rest) {
			panic(&syntaxError{message: "syntax error: arithmetic expression required", line: t.line})
		}
		clauses[i], rest = rest[:end], rest[end+1:]
	}
	clauses[stepClause] = rest
	for i, clause := range clauses {
		clauses[i] = strings.TrimLeft(clause, " \t\n")
		if clauses[i] == "" {
			clauses[i] = "1"
		}
	}
	return clauses
}

func (c *compiler) countingLoop(t *token, clause *syntax.ForClause) code {
	var expressions [clauseCount]*arithmetic
	var headers [clauseCount]*simpleCommand
	for i, text := range c.loopClauses(t) {
		expressions[i] = c.arithmetic(text)
		headers[i] = &simpleCommand{text: "((" + text + "))", line: t.line}
	}
	body := c.list(clause.Do).run
	return func(sh *shell) {
		ok := true // after an error every clause counts as 0, which ends the loop
		evaluate := func(clause int) (value int64) {
			if ok && sh.begin(headers[clause]) {
				value, ok = sh.tracedArithmetic(expressions[clause])
			}
			return value
		}
		beforeTest := startClause
		next := func() bool {
			evaluate(beforeTest)
			beforeTest = stepClause
			return evaluate(testClause) != 0
		}
		sh.loop(next, body)
		if !ok {
			sh.status = 1
		}
	}
}

// A caseArm is PATTERN | PATTERN) BODY, and the operator that ends it.
type caseArm struct {
	patterns []*pattern
	body     code
	end      syntax.CaseOperator // ;; leaves, ;& runs the next body, and ;;& goes on matching
}

func (c *compiler) caseClause(clause *syntax.CaseClause) code {
	t := c.token(clause.Word)
	subject := c.word(t.text, plain)
	header := &simpleCommand{text: "case " + t.text + " in", line: t.line}
	arms := make([]caseArm, len(clause.Items))
	for i, item := range clause.Items {
		for _, text := range c.texts(item.Patterns) {
			arms[i].patterns = append(arms[i].patterns, c.pattern(text))
		}
		arms[i].body = c.list(item.Stmts).run
		arms[i].end = item.Op
	}
	return func(sh *shell) {
		if !sh.begin(header) {
			return
		}
		sh.trace(header.text)
		defer sh.releaseTo(sh.transient)
		sh.runArms(arms, sh.expandString(subject))
	}
}

func (sh *shell) runArms(arms []caseArm, subject string) {
	ranAny := false
	fallsThrough := false
	for _, arm := range arms {
		if !fallsThrough && !sh.matchesAny(arm.patterns, subject) {
			continue
		}
		arm.body(sh)
		if arm.end == syntax.Break || sh.flow != running {
			return
		}
		ranAny = true
		fallsThrough = arm.end == syntax.Fallthrough
	}
	if !ranAny {
		sh.status = 0
	}
}

// matchesAny expands no pattern after the first that matches.
func (sh *shell) matchesAny(patterns []*pattern, subject string) bool {
	for _, p := range patterns {
		if sh.glob(p, sh.matchFlags()).Match(sh.m, subject) {
			return true
		}
	}
	return false
}
