package vsh_test

import (
	"testing"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
)

func TestMoveBetweenMountsLosesNothing(t *testing.T) {
	workspace := afero.NewMemMapFs()
	require.NoError(t, afero.WriteFile(workspace, "/d/.env", []byte("hidden\n"), 0o644))
	require.NoError(t, afero.WriteFile(workspace, "/d/f", []byte("seen\n"), 0o644))
	require.NoError(t, workspace.Chmod("/d", 0o755))
	ignoring := vsh.Config{Workspace: workspace, Ignore: []string{".env"}}
	for name, c := range map[string]struct {
		config              vsh.Config
		script, out, reason string
	}{
		"an ignored file stays behind": {ignoring, `mv d /tmp; echo $?; ls -A /tmp/d; ls`, "1\nf\nd\n", "Directory not empty"},
		"a name that would be ignored cannot arrive": {ignoring, `mkdir /tmp/n; touch /tmp/n/{.env,a}; mv /tmp/n .; echo $?; ls -A . /tmp/n`,
			"1\n.:\nd\n\n/tmp/n:\n.env\na\n", "Permission denied"},
		"a read-only source stays": {vsh.Config{Workspace: workspace, ReadOnly: true}, `mv d/f /tmp; echo $?; cat d/f /tmp/f`, "1\nseen\nseen\n", "Read-only file system"},
		"a full quota keeps source and target": {vsh.Config{Limits: vsh.Limits{Disk: 1 << 20}},
			`head -c 700000 /dev/urandom > a; echo old > /tmp/a; mv a /tmp; echo $?; wc -c < a; ls -A /tmp; cat /tmp/a`, "1\n700000\na\nold\n", "No space left on device"},
	} {
		t.Run(name, func(t *testing.T) {
			result := run(t, newShell(t, c.config), c.script)
			assert.Equal(t, c.out, result.Stdout)
			assert.Contains(t, result.Stderr, c.reason)
		})
	}
}

func TestCompressorsKeepTheirInputWhenTheQuotaIsFull(t *testing.T) {
	for _, command := range []string{"gzip", "bzip2", "xz", "zstd --rm", "zip -qm z"} {
		sh := newShell(t, vsh.Config{Limits: vsh.Limits{Disk: 256 << 10}})
		result := run(t, sh, `head -c 150000 /dev/urandom > a; `+command+` a >&2 || echo failed; ls -A; wc -c < a`)
		assert.Equal(t, "failed\na\n150000\n", result.Stdout, command)
		assert.Contains(t, result.Stderr, "No space left on device", command)
	}
}

func TestWindowsOfStreamsAreCharged(t *testing.T) {
	for _, script := range []string{
		`printf '\xfd7zXZ\0\0\4\xe6\xd6\xb4\x46\2\0\x21\1\x24\0\0\0' | xz -d`, // asks for 1 GiB
		`printf '\x28\xb5\x2f\xfd\0\x88\1\0\0' | zstd -d`,                     // asks for 128 MiB
	} {
		result := run(t, newShell(t, vsh.Config{Limits: vsh.Limits{Memory: 32 << 20}}), script)
		assert.Equal(t, "memory", result.Limit, script)
	}
}
