package overlay

import (
	"syscall"
	"testing"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/kernel/sched"
)

func TestNamesThatWindowsReadsOtherwiseAreRefused(t *testing.T) {
	source := afero.NewMemMapFs()
	require.NoError(t, afero.WriteFile(source, "REAL~1.TXT", nil, 0o644))
	f, err := New(Config{Workspace: Mount{Path: "/w", Source: source}, MaxBytes: 1 << 20, MaxEntries: 100, Sched: sched.New()})
	require.NoError(t, err)
	f.workspace.windowsNames = true
	view := f.View()
	require.NoError(t, view.WriteFile("plain", nil, 0o644))

	for _, name := range []string{`.git\hooks\pre-commit`, ".env::$DATA", ".env.", ".env ", "GIT~1", "ENV~12.LOC", "nul", "COM1.txt", "a?", "a\tb"} {
		assert.ErrorIs(t, view.WriteFile(name, nil, 0o644), syscall.EINVAL, name)
		assert.ErrorIs(t, view.Mkdir(name, 0o755), syscall.EINVAL, name)
		assert.ErrorIs(t, view.Rename("plain", name), syscall.EINVAL, name)
		assert.NoError(t, view.WriteFile("/tmp/"+name, nil, 0o644), "nothing there reaches the host")
	}
	for _, name := range []string{"REAL~1.TXT", "notes~", "a-long-name~1", "console", "com10", "a b.c"} {
		assert.NoError(t, view.WriteFile(name, nil, 0o644), name)
	}
	assert.True(t, hasWindowsNames(&hostDir{`C:\work`}))
}
