package toolbox_test

import (
	"archive/zip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/curl"
)

func shellWithNetwork(t *testing.T, config curl.Config) *vsh.Shell {
	commands, err := curl.Commands(config)
	require.NoError(t, err)
	return newShell(t, vsh.Config{Commands: commands})
}

func TestCurlReachesTheShellsOwnServer(t *testing.T) {
	sh := shellWithNetwork(t, curl.Config{})
	run(t, sh, `seq 100000 > numbers; mkdir folder; python3 -m http.server 8000 > /dev/null 2>&1 &`)
	result := run(t, sh, `curl -s --retry 20 --retry-connrefused localhost:8000/numbers | cmp - numbers
curl -sLo /dev/null -w '%{http_code} %{url_effective}\n' 127.0.0.1:8000/folder; wget -qO- localhost:8000/none; echo $?
kill -STOP %1; curl -sm 0.1 localhost:8000; echo $?
kill -KILL %1; wait; curl -s localhost:8000; echo $?`)
	assert.Equal(t, "200 http://127.0.0.1:8000/folder/\n8\n28\n7\n", result.Stdout, result.Stderr)
}

// A handlerTransport answers for every site, with no network.
type handlerTransport http.HandlerFunc

func (h handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h(recorder, request)
	return recorder.Result(), nil
}

const fetch = `cat > fetch.py <<'P'
import sys, urllib.request as u
url, body, host = [*sys.argv[1:], "", ""][:3]
try: print(u.urlopen(u.Request(url, body.encode() or None, {"Host": host} if host else {})).read().decode())
except OSError as error: print(error)
P
python3 fetch.py `

func TestPythonReachesWhatCurlMay(t *testing.T) {
	sh := shellWithNetwork(t, curl.Config{
		Allow:       []string{"GET https://api.test/v1", "plain.test"},
		Credentials: []curl.Credential{{Destination: "api.test", Header: http.Header{"X-Key": {"given"}}}},
		Transport: handlerTransport(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/away" {
				http.Redirect(w, r, "https://other.test/", http.StatusFound)
				return
			}
			_, _ = fmt.Fprint(w, r.Method, " ", r.URL, " key=", r.Header.Get("X-Key"), " ")
			if r.Body != nil {
				_, _ = io.Copy(w, r.Body)
			}
		}),
	})
	for args, want := range map[string]string{
		"https://api.test/v1/a?b":          "GET https://api.test/v1/a?b key=given",
		"http://plain.test/ sent":          "POST http://plain.test/ key= sent",
		"https://api.test/v2":              "403: GET https://api.test/v2 is not allowed",
		"https://api.test/v1/../v2":        "403",
		"https://api.test/v1 body":         "403: POST",
		"http://plain.test/ '' other.test": "403: a Host header",
		"http://api.test/v1":               "Network is unreachable",
		"http://plain.test:8080/":          "Network is unreachable",
		"http://plain.test/away":           "Name or service not known",
	} {
		assert.Contains(t, run(t, sh, fetch+args, vsh.Merged()).Stdout, want, args)
	}
}

func TestRelayChecksTheServersCertificate(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "reached") }))
	defer server.Close()
	trusting := shellWithNetwork(t, curl.Config{Allow: []string{server.URL}, Transport: server.Client().Transport})
	assert.Equal(t, "reached\n", run(t, trusting, fetch+server.URL, vsh.Merged()).Stdout)
	wary := shellWithNetwork(t, curl.Config{Allow: []string{server.URL}})
	assert.Contains(t, run(t, wary, fetch+server.URL).Stdout, "502: SSL certificate problem")
}

// serveIndex serves an index of wheels in which top needs base.
func serveIndex(w http.ResponseWriter, r *http.Request) {
	if name, ok := strings.CutPrefix(strings.TrimSuffix(r.URL.Path, "/"), "/simple/"); ok {
		if name != "top" && name != "base" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		_, _ = fmt.Fprintf(w, `<a href="/%[1]s-1.0-py3-none-any.whl">%[1]s</a>`, name)
		return
	}
	name, _, _ := strings.Cut(r.URL.Path[1:], "-")
	metadata := "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n"
	if name == "top" {
		metadata += "Requires-Dist: base\n"
	}
	wheel := zip.NewWriter(w)
	for path, text := range map[string]string{
		name + ".py":                     "print('" + name + "')\n",
		name + "-1.0.dist-info/METADATA": metadata,
		name + "-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		name + "-1.0.dist-info/RECORD":   "",
	} {
		file, _ := wheel.Create(path)
		_, _ = io.WriteString(file, text)
	}
	_ = wheel.Close()
}

func TestPipInstallsFromAnIndexAndFromAProject(t *testing.T) {
	t.Parallel()
	index := httptest.NewTLSServer(http.HandlerFunc(serveIndex))
	defer index.Close()
	address := strings.Replace(index.URL, "127.0.0.1", "localhost", 1) // pip cannot use TLS with a bare address
	transport := index.Client().Transport.(*http.Transport)
	transport.TLSClientConfig.ServerName = "127.0.0.1"
	sh := shellWithNetwork(t, curl.Config{Allow: []string{address}, Transport: transport})
	result := run(t, sh, `export PIP_INDEX_URL=`+address+`/simple
pip install -q base && python3 -c 'import base'
mkdir -p src/own; echo 'def main(): import top, base' > src/own/__init__.py
printf '[project]\nname = "own"\nversion = "1"\ndependencies = ["top"]\n[project.scripts]\nown = "own:main"\n' > pyproject.toml
python3 -m venv .venv && . .venv/bin/activate && pip install -qe . && own`)
	assert.Equal(t, "base\ntop\nbase\n", result.Stdout, result.Stderr)
}
