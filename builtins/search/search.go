// Package search is the commands that find files and text.
package search

import "github.com/vsh/vsh/proc"

// Commands returns the family's commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{
		"egrep": grepWith("-E"),
		"fgrep": grepWith("-F"),
		"grep":  grep,
		"rgrep": grepWith("-r"),
		"find":  findCommand,
		"which": which,
		"xargs": xargs,
		"file":  fileCommand,
		"rg":    rg,
		"tree":  tree,
	}
}
