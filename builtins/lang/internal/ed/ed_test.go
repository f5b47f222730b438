package ed_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vsh/vsh/builtins/lang/internal/ed"
	"github.com/vsh/vsh/internal/testing/enginetest"
	"github.com/vsh/vsh/proc"
)

func TestRules(t *testing.T) {
	for _, c := range []struct{ rule, commands, want string }{
		{"it starts at the last line, and a search wraps", "p\n/b/=\n", "c\n2\n"},
		{"a semicolon moves before the second address", "1;+1p\n", "a\nb\n"},
		{"g marks its lines first", "g/./m0\n,p\n", "c\nb\na\n"},
		{"u takes back a whole g", "g/[ab]/d\nu\n,p\n", "a\nb\nc\n"},
		{"a mark follows its line", "3kx\n1d\n'x=\n", "2\n"},
	} {
		call := enginetest.Call{Stdin: c.commands + "Q\n", Files: map[string]string{"f": "a\nb\nc\n"}}
		got := call.Output(t, func(p *proc.Proc) error { return proc.Exit(ed.Run(p, ed.Options{File: "f", Silent: true})) })
		assert.Equal(t, c.want, got, c.rule)
	}
}
