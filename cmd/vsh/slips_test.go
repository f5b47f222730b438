package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSlipsOfTheCommandLineAreCaught(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"a.key": "hunter1", "b.key": "hunter2", "run.sh": `echo "$@"`} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	}
	for advice, args := range map[string][]string{
		"put a pattern in quotes": {"--ignore", "a.key", "b.key", "run.sh"},
		"--ignore before each":    {"--ignore", ".env", "b.key", "-c", ":"},
		"--read-only comes after": {"run.sh", "--read-only"},
		"needs --commit":          {"--overwrite", "-c", ":"},
		"it is empty":             {"--ignore", "", "-c", ":"},
		"--ignore-file: missing":  {"--ignore-file", "missing", "-c", ":"},
	} {
		got := invoke(t, nil, append([]string{"-w", "."}, args...)...)
		assert.Equal(t, outcome{2, "", got.stderr}, got, args)
		assert.Contains(t, got.stderr, advice)
		assert.NotContains(t, got.stderr, "hunter")
	}
	assert.Equal(t, outcome{0, "--ignore x\n", ""}, invoke(t, nil, "--", "run.sh", "--ignore", "x"))
	assert.Equal(t, outcome{0, "x\n", ""}, invoke(t, nil, "--ignore", "a.key", "run.sh", "x"))
	assert.Contains(t, invoke(t, nil, "run.sh", "--commit").stderr, "--commit comes after the script's name")
}

func TestAnIgnoreFileHoldsFromItsOwnFolder(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(dir+"/app/conf", 0o755))
	for name, text := range map[string]string{"app/.aiignore": "\ufeff# keys\r\nconf/key\r\n", "app/conf/key": "", "app/conf/other": ""} {
		require.NoError(t, os.WriteFile(dir+"/"+name, []byte(text), 0o644))
	}
	assert.Equal(t, outcome{0, "other\n", ""}, invoke(t, nil, "-w", dir, "--ignore-file", dir+"/app/.aiignore", "-c", "ls app/conf"))
}
