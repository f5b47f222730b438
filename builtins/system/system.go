// Package system is the commands that describe and drive the virtual machine.
package system

import "github.com/vsh/vsh/proc"

// Commands returns the family's commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{}
}
