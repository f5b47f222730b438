package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func invoke(t *testing.T, stdin io.Reader, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := program{stdin, &stdout, &stderr}.run(t.Context(), args)
	return outcome{status, stdout.String(), stderr.String()}
}

func workspace(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{"a": {Data: []byte("old\n")}, "windows.sh": {Data: []byte("\ufeffif true; then\r\necho \"$1\"\r\nfi\r\nmissing\r\n")}}))
	return dir
}

func TestThreeWaysToGiveAScript(t *testing.T) {
	file := workspace(t) + "/windows.sh"
	assert.Equal(t, outcome{3, "name -x in\n", ""}, invoke(t, strings.NewReader("in"), "-c", `echo $0 $1 $(cat); exit 3`, "name", "-x"))
	assert.Equal(t, outcome{127, "arg\n", file + ": line 4: missing: command not found\n"}, invoke(t, nil, file, "arg"))
	assert.Equal(t, outcome{2, "1\n", "bash: line 2: syntax error near unexpected token `fi'\n"}, invoke(t, strings.NewReader("echo 1\nfi\necho 2\n")))
}

func TestAWrongFlagIsNamedWithItsValue(t *testing.T) {
	for _, flag := range [][2]string{{"--workspace", "/no/such"}, {"--ignore", "[a"}, {"--max-memory", "lots"}, {"--max-disk", "-1"},
		{"--timeout", "soon"}, {"--mount", "nowhere"}, {"--env", "novalue"}} {
		got := invoke(t, nil, flag[0], flag[1], "-c", ":")
		assert.Equal(t, 2, got.status, flag)
		assert.Contains(t, got.stderr, flag[0])
		assert.Contains(t, got.stderr, flag[1])
	}
}

func TestJSON(t *testing.T) {
	got := invoke(t, nil, "--json", "--timeout", "100ms", "-c", `printf '"<\n\377'; : > f; vim 2>/dev/null; sleep 9`)
	var result map[string]any
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &result))
	assert.Equal(t, 124, got.status)
	assert.Subset(t, result, map[string]any{"stdout": "\"<\n\ufffd", "exitCode": 124.0, "timedOut": true, "unsupported": []any{"vim"},
		"changes": []any{map[string]any{"path": "f", "kind": "created"}}})
}

func TestChangesAreDroppedShownOrCommitted(t *testing.T) {
	dir, state := workspace(t), t.TempDir()+"/state"
	content := func() string {
		data, _ := os.ReadFile(dir + "/a")
		return string(data)
	}
	assert.Contains(t, invoke(t, nil, "-w", dir, "-c", "echo new > a").stderr, "dropped 1 change(s)")
	assert.Equal(t, outcome{}, invoke(t, nil, "-w", dir, "--state", state, "-c", "echo new > a"))
	assert.Contains(t, invoke(t, nil, "-w", dir, "--state", state, "--diff").stdout, "-old\n+new\n")
	assert.Equal(t, "old\n", content())
	require.NoError(t, os.WriteFile(dir+"/a", []byte("theirs\n"), 0o644))
	assert.Equal(t, 1, invoke(t, nil, "-w", dir, "--state", state, "--commit").status)
	assert.Equal(t, outcome{}, invoke(t, nil, "-w", dir, "--state", state, "--commit", "--overwrite"))
	assert.Equal(t, "new\n", content())
}

func TestInvocationsTakeTurnsWithAState(t *testing.T) {
	state := t.TempDir() + "/state"
	var invocations sync.WaitGroup
	for range 10 {
		invocations.Go(func() { invoke(t, nil, "--state", state, "-c", "((n++))") })
	}
	invocations.Wait()
	assert.Equal(t, "10\n", invoke(t, nil, "--state", state, "-c", "echo $n").stdout)
	require.NoError(t, os.Truncate(state, 40))
	got := invoke(t, nil, "--state", state, "-c", ":")
	assert.Equal(t, 2, got.status)
	assert.Contains(t, got.stderr, "truncated")
	info, err := os.Stat(state)
	require.NoError(t, err)
	assert.EqualValues(t, 40, info.Size())
}

func TestCompletionKnowsTheFlags(t *testing.T) {
	for shell, want := range map[string]string{"bash": " --read-only ", "zsh": " --read-only ", "fish": "-l read-only -d"} {
		assert.Contains(t, invoke(t, nil, "completion", shell).stdout, want)
	}
	assert.Equal(t, 2, invoke(t, nil, "completion", "csh").status)
}

func TestTheNetworkIsShutUntilAFlagOpensIt(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("X-Key")) }))
	defer server.Close()
	shut := invoke(t, nil, "-c", "curl "+server.URL)
	assert.Equal(t, 7, shut.status)
	assert.Contains(t, shut.stderr, "--allow-net")
	t.Setenv("KEY", "sent")
	assert.Equal(t, outcome{0, "sent", ""}, invoke(t, nil, "--allow-net", server.URL, "--net-header", server.URL+" X-Key=KEY", "-c", "curl "+server.URL))
}

func TestScriptsFromOtherEditors(t *testing.T) {
	for _, text := range []string{"#!/bin/bash\necho a\n", "\ufeff#!/bin/bash\r\necho a\r\n", "#!/bin/bash\recho a\r"} {
		assert.Equal(t, "#!/bin/bash\necho a\n", cleanScript(text))
	}
	assert.Equal(t, "tr -d '\r'\n", cleanScript("tr -d '\r'\n"))
}
