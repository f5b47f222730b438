package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHostFlags(t *testing.T) {
	run := func(args ...string) (string, int) {
		var out strings.Builder
		status := program{strings.NewReader(""), &out, &out}.run(t.Context(), args)
		return out.String(), status
	}
	out, status := run("--host-network", "-c", ":")
	assert.Contains(t, out, "need --host-command")
	assert.Equal(t, 2, status)
	if _, err := exec.LookPath("bwrap"); err != nil && os.Getenv("CI_FULL") == "" {
		t.Skip("bubblewrap is not installed")
	}
	out, status = run("--host-command", "dash", "-c", "echo hello >/tmp/f; dash -c 'cat /tmp/f; exit 3'")
	assert.Equal(t, "hello\n", out)
	assert.Equal(t, 3, status)
}
