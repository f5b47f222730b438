package shell

import (
	"slices"
	"strconv"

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

// runPipeline starts each stage but the last on a goroutine of its own, runs the last on the
// shell's, and then waits for the others.
func (sh *shell) runPipeline(stages []block) {
	for _, stage := range stages { // bash runs the DEBUG trap for simple commands before it forks
		if stage.only != nil && !sh.begin(stage.only) {
			return
		}
	}
	sh.disown()
	last := len(stages) - 1
	children := make([]*proc.Proc, last)
	var input *proc.File // the next stage's; nil for the first, which has the shell's
	for i := range children {
		child, command := sh.newStage(stages[i], input)
		var output *proc.File
		input, output = sh.p.Pipe()
		sh.p.Give(child, 1, output)
		child.Start(command)
		children[i] = child
	}
	statuses := make([]int, len(stages))
	statuses[last] = sh.runLastStage(stages[last], input)
	for i, child := range children {
		statuses[i] = sh.p.Wait(child)
	}
	sh.pipeStatus = statuses
	sh.status = sh.pipelineStatus(statuses)
	sh.checkStatus()
}

// newStage returns a process that has not started, and the stage as its command.
func (sh *shell) newStage(stage block, input *proc.File) (*proc.Proc, proc.Command) {
	child := sh.p.Child()
	sub := sh.subshell(child)
	sub.parent = nil // they run side by side
	if stage.only != nil {
		sub.forked = stage.only
		sub.command = stage.only
		// A simple command is a subshell in all but BASH_SUBSHELL, which does not count it.
		sub.subshells = max(sh.subshells, 1)
		sub.subshellOffset -= sub.subshells - sh.subshells
	}
	if input != nil {
		sub.redirectedInput++
		sh.p.Give(child, 0, input)
	}
	return child, sub.asCommand(stage)
}

func (sh *shell) runLastStage(stage block, input *proc.File) (status int) {
	inSubshell := !sh.options[optLastpipe] || sh.options[optMonitor]
	if inSubshell {
		child, command := sh.newStage(stage, input)
		return child.Run(command)
	}
	var undo redirectUndo
	defer undo.restore(sh)
	undo.save(sh, 0)
	sh.p.Give(sh.p, 0, input)
	stage.run(sh)
	return sh.status
}

// pipelineStatus is the last stage's, or under pipefail that of the last one that failed.
func (sh *shell) pipelineStatus(statuses []int) int {
	for _, status := range slices.Backward(statuses) {
		if status != 0 || !sh.options[optPipefail] {
			return status
		}
	}
	return 0
}
