package vsh_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

func statOf(t *testing.T, name string) (st unix.Stat_t) {
	t.Helper()
	require.NoError(t, unix.Lstat(name, &st))
	return st
}

func TestACommitKeepsOwnersAndAttributes(t *testing.T) {
	for script, name := range map[string]string{"echo 2 >> f": "f", "sed -i s/1/2/ f": "f", "mv f g": "g", "mv f g; echo 2 >> g": "g", "chmod +x f": "f"} {
		sh, dir := onFolder(t, map[string]string{"f": "1\n"}, vsh.Config{})
		if os.Chown(dir+"/f", 4321, 8765) != nil || unix.Setxattr(dir+"/f", "user.colour", []byte("blue"), 0) != nil {
			t.Skip("this needs root, and a filesystem with extended attributes")
		}
		run(t, sh, script)
		mustCommit(t, sh)
		st := statOf(t, dir+"/"+name)
		assert.Equal(t, []uint32{4321, 8765}, []uint32{st.Uid, st.Gid}, script)
		value := make([]byte, 4)
		_, err := unix.Getxattr(dir+"/"+name, "user.colour", value)
		assert.NoError(t, err, script)
	}
}

func TestACommitKeepsHardLinks(t *testing.T) {
	sh, dir := onFolder(t, map[string]string{"f": "1\n", "d/keep": "", "shared": "s\n", ".git/config": "", ".git/HEAD": "ref: refs/heads/main\n"}, vsh.Config{})
	outside := t.TempDir() + "/outside"
	require.NoError(t, os.Link(dir+"/f", dir+"/d/g"))
	require.NoError(t, os.Link(dir+"/shared", outside))
	require.NoError(t, os.Link(dir+"/.git/config", dir+"/notes"))
	run(t, sh, "echo 2 >> f; seq 3 > new; ln new also; ln d/keep kept")
	assert.Contains(t, statusOf(t, sh), "modified  d/g  +1 -0")
	mustCommit(t, sh)
	assert.Equal(t, "1\n2\n", textOf(t, dir+"/d/g"))
	for _, pair := range [][2]string{{"f", "d/g"}, {"new", "also"}, {"d/keep", "kept"}} {
		assert.Equal(t, statOf(t, dir+"/"+pair[0]).Ino, statOf(t, dir+"/"+pair[1]).Ino, pair)
	}

	run(t, sh, `printf '[core]\n\tfsmonitor = evil\n' >> notes; echo more >> shared`)
	_, err := sh.Commit()
	require.ErrorIs(t, err, vfs.ErrConflict)
	report, err := sh.CommitWith(vfs.CommitOptions{Overwrite: true})
	require.NoError(t, err)
	assert.Equal(t, []string{".git/config", "notes"}, report.HeldBack)
	assert.Equal(t, "s\n"+"s\nmore\n", textOf(t, outside)+textOf(t, dir+"/shared"))
}

func TestALargeFileIsPatchedAndKeepsItsHoles(t *testing.T) {
	const size = 3 << 30
	config := vsh.Config{Limits: vsh.Limits{Disk: 1 << 20}, History: 1 << 20}
	sh, dir := onFolder(t, map[string]string{"large": "start\n", "small": "start\n"}, config)
	require.NoError(t, os.Truncate(dir+"/large", size))
	require.NoError(t, os.Truncate(dir+"/small", 4<<20))
	before := statOf(t, dir+"/large")
	const ends = "head -c 5 large; tail -c 5 large; wc -c < large"
	assert.Empty(t, run(t, sh, "echo line | tee -a large small; printf S 1<> large").Stderr)
	config.Workspace = vfs.Dir(dir)
	state := saved(t, sh)
	assert.Less(t, len(state), 1<<20)
	sh = loaded(t, state, config)
	assert.Equal(t, "Startline\n3221225477\n", run(t, sh, ends).Stdout)
	mustCommit(t, sh)
	assert.Equal(t, "Startline\n3221225477\n", run(t, sh, ends).Stdout)
	assert.Equal(t, before.Ino, statOf(t, dir+"/large").Ino)
	assert.Less(t, statOf(t, dir+"/large").Blocks+statOf(t, dir+"/small").Blocks, int64(1024))

	_, err := sh.UndoOnHost(1)
	require.NoError(t, err)
	assert.Equal(t, "start\x00\x00\x00\x00\x003221225472\n", run(t, sh, ends).Stdout)
	assert.Empty(t, sh.Changes())
}

func TestARecordOfACommitFromElsewhereIsNotCarriedOut(t *testing.T) {
	var dir string
	injected := &fault{}
	for at := 1; ; at++ {
		dir = folder(t, map[string]string{"a": "1\n"})
		sh := newShell(t, vsh.Config{Workspace: faultyLinker{faultyHost{vfs.Dir(dir), injected}}})
		run(t, sh, "echo 2 > a")
		injected.arm(at, true)
		_, err := sh.Commit()
		injected.arm(0, false)
		if err != nil && strings.Contains(err.Error(), "unfinished") {
			break
		}
		require.Less(t, at, 1000)
	}
	copied := copyOf(t, dir, t.TempDir()+"/copy")
	elsewhere := newShell(t, vsh.Config{Workspace: vfs.Dir(copied)})
	assert.Equal(t, "1\n", run(t, elsewhere, "cat a; touch b; mkdir .vsh-commit-x").Stdout)
	_, err := elsewhere.Commit()
	assert.ErrorContains(t, err, "another folder")

	result := run(t, newShell(t, vsh.Config{Workspace: vfs.Dir(dir)}), "cat a; ls -A")
	assert.Equal(t, "2\na\n", result.Stdout)
	assert.Contains(t, result.Stderr, "is now finished")
}
