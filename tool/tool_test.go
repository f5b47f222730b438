package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/git"
	"github.com/vsh/vsh/internal/app/statefile"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/tool"
	"github.com/vsh/vsh/vfs"
)

type object = map[string]any

// A client calls a dialect's tools over a folder.
type client struct {
	*tool.Set
	t   testing.TB
	dir string
}

func project(t testing.TB) string {
	dir := t.TempDir()
	for name, text := range map[string]string{"a.txt": "alpha\n", ".env": "hidden\n", "id.key": "hidden\n", "secrets/s": "hidden\n", "sub/b.txt": "beta\n"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

// repository returns the options for a project that has one commit.
func repository(t testing.TB) tool.Options {
	dir := project(t)
	sh, err := vsh.New(vsh.Config{Workspace: vfs.Dir(dir), Commands: map[string]proc.Command{"git": git.Command}})
	require.NoError(t, err)
	result, err := sh.Run(t.Context(), `git init -q -b main && git add . && git -c user.email=dev@example.com commit -m first`)
	require.NoError(t, err)
	require.Zero(t, result.ExitCode, result.Stderr)
	_, err = sh.Commit()
	require.NoError(t, errors.Join(err, sh.Close()))
	return tool.Options{Path: dir}
}

// standInProgram prints how it was called, in place of a program of the host.
func standInProgram(p *proc.Proc) error {
	_, err := p.Stdout.Write([]byte(strings.Join(p.Args, " ") + "\n"))
	return err
}

func open(t testing.TB, dialect, settings string, o tool.Options) client {
	if o.Path == "" {
		o.Path = project(t)
	}
	o.Shell.Commands = map[string]proc.Command{"git": git.Command, "npm": standInProgram, "python": standInProgram, "uv": standInProgram}
	var data []byte
	if settings != "" {
		data = []byte(settings)
	}
	set, err := tool.Open(dialect, o, data)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, set.Close()) })
	return client{set, t, o.Path}
}

func (c client) call(name string, args object) tool.Result {
	data, err := json.Marshal(args)
	require.NoError(c.t, err)
	return c.Call(c.t.Context(), name, data)
}

func (c client) run(command string) tool.Result {
	return c.call(c.Tools()[0].Name, object{"command": command})
}

func (c client) fields(r tool.Result) (fields object) {
	data, err := json.Marshal(r.Structured)
	require.NoError(c.t, err)
	require.NoError(c.t, json.Unmarshal(data, &fields))
	require.NotNil(c.t, fields, r.Text)
	return fields
}

func (c client) onHost(name string) string {
	data, err := os.ReadFile(filepath.Join(c.dir, name))
	if err != nil {
		return "(missing)"
	}
	return string(data)
}

func eventually(t *testing.T, condition func() bool) {
	require.Eventually(t, condition, 20*time.Second, 5*time.Millisecond)
}

func TestBashKeepsItsStateAndItsChangesPending(t *testing.T) {
	c := open(t, "vsh", "", tool.Options{})
	assert.Equal(t, "[stderr]\noops\n[exit code 3]\n[changes]\ncreated \"sub/n\"\n", c.run(`cd sub; x=1; echo new > n; echo oops >&2; exit 3`).Text)
	assert.Subset(t, c.fields(c.run(`echo $x $PWD`)), object{"stdout": "1 /workspace/sub\n", "exitCode": 0.0, "changes": []any{}})
	assert.Contains(t, c.call("show_changes", nil).Text, "+++ b/sub/n\n@@ -0,0 +1 @@\n+new\n")
	assert.Contains(t, c.call("commit_changes", nil).Text, "There is no tool")
	assert.Equal(t, "Discarded.\nNo changes are pending.", c.call("discard_changes", nil).Text)
	assert.Equal(t, "(missing)", c.onHost("sub/n"))
}

func TestCommittingWhenItIsAllowed(t *testing.T) {
	c := open(t, "vsh", "", tool.Options{AllowCommit: true})
	c.run(`echo 1 > one; echo 2 > two`)
	assert.Regexp(t, `^Committed 1 change\(s\).\nPending changes:\ncreated +two .*\n$`, c.call("commit_changes", object{"paths": []string{"one"}}).Text)
	assert.Equal(t, "1\n(missing)", c.onHost("one")+c.onHost("two"))
}

func TestLongOutputIsKeptInAFile(t *testing.T) {
	c := open(t, "vsh", "", tool.Options{})
	got := c.fields(c.run(`seq 100000`))
	assert.Regexp(t, `(?s)^1\n2\n.*bytes left out.*\n100000\n\[the whole output is in /tmp/`, got["stdout"])
	assert.Less(t, len(got["stdout"].(string)), 31_000)
	assert.Equal(t, "100000\n", c.run(`wc -l < `+got["stdoutFile"].(string)).Text)
}

func TestJobsAndBinaryOutput(t *testing.T) {
	c := open(t, "vsh", "", tool.Options{})
	assert.Contains(t, c.run(`{ until [[ -e /tmp/go ]]; do sleep 0.01; done; echo late; } &`).Text, "is running")
	assert.Equal(t, "late\n", c.run(`touch /tmp/go; wait`).Text)
	assert.Equal(t, "[binary output; bytes that are not text are shown as \\xNN]\né\\x00\\xff", c.run(`printf 'é\0\377'`).Text)
}

func TestTheDescriptionIsOfThisShell(t *testing.T) {
	p, _ := policy.New(policy.Rules{Block: []string{"git push"}})
	c := open(t, "vsh", "", tool.Options{Shell: vsh.Config{Policy: p, ReadOnly: true, Ignore: []string{".env"}}})
	for _, fact := range []string{"read-only", "hidden: .env", "`git push`", " grep,", " npm ", "no curl", "60 s", "also at " + c.dir} {
		assert.Contains(t, c.Tools()[0].Description, fact)
	}
}

func TestAPersonCommitsFromTheStateFileWhileTheToolsAreInUse(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state")
	c := open(t, "vsh", "", tool.Options{State: state})
	c.run(`x=kept; echo 1 > one; sleep 60 &`)
	file, err := statefile.Lock(state)
	require.NoError(t, err)
	sh, err := file.Load(vsh.Config{Workspace: vfs.Dir(c.dir)})
	require.NoError(t, err)
	_, err = sh.Commit()
	require.NoError(t, err)
	_, err = file.Save(sh)
	require.NoError(t, err)
	require.NoError(t, file.Close())
	next := c.run(`echo $x; echo 2 > two`)
	assert.Regexp(t, `(?s)^kept\n.*jobs were ended`, next.Text)
	assert.Contains(t, c.fields(next)["notice"], "jobs were ended")
	require.NoError(t, c.Close())
	assert.Regexp(t, `changes:\ncreated +two .*\ndiff`, open(t, "vsh", "", tool.Options{Path: c.dir, State: state}).call("show_changes", nil).Text)
	assert.Equal(t, "1\n", c.onHost("one"))
}

func TestBadArgumentsAreExplained(t *testing.T) {
	c := open(t, "vsh", "", tool.Options{})
	for arguments, want := range map[string]string{
		``: "command is required", `{"cmd":"ls"}`: "command is required", `{"command":7}`: "command must be of type string", `["ls"]`: "JSON object",
		`{"command":" "}`: "must not be empty", `{"command":"a\u0000"}`: "NUL", `{"command":"ls","cwd":"/"}`: `no parameter "cwd"`,
		`{"command":"ls","timeout_seconds":"soon"}`: "of type integer", `{"command":"ls","timeout_seconds":0}`: "at least 1",
		`{"command":"` + strings.Repeat("x", 1<<20) + `"}`: "the limit is 1048576",
	} {
		r := c.Call(t.Context(), "bash", []byte(arguments))
		assert.True(t, r.IsError)
		assert.Contains(t, r.Text, want)
	}
	assert.Equal(t, "1\n", c.call("bash", object{"command": "echo 1", "timeout_seconds": nil}).Text)
}

func TestAModelCannotRaiseTheOperatorsTimeLimit(t *testing.T) {
	c := open(t, "vsh", "", tool.Options{Shell: vsh.Config{Limits: vsh.Limits{Timeout: 50 * time.Millisecond}}})
	assert.Contains(t, c.call("bash", object{"command": "sleep 500", "timeout_seconds": 600}).Text, "time limit of 0.05s")
}

func TestEveryStandIn(t *testing.T) {
	for _, dialect := range tool.Dialects()[1:] {
		t.Run(dialect, func(t *testing.T) {
			settings := map[string]string{"ollama": `{"allowlist": []}`}[dialect]
			call := func(ctx context.Context, c client, command string) tool.Result {
				args := object{"command": command}
				if dialect == "local-agent" {
					args = shellArgs(command, nil)
				}
				data, _ := json.Marshal(args)
				return c.Call(ctx, c.Tools()[0].Name, data)
			}
			c := open(t, dialect, settings, tool.Options{})
			call(t.Context(), c, `x=1; echo new > made; cd sub; while sleep 0.005; do echo la''te; done &`)
			assert.Equal(t, "new\n", c.onHost("made"), "written through")
			text := call(t.Context(), c, `sleep 0.05; echo "[$x]$PWD"`).Text
			assert.Regexp(t, `\[\]`+c.dir+`($|[\n\\])`, text, "fresh state, at the host's path")
			assert.NotContains(t, text, "late", "an earlier call's job stays out of this one's output")
			assert.Contains(t, call(t.Context(), c, `printf '\377'`).Text, "binary output")
			assert.True(t, c.Call(t.Context(), c.Tools()[0].Name, []byte(`{}`)).IsError)
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			defer cancel()
			assert.True(t, call(ctx, c, `sleep 500`).IsError)

			c = open(t, dialect, settings, tool.Options{Overlay: true})
			call(t.Context(), c, `echo pending > made`)
			assert.Contains(t, call(t.Context(), c, `cat made`).Text, "pending")
			assert.Equal(t, "(missing)", c.onHost("made"))
		})
	}
}

func TestSettingsThatDoNotLoadOpenNothing(t *testing.T) {
	for _, c := range [][3]string{{"ag2", "{\n\"blockd\": []}", `line 2: unknown key "blockd"`}, {"ag2", `{"timeout": -1}`, "negative"},
		{"gemini", `{"tools": {"exclude": "rm"}}`, "should be an array"}, {"gemini", `{"tools": {"exclude": ["run_shell_command(rm"]}}`, "should read"},
		{"gemini", ``, "no settings"}, {"ollama", `{"denylist": ["("]}`, "missing closing"}, {"magnitude", `{"role": "king"}`, "not a role"},
		{"vsh", `{}`, "no settings file"}, {"zsh", `{}`, "not a dialect"}} {
		_, err := tool.Open(c[0], tool.Options{}, []byte(c[1]))
		assert.ErrorContains(t, err, c[2])
	}
}

func TestCallsAreForgiving(t *testing.T) {
	c := open(t, "vsh", "", tool.Options{})
	assert.Equal(t, "[exit code 1]", c.run(`v=1; set -euo pipefail; false | true; echo no`).Text)
	assert.Equal(t, "1\n", c.run(`false | true && false; false; echo $v$unset`).Text)
	assert.Equal(t, "ok\n", c.call("bash", object{"command": "echo ok", "description": "greet", "timeout_seconds": "9"}).Text)
	assert.Contains(t, c.call("bash", object{"command": "sleep 9", "timeout": 20}).Text, "time limit of 0.02s")
}

func TestHintsAreTrue(t *testing.T) {
	hints := func(o tool.Options) [2]bool {
		bash := open(t, "vsh", "", o).Tools()[0]
		return [2]bool{bash.Destructive, bash.OpenWorld}
	}
	assert.Equal(t, [2]bool{false, false}, hints(tool.Options{Offline: true}))
	assert.Equal(t, [2]bool{true, false}, hints(tool.Options{Offline: true, Shell: vsh.Config{WriteThrough: true}}))
	assert.Equal(t, [2]bool{true, true}, hints(tool.Options{}), "commands of the embedder's may reach anything")
}
