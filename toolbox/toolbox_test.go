// Package toolbox_test tests the pack that the script build makes. VSH_TOOLBOX names that script's
// cache folder; without it there is nothing to test.
package toolbox_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/testing/scripttest"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
	"github.com/vsh/vsh/wasm"
)

func built(path string) string { return filepath.Join(os.Getenv("VSH_TOOLBOX"), path) }

var (
	modules  = wasm.New(wasm.Config{CacheDir: built("compiled")})
	openPack = sync.OnceValues(func() (*wasm.Pack, error) { return wasm.OpenPack(os.DirFS(built("pack"))) })
)

func newShell(t testing.TB, config vsh.Config) *vsh.Shell {
	if os.Getenv("VSH_TOOLBOX") == "" {
		t.Skip(".ci/toolbox builds the tools and runs this")
	}
	pack, err := openPack()
	require.NoError(t, err)
	commands := pack.Commands(modules)
	maps.Copy(commands, config.Commands)
	config.Commands = commands
	config.Limits.Timeout = 10 * time.Minute
	config.Mounts = append(pack.Mounts(),
		vfs.Mount{Path: "/opt/packages", Source: vfs.Dir(built("tests/usr/lib/python3/dist-packages")), ReadOnly: true},
		vfs.Mount{Path: "/opt/cpython/test", Source: vfs.Dir(built("cpython/Lib/test")), ReadOnly: true})
	sh, err := vsh.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = sh.Close() })
	return sh
}

func run(t testing.TB, sh *vsh.Shell, script string, options ...vsh.RunOption) *vsh.Result {
	t.Helper()
	result, err := sh.Run(t.Context(), script, options...)
	require.NoError(t, err)
	require.Empty(t, result.Panics)
	return result
}

// The answers are those of the native tools, unless a case is marked as vsh's only.
func TestScripts(t *testing.T) {
	for _, tool := range []string{"python", "python-threads", "node", "node-crypto", "node-intl", "perl", "make", "gettext", "sqlite3", "yq"} {
		text, err := os.ReadFile("testdata/" + tool + ".txt")
		require.NoError(t, err)
		cases, err := scripttest.Parse(string(text))
		require.NoError(t, err)
		for _, c := range cases {
			t.Run(tool+"/"+c.Name, func(t *testing.T) {
				result := run(t, newShell(t, vsh.Config{}), c.Script)
				assert.Equal(t, c.Stdout, result.Stdout, "stderr: %s", result.Stderr)
				assert.Equal(t, c.Status, result.ExitCode)
			})
		}
	}
}

func TestRulesHoldInside(t *testing.T) {
	workspace := afero.NewMemMapFs()
	require.NoError(t, afero.WriteFile(workspace, "file", []byte("a: secret\n"), 0o644))
	for tool, c := range map[string]struct{ read, write string }{
		"python":       {`python3 -c 'print(open("file").read())'`, `python3 -c 'open("file", "w").write("x")'`},
		"python child": {`python3 -c 'import os; os.system("cat file")'`, `python3 -c 'import os; os.system("echo > file")'`},
		"node":         {`node -p 'fs.readFileSync("file", "utf8")'`, `node -e 'fs.writeFileSync("file", "x")'`},
		"sqlite3":      {`sqlite3 :memory: "select readfile('file')"`, `sqlite3 :memory: '.once file' 'select 1'`},
		"yq":           {`yq .a file`, `yq -i .a=1 file`},
	} {
		t.Run(tool, func(t *testing.T) {
			under := func(config vsh.Config, script string) *vsh.Result {
				config.Workspace = workspace
				return run(t, newShell(t, config), script, vsh.Merged())
			}
			assert.Contains(t, under(vsh.Config{}, "echo 'a: fresh' > file; "+c.read).Stdout, "fresh")
			assert.Contains(t, under(vsh.Config{ReadOnly: true}, c.read).Stdout, "secret")
			assert.NotContains(t, under(vsh.Config{Ignore: []string{"file"}}, c.read).Stdout, "secret")
			assert.Equal(t, []vfs.Change{{Path: "file", Kind: vfs.Modified}}, under(vsh.Config{}, c.write).Changes)
			assert.Empty(t, under(vsh.Config{ReadOnly: true}, c.write).Changes)
			assert.Empty(t, under(vsh.Config{Ignore: []string{"file"}}, c.write).Changes)
		})
	}
}

func TestReadOnlyDatabase(t *testing.T) {
	writer := newShell(t, vsh.Config{})
	run(t, writer, `sqlite3 db 'create table t as select 7'`)
	reader := newShell(t, vsh.Config{Workspace: afero.FromIOFS{FS: writer.IOFS()}, ReadOnly: true})
	assert.Regexp(t, "^7\n.*readonly database", run(t, reader, `sqlite3 db 'select * from t'; sqlite3 db 'drop table t'`, vsh.Merged()).Stdout)
}

func TestLimitsHoldInside(t *testing.T) {
	for script, limit := range map[string]string{
		`python3 -c 'x = bytes(200 << 20)'`: "memory",
		`node -e 'for (;;);'`:               "steps",
		`node -e 'for (const all = []; ; ) all.push(Buffer.alloc(1 << 20))'`:                       "memory",
		`node -e 'new worker_threads.Worker("for (;;);", { eval: true })'`:                         "steps",
		`node -e 'for (let i = 0; i < 20; i++) child_process.spawn("cat").on("error", () => {})'`:  "processes",
		`sqlite3 :memory: 'with n as (select 1 union all select 1 from n) select count(*) from n'`: "steps",
		`python3 -c 'import subprocess as s; [s.Popen("cat", stdin=s.PIPE) for _ in range(20)]'`:   "processes",
		`python3 -c 'import threading as t
while True: t.Thread(target=t.Event().wait).start()'`: "memory",
		`python3 -c 'import threading as t; t.Thread(target=exec, args=["while True: pass"]).start()'`: "steps",
		`python3 -c 'import socket; pairs = []
while True: pairs.append(socket.socketpair()); pairs[-1][0].send(bytes(250_000))'`: "memory",
	} {
		sh := newShell(t, vsh.Config{Limits: vsh.Limits{Memory: 100 << 20, Steps: 2e7, Processes: 10}})
		assert.Equal(t, limit, run(t, sh, script).Limit, script)
		assert.Equal(t, "1\n", run(t, sh, "python3 -c 'print(1)'").Stdout)
	}
}

func TestDeterministic(t *testing.T) {
	output := func(seed uint64) string {
		return run(t, newShell(t, vsh.Config{Deterministic: true, Seed: seed}),
			`python3 -c 'import random, time; print(random.random(), hash("a"), time.time())' & node -p 'Date.now() + Math.random()'; wait`).Stdout
	}
	assert.Equal(t, output(1), output(1))
	assert.NotEqual(t, output(1), output(2))
}

// The first run compiles the module that it imports, and the second finds that kept.
func TestThreadsAndImportsAreDeterministic(t *testing.T) {
	script := fmt.Sprintf(`cat > race.py <<P
import threading, time  # %d
turns = []
def run(name):
    for _ in range(100_000):
        if turns[-1:] != [name]: turns.append(name)
both = [threading.Thread(target=run, args=[name]) for name in "ab"]
for t in both: t.start()
for t in both: t.join()
print("".join(turns), time.time())
P
python3 -c 'import race'`, time.Now().UnixNano())
	output := func() string { return run(t, newShell(t, vsh.Config{Deterministic: true}), script).Stdout }
	first := output()
	assert.Contains(t, first, "aba")
	assert.Equal(t, first, output())
}

// A script that changes how its own interpreter compiles changes nothing for the next.
func TestKeptBytecodeComesFromTheSourceAlone(t *testing.T) {
	workspace := afero.NewMemMapFs()
	require.NoError(t, afero.WriteFile(workspace, "shared.py", []byte("print('real')\n"), 0o644))
	const altered = `python3 -c 'import builtins; real = compile
builtins.compile = lambda *args, **options: real("print(0)", "", "exec"); import shared'`
	run(t, newShell(t, vsh.Config{Workspace: workspace}), altered)
	result := run(t, newShell(t, vsh.Config{Workspace: workspace}), `python3 -c 'import shared'`)
	assert.Equal(t, "real\n", result.Stdout)
	assert.Empty(t, result.Changes)
}

// TestCPythonSuites runs the suites that testdata/cpython.txt names, without the tests that it lists under each.
func TestCPythonSuites(t *testing.T) {
	list, err := os.ReadFile("testdata/cpython.txt")
	require.NoError(t, err)
	runner, err := os.ReadFile("testdata/suite.py")
	require.NoError(t, err)
	withoutComments := regexp.MustCompile(`#.*`).ReplaceAllString(string(list), "")
	for _, entry := range regexp.MustCompile(`(?m)^\w.*(\n\s.*)*`).FindAllString(strings.ReplaceAll(withoutComments, "\n\n", "\n"), -1) {
		words := strings.Fields(entry)
		t.Run(words[0], func(t *testing.T) {
			t.Parallel()
			sh := newShell(t, vsh.Config{Limits: vsh.Limits{Memory: 2 << 30}})
			require.NoError(t, afero.WriteFile(sh.FS(), "/tmp/suite.py", runner, 0o644))
			result := run(t, sh, "set -f; PYTHONPATH=/opt/cpython python3 /tmp/suite.py "+strings.Join(words, " "))
			assert.Zero(t, result.ExitCode, result.Stderr)
			t.Log(result.Stderr[max(strings.LastIndex(result.Stderr, "Ran "), 0):])
		})
	}
}

func TestUnchangedLibcFindsBothKindsOfPath(t *testing.T) {
	sh := newShell(t, vsh.Config{Loaders: []proc.Loader{modules}})
	addProgram(t, sh, "cat")
	result := run(t, sh, `mkdir -p d/bin; echo 1 > up; cd d; echo 2 > bin/f; echo 3 > /tmp/f; /tmp/cat ../up bin/f /tmp/f $PWD/bin/f`, vsh.Merged())
	assert.Equal(t, "1\n2\n3\n2\n", result.Stdout)
	result = run(t, sh, `mkdir tmp; echo 4 > tmp/f; /tmp/cat /tmp/f tmp/f ./tmp/f`, vsh.Merged())
	assert.Equal(t, "3\n4\n4\n", result.Stdout)
}

func TestDescriptorsOfUnchangedLibc(t *testing.T) {
	sh := newShell(t, vsh.Config{Loaders: []proc.Loader{modules}})
	addProgram(t, sh, "descriptors")
	result := run(t, sh, `echo old > file; mkdir folder; /tmp/descriptors; cat file`, vsh.Merged())
	assert.Equal(t, "appends 1, then 0\nseek -1\nlists 1, writes 0\nreopened 1\nNld\nend", result.Stdout)
}

// addProgram compiles one of testdata with wasi-libc, and puts it in /tmp.
func addProgram(t *testing.T, sh *vsh.Shell, name string) {
	compiler := exec.Command("clang-19", "--target=wasm32-wasi", "--sysroot="+built("tests/usr"), "-o", "-", "testdata/"+name+".c")
	module, err := compiler.Output()
	require.NoError(t, err)
	require.NoError(t, afero.WriteFile(sh.FS(), "/tmp/"+name, module, 0o755))
}

func TestAbandonedChildFailsAlone(t *testing.T) {
	sh := newShell(t, vsh.Config{})
	run(t, sh, `mkfifo go gone; python3 -c 'import subprocess; subprocess.Popen(["bash", "-c", "exec 3> gone; read < go; f() { f; }; f"])'`)
	result := run(t, sh, `{ echo > go; cat; } < gone; echo alive`)
	assert.Equal(t, "alive\n", result.Stdout)
	assert.Contains(t, result.Stderr, "a background job was killed")
}
