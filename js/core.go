//go:build js && !git

package main

import "github.com/vsh/vsh/proc"

func extraCommands() map[string]proc.Command { return map[string]proc.Command{} }
