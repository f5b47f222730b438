// Package bytes is the commands that encode, dump and sum bytes.
package bytes

import "github.com/vsh/vsh/proc"

// Commands returns the family's commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{}
}
