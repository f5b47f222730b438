package vsh_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/git"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// usersGitShell has git as the program gives it, with the user's settings in the file global.
func usersGitShell(t *testing.T, dir, global string) *vsh.Shell {
	t.Setenv("GIT_CONFIG_GLOBAL", global)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	command, err := git.New(git.Config{HostSettings: true})
	require.NoError(t, err)
	return newShell(t, vsh.Config{Workspace: vfs.Dir(dir), Env: gitEnv, OuterRepository: true, Commands: map[string]proc.Command{"git": command}})
}

// compareWithRealGit lets the host lay out a folder twice, with the workspace at w, and runs a script in each.
func compareWithRealGit(t *testing.T, layout, script string) {
	const usersSettings = "export GIT_CONFIG_GLOBAL=$PWD/global; "
	ours, theirs := t.TempDir(), t.TempDir()
	realGit(t, ours, usersSettings+"set -e; "+layout)
	realGit(t, theirs, usersSettings+"set -e; "+layout)
	inWorkspace := usersSettings + "cd w; "
	want := strings.Split(realGit(t, theirs, inWorkspace+script+"\ntrue"), "@@@")
	sh := usersGitShell(t, ours+"/w", ours+"/global")
	result := run(t, sh, script)
	got := strings.Split(result.Stdout, "@@@")
	for i := range want {
		require.Equal(t, want[i], got[i], result.Stderr)
	}
	report, err := sh.Commit()
	require.NoError(t, err)
	assert.Empty(t, report.HeldBack)
	const look = "git fsck --strict --no-dangling 2>&1; git for-each-ref; git ls-files -s :/; git status -s; git ls-files -z | xargs -0 cksum; :"
	assert.Equal(t, realGit(t, theirs, inWorkspace+look), realGit(t, ours, inWorkspace+look))
}

func TestGitAgreesWithRealGitInEveryLayout(t *testing.T) {
	const main = "git init -q -b first r; git -C r commit -q --allow-empty -m first; "
	const plain = "git init -q -b main w; "
	layouts := []struct{ name, layout, start string }{
		{"linked", main + "git -C r worktree add -q -b main ../w", ""},
		{"of a bare repository", main + "git clone -q --bare r b.git; git -C b.git symbolic-ref HEAD refs/heads/none; git -C b.git worktree add -q -b main ../w first", ""},
		{"nested", "git init -q -b first w; cd w; git commit -q --allow-empty -m first; git worktree add -q -b main in", "cd in; "},
		{"subfolder", "git init -q -b main; mkdir w; echo 1 > top; echo '*.log' > .gitignore; git add .; git commit -qm top; touch w/x.log", ""},
		{"user's settings", plain + `git config --global core.autocrlf true; git config --global merge.conflictStyle diff3
			echo e > ignore; git config --global core.excludesFile $PWD/ignore`, ""},
		{"attributes", plain + `printf 'a working-tree-encoding=ISO-8859-1 eol=crlf\nd/* diff=python conflict-marker-size=9\n' > w/.gitattributes`, ""},
	}
	for i, c := range layouts {
		for seed := range uint64(*gitSeeds+3) / 4 {
			t.Run(fmt.Sprint(c.name, seed), func(t *testing.T) {
				script := strings.TrimPrefix(randomGitScript(100*seed+uint64(i), 40), "git init -q -b main; ")
				if c.name == "subfolder" { // the files above it are hidden
					script = strings.TrimSuffix(script, "git log --graph --all --stat --decorate; git log -p --all") + "git log -p --all -- ."
					script = "git commit -q --allow-empty -m 1; git commit -q --allow-empty -m 2; " + script
				}
				compareWithRealGit(t, c.layout, c.start+script)
			})
		}
	}
}

func TestGitShowsNothingOutsideTheWorkspace(t *testing.T) {
	top := t.TempDir()
	id := realGit(t, top, `git init -q; mkdir -p pkg/w lib; echo hunter1 | tee top pkg/near > lib/x; echo 1 > pkg/w/a; git add .; git commit -qm one
		echo hunter2 > top; git commit -qam two; echo hunter3 > top; git rev-parse HEAD:top`)
	sh := usersGitShell(t, top+"/pkg/w", top+"/none")
	result := run(t, sh, `exec 2>&1; git log -p; git diff; git grep . -- :/; git show HEAD:top HEAD:pkg/near; git archive HEAD :/ | tar xO; git stash
		git clone -q . /tmp/c; grep -r . /tmp/c --exclude-dir .git; git -c alias.x='!grep -r hunter /repository' x; git cat-file -p `+id)
	assert.NotContains(t, result.Stdout, "hunter")
	assert.Contains(t, result.Stdout, "/tmp/c/pkg/w/a:1")
	assert.Equal(t, "pkg/w/a\npkg/\n", run(t, sh, "git ls-tree -r --full-tree --name-only HEAD; git show HEAD: | tail -n +3; ls / /repository | grep repo").Stdout)

	run(t, sh, "git rm -rq :/; git commit -qm emptied")
	_, err := sh.Commit()
	require.NoError(t, err)
	assert.Equal(t, "emptied\nlib/x\npkg/near\ntop\n M top\n", realGit(t, top, "git log -1 --format=%s; git ls-tree -r --name-only HEAD; git status -s"))
}

func TestAGitFileCannotReachAnotherRepository(t *testing.T) {
	top := t.TempDir()
	realGit(t, top, `git init -q other; git -C other commit -q --allow-empty -m hunter; mkdir w; echo "gitdir: $PWD/other/.git" > w/.git`)
	assert.Contains(t, run(t, usersGitShell(t, top+"/w", top+"/none"), "git log").Stderr, "is not in the sandbox")
}

func TestGitHonoursSettingsAndAttributes(t *testing.T) {
	const start = "git init -q -b main w; cd w; "
	const three = start + "for n in 1 2 3; do echo $n > a; git add a; git commit -qm $n; git tag -am $n v$n; done; git branch old HEAD~; "
	for name, c := range map[string][2]string{
		"conditional includes": {start + `git remote add o https://example.com/a/b; for c in gitdir:w/ gitdir/i:W/ gitdir:x/ onbranch:ma* onbranch:x \
			'hasconfig:remote.*.url:https://example.com/**'; do git config -f ../$((++n)) core.commentChar $n
			git config --global "includeIf.$c.path" $n; done`, "git config --get-all core.commentchar | grep -v '[12]'"},
		"encodings": {start + `printf 'a working-tree-encoding=UTF-16\nb working-tree-encoding=UTF-16BE eol=crlf\nc working-tree-encoding=CP1252\n' > .gitattributes`,
			`printf '\xff\xfe\xe9\0\n\0' > a; printf '\0h\0\r\0\n' > b; printf '\x80\n' > c; git add .; git commit -qm x; git show
			rm a b c; git checkout -q .; od -c a b c; echo no mark > a; git add a; echo $?; git checkout -q .`},
		"ident and macros": {start + `printf '[attr]stamped ident -diff\n"a b" stamped\n' > .gitattributes`,
			`echo '$Id$ $Idle $Id: old $' > 'a b'; git add .; git show ':a b'; rm 'a b'; git checkout -q .; cat 'a b'; git check-attr ident diff -- 'a b'`},
		"renormalize": {start + `printf 'x\r\n' > a; git add a; git commit -qm a; echo '* text=auto' > .gitattributes`,
			"git add --renormalize .; git ls-files --eol; echo y > b; git -c core.autocrlf=true -c core.safecrlf=true add b; echo $?"},
		"replacements": {three + "git replace HEAD:a HEAD~2:a", `git show HEAD:a; git replace --graft HEAD HEAD~2; git log --oneline; git replace
			git --no-replace-objects log --oneline; git fsck; git replace -d HEAD`},
		"shallow clones": {three, `c=$(mktemp -d); git clone -q --depth 2 "file://$PWD" $c; cd $c; git log --oneline --decorate; cat .git/shallow
			git config remote.origin.fetch; git fetch -q --depth 1; git log --oneline; git fetch -q --unshallow; git log --oneline; git tag; rm -rf $c`},
		"comments":                {three + "git config core.commentChar ';'", `git commit -q --allow-empty -e -m '#1 stays' -m '; goes'; git log -1 --format=%B`},
		"settings of a work tree": {three + "git config extensions.worktreeConfig true; git config --worktree user.name Own", "git config user.name"},
		"precious objects": {three + "git config extensions.preciousObjects true",
			"id=$(echo x | git hash-object -w --stdin); git prune; echo $?; git gc -q --prune=now; git cat-file -p $id"},
	} {
		t.Run(name, func(t *testing.T) { compareWithRealGit(t, c[0], c[1]) })
	}
}

func TestGitsHunkHeadingsFollowTheDriver(t *testing.T) {
	samples, err := os.ReadFile("testdata/headings.txt")
	require.NoError(t, err)
	// Each line of a sample is followed by one that changes, so each gives a hunk.
	script := "cat > all <<'END'\n" + string(samples) + `END
		awk '/^#### / { file = $2; print file, "diff=" file > ".gitattributes"; next } { print > file; print " 0" > file }' all
		git add .; sed -i 's/^ 0$/ 1/' $(cut -d' ' -f1 .gitattributes); git diff -U0 | grep '^@@\|^+++'
		git commit -qam x; git grep -p default python; git log -L :total:python --format= | head -20`
	compareWithRealGit(t, "git init -q w", script)
}

func TestGitLFSAgreesWithTheRealOne(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("git-lfs is not installed")
	}
	compareWithRealGit(t, `git init -q -b main w; cd w; git lfs install; git lfs track '*.bin'; seq 500 > a.bin; git add .; git commit -qm one`,
		`touch a.bin empty.bin; git status -s; seq 600 > a.bin; git diff; git add .; git commit -qm two; git show HEAD:a.bin
		seq 99999 > large.bin; git add .; git commit -qm three; touch large.bin; git status -s; git ls-files -s
		git checkout -q HEAD~2; wc -l a.bin; git checkout -q main; c=$(mktemp -d); git clone -q . $c; wc -l < $c/a.bin; rm -rf $c`)
}

func TestGitRefusesWhatItWouldPassOver(t *testing.T) {
	for script, message := range map[string]string{
		"git -c commit.gpgSign=true commit --allow-empty -m x":                          "commit.gpgSign",
		"git -c commit.gpgSign=true merge --no-ff side":                                 "commit.gpgSign",
		"git -c tag.gpgSign=true tag v":                                                 "tag.gpgSign",
		"git -c merge.log=5 merge --no-ff side":                                         "merge.log",
		"git -c i18n.commitEncoding=latin1 commit --allow-empty -m x":                   "i18n.commitEncoding",
		"echo 'a filter=crypt' > .gitattributes; echo 2 > a; git add a":                 "filter 'crypt'",
		"echo 'a working-tree-encoding=SJIS' > .gitattributes; echo 2 > a; git add a":   "SJIS",
		"git config core.repositoryFormatVersion 1; git config extensions.x y; git log": "unknown repository extension",
	} {
		sh := gitShell(t, t.TempDir(), vsh.Config{})
		run(t, sh, "git init -q -b main; echo 1 > a; git add a; git commit -m 1; git checkout -b side; git commit --allow-empty -m 2; git checkout main")
		result := run(t, sh, script)
		assert.Equal(t, 128, result.ExitCode, script)
		assert.Contains(t, result.Stderr, message)
	}
}

func TestTheUsersCredentialsAndProgramsStayOut(t *testing.T) {
	top := t.TempDir()
	realGit(t, top, `export GIT_CONFIG_GLOBAL=$PWD/global; git init -q w; git config --global user.name Ada; git config --global commit.gpgSign true
		for key in credential.helper alias.x core.editor http.extraHeader filter.crypt.clean url.hunter.insteadOf
		do git config --global $key hunter; done`)
	sh := usersGitShell(t, top+"/w", top+"/global")
	result := run(t, sh, "git config -l; git config --global -l; git commit -q --no-gpg-sign --allow-empty -m x")
	assert.Contains(t, result.Stdout, "user.name=Ada")
	assert.NotContains(t, result.Stdout, "hunter")
	assert.Empty(t, result.Stderr)
	assert.Contains(t, run(t, sh, "echo 'a filter=crypt' > .gitattributes; echo 1 > a; git add a").Stderr, "filter 'crypt'")
}
