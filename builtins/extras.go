//go:build !js || git

package builtins

import (
	"github.com/vsh/vsh/builtins/openssl"
	"github.com/vsh/vsh/builtins/rsync"
	"github.com/vsh/vsh/builtins/search"
	"github.com/vsh/vsh/proc"
)

// extras are the commands for which the npm package's core module has no room.
func extras() map[string]proc.Command {
	return map[string]proc.Command{"fd": search.Fd, "fdfind": search.Fd, "openssl": openssl.Command, "rsync": rsync.Command}
}
