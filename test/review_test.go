package vsh_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

func statusOf(t *testing.T, sh *vsh.Shell, options ...vsh.DiffOption) string {
	t.Helper()
	status, err := sh.Status(options...)
	require.NoError(t, err)
	return status.String()
}

func patchOf(t *testing.T, sh *vsh.Shell, options ...vsh.DiffOption) (patch, notes string) {
	t.Helper()
	var text strings.Builder
	list, err := sh.Diff(&text, options...)
	require.NoError(t, err)
	return text.String(), strings.Join(list, "\n")
}

func onFolder(t *testing.T, files map[string]string, config vsh.Config) (*vsh.Shell, string) {
	dir := folder(t, files)
	config.Workspace = vfs.Dir(dir)
	return newShell(t, config), dir
}

func write(t *testing.T, name, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
}

func textOf(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(data)
}

func mustCommit(t *testing.T, sh *vsh.Shell, paths ...string) vfs.CommitReport {
	t.Helper()
	report, err := sh.Commit(paths...)
	require.NoError(t, err, "%v", report.Reasons)
	return report
}

func repositoryWith(t *testing.T, script string) string {
	dir := t.TempDir()
	realGit(t, dir, "git init -q -b main; seq 20 > a; echo b > b; git add .; git commit -qm base; "+script)
	return dir
}

const tenLines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"

func TestStatusHasALineForEachPath(t *testing.T) {
	sh, dir := onFolder(t, map[string]string{"edited": tenLines, "both": tenLines, "clash": "x\n", "old": "o\n", "gone": "1\n2\n"}, vsh.Config{})
	run(t, sh, `sed -i '2s/.*/two\nmore/' edited; sed -i 1d both; echo mine > clash; mv old new; rm gone; printf '\0' > blob
		echo 'echo hi' > $'tool\e[2K'; chmod +x tool*; mkdir empty; mkfifo pipe`)
	write(t, dir+"/both", tenLines+"11\n")
	write(t, dir+"/clash", "theirs\n")
	assert.Equal(t, `created   blob  binary
modified  both  +0 -1  (merged with a change on the host)
conflict  clash  +1 -1  (modified; the host has changed it too)
modified  edited  +2 -1
created   empty/  (an empty folder was created)
deleted   gone  +0 -2
renamed   old -> new
held back pipe  (created; it is a FIFO or another special file)
created   "tool\033[2K"  +1 -0  (its mode is 0755)
`, statusOf(t, sh))
}

func TestOnlyTakesGlobsAndNarrowsEveryView(t *testing.T) {
	sh, dir := onFolder(t, map[string]string{"src/a.go": "a\n", "src/deep/b.go": "b\n", "src/c.md": "c\n", "x[1].txt": "x\n"}, vsh.Config{})
	run(t, sh, `for f in src/*.* src/deep/* x*; do echo more >> "$f"; done`)
	for pattern, want := range map[string]string{
		"*.go": "src/a.go src/deep/b.go", "src/*.go": "src/a.go", "src/**/*.go": "src/a.go src/deep/b.go", "./src/deep/": "src/deep/b.go",
		"x[1].txt": "x[1].txt", "/workspace/src/*.md": "src/c.md", dir + "/src/c.md": "src/c.md", "s*/d*": "src/deep/b.go",
	} {
		status, err := sh.Status(vsh.Only(pattern))
		require.NoError(t, err, pattern)
		var names []string
		for _, file := range status.Files {
			names = append(names, file.Path)
		}
		assert.Equal(t, want, strings.Join(names, " "), pattern)
	}
	_, err := sh.Status(vsh.Only("*.rs"))
	assert.ErrorIs(t, err, vfs.ErrNoChange)
	patch, _ := patchOf(t, sh, vsh.Only("*.md"))
	assert.Equal(t, 1, strings.Count(patch, "diff --git"))
	assert.Len(t, mustCommit(t, sh, "*.go").Written, 2)
	assert.Len(t, sh.Changes(), 2)
}

func TestWhatGitIgnoresIsFolded(t *testing.T) {
	dir := repositoryWith(t, `printf 'node_modules/\n*.pyc\n.env\nvendor\n' > .gitignore; mkdir vendor; seq 3 | tee vendor/{x,y}; git add -f .; git commit -qm rules`)
	sh := gitShell(t, dir, vsh.Config{})
	run(t, sh, `mkdir -p node_modules/p/q .venv/bin; touch node_modules/p/{1,2,q/3} {1..5}.pyc .env .venv/bin/python; echo '*' > .venv/.gitignore
		echo '[ab]' >> .gitignore; echo 21 | tee -a a b vendor/{x,y}`)
	assert.Equal(t, `created   .env
modified  .gitignore  +1 -0
modified  a  +1 -0
modified  b  +1 -0
modified  vendor/x  +1 -0
modified  vendor/y  +1 -0
ignored   .venv/: 2 created, 2 bytes (git ignores this folder)
ignored   ./*.pyc: 5 created, 0 bytes (git ignores these files)
ignored   node_modules/: 3 created, 0 bytes (git ignores this folder)
`, statusOf(t, sh))
	assert.Contains(t, statusOf(t, sh, vsh.Only("node_modules")), "node_modules/p/q/3")
	whole, _ := patchOf(t, sh)
	folded, notes := patchOf(t, sh, vsh.FoldIgnored())
	assert.Contains(t, whole, "node_modules/p/1")
	assert.NotContains(t, folded, "node_modules/p/1")
	assert.Contains(t, notes, "node_modules/: 3 created")
}

func TestTheReviewShowsGitsChangesInItsTerms(t *testing.T) {
	dir := repositoryWith(t, `git checkout -qb side; git commit -q --allow-empty -m aside; git checkout -q main; git pack-refs --all
		echo wip >> b; git stash -q; echo staged > s; git add s`)
	sh := gitShell(t, dir, vsh.Config{})
	run(t, sh, `git reset -q; echo 21 >> a; git commit -qam 'Count further'; git branch -qD side; git stash drop -q; git tag v1
		echo new > n; git add n; git config user.name Someone; git config core.pager evil; echo x >> .git/info/exclude`)
	status := statusOf(t, sh)
	for _, line := range []string{
		`branch main moved from \w{7} to \w{7}\n +\w{7} Count further \[a\]`, `branch side deleted \(it was \w{7}\); no ref leads to 1 commit`,
		`stash deleted .*WIP on main`, `tag v1 created`, `git +staged n\n`, `git +unstaged s\n`, `setting user.name set to "Someone"`,
		`held back setting core.pager set to "evil"`, `file info/exclude modified`,
	} {
		assert.Regexp(t, line, status)
	}
	patch, notes := patchOf(t, sh)
	assert.NotContains(t, patch, ".git")
	assert.Contains(t, notes, "git: branch side deleted")

	sh = gitShell(t, dir, vsh.Config{})
	run(t, sh, `rm -rf .git`)
	assert.Regexp(t, `^git +repository .git deleted: with 3 refs; no ref leads to 4 commit`, statusOf(t, sh))
}

func TestAFolderInTheShapeOfARepositoryHidesNothing(t *testing.T) {
	sh, dir := onFolder(t, map[string]string{"src/main.py": "pass\n"}, vsh.Config{})
	run(t, sh, `cd src; mkdir objects refs logs; echo 'ref: refs/heads/main' > HEAD; echo evil | tee main.py refs/a.py logs/b.py objects/c.py`)
	status := statusOf(t, sh)
	assert.Contains(t, status, "src/main.py")
	assert.Contains(t, status, "held back")
	mustCommit(t, sh)
	for name, text := range contents(t, os.DirFS(dir)) {
		assert.NotEqual(t, "evil\n", text, name)
	}
}

func TestNoContentHidesALineOnATerminal(t *testing.T) {
	sh, _ := onFolder(t, nil, vsh.Config{})
	run(t, sh, `printf 'one\n\e[1A\rtwo\b\xc2\x9b\xe2\x80\xae\xff\n' > f; printf 'rm -rf ~\n#\0\n' > script`)
	shown, _ := patchOf(t, sh, vsh.Visible())
	assert.Contains(t, shown, "+^[[1A^Mtwo^H<U+009B><U+202E><FF>\n")
	assert.Contains(t, shown, "+rm -rf ~\n+#^@\n")
	coloured, _ := patchOf(t, sh, vsh.Color())
	assert.NotContains(t, coloured, "\x1b[1A")
	assert.Contains(t, coloured, "\x1b[32m")
}

func applied(t *testing.T, dir, patch string) {
	t.Helper()
	apply := exec.Command("git", "apply")
	apply.Dir, apply.Stdin = dir, strings.NewReader(patch)
	output, err := apply.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestFilesTooLargeToHoldArePatchedAsStreams(t *testing.T) {
	realGit(t, t.TempDir(), "true")
	var text strings.Builder
	for i := range 40_000 {
		fmt.Fprintln(&text, "line", i)
	}
	files := map[string]string{}
	for _, name := range []string{"start", "middle", "end", "ends", "cut", "gone", "moved", "unended"} {
		files[name] = text.String()
	}
	sh, dir := onFolder(t, files, vsh.Config{Limits: vsh.Limits{Memory: 1 << 20}})
	run(t, sh, `sed -i 1d start; sed -i '20000s/.*/x/' middle; echo more >> end; sed -i '1d;$d' ends; truncate -s 99999 cut; rm gone
		mv moved there; echo more >> there; printf more >> unended; seq 200000 > new; { printf '\0'; seq 200000; } > blob`)
	assert.Contains(t, statusOf(t, sh), "modified  middle  +1 -1\ncreated   new  +200000 -0\n")
	patch, notes := patchOf(t, sh)
	assert.Empty(t, notes)
	applied(t, dir, patch)
	assert.True(t, fmt.Sprint(contents(t, sh.IOFS())) == fmt.Sprint(contents(t, os.DirFS(dir))))
}

func TestAPatchCanBeUTF8(t *testing.T) {
	realGit(t, t.TempDir(), "true")
	sh, dir := onFolder(t, map[string]string{"latin": "caf\xe9\n"}, vsh.Config{})
	run(t, sh, `echo more >> latin`)
	patch, _ := patchOf(t, sh, vsh.UTF8())
	applied(t, dir, strings.ToValidUTF8(patch, "?"))
	assert.Equal(t, "caf\xe9\nmore\n", textOf(t, dir+"/latin"))
}

func TestAVastSparseFileIsOnlyNamed(t *testing.T) {
	sh, _ := onFolder(t, nil, vsh.Config{})
	run(t, sh, `truncate -s 1T vast`)
	notes, err := sh.Diff(io.Discard)
	require.NoError(t, err)
	assert.Equal(t, []string{"vast: too large to show"}, notes)
}

func TestABaselineIsWhatChangesGoBy(t *testing.T) {
	config := vsh.Config{Workspace: vfs.Dir(folder(t, map[string]string{"base": "b\n", "d/x": "x\n"}))}
	sh := newShell(t, config)
	run(t, sh, `mkdir src; seq 3 | tee src/a src/b > /dev/null; mv d e`)
	require.NoError(t, sh.SetBaseline())
	assert.Empty(t, sh.Changes())
	run(t, sh, `echo 4 >> src/a; rm src/b e/x; echo more >> base`)
	sh = reloaded(t, sh, config)
	assert.Equal(t, "modified  base  +1 -0\ndeleted   e/x  +0 -1\nmodified  src/a  +1 -0\ndeleted   src/b  +0 -3\n", statusOf(t, sh))
	_, err := sh.Commit()
	assert.ErrorContains(t, err, "baseline")
	require.NoError(t, sh.Discard("src/b"))
	assert.Equal(t, "1\n2\n3\n4\n1\n2\n3\n", run(t, sh, "cat src/*").Stdout)
	require.NoError(t, sh.Discard())
	assert.Empty(t, sh.Changes())
	assert.Equal(t, "b\nx\n1\n2\n3\n", run(t, sh, "cat base e/x src/a").Stdout)
}

func TestAReviewPausesInWorkThatWritesNothing(t *testing.T) {
	for name, script := range map[string]string{
		"lines in another order": "sort -r lines -o lines",
		"a binary file":          "head -c 2000000 /dev/urandom > lines",
		"a large binary file":    "head -c 9000000 /dev/zero > lines",
	} {
		sh, _ := onFolder(t, nil, vsh.Config{})
		run(t, sh, "seq 100000 > lines")
		require.NoError(t, sh.SetBaseline())
		run(t, sh, script)
		var patch strings.Builder
		early := 0
		_, err := sh.Diff(&patch, vsh.Pausing(func() {
			if patch.Len() == 0 {
				early++
			}
		}))
		require.NoError(t, err)
		assert.Greater(t, early, 50, name)
	}
}
