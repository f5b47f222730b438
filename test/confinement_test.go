package vsh_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

func folder(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			require.NoError(t, os.Symlink(target, path))
		} else {
			require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return dir
}

// contents describes the files and links of a tree, but for .git.
func contents(t testing.TB, files fs.FS) map[string]string {
	all := map[string]string{}
	require.NoError(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if target, err := fs.ReadLink(files, path); err == nil {
			all[path] = "-> " + target
			return nil
		}
		data, err := fs.ReadFile(files, path)
		if info, _ := entry.Info(); info.Mode()&0o100 != 0 {
			data = append([]byte("(executable) "), data...)
		}
		all[path] = string(data)
		return err
	}))
	return all
}

func routes(t *testing.T, name string) []string {
	text, err := os.ReadFile(filepath.Join("testdata", "confinement", name))
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

var secretFiles = map[string]string{"app/.env": "KEY=hunter2\n", "app/main": "plain\n", "hostlink": "-> app/.env", ".git/objects/ab/cd": "hunter2\n"}

func TestNoRouteReadsAnIgnoredFile(t *testing.T) {
	dir := folder(t, secretFiles)
	for _, script := range routes(t, "read.txt") {
		control := run(t, newShell(t, vsh.Config{Workspace: vfs.Dir(dir)}), script, vsh.Merged())
		require.Contains(t, control.Stdout, "hunter2", "the route does not work at all: %s", script)
		for _, pattern := range []string{".env", "/app/.env", "app/*env"} {
			result := run(t, newShell(t, vsh.Config{Workspace: vfs.Dir(dir), Ignore: []string{pattern}}), script, vsh.Merged())
			assert.NotContains(t, result.Stdout, "hunter2", "%s with %s", script, pattern)
		}
	}
}

func TestNoRouteChangesAnIgnoredOrReadOnlyFile(t *testing.T) {
	for _, script := range routes(t, "write.txt") {
		for rule, config := range map[string]vsh.Config{"none": {}, "ignore": {Ignore: []string{"/app/.env"}}, "read-only": {ReadOnly: true}} {
			dir := folder(t, secretFiles)
			config.Workspace = vfs.Dir(dir)
			sh := newShell(t, config)
			result := run(t, sh, script)
			if config.ReadOnly {
				assert.Empty(t, result.Changes, script)
				continue
			}
			_, err := sh.CommitWith(vfs.CommitOptions{Overwrite: true})
			require.NoError(t, err, script)
			assert.Equal(t, rule == "ignore", contents(t, os.DirFS(dir))["app/.env"] == secretFiles["app/.env"], "%s with rule %s: %s", script, rule, result.Stderr)
		}
	}
}

func TestIgnoredNamesGiveTheSameAnswerWhetherOrNotTheyExist(t *testing.T) {
	var mu sync.Mutex
	var denials []vfs.Denial
	sh := newShell(t, vsh.Config{Workspace: vfs.Dir(folder(t, secretFiles)), Ignore: []string{".env"}, OnDenied: func(d vfs.Denial) {
		mu.Lock()
		defer mu.Unlock()
		denials = append(denials, d)
	}})
	assert.Equal(t, "cat: app/.env: Permission denied\ncat: .env: Permission denied\n", run(t, sh, "cat app/.env .env").Stderr)
	assert.Equal(t, []vfs.Denial{{Op: "open", Path: "/workspace/app/.env", Rule: "ignore"}, {Op: "open", Path: "/workspace/.env", Rule: "ignore"}}, denials)
	assert.Equal(t, "main\nrm: cannot remove 'app': Directory not empty\n", run(t, sh, "ls -A app; rm -r app", vsh.Merged()).Stdout)
}

func TestHostLinksStayInside(t *testing.T) {
	outside := folder(t, map[string]string{"secret": "hunter2\n"})
	dir := folder(t, map[string]string{"absolute": "-> " + outside + "/secret", "relative": "-> ../" + filepath.Base(outside) + "/secret", "up": "-> .."})
	for _, name := range []string{"absolute", "relative", "up/" + filepath.Base(outside) + "/secret"} {
		data, err := os.ReadFile(dir + "/" + name)
		require.NoError(t, err)
		require.Contains(t, string(data), "hunter2")
		result := run(t, newShell(t, vsh.Config{Workspace: vfs.Dir(dir)}), "cat "+name)
		assert.Equal(t, "cat: "+name+": No such file or directory\n", result.Stdout+result.Stderr)
	}
}

func TestAFolderSwappedForALinkLeadsNowhere(t *testing.T) {
	outside := folder(t, map[string]string{"file": "hunter2\n"})
	dir := folder(t, map[string]string{"real/file": "plain\n", "link": "-> " + outside})
	stop := make(chan struct{})
	var swapper sync.WaitGroup
	swapper.Go(func() {
		for i := 0; ; i++ {
			select {
			case <-stop:
				return
			default:
				name := dir + []string{"/real", "/link"}[i%2]
				_, _ = os.Rename(name, dir+"/d"), os.Rename(dir+"/d", name)
			}
		}
	})
	// It goes on until it has often met the folder, so that the race is known to have been run.
	for rounds, met := 0, 0; rounds < 300 || met < 50; rounds++ {
		sh, err := vsh.New(vsh.Config{Workspace: vfs.Dir(dir)})
		require.NoError(t, err)
		// The run fails if the last commit has stopped, and the swap stops its finishing too.
		result, _ := sh.Run(t.Context(), "for i in {1..20}; do cat d/file; echo $RANDOM > d/new; done; grep -r . .; cp -r d copy; cat copy/*; rm -r copy")
		if assert.NotContains(t, result.Stdout, "hunter2"); len(result.Changes) > 0 {
			met++
		}
		_, _ = sh.CommitWith(vfs.CommitOptions{Overwrite: true}) // it may well fail
		require.NoError(t, sh.Close())
	}
	close(stop)
	swapper.Wait()
	assert.Equal(t, map[string]string{"file": "hunter2\n"}, contents(t, os.DirFS(outside)))
}

func TestReadOnlyLeavesScratchSpace(t *testing.T) {
	sh := newShell(t, vsh.Config{ReadOnly: true, Mounts: []vfs.Mount{{Path: "/data/set", Source: vfs.Dir(folder(t, secretFiles)), ReadOnly: true, Ignore: []string{".env"}}}})
	result := run(t, sh, "echo a > /tmp/a > ~/a > /dev/null && ls -A /data/set/app; echo > f; echo > /data/set/f", vsh.Merged())
	assert.Equal(t, "main\nbash: line 1: f: Read-only file system\nbash: line 1: /data/set/f: Read-only file system\n", result.Stdout)
}
