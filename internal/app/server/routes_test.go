package server

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/vsh/vsh"
	shellspec "github.com/vsh/vsh/internal/app/spec"
	"github.com/vsh/vsh/internal/app/wire"
	"github.com/vsh/vsh/vfs"
)

func TestEveryRouteRefusesEveryWrongCredential(t *testing.T) {
	c := start(t, Config{}, entry("acme"), entry("other"), entry("revoked"))
	require.NoError(t, c.server.SetTenants(tenantsFile(entry("acme"), entry("other"), strings.Replace(entry("weak"), `"mcp:shell", "metrics"`, "", 1)), ""))
	shell := c.newShell()
	c.run(shell, "echo mine > file")
	wrong := []string{"", "Bearer", "Bearer wrong", "Bearer acme-toke", "Bearer ACME-TOKEN", "acme-token", "Basic acme-token", "Bearer revoked-token",
		fmt.Sprintf("Bearer %x", sha256.Sum256([]byte("acme-token")))}
	for _, r := range routes() {
		method, pattern, _ := strings.Cut(r.pattern, " ")
		at := func(shell string) string {
			return strings.NewReplacer("/v1/shells/{id}", shell, "{path...}", "file").Replace(pattern)
		}
		body := map[bool]string{true: scriptBody("rm file"), false: "{}"}[strings.HasSuffix(pattern, "/run")]
		if strings.HasSuffix(pattern, "/mcp") {
			body = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`
		}
		if r.scope == public {
			require.Contains(t, []string{"/healthz", "/readyz"}, pattern)
			c.with("Authorization", "").expect(200, method, pattern, "")
			continue
		}
		for _, credential := range wrong {
			a := c.with("Authorization", credential).do(method, at(shell)+"?access_token=acme-token", body)
			require.Equal(t, 401, a.status, "%s with %q", r.pattern, credential)
			require.Contains(t, a.header.Get("WWW-Authenticate"), "Bearer")
		}
		if r.scope != anyScope {
			require.Contains(t, c.as("weak").expect(403, method, at(shell), body), r.scope)
		}
		if strings.Contains(pattern, "{id}") {
			foreign := c.as("other").expect(404, method, at(shell), body)
			require.Equal(t, c.expect(404, method, at("/v1/shells/"+strings.Repeat("a", idLength)), body), foreign)
			require.Equal(t, c.expect(404, method, at("/v1/shells/%00%ff"), body), foreign)
		}
	}
	c.with("Authorization", "").expect(401, "GET", "/anything", "")
	require.JSONEq(t, `{"shells": []}`, c.as("other").expect(200, "GET", "/v1/shells", ""))
	require.Equal(t, "mine\n", c.output(shell, "cat file"))
}

func TestOpenAPIMatchesTheCode(t *testing.T) {
	type security []map[string][]string
	var spec struct {
		Security   security
		Paths      map[string]map[string]yaml.Node
		Components struct {
			Schemas               map[string]struct{ Properties map[string]any }
			Responses, Parameters map[string]any
		}
	}
	text := start(t, Config{}).expect(200, "GET", "/v1/openapi.yaml", "")
	require.NoError(t, yaml.Unmarshal([]byte(text), &spec))
	described, served := map[string]string{}, map[string]string{}
	for path, item := range spec.Paths {
		delete(item, "parameters")
		for method, node := range item {
			operation, scope := struct{ Security security }{spec.Security}, public
			require.NoError(t, node.Decode(&operation))
			if len(operation.Security) > 0 {
				scope = append(operation.Security[0]["token"], anyScope)[0]
			}
			described[strings.ToUpper(method)+" "+path] = scope
		}
	}
	for _, r := range routes() {
		served[strings.Replace(r.pattern, "...", "", 1)] = r.scope
	}
	require.Equal(t, served, described)

	for name, value := range map[string]any{"Run": runRequest{}, "Settings": settings{}, "Limits": shellspec.Limits{}, "Policy": shellPolicy{},
		"Shell": shellInfo{}, "Change": vfs.Change{}, "Result": wire.Result{}, "Failure": failure{},
		"Status": statusAnswer{}, "FileStatus": vsh.FileStatus{}, "Ignored": vfs.Folded{}, "GitChange": vfs.GitChange{}, "HistoryEntry": vsh.HistoryEntry{}} {
		var fields []string
		for field := range reflect.TypeOf(value).Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
				fields = append(fields, key)
			}
		}
		require.ElementsMatch(t, fields, slices.Collect(maps.Keys(spec.Components.Schemas[name].Properties)), name)
	}
	for _, reference := range regexp.MustCompile(`#/components/(\w+)/(\w+)`).FindAllStringSubmatch(text, -1) {
		c := spec.Components
		require.Contains(t, map[string]any{"schemas": c.Schemas, "responses": c.Responses, "parameters": c.Parameters}[reference[1]], reference[2])
	}
}

func TestBadRequestsNameTheirFault(t *testing.T) {
	c := start(t, Config{})
	run := c.newShell() + "/run"
	for _, tc := range [][3]string{
		{run, ``, `"script" is missing`},
		{run, `{"script": null}`, `"script" is missing`},
		{run, `{"script": 5}`, `"script" must be a string`},
		{run, `{"scrip": "ls"}`, `unknown field "scrip"`},
		{run, `{"cwd": "/", "script": ls}`, `in or after "script"`},
		{run, `{"script": "ls`, `in or after "script"`},
		{run, `{"script": "ls"} {}`, `more after`},
		{run, `["ls"]`, `must be a JSON object`},
		{run, "{\"script\": \"\xff\"}", `not UTF-8`},
		{run, `{"script": "", "timeout": 5}`, `"timeout" must be a duration`},
		{run, `{"script": "", "timeout": "2h"}`, `"timeout" is above`},
		{run, `{"script": "", "env": {"a=b": ""}}`, `"env"`},
		{"/v1/shells", `{"limits": {"memory": -1}}`, `"limits.memory" must be a number above zero`},
		{"/v1/shells", `{"limits": {"disk": "1TiB"}}`, `"limits.disk" is above`},
		{"/v1/shells", `{"ignore": ["!.env"]}`, `negated`},
		{"/v1/shells", `{"ignore": ["../b"]}`, `ignore pattern`},
		{"/v1/shells", `{"workspace": "/"}`, `unknown field "workspace"`},
		{"/v1/shells", `{"policy": {"role": "king"}}`, `"policy"`},
		{"/v1/run", `{"script": "", "shell": {"limits": {"timeout": "2h"}}}`, `"limits.timeout" is above`},
		{"/v1/import", `junk`, `cannot load`},
	} {
		require.Contains(t, parse[failure](t, c.expect(400, "POST", tc[0], tc[1])).Message, tc[2], tc[1])
	}
	c.expect(200, "POST", run, "\ufeff{\r\n\"script\": \"\"}\r\n")
	c.expect(404, "GET", "/v2/shells", "")
	require.Equal(t, "POST", c.do("GET", run, "").header.Get("Allow"))
}

// sendRaw writes the start of a request, and returns the status that it is answered with.
func (c client) sendRaw(text string) (status int) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.url, "http://"))
	require.NoError(c, err)
	defer func() { _ = conn.Close() }()
	require.NoError(c, conn.SetDeadline(time.Now().Add(20*time.Second)))
	_, err = io.WriteString(conn, text)
	require.NoError(c, err)
	reader := bufio.NewReader(conn)
	if response, err := http.ReadResponse(reader, nil); err == nil {
		status = response.StatusCode
	}
	readAll(c, reader) // fails unless the server hangs up
	return status
}

func TestSlowAndOversizedClients(t *testing.T) {
	c := start(t, Config{ClientTimeout: 300 * time.Millisecond})
	shell := c.newShell()
	head := "POST " + shell + "/run HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer acme-token\r\n"
	require.Equal(t, 413, c.sendRaw(head+"Content-Length: 900000000\r\n\r\n"))
	require.Equal(t, 408, c.sendRaw(head+"Content-Length: 100\r\n\r\n{"))
	require.Equal(t, 0, c.sendRaw(head))

	response, err := c.open("POST", shell+"/run", io.MultiReader(bytes.NewReader(make([]byte, maxJSON+1)))) // of unknown length
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, 413, response.StatusCode)

	c.begin(shell, "touch unread; yes")
	require.Equal(t, "patient\n", c.output(shell, "sleep 0.5; ls; echo patient"))
}

func TestLogsAndMetricsHoldNoSecrets(t *testing.T) {
	var log bytes.Buffer
	c := start(t, Config{Log: slog.New(slog.NewJSONHandler(&log, nil))}, entry("acme"), entry(`a"b\`))
	shell := c.newShell()
	c.run(shell, "echo hunter2")
	c.expect(404, "GET", shell+"/files/hunter2", "")
	c.as("hunter2").expect(401, "GET", "/v1/shells/hunter2", "")
	metrics := c.expect(200, "GET", "/metrics", "")
	c.stop()
	require.Contains(t, log.String(), `"route":"POST /v1/shells/{id}/run","tenant":"acme"`)
	require.NotRegexp(t, "hunter2|-token", log.String()+metrics)
	for _, line := range []string{`vsh_requests_total{tenant="acme",route="POST /v1/shells/{id}/run",status="200"} 1`,
		`vsh_run_seconds_bucket{le="+Inf"} 1`, `vsh_resident_shells 1`, `vsh_tenant_requests{tenant="a\"b\\"} 0`} {
		require.Contains(t, metrics, line+"\n")
	}
	for line := range strings.Lines(metrics) {
		require.Regexp(t, `^(# (HELP|TYPE) \w+ .+|\w+(\{(\w+="([^"\\]|\\.)*",?)+\})? [-+.e\d]+)\n$`, line)
	}
}
