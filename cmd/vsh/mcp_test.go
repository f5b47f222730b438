package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func callOverMCP(t *testing.T, name, command string, flags ...string) outcome {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	return invoke(t, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
not a message
`+fmt.Sprintf(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":%q,"arguments":{"command":%q}}}`, name, command)), append([]string{"mcp"}, flags...)...)
}

func TestPendingChangesOutliveTheServer(t *testing.T) {
	dir := workspace(t)
	t.Setenv("TMPDIR", t.TempDir())
	got := callOverMCP(t, "run_shell_command", "echo new > a", "-w", dir, "--dialect", "ag2", "--overlay")
	assert.Contains(t, got.stdout, `"code":-32700`)
	state := regexp.MustCompile(`1 change\(s\) are pending; .* --state (\S+) --diff`).FindStringSubmatch(got.stderr)
	require.NotNil(t, state, got.stderr)
	assert.Contains(t, invoke(t, nil, "-w", dir, "--state", state[1], "--diff").stdout, "-old\n+new\n")
	assert.Contains(t, invoke(t, nil, "-w", dir, "--state", state[1], "--commit", "--dry-run").stderr, "1 change(s) stay pending")
	assert.Contains(t, callOverMCP(t, "bash", "cat a", "-w", dir, "--state", state[1]).stdout, `"stdout":"new\n"`)
}

func TestDialectsWriteThrough(t *testing.T) {
	dir := workspace(t)
	assert.Empty(t, callOverMCP(t, "run_shell_command", "echo one >> a", "-w", dir, "--dialect", "ag2").stderr)
	assert.Empty(t, callOverMCP(t, "bash", "echo two >> a", "-w", dir, "--commit").stderr)
	assert.Contains(t, callOverMCP(t, "shell", "echo three >> a", "-w", dir, "--dialect", "magnitude", "--role", "planner").stdout, "Read-only file system")
	data, _ := os.ReadFile(dir + "/a")
	assert.Equal(t, "old\none\ntwo\n", string(data))
}

func TestWrongFlagsOfTheServer(t *testing.T) {
	for _, flags := range [][]string{{"--dialect", "zsh"}, {"--diff"}, {"extra"}, {"--settings", "/no/such"}, {"--allow-commit"}} {
		assert.Equal(t, 2, invoke(t, nil, append([]string{"mcp"}, flags...)...).status, flags)
	}
}

func TestPolicyFlags(t *testing.T) {
	dir := t.TempDir()
	config := func(text string) string {
		require.NoError(t, os.WriteFile(dir+"/policy.json", []byte(text), 0o644))
		return dir + "/policy.json"
	}
	assert.Equal(t, 126, invoke(t, nil, "--allow", "echo", "-c", "ls").status)
	assert.Contains(t, invoke(t, nil, "--block", "rm", "--json", "-c", "$(echo rm) x").stdout, `"refusal":{"command":"rm x","kind":"block","rule":"rm"}`)
	assert.Equal(t, outcome{0, "", "vsh: dry run; this would be run:\nexit 3\n"}, invoke(t, nil, "--dry-run", "-c", "exit 3"))
	assert.Equal(t, 126, invoke(t, nil, "--config", config(`{"block": ["ls"], /* kept */ "journal": "log",}`), "--allow", "ls", "-c", "ls").status)
	assert.FileExists(t, dir+"/log")
	got := invoke(t, nil, "--config", config("{\n\"blok\": []}"), "-c", "echo ran")
	assert.Equal(t, outcome{2, "", got.stderr}, got)
	assert.Contains(t, got.stderr, `line 2: unknown key "blok"`)
}
