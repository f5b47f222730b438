package find_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vsh/vsh/builtins/search/internal/find"
	"github.com/vsh/vsh/internal/testing/enginetest"
)

func TestRules(t *testing.T) {
	files := map[string]string{"a.c": "", "b.h": "x", "lib/c.c": "x"}
	for _, c := range []struct{ rule, args, want string }{
		{"without an action, the whole expression prints", "-name *.h -o -name a.*", "./a.c ./b.h"},
		{"an action binds tighter than -o", "-name *.h -o -name a.* -print", "./a.c"},
		{"-prune is no action", "-name lib -prune -o -name *.c", "./a.c ./lib"},
		{"-depth comes to a folder last", "lib -depth", "lib/c.c lib"},
		{"a star in -path passes slashes", "-path ./l*.c", "./lib/c.c"},
		{"-size rounds up to its unit", "-type f -size -1M", "./a.c"},
		{"a comma evaluates both sides", "b.h -false , -printf %s", "1"},
		{"-quit ends the walk", "-type f -print -quit", "./a.c"},
	} {
		got := enginetest.Call{Args: strings.Fields(c.args), Files: files}.Output(t, find.Run)
		assert.Equal(t, strings.Fields(c.want), strings.Fields(got), c.rule)
	}
}
