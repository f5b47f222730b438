package toolbox_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/curl"
)

// nodeFetch prints two lines for a URL and a method: what fetch gets, and what http.get or https.get does.
const nodeFetch = `cat > fetch.mjs <<'J'
import { once } from 'events';
import { text } from 'stream/consumers';
const [url, method = 'GET'] = process.argv.slice(2);
const { get } = await import(url.split(':')[0]);
const failure = (error) => (error.cause ?? error).code;
console.log(await fetch(url, { method }).then(async (r) => [r.status, r.ok ? await r.text() : r.statusText].join(' '), failure));
console.log(await once(get(url, { method }), 'response').then(async ([r]) => {
  const body = await text(r);
  return [r.statusCode, r.statusCode === 200 ? body : r.statusMessage].join(' ');
}, failure));
J
node fetch.mjs `

func assertNodeGets(t *testing.T, sh *vsh.Shell, args, want string) {
	t.Helper()
	output := run(t, sh, nodeFetch+args, vsh.Merged()).Stdout
	assert.Equal(t, 2, strings.Count(output, want), "%s: wanted %q twice in:\n%s", args, want, output)
}

func TestNodeReachesWhatCurlMay(t *testing.T) {
	sh := shellWithNetwork(t, curl.Config{
		Allow:       []string{"GET https://api.test/v1", "plain.test"},
		Credentials: []curl.Credential{{Destination: "api.test", Header: http.Header{"X-Key": {"given"}}}},
		Transport: handlerTransport(func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprint(w, r.Method, " ", r.URL, " key=", r.Header.Get("X-Key"))
		}),
	})
	for args, want := range map[string]string{
		"https://api.test/v1/a?b":    "200 GET https://api.test/v1/a?b key=given\n",
		"http://plain.test/ DELETE":  "200 DELETE http://plain.test/ key=\n",
		"https://api.test/v2":        "403 GET https://api.test/v2 is not allowed",
		"https://api.test/v1 DELETE": "403 DELETE",
		"http://api.test/v1":         "ENETUNREACH",
		"http://plain.test:8080/":    "ENETUNREACH",
		"https://other.test/":        "ENOTFOUND",
	} {
		assertNodeGets(t, sh, args, want)
	}
}

func TestRelayChecksTheServersCertificateForNode(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "reached") }))
	defer server.Close()
	trusting := shellWithNetwork(t, curl.Config{Allow: []string{server.URL}, Transport: server.Client().Transport})
	assertNodeGets(t, trusting, server.URL, "200 reached\n")
	wary := shellWithNetwork(t, curl.Config{Allow: []string{server.URL}})
	assertNodeGets(t, wary, server.URL, "502 SSL certificate problem")
}
