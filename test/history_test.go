package vsh_test

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

func mustUndo(t *testing.T, sh *vsh.Shell, count int) []vsh.HistoryEntry {
	t.Helper()
	undone, err := sh.Undo(count)
	require.NoError(t, err)
	return undone
}

func TestEachRunIsAnEntry(t *testing.T) {
	sh, _ := onFolder(t, map[string]string{"a": "1\n"}, vsh.Config{History: 1 << 20, Deterministic: true})
	for _, script := range []string{"echo 2 >> a", "cat a\nfalse", "mv a b"} {
		run(t, sh, script)
	}
	assert.Equal(t, int64(3), mustUndo(t, sh, 1)[0].Number)
	var log strings.Builder
	for _, entry := range sh.History() {
		log.WriteString(entry.String())
	}
	assert.Equal(t, `1: echo 2 >> a
    2025-01-01T00:00:00Z, status 0
    modified a
2: cat a …
    2025-01-01T00:00:00Z, status 1
3: mv a b
    2025-01-01T00:00:00Z, status 0, undone
    renamed  a -> b
`, log.String())
	patch, _ := patchOf(t, sh, vsh.OfEntry(1))
	assert.Contains(t, patch, " 1\n+2\n")
	_, err := sh.Undo(2)
	assert.ErrorIs(t, err, vsh.ErrNothingToUndo)
	assert.Equal(t, int64(1), mustUndo(t, sh, 1)[0].Number)
	assert.Empty(t, sh.Changes())
}

func TestRandomRunsAreUndoneInTurn(t *testing.T) {
	for seed := range uint64(45) {
		random := rand.New(rand.NewPCG(seed, 22))
		dir := folder(t, startingFiles)
		config := vsh.Config{Workspace: vfs.Dir(dir), History: 1 << 20, WriteThrough: seed%3 == 0}
		sh := newShell(t, config)
		var states []map[string]string
		log := ""
		for range 4 {
			before := contents(t, sh.IOFS())
			script := strings.Join(strings.SplitAfter(randomScript(random), "\n")[:4], "")
			log += script + "--\n"
			if len(run(t, sh, script).Changes) > 0 {
				states = append(states, before)
			}
			if seed%3 == 1 && random.IntN(2) == 0 {
				log += "commit\n"
				mustCommit(t, sh)
			}
		}
		for len(states) > 0 {
			sh = reloaded(t, sh, config)
			count := 1 + random.IntN(len(states))
			_, err := sh.Undo(count)
			require.NoError(t, err, "seed %d\n%s", seed, log)
			states = states[:len(states)-count+1]
			require.Equal(t, states[len(states)-1], contents(t, sh.IOFS()), "seed %d\n%s", seed, log)
			states = states[:len(states)-1]
		}
		if !config.WriteThrough {
			mustCommit(t, sh)
		}
		require.Equal(t, startingFiles, contents(t, os.DirFS(dir)), "seed %d\n%s", seed, log)
	}
}

func TestAWreckIsTakenBackOnTheHostAfterARestart(t *testing.T) {
	for _, wreck := range []string{"rm -rf src", "git reset -q --hard HEAD~", "rm -rf .git", "git checkout -q -b new; git commit -qam more", "git stash -q; git clean -qfd"} {
		dir := repositoryWith(t, `mkdir src; seq 9 > src/x; git add .; git commit -qm second; echo uncommitted >> a; echo u > untracked
			printf '#!/bin/sh\n' > .git/hooks/pre-push; git config alias.x '!true'`)
		const look = "git status -s; git log --all --format=%s%d; git reflog; cat a src/x .git/hooks/pre-push .git/config; git fsck --no-dangling"
		before := realGit(t, dir, look)
		config := dayConfig(vfs.Dir(dir))
		config.WriteThrough = true
		sh := newShell(t, config)
		assert.Empty(t, run(t, sh, wreck).HeldBack)
		require.NotEqual(t, before, realGit(t, dir, "{ "+look+"; } 2>&1; touch b; git status; true"), wreck)
		mustUndo(t, reloaded(t, sh, config), 1)
		assert.Equal(t, before, realGit(t, dir, look), wreck)
	}
}

func TestAnUndoNeverOverwritesALaterEdit(t *testing.T) {
	sh, dir := onFolder(t, map[string]string{"f": tenLines, "g": "g\n"}, vsh.Config{History: 1 << 20, WriteThrough: true})
	run(t, sh, "sed -i 1d f")
	run(t, sh, "echo mine > new; rm g")
	write(t, dir+"/new", "theirs\n")
	_, err := sh.Undo(1)
	require.ErrorIs(t, err, vfs.ErrConflict)
	assert.ErrorContains(t, err, "new")
	assert.NoFileExists(t, dir+"/g")

	require.NoError(t, os.Remove(dir+"/new"))
	write(t, dir+"/f", textOf(t, dir+"/f")+"theirs\n")
	mustUndo(t, sh, 2)
	assert.Equal(t, map[string]string{"f": tenLines + "theirs\n", "g": "g\n"}, contents(t, os.DirFS(dir)))
}

func TestUndoOnHostCommitsNothingElse(t *testing.T) {
	sh, dir := onFolder(t, map[string]string{"a": "1\n"}, vsh.Config{History: 1 << 20})
	run(t, sh, "echo unreviewed > b")
	run(t, sh, "rm a; echo more >> b")
	mustCommit(t, sh, "a")
	_, err := sh.UndoOnHost(1)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a": "1\n"}, contents(t, os.DirFS(dir)))
	assert.Equal(t, "unreviewed\n", run(t, sh, "cat b").Stdout)
}

func TestTheHistoryIsBoundedAndTheOldestGoesFirst(t *testing.T) {
	files := map[string]string{"large": strings.Repeat("x", 300_000), "moved": strings.Repeat("y", 300_000)}
	config := vsh.Config{History: 200_000, WriteThrough: true}
	sh, dir := onFolder(t, files, config)
	run(t, sh, "mv moved there")
	mustUndo(t, sh, 1)
	assert.Equal(t, files, contents(t, os.DirFS(dir)), "a move costs the history nothing")
	for range 20 {
		run(t, sh, "head -c 30000 /dev/urandom > f")
	}
	entries := sh.History()
	assert.Less(t, len(entries), 7)
	assert.Equal(t, int64(21), entries[len(entries)-1].Number)
	assert.Less(t, len(saved(t, sh)), 250_000)
	run(t, sh, "rm large")
	_, err := sh.Undo(1)
	assert.ErrorContains(t, err, "did not fit")
}

func TestTheHistoryShowsNothingThatTheRulesNowHide(t *testing.T) {
	sh, dir := onFolder(t, map[string]string{"key": "hunter2\n"}, vsh.Config{History: 1 << 20, WriteThrough: true})
	run(t, sh, "rm key")
	sh = reloaded(t, sh, vsh.Config{Workspace: vfs.Dir(dir), Ignore: []string{"key"}})
	patch, _ := patchOf(t, sh, vsh.OfEntry(1))
	assert.Empty(t, patch)
	_, err := sh.Undo(1)
	assert.ErrorContains(t, err, "hide")
}

func TestUndoingARefIsHeldToTheMemoryLimit(t *testing.T) {
	dir := t.TempDir()
	realGit(t, dir, "git init -q -b main; git commit -q --allow-empty -m one")
	sh := gitShell(t, dir, vsh.Config{History: 1 << 20, WriteThrough: true, Limits: vsh.Limits{Memory: 2 << 20}})
	require.Zero(t, run(t, sh, "git branch topic").ExitCode)
	realGit(t, dir, `git pack-refs --all; seq -f "$(git rev-parse HEAD) refs/tags/%06g" 50000 >> .git/packed-refs`)
	_, err := sh.Undo(1)
	require.ErrorContains(t, err, "memory limit")
	assert.Contains(t, realGit(t, dir, "git branch"), "topic")

	realGit(t, dir, "sed -i /tags/d .git/packed-refs")
	mustUndo(t, sh, 1)
	assert.NotContains(t, realGit(t, dir, "git branch"), "topic")
}
