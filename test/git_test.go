package vsh_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/git"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

var gitEnv = strings.Fields(`GIT_AUTHOR_NAME=Dev GIT_AUTHOR_EMAIL=dev@example.com GIT_AUTHOR_DATE=2024-01-02T03:04:05Z GIT_EDITOR=true
	GIT_COMMITTER_NAME=Dev GIT_COMMITTER_EMAIL=dev@example.com GIT_COMMITTER_DATE=2024-01-02T03:04:05Z`)

func gitShell(t testing.TB, dir string, config vsh.Config) *vsh.Shell {
	config.Workspace, config.Env, config.Commands = vfs.Dir(dir), gitEnv, map[string]proc.Command{"git": git.Command}
	return newShell(t, config)
}

// realGit runs a script of this file in the host's bash, and returns its standard output.
func realGit(t testing.TB, dir, script string) string {
	t.Helper()
	if version, _ := exec.Command("git", "--version").Output(); !strings.HasPrefix(string(version), "git version 2.39.") {
		t.Skip("git 2.39 is not installed")
	}
	command := exec.Command("bash", "-c", script)
	command.Dir, command.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1", "LANG=C.UTF-8"}, gitEnv...)
	output, err := command.Output()
	require.NoError(t, err)
	return string(output)
}

var gitSeeds = flag.Int("git-seeds", 4, "how many random sequences of git commands to compare with real git")

func randomGitScript(seed uint64, steps int) string {
	r := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	file := func() string { return pick("a", "b", "d/c", "d/e", "d/f/g") }
	path := func() string { return pick(file(), file(), "d", ".") }
	branch := func() string { return pick("main", "x", "y") }
	revision := func() string { return pick(branch(), "HEAD", "HEAD~", "HEAD~2", branch()+"~") }
	script := "git init -q -b main; mkdir -p d/f; n=0; for f in a b d/c d/f/g; do seq $((n+=100)) $((n+14)) > $f; done; git add .; git commit -qm base; git branch x; git branch y\n"
	for i := range steps {
		edit := fmt.Sprintf("mkdir -p d/f; f=%s; [ -e $f ] || seq %d %d > $f; sed -i '%d%s%d' $f", file(), 1000*i, 1000*i+9, 1+r.IntN(12), pick("a add", "c change", "i insert"), i)
		commit := fmt.Sprintf("git add -A; GIT_COMMITTER_DATE='%d +0000' git commit -m c%d", 1710000000+i, i)
		stage := pick("git add "+path(), "git add -u", "git add -N .", "git rm -f "+file(), "git rm -r --cached "+path(), "rm -f "+file(), "git mv "+file()+" "+file(), "chmod +x "+file(),
			"git commit -am all", "git commit --amend -m again", "git commit -m only "+file(), "git tag -f t "+revision(), "git clean -fd")
		undo := pick("git reset "+pick("--hard", "", "--soft HEAD~", "HEAD~", "--merge", "--keep "+revision()), "git reset "+revision()+" "+path(), "git checkout "+revision()+" -- "+path(),
			"git restore "+pick("", "--staged", "-SW", "-s "+revision())+" "+path(), "git stash "+pick("", "-u", "-k", "push "+file()), "git stash "+pick("pop", "pop", "apply --index"),
			"git diff "+pick("", "HEAD", revision())+" | git apply -R")
		move := pick("git checkout "+branch(), "git switch "+branch(), "git checkout -f "+branch(), "git branch -f "+branch()+" "+revision())
		combine := pick("git merge "+pick("", "--no-ff", "--squash", "-X theirs")+" "+branch(), "git merge "+branch()+" || { git diff; git status; "+commit+"; }",
			"git cherry-pick "+branch()+" || git cherry-pick --abort", "git cherry-pick .."+branch()+" || { git status; git cherry-pick --abort; }", "git revert HEAD || git revert --abort",
			"git rebase "+branch()+" || git rebase --abort", "git rebase "+branch()+" || { git diff; git add -A; git rebase --continue || git rebase --abort; }",
			"git format-patch -1 --stdout "+branch()+" | git am || git am --abort", "git merge-tree "+branch()+" "+branch())
		look := pick("git status "+pick("", "--porcelain=v2 -b"), "git diff "+pick("", "HEAD", "--cached", "--stat "+branch(), "--name-status "+branch()+"..."+branch()), "git show "+pick("", "--stat"),
			"git blame -s "+file(), "git log --graph --oneline --all "+pick("--color", "-- "+file()), "git log --oneline --left-right --cherry-mark "+branch()+"..."+branch(),
			"git log --follow --name-status --oneline -- "+file(), "git cherry -v "+branch(), "git describe --tags --always --dirty", "git branch -v --merged", "git ls-files -smdo", "git grep -c 1")
		step := pick(edit, edit, edit+"; "+commit, edit+"; "+commit, edit+"; "+commit, stage, stage, undo, undo, move, move, combine, combine, combine, look, look, look)
		script += fmt.Sprintf("echo '@@@ %d %s'; %s; echo $?; git status -s\n", i, strings.ReplaceAll(step, "'", ""), step)
	}
	return script + "git log --graph --all --stat --decorate; git log -p --all"
}

func TestGitAgreesWithRealGitOnRandomWork(t *testing.T) {
	for seed := range uint64(*gitSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			script, dir := randomGitScript(seed, 60), t.TempDir()
			want := strings.Split(realGit(t, t.TempDir(), script), "@@@")
			sh := gitShell(t, dir, vsh.Config{})
			got := strings.Split(run(t, sh, script).Stdout, "@@@")
			require.Len(t, got, len(want))
			for i := range want {
				require.Equal(t, want[i], got[i])
			}
			const look = "git status; git stash list; git reflog"
			seen := run(t, sh, look).Stdout
			_, err := sh.Commit()
			require.NoError(t, err)
			assert.Equal(t, seen, realGit(t, dir, "git fsck --strict --no-dangling 2>&1 || exit; "+look))
		})
	}
}

const packedHistory = `git init -q -b main; mkdir secrets; seq 200 > a; echo TOKEN=hunter1 | tee .env > secrets/key; git add .; git commit -qm one; git branch old
	echo TOKEN=hunter2 > .env; for i in 1 2 3 4 5; do sed -i "${i}0s/$/ changed/" a; git commit -qam "change $i"; done; git tag -a v1 -m tag; git gc -q`

func TestGitReadsPacksWithoutWriting(t *testing.T) {
	const script = "git status; git log -p --stat --decorate; git blame a; git grep -n changed v1; git describe; git diff old"
	for _, variant := range []string{":", "git update-index --index-version 4", "git -c repack.useDeltaBaseOffset=false repack -qadf", "git rev-parse HEAD~2 > .git/shallow"} {
		dir := t.TempDir()
		realGit(t, dir, packedHistory+"; "+variant)
		result := run(t, gitShell(t, dir, vsh.Config{ReadOnly: true}), script)
		assert.Equal(t, realGit(t, dir, script), result.Stdout, variant)
		assert.Empty(t, result.Stderr, variant)
	}
}

func TestGitNamesWhatItCannotRead(t *testing.T) {
	for damage, message := range map[string]string{
		"echo junk >> .git/index":                                                                                            "index file corrupt",
		"git update-index --split-index":                                                                                     "a split index is not supported",
		"git config extensions.objectFormat sha256":                                                                          "sha256 is not supported",
		"chmod +w .git/objects/pack/*; truncate -s 40 .git/objects/pack/*.pack":                                              ".pack is corrupt",
		"chmod +w .git/objects/pack/*; truncate -s 40 .git/objects/pack/*.idx":                                               ".idx is too small",
		"mv .git elsewhere; echo 'gitdir: /not/here' > .git":                                                                 "is not in the sandbox",
		"git commit -q --allow-empty -m x; f=$(git rev-parse HEAD | sed 's,..,.git/objects/&/,'); rm -f $f; echo x > $f":     "loose object",
		`git update-ref HEAD $(printf '100644 blob %s\t..\n' $(git rev-parse :a) | git mktree | xargs git commit-tree -m x)`: "invalid path '..'",
	} {
		dir := t.TempDir()
		realGit(t, dir, packedHistory+"; "+damage)
		result := run(t, gitShell(t, dir, vsh.Config{}), "git reset --hard")
		assert.Equal(t, 128, result.ExitCode, damage)
		assert.Contains(t, result.Stderr, message)
		assert.Empty(t, result.Changes, damage)
	}
}

func TestGitKeepsIgnoredFilesHidden(t *testing.T) {
	dir, config := t.TempDir(), vsh.Config{Ignore: []string{".env", "secrets/"}}
	ids := strings.Fields(realGit(t, dir, packedHistory+"; git rev-parse HEAD:.env HEAD:secrets"))
	for _, script := range []string{
		"git show HEAD:.env", "git show HEAD:secrets/key", "git show :.env", "git cat-file -p " + ids[0], "git show " + ids[0][:8], "git show " + ids[1] + ":key",
		"echo " + ids[0] + " | git cat-file --batch", "git diff old:a " + ids[0], "git grep TOKEN " + ids[1], "git blame .env", "git checkout " + ids[1] + " -- key; cat key",
		"git commit-tree -m x " + ids[1], "git mv .env shown", "git add .env",
		"git log -L1,1:.env", "git archive HEAD .env", "git archive " + ids[1], "git read-tree " + ids[1], "git read-tree --reset -u " + ids[1],
		"git update-index --add --cacheinfo 100644," + ids[0] + ",shown", "git grep --no-index TOKEN",
		`printf 'Subject: x\n\n---\ndiff --git a/a b/a\nindex ` + ids[0] + `..1234567 100644\n--- a/a\n+++ b/a\n@@ -0,0 +1 @@\n+x\n' | sed '1i From: A <a@b>' | git am -3`,
		"cat .git/objects/pack/*.idx", "cat .git/index", "git hash-object .git/index", "git -c alias.x='!ls .git/objects' x",
		`printf '#!/bin/sh\nls .git/objects\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; git commit --allow-empty -m x`,
		"git init -q -b main /tmp/r; cd /tmp/r; echo /workspace/.git/objects > .git/objects/info/alternates; git show " + ids[0],
	} {
		result := run(t, gitShell(t, dir, config), script)
		assert.NotZero(t, result.ExitCode, script)
		assert.NotContains(t, result.Stdout+result.Stderr, "hunter", script)
	}

	everything := run(t, gitShell(t, dir, config), `exec 2>&1; git archive HEAD | tar xO; git archive -o /tmp/z.zip old; unzip -p /tmp/z.zip; git diff --dirstat -p old; git status -vv
		git log -p -G TOKEN; git log --word-diff --format=raw -m; git show --stat v1; git grep -W --not -e x old; git ls-files --eol; git rev-list --objects --all; git cherry -v old
		yes | git add -p; yes | git restore -p; git merge-tree old main; git stash -a; git stash show -pu; git bisect start main old; git bisect run false; git bisect reset
		git checkout -q old; git branch -D main; git tag -d v1; git fsck --lost-found; git reflog expire --expire=now --all; git prune -v; grep -r TOKEN .; git checkout -m --detach`)
	assert.Contains(t, everything.Stdout, "is the first bad commit")
	assert.NotContains(t, everything.Stdout, "hunter")
	assert.Empty(t, everything.Panics)

	sh := gitShell(t, dir, config)
	result := run(t, sh, `set -e; git status -s; git ls-files; { git log -p --all; git diff old; git format-patch --stdout old; git grep . HEAD; } | grep -c hunter || :
		git show old:a | wc -l; git cat-file -p $(git rev-parse old:a) | wc -l; git checkout -q old; git reset -q --hard; git merge -q main
		echo new > b; git add -A; echo newer > b; git diff --shortstat; git stash -qu; git stash pop -q; git commit -qam more`)
	assert.Equal(t, "a\n0\n200\n200\n 1 file changed, 1 insertion(+), 1 deletion(-)\n", result.Stdout, result.Stderr)
	require.Zero(t, result.ExitCode, result.Stderr)
	assert.NotZero(t, run(t, sh, "cat .git/index").ExitCode)
	_, err := sh.Commit()
	require.NoError(t, err)
	assert.Equal(t, ids[0]+"\nTOKEN=hunter2\nnewer\n", realGit(t, dir, "git fsck --strict --no-dangling; git status -s; git rev-parse old:.env; cat .env; git show old:b"))
}

type wideScreen struct{}

func (wideScreen) Size() (columns, rows int) { return 100, 30 }
func (wideScreen) Raw() (restore func())     { return func() {} }

func TestGitColoursOnATerminal(t *testing.T) {
	sh := gitShell(t, t.TempDir(), vsh.Config{})
	run(t, sh, "git init -q; echo 1 > a; git add a; git commit -m one; echo 2 > a")
	onTerminal := func(script string) string {
		result, err := sh.Run(t.Context(), script, vsh.Terminal(wideScreen{}))
		require.NoError(t, err)
		require.NotEmpty(t, result.Stdout, script)
		return result.Stdout
	}
	for _, command := range []string{"status", "status -s", "diff", "diff --stat", "log", "show", "branch", "grep 2"} {
		plain := run(t, sh, "git "+command).Stdout
		assert.Equal(t, run(t, sh, "git -c color.ui=always -c log.decorate=true "+command).Stdout, onTerminal("git "+command))
		assert.Contains(t, onTerminal("git "+command), "\x1b[3")
		assert.Equal(t, plain, onTerminal("git "+command+" | cat"))
		assert.NotContains(t, plain+onTerminal("NO_COLOR=1 git "+command)+onTerminal("git -c color.ui=false "+command), "\x1b")
	}
	assert.NotContains(t, onTerminal("git status --porcelain; git diff-files -p; git format-patch -1 --stdout"), "\x1b")
}

func TestGitSeesEachChangeInALargeIndex(t *testing.T) {
	sh := gitShell(t, t.TempDir(), vsh.Config{})
	result := run(t, sh, `git init -q; mkdir d{1..3}; touch d{1..3}/f{1..700}; git add .; git commit -qm x; git status -s
		echo x | tee d1/f1 d2/f350 > d3/f99; rm d2/f5; chmod +x d3/f1; git status -s; mv d1 e; ln -s e d1; git ls-files -d | wc -l; git diff --name-only | wc -l`)
	assert.Equal(t, " M d1/f1\n M d2/f350\n D d2/f5\n M d3/f1\n M d3/f99\n701\n704\n", result.Stdout, result.Stderr)
}

// BenchmarkGit compares with real git on a packed repository of 10,000 files and 5,000 commits.
func BenchmarkGit(b *testing.B) {
	var stream strings.Builder
	file := func(n, version int) {
		fmt.Fprintf(&stream, "M 644 inline p%d/q%d/f%d\ndata <<END\n%sversion %d\nEND\n", n%20, n%500, n, strings.Repeat(fmt.Sprintln("a line of file", n), 100), version)
	}
	for i := range 5000 {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter Dev <dev@example.com> %d +0000\ndata <<END\nstep %d\nEND\n", 1700000000+i, i)
		for n := 0; i == 0 && n < 10000; n++ {
			file(n, 0)
		}
		file(i*7%10000, i)
		file(i*13%10000, i)
	}
	dir, input := b.TempDir(), filepath.Join(b.TempDir(), "stream")
	require.NoError(b, os.WriteFile(input, []byte(stream.String()), 0o644))
	realGit(b, dir, "git init -q -b main; git fast-import --quiet < "+input+"; git gc -q; git reset -q --hard; sleep 1; git status; echo x >> p0/q0/f0")
	for _, script := range []string{"git status", "git diff", "git log -20 --stat"} {
		b.Run(script+"/vsh", func(b *testing.B) {
			for b.Loop() {
				require.Zero(b, run(b, gitShell(b, dir, vsh.Config{}), script).ExitCode)
			}
		})
		b.Run(script+"/git", func(b *testing.B) {
			for b.Loop() {
				command := exec.Command("git", strings.Fields(script)[1:]...)
				command.Dir = dir
				require.NoError(b, command.Run())
			}
		})
	}
}
