package vsh

import (
	"maps"
	"slices"
	"sync"

	"github.com/vsh/vsh/builtins"
	"github.com/vsh/vsh/internal/shell"
	"github.com/vsh/vsh/proc"
)

var standardCommands = sync.OnceValue(func() map[string]proc.Command {
	commands := builtins.All()
	commands["bash"], commands["sh"] = shell.Bash, shell.Bash
	return commands
})

func (s *Shell) command(name string) proc.Command {
	if command, given := s.config.Commands[name]; name == "git" && command != nil {
		return func(p *proc.Proc) error {
			*p.FS = s.fs.ForGit(*p.FS)
			unsealed := s.fs.Unseal(*p.FS)
			p.Unsealed = &unsealed
			return command(p)
		}
	} else if given {
		return command
	}
	return standardCommands()[name]
}

func (s *Shell) hasCommand(name string) bool { return s.command(name) != nil }

func (s *Shell) commandNames() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(standardCommands())), maps.Keys(s.config.Commands))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !s.hasCommand(name) })
}
