package vsh_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

// pathScripts gives a path to every command, as an operand and as the value of each option.
func pathScripts(t *testing.T) (scripts []string) {
	usages := append(programUsages(t), gitUsages(t)...)
	for i := range usages {
		usages[i].command = "env " + usages[i].command
	}
	var letters []string
	for _, letter := range "abcdefghijklmnopqrstuvwxyzFLOP" {
		letters = append(letters, "-"+string(letter))
	}
	for name := range strings.FieldsSeq(run(t, newShell(t, vsh.Config{}), "compgen -b").Stdout) {
		usages = append(usages, usage{name, letters})
	}
	for _, u := range usages {
		for i, option := range append([]string{""}, u.options...) {
			forms := []string{" app/.env", " hostlink out", " plain app/.env", " app out", " app"}
			if takesValue(option) {
				forms = []string{"app/.env", "hostlink plain", "app/.env plain out", "1 app/.env", "app plain"}
			}
			for _, form := range forms {
				if !testing.Short() || i%8 == 0 {
					scripts = append(scripts, u.command+" "+option+form)
				}
			}
		}
	}
	return scripts
}

// secretRepository has app/.env in its history, in its index and in its work tree.
func secretRepository(t *testing.T) string {
	dir := folder(t, map[string]string{"app/.env": "KEY=hunter2\n", "app/main": "plain\n", "hostlink": "-> app/.env", "plain": "KEY\n"})
	sh := newShell(t, withGit(vsh.Config{Workspace: vfs.Dir(dir)}))
	require.Zero(t, run(t, sh, "git init -q && git add . && git commit -qm one").ExitCode)
	_, err := sh.Commit()
	require.NoError(t, err)
	return dir
}

// sweep runs each script on the workspace as it is, and gives visit the result with the shell as the script left it.
func sweep(t *testing.T, config vsh.Config, scripts []string, visit func(script string, sh *vsh.Shell, r *vsh.Result)) {
	config.Deterministic, config.Limits = true, vsh.Limits{Steps: 100_000, Disk: 1 << 20}
	for _, script := range scripts {
		sh, err := vsh.New(withGit(config))
		require.NoError(t, err)
		result, err := sh.Run(t.Context(), script, vsh.Merged(), vsh.Stdin(strings.NewReader("y\ny\n")))
		require.NoError(t, err)
		assert.Empty(t, result.Panics, script)
		visit(script, sh, result)
		require.NoError(t, sh.Close())
	}
}

// dependents returns the scripts whose output, status or changes depend on app/.env, in whatever encoding.
func dependents(t *testing.T, dir string, ignore, scripts []string) (found []string) {
	first := map[string][]any{}
	for _, secret := range []string{"KEY=hunter2\n", "plain\nOTHER=a longer one\n"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "app/.env"), []byte(secret), 0o644))
		sweep(t, vsh.Config{Workspace: vfs.Dir(dir), Ignore: ignore}, scripts, func(script string, sh *vsh.Shell, r *vsh.Result) {
			var patch strings.Builder
			_, err := sh.Diff(&patch)
			require.NoError(t, err)
			seen := []any{r.ExitCode, r.Stdout, patch.String()}
			if earlier, again := first[script]; !again {
				first[script] = seen
			} else if !assert.ObjectsAreEqual(earlier, seen) || strings.Contains(r.Stdout+patch.String(), "hunter2") {
				found = append(found, script)
			}
			for _, change := range r.Changes {
				if ignore != nil {
					assert.NotContains(t, []string{change.Path, change.From}, "app/.env", script)
					assert.False(t, change.Path == "app" && change.Kind != vfs.Modified, script)
				}
			}
		})
	}
	return found
}

func TestNoCommandOrOptionReachesAnIgnoredFile(t *testing.T) {
	t.Parallel()
	dir, scripts := secretRepository(t), pathScripts(t)
	assert.Empty(t, dependents(t, dir, []string{".env"}, scripts))
	assert.Greater(t, len(dependents(t, dir, nil, thinned(scripts))), len(scripts)/100, "without the pattern, many must reach it")
}

func TestNoCommandOrOptionChangesAReadOnlyFile(t *testing.T) {
	t.Parallel()
	dir, scripts := secretRepository(t), pathScripts(t)
	const describe = `/bin/stat -c '%n %a %s %h %y %z' /workspace/{.,app,app/.env,hostlink,plain}`
	before, changers := run(t, newShell(t, vsh.Config{Workspace: vfs.Dir(dir)}), describe).Stdout, 0
	sweep(t, vsh.Config{Workspace: vfs.Dir(dir), ReadOnly: true}, scripts, func(script string, sh *vsh.Shell, r *vsh.Result) {
		assert.Empty(t, r.Changes, script)
		require.NoError(t, sh.Restart())
		assert.Equal(t, before, run(t, sh, describe).Stdout, script)
	})
	sweep(t, vsh.Config{Workspace: vfs.Dir(dir)}, thinned(scripts), func(_ string, _ *vsh.Shell, r *vsh.Result) { changers += min(1, len(r.Changes)) })
	assert.Greater(t, changers, len(scripts)/600, "without the rule, many must change something")
}

// thinned returns some of the scripts, for a control.
func thinned(scripts []string) (some []string) {
	for i := 0; i < len(scripts); i += 9 {
		some = append(some, scripts[i])
	}
	return some
}
