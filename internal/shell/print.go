package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A printer lays out commands as bash's declare -f does.
type printer struct {
	scanner
	*skeleton
	out            []byte
	indent         int
	oneLine        bool // as jobs shows a command
	inSubstitution bool
	heredocs       []*redirectToken
	afterHeredoc   bool
	bodyEnd        int // where the last here-document ended
}

// definition returns the function's text after its name.
func (f *function) definition(sc scanner) string {
	sc.m.Fit(f.cost)
	p := printer{scanner: sc, skeleton: f.skeleton, bodyEnd: -1}
	p.functionBody(f.stmt)
	p.flushHeredocs()
	return string(p.out)
}

// describe returns a command's text on one line.
func describe(sc scanner, s *skeleton, stmt *syntax.Stmt) string {
	p := printer{scanner: sc, skeleton: s, oneLine: true, bodyEnd: -1}
	p.command(stmt)
	return string(p.out)
}

func (p *printer) write(texts ...string) {
	for _, text := range texts {
		p.m.Fit(2 * (len(p.out) + len(text)) / 64)
		p.out = append(p.out, text...)
	}
}

func (p *printer) flushHeredocs() {
	for i, r := range p.heredocs {
		delimiter, _ := r.delimiter()
		if i == 0 {
			p.write("\n")
		}
		p.write(r.body, delimiter, "\n")
		p.bodyEnd = len(p.out)
	}
	p.heredocs = nil
}

func (p *printer) newline(texts ...string) {
	if p.oneLine {
		p.write(" ")
	} else {
		p.flushHeredocs()
		p.write("\n", strings.Repeat(" ", 4*p.indent))
	}
	p.write(texts...)
}

func (p *printer) semicolon() {
	if len(p.heredocs) == 0 && p.out[len(p.out)-1] != '&' && p.bodyEnd != len(p.out) {
		p.write(";")
	}
}

func (p *printer) list(stmts []*syntax.Stmt) {
	for i, stmt := range stmts {
		if i > 0 && p.inSubstitution && !stmts[i-1].Semicolon.IsValid() {
			p.write("\n")
		} else if i > 0 {
			if !p.afterHeredoc { // bash leaves out one more semicolon after a here-document that starts a list
				p.semicolon()
			}
			if p.afterHeredoc = i == 1 && len(p.heredocs) > 0; stmts[i-1].Background || p.inSubstitution {
				p.write(" ")
			} else {
				p.newline()
			}
		}
		if p.command(stmt); stmt.Background {
			p.write(" &")
		}
	}
}

func (p *printer) indented(stmts []*syntax.Stmt, terminated bool) {
	p.indent++
	p.newline()
	if p.list(stmts); terminated || p.oneLine {
		p.semicolon()
	}
	p.indent--
}

func (p *printer) functionBody(stmt *syntax.Stmt) {
	p.write("() ")
	p.newline()
	if b, ok := stmt.Cmd.(*syntax.Block); ok && p.compoundToken(b) == nil {
		p.command(stmt)
		return
	}
	p.write("{ ")
	p.indented([]*syntax.Stmt{stmt}, false)
	p.newline("}")
}

func (p *printer) command(stmt *syntax.Stmt) {
	p.m.Call()
	defer p.m.Return()
	if stmt.Negated {
		p.write("! ")
	}
	p.compound(stmt.Cmd)
	for i, r := range stmt.Redirs {
		t := p.token(r.Word).redirect
		if i > 0 || stmt.Cmd != nil {
			p.write(" ")
		}
		if text := t.String(); !t.isHeredoc() {
			p.word(text, false)
		} else if p.write(text); !p.oneLine {
			p.heredocs = append(p.heredocs, t)
		}
	}
}

func (p *printer) compound(command syntax.Command) {
	switch command := command.(type) {
	case *syntax.CallExpr:
		p.words(p.texts(command.Args), " ")
	case *syntax.BinaryCmd:
		for i, l := range chain(command) {
			if i > 0 {
				p.connect(l.op)
			}
			p.command(l.stmt)
		}
	case *syntax.Block:
		if t := p.compoundToken(command); t == nil {
			p.write("{ ")
			p.indented(command.Stmts, false)
			p.newline("}")
		} else if t.kind == conditionalToken {
			p.write("[[ ")
			p.words(explicitTests(t.operands), " ")
			p.write(" ]]")
		} else {
			p.write(t.text)
		}
	case *syntax.Subshell:
		p.write("( ")
		p.list(command.Stmts)
		p.flushHeredocs()
		p.write(" )")
	case *syntax.IfClause:
		p.ifClause(command)
	case *syntax.WhileClause:
		p.write(p.tokenAt(command.WhilePos).text, " ")
		p.condition(command.Cond, "do")
		p.indented(command.Do, true)
		p.newline("done")
	case *syntax.ForClause:
		p.forClause(command)
	case *syntax.CaseClause:
		p.caseClause(command)
	case *syntax.FuncDecl:
		p.write("function ", p.lookup(command.Name.Value).text, " ")
		p.functionBody(command.Body)
	case *syntax.TimeClause:
		if p.write("time "); command.PosixFormat {
			p.write("-p ")
		}
		if command.Stmt != nil {
			p.command(command.Stmt)
		}
	case *syntax.CoprocClause:
		if p.write("coproc "); command.Name != nil {
			p.write(p.token(command.Name).text, " ")
		}
		p.command(command.Stmt)
	}
}

func (p *printer) connect(op syntax.BinCmdOperator) {
	if op == syntax.PipeAll {
		p.write(" 2>&1")
		op = syntax.Pipe
	}
	if p.write(" ", op.String()); len(p.heredocs) > 0 && op == syntax.Pipe {
		p.flushHeredocs()
		p.write(" ")
	}
	p.write(" ")
}

// explicitTests puts -n before each word of [[ ... ]] that stands alone.
func explicitTests(words []string) (explicit []string) {
	joins := func(i int) bool {
		return i < 0 || i == len(words) || slices.Contains([]string{"&&", "||", "(", ")", "!"}, words[i])
	}
	for i, word := range words {
		if !joins(i) && joins(i-1) && joins(i+1) {
			explicit = append(explicit, "-n")
		}
		explicit = append(explicit, word)
	}
	return explicit
}

func (p *printer) condition(stmts []*syntax.Stmt, keyword string) {
	p.list(stmts)
	if p.semicolon(); len(p.heredocs) > 0 {
		p.newline(keyword)
	} else {
		p.write(" ", keyword)
	}
}

func (p *printer) ifClause(clause *syntax.IfClause) {
	p.m.Call()
	defer p.m.Return()
	p.write("if ")
	p.condition(clause.Cond, "then")
	p.indented(clause.Then, true)
	if other := clause.Else; other != nil {
		if p.newline("else"); len(other.Cond) == 0 {
			p.indented(other.Then, true)
		} else {
			p.indented([]*syntax.Stmt{{Cmd: other}}, true)
		}
	}
	p.newline("fi")
}

func (p *printer) forClause(clause *syntax.ForClause) {
	loop := clause.Loop.(*syntax.WordIter)
	p.write(p.tokenAt(clause.ForPos).text, " ")
	if name := p.lookup(loop.Name.Value); name.kind == arithmeticToken {
		clauses := p.loopClauses(name)
		p.write("((", strings.Join(clauses[:], "; "), "))")
	} else if loop.InPos.IsValid() {
		p.write(name.text, " in ")
		p.words(p.texts(loop.Items), " ")
		p.write(";")
	} else {
		p.write(name.text, ` in "$@";`)
	}
	p.newline("do")
	p.indented(clause.Do, true)
	p.newline("done")
}

func (p *printer) caseClause(clause *syntax.CaseClause) {
	p.write("case ")
	p.word(p.token(clause.Word).text, false)
	p.write(" in ")
	p.indent++
	for _, item := range clause.Items {
		p.newline()
		p.words(p.texts(item.Patterns), " | ")
		if p.write(")"); len(item.Stmts) > 0 {
			p.indented(item.Stmts, false)
		} else {
			p.write("\n")
		}
		p.newline(item.Op.String())
	}
	p.indent--
	p.newline("esac")
}

func (r *redirectToken) String() string {
	switch descriptor := r.descriptor; {
	case r.isHeredoc():
		if delimiter, quoted := r.delimiter(); quoted {
			return descriptor + r.op + "'" + strings.ReplaceAll(delimiter, "'", `'\''`) + "'"
		}
		return descriptor + r.op + r.target
	case r.op == ">&" || r.op == "<&":
		if descriptor == "" && (isNumber(strings.TrimSuffix(r.target, "-")) || r.target == "-") {
			descriptor = strconv.Itoa(statusOf(r.op == "<&"))
		}
		return descriptor + r.op + r.target
	}
	return r.descriptor + r.op + " " + r.target
}
