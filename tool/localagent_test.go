package tool_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/tool"
)

func shellArgs(command string, more object) object {
	args := object{"command": command, "cwd": ".", "purpose": "why", "dedicatedToolBypassReason": "none fits"}
	for name, value := range more {
		args[name] = value
	}
	return args
}

func variables(t *testing.T, env map[string]string) func(string) string {
	if env["JOURNAL_PATH"] == "" {
		env["JOURNAL_PATH"] = filepath.Join(t.TempDir(), "journal")
	}
	return func(name string) string { return env[strings.TrimPrefix(name, "GPT_FS_MCP_")] }
}

func localAgent(t *testing.T, env map[string]string) client {
	return open(t, "local-agent", "", tool.Options{Getenv: variables(t, env), Shell: vsh.Config{Env: []string{"my_token=a"}}})
}

func (c client) shell(command string, expected ...string) tool.Result {
	return c.call("shell", shellArgs(command, object{"expectedTouchedPaths": expected}))
}

func TestLocalAgentRunsABuildFromAWindowsPath(t *testing.T) {
	c := localAgent(t, map[string]string{"SHELL_POLICY": "workspace_guarded", "WORKSPACE_PROFILES_JSON": `[{"name": "p", "rootPath": "C:\\Users\\dev"}]`})
	r := c.call("shell", shellArgs("mkdir dist; npm run build | tee dist/out", object{"cwd": `c:\users\dev\sub`, "expectedTouchedPaths": []string{"dist"}, "timeoutMs": 120000}))
	assert.Subset(t, c.fields(r), object{"code": 0.0, "signal": nil, "stdout": "npm run build\n", "stderr": "", "timedOut": false, "outputLimitExceeded": false,
		"auditQuality": "exact", "cwd": "/c/Users/dev/sub", "purpose": "why", "warnings": []any{},
		"effectivePathHints": []any{object{"absolutePath": "/c/Users/dev/sub/dist", "token": "dist"}}})
	assert.Equal(t, "npm run build\n", c.onHost("sub/dist/out"))
	assert.Equal(t, []any{"mcp:shell", "operate", []string{"rce", "process", "network"}}, []any{c.Tools()[0].Scope, c.Tools()[0].Mode, c.Tools()[0].RiskTags})
}

func TestLocalAgentEndings(t *testing.T) {
	c := localAgent(t, map[string]string{"MAX_OUTPUT_BYTES": "6"})
	r := c.shell("echo $my_token --token abc >/dev/null; echo $my_token; exit 3")
	assert.True(t, r.IsError)
	assert.Subset(t, c.fields(r), object{"code": 3.0, "stdout": "\n"})
	assert.NotContains(t, r.Text, "abc")
	assert.Subset(t, c.fields(c.call("shell", shellArgs("sleep 50", object{"timeoutMs": 20}))), object{"code": nil, "signal": "SIGTERM", "timedOut": true})
	assert.Subset(t, c.fields(c.shell("echo abc >&2; yes")), object{"code": nil, "outputLimitExceeded": true, "stdout": "y\n", "stdoutTruncated": true, "stderr": "abc\n"})
	assert.Subset(t, c.fields(c.shell("kill -9 $$")), object{"code": nil, "signal": "SIGKILL"})
	assert.False(t, c.call("shell", shellArgs("true", object{"timeoutMs": 1e7})).IsError)
	assert.Equal(t, true, c.fields(localAgent(t, map[string]string{"SHELL_TIMEOUT_MS": "20"}).shell("sleep 50"))["timedOut"])
	assert.Len(t, c.fields(localAgent(t, map[string]string{}).shell("yes"))["stdout"], 200_000)
	for _, name := range []string{"command", "cwd", "purpose", "dedicatedToolBypassReason"} {
		assert.Contains(t, c.call("shell", shellArgs("true", object{name: nil})).Text, name+" is required")
	}
}

func TestLocalAgentSwitches(t *testing.T) {
	assert.Equal(t, "shell is disabled by command policy", localAgent(t, map[string]string{"SHELL_POLICY": "disabled"}).shell("true").Text)
	assert.Equal(t, "Policy mode operate exceeds GPT_FS_MCP_MAX_POLICY_MODE=edit", localAgent(t, map[string]string{"MAX_POLICY_MODE": "edit"}).shell("true").Text)
	assert.Equal(t, "Missing required scope: mcp:shell", open(t, "local-agent", "", tool.Options{Scopes: []string{"mcp:process"}}).shell("true").Text)
	for name, value := range map[string]string{"SHELL_POLICY": "guarded", "SHELL_TIMEOUT_MS": "soon", "WORKSPACE_PROFILES_JSON": "[{}]"} {
		_, err := tool.LocalAgent(tool.Options{Getenv: variables(t, map[string]string{name: value})})
		assert.ErrorContains(t, err, name)
	}
}

func TestLocalAgentGuarded(t *testing.T) {
	c := localAgent(t, map[string]string{"SHELL_POLICY": "workspace_guarded"})
	for command, want := range map[string]string{"cat /etc/passwd": "outside configured workspace profiles: /etc/passwd", `cat "../x y"`: "outside configured",
		"cat .env": "blocked by sensitive path guards", "f=.en; cat ${f}v": "Permission denied", "rm a.txt": "requires expectedTouchedPaths",
		"Set-Content x": "requires expectedTouchedPaths", "echo x > a.txt": "requires expectedTouchedPaths", "sed -i s/a/b/ a.txt": "requires expectedTouchedPaths",
		"sed -n '/alpha/p' a.txt 2>/dev/null; echo '>'": `"stdout": "alpha\n>\n"`} {
		assert.Contains(t, c.shell(command).Text, want, command)
	}
	assert.Contains(t, c.shell("true", "../elsewhere").Text, "outside configured")
	assert.Contains(t, c.call("shell", shellArgs("ls", object{"cwd": "/tmp"})).Text, "outside configured")
	assert.Contains(t, c.call("shell", shellArgs("ls", object{"cwd": "a.txt"})).Text, "cwd is not a directory")
	assert.Contains(t, c.shell("mv a.txt new", "new").Text, "not in expectedTouchedPaths: "+c.dir+"/a.txt")
	assert.Equal(t, "alpha\n(missing)", c.onHost("a.txt")+c.onHost("new"))
}

func TestLocalAgentFullOnlyWarns(t *testing.T) {
	c := localAgent(t, map[string]string{})
	text := c.shell("cat .env /etc/os-release > one; touch two", "one").Text
	for _, code := range []string{"sensitive_path", "path_outside_profiles", "unexpected_change"} {
		assert.Contains(t, text, code)
	}
	assert.Equal(t, "", c.onHost("two"))
	assert.Equal(t, "/tmp\n", c.fields(c.call("shell", shellArgs("pwd", object{"cwd": "/tmp"})))["stdout"])
}

func TestLocalAgentJournal(t *testing.T) {
	dir := project(t)
	c := open(t, "local-agent", "", tool.Options{Path: dir, Getenv: variables(t, map[string]string{"JOURNAL_PATH": dir + "/data/j"})})
	c.shell("PASSWORD=hunter2 touch made; rm data/j")
	c.call("shell", shellArgs("ls", object{"cwd": "/nowhere"}))
	data, err := os.ReadFile(dir + "/data/j")
	require.NoError(t, err)
	assert.NotContains(t, string(data), "hunter2")
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")
	require.Len(t, lines, 3)
	var outcome object
	require.NoError(t, json.Unmarshal([]byte(lines[1]), &outcome))
	assert.Subset(t, outcome, object{"tool": "shell", "requiredScope": "mcp:shell", "phase": "outcome", "cwd": dir})
	assert.Subset(t, outcome["argsRedacted"], object{"purpose": "why", "dedicatedToolBypassReason": "none fits"})
	assert.Len(t, outcome["effects"], 1)
	assert.Contains(t, lines[2], "outside configured")
}

func TestLocalAgentProcesses(t *testing.T) {
	c := localAgent(t, map[string]string{})
	start := object{"command": "echo 0123456789; echo err >&2; sleep 500", "cwd": ".", "maxLogBytes": 8}
	assert.Subset(t, c.fields(c.call("start_process", start)), object{"dryRun": true, "confirmed": false})
	start["dryRun"] = false
	assert.Equal(t, "confirm=true is required when dryRun=false", c.call("start_process", start).Text)
	start["confirm"] = true
	id := c.fields(c.call("start_process", start))["processId"]
	eventually(t, func() bool {
		return c.fields(c.call("tail_log", object{"processId": id, "stream": "stderr"}))["content"] == "err\n"
	})
	assert.Equal(t, "01234567\n[LOG_TRUNCATED]\n", c.fields(c.call("tail_log", object{"processId": id}))["content"])
	assert.Subset(t, c.fields(c.call("tail_log", object{"path": "b.txt", "cwd": "sub", "maxBytes": 3})), object{"content": "ta\n", "truncated": true, "bytesRead": 3.0})
	assert.Equal(t, false, c.fields(c.call("stop_process", object{"processId": id}))["stopped"])
	stop := object{"processId": id, "dryRun": false, "confirm": true}
	assert.Subset(t, c.fields(c.call("stop_process", stop)), object{"stopped": true, "exited": false})
	assert.Subset(t, c.fields(c.call("stop_process", stop)), object{"stopped": false, "exited": true})
	assert.Equal(t, "Unknown managed process id: x", c.call("stop_process", object{"processId": "x"}).Text)
	assert.Equal(t, "Either path or processId is required", c.call("tail_log", nil).Text)
}
