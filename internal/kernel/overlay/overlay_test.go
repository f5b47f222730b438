package overlay_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/vfs"
)

func memory() overlay.Memory { return overlay.Memory{Pool: budget.NewPool(1<<28, nil), Depth: 100} }

func changesOf(t *testing.T, f *overlay.FS) []vfs.Change {
	changes, err := f.Changes(memory(), true)
	require.NoError(t, err)
	return changes
}

func newFS(t testing.TB, workspace vfs.Mount) *overlay.FS {
	workspace.Path = "/workspace"
	f, err := overlay.New(overlay.Config{Workspace: workspace, MaxBytes: 1 << 20, MaxEntries: 1000, Sched: sched.New()})
	require.NoError(t, err)
	return f
}

func seed(t testing.TB) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"a/a/a": {Data: []byte("deep")}, "a/b": {Data: []byte("shallow")}, "b": {Data: []byte(strings.Repeat("long", 20000))},
	}))
	require.NoError(t, os.Symlink("a", filepath.Join(dir, "c")))
	return dir
}

func tree(t testing.TB, files fs.FS) map[string]string {
	all := map[string]string{}
	require.NoError(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := entry.Info()
		require.NoError(t, err)
		text, _ := fs.ReadLink(files, path)
		if info.Mode().IsRegular() {
			data, err := fs.ReadFile(files, path)
			require.NoError(t, err)
			text = fmt.Sprint(info.Mode(), string(data))
		}
		all[path] = info.Mode().Type().String() + text
		return nil
	}))
	return all
}

func errno(err error) (number syscall.Errno) {
	errors.As(err, &number)
	return number
}

// randomStep does one operation on the view and on a real folder.
func randomStep(rng *rand.Rand, v *vfs.View, real string) (what string, got, want error) {
	pick := func() string {
		name := string(rune('a' + rng.IntN(4)))
		for rng.IntN(2) == 0 {
			name += "/" + string(rune('a'+rng.IntN(3)))
		}
		return name
	}
	x, y, offset := pick(), pick(), int64(rng.IntN(3)*rng.IntN(70000))
	realX, realY := real+"/"+x, real+"/"+y
	switch op := rng.IntN(10); op {
	case 0:
		return "mkdir " + x, v.Mkdir(x, 0o755), os.Mkdir(realX, 0o755)
	case 1:
		return "unlink " + x, v.Unlink(x), syscall.Unlink(realX)
	case 2:
		return "rmdir " + x, v.Rmdir(x), syscall.Rmdir(realX)
	case 3, 4:
		return "rename " + x + " " + y, v.Rename(x, y), syscall.Rename(realX, realY)
	case 5:
		return "symlink " + x + " " + y, v.Symlink(x, y), os.Symlink(x, realY)
	case 6:
		return "link " + x + " " + y, v.Link(x, y), os.Link(realX, realY)
	case 7:
		mode := fs.FileMode(0o700 + rng.IntN(2)*0o55)
		return "chmod " + x, v.Chmod(x, mode), os.Chmod(realX, mode)
	default:
		flag := os.O_WRONLY | []int{os.O_CREATE, os.O_CREATE | os.O_EXCL, os.O_CREATE | os.O_TRUNC, os.O_APPEND, 0}[rng.IntN(5)]
		use := func(f afero.File, err error) error {
			if err != nil {
				return err
			} else if op == 9 {
				return errors.Join(f.Truncate(offset), f.Close())
			}
			_, _ = f.Seek(offset, 0)
			_, err = f.WriteString(y)
			return errors.Join(err, f.Close())
		}
		return fmt.Sprint("write ", x, " ", flag), use(v.Afero().OpenFile(x, flag, 0o600)), use(os.OpenFile(realX, flag, 0o600))
	}
}

func TestRandomOperationsMatchARealFolder(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the errnos are Linux's")
	}
	for round := range uint64(150) {
		lower, real, rng := seed(t), seed(t), rand.New(rand.NewPCG(round, 0))
		untouched, f := tree(t, os.DirFS(lower)), newFS(t, vfs.Mount{Source: vfs.Dir(lower)})
		v := f.View()
		var history []string
		for range 40 {
			what, got, want := randomStep(rng, &v, real)
			if history = append(history, what); rng.IntN(4) == 0 {
				f.Snapshot()
			}
			require.Equal(t, errno(want), errno(got), "seed %d: %q", round, history)
		}
		require.Equal(t, tree(t, os.DirFS(real)), tree(t, v.IOFS()), "seed %d: %q", round, history)
		require.Equal(t, untouched, tree(t, os.DirFS(lower)))
		_, err := f.Commit(memory(), vfs.CommitOptions{})
		require.NoError(t, err, "seed %d: %q", round, history)
		require.Equal(t, tree(t, os.DirFS(real)), tree(t, os.DirFS(lower)), "seed %d: %q", round, history)
		require.Empty(t, changesOf(t, f))
		bytes, _, entries, _ := f.Usage()
		require.Zero(t, bytes+entries)
	}
}

func TestViewIsAWellBehavedFS(t *testing.T) {
	v := newFS(t, vfs.Mount{Source: vfs.Dir(seed(t))}).View()
	require.NoError(t, errors.Join(v.WriteFile("a/new", []byte("x"), 0o644), v.Unlink("b"), v.Unlink("c"), v.Symlink("a/b", "link")))
	assert.NoError(t, fstest.TestFS(v.IOFS(), "a/a/a", "a/b", "a/new", "link"))
}

func TestAnyAferoFsIsAWorkspace(t *testing.T) {
	for _, prefix := range []string{"", "/"} {
		source := afero.NewMemMapFs()
		require.NoError(t, afero.WriteFile(source, prefix+"dir/file", []byte("old"), 0o644))
		f := newFS(t, vfs.Mount{Source: source})
		v := f.View()
		require.NoError(t, v.Rename("dir", "moved"))
		_, err := f.Commit(memory(), vfs.CommitOptions{})
		require.NoError(t, err)
		data, err := afero.ReadFile(source, prefix+"moved/file")
		require.NoError(t, err)
		assert.Equal(t, "old", string(data))
	}
}

func TestQuotaCountsOpenFilesWithoutANameButNotHoles(t *testing.T) {
	v := newFS(t, vfs.Mount{}).View()
	file, err := v.Open("big", os.O_RDWR|os.O_CREATE, 0o644)
	require.NoError(t, err)
	require.NoError(t, file.Truncate(1<<40))
	n, err := file.Write(make([]byte, 2<<20))
	assert.ErrorIs(t, err, syscall.ENOSPC)
	assert.Equal(t, 1<<20, n)
	require.NoError(t, v.Unlink("big"))
	assert.ErrorIs(t, v.WriteFile("other", []byte("x"), 0o644), syscall.ENOSPC)
	require.NoError(t, file.Close())
	assert.NoError(t, v.WriteFile("other", []byte("x"), 0o644))
}

func TestUntouchedFilesFollowTheHost(t *testing.T) {
	dir := seed(t)
	f := newFS(t, vfs.Mount{Source: vfs.Dir(dir)})
	v := f.View()
	require.NoError(t, v.WriteFile("a/mine", nil, 0o644))
	require.NoError(t, os.WriteFile(dir+"/a/b", []byte("theirs"), 0o644))
	data, err := v.ReadFile("a/b")
	require.NoError(t, err)
	assert.Equal(t, "theirs", string(data))
	assert.Equal(t, []vfs.Change{{Path: "a/mine", Kind: vfs.Created}}, changesOf(t, f))
}

// foldingFs finds names whatever their letter case, as macOS and Windows do.
type foldingFs struct{ afero.Fs }

func (f foldingFs) Stat(name string) (fs.FileInfo, error) { return f.Fs.Stat(strings.ToLower(name)) }

func (f foldingFs) OpenFile(name string, flag int, perm fs.FileMode) (afero.File, error) {
	return f.Fs.OpenFile(strings.ToLower(name), flag, perm)
}

func TestIgnoredFilesStayHiddenUnderAnotherLetterCase(t *testing.T) {
	source := foldingFs{afero.NewMemMapFs()}
	require.NoError(t, afero.WriteFile(source, "secrets/key", []byte("x"), 0o644))
	control := newFS(t, vfs.Mount{Source: source}).View()
	_, err := control.ReadFile("SECRETS/KEY")
	require.NoError(t, err)
	v := newFS(t, vfs.Mount{Source: source, Ignore: []string{"secrets/key"}}).View()
	for _, name := range []string{"SECRETS/key", "secrets/KEY"} {
		_, err = v.ReadFile(name)
		assert.ErrorIs(t, err, syscall.EACCES, name)
	}
}

// faultyFs fails its nth change, and as a crash would, every one after it.
type faultyFs struct {
	afero.Fs
	left *int
}

func (f faultyFs) do(change func() error) error {
	if *f.left--; *f.left < 0 {
		return syscall.EIO
	}
	return change()
}

func (f faultyFs) Remove(name string) error { return f.do(func() error { return f.Fs.Remove(name) }) }
func (f faultyFs) Rename(a, b string) error { return f.do(func() error { return f.Fs.Rename(a, b) }) }

func (f faultyFs) Mkdir(name string, perm fs.FileMode) error {
	return f.do(func() error { return f.Fs.Mkdir(name, perm) })
}

func (f faultyFs) Chmod(name string, perm fs.FileMode) error {
	return f.do(func() error { return f.Fs.Chmod(name, perm) })
}

func (f faultyFs) OpenFile(name string, flag int, perm fs.FileMode) (afero.File, error) {
	file, err := f.Fs.OpenFile(name, flag, perm)
	if err != nil || flag == os.O_RDONLY {
		return file, err
	}
	return faultyFile{file, f}, nil
}

type faultyFile struct {
	afero.File
	fs faultyFs
}

func (f faultyFile) Sync() error { return f.fs.do(f.File.Sync) }

func (f faultyFile) WriteAt(b []byte, off int64) (n int, err error) {
	return len(b), f.fs.do(func() error {
		_, err := f.File.WriteAt(b, off)
		return err
	})
}

func TestCommitSurvivesAFaultAtEachStep(t *testing.T) {
	for fault := 0; ; fault++ {
		dir, left := seed(t), fault
		require.NoError(t, os.Remove(dir+"/c"))
		f := newFS(t, vfs.Mount{Source: faultyFs{vfs.Dir(dir), &left}})
		v := f.View()
		require.NoError(t, errors.Join(v.Rename("b", "t"), v.Rename("a/b", "b"), v.Rename("t", "a/b"), v.Rename("a/a", "moved"),
			v.WriteFile("a/a", []byte("was a folder"), 0o644), v.MkdirAll("new/empty", 0o755)))
		before, after := tree(t, os.DirFS(dir)), tree(t, v.IOFS())
		_, err := f.Commit(memory(), vfs.CommitOptions{})
		for path, state := range tree(t, os.DirFS(dir)) {
			if !strings.Contains(path, ".vsh-commit") {
				require.Contains(t, []string{before[path], after[path]}, state, "%s after fault %d", path, fault)
			}
		}
		left = 1000
		_, again := f.Commit(memory(), vfs.CommitOptions{})
		require.NoError(t, again, "after fault %d", fault)
		require.Equal(t, slices.Sorted(maps.Keys(after)), slices.Sorted(maps.Keys(tree(t, os.DirFS(dir)))), "after fault %d", fault)
		require.True(t, maps.Equal(after, tree(t, os.DirFS(dir))), "after fault %d", fault)
		if err == nil {
			require.Greater(t, fault, 10)
			return
		}
	}
}

func TestStatFilesDescribesOnlyVisibleRegularFiles(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "d"), 0o755))
	for _, name := range []string{"host", "gone", ".env", "d/inner"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o644))
	}
	v := newFS(t, vfs.Mount{Source: vfs.Dir(dir), Ignore: []string{".env"}}).View()
	require.NoError(t, errors.Join(v.WriteFile("new", nil, 0o600), v.Unlink("gone"), v.Symlink("d", "link")))
	described := func(folder string, names ...string) (found []string) {
		v.StatFiles(folder, names, func(i int, info *vfs.Info) {
			found = append(found, fmt.Sprint(names[i], " ", info.Size(), " ", info.Mode()))
		})
		return found
	}
	assert.Equal(t, []string{"host 4 -rw-r--r--", "new 0 -rw-------"}, described(v.Dir(), "host", "gone", ".env", "d", "d/inner", "link", "absent", "..", "new"))
	assert.Empty(t, described(v.Dir()+"/link", "inner"))
}

func TestShortcutsLeadWhereTheLongWayDoes(t *testing.T) {
	f := newFS(t, vfs.Mount{Source: vfs.Dir(seed(t)), Ignore: []string{"a/a/a"}})
	plain, quick := f.View(), f.View()
	overlay.TakeShortcuts(&quick)
	random := rand.New(rand.NewPCG(3, 4))
	name := func() string {
		parts := make([]string, 1+random.IntN(3))
		for i := range parts {
			parts[i] = []string{"a", "a", "a", "b", "b", "c", "ab", "..", "."}[random.IntN(9)]
		}
		return strings.Join(parts, "/")
	}
	changes := []func() error{
		func() error { return plain.Rename(name(), name()) },
		func() error { return plain.Symlink(name(), name()) },
		func() error { return plain.WriteFile(name(), []byte(name()), 0o644) },
		func() error { return plain.Mkdir(name(), 0o755) },
		func() error { return plain.Chmod(name(), fs.FileMode(0o600|random.IntN(2)*0o100)) },
	}
	start, read := f.Snapshot(), 0
	for round := range 5000 {
		if round%100 == 0 {
			f.Restore(start)
		} else if round%5 == 0 {
			_ = changes[random.IntN(len(changes))]()
		}
		file := name()
		want, wantErr := plain.ReadFile(file)
		got, err := quick.ReadFile(file)
		require.Equal(t, errno(wantErr), errno(err), file)
		require.Equal(t, want, got, file)
		if err == nil {
			read++
		}
	}
	require.Greater(t, read, 300)
}
