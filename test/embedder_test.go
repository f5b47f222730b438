package vsh_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
)

// These tests do what ordinary Go code does with a shell. None of it may crash, hang or escape a limit.

func embedded(t *testing.T, config vsh.Config) *vsh.Shell {
	sh, err := vsh.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, sh.Close()) })
	return sh
}

func withCommand(command proc.Command) vsh.Config {
	return vsh.Config{Commands: map[string]proc.Command{"mine": command}}
}

func runOK(t *testing.T, sh *vsh.Shell, script string, options ...vsh.RunOption) *vsh.Result {
	t.Helper()
	result, err := sh.Run(t.Context(), script, options...)
	require.NoError(t, err)
	require.Empty(t, result.Panics)
	return result
}

func TestAGoroutineThatWritesToAClosedPipeGetsAnError(t *testing.T) {
	for _, deterministic := range []bool{false, true} {
		var failure error
		config := withCommand(func(p *proc.Proc) error {
			var writing sync.WaitGroup
			writing.Go(func() {
				for failure == nil {
					_, failure = fmt.Fprintln(p.Stdout, "line")
				}
				p.Stdout.Println("has no error to return, and must not panic either")
			})
			writing.Wait()
			return failure
		})
		config.Deterministic = deterministic
		result := runOK(t, embedded(t, config), `mine | head -1; echo "${PIPESTATUS[@]}"`)
		assert.Equal(t, "line\n141 0\n", result.Stdout+result.Stderr)
		assert.ErrorIs(t, failure, syscall.EPIPE)
	}
}

func TestGoroutinesUseAllThreeStreamsAtOnce(t *testing.T) {
	sh := embedded(t, withCommand(func(p *proc.Proc) error {
		var input []byte
		var all sync.WaitGroup
		all.Go(func() { input, _ = io.ReadAll(p.Stdin) })
		for _, w := range []io.Writer{p.Stdout, p.Stderr} {
			all.Go(func() {
				time.Sleep(5 * time.Millisecond) // the read is blocked by now, on input that needs this output
				for range 200 {
					_, _ = io.WriteString(w, "x\n")
				}
			})
		}
		all.Wait()
		_, err := p.Stderr.Write(input)
		return err
	}))
	result := runOK(t, sh, `mkfifo f; mine <f | { exec 3>f; head -200 | wc -l >&3; }`, vsh.Timeout(20*time.Second))
	assert.Equal(t, strings.Repeat("x\n", 200)+"200\n", result.Stderr)
}

func TestAGoroutineThatOutlivesItsCommandGetsAnError(t *testing.T) {
	proceed, failure := make(chan struct{}), make(chan error)
	sh := embedded(t, withCommand(func(p *proc.Proc) error {
		go func() {
			<-proceed
			_, err := p.Stdout.Write([]byte("late"))
			failure <- err
		}()
		return nil
	}))
	runOK(t, sh, "mine")
	close(proceed)
	assert.ErrorIs(t, <-failure, os.ErrClosed)
	assert.Empty(t, runOK(t, sh, ":").Stdout)
}

func TestACommandsContextEndsWithItsProcess(t *testing.T) {
	type key struct{}
	sh := embedded(t, withCommand(func(p *proc.Proc) error {
		_, _ = fmt.Fprint(p.Stdout, p.Context().Value(key{}))
		<-p.Context().Done()
		return p.Context().Err()
	}))
	ctx := context.WithValue(t.Context(), key{}, "value")
	result, err := sh.Run(ctx, "timeout 0.05 mine; echo $?")
	require.NoError(t, err)
	assert.Equal(t, "value124\n", result.Stdout+result.Stderr)
	assert.True(t, runOK(t, sh, "mine", vsh.Timeout(20*time.Millisecond)).TimedOut)
}

func TestAWrappedExitKeepsItsStatus(t *testing.T) {
	sh := embedded(t, withCommand(func(*proc.Proc) error { return fmt.Errorf("checking: %w", proc.Exit(3)) }))
	assert.Equal(t, 3, runOK(t, sh, "mine").ExitCode)
}

func TestWaitingForAScriptUnderAPolicyCanBeEnded(t *testing.T) {
	rules, err := policy.New(policy.Rules{Block: []string{"rm"}})
	require.NoError(t, err)
	sh := embedded(t, vsh.Config{Policy: rules})
	silent, w := io.Pipe()
	defer func() { _ = w.Close() }()
	result := runOK(t, sh, "", vsh.FromStdin(), vsh.Stdin(silent), vsh.Timeout(20*time.Millisecond))
	assert.Equal(t, 124, result.ExitCode)
	assert.Equal(t, "time", result.Limit)

	time.AfterFunc(20*time.Millisecond, func() { _ = sh.Close() })
	_, err = sh.Run(t.Context(), "", vsh.FromStdin(), vsh.Stdin(silent), vsh.Timeout(-1))
	assert.ErrorIs(t, err, vsh.ErrClosed)
}

func TestCloseEndsTheContextOfAHook(t *testing.T) {
	asked := make(chan struct{})
	rules, err := policy.New(policy.Rules{Approve: func(ctx context.Context, _ string) error {
		close(asked)
		<-ctx.Done()
		return context.Cause(ctx)
	}})
	require.NoError(t, err)
	sh := embedded(t, vsh.Config{Policy: rules})
	go func() {
		<-asked
		_ = sh.Close()
	}()
	assert.NotNil(t, runOK(t, sh, "echo ran").Refusal)
}

func TestForkAndRestoreStayWithinTheBudget(t *testing.T) {
	const fill = `printf -v big %4000000s ""`
	budget := vsh.NewBudget(30<<20, nil)
	sh := embedded(t, vsh.Config{Budget: budget})
	require.Zero(t, runOK(t, sh, fill).ExitCode)
	full, err := sh.Checkpoint()
	require.NoError(t, err)

	var forks []*vsh.Shell
	for len(forks) < 20 {
		fork, err := sh.Fork()
		if err != nil {
			assert.ErrorContains(t, err, "memory limit")
			break
		}
		forks = append(forks, fork)
	}
	require.Less(t, len(forks), 8)
	runOK(t, sh, "unset big")
	last, err := forks[0].Fork() // which takes the room that was freed
	require.NoError(t, err)

	_, err = sh.Restore(full)
	assert.ErrorContains(t, err, "memory limit")
	assert.Equal(t, "0\n", runOK(t, sh, "echo ${#big}").Stdout)

	for _, fork := range append(forks, last) {
		assert.Equal(t, "4000000\n", runOK(t, fork, "echo ${#big}").Stdout)
		require.NoError(t, fork.Close())
	}
	_, err = sh.Restore(full)
	require.NoError(t, err)
	require.NoError(t, sh.Close())
	assert.Zero(t, budget.Used())
}

func TestBackgroundCombinesWithOtherOptions(t *testing.T) {
	sh := embedded(t, vsh.Config{})
	output, jobOutput := io.Pipe()
	input, jobInput := io.Pipe()
	result := runOK(t, sh, `echo "$0 $1 $(cat)"`,
		vsh.Background(jobOutput, nil), vsh.DropLateOutput(), vsh.Args("name", "first"), vsh.Stdin(input))
	require.NotNil(t, result.Job)
	_, _ = io.WriteString(jobInput, "after the run")
	require.NoError(t, jobInput.Close())
	const want = "name first after the run\n"
	got := make([]byte, len(want))
	_, err := io.ReadFull(output, got)
	require.NoError(t, err)
	assert.Equal(t, want, string(got))
}

func TestAReviewCanAskForTheFolder(t *testing.T) {
	sh := embedded(t, vsh.Config{})
	var dir string
	runOK(t, sh, "cd /tmp", vsh.Review(func(*vsh.Result) error {
		dir = sh.Dir()
		return nil
	}))
	assert.Equal(t, "/tmp", dir)
}

func TestFilesCannotChangeAfterClose(t *testing.T) {
	sh := embedded(t, vsh.Config{})
	files := sh.FS()
	open, err := files.Create("open")
	require.NoError(t, err)
	require.NoError(t, sh.Close())
	_, err = open.Write([]byte("x"))
	assert.ErrorIs(t, err, fs.ErrClosed)
	_, err = files.Create("new")
	assert.ErrorIs(t, err, fs.ErrClosed)
	assert.ErrorIs(t, files.Remove("open"), fs.ErrClosed)
	assert.ErrorIs(t, files.Mkdir("/tmp/d", 0o755), fs.ErrClosed)
}

func TestKillJobs(t *testing.T) {
	sh := embedded(t, vsh.Config{})
	runOK(t, sh, "x=kept; sleep 100 & sleep 100 &")
	ended, err := sh.KillJobs()
	require.NoError(t, err)
	assert.True(t, ended)
	assert.Empty(t, sh.Processes())
	assert.Equal(t, "kept\n", runOK(t, sh, "echo $x").Stdout)
}

func TestAShellSavedWithNoWorkspaceLoadsOverOne(t *testing.T) {
	sh := embedded(t, vsh.Config{})
	runOK(t, sh, "echo saved >f")
	var state bytes.Buffer
	_, err := sh.Save(&state)
	require.NoError(t, err)
	loaded, err := vsh.Load(&state, vsh.Config{Workspace: afero.NewMemMapFs()})
	require.NoError(t, err)
	defer func() { _ = loaded.Close() }()
	assert.Equal(t, "saved\n", runOK(t, loaded, "cat f").Stdout)
}
