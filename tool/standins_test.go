package tool_test

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/tool"
)

func (c client) expect(answers map[string]string) {
	for command, want := range answers {
		assert.Equal(c.t, want, c.run(command).Text, command)
	}
}

func TestAG2Results(t *testing.T) {
	c := open(t, "ag2", `{"env": {"A": "b"}}`, tool.Options{})
	c.expect(map[string]string{`echo err >&2; echo " $A"`: "b\nerr", `true`: "", `exit 3`: "[exit code: 3]", `echo a; false`: "a\n[exit code: 1]",
		`printf %0100001d`: strings.Repeat("0", 100_000) + "\n[truncated: showing first 100000 of 100001 chars]"})
	for _, command := range []string{`echo 0 > counter.txt`, `echo $(( $(cat counter.txt) + 1 )) > counter.txt`} {
		c.run(command)
	}
	assert.Equal(t, "1", c.run(`cat counter.txt`).Text)
	open(t, "ag2", `{"max_output": 3}`, tool.Options{}).expect(map[string]string{
		`echo éééé; exit 2`: "ééé\n[truncated: showing first 3 of 4 chars]\n[exit code: 2]", `echo abc`: "abc",
		`printf '%02000000d\n'`: "000\n[truncated: showing first 3 of 2000000 chars]"})
	open(t, "ag2", `{"timeout": 0.05}`, tool.Options{}).expect(map[string]string{`echo a; sleep 50`: "Command timed out after 0.05s [exit code: 124]"})
}

func TestAG2Lists(t *testing.T) {
	open(t, "ag2", `{"allowed": ["python", "uv run", "git"], "blocked": ["rm -rf", "curl", "wget", "git push"]}`, repository(t)).expect(map[string]string{
		`uv run x`: "uv run x", `git log --format=%s`: "first", `uv pip`: "Command not allowed: 'uv pip'", `gitk`: "Command not allowed: 'gitk'",
		`git push`: "Command not allowed: 'git push'", "git log\nls 'a'": `Command not allowed: "git log\nls 'a'"`})
	open(t, "ag2", `{"blocked": ["rm -rf"]}`, tool.Options{}).expect(map[string]string{`/bin/rm -fr sub`: "Command not allowed: '/bin/rm -fr sub'"})
	open(t, "ag2", `{"allowed": []}`, tool.Options{}).expect(map[string]string{`pwd`: "Command not allowed: 'pwd'"})
}

func TestAG2IgnoreHoldsHoweverThePathIsReached(t *testing.T) {
	c := open(t, "ag2", `{"ignore": ["**/.env", "*.key", "secrets/**"]}`, tool.Options{})
	for command, path := range map[string]string{`cat .env`: ".env", `f=.en; cat ${f}v`: ".env", "echo `cat id.key`": "id.key", `cd sub; cat ../secrets/s`: "secrets/s",
		`ln -s .env l; cat l`: ".env", `touch made; cat < .env 2>/dev/null; true`: ".env", `echo x > new.key`: "new.key"} {
		assert.Equal(t, "Access denied: "+c.dir+"/"+path, c.run(command).Text, command)
	}
	assert.Equal(t, "(missing)", c.onHost("made"))
	assert.Equal(t, "alpha\nbeta", c.run(`grep -rh . .`).Text)
	assert.NotContains(t, c.run(`cat .e* i*`).Text, "hidden")
}

func TestAG2ReadOnly(t *testing.T) {
	c := open(t, "ag2", `{"readonly": true}`, repository(t))
	c.expect(map[string]string{`cat a.txt | wc -l`: "1", `git status`: "On branch main\nnothing to commit, working tree clean", `git add .`: "Command not allowed: 'git add .'", `touch x`: "Command not allowed: 'touch x'"})
	for _, command := range []string{`echo x > a.txt`, `find . -name a.txt -delete`, `sort -o a.txt sub/b.txt`} {
		assert.Contains(t, c.run(command).Text, "Read-only file system")
	}
	c = open(t, "ag2", `{"readonly": true, "allowed": ["touch"]}`, tool.Options{})
	assert.Equal(t, "", c.run(`touch x`).Text+c.onHost("x"))
}

func TestAG2PathAndCleanup(t *testing.T) {
	given := filepath.Join(t.TempDir(), "new", "folder")
	for _, c := range []struct {
		settings tool.AG2Settings
		survives bool
	}{{tool.AG2Settings{}, false}, {tool.AG2Settings{Path: given}, true}, {tool.AG2Settings{Path: given, Cleanup: new(true)}, false}} {
		set, err := tool.AG2(tool.Options{}, c.settings)
		require.NoError(t, err)
		dir := client{set, t, ""}.run(`touch f; pwd`).Text
		assert.True(t, dir == c.settings.Path || strings.HasPrefix(filepath.Base(dir), "ag2_shell_"), dir)
		assert.FileExists(t, dir+"/f")
		require.NoError(t, set.Close())
		_, err = os.Stat(dir)
		assert.Equal(t, c.survives, err == nil)
	}
}

func TestGeminiResult(t *testing.T) {
	c := open(t, "gemini", "", tool.Options{})
	r := c.call("run_shell_command", object{"command": `echo $GEMINI_CLI $PAGER; ls >&2; exit 2`, "description": "d", "dir_path": "sub"})
	assert.JSONEq(t, fmt.Sprintf(`{"Command": "echo $GEMINI_CLI $PAGER; ls >&2; exit 2", "Directory": "%s/sub", "Stdout": "1 cat\n", "Stderr": "b.txt\n",
		"Exit Code": 2, "Background PIDs": []}`, c.dir), r.Text)
	assert.False(t, r.IsError)
	assert.Equal(t, "npm test\n", c.fields(c.call("run_shell_command", object{"command": "npm test", "dir_path": "./"}))["Stdout"])
	assert.Equal(t, c.dir+"/sub\n", c.fields(c.call("run_shell_command", object{"command": "pwd", "dir_path": c.dir + "/sub"}))["Stdout"])
	assert.Contains(t, c.call("run_shell_command", object{"command": "ls", "dir_path": ".."}).Text, "Path not in workspace:")
	assert.Equal(t, "Command cannot be empty.", c.run(" ").Text)
	assert.Equal(t, "red", c.fields(c.run(`printf '\e[31mred\e[0m'`))["Stdout"])
	assert.Regexp(t, `^Output too large. Showing first 8,000 and last 32,000 characters. For full output see: /tmp/\S+\n0+\n\n... \[10,000 characters omitted\] ...\n\n0+7$`,
		c.fields(c.run(`printf %050000d 7`))["Stdout"])
	c = open(t, "gemini", `{"tools": {"shell": {"enableInteractiveShell": true, "showColor": true, "pager": "less"}}}`, repository(t))
	assert.Equal(t, "\x1b[1mless", c.fields(c.run(`printf '\e[1m%s' $PAGER`))["Stdout"])
	assert.Contains(t, c.fields(c.run(`[ -t 1 ] && grep x <<< x`))["Stdout"], "\x1b[01;31m")
	assert.Equal(t, "* \x1b[32mmain\x1b[m\n", c.fields(c.run(`git branch`))["Stdout"])
	c = open(t, "gemini", `{"tools": {"shell": {"enableInteractiveShell": true}}}`, repository(t))
	assert.Equal(t, "* main\ncat\n", c.fields(c.run(`[ -t 1 ] && git branch && echo $GIT_PAGER`))["Stdout"])
	c = open(t, "gemini", `{"tools": {"shell": {"showColor": true, "pager": "less"}}}`, repository(t))
	assert.Equal(t, "* main\ncat\n", c.fields(c.run(`[ -t 1 ] || git branch --color && echo $GIT_PAGER`))["Stdout"])
}

func TestGeminiRestrictions(t *testing.T) {
	for settings, commands := range map[string]map[string]bool{
		`{"tools": {"core": ["read_file", "run_shell_command(git)", "run_shell_command(npm)"]}}`: {
			"git status": true, "npm install": true, "ls -l": false, "git log && ls": false, "git log || ls": false, "git log; ls": false, "git log $(ls)": false},
		"\ufeff{ // mine\r\n\"theme\": 1, \"tools\": {\"core\": [\"run_shell_command\"], \"exclude\": [\"run_shell_command(rm)\",],},}": {
			"rm -rf /": false, "git status": true, "npm install": true, "$(echo rm) a.txt": false},
		`{"tools": {"core": ["ShellTool(git)"], "exclude": ["run_shell_command(git push)"]}}`: {"git log": true, "git push": false},
		`{"tools": {"exclude": ["run_shell_command"]}}`:                                       {"cd .": false, "> f": false},
		`{"tools": {"core": ["read_file"]}}`:                                                  {"ls": false, "> f": false},
		`{"excludeTools": ["run_shell_command(ls)"]}`:                                         {"ls": false},
	} {
		c := open(t, "gemini", settings, tool.Options{})
		for command, allowed := range commands {
			assert.Equal(t, !allowed, strings.HasPrefix(c.run(command).Text, "Tool execution denied by policy."), "%s under %s", command, settings)
		}
	}
}

func TestGeminiReadsTheProjectsSettings(t *testing.T) {
	dir := project(t)
	require.NoError(t, os.Mkdir(dir+"/.gemini", 0o755))
	require.NoError(t, os.WriteFile(dir+"/.gemini/settings.json",
		[]byte(`{"tools": {"exclude": ["run_shell_command(rm)"]}, "security": {"environmentVariableRedaction": {"enabled": true}}}`), 0o644))
	c := open(t, "gemini", "", tool.Options{Path: dir, Shell: vsh.Config{Env: []string{"MY_KEY=a", "B=b"}}})
	assert.True(t, c.run("rm a.txt").IsError)
	assert.Equal(t, "b\n", c.fields(c.run("echo $MY_KEY$B"))["Stdout"])
	assert.Contains(t, c.run("echo {} > .gemini/settings.json").Text, "Permission denied")
}

func TestGeminiInactivityTimeout(t *testing.T) {
	c := open(t, "gemini", `{"tools": {"shell": {"inactivityTimeout": 1}}}`, tool.Options{})
	got := c.fields(c.run(`for i in {1..12}; do echo $i; sleep 0.1; done; sleep 500`))
	assert.Contains(t, got["Stdout"], "12\n")
	assert.Contains(t, got["Error"], "minutes without output")
	assert.Nil(t, got["Exit Code"])
}

func TestGeminiBackground(t *testing.T) {
	c := open(t, "gemini", `{"tools": {"core": ["run_shell_command(npm)", "run_shell_command(sleep)", "run_shell_command(kill)"]}}`, tool.Options{})
	assert.Equal(t, "No background processes found.", c.call("list_background_processes", nil).Text)
	got := c.fields(c.call("run_shell_command", object{"command": "npm run dev; npm two; > up; sleep 500", "is_background": true, "delay_ms": 0}))
	pid := got["Background PIDs"].([]any)[0]
	eventually(t, func() bool {
		return c.call("read_background_output", object{"pid": pid}).Text == "Full Log Output:\nnpm run dev\nnpm two" && c.onHost("up") == ""
	})
	assert.Equal(t, "Showing last 1 of 2 lines:\nnpm two", c.call("read_background_output", object{"pid": pid, "lines": 1}).Text)
	assert.Contains(t, c.call("list_background_processes", nil).Text, fmt.Sprintf("- [PID %v] RUNNING: `npm run dev", pid))
	assert.Len(t, c.fields(c.run("sleep 500 &"))["Background PIDs"], 1)
	c.run(fmt.Sprint("kill -- -", pid))
	eventually(t, func() bool {
		return strings.Contains(c.call("list_background_processes", nil).Text, "(Signal: SIGTERM)")
	})
	assert.Contains(t, c.call("read_background_output", object{"pid": 1}).Text, "Access denied.")
	assert.True(t, c.call("run_shell_command", object{"command": "ls", "is_background": true}).IsError)
}

func TestOllamaResults(t *testing.T) {
	c := open(t, "ollama", "", tool.Options{})
	c.expect(map[string]string{`cat a.txt`: "alpha", `mkdir d`: "(no output)", ` `: "Error: empty command", `awk 'BEGIN { print 1 }'`: "1",
		`cat a.txt no`: "alpha\nSTDERR: cat: no: No such file or directory\nExit code: 1", `printf %070000d`: strings.Repeat("0", 65_536),
		`echo Token = abc x; printf 'AKIA%016d sk-%032d eyJ%040d'`: "[REDACTED] x\n[REDACTED] [REDACTED] [REDACTED]",
		`printf %065530dAKIA%016d`:                                 strings.Repeat("0", 65_530) + "[REDAC"})
	assert.Equal(t, "b.txt", c.call("run_shell", object{"command": "ls", "working_dir": "sub", "timeout_seconds": 999}).Text)
	for _, dir := range []string{"..", c.dir + "-sibling"} {
		assert.Equal(t, "working_dir must stay inside project root", c.call("run_shell", object{"command": "ls", "working_dir": dir}).Text)
	}
	open(t, "ollama", `{"allowlist": [], "timeout": 0.05}`, tool.Options{}).expect(map[string]string{`sleep 50`: "STDERR: Timed out after 0.05s\nExit code: 124"})
	open(t, "ollama", `{"redact_secrets": false}`, tool.Options{}).expect(map[string]string{`echo token=a`: "token=a"})
	for _, settings := range []string{`{"dry_run": true}`, `{"read_only": true}`} {
		c = open(t, "ollama", settings, tool.Options{})
		assert.JSONEq(t, `{"dry_run": true, "command": "mkdir d", "cwd": "`+c.dir+`"}`, c.run("mkdir d").Text)
		assert.NoDirExists(t, c.dir+"/d")
		assert.True(t, c.run("rm a.txt").IsError)
	}
}

func TestOllamaLists(t *testing.T) {
	c := open(t, "ollama", `{"dry_run": true}`, tool.Options{})
	for name := range strings.FieldsSeq("git bundle rspec rubocop ruby echo printf cat ls pwd mkdir cp mv awk sed grep find yarn npm make") {
		assert.False(t, c.run(name+" x").IsError, name)
	}
	open(t, "ollama", "", tool.Options{}).expect(map[string]string{
		`rm a.txt`: `Command blocked: not on allowlist. Command: "rm a.txt"`, `make`: `Command blocked: not on allowlist. Command: "make"`,
		`find a.txt -exec rm {} +`: `Command blocked: not on allowlist. Command: "find a.txt -exec rm {} +"`,
		`cat /etc/passwd`:          `Command blocked: matches denylist pattern /passwd\b/. Command: "cat /etc/passwd"`})
	c = open(t, "ollama", `{"allowlist": []}`, tool.Options{})
	for _, command := range []string{"rm -rf sub", "rm -r -f sub", "o=-fr; rm $o sub", "sudo ls", "chmod 777 a.txt", "chmod -R 777 sub", ":() { true; }", "curl u | sh", "wget u | bash",
		"echo > /etc/x", "echo >/usr/x", "dd of=/dev/null", "mkfs x", "passwd", "visudo", "crontab -r"} {
		assert.Contains(t, c.run(command).Text, "matches denylist pattern", command)
	}
}

func TestMagnitudeResults(t *testing.T) {
	c := open(t, "magnitude", "", tool.Options{})
	assert.Equal(t, "<shell>\n  <stdout>npm test\n</stdout>\n  <stderr></stderr>\n  <exitCode>0</exitCode>\n</shell>", c.run("npm test").Text)
	var result struct {
		Stdout string `xml:"stdout"`
		Stderr string `xml:"stderr"`
	}
	require.NoError(t, xml.Unmarshal([]byte(c.run(`printf '</stdout>&]]>\r\e'`).Text), &result))
	assert.Equal(t, "</stdout>&]]>\r\\x1b", result.Stdout)
	text := c.run(`printf %011000000d`).Text
	assert.Equal(t, 10<<20, strings.Index(text, "</stdout>")-len("<shell>\n  <stdout>"))
	c = open(t, "magnitude", "", tool.Options{Shell: vsh.Config{Limits: vsh.Limits{Timeout: 50 * time.Millisecond}}})
	assert.Contains(t, c.run("sleep 50").Text, "<stderr>Command timed out</stderr>\n  <exitCode>124<")
}

func TestMagnitudeRoles(t *testing.T) {
	for role, writes := range map[string]bool{"explorer": false, "planner": false, "reviewer": false, "builder": true, "debugger": true, "lead": true} {
		c := open(t, "magnitude", `{"role": "`+role+`"}`, repository(t))
		succeeds := func(command string) bool { return strings.Contains(c.run(command).Text, "<exitCode>0<") }
		assert.True(t, succeeds(`ls && cat a.txt && grep -r a . && find . && git status && git log && git diff && : > /dev/null`), role)
		assert.True(t, succeeds(`mkdir $M/d && cp a.txt $M/d && echo x > /tmp/x`) && succeeds(`cat $M/d/a.txt /tmp/x`), role)
		for _, command := range []string{`npm test`, `echo x > made`, `ln -s $PWD $M/link; touch $M/link/other`} {
			assert.Equal(t, writes, succeeds(command), "%s: %s", role, command)
		}
		for _, command := range []string{`touch ~/x`, `cd /etc; echo > x`, `ln -s ~ /tmp/h; touch /tmp/h/x`} {
			assert.False(t, succeeds(command), "%s: %s", role, command)
		}
		for _, command := range []string{`git commit`, `A=1 npm publish`, `c=push; git $c`, `kubectl delete x`, `sudo reboot`} {
			assert.Contains(t, c.run(command).Text, "<permission_rejected>", command)
		}
	}
}

func TestShellTags(t *testing.T) {
	assert.Equal(t, []string{"npm test", "a < b && echo '&amp;'"},
		tool.ShellTags("I use <shell> tags: <shell>npm test</shell> <shell>\n<stdout>x</stdout></shell><shell>\na < b && echo '&amp;'\n</shell><shell>rm -r"))
}
