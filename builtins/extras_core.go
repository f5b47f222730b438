//go:build js && !git

package builtins

import "github.com/vsh/vsh/proc"

func extras() map[string]proc.Command { return nil }
