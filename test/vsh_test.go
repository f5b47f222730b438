package vsh_test

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/proc"
)

func TestStateCarriesOverAndExitEndsOnlyTheRun(t *testing.T) {
	sh := newShell(t, vsh.Config{})
	assert.Equal(t, 3, run(t, sh, `cd /tmp; x=1; f() { local y=2; exit 3; }; exec 5> log; f > /dev/null`).ExitCode)
	assert.Equal(t, "/tmp 1 - function\nkept\n", run(t, sh, `echo $PWD $x ${y--} $(type -t f); echo kept >&5; cat log`).Stdout)
}

func TestRunOptions(t *testing.T) {
	sh := newShell(t, vsh.Config{Env: []string{"A=shell"}})
	assert.Equal(t, "in\nrun /tmp name arg\n", run(t, sh, `cat; echo $A $PWD $0 $1 >&2; B=1`, vsh.Merged(), vsh.Isolated(),
		vsh.Stdin(strings.NewReader("in\n")), vsh.Env("A=run"), vsh.Dir("/tmp"), vsh.Args("name", "arg")).Stdout)
	var streamed strings.Builder
	assert.Empty(t, run(t, sh, `cat; echo $A $PWD ${B-unset}`, vsh.Stdout(&streamed)).Stdout)
	assert.Equal(t, "shell /workspace unset\n", streamed.String())
	assert.Equal(t, "data\n", run(t, sh, "", vsh.FromStdin(), vsh.Stdin(strings.NewReader("read x\ndata\nif true\nthen echo \"$x\"\nfi\n"))).Stdout)
}

func TestBadConfigs(t *testing.T) {
	for want, config := range map[string]vsh.Config{
		"is not closed": {Ignore: []string{"[a"}}, "NAME=value": {Env: []string{"A"}}, "not absolute": {Dir: "here"},
		"is taken": {Dir: "/usr/bin"}, "negative": {Limits: vsh.Limits{Memory: -1}},
	} {
		_, err := vsh.New(config)
		assert.ErrorContains(t, err, want)
	}
}

func TestLongOutputKeepsItsEndsAndWholeCharacters(t *testing.T) {
	result := run(t, newShell(t, vsh.Config{Limits: vsh.Limits{Output: 10}}), `for i in {1..50}; do printf é; done`)
	assert.True(t, result.Truncated)
	assert.Equal(t, "éé\n[... 92 bytes left out ...]\néé", result.Stdout)
}

func TestAPanicFailsOnlyItsCommand(t *testing.T) {
	sh := newShell(t, vsh.Config{Commands: map[string]proc.Command{"boom": func(*proc.Proc) error { panic("/host/secret") }, "cat": nil}})
	result, err := sh.Run(t.Context(), `boom; echo $?; boom | boom & wait; cat 2>/dev/null; echo $?`)
	require.NoError(t, err)
	assert.Equal(t, "134\n127\n", result.Stdout)
	assert.NotContains(t, result.Stderr, "secret")
	assert.Equal(t, []string{"cat"}, result.Unsupported)
	require.Len(t, result.Panics, 3)
	assert.ErrorContains(t, result.Panics[0], "vsh_test.go")
}

func TestJobsOutliveTheirRunAndEndWithTheShell(t *testing.T) {
	sh := newShell(t, vsh.Config{})
	run(t, sh, `{ until [ -e go ]; do sleep 0.001; done; echo late; touch done; } & while :; do :; done & sleep 1000 | cat &`)
	file, err := sh.FS().Create("go")
	require.NoError(t, err)
	require.NoError(t, file.Close())
	assert.Equal(t, "late\n143\n", run(t, sh, `wait %1; kill %2; wait %2; echo $?`).Stdout)
}

func TestTimeoutAndCancellationKeepTheOutputAndTheShell(t *testing.T) {
	sh := newShell(t, vsh.Config{})
	blocked, writer := io.Pipe()
	defer func() { _ = writer.Close() }()
	for _, wait := range []string{"while :; do :; done", "sleep 1000", "cat", "sleep 1000 & wait", "trap '' TERM INT; x=$(sleep 1000)"} {
		result := run(t, sh, "echo before; { "+wait+"; } > /dev/null || echo caught", vsh.Timeout(200*time.Millisecond), vsh.Stdin(blocked))
		assert.Equal(t, []any{"before\n", 124, true, "time"}, []any{result.Stdout, result.ExitCode, result.TimedOut, result.Limit}, wait)
	}
	ctx, cancel := context.WithCancel(t.Context())
	result, err := sh.Run(ctx, "echo; sleep 1000", vsh.Stdout(writerFunc(cancel)))
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 130, result.ExitCode)
	assert.Equal(t, "fine\n", run(t, sh, "echo fine").Stdout)
}

type writerFunc func()

func (f writerFunc) Write(b []byte) (int, error) {
	f()
	return len(b), nil
}

func TestCloseEndsARun(t *testing.T) {
	sh := newShell(t, vsh.Config{})
	var closer sync.WaitGroup
	_, err := sh.Run(t.Context(), "echo; sleep 1000", vsh.Stdout(writerFunc(func() { closer.Go(func() { _ = sh.Close() }) })))
	closer.Wait()
	assert.ErrorIs(t, err, vsh.ErrClosed)
	_, err = sh.Run(t.Context(), ":")
	assert.ErrorIs(t, err, vsh.ErrClosed)
}

func TestRunsTakeTurns(t *testing.T) {
	sh := newShell(t, vsh.Config{})
	var runs sync.WaitGroup
	for range 50 {
		runs.Go(func() { run(t, sh, `n=$(echo $((n + 1)) | cat)`) })
	}
	runs.Wait()
	assert.Equal(t, "50\n", run(t, sh, "echo $n").Stdout)
}

func TestMemoryIsGivenBack(t *testing.T) {
	shared := vsh.NewBudget(64<<20, nil)
	sh := newShell(t, vsh.Config{Budget: shared})
	const script = `f() { local a=({1..50}) s; declare -A m=([k]=v); s+=$(echo "$@" | cat); set -- x y; [[ $s =~ (a|b)+ ]]; }
		f a b > /tmp/f; v=${PWD//o/0}; unset v; alias a=b; trap 'echo' USR1; cat <<< "$(< /tmp/f)"; eval ': $((1 + 2))'; : & wait; : ${u?}`
	used := func(runs int) int64 {
		for range runs {
			run(t, sh, script)
		}
		return shared.Used()
	}
	assert.Equal(t, used(10), used(300))
	require.NoError(t, sh.Close())
	assert.Zero(t, shared.Used())
}

const racingScript = `for w in a b c; do for i in {1..40}; do echo $w$i >> log; done & done
	(sleep 3600; : > flag) & while [ ! -e flag ]; do sleep 100; done
	(for i in {1..3000}; do :; done; : > spin) & while [ ! -e spin ]; do :; done
	wait; cat log; echo $RANDOM $SRANDOM $! $BASHPID $EPOCHREALTIME $(mktemp) $(stat -c '%i %y' log) $(head -c 8 /dev/urandom | cat -v)`

func TestDeterministicModeRepeatsExactly(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	output := func(seed uint64) string {
		sh := newShell(t, vsh.Config{Deterministic: true, Seed: seed})
		defer func() { _ = sh.Close() }()
		return run(t, sh, racingScript, vsh.Merged()).Stdout
	}
	first, runs := output(0), 1000
	if testing.Short() {
		runs = 20
	}
	for i := range runs {
		runtime.GOMAXPROCS(1 + i*4/runs)
		require.Equal(t, first, output(0))
	}
	assert.NotEqual(t, first[:300], output(1)[:300], "another seed interleaves differently")
}

func TestAStepLimitEndsALoopAtTheSamePoint(t *testing.T) {
	count := func() string {
		sh := newShell(t, vsh.Config{Deterministic: true, Limits: vsh.Limits{Steps: 100_000}})
		result := run(t, sh, "while :; do ((n++)); done")
		require.Equal(t, "137 steps", fmt.Sprint(result.ExitCode, " ", result.Limit))
		return run(t, sh, "echo $n").Stdout
	}
	assert.Equal(t, count(), count())
}
