package bc_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vsh/vsh/builtins/lang/internal/bc"
	"github.com/vsh/vsh/internal/testing/enginetest"
	"github.com/vsh/vsh/proc"
)

func TestRules(t *testing.T) {
	for _, c := range []struct{ rule, program, want string }{
		{"division truncates to the scale", "-7/2; scale=2; 2/3", "-3\n.66\n"},
		{"a product keeps its operands' digits at most", "1.25*1.5; scale=9; 1.25*1.5", "1.87\n1.875\n"},
		{"a remainder depends on the scale", "7%2; scale=1; 7%2", "1\n0\n"},
		{"obase is read in ibase", "ibase=16; obase=10; FF", "FF\n"},
		{"an assignment prints only in parentheses", "x=1; (x+=1)", "2\n"},
		{"auto variables are seen by callees", "define g() { return x }\ndefine f() { auto x; x=3; return g() }\nf(); x", "3\n0\n"},
		{"a long number is folded", "10^70", "1" + strings.Repeat("0", 67) + "\\\n000\n"},
	} {
		got := enginetest.Call{Stdin: c.program + "\n"}.Output(t, func(p *proc.Proc) error {
			bc.Run(p, nil, false)
			return nil
		})
		assert.Equal(t, c.want, got, c.rule)
	}
}
