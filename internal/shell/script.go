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
		if err != nil {
			if sh.reportSyntax(err, s, &l); !prompts {
				return false
			}
			l.pos = len(l.src)
			continue
		}
		if !found {
			if first {
				sh.status = 0
			}
			break
		}
		if s.last && l.more == nil && strings.TrimSpace(l.src[l.pos:]) == "" {
			sh.tail = body.only
		}
		if !sh.options[optNoexec] && !sh.protect(func() { body.run(sh) }) && sh.subshells > 0 {
			sh.flow = exiting
		}
		if sh.options[optOnecmd] && s.isMain && s.label == "" {
			sh.flow = exiting
		}
	}
	return true
}

// read compiles the next complete command. Only those of the main input enter the history.
func (sh *shell) read(l *lexer, isMain bool) (body block, found bool, err *syntaxError) {
	sh.m.Release(l.charged)
	l.charged, l.extglob, l.aliases = 0, sh.options[optExtglob], nil
	if sh.options[optExpandAliases] {
		l.aliases = sh.aliases.m
	}
	mark, text, more := sh.m.Mark(), l.src[l.pos:], l.more
	records := sh.options[optHistory] && isMain
	if more != nil && (records || sh.options[optVerbose]) {
		l.more = func() string {
			line := more()
			sh.m.Scan(len(text))
			text += line
			return line
		}
	}
	err = catchSyntax(func() { body, found = sh.nextCommand(l, isMain) })
	sh.m.Unwind(mark)
	if l.more != nil {
		l.more = more
	}
	if records || sh.options[optVerbose] {
		text = strings.TrimSuffix(text, l.src[l.pos:])
	}
	if sh.options[optVerbose] && text != "" {
		sh.printError(strings.TrimSuffix(text, "\n") + "\n")
	}
	if records && found {
		sh.addHistory(strings.Trim(text, "\n") + "\x00")
	}
	for _, warning := range l.warnings {
		sh.line = l.endLine() - 1
		sh.errorf("warning: %s", warning)
	}
	l.warnings = nil
	return body, found, err
}

func (sh *shell) reportSyntax(err *syntaxError, s script, l *lexer) {
	if sh.status = 2; err.line == 0 {
		err.line = l.line
	}
	where := sh.origin()
	if s.label != "" {
		where += ": " + s.label
	}
	prefix, hint := fmt.Sprintf("%s: line %d: ", where, err.line), encodingHint(err.message)
	if hint == "" && strings.Contains(l.src, "\r\n") {
		hint = encodingHint("\r")
	}
	sh.printError(prefix + err.message + hint + "\n")
	skip := err.line - max(s.line, 1)
	for line := range strings.Lines(s.text) {
		if skip--; skip < 0 && strings.Contains(err.message, "near") {
			sh.printError(prefix + "`" + strings.TrimSuffix(line, "\n") + "'\n")
			break
		}
	}
}

// runFile runs the text of a file in a frame of its own, as source does.
func (sh *shell) runFile(path, text string) {
	source := sh.source
	sh.frame, sh.source = &frame{name: "source", source: path, line: sh.line, caller: sh.frame}, path
	defer func(line int) { sh.frame, sh.source, sh.line = sh.frame.caller, source, line }(sh.line)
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
			if sh.m.Fit(2 * len(line) / 64); err != nil {
				break
			}
			sh.hold(n)
			line = append(line, buffer[:n]...)
		}
		sh.releaseTo(sh.transient - len(line))
		return string(line)
	}
}
