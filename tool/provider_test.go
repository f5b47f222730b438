package tool_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/tool"
)

func TestDeclarations(t *testing.T) {
	c := open(t, "ollama", "", tool.Options{})
	about, _ := json.Marshal(c.Tools()[0].Description)
	input, _ := json.Marshal(c.Tools()[0].Input)
	assert.Contains(t, string(input), `"minimum":1,"maximum":120}`)
	assert.Contains(t, string(input), `"required":["command"]`)
	named := `"name": "run_shell", "description": ` + string(about)
	function := named + `, "parameters": ` + string(input)
	for provider, want := range map[string]string{
		"anthropic": `[{` + named + `, "input_schema": ` + string(input) + `}]`,
		"openai":    `[{"type": "function", "strict": false, ` + function + `}]`,
		"ollama":    `[{"type": "function", "function": {` + function + `}}]`,
		"gemini":    `[{"functionDeclarations": [{` + function + `}]}]`,
	} {
		got, err := c.Declarations(provider)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got))
	}
	_, err := c.Declarations("other")
	assert.Error(t, err)
}

func TestAnthropicBash(t *testing.T) {
	c := open(t, "vsh", "", tool.Options{})
	answer := func(input string) string {
		result, err := c.Anthropic(t.Context(), []byte(`{"type": "tool_use", "id": "u1", "name": "bash", "input": `+input+`}`))
		require.NoError(t, err)
		return string(result)
	}
	answer(`{"command": "x=1; echo file > /tmp/f; cd sub; sleep 500 &", "restart": false}`)
	assert.Contains(t, answer(`{"command": "echo $x $PWD"}`), `1 /workspace/sub\n`)
	assert.Contains(t, answer(`{"command": "echo no", "restart": true}`), "restarted")
	assert.JSONEq(t, `{"type": "tool_result", "tool_use_id": "u1", "is_error": false, "content": "/workspace file\n"}`, answer(`{"command": "echo $x $PWD $(cat /tmp/f)"}`))
	assert.Contains(t, answer(`{}`), `"is_error":true`)
	_, err := c.Anthropic(t.Context(), []byte(`{"type": "text"}`))
	assert.Error(t, err)
}

func openAI(t *testing.T) (*tool.OpenAI, func(kind, rest string) (string, string)) {
	h, err := tool.NewOpenAI(tool.Options{Path: project(t)})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, h.Close()) })
	return h, func(kind, rest string) (string, string) {
		output, id, err := h.Call(t.Context(), []byte(`{"type": "`+kind+`", "call_id": "c", `+rest+`}`))
		require.NoError(t, err)
		return string(output), id
	}
}

func TestOpenAIShell(t *testing.T) {
	_, call := openAI(t)
	got, _ := call("shell_call", `"action": {"commands": ["cat a.txt; exit 2", "echo ééé; echo e >&2"], "timeout_ms": null, "max_output_length": 8}`)
	assert.JSONEq(t, `{"type": "shell_call_output", "call_id": "c", "max_output_length": 8, "output": [
		{"stdout": "alpha\n", "stderr": "", "outcome": {"type": "exit", "exit_code": 2}},
		{"stdout": "éé", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}]}`, got)
	got, _ = call("shell_call", `"action": {"commands": ["sleep 50", "echo never"], "timeout_ms": 20}`)
	assert.Contains(t, got, `"outcome":{"type":"timeout"}}]`)
	got, _ = call("shell_call", `"action": {"commands": "ls"}`)
	assert.Contains(t, got, "malformed")
	got, _ = call("local_shell_call", `"action": {"type": "exec", "command": ["bash", "-c", "echo $A $0 $PWD", "$(x) 'y'"], "env": {"A": "b"}, "working_directory": "sub"}`)
	assert.Contains(t, got, `b $(x) 'y' /workspace/sub`)
	assert.Contains(t, got, `"type":"local_shell_call_output"`)
}

func TestOpenAIContainers(t *testing.T) {
	h, call := openAI(t)
	got, id := call("shell_call", `"action": {"commands": ["ls; echo mine > f"]},
		"environment": {"type": "container_auto", "network_policy": {"type": "allowlist", "allowed_domains": ["example.com"]}}`)
	assert.NotContains(t, got, "a.txt")
	again := `"action": {"commands": ["cat f"]}, "environment": {"type": "container_reference", "container_id": "` + id + `"}`
	got, _ = call("shell_call", again)
	assert.Contains(t, got, "mine")
	got, _ = call("shell_call", `"action": {"commands": ["cat f"]}, "environment": {"type": "local"}`)
	assert.Contains(t, got, "No such file")
	require.NoError(t, h.Delete(id))
	got, _ = call("shell_call", again)
	assert.Contains(t, got, "there is no container")
}

func TestAnthropicEditor(t *testing.T) {
	c := open(t, "vsh", "", tool.Options{})
	answer := func(input object) (content any) {
		use, _ := json.Marshal(object{"type": "tool_use", "id": "u", "name": "str_replace_based_edit_tool", "input": input})
		data, err := c.Anthropic(t.Context(), use)
		require.NoError(t, err)
		var result object
		require.NoError(t, json.Unmarshal(data, &result))
		return result["content"]
	}
	answer(object{"command": "create", "path": "n", "file_text": "one\nthree"})
	answer(object{"command": "insert", "path": "n", "insert_line": 1, "insert_text": "two\n"})
	answer(object{"command": "insert", "path": "n", "insert_line": 3, "new_str": "four"})
	answer(object{"command": "str_replace", "path": c.dir + "/n", "old_str": "hre"})
	assert.Equal(t, "     2\ttwo\n     3\tte\n     4\tfour\n", answer(object{"command": "view", "path": "n", "view_range": []int{2, -1}}))
	assert.Contains(t, answer(object{"command": "insert", "path": "n", "insert_line": 5, "insert_text": "x"}), "from 0 to 4")
	assert.Contains(t, answer(object{"command": "create", "path": "n"}), "needs file_text")
	assert.Contains(t, answer(object{"command": "view", "path": "."}), "sub/\nsub/b.txt\n")
	c.run(`printf 'GIF89a' > i`)
	image := answer(object{"command": "view", "path": "i"}).([]any)[1]
	assert.Equal(t, object{"type": "image", "source": object{"type": "base64", "media_type": "image/gif", "data": "R0lGODlh"}}, image)
}

func TestOpenAIApplyPatch(t *testing.T) {
	_, call := openAI(t)
	patch := func(kind, path, diff string) string {
		operation, _ := json.Marshal(object{"type": kind, "path": path, "diff": diff})
		got, _ := call("apply_patch_call", `"operation": `+string(operation))
		return got
	}
	assert.JSONEq(t, `{"type": "apply_patch_call_output", "call_id": "c", "status": "completed",
		"output": "Success. Updated the following files:\nM a.txt\n"}`, patch("update_file", "a.txt", "@@\n-alpha\n+it's $(x)\n"))
	assert.Contains(t, patch("create_file", "d/n", "+new"), "completed")
	assert.Contains(t, patch("delete_file", "sub/b.txt", ""), "completed")
	assert.Contains(t, patch("update_file", "a.txt", "@@\n-alpha\n+again\n"), `"status":"failed"`)
	assert.Contains(t, patch("create_file", "e", "+x\n*** Delete File: a.txt\n"), `"status":"failed"`)
	got, _ := call("shell_call", `"action": {"commands": ["cat a.txt d/n; ls sub"]}`)
	assert.Contains(t, got, `"stdout":"it's $(x)\nnew\n"`)
}

func TestOpenAIRepliesAreTiedToTheirCallsAndCutAtTheEnd(t *testing.T) {
	_, call := openAI(t)
	got, _ := call("shell_call", `"caller": {"type": "program", "caller_id": "p"},
		"action": {"commands": ["yes | head -c 3000000"], "max_output_length": 2000000}`)
	assert.True(t, strings.Contains(got, `"caller":{"type":"program","caller_id":"p"}`))
	assert.Equal(t, 1000000, strings.Count(got, `y\n`))
	got, _ = call("local_shell_call", `"action": {"command": ["true"]}`)
	assert.Contains(t, got, `"id":"c"`)
}
