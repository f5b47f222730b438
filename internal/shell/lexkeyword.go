package shell

import (
	"slices"
)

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
