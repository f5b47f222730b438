package server

import (
	"archive/tar"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/server/store/storetest"
	"github.com/vsh/vsh/internal/app/wire"
	"github.com/vsh/vsh/vfs"
)

func TestBaselineHistoryAndUndo(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		config := Config{Store: openStore(t, location)}
		c := start(t, config)
		shell := c.newShell()
		c.expect(204, "PUT", shell+"/tar", archiveOf(t, tar.Header{Name: "src/a"}, tar.Header{Name: "src/b"}))
		c.expect(204, "PUT", shell+"/baseline", "")
		require.Empty(t, c.expect(200, "GET", shell+"/diff", ""))
		c.run(shell, "echo first >> src/a")
		c.run(shell, "ls")
		c.run(shell, "echo second >> src/b; echo third > new")
		c.stop()

		c = start(t, config)
		status := parse[statusAnswer](t, c.expect(200, "GET", shell+"/status?only=src", ""))
		require.Equal(t, vsh.FileStatus{Change: vfs.Change{Path: "src/a", Kind: vfs.Modified}, Added: 1}, status.Files[0])
		require.Equal(t, "modified  src/a  +1 -0\nmodified  src/b  +1 -0\n", status.Text)
		shown := func(query string) (words []string) {
			for line := range strings.Lines(c.expect(200, "GET", shell+"/diff?"+query, "")) {
				if strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "+++") {
					words = append(words, strings.TrimSpace(line[1:]))
				}
			}
			return words
		}
		require.Equal(t, []string{"third", "first"}, shown("only=new&only=src/a"))
		require.Equal(t, []string{"third", "second"}, shown("entry=3"))
		require.Equal(t, []string{"second"}, shown("entry=3&only=src"))
		for query, status := range map[string]int{"entry=9": 404, "entry=0": 404, "entry=x": 400, "only=": 400, "only=missing": 404} {
			c.expect(status, "GET", shell+"/diff?"+query, "")
		}

		keyed := c.with("Idempotency-Key", "once")
		undone := keyed.expect(200, "POST", shell+"/undo", "")
		require.Equal(t, undone, keyed.expect(200, "POST", shell+"/undo", `{"count": 1}`))
		require.Equal(t, []string{"first"}, shown(""))
		history := parse[struct{ History []vsh.HistoryEntry }](t, c.expect(200, "GET", shell+"/history", "")).History
		require.Equal(t, []any{3, "ls", true}, []any{len(history), history[1].Script, history[2].Undone})
		require.Contains(t, c.expect(409, "POST", shell+"/undo", `{"count": 2}`), "nothing_to_undo")
		c.expect(400, "POST", shell+"/undo", `{"count": 0}`)
		c.expect(204, "PUT", shell+"/files/src/a", "uploaded since\n")
		require.Contains(t, c.expect(409, "POST", shell+"/undo", ""), "src/a")

		c.expect(204, "POST", shell+"/discard", "")
		require.Equal(t, "a\nb\n", c.output(shell, "ls src; cat src/*"))
		for range 2 {
			c.expect(204, "DELETE", shell+"/baseline", "")
			c.expect(204, "DELETE", shell+"/history", "")
		}
		require.Contains(t, c.expect(200, "GET", shell+"/changes", ""), `"path":"src/a","kind":"created"`)
		require.JSONEq(t, `{"history": []}`, c.expect(200, "GET", shell+"/history", ""))
	})
}

func TestAMountIsNeverWritten(t *testing.T) {
	dir := t.TempDir()
	c := start(t, Config{}, entry("acme", `"mounts": [{"path": "/data", "source": `+strconv.Quote(dir)+`}]`))
	shell := c.newShell()
	c.run(shell, "echo one > /data/a")
	c.run(shell, "echo two > /data/a")
	c.expect(200, "POST", shell+"/undo", "")
	require.Equal(t, "one\n", c.output(shell, "cat /data/a"))
	c.stop()
	_, err := os.Stat(filepath.Join(dir, "a"))
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestALongAnswerIsWhatEncodeGives(t *testing.T) {
	for pad := range 5 {
		result := wire.NewResult(&vsh.Result{
			Stdout:  strings.Repeat("x", pad) + strings.Repeat("😀é\x00<\"\xf0\x9f", piece),
			Stderr:  strings.Repeat("\x80", 2*piece),
			Changes: make([]vfs.Change, 1000*pad),
			DryRun:  pad == 1,
		})
		var text strings.Builder
		encoder := &pieceEncoder{w: &text}
		encoder.object(result)
		require.Equal(t, string(encode(result)), text.String())
	}
}
