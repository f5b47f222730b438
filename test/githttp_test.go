package vsh_test

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/curl"
	"github.com/vsh/vsh/builtins/git"
	"github.com/vsh/vsh/vfs"
)

func networkedGitShell(t *testing.T, network curl.Config, config vsh.Config) *vsh.Shell {
	transport, err := curl.GitTransport(network)
	require.NoError(t, err)
	config.Env = gitEnv
	config.Commands, err = curl.Commands(network)
	require.NoError(t, err)
	config.Commands["git"], err = git.New(git.Config{Transport: transport})
	require.NoError(t, err)
	return newShell(t, config)
}

// gitServer serves r.git, which has 60 commits, with the real git http-backend. It wants a token.
func gitServer(t *testing.T) (dir string, network curl.Config) {
	dir = t.TempDir()
	realGit(t, dir, `git init -q --bare -b main r.git; cd r.git; git config http.receivepack true
		for n in $(seq 60); do printf 'commit refs/heads/main\ncommitter D <d@e> %d +0000\ndata 1\nm\nM 644 inline d/a\ndata <<E\n%s\nE\n' $n "$(seq 5$n)"
		done | git fast-import --quiet; git tag -am one v1 main~50; git branch old main~9; git gc -q`)
	program, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if moved, ok := strings.CutPrefix(r.RequestURI, "/moved"); ok {
			http.Redirect(w, r, moved, http.StatusMovedPermanently)
		} else if r.Header.Get("Authorization") != "Bearer hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	token := curl.Credential{Destination: server.URL, Header: http.Header{"Authorization": {"Bearer hunter2"}}}
	return dir, curl.Config{Allow: []string{server.URL}, Credentials: []curl.Credential{token}}
}

func TestGitClonesAndFetchesOverHTTP(t *testing.T) {
	served, network := gitServer(t)
	const script = `set -e; look() { git for-each-ref; git log --oneline | wc -l; git status -sb; git fsck; }
		git ls-remote $url; git clone -q $url all; git clone -q --depth 2 $url short; git clone -q -b v1 --depth 1 $url tagged
		(cd all; look); (cd tagged; look); cd short; look; git fetch -q --depth 5; look; git fetch -q --unshallow; look; git fetch -q origin old:old; look`
	dir := t.TempDir()
	sh := networkedGitShell(t, network, vsh.Config{Workspace: vfs.Dir(dir)})
	result := run(t, sh, "url="+network.Allow[0]+"/moved/r.git; "+script, vsh.Isolated())
	require.Equal(t, realGit(t, t.TempDir(), "url=file://"+served+"/r.git; "+script), result.Stdout, result.Stderr)
	report, err := sh.Commit()
	require.NoError(t, err)
	assert.Empty(t, report.HeldBack)
	assert.Empty(t, realGit(t, dir, "for r in all short tagged; do git -C $r fsck --strict 2>&1; git -C $r status -s; done; grep -r hunter2 . || :"))

	// A sealed repository takes in upstream's changes to a hidden file, too.
	realGit(t, served, "git clone -q r.git w; cd w; echo secret > .env; git add .; git commit -qm a; git rm -q .env; git commit -qm b; git push -q")
	sealed := networkedGitShell(t, network, vsh.Config{Workspace: vfs.Dir(dir + "/all"), HideSecrets: true})
	result = run(t, sealed, "git pull -q; git rev-parse HEAD")
	assert.Equal(t, realGit(t, served, "git -C r.git rev-parse main"), result.Stdout, result.Stderr)

	unauthorised := networkedGitShell(t, curl.Config{Allow: network.Allow}, vsh.Config{})
	assert.Contains(t, run(t, unauthorised, "git clone "+network.Allow[0]+"/r.git").Stderr, "--net-header")
	elsewhere := networkedGitShell(t, curl.Config{Allow: []string{network.Allow[0] + "/other"}}, vsh.Config{})
	assert.Contains(t, run(t, elsewhere, "git clone "+network.Allow[0]+"/r.git").Stderr, "--allow-net")
}

func TestGitPushesOnlyWhereThatIsAllowed(t *testing.T) {
	served, network := gitServer(t)
	url := network.Allow[0] + "/r.git"
	work := "git clone -q --depth 3 " + url + "; cd r; echo x > d/b; git add .; git commit -qm pushed; git tag -am two v2; "
	result := run(t, networkedGitShell(t, network, vsh.Config{}), work+"git push; curl -sS -d x "+url+"/git-receive-pack")
	assert.Equal(t, 2, strings.Count(result.Stderr, "--allow-push"), result.Stderr)

	network.Push = []string{url}
	realGit(t, served, `printf '#!/bin/sh\n[ $1 != refs/heads/no ] || { echo not that one; exit 1; }\n' > r.git/hooks/update; chmod +x r.git/hooks/update`)
	result = run(t, networkedGitShell(t, network, vsh.Config{}), work+"git push --follow-tags origin main :old; git status -sb; git push origin main:no")
	assert.Equal(t, "## main...origin/main\n", result.Stdout)
	assert.Contains(t, result.Stderr, "remote: not that one")
	assert.Contains(t, result.Stderr, "! [remote rejected] main -> no (hook declined)")
	assert.Equal(t, "main\nv1\nv2\nx\n", realGit(t, served, "cd r.git; git fsck --strict; git for-each-ref --format='%(refname:short)'; git show v2:d/b"))
}

func TestAHostilePackIsStopped(t *testing.T) {
	packet := func(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }
	pack := func(count, entry, content string) string {
		data := bytes.NewBufferString("PACK\x00\x00\x00\x02" + count + entry)
		deflater := zlib.NewWriter(data)
		_, _ = io.WriteString(deflater, content)
		_ = deflater.Close()
		sum := sha1.Sum(data.Bytes())
		return packet("\x01"+data.String()+string(sum[:])) + "0000"
	}
	const one = "\x00\x00\x00\x01"
	for message, c := range map[string]struct{ start, forever string }{
		"No space left":         {forever: packet("\x01" + strings.Repeat("x", 60000))},
		"the response is over":  {forever: packet("ACK " + strings.Repeat("x", 60000))},
		"memory":                {start: pack(one, "\xbf\xff\xff\xff\x1f", "x")},
		"is corrupt":            {start: pack("\xff\xff\xff\xff", "\x31", "x")},
		"unresolved deltas":     {start: pack(one, "\x71"+strings.Repeat("i", 20), "x")},
		"all necessary objects": {start: pack(one, "\x31", "x")},
		"hung up":               {start: packet("\x01PACK")},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
				id := strings.Repeat("1", 40)
				_, _ = io.WriteString(w, packet("# service=git-upload-pack\n")+"0000"+packet(id+" refs/heads/main\x00side-band-64k\n")+"0000")
				return
			}
			w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
			_, err := io.WriteString(w, packet("NAK\n")+c.start)
			for err == nil && c.forever != "" {
				_, err = io.WriteString(w, c.forever)
			}
		}))
		network := curl.Config{Allow: []string{server.URL}, MaxResponse: 8 << 20}
		sh := networkedGitShell(t, network, vsh.Config{Limits: vsh.Limits{Disk: 4 << 20, Memory: 32 << 20}})
		result := run(t, sh, "git clone -q "+server.URL+"/r.git")
		server.Close()
		assert.Contains(t, result.Stderr, message)
		assert.Empty(t, result.Panics, message)
		assert.Empty(t, result.Changes, message)
	}
}
