package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

// completion prints a script that teaches the host's shell vsh's flags.
func (p program) completion(args []string) int {
	s, _ := parseFlags(nil)
	words := "mcp serve tools completion --help"
	var fish strings.Builder
	s.flags.VisitAll(func(f *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(f)
		words += " --" + f.Name
		fmt.Fprintf(&fish, "complete -c vsh -l %s -d '%s'\n", f.Name, strings.ReplaceAll(usage, "'", `\'`))
	})
	script, ok := map[string]string{
		"bash": "complete -o default -W '" + words + "' vsh\n",
		"zsh":  "_vsh() { compadd -- " + words + "; _files; }\ncompdef _vsh vsh\n",
		"fish": fish.String(),
	}[strings.Join(args, " ")]
	if !ok {
		return p.fail(2, errors.New("usage: vsh completion bash|zsh|fish"))
	}
	_, _ = fmt.Fprint(p.stdout, script)
	return 0
}
