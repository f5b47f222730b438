package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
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
	expect(127, "vsh tools add", "-c", "python3")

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
	compiled := filepath.Join(os.Getenv("XDG_CACHE_HOME"), "vsh", "wasm")
	require.DirExists(t, compiled)
	require.NoError(t, os.RemoveAll(compiled))
	expect(0, "", "tools", "compile")
	require.DirExists(t, compiled)
	expect(7, "support\n", "-c", "cat /opt/demo/note; seven")

	require.NoError(t, os.WriteFile(filepath.Join(installed, "demo/pack.json"), []byte("{"), 0o644))
	expect(0, "'vsh tools remove demo' removes it", "-c", ":")
	expect(1, `no pack named ".."`, "tools", "remove", "..")
	expect(0, "", "tools", "remove", "demo")
	expect(127, "command not found", "-c", "seven")
	expect(2, "list, add SOURCE, compile or remove NAME", "tools")
}

func tarball(t *testing.T, fill func(*tar.Writer) error) []byte {
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressed)
	require.NoError(t, fill(archive))
	require.NoError(t, archive.Close())
	require.NoError(t, compressed.Close())
	return data.Bytes()
}

func TestToolsComeFromArchivesAndURLs(t *testing.T) {
	t.Setenv("VSH_TOOLS", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	add := func(data []byte) outcome {
		file := filepath.Join(t.TempDir(), "pack")
		require.NoError(t, os.WriteFile(file, data, 0o644))
		return invoke(t, nil, "tools", "add", file)
	}
	pack := writePack(t, "demo")
	nested := tarball(t, func(w *tar.Writer) error { return w.AddFS(os.DirFS(filepath.Dir(pack))) })
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	require.NoError(t, w.AddFS(os.DirFS(pack)))
	require.NoError(t, w.Close())

	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(nested) }))
	defer site.Close()
	assert.Contains(t, invoke(t, nil, "tools", "add", site.URL).stderr, "needs --sha256")
	assert.Contains(t, invoke(t, nil, "tools", "add", site.URL, "--sha256", strings.Repeat("0", 64)).stderr, "not the one given")
	assert.Contains(t, add([]byte("<html>")).stderr, "not a folder, a .tar.gz or a .zip")
	assert.Contains(t, add(nested[:len(nested)/2]).stderr, "unexpected EOF")
	for _, header := range []*tar.Header{{Name: "../out"}, {Name: "link", Typeflag: tar.TypeSymlink, Linkname: ".."}} {
		assert.Contains(t, add(tarball(t, func(w *tar.Writer) error { return w.WriteHeader(header) })).stderr, header.Name)
	}
	assert.Empty(t, invoke(t, nil, "tools", "list").stdout)

	installed := outcome{0, "demo 1.0: seven\n", ""}
	assert.Equal(t, installed, invoke(t, nil, "tools", "add", site.URL, "--sha256", fmt.Sprintf("%X", sha256.Sum256(nested))))
	assert.Equal(t, installed, add(nested))
	assert.Equal(t, installed, add(zipped.Bytes()))
	assert.Equal(t, 7, invoke(t, nil, "-c", "seven").status)
}
