package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vsh/vsh/proc"
)

func (c *compiler) pipeline(command *syntax.BinaryCmd) code {
	links := chain(command)
	stages := make([]block, len(links))
	for i, l := range links {
		stmt := l.stmt
		if i+1 < len(links) && links[i+1].op == syntax.PipeAll {
			stmt = c.withStderr(stmt)
		}
		stages[i] = c.statement(stmt)
	}
	line := c.tokenAt(command.Pos()).line
	return func(sh *shell) {
		sh.line = line
		sh.runPipeline(stages)
	}
}

// withStderr adds the 2>&1 that |& stands for, after the command's own redirections.
func (c *compiler) withStderr(stmt *syntax.Stmt) *syntax.Stmt {
	placeholder := &syntax.Lit{Value: strconv.Itoa(len(c.tokens))}
	c.tokens = append(c.tokens, token{offset: len(c.text), redirect: &redirectToken{descriptor: "2", op: ">&", target: "1"}})
	joined := *stmt
	joined.Redirs = append(slices.Clip(stmt.Redirs), &syntax.Redirect{Word: &syntax.Word{Parts: []syntax.WordPart{placeholder}}})
	return &joined
}

func (sh *shell) runPipeline(stages []block) {
	for _, stage := range stages {
		if stage.only != nil && !sh.begin(stage.only) {
			return
		}
	}
	sh.disown()
	last := len(stages) - 1
	children, statuses := make([]*proc.Proc, last), make([]int, len(stages))
	var input *proc.File
	stage := func(i int) (*proc.Proc, proc.Command) {
		child := sh.p.Child()
		sub := sh.subshell(child)
		if sub.parent = nil; stages[i].only != nil {
			sub.subshells, sub.forked, sub.command = max(sh.subshells, 1), stages[i].only, stages[i].only
			sub.subshellOffset -= sub.subshells - sh.subshells
		}
		if input != nil {
			sub.redirectedInput++
			sh.p.Give(child, 0, input)
		}
		return child, sub.asCommand(stages[i])
	}
	for i := range children {
		child, command := stage(i)
		var output *proc.File
		input, output = sh.p.Pipe()
		sh.p.Give(child, 1, output)
		child.Start(command)
		children[i] = child
	}
	if sh.options[optLastpipe] && !sh.options[optMonitor] {
		statuses[last] = sh.runOnInput(input, stages[last].run)
	} else {
		child, command := stage(last)
		statuses[last] = child.Run(command)
	}
	for i, child := range children {
		statuses[i] = sh.p.Wait(child)
	}
	sh.status, sh.pipeStatus = statuses[last], statuses
	for i := last; i >= 0 && sh.status == 0 && sh.options[optPipefail]; i-- {
		sh.status = statuses[i]
	}
	sh.checkStatus()
}

func (sh *shell) runOnInput(input *proc.File, body code) int {
	var undo redirectUndo
	defer undo.restore(sh)
	undo.save(sh, 0)
	sh.p.Give(sh.p, 0, input)
	body(sh)
	return sh.status
}

// substitute runs the commands of $(...), and returns their output without the final newlines.
func (sh *shell) substitute(body block) string {
	child := sh.p.Child()
	sub := sh.subshell(child)
	sub.traceDepth, sub.loops = sh.traceDepth+1, sh.loops
	if !sh.options[optInheritErrexit] && !sh.options[optPosix] {
		sub.options[optErrexit] = false
	}
	output, status := child.Capture(sub.asCommand(body))
	sh.hold(len(output))
	sh.status, sh.substituted = status, true
	if strings.IndexByte(output, 0) >= 0 {
		sh.errorf("warning: command substitution: ignored null byte in input")
		output = strings.ReplaceAll(output, "\x00", "")
	}
	return slice(output, strings.TrimRight(output, "\n"))
}

// A substitution is the shell's end of <(...) or >(...), which is open until the command ends.
type substitution struct{ fd int }

func (sh *shell) substituteProcess(body block, reads bool) string {
	ours, theirs := sh.p.Pipe()
	child, childFD := sh.p.Child(), 1
	if !reads {
		ours, theirs, childFD = theirs, ours, 0
	}
	for _, s := range sh.substitutions {
		_ = child.SetFile(s.fd, nil)
	}
	sh.p.Give(child, childFD, theirs)
	if !reads {
		child.ConsumeInput()
	}
	j := sh.startJob(child, body, "")
	j.unlisted, j.awaited = true, !reads
	fd := sh.freeDescriptor(63, -1)
	sh.p.Give(sh.p, fd, ours)
	sh.substitutions = append(sh.substitutions, substitution{fd})
	return "/dev/fd/" + strconv.Itoa(fd)
}

func (sh *shell) freeDescriptor(fd, step int) int {
	for sh.p.IsOpen(fd) {
		if fd += step; fd < 10 {
			fd, step = 64, 1
		}
	}
	return fd
}

func (sh *shell) closeSubstitutions(keep int) {
	for len(sh.substitutions) > keep {
		last := len(sh.substitutions) - 1
		_ = sh.p.SetFile(sh.substitutions[last].fd, nil)
		sh.substitutions = sh.substitutions[:last]
	}
}

func (c *compiler) coproc(clause *syntax.CoprocClause) code {
	name := "COPROC"
	if clause.Name != nil {
		name = c.token(clause.Name).text
	}
	body, text := c.statement(clause.Stmt), "coproc "+name+" "+describe(c.scanner, c.skeleton, clause.Stmt)
	return func(sh *shell) {
		child := sh.p.Child()
		childIn, toChild := sh.p.Pipe()
		fromChild, childOut := sh.p.Pipe()
		sh.p.Give(child, 0, childIn)
		sh.p.Give(child, 1, childOut)
		j := sh.startJob(child, body, text)
		readFD := sh.freeDescriptor(63, -1)
		sh.p.Give(sh.p, readFD, fromChild)
		writeFD := sh.freeDescriptor(60, -1)
		sh.p.Give(sh.p, writeFD, toChild)
		sh.setList(name, []string{strconv.Itoa(readFD), strconv.Itoa(writeFD)})
		sh.set(name+"_PID", strconv.Itoa(j.pid))
		sh.status, j.release = 0, func(sh *shell) {
			if sh.get(name+"_PID") == strconv.Itoa(j.pid) {
				_, _ = sh.p.SetFile(readFD, nil), sh.p.SetFile(writeFD, nil)
				builtinUnset(sh, []string{"unset", name, name + "_PID"})
			}
		}
	}
}

func (c *compiler) timeClause(clause *syntax.TimeClause) code {
	body, posix := c.list(nil).run, clause.PosixFormat
	if clause.Stmt != nil {
		body = c.statement(clause.Stmt).run
	}
	return func(sh *shell) {
		start := sh.p.Now()
		body(sh)
		format, ok := sh.lookupValue("TIMEFORMAT")
		if posix {
			format = "real %2R\nuser %2U\nsys %2S"
		} else if !ok {
			format = "\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS"
		}
		if format != "" {
			sh.m.Fit(8 * len(format))
			sh.printError(formatTimes(format, sh.p.Now().Sub(start)) + "\n")
		}
	}
}

// formatTimes fills in TIMEFORMAT. Processor time is not measured, and shows as zero.
func formatTimes(format string, elapsed time.Duration) string {
	var out []byte
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i+1 == len(format) {
			out = append(out, format[i])
			continue
		}
		i++
		precision, seconds := 3, 0.0
		if isDigit(format[i]) {
			precision, i = min(int(format[i]-'0'), 3), i+1
		}
		long := byteAt(format, i) == 'l'
		if long {
			i++
		}
		switch byteAt(format, i) {
		case '%':
			out = append(out, '%')
			continue
		case 'R':
			seconds = elapsed.Truncate(time.Second / time.Duration([]int{1, 10, 100, 1000}[precision])).Seconds()
		case 'P':
			precision = 2
		}
		if minutes := int(seconds / 60); long {
			out = fmt.Appendf(out, "%dm%.*fs", minutes, precision, seconds-float64(60*minutes))
		} else {
			out = fmt.Appendf(out, "%.*f", precision, seconds)
		}
	}
	return string(out)
}
