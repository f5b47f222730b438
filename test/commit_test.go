package vsh_test

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

func TestAMoveIsOneChange(t *testing.T) {
	for script, want := range map[string]map[string]string{
		"mv a n":                       {"n": "A\n", "b": "B\n"},
		"mv a b":                       {"b": "A\n"},
		"mv a n; echo new > a":         {"a": "new\n", "n": "A\n", "b": "B\n"},
		"mv a n; sed -i s/A/edited/ n": {"n": "edited\n", "b": "B\n"},
		"mkdir d; cp a d/n; rm a":      {"d/n": "A\n", "b": "B\n"},
	} {
		sh, dir := onFolder(t, map[string]string{"a": "A\n", "b": "B\n"}, vsh.Config{})
		run(t, sh, script+"; echo other > other")
		mustCommit(t, sh, "a")
		assert.Equal(t, want, contents(t, os.DirFS(dir)), script)
		assert.Equal(t, []string{"created other"}, describe(sh.Changes()), script)
	}
	sh, _ := onFolder(t, map[string]string{"d/a": "A\n", "d/b": "B\n"}, vsh.Config{})
	run(t, sh, "mv d e")
	require.NoError(t, sh.Discard("e/a"))
	assert.Equal(t, []string{"renamed e/b d/b"}, describe(sh.Changes()))
}

func TestAMountIsReviewedAndCommitted(t *testing.T) {
	data, scratch := folder(t, map[string]string{"in": "input\n"}), folder(t, nil)
	mounts := []vfs.Mount{{Path: "/data", Source: vfs.Dir(data)}, {Path: "/scratch", Source: vfs.Dir(scratch), Scratch: true}}
	sh, dir := onFolder(t, map[string]string{"result": "precious\n"}, vsh.Config{Mounts: mounts})
	run(t, sh, "mv result /data; echo more >> /data/in; touch /scratch/x")
	assert.Equal(t, []string{"deleted result", "modified /data/in", "created /data/result"}, describe(sh.Changes()))
	patch, _ := patchOf(t, sh)
	assert.Contains(t, patch, "\n# +more\n")
	mustCommit(t, sh, "result")
	assert.Equal(t, map[string]string{"in": "input\n", "result": "precious\n"}, contents(t, os.DirFS(data)))
	assert.Empty(t, contents(t, os.DirFS(dir)))
	write(t, data+"/in", "theirs\n")
	_, err := sh.Commit()
	assert.ErrorIs(t, err, vfs.ErrConflict)
	assert.Empty(t, contents(t, os.DirFS(scratch)))
}

// A foldingHost finds a name whatever its letter case, and keeps the case that it was made with.
type foldingHost struct{ afero.Fs }

func (h foldingHost) real(name string) string {
	found := "."
	for part := range strings.SplitSeq(path.Clean(strings.TrimPrefix(name, "/")), "/") {
		infos, _ := afero.ReadDir(h.Fs, found)
		for _, info := range infos {
			if strings.EqualFold(info.Name(), part) {
				part = info.Name()
			}
		}
		found = path.Join(found, part)
	}
	return found
}

func (h foldingHost) Stat(name string) (fs.FileInfo, error) { return h.Fs.Stat(h.real(name)) }
func (h foldingHost) Open(name string) (afero.File, error)  { return h.Fs.Open(h.real(name)) }
func (h foldingHost) Remove(name string) error              { return h.Fs.Remove(h.real(name)) }
func (h foldingHost) Rename(from, to string) error          { return h.Fs.Rename(h.real(from), h.real(to)) }
func (h foldingHost) Chmod(name string, mode fs.FileMode) error {
	return h.Fs.Chmod(h.real(name), mode)
}

func (h foldingHost) MkdirAll(name string, mode fs.FileMode) error {
	return h.Fs.MkdirAll(h.real(name), mode)
}

func (h foldingHost) OpenFile(name string, flag int, perm fs.FileMode) (afero.File, error) {
	return h.Fs.OpenFile(h.real(name), flag, perm)
}

func TestAChangeOfCaseKeepsTheFileOnAHostThatFoldsIt(t *testing.T) {
	for script, want := range map[string]map[string]string{
		"mv Readme README":                                {"README": "text\n", "Docs/a": "a\n"},
		"mv Readme t; mv t README":                        {"README": "text\n", "Docs/a": "a\n"},
		"mv Readme README; echo more >> README":           {"README": "text\nmore\n", "Docs/a": "a\n"},
		"rm Readme; echo new > README":                    {"README": "new\n", "Docs/a": "a\n"},
		"mv Docs docs 2>&1 | grep -q itself || rm Readme": {"Readme": "text\n", "Docs/a": "a\n"},
		"echo more >> readme":                             {"Readme": "text\nmore\n", "Docs/a": "a\n"},
	} {
		dir := folder(t, map[string]string{"Readme": "text\n", "Docs/a": "a\n"})
		sh := newShell(t, vsh.Config{Workspace: foldingHost{vfs.Dir(dir)}})
		assert.Empty(t, run(t, sh, script).Stderr)
		if strings.HasSuffix(script, "readme") { // under Linux's rules that is another file
			_, err := sh.Commit()
			assert.ErrorIs(t, err, vfs.ErrConflict)
			continue
		}
		mustCommit(t, sh)
		assert.Equal(t, want, contents(t, os.DirFS(dir)), script)
	}
}

func TestTheBaseIsWhatTheScriptLastRead(t *testing.T) {
	for _, c := range []struct{ read, theirs, write, want string }{
		{"x=$(<f)", tenLines + "theirs\n", `printf 'mine\n%s\n' "$x" > f`, "mine\n" + tenLines + "theirs\n"},
		{"cp f /tmp/f", "theirs\n" + tenLines, "echo mine >> /tmp/f; mv /tmp/f f", "theirs\n" + tenLines + "mine\n"},
		{"cat f", tenLines, "echo mine > f", "mine\n"},
		{"cat f", "theirs\n", "echo mine >> f", "theirs\nmine\n"},
		{"cat f", "theirs\n", "cat f; echo mine > f", "mine\n"},
		{"cat f", "theirs\n", "echo mine > f", ""},
		{"cat f", "theirs\n", "touch f; echo x >> f; echo mine > f", ""},
		{"cat f", "theirs\n", "rm f", ""},
		{"touch {1..40}; cat many/* f", tenLines + "theirs\n", "sed -n 1p /etc/hostname > f", ""},
	} {
		files := map[string]string{"f": tenLines}
		for _, name := range strings.Split("abcdefghijklmnopqrstuvwxyz", "") {
			files["many/"+name] = name
		}
		sh, dir := onFolder(t, files, vsh.Config{})
		run(t, sh, c.read)
		sh = reloaded(t, sh, vsh.Config{Workspace: vfs.Dir(dir)})
		write(t, dir+"/f", c.theirs)
		require.NoError(t, os.Chtimes(dir+"/f", time.Time{}, time.Unix(1e9, 0)))
		run(t, sh, c.write)
		_, err := sh.Commit()
		if c.want == "" {
			assert.ErrorIs(t, err, vfs.ErrConflict, c.write)
			c.want = c.theirs
		} else {
			assert.NoError(t, err, c.write)
		}
		assert.Equal(t, c.want, textOf(t, dir+"/f"), c.write)
	}
}

func TestWhatWasWrittenThroughIsTheNextBase(t *testing.T) {
	sh, dir := onFolder(t, nil, vsh.Config{WriteThrough: true})
	run(t, sh, "seq 10 > f")
	write(t, dir+"/f", tenLines+"theirs\n")
	assert.Empty(t, run(t, sh, "seq 0 10 > f").Conflicts)
	assert.Empty(t, run(t, sh, "seq -1 10 > f").Conflicts)
	assert.Equal(t, "-1\n0\n"+tenLines+"theirs\n", textOf(t, dir+"/f"))
}

func TestWhatIsAsTheHostHadItFollowsTheHost(t *testing.T) {
	for _, script := range []string{"touch d/f", "sed -i s/x/y/ d/f", "cp -r d /tmp; rm -r d; cp -r /tmp/d .", "echo 2 >> d/f\nsed -i 2d d/f"} {
		sh, dir := onFolder(t, map[string]string{"d/f": "1\n"}, vsh.Config{})
		for line := range strings.Lines(script) {
			run(t, sh, line)
		}
		write(t, dir+"/d/f", "theirs\n")
		write(t, dir+"/d/g", "new\n")
		assert.Equal(t, "theirs\nnew\n", run(t, sh, "cat d/*").Stdout, script)
		assert.Empty(t, sh.Changes(), script)
		require.NoError(t, os.Remove(dir+"/d/f"))
		assert.Equal(t, "g\nmine\n", run(t, sh, "ls d; echo mine >> d/f; cat d/f").Stdout, script)
		reloaded(t, sh, vsh.Config{Workspace: vfs.Dir(dir)})
		mustCommit(t, sh)
		assert.Equal(t, "mine\n", textOf(t, dir+"/d/f"), script)
	}
}

func TestTheHostsRepositoryKeepsWhatThePersonDid(t *testing.T) {
	const commit = "echo 21 >> a; git commit -qam script"
	for _, c := range []struct{ script, person, check, want string }{
		{commit, "touch b; git status; git gc -q", "git log --format=%s; git status -s", "script\nbase\n"},
		{commit, "echo c > c; git add c", "git log -1 --format=%s; git status -s", "script\nA  c\n"},
		{commit, "git branch other; git tag t", "git log -1 --format=%s; git branch", "script\n* main\n  other\n"},
		{"echo 21 >> a; git stash -qm script", "echo c >> b; git stash -qm person", "git stash list --format=%s; git show stash@{1}:b",
			"On main: script\nOn main: person\nb\nc\n"},
		{"git branch -qD old", "git gc -q", "git branch", "* main\n"},
		{"rm -rf .git/objects .git/refs/tags; echo junk > .git/index.lock", "true", "git log --format=%s; git add .", "base\n"},
	} {
		dir := repositoryWith(t, "git branch old; git pack-refs --all; git branch -qf old HEAD")
		if !strings.Contains(c.script, "old") {
			realGit(t, dir, "git branch -qD old")
		}
		sh := gitShell(t, dir, vsh.Config{})
		run(t, sh, c.script)
		realGit(t, dir, c.person)
		assert.Empty(t, mustCommit(t, sh).HeldBack, c.script)
		assert.Equal(t, c.want, realGit(t, dir, "git fsck --no-dangling && { "+c.check+"; }"), "%s beside %s", c.script, c.person)
	}
}

func TestARefMovesOnlyFromWhereTheScriptSawIt(t *testing.T) {
	dir := repositoryWith(t, "git pack-refs --all")
	sh := gitShell(t, dir, vsh.Config{})
	run(t, sh, "echo 21 >> a; git commit -qam script")
	realGit(t, dir, "echo c >> b; git commit -qam person; git pack-refs --all")
	report, err := sh.Commit()
	require.ErrorIs(t, err, vfs.ErrConflict)
	assert.Equal(t, []string{".git/refs/heads/main"}, report.Conflicts)
	_, err = sh.CommitWith(vfs.CommitOptions{Overwrite: true})
	require.NoError(t, err)
	assert.Equal(t, "script\nperson\n", realGit(t, dir, "git log -1 --format=%s; git log -1 --format=%s --branches='overwritten-*'"))

	run(t, sh, "rm -rf .git")
	realGit(t, dir, "git commit -q --allow-empty -m later")
	_, err = sh.CommitWith(vfs.CommitOptions{Overwrite: true})
	assert.ErrorIs(t, err, vfs.ErrConflict)
}

func TestWhatWouldBreakARepositoryIsHeldBack(t *testing.T) {
	for _, script := range []string{
		"rm .git/HEAD", "echo junk > .git/HEAD", "printf '%040d\n' 1 > .git/refs/heads/main", "echo junk > .git/index", "echo junk >> .git/logs/HEAD",
		"mkdir -p .git/objects/00; echo junk > .git/objects/00/$(printf %038d 0)", "echo '[' >> .git/config", "git rev-parse HEAD:a > .git/refs/heads/x",
		"echo 21 >> a; git commit -qam two; rm -f .git/objects/$(git rev-parse HEAD:a | sed 's|..|&/|')", "touch .git/objects/pack/p.{idx,pack}",
	} {
		dir := repositoryWith(t, "")
		sh := gitShell(t, dir, vsh.Config{})
		run(t, sh, script)
		assert.NotEmpty(t, mustCommit(t, sh).HeldBack, script)
		assert.Equal(t, "base\n", realGit(t, dir, "git fsck --no-dangling 2>&1; git log --all --format=%s"), script)
	}
}

func TestARepositoryIsMadeMovedAndRemovedWhole(t *testing.T) {
	dir := t.TempDir()
	sh := gitShell(t, dir, vsh.Config{})
	for script, check := range func(yield func(string, string) bool) {
		_ = yield("git init -q -b main app; cd app; seq 3 > f; git add f; git commit -qm one; cd ..", "cd app") &&
			yield("mv app moved", "[ ! -e app ] && cd moved") && yield("git clone -q moved copy; rm -r moved", "[ ! -e moved ] && cd copy")
	} {
		assert.Empty(t, run(t, sh, strings.Replace(script, "rm -r", "rm -rf", 1)).Stderr)
		assert.Empty(t, mustCommit(t, sh).HeldBack, script)
		assert.Equal(t, "one\n", realGit(t, dir, check+" && git fsck && git log --format=%s && git status -s"), script)
	}
}

func TestADiscardedFileDoesNotLandThroughGit(t *testing.T) {
	dir := repositoryWith(t, "")
	sh := gitShell(t, dir, vsh.Config{})
	run(t, sh, "echo 21 >> a; git commit -qam second; echo unwanted > junk; echo c >> b; git add .")
	assert.ErrorContains(t, sh.Discard("a"), `("second")`)
	require.NoError(t, sh.Discard("junk"))
	mustCommit(t, sh)
	assert.Equal(t, "M  b\n", realGit(t, dir, "git status -s; git cat-file --batch-all-objects --batch | grep -a unwanted; true"))
}

// An objectStore has neither modes nor renames, writes only in order, and counts what it is asked.
type objectStore struct {
	afero.Fs
	stats   *atomic.Int32
	blocked chan struct{}
	failure error
}

func (s objectStore) Chmod(string, fs.FileMode) error            { return errors.New("chmod is not supported") }
func (s objectStore) Chtimes(string, time.Time, time.Time) error { return errors.ErrUnsupported }
func (s objectStore) Rename(string, string) error                { return errors.ErrUnsupported }

func (s objectStore) Stat(name string) (fs.FileInfo, error) {
	s.stats.Add(1)
	if path.Base(name) == "slow" {
		<-s.blocked
	}
	return s.Fs.Stat(name)
}

func (s objectStore) OpenFile(name string, flag int, perm fs.FileMode) (afero.File, error) {
	if s.failure != nil && flag&os.O_CREATE != 0 {
		return nil, &fs.PathError{Op: "put", Path: name, Err: s.failure}
	}
	return s.Fs.OpenFile(name, flag, perm)
}

func newObjectStore(t *testing.T) objectStore {
	store := objectStore{afero.NewMemMapFs(), new(atomic.Int32), make(chan struct{}), nil}
	for i := range 100 {
		name := "/bucket/" + string(rune('a'+i/10)) + string(rune('0'+i%10))
		require.NoError(t, afero.WriteFile(store.Fs, name, []byte(name+"\n"), 0o644))
	}
	return store
}

func TestAFileOfASlowSourceCostsOneStat(t *testing.T) {
	for _, script := range []string{"cat bucket/*", "grep -r bucket .", "cat bucket/{a..j}{0..9}", "find . -type f -size +0 | xargs wc -c | grep bucket"} {
		store := newObjectStore(t)
		sh := newShell(t, vsh.Config{Workspace: store})
		assert.Equal(t, 100, strings.Count(run(t, sh, script).Stdout, "\n"), script)
		assert.LessOrEqual(t, store.stats.Load(), int32(115), script)
	}
}

func TestARunOverASlowSourceCanBeEnded(t *testing.T) {
	store := newObjectStore(t)
	defer close(store.blocked)
	sh := newShell(t, vsh.Config{Workspace: store})
	assert.True(t, run(t, sh, "cat bucket/slow", vsh.Timeout(50*time.Millisecond)).TimedOut)
	assert.Equal(t, "/bucket/a0\n", run(t, sh, "cat bucket/a0").Stdout)
}

func TestACommitNeedsNeitherChmodNorRename(t *testing.T) {
	store := newObjectStore(t)
	sh := newShell(t, vsh.Config{Workspace: store})
	run(t, sh, "cd bucket; echo more >> a0; mv a1 t; mv a2 a1; mv t a2; rm [b-j]* a[3-9]; mkdir d; echo new > d/n")
	mustCommit(t, sh)
	want := map[string]string{"a0": "/bucket/a0\nmore\n", "a1": "/bucket/a2\n", "a2": "/bucket/a1\n", "d/n": "new\n"}
	assert.Equal(t, want, contents(t, afero.NewIOFS(afero.NewBasePathFs(store.Fs, "/bucket"))))

	store.failure = errors.New("the bucket is over its quota")
	sh = newShell(t, vsh.Config{Workspace: store})
	run(t, sh, "echo x > bucket/a0")
	_, err := sh.Commit()
	assert.ErrorIs(t, err, store.failure)
	assert.Len(t, sh.Changes(), 1)
}

func TestACommitAfterSkippedReadsOverwritesNothingUnseen(t *testing.T) {
	for _, between := range []string{":", "grep -r needle ."} {
		sh, dir := onFolder(t, map[string]string{"f": "old\n"}, vsh.Config{})
		run(t, sh, "text=$(cat f)", vsh.SkipReads())
		write(t, dir+"/f", "theirs\n")
		run(t, sh, between+`; echo "$text and mine" > f`)
		_, err := sh.CommitWith(vfs.CommitOptions{})
		assert.ErrorIs(t, err, vfs.ErrConflict, between)
	}
}

func TestSkippedReadsAllowForACoarseClock(t *testing.T) {
	host := afero.NewMemMapFs()
	require.NoError(t, afero.WriteFile(host, "/f", []byte("old\n"), 0o644))
	sh := newShell(t, vsh.Config{Workspace: host})
	run(t, sh, "text=$(cat f)", vsh.SkipReads())
	require.NoError(t, afero.WriteFile(host, "/f", []byte("theirs\n"), 0o644))
	tick := time.Now().Truncate(time.Second)
	require.NoError(t, host.Chtimes("/f", tick, tick))
	run(t, sh, `echo "$text and mine" > f`)
	_, err := sh.CommitWith(vfs.CommitOptions{})
	assert.ErrorIs(t, err, vfs.ErrConflict)
}
