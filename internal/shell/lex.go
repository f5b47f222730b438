package shell

import (
	"slices"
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

type activeAlias struct {
	name string
	left int // the length of the input that follows its text
}

const metacharacters = " \t\n|&;()<>"

// command reads the tokens of one complete command, and reports whether there was one.
func (l *lexer) command() bool {
	l.skeleton, l.position, l.nest, l.continues, l.heredocs = skeleton{}, atCommand, l.nest[:0], false, nil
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
			l.readHeredocs()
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
	l.readHeredocs()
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

func (l *lexer) open(construct byte) {
	l.nest, l.position = append(l.nest, construct), atCommand
	mark := l.m.Mark() // the parser recurses as deep as this, so refuse it first
	if len(l.nest)%16 == 0 {
		for range l.nest {
			l.m.Enter()
		}
	}
	l.m.Unwind(mark)
}

func (l *lexer) close() {
	l.nest, l.position = l.nest[:max(len(l.nest)-1, 0)], afterCompound
}

var keywords = [...]string{"if", "then", "else", "elif", "fi", "case", "esac", "for", "select", "while", "until", "do", "done",
	"in", "function", "time", "{", "}", "!", "[[", "]]", "coproc"}

// keyword handles text if it is a reserved word here.
func (l *lexer) keyword(text string) bool {
	switch {
	case text == "in" && l.position == afterLoopName:
		l.position = atArgument
	case text == "in" && l.position == afterCaseWord:
		l.position = atPattern
	case text == "esac" && l.position == atPattern:
		l.close()
	case (text == "do" || text == "{") && l.position == afterLoopName:
		if l.tokens[len(l.tokens)-1].text != "newline" || l.previous() != "" {
			l.emit(";", token{text: text})
		}
		l.reserved(text)
	case l.position != atCommand && l.position != afterCompound && l.position != afterCoproc:
		return false
	case text == "-p" && l.previous() == "time":
	case text == "--" && (l.previous() == "time" || l.previous() == "-p"):
		return true
	case text == "!" && (l.previous() == "time" || l.previous() == "-p"):
		l.negateTime()
		return true
	case !slices.Contains(keywords[:], text), text == "time" && l.previous() == "|":
		return false
	case text == "in", text == "]]":
		panic(unexpected(text, l.line))
	case text == "!" && l.previous() == "!":
		l.retract()
		return true
	default:
		l.reserved(text)
	}
	l.emit(text, token{text: text})
	return true
}

// negateTime turns "time !" into "! time", the only order that the parser takes.
func (l *lexer) negateTime() {
	words := []string{"!", "time"}
	if l.previous() == "-p" {
		l.retract()
		words = append(words, "-p")
	}
	if l.retract(); l.previous() == "!" {
		l.retract()
		words = words[1:]
	}
	for _, text := range words {
		l.emit(text, token{text: text})
	}
}

// endNegation gives a ! that nothing follows the empty command that bash sees there.
func (l *lexer) endNegation() {
	if l.previous() == "!" {
		l.emitWord("", token{text: ":"})
	}
}

func (l *lexer) reserved(text string) {
	awaitsBody := len(l.nest) > 0 && l.nest[len(l.nest)-1] == 'f'
	switch l.position = atCommand; text {
	case "do", "{":
		if awaitsBody {
			l.nest[len(l.nest)-1] = 'd'
		} else if text == "{" {
			l.open('{')
		}
	case "if", "while", "until":
		l.open(text[0])
	case "for", "select":
		l.open('f')
		l.position = atLoopName
	case "case":
		l.open('c')
		l.position = atCaseWord
	case "fi", "done", "esac", "}":
		l.close()
	case "function":
		l.position = atFunctionName
	case "coproc":
		l.position = afterCoproc
	}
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

// wordEnd returns where the word that starts at i ends.
func (l *lexer) wordEnd(i int, subscript, compound bool) int {
	s, start := l.src, i
	if n := i + nameLength(s[i:]); subscript && n > i && byteAt(s, n) == '[' {
		i = l.skipPair(s, n, '[', ']')
	}
	for i < len(s) {
		switch c := s[i]; {
		case (c == '<' || c == '>') && byteAt(s, i+1) == '(':
			i = l.skipCommands(s, i+1)
		case l.extglob && byteAt(s, i+1) == '(' && strings.IndexByte("?*+@!", c) >= 0:
			i = l.skipPair(s, i+1, '(', ')')
		case c == '(' && compound && i > start && l.assignmentLength(s[start:i]) == i-start:
			_, i = l.arrayWords(s, i)
		case strings.IndexByte(metacharacters, c) >= 0:
			return i
		default:
			i = l.skip(s, i, false)
		}
	}
	return i
}

// arrayWords splits the (...) of an array assignment, and returns where it ends.
func (sc scanner) arrayWords(s string, i int) (words []string, end int) {
	l := lexer{scanner: sc, src: s, pos: i + 1, extglob: true}
	for l.skipBlanks(); l.pos < len(s); l.skipBlanks() {
		start := l.pos
		switch s[start] {
		case ')':
			return words, start + 1
		case '\n':
			l.pos++
			continue
		case '[':
			l.pos = max(start, l.trySubscript(s, start))
		}
		if l.pos = l.wordEnd(l.pos, false, false); l.pos == start || byteAt(s, l.pos) == '(' {
			panic(unexpected(s[l.pos:l.pos+1], 0))
		}
		if words = append(words, s[start:l.pos]); len(words)%(1<<14) == 0 {
			sc.m.Fit(partCost * len(words))
		}
		sc.m.Tick()
	}
	panic(unterminated(')'))
}

func (l *lexer) expandAlias(name string, end int) bool {
	if len(l.aliases) == 0 {
		return false
	}
	left := len(l.src) - l.pos
	l.expanding = slices.DeleteFunc(l.expanding, func(a activeAlias) bool { return left <= a.left })
	afterBlank := false
	for n := len(l.afterBlank); n > 0 && left <= l.afterBlank[n-1]; n-- {
		afterBlank, l.afterBlank = true, l.afterBlank[:n-1]
	}
	value, ok := l.aliases[name]
	if !ok || l.position > atPrefix && !afterBlank || slices.ContainsFunc(l.expanding, func(a activeAlias) bool { return a.name == name }) {
		return false
	}
	rest := l.src[end:]
	l.m.Fit(len(value) + len(rest))
	l.src, l.pos = value+rest, 0
	l.expanding = append(l.expanding, activeAlias{name, len(rest)})
	if strings.HasSuffix(value, " ") || strings.HasSuffix(value, "\t") {
		l.afterBlank = append(l.afterBlank, len(rest))
	}
	if afterBlank {
		l.afterBlank = append(l.afterBlank, len(l.src))
	}
	return true
}

// conditional reads the rest of [[ ... ]] as one token.
func (l *lexer) conditional(i int) {
	t := token{kind: conditionalToken, line: l.line}
	inner := lexer{scanner: l.scanner, src: l.src, pos: i, extglob: true}
	for s := l.src; ; {
		inner.skipBlanks()
		start := inner.pos
		inner.extglob = l.extglob || len(t.operands) > 0 && strings.ContainsAny(t.operands[len(t.operands)-1], "=")
		switch rest := s[start:]; {
		case rest == "":
			panic(&syntaxError{message: "unexpected EOF while looking for `]]'", incomplete: true})
		case rest[0] == '\n':
			inner.pos++
			continue
		case len(t.operands) > 1 && t.operands[len(t.operands)-1] == "=~":
			inner.pos = inner.regexEnd(start)
		case strings.HasPrefix(rest, "&&"), strings.HasPrefix(rest, "||"):
			inner.pos += 2
		default:
			inner.pos = inner.wordEnd(start, false, false)
		}
		inner.pos = max(inner.pos, start+1)
		if s[start:inner.pos] == "]]" {
			break
		}
		t.operands = append(t.operands, l.detached(s[start:inner.pos]))
		l.charge(tokenCost)
	}
	t.text = l.take(inner.pos)
	l.emitCompound(t)
	l.position = afterCompound
}

// regexEnd is wordEnd for the right side of =~, where parentheses and bars need no quotes.
func (l *lexer) regexEnd(i int) int {
	for {
		switch i = l.wordEnd(i, false, false); byteAt(l.src, i) {
		case '(':
			i = l.skipPair(l.src, i, '(', ')')
		case '|':
			i++
		default:
			return i
		}
	}
}
