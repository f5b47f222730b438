// Package builtins is the standard utilities, written in Go after GNU's.
package builtins

import (
	"maps"

	"github.com/vsh/vsh/builtins/archive"
	"github.com/vsh/vsh/builtins/bytes"
	"github.com/vsh/vsh/builtins/compare"
	"github.com/vsh/vsh/builtins/file"
	"github.com/vsh/vsh/builtins/lang"
	"github.com/vsh/vsh/builtins/search"
	"github.com/vsh/vsh/builtins/system"
	"github.com/vsh/vsh/builtins/text"
	"github.com/vsh/vsh/proc"
)

// All returns the standard commands by name, in a new map.
func All() map[string]proc.Command {
	all := make(map[string]proc.Command, 200)
	for _, family := range []func() map[string]proc.Command{
		archive.Commands, bytes.Commands, compare.Commands, file.Commands, lang.Commands, search.Commands, system.Commands, text.Commands,
		extras,
	} {
		maps.Copy(all, family())
	}
	return all
}
