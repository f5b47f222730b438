package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type arguments = map[string]any

// An agent is the official SDK's client, talking to vsh mcp.
type agent struct {
	*testing.T
	session *sdk.ClientSession
	leave   func()
}

func startAgent(t *testing.T, flags ...string) agent {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- program{serverIn, serverOut, t.Output()}.run(t.Context(), append([]string{"mcp"}, flags...))
		_, _ = serverIn.Close(), serverOut.Close()
	}()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	require.NoError(t, err)
	return agent{t, session, func() {
		require.NoError(t, session.Close())
		require.Zero(t, <-status)
	}}
}

func (a agent) call(name string, args arguments) string {
	result, err := a.session.CallTool(a.Context(), &sdk.CallToolParams{Name: name, Arguments: args})
	require.NoError(a, err)
	return result.Content[0].(*sdk.TextContent).Text
}

func (a agent) bash(script string) string { return a.call("bash", arguments{"command": script}) }

// failingProject is a repository whose test fails.
func failingProject(t *testing.T) string {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir := t.TempDir()
	require.Zero(t, invoke(t, nil, "-w", dir, "--commit", "-c", `mkdir src; echo 'double() { echo $(($1 + 2)); }' > src/lib.sh
		echo '. src/lib.sh; [ $(double 5) = 10 ] && echo passed || echo failed' > test.sh
		git init -qb main; git add .; git -c user.name=A -c user.email=a@example.com commit -qm start`).status)
	return dir
}

// mendAndWreck reads, edits and tests by the host's paths, and then destroys that work in two calls.
func (a agent) mendAndWreck(dir string) {
	lib := filepath.Join(dir, "src/lib.sh")
	assert.Equal(a, "failed\n", a.bash("cd "+dir+" && bash test.sh"))
	assert.Contains(a, a.call("read_file", arguments{"file_path": lib}), "1\tdouble()")
	assert.Contains(a, a.call("edit_file", arguments{"file_path": lib, "old_string": "+ 2", "new_string": "* 2"}), "Edited")
	assert.Equal(a, "passed\n", a.bash("bash test.sh"))
	assert.Equal(a, " M src/lib.sh\n", a.bash("git status --short "+lib))
	a.bash("git reset -q --hard")
	a.bash("rm -rf src .git; cd /tmp")
	assert.Regexp(a, `(?s)edit_file .*git reset.*rm -rf src`, a.call("history", nil))
}

func onHost(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return string(data)
}

func TestAWholeJobWithPendingChanges(t *testing.T) {
	dir := failingProject(t)
	a := startAgent(t, "-w", dir)
	a.mendAndWreck(dir)
	assert.Contains(t, a.call("undo", arguments{"count": 2}), "Took back 2")
	assert.Regexp(t, `(?s)^Pending changes:\nmodified +src/lib.sh  \+1 -1\n.*\* 2`, a.call("show_changes", nil))
	assert.Contains(t, onHost(dir, "src/lib.sh"), "+ 2")

	refused := invoke(t, nil, "mcp", "-w", dir, "--commit")
	assert.Equal(t, 2, refused.status)
	assert.Contains(t, refused.stderr, "pending changes")

	assert.Contains(t, invoke(t, nil, "-w", dir, "--status").stdout, "src/lib.sh")
	assert.Zero(t, invoke(t, nil, "-w", dir, "--commit").status)
	assert.Contains(t, onHost(dir, "src/lib.sh"), "* 2")
	assert.Regexp(t, `^No changes are pending.\n\[vsh: someone else`, a.call("show_changes", nil))
	a.leave()
}

func TestAWholeJobThatWritesThrough(t *testing.T) {
	dir := failingProject(t)
	a := startAgent(t, "-w", dir, "--commit")
	a.mendAndWreck(dir)
	a.leave()
	assert.NoDirExists(t, filepath.Join(dir, "src"))

	require.NoError(t, os.WriteFile(filepath.Join(dir, "mine"), []byte("the client's own\n"), 0o644))
	a = startAgent(t, "-w", dir, "--commit")
	assert.Contains(t, a.call("undo", nil), "Took back 1")
	assert.Contains(t, onHost(dir, "src/lib.sh"), "+ 2")
	assert.Zero(t, invoke(t, nil, "-w", dir, "--undo").status)
	assert.Contains(t, onHost(dir, "src/lib.sh"), "* 2")
	assert.Contains(t, a.bash("bash test.sh; git status --short; git log --format=%s"), "passed\n M src/lib.sh\n?? mine\nstart\n")
	a.leave()
}

func TestServersOnOneWorkspaceShareFilesButNotVariables(t *testing.T) {
	dir := failingProject(t)
	one := startAgent(t, "-w", dir)
	one.bash("v=1; cd src; echo shared > note")
	two := startAgent(t, "-w", dir)
	assert.Contains(t, two.bash("echo [$v] $PWD; v=2; cat src/note"), "[] /workspace\nshared\n")
	assert.Contains(t, one.bash("echo [$v] $PWD"), "[1] /workspace/src\n")
	one.leave()
	two.leave()
}
