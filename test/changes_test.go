package vsh_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

var startingFiles = map[string]string{"a": "1\n2\n3\n", "b": "no newline", "d/a": "\x00binary\xff", "d/e/b": "deep\n", "l": "-> a"}

func describe(changes []vfs.Change) (lines []string) {
	for _, c := range changes {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(c.Kind, " ", c.Path, " ", c.From)))
	}
	return lines
}

func TestChangesAreNet(t *testing.T) {
	sh := newShell(t, vsh.Config{Workspace: vfs.Dir(folder(t, startingFiles))})
	result := run(t, sh, `echo x > t; rm t; cat a > /tmp/a; cat /tmp/a > a; touch b; echo new > n; mv d/e moved; rm l; mkdir empty; chmod +x d/a`)
	pending := []string{"modified d/a", "created empty", "deleted l", "renamed moved/b d/e/b", "created n"}
	assert.Equal(t, pending, describe(result.Changes))
	assert.Equal(t, []string{"modified n"}, describe(run(t, sh, `echo more >> n`).Changes))
	assert.Empty(t, run(t, sh, `echo more >> n`, vsh.SkipChanges()).Changes)
	assert.Equal(t, pending, describe(sh.Changes()))
}

func randomScript(rng *rand.Rand) (script string) {
	names := []string{"a", "b", "c", "d", "d/a", "d/e", "d/e/b", "l", "'sp ace'", `$'t\tab"é'`, "c/x"}
	steps := []string{"echo %[3]d >> %[1]s", "printf %[3]d > %[1]s", `printf '\0%[3]d' > %[1]s`, ": > %[1]s", "rm -rf %[1]s", "mv -T %[1]s %[2]s", "mv -T %[1]s %[2]s",
		"cp -rT %[1]s %[2]s", "mkdir -p %[1]s", "ln -sT %[1]s %[2]s", "[ -f %[1]s ] && chmod +x %[1]s"}
	for range 12 {
		script += fmt.Sprintf(steps[rng.IntN(len(steps))]+" #%[1]s%[2]s%[3]d\n", names[rng.IntN(len(names))], names[rng.IntN(len(names))], rng.IntN(100))
	}
	return script
}

func TestOverlayPatchCommitAndSaveAgree(t *testing.T) {
	_, noGit := exec.LookPath("git")
	for seed := range uint64(120) {
		script, dir := randomScript(rand.New(rand.NewPCG(seed, 5))), folder(t, startingFiles)
		config := vsh.Config{Workspace: vfs.Dir(dir)}
		sh := newShell(t, config)
		run(t, sh, script)
		want := contents(t, sh.IOFS())

		var patch, saved bytes.Buffer
		_, err := sh.Diff(&patch)
		require.NoError(t, err, script)
		if noGit == nil {
			patched := folder(t, startingFiles)
			apply := exec.Command("git", "apply", "--allow-empty")
			apply.Dir, apply.Stdin = patched, strings.NewReader(patch.String())
			output, err := apply.CombinedOutput()
			require.NoError(t, err, "%s%s%s", script, output, &patch)
			require.Equal(t, want, contents(t, os.DirFS(patched)), "%s%s", script, &patch)
		}

		_, err = sh.Save(&saved)
		require.NoError(t, err, script)
		loaded, err := vsh.Load(&saved, config)
		require.NoError(t, err, script)
		require.Equal(t, want, contents(t, loaded.IOFS()), script)
		require.Equal(t, sh.Changes(), loaded.Changes(), script)

		_, err = []*vsh.Shell{sh, loaded}[seed%2].Commit()
		require.NoError(t, err, script)
		require.Equal(t, want, contents(t, os.DirFS(dir)), script)
		require.NoError(t, loaded.Close())
	}
}

func TestAConflictStopsTheWholeCommit(t *testing.T) {
	dir := folder(t, startingFiles)
	sh := newShell(t, vsh.Config{Workspace: vfs.Dir(dir)})
	run(t, sh, `echo mine > a; echo mine > new; echo fine > other; mv d/e e`)
	for _, name := range []string{"a", "new", "d/e/b"} {
		require.NoError(t, os.WriteFile(dir+"/"+name, []byte("theirs\n"), 0o644))
	}
	report, err := sh.Commit()
	require.ErrorIs(t, err, vfs.ErrConflict)
	assert.Equal(t, []string{"a", "d/e/b", "e/b", "new"}, report.Conflicts)
	assert.NoFileExists(t, dir+"/other")
	var patch strings.Builder
	_, err = sh.Diff(&patch)
	require.NoError(t, err)
	assert.Contains(t, patch.String(), "-3\n+mine\n", "the diff is against the file as the shell took it")

	_, err = sh.Commit("other")
	require.NoError(t, err)
	require.NoError(t, sh.Discard("e", "d"))
	assert.ErrorIs(t, sh.Discard("b"), vfs.ErrNoChange)
	_, err = sh.Commit()
	require.ErrorIs(t, err, vfs.ErrConflict)
	report, err = sh.CommitWith(vfs.CommitOptions{Overwrite: true})
	require.NoError(t, err)
	assert.Equal(t, []string{"modified a", "modified new"}, describe(report.Written))
	assert.Equal(t, "mine\nfine\ntheirs\n", run(t, sh, "cat a other d/e/b").Stdout)
}

func TestWriteThroughGoesOnAfterAConflict(t *testing.T) {
	dir := folder(t, startingFiles)
	sh := newShell(t, vsh.Config{Workspace: vfs.Dir(dir), WriteThrough: true})
	theirs := writerFunc(func() { _ = os.WriteFile(dir+"/a", []byte("theirs\n"), 0o644) })
	result := run(t, sh, `echo mine > a; exec 3> log; echo one >&3; echo`, vsh.Stdout(theirs))
	assert.Equal(t, []vsh.Conflict{{Path: "a", Kept: "/tmp/vsh-conflicts/a", Reason: "the host has changed it too"}}, result.Conflicts)
	assert.Equal(t, "theirs\nmine\n", run(t, sh, `cat a /tmp/vsh-conflicts/a; echo two >&3`).Stdout)
	assert.Equal(t, "one\ntwo\n", contents(t, os.DirFS(dir))["log"])
}

func TestCommitHoldsBackWhatGitWouldRun(t *testing.T) {
	dir := folder(t, map[string]string{".git/config": "[core]\n\thooksPath = scripts\n[alias]\n\tst = status\n"})
	sh := newShell(t, vsh.Config{Workspace: vfs.Dir(dir)})
	run(t, sh, `mkdir -p .git/hooks scripts sub/.git bare other; echo x | cat > .git/hooks/pre-commit; echo x > scripts/pre-push; echo x > .git/hooks/a.sample
		printf '[user]\n\tname = me\n' >> .git/config; printf '[core]\n\tfsmonitor = x\n' > sub/.git/config; cp sub/.git/config bare; : > bare/HEAD
		echo 'gitdir: ../bare' > other/.git; : > tool; chmod 6755 tool`)
	report, err := sh.Commit()
	require.NoError(t, err)
	assert.Equal(t, []string{".git/hooks/pre-commit", "bare/config", "other/.git", "scripts/pre-push", "sub/.git/config"}, report.HeldBack)
	assert.Contains(t, contents(t, os.DirFS(dir))[".git/config"], "name = me")
	info, err := os.Stat(dir + "/tool")
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o755), info.Mode())
	report, err = sh.CommitWith(vfs.CommitOptions{AllowGitHooks: true})
	require.NoError(t, err)
	assert.Len(t, report.Written, 5)
}

func TestForksAndCheckpointsAreIndependent(t *testing.T) {
	sh := newShell(t, vsh.Config{})
	run(t, sh, `a=(1); s=x; s+=y; f() { echo "${a[@]}" $s $(cat /workspace/file) $PWD; }; echo 1 > file; cd /tmp`)
	checkpoint, err := sh.Checkpoint()
	require.NoError(t, err)
	fork, err := sh.Fork()
	require.NoError(t, err)
	defer func() { _ = fork.Close() }()
	assert.Equal(t, "1 2 xy2 1 2 /\n", run(t, sh, `a+=(2); s+=2; echo 2 >> ../workspace/file; cd /; f; sleep 1000 &`).Stdout)
	assert.Equal(t, "1 3 xy3 1 3 /tmp\n", run(t, fork, `a+=(3); s+=3; echo 3 >> ../workspace/file; f`).Stdout)
	endedJobs, err := sh.Restore(checkpoint)
	require.NoError(t, err)
	assert.True(t, endedJobs)
	assert.Equal(t, "1 xy 1 /tmp\n", run(t, sh, `f; jobs`).Stdout)
}

// sampleScript made testdata/state/v1.hex, which every later version must open.
const sampleScript = `mkdir -p d/empty; printf 'a\0b' > d/bin; ln d/bin hard; ln -s d/bin soft; chmod 600 d/bin; echo t > /tmp/t; cd d; umask 077
declare -ri n=5; export E=$'\xff'; a=([3]=x [9]=y); declare -A m=([k]=v [l]=w); declare -n ref=a; declare bare; unset HOSTNAME; set -- one 'two 2'
shopt -s extglob expand_aliases; set -o pipefail; alias ll='ls -l'; trap 'echo usr1' USR1
f() { case $1 in @(a|b)) cat <<END
$1
END
;; esac; }; export -f f`

func checkSample(t *testing.T, state []byte) {
	sh, err := vsh.Load(bytes.NewReader(state), vsh.Config{})
	require.NoError(t, err)
	defer func() { _ = sh.Close() }()
	original := newShell(t, vsh.Config{})
	run(t, original, sampleScript)
	const probe = `declare -p n E a m ref bare HOSTNAME; declare -fp f; f a; alias; kill -USR1 $$; umask; pwd; echo "$#$2"; shopt -p extglob; shopt -po pipefail
		cat -v ../soft /tmp/t; stat -c '%a %h' ../hard; ls`
	assert.Equal(t, run(t, original, probe, vsh.Merged()).Stdout, run(t, sh, probe, vsh.Merged()).Stdout)
}

func savedSample(t testing.TB) []byte {
	sh := newShell(t, vsh.Config{Deterministic: true})
	require.Empty(t, run(t, sh, sampleScript+"\nsleep 1000 &").Stderr)
	var saved bytes.Buffer
	unsaved, err := sh.Save(&saved)
	require.NoError(t, err)
	assert.Equal(t, 1, unsaved)
	return saved.Bytes()
}

func TestSavedShellsOpenWhole(t *testing.T) {
	checkSample(t, savedSample(t))
	checkSample(t, keptSample(t, "v1.hex"))
}

func TestAShellIsSavedAfterARunThatWasCutShort(t *testing.T) {
	for _, script := range []string{"sleep 1000", "while :; do :; done", "kill -9 $$"} {
		sh := newShell(t, vsh.Config{Limits: vsh.Limits{Steps: 1_000_000}})
		run(t, sh, "a=({1..5000})")
		require.NotZero(t, run(t, sh, script, vsh.Timeout(200*time.Millisecond)).ExitCode)
		var saved bytes.Buffer
		_, err := sh.Save(&saved)
		require.NoError(t, err, script)
		loaded, err := vsh.Load(&saved, vsh.Config{})
		require.NoError(t, err)
		assert.Equal(t, "5000\n", run(t, loaded, "echo ${#a[@]}").Stdout)
		require.NoError(t, loaded.Close())
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	good := savedSample(t)
	altered, newer := bytes.Clone(good), bytes.Clone(good)
	altered[len(good)/2]++
	newer[len("vsh-state\n")] = 6
	for cause, data := range map[string][]byte{"truncated": good[:len(good)-1], "altered": altered, "newer vsh": newer, "not one": []byte("hello"), "checksum": good[:4]} {
		_, err := vsh.Load(bytes.NewReader(data), vsh.Config{})
		assert.ErrorIs(t, err, vsh.ErrBadState)
		assert.ErrorContains(t, err, cause)
	}
	for cause, config := range map[string]vsh.Config{"permission denied": {Ignore: []string{"bin"}}, "no space": {Limits: vsh.Limits{Entries: 2}}} {
		_, err := vsh.Load(bytes.NewReader(good), config)
		assert.ErrorContains(t, err, cause)
	}
}

func FuzzLoadVersion1(f *testing.F) {
	sample := keptSample(f, "v1.hex")
	f.Add(sample[:len(sample)-sha256.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		sum := sha256.Sum256(body)
		if sh, err := vsh.Load(bytes.NewReader(append(body, sum[:]...)), vsh.Config{Limits: vsh.Limits{Steps: 100_000}}); err == nil {
			run(t, sh, "declare -p; declare -f; ls -lR /workspace /tmp")
			require.NoError(t, sh.Close())
		}
	})
}
