//go:build unix

package main

import (
	"bufio"
	"context"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// startServer returns a function that waits for a pattern in the server's output, and gives its group.
func startServer(t *testing.T, args ...string) (await func(pattern string) string) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	status, lines := make(chan int, 1), bufio.NewScanner(reader)
	go func() {
		status <- program{nil, writer, writer}.run(ctx, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...))
		_ = writer.Close()
	}()
	t.Cleanup(func() {
		stop()
		require.Zero(t, <-status)
		require.NoError(t, reader.Close())
	})
	return func(pattern string) string {
		for lines.Scan() {
			if match := regexp.MustCompile(pattern).FindStringSubmatch(lines.Text()); match != nil {
				return match[len(match)-1]
			}
		}
		require.FailNow(t, "the server ended without writing "+pattern)
		return ""
	}
}

func TestServeWithoutSettings(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	await := startServer(t)
	token, url := await(`Token.*: (\S+)`), await(`curl (http://[^/]+)/v1/run`)
	await("listening")
	request, err := http.NewRequest(http.MethodPost, url+"/v1/run", strings.NewReader(`{"script": "echo hello | tr a-z A-Z"}`))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Contains(t, string(answer), `"stdout":"HELLO\n"`)
}

func TestServeOverTLSReloadsItsTenants(t *testing.T) {
	dir, issuer := t.TempDir(), httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer issuer.Close()
	write := func(name, content string) string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		return filepath.Join(dir, name)
	}
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	old, fresh := strings.Fields(invoke(t, nil, "serve", "token", "acme").stdout), strings.Fields(invoke(t, nil, "serve", "token", "acme").stdout)
	await := startServer(t, "--store", dir, "--tenants", write("tenants.json", "["+old[1]+"]"),
		"--tls-cert", write("cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}))),
		"--tls-key", write("key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))
	url := await(`"url":"(https:.*?)"`)
	statusWith := func(token string) int {
		request, err := http.NewRequest(http.MethodPost, url+"/v1/shells", nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := issuer.Client().Do(request)
		require.NoError(t, err)
		_, _ = io.Copy(io.Discard, response.Body)
		require.NoError(t, response.Body.Close())
		return response.StatusCode
	}
	for _, reload := range []struct{ file, log, works, fails string }{
		{"[" + fresh[1], "cannot reload", old[0], fresh[0]},
		{"[" + fresh[1] + "]", "reloaded", fresh[0], old[0]},
	} {
		write("tenants.json", reload.file)
		require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGHUP))
		await(reload.log)
		require.Equal(t, [2]int{201, 401}, [2]int{statusWith(reload.works), statusWith(reload.fails)})
	}
}

func TestServeRefusesFaultySettings(t *testing.T) {
	for _, args := range [][]string{{"--tenants", "/no/such"}, {"--tenants", ""}, {"--tls-cert", "alone"}, {"--idle", "0"}, {"--store", "mysql://"}, {"--listen", "nowhere"}} {
		got := invoke(t, nil, append([]string{"serve", "--listen", "127.0.0.1:0", "--store", t.TempDir()}, args...)...)
		require.Equal(t, 2, got.status, args)
		require.Contains(t, got.stderr, args[0])
	}
}
