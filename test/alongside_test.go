package vsh_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

// These tests have a person go on working in the repository while a shell's changes are pending.

func besideAPerson(t *testing.T, start string) (sh *vsh.Shell, dir string) {
	dir = repositoryWith(t, start)
	return newShell(t, dayConfig(vfs.Dir(dir))), dir
}

func TestAnUndoWritesOnlyWhatWasCommitted(t *testing.T) {
	for _, runs := range [][2]string{
		{"echo unreviewed > a", "git checkout -q a"},
		{"echo x > f", "rm f"},
		{"rm b", "git reset -q --hard"},
		{"echo x >> a; git commit -qam m", "git reset -q --hard HEAD~"},
		{"echo x >> a; git commit -qam m; git branch x", "git branch -qD x"},
	} {
		sh, dir := besideAPerson(t, "true")
		untouched := contents(t, os.DirFS(dir))
		run(t, sh, runs[0])
		pending := contents(t, sh.IOFS())
		run(t, sh, runs[1])
		_, err := sh.UndoOnHost(1)
		require.NoError(t, err, runs)
		assert.Equal(t, untouched, contents(t, os.DirFS(dir)), runs)
		assert.Equal(t, pending, contents(t, sh.IOFS()), runs)
	}
}

func TestAnEditToAFileThatTheHostRemovesIsAConflict(t *testing.T) {
	for _, removal := range []string{"rm d/f", "git mv d/f g", "rm -r d"} {
		for _, edit := range []string{"sed -i 1d d/f", "echo x >> d/f"} {
			sh, dir := besideAPerson(t, "mkdir d; seq 3 > d/f; git add d")
			run(t, sh, edit)
			realGit(t, dir, removal)
			report, err := sh.Commit()
			assert.ErrorIs(t, err, vfs.ErrConflict)
			assert.Equal(t, "the host has deleted it", report.Reasons["d/f"], removal)
			require.NoError(t, sh.Discard("d/f"))
			assert.NotZero(t, run(t, sh, "test -e d/f").ExitCode)
		}
	}
}

func TestAPendingIndexFollowsTheHostsCommits(t *testing.T) {
	sh, dir := besideAPerson(t, "true")
	run(t, sh, "echo x >> a; git add a")
	realGit(t, dir, "echo n > n; echo more >> b; git add n b; git commit -qm theirs")
	sh = reloaded(t, sh, dayConfig(vfs.Dir(dir)))
	assert.Equal(t, "M  a\n", run(t, sh, "git status -s; git commit -qm mine").Stdout)
	mustCommit(t, sh)
	assert.Equal(t, "mine\n\na\n", realGit(t, dir, "git show --name-only --format=%s; git status -s"))
}

func TestASearchDoesNotShowAScriptAnEdit(t *testing.T) {
	for _, glance := range []string{"git diff --stat", "grep -rl none .", "rg none"} {
		sh, dir := besideAPerson(t, "true")
		run(t, sh, "cat a")
		realGit(t, dir, "sed -i s/^2$/two/ a")
		run(t, sh, glance)
		run(t, sh, "seq 21 > a")
		assert.Equal(t, []string{"a"}, mustCommit(t, sh).Merged, glance)
		assert.Equal(t, "two\n21\n", realGit(t, dir, "sed -n '2p;$p' a"), glance)
	}
	sh, dir := besideAPerson(t, "true")
	run(t, sh, "cat a")
	realGit(t, dir, "sed -i s/^2$/two/ a")
	run(t, sh, "git stash -q")
	mustCommit(t, sh)
	assert.Equal(t, "two\n", realGit(t, dir, "git status -s; git show stash:a | sed -n 2p"))
}

func TestAnUndoFollowsRefsThatWerePacked(t *testing.T) {
	for _, start := range []string{"git branch old", "git branch old; git pack-refs --all"} {
		for _, runs := range []string{
			"git tag v1; git branch z",
			"git branch -qD old",
			"echo x >> a; git commit -qam one | echo y >> a; git commit -qam two",
		} {
			sh, dir := besideAPerson(t, start)
			const look = "git for-each-ref | grep -v theirs; git status -s; git fsck --no-dangling"
			before := realGit(t, dir, look)
			for script := range strings.SplitSeq(runs, " | ") {
				run(t, sh, script)
				mustCommit(t, sh)
			}
			realGit(t, dir, "git tag theirs $(git rev-list --max-parents=0 HEAD); git gc -q")
			_, err := reloaded(t, sh, dayConfig(vfs.Dir(dir))).UndoOnHost(len(sh.History()))
			require.NoError(t, err, "%s; %s", start, runs)
			assert.Equal(t, before+"theirs\n", realGit(t, dir, look+"; git tag"), "%s; %s", start, runs)
		}
	}
}

func TestAnUndoThatTheHostCannotTakeChangesNothing(t *testing.T) {
	dir := folder(t, map[string]string{"a": "1\n"})
	sh := newShell(t, dayConfig(vfs.Dir(dir)))
	run(t, sh, "git init -q; git add .; git commit -qm first")
	mustCommit(t, sh)
	realGit(t, dir, "echo mine >> a; git stash -q")
	_, err := sh.UndoOnHost(1)
	assert.Error(t, err)
	assert.Empty(t, sh.Changes())
	assert.False(t, sh.History()[0].Undone)
}

func TestABranchInAWorkTreeIsNotDeleted(t *testing.T) {
	sh, dir := besideAPerson(t, "git branch f")
	run(t, sh, "git branch -qD f")
	realGit(t, dir, "git worktree add -q "+t.TempDir()+"/tree f")
	_, err := sh.Commit()
	assert.ErrorIs(t, err, vfs.ErrConflict)
}

func TestAnIndexDoesNotVouchForAnEditInTheSecondOfTheHosts(t *testing.T) {
	sh, dir := besideAPerson(t, `git config core.trustctime false; touch -d @1000000000.1 b; git add b
		echo c > b; touch -d @1000000000.9 b; touch -d @1000000000.5 .git/index`)
	run(t, sh, "echo n > n; git add n")
	mustCommit(t, sh)
	assert.Equal(t, " M b\nA  n\n", realGit(t, dir, "git status -s"))
}
