package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/internal/app/wire"
)

// entry returns a tenant whose token is its name and "-token", with more fields if they are given.
func entry(name string, more ...string) string {
	fields := fmt.Sprintf(`"name": %q, "tokenSha256": "%x", "scopes": ["mcp:shell", "metrics"]`, name, sha256.Sum256([]byte(name+"-token")))
	return "{" + strings.Join(append([]string{fields}, more...), ", ") + "}"
}

func tenantsFile(entries ...string) []byte { return []byte("[" + strings.Join(entries, ",\n") + "]") }

// A client talks to a server on loopback, as the tenant acme unless it is told otherwise.
type client struct {
	testing.TB
	server *Server
	url    string
	web    *http.Client
	header http.Header
	ctx    context.Context
	stop   func()
}

func openStore(t testing.TB, location string) store.Store {
	s, err := store.Open(t.Context(), location)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func start(t testing.TB, config Config, entries ...string) client {
	if config.Store == nil {
		config.Store = openStore(t, t.TempDir())
	}
	if entries == nil {
		entries = []string{entry("acme"), entry("other")}
	}
	s, err := New(config)
	require.NoError(t, err)
	require.NoError(t, s.SetTenants(tenantsFile(entries...), ""))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx, listener) }()
	c := client{TB: t, server: s, url: "http://" + listener.Addr().String(), header: http.Header{}, ctx: t.Context()}
	c.web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	c.stop = sync.OnceFunc(func() {
		c.web.CloseIdleConnections()
		cancel()
		require.NoError(t, <-served)
		s.Close()
	})
	t.Cleanup(c.stop)
	return c.as("acme")
}

func (c client) with(name, value string) client {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

func (c client) onNewConnection() client {
	c.web = &http.Client{Transport: &http.Transport{}}
	return c
}

func (c client) as(tenant string) client { return c.with("Authorization", "Bearer "+tenant+"-token") }

type answer struct {
	status int
	header http.Header
	body   string
}

func (c client) open(method, path string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(c.ctx, method, c.url+path, body)
	if err != nil {
		return nil, err
	}
	request.Header = c.header
	return c.web.Do(request)
}

// do answers with status 0 and the error if the exchange fails.
func (c client) do(method, path, body string) answer {
	response, err := c.open(method, path, strings.NewReader(body))
	if err != nil {
		return answer{body: err.Error()}
	}
	data, err := io.ReadAll(response.Body)
	if err = cmp.Or(err, response.Body.Close()); err != nil {
		return answer{body: err.Error()}
	}
	return answer{response.StatusCode, response.Header, string(data)}
}

func (c client) expect(status int, method, path, body string) string {
	c.Helper()
	a := c.do(method, path, body)
	require.Equal(c, status, a.status, "%s %s: %.300s", method, path, a.body)
	return a.body
}

func parse[T any](t testing.TB, text string) (value T) {
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

// made returns the path of the shell that a request makes.
func (c client) made(path, body string) string {
	c.Helper()
	return "/v1/shells/" + parse[shellInfo](c, c.expect(201, "POST", path, body)).ID
}

func (c client) newShell() string { return c.made("/v1/shells", "{}") }

func scriptBody(script string) string { return string(encode(map[string]string{"script": script})) }

func (c client) try(shell, script string) answer {
	return c.do("POST", shell+"/run", scriptBody(script))
}

func (c client) run(shell, script string) wire.Result {
	c.Helper()
	return parse[wire.Result](c, c.expect(200, "POST", shell+"/run", scriptBody(script)))
}

func (c client) output(shell, script string) string {
	c.Helper()
	result := c.run(shell, script)
	return result.Stdout + result.Stderr
}

// begin starts a script, and returns once it has written something. Closing the stream disconnects.
func (c client) begin(shell, script string) io.ReadCloser {
	c.Helper()
	response, err := c.with("Accept", "text/event-stream").open("POST", shell+"/run", strings.NewReader(scriptBody(script)))
	require.NoError(c, err)
	require.Equal(c, 200, response.StatusCode)
	c.Cleanup(func() { _ = response.Body.Close() })
	return response.Body
}

func readAll(t testing.TB, r io.Reader) string {
	data, err := io.ReadAll(r)
	require.NoError(t, err)
	return string(data)
}

func eventually(t testing.TB, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 20*time.Second, 2*time.Millisecond)
}

func (c client) awaitEviction() {
	eventually(c, func() bool {
		shells, _ := c.server.cache.usage()
		return shells == 0
	})
}
