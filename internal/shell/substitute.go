package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Commands that the shell is joined to by a pipe: $(...), <(...), >(...) and coproc.

// substitute runs the commands of $(...), and returns their output without the final newlines.
func (sh *shell) substitute(body block) string {
	child := sh.p.Child()
	sub := sh.subshell(child)
	sub.traceDepth = sh.traceDepth + 1
	sub.loops = sh.loops
	if !sh.options[optInheritErrexit] && !sh.options[optPosix] {
		sub.options[optErrexit] = false
	}
	output, status := child.Capture(sub.asCommand(body))
	sh.hold(len(output))
	sh.status = status
	sh.substituted = true
	if strings.IndexByte(output, 0) >= 0 {
		sh.errorf("warning: command substitution: ignored null byte in input")
		output = strings.ReplaceAll(output, "\x00", "")
	}
	return slice(output, strings.TrimRight(output, "\n"))
}

// A substitution is the shell's end of <(...) or >(...), which is open until the command ends.
type substitution struct{ fd int }

// highDescriptor is where bash starts to look, downwards, for a descriptor for such a pipe.
const highDescriptor = 63

// substituteProcess starts the commands of <(...), if reads is set, or of >(...). It returns the name of the shell's end.
func (sh *shell) substituteProcess(body block, reads bool) string {
	readEnd, writeEnd := sh.p.Pipe()
	child := sh.p.Child()
	for _, s := range sh.substitutions { // or it would keep their pipes from ending
		_ = child.SetFile(s.fd, nil)
	}
	ours := writeEnd
	if reads {
		ours = readEnd
		sh.p.Give(child, 1, writeEnd)
	} else {
		sh.p.Give(child, 0, readEnd)
		child.ConsumeInput()
	}
	j := sh.startJob(child, body, "")
	j.unlisted = true
	j.awaited = !reads
	fd := sh.freeDescriptor(highDescriptor, -1)
	sh.p.Give(sh.p, fd, ours)
	sh.substitutions = append(sh.substitutions, substitution{fd})
	return "/dev/fd/" + strconv.Itoa(fd)
}

// freeDescriptor searches from fd, up or down. Those below 10 are the script's, so a search down turns round there.
func (sh *shell) freeDescriptor(fd, step int) int {
	for sh.p.IsOpen(fd) {
		fd += step
		if fd < 10 {
			fd = highDescriptor + 1
			step = 1
		}
	}
	return fd
}

// closeSubstitutions closes all but the first few.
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
	body := c.statement(clause.Stmt)
	text := "coproc " + name + " " + describe(c.scanner, c.skeleton, clause.Stmt)
	return func(sh *shell) {
		sh.startCoprocess(name, body, text)
		sh.status = 0
	}
}

// startCoprocess starts a job, and puts the shell's ends of its output and input in the array of that name.
func (sh *shell) startCoprocess(name string, body block, text string) {
	child := sh.p.Child()
	childIn, toChild := sh.p.Pipe()
	fromChild, childOut := sh.p.Pipe()
	sh.p.Give(child, 0, childIn)
	sh.p.Give(child, 1, childOut)
	j := sh.startJob(child, body, text)

	readFD := sh.freeDescriptor(highDescriptor, -1)
	sh.p.Give(sh.p, readFD, fromChild)
	writeFD := sh.freeDescriptor(highDescriptor-3, -1) // in bash the child's ends take the two between
	sh.p.Give(sh.p, writeFD, toChild)
	pid := strconv.Itoa(j.pid)
	sh.setList(name, []string{strconv.Itoa(readFD), strconv.Itoa(writeFD)})
	sh.set(name+"_PID", pid)

	j.release = func(sh *shell) {
		if sh.get(name+"_PID") != pid { // a later one has the name
			return
		}
		_ = sh.p.SetFile(readFD, nil)
		_ = sh.p.SetFile(writeFD, nil)
		builtinUnset(sh, []string{"unset", name, name + "_PID"})
	}
}
