// Package enginetest runs an engine, such as awk's, as a process of a shell, for the tests beside it.
package enginetest

import (
	"path"
	"strings"
	"testing"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/proc"
)

// A Call is what the engine's process is given.
type Call struct {
	Args  []string // after its name
	Stdin string
	Files map[string]string // of the workspace, by path
}

// Output runs the engine, and returns its standard output and error in the order written.
func (c Call) Output(t *testing.T, engine proc.Command) string {
	t.Helper()
	sh, err := vsh.New(vsh.Config{Deterministic: true})
	require.NoError(t, err)
	defer func() { require.NoError(t, sh.Close()) }()
	for name, content := range c.Files {
		require.NoError(t, sh.FS().MkdirAll(path.Dir(name), 0o755))
		require.NoError(t, afero.WriteFile(sh.FS(), name, []byte(content), 0o644))
	}
	args := append([]string{"engine"}, c.Args...)
	result, err := sh.RunCommand(t.Context(), engine, args, vsh.Stdin(strings.NewReader(c.Stdin)), vsh.Merged())
	require.NoError(t, err)
	require.Empty(t, result.Panics)
	return result.Stdout
}
