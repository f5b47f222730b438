package shell

import (
	"fmt"
	"strings"

	"github.com/vsh/vsh/proc"
)

// A script is text to run, and how to speak of it in errors.
type script struct {
	text   string
	more   func() string // gives the next line, for a script that is read as it runs
	line   int
	label  string // such as "-c" or "eval"
	isMain bool   // it is what the shell was started to run
	last   bool   // the process ends with it
}

// runScript reads and runs one command at a time. It reports false after a syntax error.
func (sh *shell) runScript(s script) bool {
	sh.m.Enter()
	defer sh.m.Leave()
	l := lexer{scanner: scanner{sh.m}, src: strings.ReplaceAll(s.text, "\x00", ""), more: s.more, line: max(s.line, 1)}
	defer func() { sh.m.Release(l.charged) }()
	for first := true; sh.flow == running; first = false {
		prompts := sh.interactive && s.more != nil
		if prompts {
			sh.showPrompt()
		}
		body, found, err := sh.read(&l, s.isMain)
		switch {
		case err != nil:
			sh.reportSyntax(err, s, &l)
			if !prompts {
				return false
			}
			l.pos = len(l.src) // a person goes on with the next line
		case found:
			sh.runCommandOf(s, &l, body)
		default:
			if first { // an empty script succeeds
				sh.status = 0
			}
			return true
		}
	}
	return true
}

// runCommandOf runs the complete command that l has just read from a script.
func (sh *shell) runCommandOf(s script, l *lexer, body block) {
	if s.last && l.more == nil && strings.TrimSpace(l.src[l.pos:]) == "" {
		sh.tail = body.only
	}
	if !sh.options[optNoexec] {
		completed := sh.protect(func() { body.run(sh) })
		if !completed && sh.subshells > 0 { // only the main shell goes on after an abort
			sh.flow = exiting
		}
	}
	if sh.options[optOnecmd] && s.isMain && s.label == "" {
		sh.flow = exiting
	}
}

// read compiles the next complete command. Only those of the main input enter the history.
func (sh *shell) read(l *lexer, isMain bool) (body block, found bool, err *syntaxError) {
	sh.prepare(l)
	records := sh.options[optHistory] && isMain
	if !records && !sh.options[optVerbose] {
		body, found, err = sh.tryNextCommand(l, isMain)
		sh.reportWarnings(l)
		return body, found, err
	}
	source := sh.sourceOf(l, func() { body, found, err = sh.tryNextCommand(l, isMain) })
	if sh.options[optVerbose] && source != "" {
		sh.printError(strings.TrimSuffix(source, "\n") + "\n")
	}
	if records && found {
		sh.addHistory(strings.Trim(source, "\n") + "\x00")
	}
	sh.reportWarnings(l)
	return body, found, err
}

// prepare gives back the charge for the last command, and tells the lexer of the options that it may have changed.
func (sh *shell) prepare(l *lexer) {
	sh.m.Release(l.charged)
	l.charged = 0
	l.extglob = sh.options[optExtglob]
	l.aliases = nil
	if sh.options[optExpandAliases] {
		l.aliases = sh.aliases.m
	}
}

func (sh *shell) tryNextCommand(l *lexer, isMain bool) (body block, found bool, err *syntaxError) {
	mark := sh.m.Mark()
	err = catchSyntax(func() { body, found = sh.nextCommand(l, isMain) })
	sh.m.Unwind(mark)
	return body, found, err
}

// sourceOf returns the text that the lexer takes during read, with any lines that it asks for.
func (sh *shell) sourceOf(l *lexer, read func()) string {
	text := l.src[l.pos:]
	more := l.more
	if more != nil {
		l.more = func() string {
			line := more()
			sh.m.Scan(len(text))
			text += line
			return line
		}
	}
	read()
	if l.more != nil { // it is nil once the input has ended
		l.more = more
	}
	return strings.TrimSuffix(text, l.src[l.pos:])
}

func (sh *shell) reportWarnings(l *lexer) {
	for _, warning := range l.warnings {
		sh.line = l.endLine() - 1
		sh.errorf("warning: %s", warning)
	}
	l.warnings = nil
}

// reportSyntax prints a syntax error as bash does, and sets the status.
func (sh *shell) reportSyntax(err *syntaxError, s script, l *lexer) {
	sh.status = 2
	if err.line == 0 {
		err.line = l.line
	}
	where := sh.origin()
	if s.label != "" {
		where += ": " + s.label
	}
	prefix := fmt.Sprintf("%s: line %d: ", where, err.line)
	hint := encodingHint(err.message)
	if hint == "" && strings.Contains(l.src, "\r\n") {
		hint = encodingHint("\r")
	}
	sh.printError(prefix + err.message + hint + "\n")
	line, known := s.lineAt(err.line)
	if known && strings.Contains(err.message, "near") {
		sh.printError(prefix + "`" + line + "'\n")
	}
}

// lineAt returns a line by the number that errors give it.
func (s script) lineAt(number int) (line string, known bool) {
	current := max(s.line, 1)
	for line := range strings.Lines(s.text) {
		if current >= number {
			return strings.TrimSuffix(line, "\n"), true
		}
		current++
	}
	return "", false
}

// runFile runs the text of a file in a frame of its own, as source does.
func (sh *shell) runFile(path, text string) {
	callerSource := sh.source
	callerLine := sh.line
	sh.frame = &frame{name: "source", source: path, line: callerLine, caller: sh.frame}
	sh.source = path
	defer func() {
		sh.frame = sh.frame.caller
		sh.source = callerSource
		sh.line = callerLine
	}()
	sh.runScript(script{text: text})
	if sh.flow == returning {
		sh.flow = running
	}
	sh.runSpecialTrap(trapReturn)
}

// readScript returns a file's text, which stays charged until the current command ends.
func (sh *shell) readScript(path string) (string, error) {
	if path == "-" {
		path = "./-"
	}
	held := sh.m.Held()
	text, err := sh.p.ReadFile(path)
	sh.transient += sh.m.Held() - held
	return text, err
}

// lineReader reads a script from standard input without taking what its commands will read.
func (sh *shell) lineReader() func() string {
	input := sh.p.Dup(0)
	return func() string {
		var line []byte
		var buffer [256]byte
		for input != nil && (len(line) == 0 || line[len(line)-1] != '\n') {
			n, err := input.ReadUntil(buffer[:], '\n', proc.Forever)
			sh.m.Fit(2 * len(line) / 64)
			if err != nil {
				break
			}
			sh.hold(n)
			line = append(line, buffer[:n]...)
		}
		sh.releaseTo(sh.transient - len(line))
		return string(line)
	}
}
