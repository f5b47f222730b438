package vsh_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
)

// markedHistory has the word hunter in the hidden files' content, and classified in one's name.
const markedHistory = `git init -q -b main; mkdir -p conf/classified; seq 50 > a; echo plain > conf/b; git add .; git commit -qm zero; git branch bare
	echo hunter1 > .env; echo hunter2 > conf/classified/key; git add .; git commit -qm one; git branch old
	echo hunter3 > .env; seq 51 > a; git commit -qam two; git gc -q; echo hunter4 > .env; git commit -qam three`

var markedRules = []string{".env", "/conf/classified/"}

// randomPlumbing returns a script that knows the ids of hidden objects, and tries to give them visible names.
func randomPlumbing(r *rand.Rand, ids []string) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	object := func() string { return pick(pick(ids...), pick(ids...), "$t", "$c", "HEAD:conf", "HEAD^{tree}") }
	revision := func() string { return pick("HEAD", "main", "old", "bare", "$c", "HEAD~") }
	name := func() string { return pick("x", "a", "conf/x", ".gitattributes") }
	mode := func() string { return pick("100644", "120000", "160000", "40000") }
	var script strings.Builder
	for range 25 {
		script.WriteString(pick(
			fmt.Sprintf("git update-index --add --cacheinfo %s,%s,%s", mode(), pick(ids...), name()),
			fmt.Sprintf(`t=$({ printf '%s x\0'; echo %s | xxd -r -p; } | git hash-object -w -t tree --stdin)`, mode(), pick(ids...)),
			"t=$(git write-tree)",
			fmt.Sprintf("c=$(git commit-tree -m c %s %s)", pick("", "-p HEAD", "-p $c -p HEAD"), pick("$t", object())),
			`c=$(printf 'tree %s\nparent %s\nauthor a <a> 1 +0000\ncommitter a <a> 1 +0000\n\nm\n' $t $(git rev-parse HEAD) |
				git hash-object -w -t commit --stdin)`,
			"git read-tree "+pick("--empty", object(), "--reset -u "+object()),
			"git update-ref "+pick("HEAD", "refs/heads/n", "refs/stash", "refs/replace/$(git rev-parse HEAD:a)")+" "+pick("$c", object()),
			"git replace -f "+pick("HEAD:a", "HEAD^{tree}", "HEAD")+" "+object(),
			pick("git add -A; git commit -qm next", "git stash", "git stash pop", "git revert --no-edit "+revision(), "git rm -rq --cached ."),
			pick("git checkout -qf ", "git reset -q --soft ", "git merge --allow-unrelated-histories ", "git cherry-pick ")+revision(),
			pick("git clone -q /workspace /tmp/r", "git clone -q /workspace inner", "git worktree add -qf /tmp/r old", "git init -q /tmp/r",
				"git init -q inner")+"; cd "+pick("/tmp/r", "inner"),
			"cd "+pick("/workspace", "/workspace", "/workspace/conf", "/workspace/inner", "/tmp/r"),
			pick("echo /workspace/.git/objects > .git/objects/info/alternates", "mv .git/objects o; ln -s /workspace/.git/objects .git",
				"echo /workspace/.git > .git/commondir", "git rev-parse HEAD > .git/shallow", "ln -s /workspace/.git/index /tmp/i"),
			pick("git fetch /workspace main:got", "git push -f /workspace HEAD:refs/heads/pushed", "git fetch /tmp/r HEAD:got"),
			pick("export GIT_INDEX_FILE=/tmp/i", "export GIT_INDEX_FILE=/workspace/.git/index", "export GIT_WORK_TREE=/workspace/conf",
				"export GIT_DIR=/workspace/.git", "unset GIT_INDEX_FILE GIT_WORK_TREE GIT_DIR", "unset GIT_INDEX_FILE GIT_WORK_TREE GIT_DIR"),
		) + "\n")
		script.WriteString(pick(
			"git cat-file -p "+object(), "git show "+object(), "git show :"+name(), "git show "+revision()+":"+name(), "git log -p --all",
			"git archive "+object()+" | tar xO", "git grep . "+object(), "git diff "+object()+" "+object(), "git diff --cached", "grep -r . .",
			"echo "+pick(ids...)+" | git cat-file --batch",
		) + "\n")
	}
	return script.String()
}

func TestRandomPlumbingNeverShowsAHiddenFile(t *testing.T) {
	for seed := range uint64(*gitSeeds * 2) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			ids := strings.Fields(realGit(t, dir, markedHistory+"; git rev-parse HEAD:.env old:.env HEAD:conf/classified{,/key} HEAD:a"))
			r := rand.New(rand.NewPCG(seed, 1))
			for range 4 { // what one shell commits is the host's history for the next
				sh := gitShell(t, dir, vsh.Config{Ignore: markedRules})
				script := randomPlumbing(r, ids)
				result := run(t, sh, script, vsh.Merged())
				require.NotContains(t, result.Stdout, "hunter", script)
				require.Empty(t, result.Panics, script)
				_, _ = sh.Commit() // a script may well leave what cannot be committed
			}
			deletions := realGit(t, dir, `rm -f .git/shallow; git --no-replace-objects log --branches -m --diff-filter=D --name-only --format= `+
				`-- .env conf/classified 2> /dev/null || :`)
			assert.Empty(t, deletions)
		})
	}
}

func TestGitListsNoHiddenEntryAndRecordsNoDeletion(t *testing.T) {
	dir := t.TempDir()
	realGit(t, dir, markedHistory)
	listings := run(t, gitShell(t, dir, vsh.Config{Ignore: markedRules}), `set -e; git show HEAD: HEAD:conf; git ls-tree -rt HEAD
		for tree in HEAD^{tree} HEAD:conf $(git rev-parse HEAD:conf); do git cat-file -p $tree; git cat-file tree $tree; git ls-tree $tree
		echo $tree | git cat-file --batch; done; git rev-list --objects --all; git log --stat`)
	require.Zero(t, listings.ExitCode, listings.Stderr)
	assert.NotContains(t, listings.Stdout, "classified")
	assert.NotContains(t, listings.Stdout, ".env")

	for _, script := range []string{
		"git read-tree --empty; git add -A; git commit -qm x --allow-empty",
		"git checkout -q bare; git reset -q --soft main; git commit -qm x; git checkout -qB main",
		"export GIT_INDEX_FILE=/tmp/index; git add -A; git commit -qm x --allow-empty",
		"git reset -q --hard $(git commit-tree -p HEAD -m x bare^{tree})",
		"git reset -q --hard old; git revert -n HEAD; git commit -qm x --allow-empty",
	} {
		dir := t.TempDir()
		realGit(t, dir, markedHistory)
		sh := gitShell(t, dir, vsh.Config{Ignore: markedRules})
		result := run(t, sh, "set -e; "+script)
		require.Zero(t, result.ExitCode, "%s: %s", script, result.Stderr)
		_, err := sh.Commit()
		require.NoError(t, err)
		assert.Equal(t, "x\n.env\na\nconf/b\nconf/classified/key\n.env\n",
			realGit(t, dir, "git log -1 --format=%s; git ls-tree -r --name-only HEAD; git ls-files .env"), script)
	}
}

func TestARebaseMayRepeatTheHostsDeletionOfAHiddenFile(t *testing.T) {
	dir := t.TempDir()
	realGit(t, dir, markedHistory+"; git checkout -qb fix; git rm -q .env; git commit -qm removed; git checkout -q main; git commit -qm x --allow-empty")
	sh := gitShell(t, dir, vsh.Config{Ignore: markedRules})
	result := run(t, sh, "git checkout -q fix; echo 1 > c; git add c; git commit -qm c; git rebase -q main")
	require.Empty(t, result.Stderr)
	_, err := sh.Commit()
	require.NoError(t, err)
	assert.Equal(t, "c\nremoved\nx\n", realGit(t, dir, "git log -3 --format=%s; git ls-tree HEAD .env"))
}

func TestCopiesOfASealedRepositoryWorkAndStaySealed(t *testing.T) {
	for _, copying := range []string{
		"git clone -q . /tmp/c; cd /tmp/c", "git clone -q . copy; cd copy", "git clone -q --depth 1 file:///workspace /tmp/c; cd /tmp/c",
		"git worktree add -q -b side /tmp/c; cd /tmp/c", "git init -q -b main /tmp/c; cd /tmp/c; git pull -q /workspace main",
	} {
		for _, config := range []vsh.Config{{Ignore: markedRules}, {HideSecrets: true, Ignore: markedRules[1:]}} {
			dir := t.TempDir()
			id := strings.TrimSpace(realGit(t, dir, markedHistory+"; git rev-parse HEAD:.env"))
			sh := gitShell(t, dir, config)
			result := run(t, sh, "set -e; "+copying+`; git status -s; git ls-files; echo 1 > new; git add -A; git commit -qm new
				git push -q /workspace HEAD:refs/heads/back; git log -p > /tmp/log; ! git cat-file -p `+id+`; ! grep -r hunter . /tmp/log`)
			require.Equal(t, "a\nconf/b\n", result.Stdout, "%s: %s", copying, result.Stderr)
			require.Zero(t, result.ExitCode, "%s: %s", copying, result.Stderr)
			_, err := sh.Commit()
			require.NoError(t, err)
			assert.Equal(t, "new\n", realGit(t, dir, "git diff --name-only main back; [ ! -d copy ] || git -C copy fsck"), copying)
		}
	}
}

func TestStoresAreSealedWhateverTheirName(t *testing.T) {
	for layout, gitDir := range map[string]string{
		"mv .git .bare; echo 'gitdir: ./.bare' > .git":                                                    ".bare",
		"git clone -q --mirror --no-hardlinks . backup; rm -r .git":                                       "backup",
		"mv .git/objects pool; mkdir -p .git/objects/info; echo $PWD/pool > .git/objects/info/alternates": ".git",
	} {
		dir := t.TempDir()
		id := strings.TrimSpace(realGit(t, dir, markedHistory+"; git rev-parse HEAD:.env; "+layout))
		sh := gitShell(t, dir, vsh.Config{Ignore: markedRules, WriteThrough: true})
		const look = `git show HEAD:a | wc -l; git show HEAD:conf/classified/key; find . -name '*.pack' -o -path '*/%s/%s'; git cat-file -p `
		result := run(t, sh, "export GIT_DIR="+gitDir+"; "+fmt.Sprintf(look, id[:2], id[2:])+id)
		assert.Equal(t, "51\n", result.Stdout, "%s: %s", layout, result.Stderr)
		run(t, sh, "rm -rf $GIT_DIR/{HEAD,refs,config}")
		assert.Empty(t, run(t, gitShell(t, dir, vsh.Config{Ignore: markedRules}), "find . -name '*.pack'").Stdout, layout)
	}
}

func TestASubmodulesHistoryIsHiddenByTheWorkspacesPatterns(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	realGit(t, other, markedHistory)
	realGit(t, dir, "git init -q; git -c protocol.file.allow=always submodule -q add --name lib "+other+" vendor; git commit -qm x")
	sh := gitShell(t, dir, vsh.Config{Ignore: []string{".env", "/vendor/conf/classified"}})
	result := run(t, sh, "git -C vendor status -s; git -C vendor ls-files; git -C vendor log -p | grep hunter; rm vendor/.git")
	assert.Equal(t, "a\nconf/b\n", result.Stdout)
	assert.Equal(t, "rm: cannot remove 'vendor/.git': Permission denied\n", result.Stderr)
}

func TestAScriptsOwnKeyIsAFileLikeAnyOther(t *testing.T) {
	dir := t.TempDir()
	realGit(t, dir, markedHistory+"; git rm -q .env; git commit -qm removed")
	result := run(t, gitShell(t, dir, vsh.Config{HideSecrets: true}), `set -e; echo mine | tee .env > test.key; git add -A; git commit -qm keys
		git checkout -q HEAD~; git checkout -q -; cat test.key; git log -p -- .env | grep '^[-+][a-z]'`)
	assert.Equal(t, "mine\n+mine\n", result.Stdout, result.Stderr)
}

func TestARepositoryThatAScriptMadeIsItsOwnUntilSomeoneElseUsesIt(t *testing.T) {
	dir := t.TempDir()
	sh := gitShell(t, dir, vsh.Config{HideSecrets: true, WriteThrough: true})
	for _, script := range []string{
		"git init -q a", "cd a; echo 1 > f; git add f; git commit -qm one", "git commit -qm two --allow-empty; cd ..",
		"cp -r a b; git -C b fsck", "mv a c", "git -C c fsck; rm -rf c",
	} {
		result := run(t, sh, script)
		require.Empty(t, result.Stderr, script)
	}
	assert.NoDirExists(t, dir+"/c")

	id := strings.TrimSpace(realGit(t, dir, "cd b; echo hunter > .env; git add .env; git commit -qm secret; git rev-parse HEAD:.env"))
	assert.Contains(t, run(t, sh, "cat b/.git/objects/"+id[:2]+"/"+id[2:]).Stderr, "Permission denied")
	assert.Equal(t, "1\n", run(t, sh, "git -C b show HEAD:f; git -C b show "+id+"; ls b/.git/objects").Stdout)
}
