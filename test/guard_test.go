package vsh_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
)

func TestTheGuardFollowsGitsOwnSettings(t *testing.T) {
	const global = "GIT_CONFIG_GLOBAL=$PWD/../global git config --global "
	const fsmonitor = `printf '[core]\nfsmonitor = x\n' > `
	for _, c := range []struct{ host, script, held string }{
		{"git config core.hooksPath $PWD/h", "mkdir h; : > h/pre-commit", "h/pre-commit"},
		{global + "core.hooksPath .hooks", "mkdir -p later/.hooks; : > later/.hooks/pre-push", "later/.hooks/pre-push"},
		{"rm -r .git; git init -q ..; git -C .. config core.hooksPath w/h", "mkdir h; : > h/update", "h/update"},
		{"git init -q apps/one; git -C apps/one config core.hooksPath ../../h", "mkdir h; : > h/update", "h/update"},
		{"git config core.hooksPath tools/h", "mkdir -p evil/h; ln -s evil tools", "tools"},
		{"git config core.hooksPath .", ": > pre-commit", "pre-commit"},
		{"git config core.hooksPath .husky/_", "mkdir .husky; : > .husky/pre-commit", ".husky/pre-commit"},
		{"rm -r .git/hooks; mkdir h; ln -s ../h .git/hooks", ": > h/pre-commit", "h/pre-commit"},
		{"touch check; ln -s ../../check .git/hooks/pre-commit", "echo x > check", "check"},
		{`echo 'exec "$top"/ci/lint.sh' > .git/hooks/pre-push`, "mkdir ci; : > ci/lint.sh", "ci/lint.sh"},
		{"git config hook.lint.command 'bin/lint --all'", "mkdir bin; : > bin/lint", "bin/lint"},
		{"git config filter.nb.clean 'python strip.py'", ": > strip.py", "strip.py"},
		{"git config includeIf.onbranch:x.path ../shared", fsmonitor + "shared", "shared"},
		{"touch dotfile; ln -s w/dotfile ../global", fsmonitor + "dotfile", "dotfile"},
		{"git config core.fsmonitor false", "git config --unset core.fsmonitor", ".git/config"},
		{":", "git config remote.o.url ext::x", ".git/config"},
		{":", "git init -q refs; git -C refs config core.fsmonitor x", "refs/.git/config"},
		{":", "git init -q --bare b; : > b/hooks/update", "b/hooks/update"},
		{":", "mkdir -p s/.GIT; " + fsmonitor + "s/.GIT/CONFIG", "s/.GIT/CONFIG"},
		{":", ": > .git/unknown", ".git/unknown"},
		{":", "mkdir .git/rebase-merge; echo 'exec x' > .git/rebase-merge/git-rebase-todo", ".git/rebase-merge/git-rebase-todo"},
		{"mkdir -p t/objects t/refs; " + fsmonitor + "t/config", "echo 'ref: refs/heads/x' > t/HEAD", "t/HEAD"},
	} {
		top := t.TempDir()
		dir := top + "/w"
		t.Setenv("GIT_CONFIG_GLOBAL", top+"/global")
		realGit(t, top, "set -e; git init -q w; cd w; "+c.host)
		sh := gitShell(t, dir, vsh.Config{})
		require.Empty(t, run(t, sh, "echo text > notes; "+c.script).Stderr, c.script)
		report, err := sh.Commit()
		require.NoError(t, err, c.script)
		assert.Equal(t, []string{c.held}, report.HeldBack, "%s after %s", c.script, c.host)
		assert.FileExists(t, dir+"/notes")
	}
}

func TestTheGuardSeesWhatPatternsHide(t *testing.T) {
	dir := t.TempDir()
	realGit(t, dir, "git init -q; git config core.hooksPath h")
	sh := gitShell(t, dir, vsh.Config{Ignore: []string{".git"}})
	run(t, sh, "mkdir h; : > h/pre-commit")
	report, err := sh.Commit()
	require.NoError(t, err)
	assert.Equal(t, []string{"h/pre-commit"}, report.HeldBack)
}

func TestTheGuardLetsOrdinaryWorkThrough(t *testing.T) {
	dir := t.TempDir()
	realGit(t, dir, `git init -q -b main; echo 0 > a; git add a; git commit -qm zero; git config alias.s '!git add a'
		git branch gone; git config branch.gone.some-editors-note x`)
	sh := gitShell(t, dir, vsh.Config{})
	run(t, sh, `mkdir -p src/hooks src/objects src/refs; touch src/{config,head.c} src/hooks/pre-commit; git add -A; git commit -qm src
		git branch -D gone; git branch hooks/config; git remote add origin git@example.com:a/b.git; git config user.name Agent; git tag -am v v1
		git clone -q . copy; git checkout -qb x; echo x > a; git commit -qam x; git notes add -m note; git checkout -q main; echo y > a
		git stash -q; echo z > a; git commit -qam z; git rebase x`)
	report, err := sh.Commit()
	require.NoError(t, err)
	assert.Empty(t, report.HeldBack)
	assert.Empty(t, sh.Changes())
	assert.Contains(t, contents(t, os.DirFS(dir)), ".git/rebase-merge/git-rebase-todo")
}
