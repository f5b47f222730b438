package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/testing/wasmtest"
)

func writePack(t *testing.T, name string) string {
	dir, sums := t.TempDir(), ""
	require.NoError(t, os.Mkdir(filepath.Join(dir, "data"), 0o755))
	for file, content := range map[string]string{
		"pack.json":  `{"format": 1, "name": "` + name + `", "version": "1.0", "commands": {"seven": "seven.wasm"}, "mounts": {"/opt/demo": "data"}}`,
		"seven.wasm": string(wasmtest.Exiting(7)),
		"data/note":  "support\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(content), 0o644))
		sums += fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(content)), file)
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "SHA256SUMS"), []byte(sums), 0o644))
	return dir
}

func TestTools(t *testing.T) {
	installed := t.TempDir()
	t.Setenv("VSH_TOOLS", installed)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	expect := func(status int, output string, args ...string) {
		t.Helper()
		var out strings.Builder
		assert.Equal(t, status, program{stdin: strings.NewReader(""), stdout: &out, stderr: &out}.run(t.Context(), args))
		assert.Contains(t, out.String(), output)
	}
	expect(127, "toolbox/build", "-c", "python3")

	damaged := writePack(t, "demo")
	require.NoError(t, os.WriteFile(filepath.Join(damaged, "data/note"), nil, 0o644))
	expect(1, "data/note does not have the sum", "tools", "add", damaged)
	left, err := os.ReadDir(installed)
	require.NoError(t, err)
	assert.Empty(t, left)

	expect(0, "demo 1.0: seven\n", "tools", "add", writePack(t, "demo"))
	expect(0, "demo 1.0: seven\n", "tools", "add", writePack(t, "demo"))
	expect(1, "the pack demo already provides seven", "tools", "add", writePack(t, "other"))
	expect(0, "demo 1.0: seven\n", "tools", "list")
	expect(7, "support\n", "-c", "cat /opt/demo/note; seven")

	require.NoError(t, os.WriteFile(filepath.Join(installed, "demo/pack.json"), []byte("{"), 0o644))
	expect(0, "'vsh tools remove demo' removes it", "-c", ":")
	expect(1, `no pack named ".."`, "tools", "remove", "..")
	expect(0, "", "tools", "remove", "demo")
	expect(127, "command not found", "-c", "seven")
	expect(2, "list, add DIR or remove NAME", "tools")
}
