// Package lang is the fronts of the small languages.
package lang

import "github.com/vsh/vsh/proc"

// Commands returns the family's commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{
		"awk":  awkCommand,
		"gawk": awkCommand,
		"mawk": awkCommand,
		"nawk": awkCommand,
		"jq":   jqCommand,
		"bc":   bcCommand,
		"ed":   edCommand,
		"expr": expr,
		"sed":  sedCommand,
	}
}
