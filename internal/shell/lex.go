package shell

import (
	"bytes"
	"strings"
)

// A position is what the grammar expects next. bash's words mean different things in each.
type position int

const (
	atCommand position = iota
	atPrefix           // after an assignment or a redirection, before the command's name
	atArgument
	atDeclaration // an argument of declare or its kin, which may be NAME=(...)
	afterCompound
	atLoopName
	afterLoopName
	atCaseWord
	afterCaseWord
	atPattern
	withinPattern
	atFunctionName
	afterCoproc
)

// A lexer splits a script into complete commands, and each into tokens.
type lexer struct {
	scanner
	src            string
	pos, line      int
	more           func() string // the next line of a script that is read as it runs, or ""
	extglob        bool
	inSubstitution bool // stop after the parenthesis that closes it
	aliases        map[string]string

	skeleton
	position   position
	nest       []byte // the first letters of the open constructs
	continues  bool   // a newline here does not end the command
	heredocs   []*redirectToken
	expanding  []activeAlias
	afterBlank []int // the next word after this much input is left may be an alias too
	warnings   []string
	charged    int
}

const metacharacters = " \t\n|&;()<>"

// command reads the tokens of one complete command, and reports whether there was one.
func (l *lexer) command() (found bool) {
	l.skeleton, l.position, l.nest, l.continues, l.heredocs = skeleton{}, atCommand, l.nest[:0], false, nil
	if fault := catchSyntax(func() { found = l.readTokens() }); fault != nil {
		panic(l.earliest(fault))
	}
	return found
}

func (l *lexer) readTokens() bool {
	for {
		start := l.pos
		l.skipBlanks()
		l.m.Scan(l.pos - start)
		switch {
		case l.pos == len(l.src) && l.fill():
		case l.pos == len(l.src):
			if l.inSubstitution {
				panic(unterminated(')'))
			}
			l.endNegation()
			l.readHeredocs(l.line)
			return len(l.tokens) > 0
		case l.src[l.pos] == '\n':
			if l.newline() {
				return true
			}
		case l.src[l.pos] == ')' && l.inSubstitution && len(l.nest) == 0:
			l.pos++
			return true
		default:
			l.continues = false
			l.wholeToken()
		}
	}
}

// fill appends a line of a script that is read as it runs.
func (l *lexer) fill() (filled bool) {
	for l.more != nil && (!filled || strings.HasSuffix(l.src, "\\\n")) {
		line := l.more()
		if line == "" {
			l.more = nil
			break
		}
		l.m.Fit(len(l.src) - l.pos + len(line))
		l.src, l.pos, filled = l.src[l.pos:]+line, 0, true
	}
	return filled
}

// wholeToken reads a token, with as many more lines as it takes.
func (l *lexer) wholeToken() {
	for l.more != nil {
		pos, line := l.pos, l.line
		err := catchSyntax(l.token)
		if err == nil {
			return
		}
		if l.pos, l.line = pos, line; !err.incomplete || !l.fill() {
			panic(err)
		}
	}
	l.token()
}

func (l *lexer) skipBlanks() {
	for l.pos < len(l.src) {
		switch rest := l.src[l.pos:]; {
		case rest[0] == ' ' || rest[0] == '\t':
			l.pos++
		case strings.HasPrefix(rest, "\\\n"):
			l.take(l.pos + 2)
		case rest[0] == '#':
			comment, _, _ := strings.Cut(rest, "\n")
			l.pos += len(comment)
		default:
			return
		}
	}
}

// take consumes the input up to end.
func (l *lexer) take(end int) string {
	text := l.src[l.pos:end]
	if len(l.expanding) == 0 || len(l.src)-l.pos <= l.expanding[0].left {
		l.line += strings.Count(text, "\n")
	}
	l.pos = end
	return text
}

func (l *lexer) newline() (complete bool) {
	if l.endNegation(); len(l.tokens) > 0 {
		l.emit("\n", token{text: "newline"})
	}
	l.take(l.pos + 1)
	l.readHeredocs(l.line - 1)
	if l.position != afterLoopName && l.position != afterCaseWord && l.position != atPattern {
		l.position = atCommand
	}
	return len(l.tokens) > 0 && len(l.nest) == 0 && !l.continues && !l.inSubstitution
}

var controlOperators = [...]string{"&&", "||", "|&", ";;&", ";;", ";&", "|", "&", ";", "(", ")"}

// findOperator returns the first of the operators that s starts with, and its length with any line continuations in it.
func findOperator(s string, operators []string) (op string, length int) {
	for _, op := range operators {
		rest, found := s, true
		for i := 0; i < len(op) && found; i++ {
			for i > 0 && strings.HasPrefix(rest, "\\\n") {
				rest = rest[2:]
			}
			rest, found = strings.CutPrefix(rest, op[i:i+1])
		}
		if found {
			return op, len(s) - len(rest)
		}
	}
	return "", 0
}

func (l *lexer) token() {
	if l.redirection() {
		return
	}
	if rest := l.src[l.pos:]; strings.IndexByte("|&;()", rest[0]) >= 0 {
		l.operator(findOperator(rest, controlOperators[:]))
		return
	}
	assigns := l.position == atCommand || l.position == atPrefix
	end := l.wordEnd(l.pos, assigns, assigns || l.position == atDeclaration)
	text := l.src[l.pos:end]
	if strings.Contains(text, "\\\n") && !strings.ContainsAny(text, "'#") && !strings.Contains(text, "<<") && !strings.Contains(text, `\\`) {
		text = strings.ReplaceAll(text, "\\\n", "")
	}
	if l.expandAlias(text, end) {
		return
	}
	if text == "[[" && l.position == atCommand {
		l.conditional(end)
		return
	}
	line := l.line
	l.take(end)
	if !l.keyword(text) {
		l.word(token{text: text, line: line})
	}
}

func (l *lexer) operator(op string, length int) {
	inPattern := l.position == atPattern || l.position == withinPattern
	if op == "(" && !inPattern && l.parenthesis() {
		return
	}
	if l.take(l.pos + length); op == ";" {
		l.endNegation()
	} else if n := len(l.tokens); op == "(" && n > 1 && bytes.HasPrefix(l.text[l.tokens[n-2].offset:], []byte("function w")) {
		l.emit("()", token{text: "("}) // the parser wants these before a subshell as the body
	}
	l.emit(op, token{text: op})
	switch {
	case op == ")" && !inPattern:
		l.close()
	case op == ")":
		l.position = atCommand
	case inPattern:
		l.position = withinPattern
	case op == "(":
		l.open('(')
	case op[0] == ';' && op != ";":
		l.position = atPattern
	default:
		l.position, l.continues = atCommand, op != ";" && op != "&"
	}
}

// parenthesis reads the () of a function or a whole ((...)), if that is what comes.
func (l *lexer) parenthesis() bool {
	if rest := strings.TrimLeft(l.src[l.pos+1:], " \t"); strings.HasPrefix(rest, ")") {
		l.pos = len(l.src) - len(rest) + 1
		l.emit("()", token{text: "("})
		l.position, l.continues = atCommand, true
		return true
	}
	end := l.skipArithmetic(l.src, l.pos)
	if end < 0 || l.position != atCommand && l.position != atLoopName {
		return false
	}
	t := token{kind: arithmeticToken, line: l.line}
	t.text = l.take(end)
	if l.position == atLoopName {
		l.word(t)
	} else {
		l.emitCompound(t)
		l.position = afterCompound
	}
	return true
}

func isDeclarer(name string) bool {
	return name == "declare" || name == "local" || name == "export" || name == "readonly" || name == "typeset"
}

func (l *lexer) word(t token) {
	switch l.position {
	case atCommand, atPrefix:
		switch l.position = atArgument; {
		case l.assignmentLength(t.text) > 0:
			t.kind, l.position = assignmentToken, atPrefix
		case isDeclarer(t.text), t.text == "eval", t.text == "let", t.text == "alias":
			l.position = atDeclaration
		}
	case afterCoproc:
		l.position = atArgument
		if rest := strings.TrimLeft(l.src[l.pos:], " \t"); strings.HasPrefix(rest, "{ ") || strings.HasPrefix(rest, "{\n") ||
			strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "while ") {
			l.position = atCommand
		}
	case atLoopName, atCaseWord, atPattern:
		l.position++
	case atFunctionName:
		l.position, l.continues = atCommand, true
	case afterCompound:
		panic(unexpected(t.text, l.line))
	}
	l.emitWord("", t)
}
