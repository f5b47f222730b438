package wasm_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/testing/wasmtest"
	"github.com/vsh/vsh/wasm"
)

const manifest = `{"format": 1, "name": "demo", "version": "1", "commands": {"nine": "nine.wasm"},
"mounts": {"/opt/demo": "data"}, "licenses": ["LICENSE"]}`

func packFiles(manifest string) fstest.MapFS {
	files := fstest.MapFS{"pack.json": {Data: []byte(manifest)}, "nine.wasm": {Data: wasmtest.Exiting(9)},
		"data/note": {Data: []byte("support\n")}, "LICENSE": {}}
	var sums []byte
	for name, file := range files {
		sums = fmt.Appendf(sums, "%x  ./%s\r\n", sha256.Sum256(file.Data), name)
	}
	files["SHA256SUMS"] = &fstest.MapFile{Data: sums}
	return files
}

func TestPackFromArchive(t *testing.T) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	require.NoError(t, w.AddFS(packFiles("\ufeff"+manifest)))
	require.NoError(t, w.Close())
	files, err := zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	require.NoError(t, err)
	pack, err := wasm.OpenPack(files)
	require.NoError(t, err)
	require.NoError(t, pack.Verify())
	sh := newShell(t, vsh.Config{Commands: pack.Commands(shared), Mounts: pack.Mounts()})
	result := run(t, sh, `cat /opt/demo/*; : > /opt/demo/note; nine`)
	assert.Regexp(t, "^support\n.*Read-only file system\n$", result.Stdout)
	assert.Equal(t, 9, result.ExitCode)
}

// Every later version must open testdata/pack-v1. Its module is kept as hexadecimal text.
func TestAKeptPackOpens(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/pack-v1")))
	text, err := os.ReadFile(dir + "/nine.hex")
	require.NoError(t, err)
	module, err := hex.DecodeString(strings.TrimSpace(string(text)))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(dir+"/nine.wasm", module, 0o644))
	require.NoError(t, os.Remove(dir+"/nine.hex"))
	pack, err := wasm.OpenPack(os.DirFS(dir))
	require.NoError(t, err)
	require.NoError(t, pack.Verify())
	sh := newShell(t, vsh.Config{Commands: pack.Commands(shared), Mounts: pack.Mounts()})
	assert.Equal(t, "support\n9\n", run(t, sh, `cat /opt/sample/note; nine; echo $?`).Stdout)
}

func TestBadManifests(t *testing.T) {
	for _, c := range []struct{ old, new, cause string }{
		{`"format": 1`, `"format": 2, "more": 0`, "reads format 1"},
		{`"nine.wasm"`, `"../nine.wasm"`, "leaves the pack"},
		{`"data"`, `"/etc"`, "leaves the pack"},
		{`"LICENSE"`, `"..\\x"`, "leaves the pack"},
		{`"demo"`, `"../demo"`, "cannot be the name"},
		{`"/opt/demo"`, `"/opt/../workspace"`, "mount point"},
		{`"licenses"`, `"licences"`, `unknown field "licences"`},
		{`]}`, `]} x`, "text after"},
	} {
		_, err := wasm.OpenPack(packFiles(strings.Replace(manifest, c.old, c.new, 1)))
		assert.ErrorContains(t, err, c.cause)
	}
}

func TestVerify(t *testing.T) {
	for cause, damage := range map[string]func(fstest.MapFS){
		"does not have the sum":  func(f fstest.MapFS) { f["data/note"].Data = nil },
		"extra is not in":        func(f fstest.MapFS) { f["extra"] = &fstest.MapFile{} },
		"LICENSE is missing":     func(f fstest.MapFS) { delete(f, "LICENSE") },
		"not an ordinary file":   func(f fstest.MapFS) { f["data/link"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("../..")} },
		"line 1 is not a sum":    func(f fstest.MapFS) { f["SHA256SUMS"].Data = []byte("abc") },
		`"../x" leaves the pack`: func(f fstest.MapFS) { f["SHA256SUMS"].Data = fmt.Appendf(nil, "%064d  ../x", 0) },
	} {
		files := packFiles(manifest)
		damage(files)
		pack, err := wasm.OpenPack(files)
		require.NoError(t, err)
		assert.ErrorContains(t, pack.Verify(), cause)
	}
}

func TestModuleIsCheckedOnFirstUse(t *testing.T) {
	files, modules := packFiles(manifest), wasm.New(wasm.Config{})
	defer func() { _ = modules.Close() }()
	pack, err := wasm.OpenPack(files)
	require.NoError(t, err)
	sh := newShell(t, vsh.Config{Commands: pack.Commands(modules)})
	files["nine.wasm"].Data = wasmtest.Exiting(8)
	result := run(t, sh, "nine")
	assert.Equal(t, "nine: cannot execute: nine.wasm does not have the sum that SHA256SUMS gives\n", result.Stdout)
	assert.Equal(t, 126, result.ExitCode)
}

// FuzzManifest checks that a pack which opens names nothing outside itself, and can be given to a shell.
func FuzzManifest(f *testing.F) {
	f.Add(manifest, []byte(nil))
	f.Add("\ufeff"+manifest, fmt.Appendf(nil, "# sums\n%064d *./LICENSE\r\n", 0))
	f.Fuzz(func(t *testing.T, manifest string, sums []byte) {
		files := packFiles(manifest)
		if len(sums) > 0 {
			files["SHA256SUMS"].Data = sums
		}
		pack, err := wasm.OpenPack(files)
		if err != nil || pack.Verify() != nil {
			return
		}
		for _, module := range pack.Modules {
			require.Contains(t, files, module)
		}
		run(t, newShell(t, vsh.Config{Commands: pack.Commands(shared), Mounts: pack.Mounts()}), "ls -R /opt /usr/lib /usr/share")
	})
}
