package wasm_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/testing/wasmtest"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
	"github.com/vsh/vsh/wasm"
)

var (
	shared      = wasm.New(wasm.Config{})
	guestModule = sync.OnceValues(func() ([]byte, error) { return wasmtest.BuildGo("./testdata/guest") })
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newShell(t testing.TB, config vsh.Config) *vsh.Shell {
	if config.Loaders == nil {
		config.Loaders = []proc.Loader{shared}
	}
	if config.Limits.Timeout == 0 {
		config.Limits.Timeout = 10 * time.Minute // compiling is slow under the race detector
	}
	sh, err := vsh.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = sh.Close() })
	return sh
}

// guestShell has testdata/guest as the command guest, and two files in its workspace.
func guestShell(t testing.TB, config vsh.Config) *vsh.Shell {
	module, err := guestModule()
	require.NoError(t, err)
	config.Commands = map[string]proc.Command{"guest": shared.Command(module)}
	config.Workspace = afero.NewMemMapFs()
	require.NoError(t, afero.WriteFile(config.Workspace, ".env", []byte("secret\n"), 0o644))
	require.NoError(t, afero.WriteFile(config.Workspace, "file", []byte("old\n"), 0o644))
	return newShell(t, config)
}

// moduleShell has a module at /tmp/m.
func moduleShell(t testing.TB, config vsh.Config, module []byte) *vsh.Shell {
	sh := newShell(t, config)
	require.NoError(t, afero.WriteFile(sh.FS(), "/tmp/m", module, 0o755))
	return sh
}

func run(t testing.TB, sh *vsh.Shell, script string, options ...vsh.RunOption) *vsh.Result {
	t.Helper()
	result, err := sh.Run(context.Background(), script, append(options, vsh.Merged())...)
	require.NoError(t, err)
	require.Empty(t, result.Panics)
	return result
}

func TestGuest(t *testing.T) {
	for script, want := range map[string]string{
		`echo fresh > a; guest read a`:                                     "fresh\n",
		`guest write b made; guest append b more; cat b`:                   "made\nmore\n",
		`guest mkdir d; cd d; GREETING=hi guest describe 'a b' ''`:         `["a b" ""] hi /workspace/d` + "\n",
		`guest mkdir d; cd d; guest read ../file`:                          "old\n",
		`guest mkdir d; guest symlink file l; guest list .; guest read l`:  "- .env\nd d/\n- file\nL l\nold\n",
		`guest rename file new; guest link new hard; guest read hard`:      "old\n",
		`guest truncate file; cat file`:                                    "o",
		`: > now; guest touch file; [[ file -ot now ]] && echo older`:      "older\n",
		`echo piped | guest copy | cat`:                                    "piped\n",
		`guest read <(echo substituted)`:                                   "substituted\n",
		`guest exit 42; echo $?`:                                           "42\n",
		`guest yes | head -1; echo ${PIPESTATUS[0]}`:                       "y\n141\n",
		`guest sleep 1h & kill $!; wait $!; echo $?`:                       "143\n",
		`guest read missing; guest read file/x; guest write /dev/full x`:   "No such file or directory\nNot a directory\nNo space left on device\n",
		`guest mkdir d; : > d/f; guest remove d; guest rename file /tmp/f`: "Directory not empty\nCross-device link\n",
		`guest symlink loop loop; guest read loop; guest mkdir file`:       "Too many symbolic links\nFile exists\n",
	} {
		assert.Equal(t, want, run(t, guestShell(t, vsh.Config{}), script).Stdout, script)
	}
}

func TestByPath(t *testing.T) {
	module, err := guestModule()
	require.NoError(t, err)
	result := run(t, moduleShell(t, vsh.Config{}, module), `echo in > a; /tmp/m read a; PATH=/tmp m write b out; cat b`)
	assert.Equal(t, "in\nout\n", result.Stdout)
	assert.Equal(t, []vfs.Change{{Path: "a", Kind: vfs.Created}, {Path: "b", Kind: vfs.Created}}, result.Changes)
}

func TestIgnore(t *testing.T) {
	for _, script := range []string{
		`guest read .env`, `guest read /tmp/../workspace/.env`, `guest symlink /workspace/.env /tmp/l; guest read /tmp/l`,
		`guest link .env copy && cat copy`, `guest rename .env moved && cat moved`,
	} {
		assert.Equal(t, "secret\n", run(t, guestShell(t, vsh.Config{}), script).Stdout, script)
		assert.Equal(t, "Permission denied\n", run(t, guestShell(t, vsh.Config{Ignore: []string{".env"}}), script).Stdout, script)
	}
	assert.Equal(t, "- file\n", run(t, guestShell(t, vsh.Config{Ignore: []string{".env"}}), `guest list .`).Stdout)
}

func TestReadOnly(t *testing.T) {
	for _, args := range []string{"write file x", "write new x", "append file x", "remove file", "rename file new",
		"link file new", "symlink file new", "truncate file", "mkdir new", "touch file"} {
		assert.Zero(t, run(t, guestShell(t, vsh.Config{}), "guest "+args).ExitCode, args)
		result := run(t, guestShell(t, vsh.Config{ReadOnly: true}), "guest "+args+"; cat file")
		assert.Equal(t, "Read-only file system\nold\n", result.Stdout, args)
		assert.Empty(t, result.Changes, args)
	}
}

func TestWaitsEndWithTheRun(t *testing.T) {
	sh := guestShell(t, vsh.Config{})
	run(t, sh, "guest exit 0")
	input, w := io.Pipe()
	defer func() { _ = w.Close() }()
	for _, script := range []string{"guest sleep 1h", "guest copy"} {
		assert.True(t, run(t, sh, script, vsh.Stdin(input), vsh.Timeout(100*time.Millisecond)).TimedOut, script)
	}
}

func TestDeterministic(t *testing.T) {
	output := func(seed uint64) string {
		return run(t, guestShell(t, vsh.Config{Deterministic: true, Seed: seed}), `guest sleep 1h; guest chance & guest chance; wait`).Stdout
	}
	assert.Equal(t, output(1), output(1))
	assert.NotEqual(t, output(1), output(2))
	assert.True(t, strings.HasPrefix(output(1), "1h0m0s\n"))
}

func TestInvalidModules(t *testing.T) {
	good := string(wasmtest.Exiting(0))
	for module, cause := range map[string]string{
		"\x00asm":                             "truncated",
		good[:len(good)-3]:                    "truncated",
		"\x00asm\x0d\x00\x01\x00":             "component",
		good[:8]:                              "exports no _start",
		good + "\x01\x01\x00":                 "out of order",
		good[:8] + "\x01\x03\xff\xff\x7f":     "truncated",
		good + strings.Repeat("\x00", 64<<20): "larger than 64",
		strings.Replace(good, "proc_exit", "proc_edit", 1):    `imports "proc_edit"`,
		strings.Replace(good, "proc_exit", "path_open", 1):    "wrong type",
		string(wasmtest.Module{Main: "\x1a"}.Bytes()):         "invalid function",
		string(wasmtest.Module{Main: "\x23\x01\x1a"}.Bytes()): "no global 1", // the countdown's place
	} {
		result := run(t, moduleShell(t, vsh.Config{}, []byte(module)), "/tmp/m")
		assert.Equal(t, 126, result.ExitCode, cause)
		assert.Contains(t, result.Stdout, cause)
	}
}

var (
	forever   = "\x03\x40\x0c\x00\x0b"
	callFirst = wasmtest.Const(100) + "\x10\x02\x1a"
	// The helper calls itself twice with its argument less one, through the table the second time.
	branching = "\x20\x00\x04\x40\x20\x00\x41\x01\x6b\x22\x00\x10\x02\x41\x00\x11\x02\x00\x1a\x0b\x20\x00\x41\x01\x6a\x1a\x20\x00"
	runaways  = map[string]wasmtest.Module{
		"loop":          {Main: forever},
		"start section": {Main: forever, Eager: true},
		"recursion":     {Main: callFirst, Helper: branching},
		"bulk memory":   {Pages: 512, Main: "\x03\x40\x41\x00\x41\x00" + wasmtest.Const(32<<20) + "\xfc\x0b\x00\x0c\x00\x0b"},
	}
)

func TestRunawaysStop(t *testing.T) {
	for name, module := range runaways {
		assert.Equal(t, "steps", run(t, moduleShell(t, vsh.Config{Limits: vsh.Limits{Steps: 1e6}}, module.Bytes()), "/tmp/m").Limit, name)

		sh, ended := moduleShell(t, vsh.Config{}, module.Bytes()), make(chan error)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			_, err := sh.Run(ctx, "/tmp/m")
			ended <- err
		}()
		time.Sleep(20 * time.Millisecond)
		runtime.GC() // this would wait for ever on code that never yields
		assert.Equal(t, "alive\n", run(t, newShell(t, vsh.Config{}), "echo alive").Stdout)
		cancel()
		assert.ErrorIs(t, <-ended, context.Canceled, name)
	}
}

// BenchmarkStop reports how long after its deadline a run ends.
func BenchmarkStop(b *testing.B) {
	for name, module := range runaways {
		b.Run(name, func(b *testing.B) {
			const timeout = 50 * time.Millisecond
			sh, late := moduleShell(b, vsh.Config{}, module.Bytes()), time.Duration(0)
			for b.Loop() {
				late = max(late, run(b, sh, "/tmp/m", vsh.Timeout(timeout)).Duration-timeout)
			}
			b.ReportMetric(late.Seconds()*1000, "worst-ms-late")
		})
	}
}

func TestMemoryIsCharged(t *testing.T) {
	repeat := func(code string) string { return "\x03\x40" + code + "\x0c\x00\x0b" }
	for name, module := range map[string]wasmtest.Module{
		"initial memory": {Pages: 1000},
		"initial table":  {Table: 10_000_000},
		"grown memory":   {Main: repeat("\x41\x01\x40\x00\x1a")},
		"grown table":    {Main: repeat("\xd0\x70" + wasmtest.Const(1000) + "\xfc\x0f\x00\x1a")},
		"references":     {Main: repeat("\xd2\x02\x1a")},
		"stack":          {Main: callFirst, Helper: "\x20\x00\x10\x02"},
		"compiling":      {Main: strings.Repeat("\x01", 10_000)},
	} {
		if name == "stack" && runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
			continue // wazero's interpreter allows few frames
		}
		budget := vsh.NewBudget(1<<30, nil)
		sh := moduleShell(t, vsh.Config{Budget: budget, Limits: vsh.Limits{Memory: 8 << 20}}, module.Bytes())
		assert.Equal(t, "memory", run(t, sh, "/tmp/m").Limit, name)
		assert.Equal(t, "usable\n", run(t, sh, "echo usable").Stdout, name)
		assert.Less(t, budget.Used(), int64(1<<20), name)
	}
}

func TestTraps(t *testing.T) {
	for want, module := range map[string]wasmtest.Module{
		"unreachable":                 {Main: "\x00"},
		"out of bounds memory access": {Main: "\x41\x7f\x28\x02\x00\x1a"},
		"stack overflow":              {Main: callFirst, Helper: "\x20\x00\x10\x02"},
	} {
		assert.Equal(t, "m: trap: "+want+"\n134\n", run(t, moduleShell(t, vsh.Config{}, module.Bytes()), "/tmp/m; echo $?").Stdout)
	}
}

func TestNoStatePassesOn(t *testing.T) {
	// It adds one to a global and to a word of memory, and exits with their sum.
	count := wasmtest.Module{Main: "\x23\x00\x41\x01\x6a\x24\x00" + "\x41\x00\x41\x00\x28\x02\x00\x41\x01\x6a\x36\x02\x00" + "\x23\x00\x41\x00\x28\x02\x00\x6a\x10\x00"}
	assert.Equal(t, "2\n2\n", run(t, moduleShell(t, vsh.Config{}, count.Bytes()), "/tmp/m; echo $?; /tmp/m; echo $?").Stdout)
	sh := newShell(t, vsh.Config{Commands: map[string]proc.Command{"count": shared.Command(count.Bytes())}})
	assert.Equal(t, "22222", run(t, sh, "for i in {1..5}; do count; printf $?; done").Stdout)
}

func TestAnInstanceThatWasMadeAheadIsChargedToItsTaker(t *testing.T) {
	modules := wasm.New(wasm.Config{})
	t.Cleanup(func() { _ = modules.Close() })
	commands := map[string]proc.Command{
		"large":   modules.Command(wasmtest.Module{Pages: 1000}.Bytes()),
		"growing": modules.Command(wasmtest.Module{Main: wasmtest.Const(1000) + "\x40\x00\x1a"}.Bytes()),
	}
	budget := vsh.NewBudget(1<<30, nil)
	roomy := newShell(t, vsh.Config{Commands: commands, Budget: budget})
	tight := newShell(t, vsh.Config{Commands: commands, Budget: budget, Limits: vsh.Limits{Memory: 8 << 20}})
	for name := range commands {
		for range 3 {
			assert.Zero(t, run(t, roomy, name).ExitCode, name)
			assert.Equal(t, "memory", run(t, tight, name).Limit, name)
			assert.Less(t, budget.Used(), int64(1<<20), name)
		}
	}
}

func TestCaches(t *testing.T) {
	dir := t.TempDir()
	compilations := func() int32 {
		var count atomic.Int32
		modules := wasm.New(wasm.Config{CacheDir: dir, OnCompile: func(string) func() { return func() { count.Add(1) } }})
		var shells sync.WaitGroup
		for range 4 {
			sh := moduleShell(t, vsh.Config{Loaders: []proc.Loader{modules}}, wasmtest.Exiting(7))
			shells.Go(func() { assert.Equal(t, 7, run(t, sh, "/tmp/m; /tmp/m").ExitCode) })
		}
		shells.Wait()
		require.NoError(t, modules.Close())
		return count.Load()
	}
	assert.EqualValues(t, 1, compilations(), "shells share a module")
	assert.EqualValues(t, 0, compilations(), "so do runtimes")

	entries, err := filepath.Glob(filepath.Join(dir, "*", "wazero*", "*"))
	require.NoError(t, err)
	require.Len(t, entries, 1)
	data, err := os.ReadFile(entries[0])
	require.NoError(t, err)
	data[20] ^= 0xff
	require.NoError(t, os.WriteFile(entries[0], data, 0o600))
	assert.EqualValues(t, 1, compilations(), "a damaged entry is rebuilt")
	assert.EqualValues(t, 0, compilations())

	dir = entries[0]
	assert.EqualValues(t, 1, compilations(), "a cache that cannot be made is done without")
}

func TestTimeoutHoldsWhileAScriptsModuleCompiles(t *testing.T) {
	stuck := make(chan struct{})
	modules := wasm.New(wasm.Config{OnCompile: func(string) func() { <-stuck; return func() {} }})
	sh := moduleShell(t, vsh.Config{Loaders: []proc.Loader{modules}}, wasmtest.Exiting(7))
	assert.True(t, run(t, sh, "/tmp/m", vsh.Timeout(20*time.Millisecond)).TimedOut)
	close(stuck)
	assert.Equal(t, 7, run(t, sh, "/tmp/m").ExitCode)
	require.NoError(t, modules.Close())
}

func TestCompilingTheEmbeddersModuleIsOffTheClock(t *testing.T) {
	const timeout = time.Second
	modules := wasm.New(wasm.Config{OnCompile: func(string) func() { return func() { time.Sleep(timeout + timeout/2) } }})
	sh := newShell(t, vsh.Config{Commands: map[string]proc.Command{"tool": modules.Command(wasmtest.Exiting(7))}})
	result := run(t, sh, "tool; echo $?; sleep 100", vsh.Timeout(timeout))
	assert.True(t, strings.HasPrefix(result.Stdout, "7\n"), result.Stdout)
	assert.True(t, result.TimedOut)
	require.NoError(t, modules.Close())
}
