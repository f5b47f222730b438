package vsh_test

import (
	"fmt"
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

// putBack edits files without changing their size or mtime: the first in place, and the second by replacing it.
const putBack = `put() { sleep 0.02; echo new > $1; sed -i s/old/new/ $2; touch -d 2020-01-01 $1 $2; }; put `

func TestGitSeesSuchEditsOfWhatTheHostStaged(t *testing.T) {
	t.Parallel()
	for name, count := range map[string]int{"small": 5, "large": 1500} {
		files := map[string]string{}
		for i := range count {
			files[fmt.Sprintf("d%d/%04d", i%3, i)] = "old\n"
		}
		original, copied := folder(t, files), t.TempDir()
		realGit(t, original, "touch -d 2020-01-01 */*; git init -q; git add .; git commit -qm one; cp -a . "+copied)
		for _, dir := range []string{original, copied} {
			sh := gitShell(t, dir, vsh.Config{})
			require.Empty(t, run(t, sh, "git status -s").Stdout)
			realGit(t, dir, putBack+"d0/0000 d1/0004") // a sample has the first file of all
			realGit(t, dir, "sleep 0.02;"+putBack+"d0/0003 d2/0002")
			const want = "d0/0000\nd0/0003\nd1/0004\nd2/0002\n"
			for _, script := range []string{"git status -s | cut -c4-", "git diff --name-only", "git ls-files -m", "git add -u; git diff --cached --name-only"} {
				assert.Equal(t, want, run(t, sh, script).Stdout, "%s, %s, copied: %v", script, name, dir == copied)
			}
		}
	}
}

func TestGitReadsLittleOfALargeCopy(t *testing.T) {
	files := map[string]string{}
	for i := range 1500 {
		files[fmt.Sprintf("d%d/%d", i%3, i)] = "old\n"
	}
	original, copied := folder(t, files), t.TempDir()
	realGit(t, original, "touch -d 2020-01-01 */*; git init -q; git add .; git commit -qm one; cp -a . "+copied)
	realGit(t, original, "touch */*")
	limitMetIn := func(dir string) string {
		result, _ := gitShell(t, dir, vsh.Config{Limits: vsh.Limits{Steps: 35_000}}).Run(t.Context(), "git diff")
		return result.Limit
	}
	assert.Equal(t, "steps", limitMetIn(original), "every file is read")
	assert.Empty(t, limitMetIn(copied))
}

func TestGitTrustsACopiedFileWhoseFilterItCannotRun(t *testing.T) {
	original, copied := folder(t, map[string]string{".gitattributes": "coded filter=rot\n", "coded": "text\n"}), t.TempDir()
	realGit(t, original, "touch -d 2020-01-01 coded; git init -q; git config filter.rot.clean rev; git add .; git commit -qm one; cp -a . "+copied)
	result := run(t, gitShell(t, copied, vsh.Config{}), "git status -s")
	assert.Empty(t, result.Stdout+result.Stderr)
}
