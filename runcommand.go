package vsh

import (
	"context"
	"errors"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

// RunCommand is Run for one command written in Go, which need not be among the shell's. It gets
// args, its name first, and starts in the shell's working folder. The limits, the policy, the
// journal and the history treat it as the script that is just those words.
func (s *Shell) RunCommand(ctx context.Context, command proc.Command, args []string, options ...RunOption) (*Result, error) {
	if command == nil || len(args) == 0 {
		return nil, errors.New("vsh: RunCommand needs a command and its name")
	}
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = quote.ShellEscape.Quote(arg)
	}
	asProgram := func(o *runOptions) {
		o.Program = command
		o.ProgramArgs = args
	}
	return s.Run(ctx, strings.Join(words, " "), append([]RunOption{asProgram}, options...)...)
}

// ScopeStrictMode makes the script's set -e, set -u and set -o pipefail end with the run, so that
// they cannot cut a later one short. All else lasts as usual.
func ScopeStrictMode() RunOption { return func(o *runOptions) { o.ScopesStrictMode = true } }
