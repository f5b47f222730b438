package printf

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vsh/vsh/internal/kernel/budget"
)

func TestPrint(t *testing.T) {
	for _, c := range []struct {
		format, args, want string
		fails              bool
	}{
		{"%s=%d;", "a 1 b", "a=1;b=0;", false},
		{"%-4s|%4.2s|", "x long", "x   |  lo|", false},
		{"%*d|%+.3d|% d", "-3 7 5 1", "7  |+005| 1", false},
		{"%#x %#o %u", "255 8 -1", "0xff 010 18446744073709551615", false},
		{"%d %d %d", "0x10 010 'A", "16 8 65", false},
		{"%.0f %.0f %g %g %e", "0.5 1.5 1e5 1e6 0", "0 2 100000 1e+06 0.000000e+00", false},
		{"%b|%s", `a\tb\c never`, "a\tb", false},
		{"%d", "12kg", "12", true},
	} {
		failed := false
		run := Run{Meter: budget.Unlimited(), Bash: true, Complain: func(_ string, fails bool) { failed = failed || fails }}
		run.Print(c.format, strings.Fields(c.args))
		assert.Equal(t, c.want, string(run.Out), c.format)
		assert.Equal(t, c.fails, failed, c.format)
	}
}

func TestOctalEscapesDifferByDialect(t *testing.T) {
	for dialect, want := range map[Dialect]string{BashEcho: `A \101`, BashB: "A A", ANSIC: "\b1 A"} {
		got, _ := Unescape(nil, `\0101 \101`, dialect)
		assert.Equal(t, want, string(got))
	}
}
