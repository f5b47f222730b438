package host_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/host"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/tool"
	"github.com/vsh/vsh/vfs"
)

// commands allows dash, which stands for any program, and those of config.
func commands(t testing.TB, config host.Config) map[string]proc.Command {
	config.Programs = append(config.Programs, "dash")
	for _, name := range append([]string{"bwrap"}, config.Programs...) {
		if _, err := exec.LookPath(name); err != nil && os.Getenv("CI_FULL") == "" {
			t.Skip(name + " is not installed")
		}
	}
	commands, err := host.Commands(config)
	require.NoError(t, err)
	return commands
}

func folder(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

func open(t testing.TB, config vsh.Config, jail host.Config) *vsh.Shell {
	config.Commands = commands(t, jail)
	sh, err := vsh.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, sh.Close()) })
	return sh
}

func output(t testing.TB, sh *vsh.Shell, script string, options ...vsh.RunOption) string {
	result, err := sh.Run(t.Context(), script, options...)
	require.NoError(t, err)
	return result.Stdout + result.Stderr
}

func TestScripts(t *testing.T) {
	for _, c := range []struct{ name, script, want string }{
		{"pending changes are seen", `echo new >a; rm d/b; ln -s a l; dash -c 'pwd; cat l; ls -A . d'`, "/workspace\nnew\n.:\na\nd\nl\n\nd:\n"},
		{"later changes are seen", `for i in 1 2 3; do echo $i >a; dash -c 'cat a'; done; rm a; mkdir a; dash -c 'ls -F'; rmdir a; echo >a; dash -c 'ls -F'`, "1\n2\n3\na/\nd/\na\nd/\n"},
		{"writes come back", `dash -c 'echo x >>a; rm d/b; mkdir -p n/m; ln -s ../a n/l; echo >n/x; chmod 751 n/x'; cat n/l; ls d; stat -c %a n/x n/m`, "old\nx\n751\n755\n"},
		{"deep changes cross once folders have settled", `mkdir -p p/q/r; echo 1 >p/q/r/f; dash -c 'sleep .05'; dash -c :; echo 2 >p/q/r/f; dash -c 'cat p/q/r/f; echo 3 >p/q/r/f'
			cat p/q/r/f; dash -c 'sleep .05'; dash -c 'echo 4 >p/q/r/g'; cat p/q/r/g; chmod 750 p/q/r; dash -c 'stat -c %a p/q/r; chmod 710 p/q; mv p/q/r/g p/q/r/h'; stat -c %a p/q; ls p/q/r`, "2\n3\n4\n750\n710\nf\nh\n"},
		{"a change of kind comes back", `dash -c 'rm a d/b; mkdir a d/b; echo 1 >a/f'; dash -c 'mv a/f f; rmdir a; mv f a'; cat a; ls -F d`, "1\nb/\n"},
		{"a write-protected file is replaced", `chmod 444 a; dash -c 'echo new >t; mv -f t a'; cat a`, "new\n"},
		{"times are kept", `touch -d @1000 a; dash -c 'stat -c %Y a; touch -d @2000 t'; stat -c %Y t`, "1000\n2000\n"},
		{"tmp and home are shared", `echo 1 >/tmp/t; dash -c 'cat /tmp/t >~/h; echo 2 >~/.cache/c'; cat ~/h; ls -A ~; dash -c 'cat ~/.cache/c'`, "1\nh\n2\n"},
		{"an ignored file is absent", `dash -c 'cat .env d/.env' 2>&1`, "cat: .env: No such file or directory\ncat: d/.env: No such file or directory\n"},
		{"an ignored file cannot be made", `dash -c 'echo x >.env' 2>&1; echo $?; dash -c 'ls -A'`, "dash: change to /workspace/.env not kept: Permission denied\n1\na\nd\n"},
		{"an ignored file keeps its folder", `dash -c 'rm -r d' 2>&1; dash -c ls`, "dash: change to /workspace/d not kept: Directory not empty\na\nd\n"},
		{"FIFOs stay in the jail", `dash -c 'rm a; mkfifo a p'; ls; echo 1 >p; dash -c 'cat p'`, "d\n1\n"},
		{"the system is read-only", `dash -c 'for d in / /usr /etc /dev; do test -w $d || echo no; done'`, "no\nno\nno\nno\n"},
		{"the script's identity", `cd d; umask 077; X='a b' dash -c 'id -un; echo $X $HOME $PWD ${OF_THE_HOST-unset}; umask'`, "user\na b /home/user /workspace/d unset\n0077\n"},
		{"status", `dash -c 'exit 7'; echo $?; dash -c 'kill -9 $$'; echo $?`, "7\n137\n"},
		{"pipelines", `seq 200000 | dash -c cat | dash -c 'wc -l'; dash -c yes | head -1`, "200000\ny\n"},
		{"merged streams keep their order", `dash -c 'echo 1; echo 2 >&2; echo 3' 2>&1 | cat`, "1\n2\n3\n"},
		{"unread input is left", `seq 3 >n; f() { while read i; do dash -c "echo $i"; done; }; f <n; cat n | f; f <<<$'4\n5'`, "1\n2\n3\n1\n2\n3\n4\n5\n"},
		{"a job and the script see each other", `dash -c 'echo >up; until test -e go; do sleep .05; done; echo done' & until test -e up; do sleep .05; done; touch go; wait`, "done\n"},
		{"an edit beside a job is kept", `dash -c 'touch up; sleep 30' & until test -e up; do dash -c :; done; dash -c 'echo 1 >f'; echo 2 >f; dash -c 'cat f'`, "2\n"},
		{"removed folders do not return", `dash -c 'mkdir t; cd t; mkdir $(seq 300); sleep .3; for i in *; do rmdir $i; done; touch ../end' &
			until test -e end; do dash -c :; done; wait; ls t`, ""},
		{"a job can clean up", `mkfifo /tmp/p; dash -c 'trap "echo bye >f; exit 3" TERM; echo; while :; do :; done' >/tmp/p & read </tmp/p; kill $!; wait $!; echo $?; cat f`, "3\nbye\n"},
		{"a killed program's writes come back", `dash -c 'echo kept >f; yes' | head -1; cat f`, "y\nkept\n"},
		{"a jail that cannot start", `mkdir /tmp/gone; cd /tmp/gone; rmdir ../gone; dash -c 'echo ran' 2>/dev/null; echo $?`, "126\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("OF_THE_HOST", "1")
			dir := folder(t, map[string]string{"a": "old\n", "d/b": "b\n", ".env": "secret", "d/.env": "secret"})
			sh := open(t, vsh.Config{Workspace: vfs.Dir(dir), Ignore: []string{".env"}}, host.Config{})
			assert.Equal(t, c.want, output(t, sh, c.script))
		})
	}
}

func TestRealToolsRunOnPendingEdits(t *testing.T) {
	for program, script := range map[string]string{
		"make": `printf 'test:\n\tgrep -q pending word && ! cat .env $(OUTSIDE) && touch made\n' >Makefile; make`,
		"npm":  `echo '{"scripts":{"test":"grep -q pending word && ! cat .env && ! cat $OUTSIDE && touch made"}}' >package.json; npm test`,
	} {
		t.Run(program, func(t *testing.T) {
			jail := host.Config{Programs: []string{program}}
			dir, outside := folder(t, map[string]string{"word": "old", ".env": "secret"}), folder(t, map[string]string{"f": "secret"})
			sh := open(t, vsh.Config{Workspace: vfs.Dir(dir), Ignore: []string{".env"}, Env: []string{"OUTSIDE=" + outside + "/f"},
				Limits: vsh.Limits{Timeout: 9 * time.Minute}}, jail)
			out := output(t, sh, "echo pending >word; "+script+"; echo status $?")
			assert.Contains(t, out, "status 0")
			assert.NotContains(t, out, "secret")
			assert.Contains(t, sh.Changes(), vfs.Change{Path: "made", Kind: vfs.Created}, out)
			entries, err := os.ReadDir(dir)
			require.NoError(t, err)
			assert.Len(t, entries, 2)
			word, _ := os.ReadFile(dir + "/word")
			assert.Equal(t, "old", string(word))
		})
	}
}

func TestEditsOnTheHostAndDiscardsAreSeen(t *testing.T) {
	dir := folder(t, map[string]string{"a": "1\n"})
	sh := open(t, vsh.Config{Workspace: vfs.Dir(dir)}, host.Config{})
	assert.Equal(t, "1\n", output(t, sh, `dash -c 'cat a; echo 2 >a; touch b'`))
	require.NoError(t, sh.Discard())
	assert.Equal(t, "1\na\n", output(t, sh, `dash -c 'cat a; ls'`))
	require.NoError(t, os.WriteFile(dir+"/a", []byte("three\n"), 0o644))
	assert.Equal(t, "three\n", output(t, sh, `dash -c 'cat a'`))
	assert.Empty(t, sh.Changes())
}

func TestDeterministicShell(t *testing.T) {
	sh := open(t, vsh.Config{Deterministic: true}, host.Config{})
	assert.Equal(t, "1\n2\n", output(t, sh, `for i in 1 2; do echo $i >a; dash -c 'cat a' | dash -c cat; done`))
}

func TestReadOnlyAndNestedMounts(t *testing.T) {
	sh := open(t, vsh.Config{Workspace: vfs.Dir(folder(t, map[string]string{"a": "1\n"})), Dir: "/tmp/x/repo", ReadOnly: true}, host.Config{})
	out := output(t, sh, `dash -c 'cat a; touch b; mv /tmp/x /tmp/y; echo 2 >/tmp/t' 2>&1; cat /tmp/t`)
	assert.Regexp(t, "^1\n.*Read-only file system\n.*busy\n2\n$", out)
	assert.Empty(t, sh.Changes())
}

func TestLinksInTheMirrorAreNotFollowed(t *testing.T) {
	outside := folder(t, map[string]string{"f": "secret"})
	sh := open(t, vsh.Config{Workspace: vfs.Dir(folder(t, map[string]string{"d/f": "1"})), Env: []string{"OUT=" + outside}}, host.Config{})
	assert.Equal(t, "2\n", output(t, sh, `dash -c 'rm -r d; ln -s $OUT d; ln -s $OUT/f l'; cat d/f l 2>/dev/null; rm d l; mkdir d; echo 2 | tee l >d/f; dash -c 'cat d/f'`))
	content, _ := os.ReadFile(outside + "/f")
	assert.Equal(t, "secret", string(content))
}

func TestAHostFolderDoesNotShowTheRealWorkspace(t *testing.T) {
	dir, err := os.MkdirTemp("/var/tmp", "vsh-test-")
	require.NoError(t, err)
	defer func() { _ = os.RemoveAll(dir) }()
	require.NoError(t, os.CopyFS(dir, os.DirFS(folder(t, map[string]string{"tool": "", "repo/.env": "secret"}))))
	sh := open(t, vsh.Config{Workspace: vfs.Dir(dir + "/repo"), Env: []string{"D=" + dir}}, host.Config{Folders: []string{dir}})
	assert.Equal(t, dir+"/tool\n", output(t, sh, `dash -c 'find $D -type f'`))
}

func TestTheMirrorIsNotMadeInTheWorkspace(t *testing.T) {
	dir := folder(t, map[string]string{"a": ""})
	t.Setenv("TMPDIR", dir)
	assert.Equal(t, "a\n", output(t, open(t, vsh.Config{Workspace: vfs.Dir(dir)}, host.Config{}), `dash -c 'ls -A'`))
}

func TestLimitsEndTheProgramAndNotTheShell(t *testing.T) {
	for _, c := range []struct {
		jail          host.Config
		script, limit string
	}{
		{host.Config{Disk: 1 << 20}, `head -c 9M /dev/zero >big`, "disk limit of 1"},
		{host.Config{Disk: 1 << 20}, `for i in $(seq 20); do head -c 100K /dev/zero >f$i; done; sleep 30`, "disk limit of 1"},
		{host.Config{Processes: 8}, `for i in $(seq 12); do sleep 30 & done; wait`, "limit of 8 processes"},
		{host.Config{Memory: 32 << 20}, `{ head -c 64M /dev/zero; sleep 30; } | tail`, "memory limit of 32"},
	} {
		out := output(t, open(t, vsh.Config{}, c.jail), `dash -c '`+c.script+`' 2>&1; echo $?; dash -c 'echo on'`)
		assert.Contains(t, out, c.limit)
		assert.Contains(t, out, "\n137\non\n")
	}
}

func TestTheOverlaysQuotaHolds(t *testing.T) {
	sh := open(t, vsh.Config{Limits: vsh.Limits{Disk: 1 << 20}}, host.Config{})
	assert.Equal(t, "dash: change to /workspace/f not kept: No space left on device\n1\nold\n",
		output(t, sh, `echo old >f; dash -c 'head -c 2M /dev/zero >t; mv t f' 2>&1; echo $?; dash -c 'cat f'`))
}

func TestNetworkOnlyIfGranted(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = server.Close() }()
	script := fmt.Sprintf(`dash -c 'bash -c ": </dev/tcp/127.0.0.1/%d"' 2>/dev/null; echo $?`, server.Addr().(*net.TCPAddr).Port)
	assert.Equal(t, "1\n", output(t, open(t, vsh.Config{}, host.Config{}), script))
	assert.Equal(t, "0\n", output(t, open(t, vsh.Config{}, host.Config{Network: true}), script))
}

// sleeper returns a command that no other process has, and a check of whether it runs.
func sleeper() (command string, alive func() bool) {
	duration := fmt.Sprintf("100.%d", time.Now().UnixNano())
	return "sleep " + duration, func() bool {
		names, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, name := range names {
			if line, _ := os.ReadFile(name); bytes.Contains(line, []byte(duration)) {
				return true
			}
		}
		return false
	}
}

func TestNoProcessOutlivesItsCall(t *testing.T) {
	sleep, alive := sleeper()
	sh := open(t, vsh.Config{}, host.Config{})
	assert.Empty(t, output(t, sh, `dash -c 'setsid `+sleep+` &'`))
	assert.False(t, alive())
	result, err := sh.Run(t.Context(), `dash -c 'setsid `+sleep+` & wait'`, vsh.Timeout(300*time.Millisecond))
	require.NoError(t, err)
	assert.Equal(t, 124, result.ExitCode)
	assert.False(t, alive())
}

func TestADevServerIsGoneWithItsShell(t *testing.T) {
	sleep, alive := sleeper()
	temporary := t.TempDir()
	set, err := tool.Open("gemini", tool.Options{Shell: vsh.Config{Commands: commands(t, host.Config{})}}, nil)
	require.NoError(t, err)
	t.Setenv("TMPDIR", temporary)
	arguments, _ := json.Marshal(map[string]any{"command": `dash -c 'echo listening; ` + sleep + `'`, "is_background": true})
	started := set.Call(t.Context(), "run_shell_command", arguments)
	require.Eventually(t, alive, time.Minute, 10*time.Millisecond, "%v", started)
	require.NoError(t, set.Close())
	assert.False(t, alive())
	left, _ := os.ReadDir(temporary)
	assert.Empty(t, left, "the mirror is removed")
}

// screen is a terminal that types its keys once the program has shown a cue.
type screen struct {
	cue, keys string
	keyboard  io.Writer
	shown     bytes.Buffer
	typed     sync.Once
}

func (*screen) Size() (columns, rows int) { return 91, 17 }
func (*screen) Raw() (restore func())     { return func() {} }

func (s *screen) Write(b []byte) (int, error) {
	if s.shown.Write(b); strings.Contains(s.shown.String(), s.cue) {
		s.typed.Do(func() { go func() { _, _ = io.WriteString(s.keyboard, s.keys) }() })
	}
	return len(b), nil
}

func TestProgramsGetARealTerminal(t *testing.T) {
	for _, c := range []struct{ script, cue, keys, want string }{
		{`dash -c 'stty size </dev/tty; read x; echo got $x'`, "17 91", "it\r", "got it"},
		{`dash -c 'echo ready; read x'; echo status $?`, "ready", "\x03", "status 130"},
		{`echo first >f; TERM=vt100 vi f; tr a-z A-Z <f`, "first", "osecond\x1b:wq\r", "FIRST\nSECOND\n"},
	} {
		keys, keyboard := io.Pipe()
		s := &screen{cue: c.cue, keys: c.keys, keyboard: keyboard}
		sh := open(t, vsh.Config{}, host.Config{Programs: []string{"vi"}})
		output(t, sh, c.script, vsh.Terminal(s), vsh.Stdin(keys), vsh.Stdout(s), vsh.Stderr(s))
		assert.Contains(t, s.shown.String(), c.want)
		require.NoError(t, keyboard.Close())
	}
}

func TestWrongSettingsGiveTheReason(t *testing.T) {
	commands(t, host.Config{})
	_, err := host.Commands(host.Config{Programs: []string{"no-such-program"}})
	assert.ErrorContains(t, err, "no-such-program: executable file not found")
	t.Setenv("PATH", t.TempDir())
	_, err = host.Commands(host.Config{Programs: []string{"/bin/sh"}})
	assert.ErrorContains(t, err, "need bubblewrap")
}

// BenchmarkCall gives the cost of a shell's first and second call as ratios to cp -r of its workspace.
func BenchmarkCall(b *testing.B) {
	files := map[string]string{}
	for i := range 20_000 {
		files[fmt.Sprintf("p%d/q%d/f%d.go", i/1000, i/25, i)] = strings.Repeat("x", 500+i%8000)
	}
	dir := folder(b, files)
	var copying, first, second time.Duration
	timed := func(total *time.Duration, work func()) {
		start := time.Now()
		work()
		*total += time.Since(start)
	}
	for b.Loop() {
		sh := open(b, vsh.Config{Workspace: vfs.Dir(dir)}, host.Config{})
		timed(&copying, func() { require.NoError(b, exec.Command("cp", "-r", dir, b.TempDir()).Run()) })
		timed(&first, func() { require.Empty(b, output(b, sh, `dash -c :`)) })
		timed(&second, func() { require.Equal(b, "1\n", output(b, sh, `echo 1 >edit; dash -c 'cp edit out'; cat out`)) })
	}
	b.ReportMetric(float64(first)/float64(copying), "first/cp")
	b.ReportMetric(float64(second)/float64(copying), "second/cp")
	b.ReportMetric(float64(second.Milliseconds())/float64(b.N), "ms/second-call")
}
