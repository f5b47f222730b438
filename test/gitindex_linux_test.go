package vsh_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

func TestGitSeesAnEditWhoseTimeWasPutBack(t *testing.T) {
	dir := folder(t, map[string]string{"edited": "old\n", "replaced": "old\n", "same": "old\n", "touched": "old\n"})
	realGit(t, dir, "touch -d 2020-01-01 *; git init -q")
	sh := gitShell(t, dir, vsh.Config{})
	require.Empty(t, run(t, sh, "git add .; git commit -qm one; touch touched; git status -s").Stdout)
	realGit(t, dir, "sleep 0.02; echo new | tee edited touched; sed -i s/old/new/ replaced; touch -r same edited replaced touched")
	const want = " M edited\n M replaced\n M touched\n"
	assert.Equal(t, want, run(t, sh, "git status -s").Stdout)

	_, err := sh.CommitWith(vfs.CommitOptions{})
	require.NoError(t, err)
	assert.Equal(t, want, run(t, gitShell(t, dir, vsh.Config{}), "git status -s").Stdout)
	assert.Equal(t, want, realGit(t, dir, "git status -s"))
}

func TestGitNamesAnIndexThatItCannotReach(t *testing.T) {
	result := run(t, gitShell(t, t.TempDir(), vsh.Config{}), "git init -q; ln -s loop loop; GIT_INDEX_FILE=loop git status")
	assert.Equal(t, 128, result.ExitCode)
	assert.Contains(t, result.Stderr, "index file open failed")
}
