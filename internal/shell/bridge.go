package shell

import (
	"bytes"
	"errors"
	"sort"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// This file is the whole bridge to mvdan's parser, which owns the grammar of commands.
//
// That parser also takes words apart at once, where bash keeps them as text until it expands
// them: $((a $op b)), ${m[a b]} and a bad substitution that is never reached are all valid.
// It knows no aliases, and refuses bytes that are not UTF-8. So it is given a skeleton of each
// command, in which every word is a placeholder for a token that keeps the source text.

type tokenKind int

const (
	plainToken tokenKind = iota
	assignmentToken
	arithmeticToken  // ((...))
	conditionalToken // [[ ... ]]
)

// A token is a word, an operator or a reserved word, as it stands in the source.
type token struct {
	kind     tokenKind
	text     string
	line     int
	lastLine int // the lexer's, once it had read the token
	offset   int // in the skeleton
	redirect *redirectToken
	operands []string // of [[ ... ]]
}

// A skeleton is one complete command as the parser gets it. `for f in *.go; do wc $f; done` is
// `for w1 in w3 ; do w6 w7 ; done`, where wN stands for tokens[N]. The tokens are in order of offset.
type skeleton struct {
	text   []byte
	tokens []token
}

// tokenCost is charged for each token: it, its part of the tree, and its compiled code.
const tokenCost = 512

func (l *lexer) charge(n int) {
	l.m.Reserve(n)
	l.m.Scan(n)
	l.charged += n
}

// emit adds a token, and the text that stands for it in the skeleton.
func (l *lexer) emit(text string, t token) {
	l.charge(tokenCost + 2*len(t.text))
	t.offset = len(l.text)
	t.text = l.detached(t.text)
	t.lastLine = l.line
	if t.line == 0 {
		t.line = l.line
	}
	if l.tokens == nil { // room for a short line's words
		rest, _, _ := strings.Cut(l.src[l.pos:min(l.pos+256, len(l.src))], "\n")
		room := 2 + strings.Count(rest, " ") + strings.Count(rest, ";")
		l.text = make([]byte, 0, 4*room)
		l.tokens = make([]token, 0, room)
	}
	l.text = append(l.text, text...)
	l.text = append(l.text, ' ')
	l.tokens = append(l.tokens, t)
}

// detached returns part of the source in a form that a function can keep without keeping a long script.
func (l *lexer) detached(part string) string {
	if len(l.src) > 16<<10 {
		return slice(l.src, part)
	}
	return part
}

func (l *lexer) emitWord(prefix string, t token) { l.emit(prefix+"w"+strconv.Itoa(len(l.tokens)), t) }

// emitCompound emits ((...)) or [[ ... ]] as a block, which the grammar allows in the same places.
func (l *lexer) emitCompound(t token) {
	l.emitWord("{ ", t)
	l.text = append(l.text, ";} "...)
}

// previous returns the last token if it is an operator or a reserved word.
func (s *skeleton) previous() string {
	if len(s.tokens) == 0 {
		return ""
	}
	return strings.TrimSpace(string(s.text[s.tokens[len(s.tokens)-1].offset:]))
}

// retract takes back the last token.
func (s *skeleton) retract() {
	last := len(s.tokens) - 1
	s.text = s.text[:s.tokens[last].offset]
	s.tokens = s.tokens[:last]
}

// lookup returns the token that a placeholder stands for.
func (s *skeleton) lookup(placeholder string) *token {
	i, err := strconv.Atoi(strings.TrimPrefix(placeholder, "w"))
	if err != nil { // the parser took a misplaced reserved word for an argument
		panic(unexpected(placeholder, s.tokens[len(s.tokens)-1].line))
	}
	return &s.tokens[i]
}

func (s *skeleton) token(w *syntax.Word) *token { return s.lookup(w.Lit()) }

func (s *skeleton) texts(words []*syntax.Word) []string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = s.token(w).text
	}
	return texts
}

// tokenAt returns the token at a position of the parser's tree.
func (s *skeleton) tokenAt(pos syntax.Pos) *token {
	after := sort.Search(len(s.tokens), func(i int) bool { return s.tokens[i].offset > int(pos.Offset()) })
	return &s.tokens[max(after-1, 0)]
}

// compoundToken returns the ((...)) or [[ ... ]] that a block stands for, or nil.
func (s *skeleton) compoundToken(block *syntax.Block) *token {
	t := s.tokenAt(block.Lbrace)
	if t.kind == arithmeticToken || t.kind == conditionalToken {
		return t
	}
	return nil
}

func unexpected(near string, line int) *syntaxError {
	return &syntaxError{message: "syntax error near unexpected token `" + near + "'", line: line}
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser(syntax.Variant(syntax.LangBash)) }}

// parse returns the tree of the skeleton, or panics with the error that bash would give.
func (l *lexer) parse() []*syntax.Stmt {
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(bytes.NewReader(l.text), "")
	if err == nil {
		return file.Stmts
	}
	var parseErr syntax.ParseError
	if !errors.As(err, &parseErr) {
		panic(&syntaxError{message: "syntax error: " + err.Error()})
	}
	if parseErr.Incomplete && (len(l.nest) > 0 || l.continues) {
		panic(&syntaxError{message: "syntax error: unexpected end of file", line: l.endLine(), incomplete: true})
	}
	culprit := l.firstMisfit(parser)
	panic(unexpected(culprit.text, culprit.line))
}

// earliest returns the error of a token that came before the fault which the lexer met, as bash
// would have stopped there, or else that fault.
func (l *lexer) earliest(fault *syntaxError) *syntaxError {
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	_, err := parser.Parse(bytes.NewReader(l.text), "")
	if err == nil || syntax.IsIncomplete(err) {
		return fault
	}
	culprit := l.firstMisfit(parser)
	return unexpected(culprit.text, culprit.line)
}

func (l *lexer) endLine() int {
	if strings.HasSuffix(l.src, "\n") {
		return l.line
	}
	return l.line + 1
}

// firstMisfit finds the token that bash would name: the first that no ending could make
// valid. The parser names the construct that it was in instead.
func (l *lexer) firstMisfit(parser *syntax.Parser) token {
	i := sort.Search(len(l.tokens)-1, func(i int) bool {
		_, err := parser.Parse(bytes.NewReader(l.text[:l.tokens[i+1].offset]), "")
		return err != nil && !syntax.IsIncomplete(err)
	})
	return l.tokens[i]
}
