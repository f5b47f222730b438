package shell

import (
	"fmt"
	"strings"
)

// A redirectToken is a redirection as it was written.
type redirectToken struct {
	descriptor string // digits, {name}, or ""
	op, target string
	body       string // of a here-document
}

var redirectOperators = [...]string{"<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>"}

// redirection reads a redirection, if one comes next.
func (l *lexer) redirection() bool {
	rest := l.src[l.pos:]
	n := digitsLength(rest)
	if rest[0] == '{' {
		if n = 1 + nameLength(rest[1:]); byteAt(rest, n) == '[' {
			n += 1 + strings.IndexByte(rest[n:min(n+64, len(rest))], ']')
		}
		if n++; n < 3 || byteAt(rest, n-1) != '}' {
			return false
		}
	} else if n > 9 {
		return false
	}
	if c := byteAt(rest, n); c != '<' && c != '>' && (c != '&' || n > 0) || byteAt(rest, n+1) == '(' {
		return false
	}
	op, length := findOperator(rest[n:], redirectOperators[:])
	if op == "" {
		return false
	}
	r := &redirectToken{descriptor: l.detached(rest[:n]), op: op}
	l.take(l.pos + n + length)
	l.skipBlanks()
	end := l.wordEnd(l.pos, false, false)
	if end == l.pos {
		near := "newline"
		if c := byteAt(l.src, end); c != 0 && c != '\n' {
			near = string(c)
		}
		panic(unexpected(near, l.line))
	}
	line := l.line
	r.target = l.detached(l.take(end))
	l.emitWord(">", token{text: r.op, line: line, redirect: r})
	if r.isHeredoc() {
		l.heredocs = append(l.heredocs, r)
	}
	if l.position == atCommand {
		l.position = atPrefix
	}
	return true
}

func (r *redirectToken) isHeredoc() bool { return r.op == "<<" || r.op == "<<-" }

// delimiter returns the line that ends a here-document, and whether the body is literal.
func (r *redirectToken) delimiter() (text string, quoted bool) {
	var out []byte
	var within byte
	for i := 0; i < len(r.target); i++ {
		switch c := r.target[i]; {
		case c == within:
			within = 0
		case within == 0 && (c == '\'' || c == '"'):
			within, quoted = c, true
		case c == '\\' && i+1 < len(r.target) && (within == 0 || within == '"' && strings.IndexByte("$`\"\\", r.target[i+1]) >= 0):
			i++
			out, quoted = append(out, r.target[i]), true
		default:
			out = append(out, c)
		}
	}
	return string(out), quoted
}

func (l *lexer) readHeredocs(lastLine int) {
	for _, r := range l.heredocs {
		r.body = l.heredoc(r, lastLine)
		lastLine = max(lastLine, l.line-1)
	}
	l.heredocs = nil
}

func (l *lexer) heredoc(r *redirectToken, start int) string {
	delimiter, quoted := r.delimiter()
	var body []byte
	for joined := false; ; {
		if l.pos == len(l.src) && !l.fill() {
			l.warnings = append(l.warnings, fmt.Sprintf("here-document at line %d delimited by end-of-file (wanted `%s')", start, delimiter))
			return string(body)
		}
		line, _, ended := strings.Cut(l.src[l.pos:], "\n")
		end := l.pos + len(line)
		if r.op == "<<-" && !joined {
			line = strings.TrimLeft(line, "\t")
		}
		if l.inSubstitution && strings.HasPrefix(line, delimiter+")") {
			l.take(end - len(line) + len(delimiter))
			return string(body)
		}
		if l.take(end); ended {
			l.take(end + 1)
		}
		if line == delimiter && !joined {
			return string(body)
		}
		l.charge(2 * (len(line) + 1))
		if joined = !quoted && (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1; joined {
			body = append(body, line[:len(line)-1]...)
		} else {
			body = append(append(body, line...), '\n')
		}
	}
}
