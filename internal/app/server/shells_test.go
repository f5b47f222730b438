package server

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/app/wire"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

// workspace returns the fields of a tenant whose base has a readme and a hidden file.
func workspace(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "readme"), []byte("base\n"), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".env"), []byte("hunter2\n"), 0o644))
	return `"ignore": [".env"], "workspace": ` + strconv.Quote(dir)
}

func TestRun(t *testing.T) {
	c := start(t, Config{}, entry("acme", workspace(t), `"env": {"A": "tenant"}`))
	shell := c.made("/v1/shells", `{"env": {"B": "shell"}}`)
	result := c.run(shell, "mkdir d; cd d; x=1; greet() { echo hi; }; echo $A $B | tee f; echo oops >&2; exit 3")
	result.DurationMs = 0
	require.Equal(t, wire.Result{Stdout: "tenant shell\n", Stderr: "oops\n", ExitCode: 3,
		Changes: []vfs.Change{{Path: "d/f", Kind: vfs.Created}}, Unsupported: []string{}}, result)
	require.Contains(t, c.expect(200, "POST", shell+"/run",
		`{"script": "x=2; cat; pwd; echo $C >&2", "stdin": "<in>", "cwd": "/tmp", "env": {"C": "run"}, "merged": true, "isolated": true}`), `"stdout":"<in>/tmp\nrun\n"`)
	require.Equal(t, "hi\n1 /workspace/d\n", c.output(shell, "greet; echo $x $PWD $C"))
	require.Contains(t, c.expect(200, "POST", shell+"/run", `{"script": "sleep 9", "timeout": "10ms"}`), `"exitCode":124,"timedOut":true`)
	require.Equal(t, "base\n", c.output("/v1", "ls d 2>/dev/null; cat readme; touch new"))
	require.Len(t, parse[struct{ Shells []shellInfo }](t, c.expect(200, "GET", "/v1/shells", "")).Shells, 1)
}

func TestEvents(t *testing.T) {
	c := start(t, Config{})
	shell := c.newShell()
	text := readAll(t, c.begin(shell, `printf 'a\n\nevent: x\xc3'; sleep 0.01; printf '\xa9'; sleep 0.01; echo b >&2; exit 2`))
	require.True(t, strings.HasPrefix(text, `event: stdout
data: {"text":"a\n\nevent: x"}

event: stdout
data: {"text":"é"}

event: stderr
data: {"text":"b\n"}

event: result
data: {"stdout":"a\n\nevent: xé","stderr":"b\n","exitCode":2,`), text)
	require.True(t, strings.HasSuffix(text, "}\n\n"))

	stream := c.begin(shell, "echo started; sleep 30")
	c.expect(204, "DELETE", shell, "")
	require.Contains(t, readAll(t, stream), "event: error\ndata: {\"code\":\"not_found\"")
	c.expect(404, "GET", shell, "")
}

func TestList(t *testing.T) {
	c := start(t, Config{})
	var made, listed []string
	for range 5 {
		made = append(made, c.newShell())
	}
	for after, pages := "", 0; pages == 0 || after != ""; pages++ {
		page := parse[struct {
			Shells []shellInfo
			Next   string
		}](t, c.expect(200, "GET", "/v1/shells?limit=2&after="+after, ""))
		for _, s := range page.Shells {
			listed = append(listed, "/v1/shells/"+s.ID)
		}
		after = page.Next
	}
	require.ElementsMatch(t, made, listed)
	c.expect(400, "GET", "/v1/shells?limit=0", "")
	c.expect(400, "GET", "/v1/shells?after=%00", "")
}

func TestFiles(t *testing.T) {
	c := start(t, Config{}, entry("acme", workspace(t)))
	shell := c.made("/v1/shells", `{"limits": {"disk": "1KiB"}}`)
	files := shell + "/files/"
	c.expect(204, "PUT", files+"a/b%20c", "\x00\xff")
	c.expect(204, "PUT", files+"%2Ftmp%2Fx", "scratch")
	require.Equal(t, "\x00\xff", c.expect(200, "GET", files+"a/b%20c", ""))
	require.Equal(t, "scratch", c.output(shell, "cat /tmp/x; ln -s .env link; mkfifo pipe"))
	listing := c.expect(200, "GET", files, "")
	require.Contains(t, listing, `"name":"link","type":"symlink"`)
	require.NotContains(t, listing, ".env")
	for path, status := range map[string]int{".env": 403, "link": 403, "pipe": 409, "readme/x": 409, "%2Fdev%2Fzero": 409, "a%00": 400} {
		c.expect(status, "GET", files+path, "")
		c.expect(status, "PUT", files+path, "x")
	}
	c.expect(404, "GET", files+"missing", "")
	c.expect(507, "PUT", files+"readme", strings.Repeat("x", 2000))
	require.Equal(t, "base\n", c.expect(200, "GET", files+"readme", ""))
	c.expect(409, "DELETE", files+"a", "")
	c.expect(204, "DELETE", files+"readme", "")
	c.expect(404, "DELETE", files+"readme", "")
}

func archiveOf(t *testing.T, headers ...tar.Header) string {
	var buffer bytes.Buffer
	zipped := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(zipped)
	for _, header := range headers {
		header.Mode = 0o644
		require.NoError(t, archive.WriteHeader(&header))
		_, err := archive.Write(make([]byte, header.Size))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	require.NoError(t, zipped.Close())
	return buffer.String()
}

func TestTar(t *testing.T) {
	c := start(t, Config{}, entry("acme", workspace(t), `"limits": {"disk": "1MiB"}`))
	from, to := c.newShell(), c.newShell()
	c.run(from, "mkdir -p d/empty; seq 9 > d/é; chmod 700 d/é; ln -s d/é link; touch -d 2020-01-01 d/é; chmod 500 d")
	archive := c.expect(200, "GET", from+"/tar", "")
	require.NotContains(t, archive, "hunter2")
	c.expect(204, "PUT", to+"/tar?path=/tmp/copy", archive)
	const describe = `find . -mindepth 1 -printf '%p %y %m %l\n'; cat link; date -r d/é`
	require.Equal(t, c.output(from, describe), c.output(to, "cd /tmp/copy; "+describe))

	good := tar.Header{Name: "good", Size: 3}
	whole := archiveOf(t, good, tar.Header{Name: "twin", Typeflag: tar.TypeLink, Linkname: "good"})
	for body, status := range map[string]int{
		archiveOf(t, good, tar.Header{Name: "../out"}):                                               400,
		archiveOf(t, good, tar.Header{Name: "null", Typeflag: tar.TypeChar}):                         400,
		archiveOf(t, good, tar.Header{Name: ".env"}):                                                 403,
		archiveOf(t, good, tar.Header{Name: "x", Typeflag: tar.TypeLink, Linkname: ".env"}):          403,
		archiveOf(t, good, tar.Header{Name: "big", Size: 9 << 20}):                                   507,
		archiveOf(t, tar.Header{Name: "a", Size: 900 << 10}, tar.Header{Name: "a", Size: 900 << 10}): 413,
		whole[:len(whole)-4]: 400, "not an archive": 400,
	} {
		c.expect(status, "PUT", to+"/tar", body)
		require.JSONEq(t, `{"changes": []}`, c.expect(200, "GET", to+"/changes", ""))
	}
	c.expect(204, "PUT", to+"/tar", whole)
	require.Equal(t, "\x00\x00\x00", c.expect(200, "GET", to+"/files/twin", ""))
	c.expect(404, "GET", to+"/tar?path=missing", "")
}

func TestDiffDiscardForkAndExport(t *testing.T) {
	c := start(t, Config{}, entry("acme", workspace(t)), entry("other"))
	shell := c.made("/v1/shells", `{"policy": {"block": ["rm"]}}`)
	require.Empty(t, c.expect(200, "GET", shell+"/diff", ""))
	c.run(shell, "echo more >> readme; echo new > new; mkdir empty; x=1")
	require.Regexp(t, `(?s)^diff --git a/new.* base\n\+more\n# not in the diff: empty`, c.expect(200, "GET", shell+"/diff", ""))
	fork, imported := c.made(shell+"/fork", ""), c.as("other").made("/v1/import", c.expect(200, "GET", shell+"/export", ""))
	c.expect(204, "POST", shell+"/discard", `{"paths": ["new", "empty"]}`)
	require.JSONEq(t, `{"changes": [{"path": "readme", "kind": "modified"}]}`, c.expect(200, "GET", shell+"/changes", ""))
	c.expect(404, "POST", shell+"/discard", `{"paths": ["new"]}`)
	c.expect(400, "POST", shell+"/discard", `{"paths": []}`)
	c.expect(204, "POST", shell+"/discard", "")
	require.Equal(t, "base\n", c.output(shell, "cat *"))
	require.Equal(t, "1\nnew\nbase\nmore\n", c.output(fork, "echo $x; cat new readme"))
	require.Equal(t, "1\nnew\nbase\nmore\n", c.as("other").output(imported, "echo $x; cat new readme"))
	require.Equal(t, 126, c.run(fork, "rm new").ExitCode)
}

func TestRequestsOnlyTighten(t *testing.T) {
	c := start(t, Config{}, entry("acme", workspace(t), `"readOnly": true, "policy": {"block": ["rm"], "secrets": ["s3cr3t"]}`))
	shell := c.made("/v1/shells", `{"readOnly": false, "ignore": ["readme"], "policy": {"allow": ["rm", "cat", "touch", "echo"]}}`)
	require.Equal(t, 126, c.run(shell, "$(echo rm) /tmp/x").ExitCode)
	require.Equal(t, 126, c.run(shell, "ls").ExitCode)
	require.Regexp(t, `^\[REDACTED]\n.*env: Permission denied\n.*readme: Permission denied\n.*Read-only file system\n$`, c.output(shell, "echo s3cr3t; cat .env readme; touch x"))
}

func TestReloadAppliesToExistingShells(t *testing.T) {
	base := workspace(t)
	c := start(t, Config{}, entry("acme", base))
	shell := c.newShell()
	c.run(shell, "x=1; mv readme moved")
	for data, want := range map[string]string{
		``: "", `null`: "", `{}`: "", `[{}]`: `"name"`, `[{"name": "a", "tokenSha256": "abc"}]`: `"tokenSha256"`,
		string(tenantsFile(entry("a"), entry("a"))):                                            "same name",
		string(tenantsFile(entry("a"), strings.Replace(entry("a"), `"a"`, `"b"`, 1))):          "same token",
		string(tenantsFile(entry("a"), entry("b", `"quota": {}`))):                             `line 2`,
		string(tenantsFile(entry("a", `"limits": {"memory": "lots"}`))):                        "memory",
		string(tenantsFile(entry("a", `"policy": {"blockPatterns": ["("]}`))):                  "(",
		string(tenantsFile(entry("a", `"workspace": `+strconv.Quote(t.TempDir()+"/missing")))): "missing: No such file",
	} {
		require.ErrorContains(t, c.server.SetTenants([]byte(data), ""), want, data)
	}
	require.Equal(t, "base\n", c.output(shell, "cat moved"))
	stricter := entry("acme", strings.Replace(base, `".env"`, `".env", "readme"`, 1))
	require.NoError(t, c.server.SetTenants([]byte("\ufeff[ // tenants\r\n"+stricter+",\r\n]"), ""))
	require.Equal(t, "1\ncat: moved: Permission denied\n", c.output(shell, "echo $x; cat moved"))
}

func TestJournal(t *testing.T) {
	var records bytes.Buffer
	c := start(t, Config{Journal: policy.NewJournal(&records)})
	shell := c.newShell()
	c.run(shell, "touch ran")
	c.expect(204, "PUT", shell+"/files/sent", "x")
	require.NoError(t, c.begin(shell, "echo; sleep 30").Close())
	c.stop()
	var summary []string
	for line := range strings.Lines(records.String()) {
		r := parse[policy.Record](t, line)
		require.Equal(t, map[string]string{"tenant": "acme", "shell": filepath.Base(shell)}, r.Identity)
		summary = append(summary, strings.TrimSpace(r.Phase+" "+r.Outcome+" "+append(r.Effects, policy.Effect{})[0].Path))
	}
	require.Equal(t, []string{"request success", "intent", "outcome success ran", "request success sent", "intent", "outcome error", "request undone"}, summary)
}
