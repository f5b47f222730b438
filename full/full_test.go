package full_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/full"
	"github.com/vsh/vsh/internal/testing/wasmtest"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

func Example() {
	sh, err := full.New(full.Spec{Packs: []string{}})
	if err != nil {
		panic(err)
	}
	defer func() { _ = sh.Close() }()
	result, _ := sh.Run(context.Background(), "git init -q; touch notes; git status --short")
	fmt.Print(result.Stdout)
	// Output: ?? notes
}

func installPack(t *testing.T) {
	files, sums := fstest.MapFS{}, ""
	for name, content := range map[string]string{
		"pack.json":  `{"format": 1, "name": "demo", "version": "1", "commands": {"seven": "seven.wasm"}, "mounts": {"/opt/demo": "data"}}`,
		"seven.wasm": string(wasmtest.Exiting(7)),
		"data/note":  "pack\n",
	} {
		files["demo/"+name] = &fstest.MapFile{Data: []byte(content)}
		sums += fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(content)), name)
	}
	files["demo/SHA256SUMS"] = &fstest.MapFile{Data: []byte(sums)}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, files))
	t.Setenv("VSH_TOOLS", dir)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
}

func TestEverythingComesTogether(t *testing.T) {
	installPack(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("site\n")) }))
	defer site.Close()
	data := t.TempDir()
	require.NoError(t, os.WriteFile(data+"/note", []byte("mount\n"), 0o644))
	own := vsh.Config{
		Mounts:   []vfs.Mount{{Path: "/own", Source: vfs.Dir(data)}},
		Commands: map[string]proc.Command{"mine": func(*proc.Proc) error { return proc.Exit(3) }},
	}
	sh, err := full.New(full.Spec{
		Mounts:  []full.Mount{{Source: data, Path: "/data"}},
		Network: full.Network{Allow: []string{site.URL}},
	}, full.With(own))
	require.NoError(t, err)
	defer func() { _ = sh.Close() }()
	result, err := sh.Run(t.Context(), "cat {/opt/demo,/data,/own}/note; curl -s "+site.URL+"; git init -q && seven; echo $?; mine")
	require.NoError(t, err)
	assert.Equal(t, "pack\nmount\nmount\nsite\n7\n", result.Stdout+result.Stderr)
	assert.Equal(t, 3, result.ExitCode)
	assert.Len(t, own.Commands, 1)
}

func TestSizesAndDurationsHaveOneGrammar(t *testing.T) {
	limits := func(text string) (full.Limits, error) {
		var s full.Spec
		err := json.Unmarshal([]byte(`{"limits": {`+text+`}}`), &s)
		return s.Limits, err
	}
	for text, want := range map[string]full.Limits{
		`"timeout": "30"`:                     {Timeout: full.Duration(30 * time.Second)},
		`"timeout": "1h30m"`:                  {Timeout: full.Duration(90 * time.Minute)},
		`"timeout": "0", "jobLifetime": "2d"`: {Timeout: full.Never, JobLifetime: full.Duration(48 * time.Hour)},
		`"memory": "64MiB", "steps": 5`:       {Memory: 64 << 20, Steps: 5},
	} {
		got, err := limits(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)

		written, err := json.Marshal(got)
		require.NoError(t, err)
		got, err = limits(string(written[1 : len(written)-1]))
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{`"timeout": 30`, `"timeout": "-1s"`, `"timeout": ""`, `"memory": 0`, `"memory": "M"`, `"disk": -1`} {
		_, err := limits(text)
		assert.Error(t, err, text)
	}
}
