package vsh_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/git"
	"github.com/vsh/vsh/internal/testing/scripttest"
	"github.com/vsh/vsh/proc"
)

var (
	confirm = flag.Bool("bash", false, "check the scripts' expected answers against real bash in a jail")
	record  = flag.Bool("record", false, "fill in missing answers from real bash in a jail")
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newShell(t testing.TB, config vsh.Config) *vsh.Shell {
	t.Helper()
	sh, err := vsh.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, sh.Close()) })
	return sh
}

func run(t testing.TB, sh *vsh.Shell, script string, options ...vsh.RunOption) *vsh.Result {
	t.Helper()
	result, err := sh.Run(t.Context(), script, options...)
	require.NoError(t, err)
	require.Empty(t, result.Panics)
	return result
}

func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/scripts/*/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(path), "testdata/scripts/"), ".txt"), func(t *testing.T) {
			t.Parallel()
			for _, c := range loadCases(t, path) {
				t.Run(c.Name, func(t *testing.T) { checkCase(t, c) })
			}
		})
	}
}

func loadCases(t *testing.T, path string) []scripttest.Case {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	cases, err := scripttest.Parse(string(text))
	require.NoError(t, err)
	for i, c := range cases {
		if !c.Answered {
			require.True(t, *record && !c.VshOnly(), "%q has no answer; write one or use -record", c.Name)
			cases[i].Answer, err = scripttest.RealBash(c.Script)
			require.NoError(t, err)
		}
	}
	if *record {
		require.NoError(t, os.WriteFile(path, []byte(scripttest.Format(cases)), 0o644))
	}
	return cases
}

func checkCase(t *testing.T, c scripttest.Case) {
	if *confirm && !c.VshOnly() {
		answer, err := scripttest.RealBash(c.Script)
		for retries := 2; retries > 0 && answer != c.Answer; retries-- { // real processes race, above all on a busy machine
			answer, err = scripttest.RealBash(c.Script)
		}
		require.NoError(t, err)
		require.Equal(t, c.Answer, answer, "real bash disagrees with the expected answer")
	}
	result := run(t, newShell(t, vsh.Config{Commands: map[string]proc.Command{"git": git.Command}}), c.Script)
	assert.Equal(t, c.Stdout, result.Stdout, "stderr: %s", result.Stderr)
	assert.Equal(t, c.Status, result.ExitCode, "stderr: %s", result.Stderr)
}
