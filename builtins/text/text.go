// Package text is the commands that work on lines of text.
package text

import "github.com/vsh/vsh/proc"

// Commands returns the family's commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{
		"cat":    cat,
		"cut":    cut,
		"echo":   echo,
		"head":   head,
		"nl":     nl,
		"paste":  paste,
		"printf": printfCommand,
		"rev":    rev,
		"seq":    seq,
		"sort":   sort,
		"tac":    tac,
		"tail":   tail,
		"tee":    tee,
		"tr":     tr,
		"uniq":   uniq,
		"wc":     wc,
	}
}
