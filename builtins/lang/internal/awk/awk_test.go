package awk_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vsh/vsh/builtins/lang/internal/awk"
	"github.com/vsh/vsh/internal/testing/enginetest"
	"github.com/vsh/vsh/proc"
)

func TestRules(t *testing.T) {
	for _, c := range []struct{ rule, program, input, want string }{
		{"input that looks like a number compares as one", `{ print $1 < $2, $1 "" < $2 "" }`, "9 10\n", "1 0\n"},
		{"what was never set is both 0 and empty", `BEGIN { print x == 0, x == "", length(x) }`, "", "1 1 0\n"},
		{"a field or NF rebuilds the record", `BEGIN { OFS = "-" } { $4 = "d"; print; NF = 2; print }`, " a  b\n", "a-b--d\na-b\n"},
		{"FS counts from the next record", `{ FS = ":"; print $1 }`, "a:b\nc:d\n", "a:b\nc\n"},
		{"an empty RS reads paragraphs", `BEGIN { RS = "" } { print NR, NF }`, "\na b\nc\n\n\nd\n", "1 3\n2 1\n"},
		{"integers escape CONVFMT", `BEGIN { CONVFMT = "%.1f"; print 2^40 "", 0.25 + 1 / 8 "" }`, "", "1099511627776 0.4\n"},
		{"minus binds before concatenation, and after a power", `BEGIN { print 1 " " -1, -2^2, 2^3^2 }`, "", "1-1 -4 512\n"},
		{"arrays go by reference", `function f(a, n) { a[1] = n++ } BEGIN { n = 5; f(x, n); print x[1], n }`, "", "5 5\n"},
		{"exit still runs END", `{ exit } END { print NR }`, "a\nb\n", "1\n"},
	} {
		got := enginetest.Call{Stdin: c.input}.Output(t, func(p *proc.Proc) error {
			return proc.Exit(awk.Run(p, awk.Config{Sources: []awk.Source{{Text: c.program}}}))
		})
		assert.Equal(t, c.want, got, c.rule)
	}
}
