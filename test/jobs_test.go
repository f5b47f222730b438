package vsh_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
)

func jobShell(t *testing.T) *vsh.Shell {
	sh, err := vsh.New(vsh.Config{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sh.Close()) })
	return sh
}

func TestARunWaitsForItsProcessSubstitutions(t *testing.T) {
	const slow = ">(sleep 0.1; wc -l)"
	for _, script := range []string{
		"seq 7 | tee " + slow + " >/dev/null",
		"(seq 7 > " + slow + ")",
		"seq 7 | tee >(tee " + slow + " >/dev/null) >/dev/null",
		"exec > " + slow + "; seq 7",
		"bash -c 'exec 3> " + slow + "; seq 7 >&3'",
	} {
		result, err := jobShell(t).Run(t.Context(), script)
		require.NoError(t, err)
		require.Equal(t, "7\n", result.Stdout, script)
	}
}

func TestARunLeavesASubstitutionThatIsStillFed(t *testing.T) {
	sh := jobShell(t)
	result, err := sh.Run(t.Context(), "exec 3> >(wc -l); sleep 99 3>&- | tee >(cat) 3>&- &")
	require.NoError(t, err)
	require.False(t, result.TimedOut)
	result, err = sh.Run(t.Context(), "kill %1; seq 3 >&3", vsh.WaitForJobs())
	require.NoError(t, err)
	require.Equal(t, "3\n", result.Stdout)
}

func TestWaitForJobs(t *testing.T) {
	sh := jobShell(t)
	result, err := sh.Run(t.Context(), "{ sleep 0.1; echo whole | tee f; } & exit 3", vsh.WaitForJobs())
	require.NoError(t, err)
	require.Equal(t, "whole\n", result.Stdout)
	require.Equal(t, 3, result.ExitCode)
	require.Len(t, result.Changes, 1)
	require.False(t, result.EndedJobs)

	_, err = sh.Run(t.Context(), "sleep 99 &")
	require.NoError(t, err)
	result, err = sh.Run(t.Context(), "true", vsh.WaitForJobs(), vsh.Timeout(50*time.Millisecond))
	require.NoError(t, err)
	require.True(t, result.EndedJobs)
	require.Equal(t, 124, result.ExitCode)
	require.Empty(t, sh.Processes())
}
