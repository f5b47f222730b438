package main

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withState returns a way to invoke the program on a folder, always with the same state.
func withState(t *testing.T, dir string) func(args ...string) outcome {
	state := t.TempDir() + "/state"
	return func(args ...string) outcome {
		return invoke(t, nil, append([]string{"-w", dir, "--state", state}, args...)...)
	}
}

func TestTheStatusMarksAConflictBeforeTheCommit(t *testing.T) {
	dir := workspace(t)
	vsh := withState(t, dir)
	vsh("-c", "echo mine > a; seq 3 > new.txt")
	require.NoError(t, os.WriteFile(dir+"/a", []byte("theirs\n"), 0o644))

	assert.Regexp(t, `conflict +a\b`, vsh("--status").stdout)
	assert.Regexp(t, `^created +new.txt +\+3 -0\n$`, vsh("--status", "--only", "*.txt").stdout)
	var report struct {
		Status struct{ Files []map[string]any }
	}
	require.NoError(t, json.Unmarshal([]byte(vsh("--status", "--json").stdout), &report))
	require.Len(t, report.Status.Files, 2)
	assert.NotEmpty(t, report.Status.Files[0]["conflict"])

	assert.NotZero(t, vsh("--commit").status)
	assert.NoFileExists(t, dir+"/new.txt")
	assert.Zero(t, vsh("--commit", "--only", "*.txt").status)
	assert.Equal(t, "1\n2\n3\n", onHost(dir, "new.txt"))
	assert.Equal(t, "theirs\n", onHost(dir, "a"))
}

func TestCommittedRunsAreListedShownAndUndone(t *testing.T) {
	dir := workspace(t)
	vsh := withState(t, dir)
	for _, script := range []string{"echo one >> a", "cat a", "echo two >> a", "rm a"} {
		require.Zero(t, vsh("--commit", "-c", script).status)
	}
	assert.Regexp(t, `(?s)1: echo one >> a.*2: cat a.*4: rm a`, vsh("--log").stdout)
	assert.Contains(t, vsh("--diff", "--entry", "3").stdout, " one\n+two\n")

	assert.Zero(t, vsh("--undo").status)
	assert.Equal(t, "old\none\ntwo\n", onHost(dir, "a"))
	assert.Zero(t, vsh("--undo", "2").status)
	assert.Equal(t, "old\n", onHost(dir, "a"))
	assert.Contains(t, vsh("--undo").stderr, "nothing to undo")
}

func TestAHistoryOfZeroKeepsNothing(t *testing.T) {
	dir := workspace(t)
	vsh := withState(t, dir)
	require.Zero(t, vsh("--history", "0", "--commit", "-c", "rm a").status)
	assert.NotZero(t, vsh("--undo").status)
	assert.NoFileExists(t, dir+"/a")
}

func TestAStateFollowsItsWorkspaceOnlyWhenTold(t *testing.T) {
	dir, state := workspace(t), t.TempDir()+"/state"
	invoke(t, nil, "-w", dir, "--state", state, "-c", "mv a b")
	moved := t.TempDir() + "/moved"
	require.NoError(t, os.Rename(dir, moved))

	refused := invoke(t, nil, "-w", moved, "--state", state, "--commit")
	assert.NotZero(t, refused.status)
	assert.Contains(t, refused.stderr, dir)
	assert.Contains(t, refused.stderr, "--workspace-moved")
	assert.Zero(t, invoke(t, nil, "-w", moved, "--state", state, "--workspace-moved").status)
	assert.Zero(t, invoke(t, nil, "-w", moved, "--state", state, "--commit").status)
	assert.Equal(t, "old\n", onHost(moved, "b"))
}

func TestAStateInTheWorkspaceIsHiddenFromScripts(t *testing.T) {
	dir := workspace(t)
	flags := []string{"-w", dir, "--state", dir + "/my state", "--commit", "-c"}
	require.Zero(t, invoke(t, nil, append(flags, "git init -q; git add -A; x=kept")...).status)
	assert.Equal(t, "a\nwindows.sh\n", invoke(t, nil, append(flags, "git ls-files; rm -rf ./* .git")...).stdout)
	assert.NoDirExists(t, dir+"/.git")
	assert.Equal(t, "kept\n", invoke(t, nil, append(flags, "ls -A; echo $x")...).stdout)
}
