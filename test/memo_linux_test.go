package vsh_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

// settling is how old a change must be before a shell remembers anything of its file.
const settling = 2100 * time.Millisecond

const (
	oldText = "some old haystack\n"
	newText = "some new needle!!\n" // of the same size
)

// haystack returns a repository whose files have been written out.
func haystack(t *testing.T) string {
	files := map[string]string{
		"binary": "hay\x00stack\n", "wide": "\xff\xfew\x00i\x00d\x00e\x00r\x00\n\x00",
		"empty": "", "link": "-> a/0", ".env": "TOKEN=hunter2\n",
		"long": strings.Repeat("-", 32<<10-3) + "Straddle" + strings.Repeat("+\n", 40_000) + "Ünïcode last",
	}
	for i := range 40 {
		files[fmt.Sprint("a/", i)] = oldText
		files[fmt.Sprint("b/c/", i)] = fmt.Sprintln("word", i)
	}
	dir := folder(t, files)
	realGit(t, dir, "git init -q; git add .; git commit -qm one")
	for name := range files {
		file, err := os.Open(filepath.Join(dir, name))
		require.NoError(t, err)
		require.NoError(t, file.Sync())
		require.NoError(t, file.Close())
	}
	return dir
}

// sketchesFilesIn reports whether the host is one on which shells sketch files.
func sketchesFilesIn(t *testing.T, dir string) bool {
	var system unix.Statfs_t
	require.NoError(t, unix.Statfs(dir, &system))
	file, err := os.Open(dir + "/a/0")
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	kind := uint32(system.Type)
	isLocal := kind == unix.EXT4_SUPER_MAGIC || kind == unix.XFS_SUPER_MAGIC || kind == unix.BTRFS_SUPER_MAGIC
	return isLocal && unix.Cachestat(uint(file.Fd()), &unix.CachestatRange{}, &unix.Cachestat_t{}, 0) == nil
}

func mapped(t *testing.T, name string) []byte {
	file, err := os.OpenFile(name, os.O_RDWR, 0)
	require.NoError(t, err)
	data, err := unix.Mmap(int(file.Fd()), 0, len(oldText), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	require.NoError(t, err)
	require.NoError(t, file.Close())
	t.Cleanup(func() { assert.NoError(t, unix.Munmap(data)) })
	return data
}

const everySearch = "rg -l needle; grep -rl needle a b; git grep -l needle"

func foundThrice(names ...string) string { return strings.Repeat(strings.Join(names, "\n")+"\n", 3) }

// TestWhatAShellRemembers prepares all its cases first, so that they share one wait for their files to settle.
func TestWhatAShellRemembers(t *testing.T) {
	t.Parallel()
	cases := map[string]func(t *testing.T, dir string) (check func(*testing.T)){
		"a change on the host is seen at once": hostChangesAreSeen,
		"so is a write through mmap":           mappedWritesAreSeen,
		"no search has another result":         searchesAgree,
		"it is borrowed from the budget":       memoryIsBorrowed,
		"a file passed over counts as read":    passedOverFilesAreNoted,
		"but hides no read that was skipped":   skippedReadsStayInDoubt,
		"a FIFO of the host is not opened":     fifosStayClosed,
		"a failed load gives it back":          failedLoadsRepay,
		"git sees what real git does":          gitSeesWhatRealGitDoes,
	}
	checks := map[string]func(*testing.T){}
	for name, prepare := range cases {
		checks[name] = prepare(t, haystack(t))
	}
	time.Sleep(settling)
	for name, check := range checks {
		t.Run(name, check)
	}
}

func hostChangesAreSeen(_ *testing.T, dir string) func(*testing.T) {
	return func(t *testing.T) {
		realGit(t, dir, "git update-index --force-write-index") // so that no entry is racy
		sh := gitShell(t, dir, vsh.Config{})
		const script = everySearch + "; git status -s; find b -type f | wc -l"
		assert.Equal(t, "40\n", run(t, sh, script).Stdout)

		write(t, dir+"/a/1", newText)
		assert.Equal(t, foundThrice("a/1")+" M a/1\n40\n", run(t, sh, script).Stdout)
		for i := range 20 { // each within a tick or so of the last reading
			text, found := oldText, ""
			if i%2 == 1 {
				text, found = newText, foundThrice("a/1")
			}
			write(t, dir+"/a/1", text)
			require.Equal(t, found, run(t, sh, everySearch).Stdout)
		}

		before, err := os.Stat(dir + "/a/2")
		require.NoError(t, err)
		write(t, dir+"/a/2", newText)
		require.NoError(t, os.Chtimes(dir+"/a/2", before.ModTime(), before.ModTime()))
		elsewhere := filepath.Join(t.TempDir(), "other name")
		require.NoError(t, os.Link(dir+"/a/3", elsewhere))
		write(t, elsewhere, newText)
		assert.Equal(t, foundThrice("a/1", "a/2", "a/3"), run(t, sh, everySearch).Stdout)
		assert.Equal(t, " M a/1\n M a/2\n M a/3\n", run(t, sh, "git status -s").Stdout)

		write(t, dir+"/b/c/new", "")
		assert.Equal(t, " M a/1\n M a/2\n M a/3\n?? b/c/new\n", run(t, sh, "git status -s").Stdout)
		realGit(t, dir, "git add a/1")
		assert.Equal(t, "M  a/1\n?? b/c/new\n41\n", run(t, sh, "git status -s a/1 b; find b -type f | wc -l").Stdout)
		assert.Equal(t, foundThrice("a/1", "a/2", "a/3", "a/4"), run(t, sh, "echo needle >> a/4; "+everySearch).Stdout)
	}
}

func mappedWritesAreSeen(t *testing.T, dir string) func(*testing.T) {
	dirty, clean := mapped(t, dir+"/a/1"), mapped(t, dir+"/a/2")
	copy(dirty, oldText) // the next write to this page will move no time
	return func(t *testing.T) {
		sh := gitShell(t, dir, vsh.Config{})
		assert.Empty(t, run(t, sh, everySearch).Stdout)
		copy(dirty, newText)
		copy(clean, newText)
		assert.Equal(t, foundThrice("a/1", "a/2"), run(t, sh, everySearch).Stdout)
	}
}

// A deterministic shell remembers nothing, and so takes the plain way.
func searchesAgree(_ *testing.T, dir string) func(*testing.T) {
	return func(t *testing.T) {
		for _, config := range []vsh.Config{{}, {HideSecrets: true, Ignore: []string{"a/1*"}}} {
			sh := gitShell(t, dir, config)
			config.Deterministic = true
			plain := gitShell(t, dir, config)
			for _, script := range []string{
				"rg --hidden -g '!.git' hunter2", "rg -c --include-zero needle", "rg --files-without-match needle",
				"rg -v haystack b", "rg wider",
				"rg -i STRADDLE -l", "rg -il ünÏcode", "rg -l 'word 7|(old)+ hay|nothing'",
				"rg --stats needle | grep -v seconds", "rg -E utf-16le -l wider",
				"grep -RL haystack a link empty", "grep -rc stack --exclude-dir=.git .", "grep -rlz 'code last' . --exclude-dir=.git",
				"grep -rw -A1 'word 3' b", "git grep -i -e 'WORD 1' -e haystack", "git grep -c Straddle", "mv b d; rg -l 'word 22'",
			} {
				script = "{ " + script + "; echo $?; } 2>&1"
				assert.Equal(t, run(t, plain, script).Stdout, run(t, sh, script).Stdout, script)
			}
		}
	}
}

func memoryIsBorrowed(_ *testing.T, dir string) func(*testing.T) {
	return func(t *testing.T) {
		const size = 64 << 20
		shared := vsh.NewBudget(size, nil)
		held := func(config vsh.Config, options ...vsh.RunOption) (*vsh.Shell, int64) {
			config.Budget, config.ReadOnly = shared, true
			sh := gitShell(t, dir, config)
			run(t, sh, ":")
			before := shared.Used()
			run(t, sh, "rg needle", options...)
			return sh, shared.Used() - before
		}
		_, repeatable := held(vsh.Config{Deterministic: true})
		assert.Zero(t, repeatable)
		ending, listings := held(vsh.Config{}, vsh.Last())
		require.NoError(t, ending.Close())
		if !sketchesFilesIn(t, dir) {
			t.Skip("files are not sketched on this host")
		}
		idle := shared.Used()
		sh, all := held(vsh.Config{})
		assert.Greater(t, all, listings+80*200)
		require.NoError(t, sh.Close())
		assert.Equal(t, idle, shared.Used())

		_, all = held(vsh.Config{})
		other := newShell(t, vsh.Config{Budget: shared})
		before := shared.Used()
		assert.Equal(t, "memory", run(t, other, "(a=$(printf %30000000s); b=$a$a)").Limit)
		assert.LessOrEqual(t, shared.Used(), before-all, "a shell was refused what another only remembered")
	}
}

func passedOverFilesAreNoted(_ *testing.T, dir string) func(*testing.T) {
	return func(t *testing.T) {
		sh := gitShell(t, dir, vsh.Config{})
		start, err := sh.Checkpoint()
		require.NoError(t, err)
		run(t, sh, "rg needle")
		_, err = sh.Restore(start)
		require.NoError(t, err)
		run(t, sh, "rg needle")
		write(t, dir+"/a/5", newText)
		run(t, sh, "echo mine > a/5")
		_, err = sh.CommitWith(vfs.CommitOptions{})
		assert.ErrorIs(t, err, vfs.ErrConflict)
	}
}

func skippedReadsStayInDoubt(t *testing.T, dir string) func(*testing.T) {
	sh := gitShell(t, dir, vsh.Config{})
	run(t, sh, "text=$(cat a/5)", vsh.SkipReads())
	require.NoError(t, os.WriteFile(dir+"/a/5", []byte("theirs\n"), 0o644))
	file, err := os.Open(dir + "/a/5")
	require.NoError(t, err)
	require.NoError(t, errors.Join(file.Sync(), file.Close()))
	return func(t *testing.T) {
		run(t, sh, `rg needle; echo "$text and mine" > a/5`)
		_, err := sh.CommitWith(vfs.CommitOptions{})
		assert.ErrorIs(t, err, vfs.ErrConflict)
	}
}

func fifosStayClosed(t *testing.T, dir string) func(*testing.T) {
	require.NoError(t, os.Remove(dir+"/a/1"))
	require.NoError(t, unix.Mkfifo(dir+"/a/1", 0o644))
	return func(t *testing.T) {
		events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		require.NoError(t, err)
		defer func() { assert.NoError(t, unix.Close(events)) }()
		_, err = unix.InotifyAddWatch(events, dir+"/a/1", unix.IN_OPEN)
		require.NoError(t, err)
		assert.Equal(t, "long\n", run(t, gitShell(t, dir, vsh.Config{}), "git grep -l Straddle").Stdout)
		_, err = unix.Read(events, make([]byte, 4096))
		assert.ErrorIs(t, err, unix.EAGAIN)
	}
}

func failedLoadsRepay(_ *testing.T, dir string) func(*testing.T) {
	return func(t *testing.T) {
		shared := vsh.NewBudget(64<<20, nil)
		_, err := vsh.Load(strings.NewReader("no state"), vsh.Config{Workspace: vfs.Dir(dir), HideSecrets: true, Budget: shared})
		require.Error(t, err)
		assert.Zero(t, shared.Used())
	}
}

func TestWhatIsRememberedCostsNoVariables(t *testing.T) {
	dir := t.TempDir()
	realGit(t, dir, `git init -q; seq -f "100644 $(git hash-object -w /dev/null) 0	%g" 10000 | git update-index --index-info`)
	sh := gitShell(t, dir, vsh.Config{Limits: vsh.Limits{Memory: 16 << 20, Depth: 20}})
	require.Equal(t, "1\n", run(t, sh, "git ls-files 1").Stdout)
	const fill = `while { read; read _ free _; } < /proc/meminfo; ((free > 800)); do printf -v "v$((n++))" %50000s; done; kept=yes`
	assert.Equal(t, "depth", run(t, sh, fill+"; f() { f; }; f").Limit)
	assert.Equal(t, "yes\n", run(t, sh, "echo $kept").Stdout)
}

// copiesOfGo returns a repository of so many files: Go's sources, over and over.
func copiesOfGo(b *testing.B, count int) string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(b, err)
	sources, dir := os.DirFS(strings.TrimSpace(string(root))+"/src"), b.TempDir()
	for round := 0; count > 0; round++ {
		require.NoError(b, fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
			target := filepath.Join(dir, fmt.Sprint(round), name)
			switch {
			case err != nil:
				return err
			case name == "cmd" || count == 0:
				return fs.SkipDir
			case entry.IsDir():
				return os.Mkdir(target, 0o755)
			}
			count--
			data, err := fs.ReadFile(sources, name)
			require.NoError(b, err)
			return os.WriteFile(target, data, 0o644)
		}))
	}
	realGit(b, dir, "git init -q; git config gc.auto 0; git add -Af; git commit -qm one")
	realGit(b, dir, "echo >> 0/os/file.go; sync -f .; sleep 3; git status")
	return dir
}

// BenchmarkSecondSearch gives the time of a running shell over that of the real tool, on 50,000 files.
// Each search is for another word than the one before. The shell's first is reported apart.
func BenchmarkSecondSearch(b *testing.B) {
	dir := copiesOfGo(b, 50_000)
	words := []string{"ErrShortWrite", "SetDeadline", "NewReaderSize", "ErrUnexpectedEOF"}
	for name, command := range map[string]string{
		"rg": "rg -n $word .", "grep": "grep -rn --exclude-dir=.git $word .", "git-grep": "git grep -n $word",
		"find": "find . -name .git -prune -o -iname \"*${word:3:4}*\" -print", "git-status": "git status --short",
	} {
		b.Run(name, func(b *testing.B) {
			sh := gitShell(b, dir, vsh.Config{})
			compare := func(word string) (ours, theirs time.Duration) {
				script := "word=" + word + "; " + command + " | wc -l"
				bash := exec.Command("bash", "-o", "pipefail", "-c", script)
				bash.Dir = dir
				start := time.Now()
				want, err := bash.Output()
				theirs = time.Since(start)
				require.NoError(b, err)
				start = time.Now()
				got := run(b, sh, script).Stdout
				ours = time.Since(start)
				require.Equal(b, string(want), got)
				return ours, theirs
			}
			first, realFirst := compare("ErrClosedPipe")
			var ours, theirs time.Duration
			for i := 0; b.Loop(); i++ {
				one, other := compare(words[i%len(words)])
				ours += one
				theirs += other
			}
			b.ReportMetric(float64(first)/float64(realFirst), "first-ratio")
			b.ReportMetric(float64(ours)/float64(theirs), "ratio")
		})
	}
}
