package main

import (
	"os"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/prompt"
	"github.com/vsh/vsh/internal/app/statefile"
)

// wantsPrompt reports whether a person is there, and has given no script.
func (p program) wantsPrompt(s *settings) bool {
	return !s.flags.Changed("command") && s.flags.NArg() == 0 && !s.json && isTerminal(p.stdin) && isTerminal(p.stdout)
}

func (p program) prompt(s *settings, sh *vsh.Shell, state *statefile.File) int {
	session := prompt.Prompt{Shell: sh, In: p.stdin.(*os.File), Out: p.stdout.(*os.File), Keeps: state != nil || s.commit || s.diff}
	if !s.flags.Changed("timeout") {
		session.Options = []vsh.RunOption{vsh.Timeout(-1)} // there is Ctrl-C
	}
	return p.report(s, sh, state, &vsh.Result{ExitCode: session.Run()})
}
