package sed_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vsh/vsh/builtins/lang/internal/sed"
	"github.com/vsh/vsh/internal/testing/enginetest"
	"github.com/vsh/vsh/proc"
)

func TestRules(t *testing.T) {
	for _, c := range []struct{ rule, script, input, want string }{
		{"a range looks for its end from the next line", `/a/,/a/d`, "a\nb\na\nc\n", "c\n"},
		{"unless it starts at 0", `0,/a/d`, "a\nb\na\n", "b\na\n"},
		{"an empty pattern is the last one used", `/b/s//x/`, "abc\n", "axc\n"},
		{"an empty match does not follow a match", `s/b*/-/g`, "abc\n", "-a-c-\n"},
		{"a number with g starts there", `s/a/\U&/2g`, "aaa\n", "aAA\n"},
		{"a missing last newline stays missing", `p`, "a", "a\na"},
		{"N at the end prints what it has", `N;s/\n/+/`, "1\n2\n3\n", "1+2\n3\n"},
		{"D starts again without reading", `$!N;/^\(.*\)\n\1$/!P;D`, "a\na\nb\n", "a\nb\n"},
		{"t clears its flag", `:x;s/aa/a/;tx;s/$/./`, "aaaa\n", "a.\n"},
	} {
		got := enginetest.Call{Stdin: c.input}.Output(t, func(p *proc.Proc) error {
			return sed.Run(p, []sed.Source{{Text: c.script}}, []string{"-"}, sed.Options{EOL: '\n'})
		})
		assert.Equal(t, c.want, got, c.rule)
	}
}
