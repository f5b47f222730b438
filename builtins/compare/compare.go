// Package compare is the commands that compare and patch files.
package compare

import "github.com/vsh/vsh/proc"

// Commands returns the family's commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{
		"apply_patch": applyPatch,
		"applypatch":  applyPatch,
		"cmp":         cmpCommand,
		"comm":        comm,
		"diff":        diffCommand,
		"diff3":       diff3,
		"patch":       patch,
		"sdiff":       sdiff,
	}
}

// trouble is the status of a comparison that could not be made, as 1 means that the files differ.
const trouble = 2

// usagef is Usagef in the words of diffutils, which names itself on both lines.
func usagef(p *proc.Proc, format string, args ...any) {
	p.Notef(format, args...)
	p.Fatalf("Try '%s --help' for more information.", p.Name())
}

// need is Options.Need in the words of diffutils.
func need(p *proc.Proc, o *proc.Options, least, most int) {
	if n := len(o.Args); n < least && n > 0 {
		usagef(p, "missing operand after '%s'", o.Args[n-1])
	} else if n < least {
		usagef(p, "missing operand after '%s'", p.Args[len(p.Args)-1])
	} else if n > most {
		usagef(p, "extra operand '%s'", o.Args[most])
	}
}
