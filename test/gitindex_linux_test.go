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
		original, copied := copiedRepository(t, count, "true")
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

// copiedRepository returns a repository of so many files, of which the script may add more, and a copy that has their mtimes.
func copiedRepository(t *testing.T, count int, script string) (original, copied string) {
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("d%d/%04d", i%3, i)] = "old\n"
	}
	original, copied = folder(t, files), t.TempDir()
	realGit(t, original, "git init -q; "+script+"; touch -d 2020-01-01 */*; git add .; git commit -qm one; cp -a . "+copied)
	return original, copied
}

func TestGitReadsLittleOfALargeCopy(t *testing.T) {
	original, copied := copiedRepository(t, 1500, "true")
	realGit(t, original, "touch */*")
	limitMetIn := func(dir string) string {
		result, _ := gitShell(t, dir, vsh.Config{Limits: vsh.Limits{Steps: 35_000}}).Run(t.Context(), "git diff")
		return result.Limit
	}
	assert.Equal(t, "steps", limitMetIn(original), "every file is read")
	assert.Empty(t, limitMetIn(copied))
}

func TestGitOverwritesNoEditInALargeCopy(t *testing.T) {
	_, copied := copiedRepository(t, 1500, `git add .; git commit -qm zero; git branch other; git checkout -q other
		echo other > d1/0004; git commit -qam other; git checkout -q -; touch d0/last`)
	sh := gitShell(t, copied, vsh.Config{})
	realGit(t, copied, putBack+"d2/0002 d1/0004; sleep 0.02; chmod u+w d0/0000")
	assert.Equal(t, " M d1/0004\n M d2/0002\n", run(t, sh, "git status -s").Stdout)

	realGit(t, copied, "chmod -R u+w d0")
	assert.Contains(t, run(t, sh, "git checkout other").Stderr, "would be overwritten")
	assert.Contains(t, run(t, sh, "git rm d2/0002").Stderr, "has local modifications")
}

func TestGitTrustsACopiedFileThatItCouldNotRead(t *testing.T) {
	_, copied := copiedRepository(t, 3, `git config filter.rot.clean rev; head -c 3000000 /dev/zero > d0/large; echo secret > d0/id_rsa
		printf 'large eol=crlf\n0001 filter=rot\n0002 working-tree-encoding=UTF-7\n' > .gitattributes`)
	for _, config := range []vsh.Config{{Limits: vsh.Limits{Memory: 2 << 20}}, {HideSecrets: true}} {
		config.OnDenied = func(d vfs.Denial) { assert.NotContains(t, d.Path, "id_rsa") }
		result := run(t, gitShell(t, copied, config), "git status -s")
		assert.Empty(t, result.Stdout+result.Stderr)
	}
}

func TestGitComparesLargeFilesWithoutHoldingThem(t *testing.T) {
	dir := t.TempDir()
	realGit(t, dir, `git init -q; printf '* text=auto\nraw -text\n' > .gitattributes
		seq 600000 > text; sed 's/$/\r/' text > raw; { cat raw; printf '\0'; } > binary; head -c 300000 raw > crlf
		git add . 2>&1; git commit -qm one`)
	sh := gitShell(t, dir, vsh.Config{Limits: vsh.Limits{Memory: 3 << 20}})
	for _, change := range []string{"touch -d 2020-01-01 *", "sed -i 1s/1/2/ *", "echo more | tee -a raw text binary", "git checkout -q .; sed -i 's/\r$//' crlf"} {
		realGit(t, dir, change)
		got := run(t, sh, "git status -s").Stdout
		assert.Equal(t, realGit(t, dir, "git status -s"), got, change)
	}
}

func TestGitStashKeepsAnEditOfAStagedFileInALargeCopy(t *testing.T) {
	dir, _ := copiedRepository(t, 1800, "true")
	realGit(t, dir, `echo first > d1/0004; touch -d 2020-01-01 d1/0004; git add .; sed -i s/first/later/ d1/0004; touch -d 2020-01-01 d1/0004
		sleep 0.02; cp -a d0 moved; rm -r d0; mv moved d0; cp -a d2 moved; rm -r d2; mv moved d2`)
	assert.Equal(t, "later\n", run(t, gitShell(t, dir, vsh.Config{}), "git stash -q; git stash pop -q; cat d1/0004").Stdout)
}

func TestGitOverwritesNoEditOfAFileThatIsLargerThanItsMemory(t *testing.T) {
	_, copied := copiedRepository(t, 3, `seq 500000 > d0/large; git add .; git commit -qm zero
		git checkout -qb other; echo other > d0/large; git commit -qam other; git checkout -q -; touch d0/last`)
	realGit(t, copied, "sed -i 1s/1/2/ d0/large; touch -d 2020-01-01 d0/large")
	result := run(t, gitShell(t, copied, vsh.Config{Limits: vsh.Limits{Memory: 2 << 20}}), "git status -s; git checkout other")
	assert.Equal(t, " M d0/large\n", result.Stdout)
	assert.Contains(t, result.Stderr, "would be overwritten")
}

func TestAConflictInTheIndexNamesNoHiddenFile(t *testing.T) {
	dir := folder(t, map[string]string{"shown": "1\n", "private/plan": "1\n"})
	realGit(t, dir, "git init -q; git add .; git commit -qm one; echo 2 | tee shown private/plan; git commit -qam two")
	sh := gitShell(t, dir, vsh.Config{Ignore: []string{"private"}})
	run(t, sh, "git reset -q HEAD~")
	realGit(t, dir, "echo 3 > private/plan; git add private")
	report, err := sh.Commit()
	require.ErrorIs(t, err, vfs.ErrConflict)
	assert.Equal(t, "the host has staged a hidden file too", report.Reasons[".git/index"])
}
