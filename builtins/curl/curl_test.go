package curl

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func serve(t *testing.T) string {
	var flaky atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Date"] = nil
		switch r.URL.Path {
		case "/to":
			http.Redirect(w, r, r.URL.Query().Get("u"), http.StatusFound)
		case "/missing":
			http.NotFound(w, r)
		case "/hang":
			<-r.Context().Done()
		case "/flaky":
			w.WriteHeader(map[bool]int{true: 503, false: 200}[flaky.Add(1) < 3])
		case "/bomb":
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			_, _ = z.Write(make([]byte, 2<<20))
			_ = z.Close()
		case "/slow":
			time.Sleep(300 * time.Millisecond)
		case "/digits":
			w.Header().Set("Content-Disposition", `attachment; filename="../named"`)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader("0123456789"))
		case "/login":
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "1", HttpOnly: true})
			http.SetCookie(w, &http.Cookie{Name: "far", Value: "2", Domain: "other.test"})
			http.Redirect(w, r, "/cookies", http.StatusFound)
		case "/cookies":
			_, _ = fmt.Fprintln(w, r.Header.Get("Cookie"))
		case "/deflate":
			w.Header().Set("Content-Encoding", "deflate")
			z := zlib.NewWriter(w)
			_, _ = z.Write([]byte("plain"))
			_ = z.Close()
		case "/form":
			file, header, _ := r.FormFile("f")
			data, _ := io.ReadAll(file)
			_, _ = fmt.Fprintf(w, "%s %s %s", r.FormValue("a"), header.Filename, data)
		case "/private/check":
			_, _ = fmt.Fprintln(w, r.Header.Get("X-Key") == "secret")
		default:
			body, _ := io.ReadAll(r.Body)
			_, _ = fmt.Fprintf(w, "%s %s [%s] [%s%s] %q\n", r.Method, r.RequestURI, r.Header.Get("Content-Type"), r.Header.Get("Authorization"), r.Header.Get("X-Key"), body)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestCurlAndWget(t *testing.T) {
	allowed, other := serve(t), serve(t)
	commands, err := Commands(Config{Allow: []string{allowed}, MaxResponse: 1 << 20,
		Credentials: []Credential{{allowed + "/private", http.Header{"X-Key": {"secret"}}}}})
	require.NoError(t, err)
	for script, want := range map[string]string{
		`curl -s $U/a -u me:pw`: "GET /a [] [Basic bWU6cHc=] \"\"\n",
		`printf 'b=\n2' > f; curl $U -d a=1 -d @f --data-urlencode 'c=x y'`:                           "POST / [application/x-www-form-urlencoded] [] \"a=1&b=2&c=x+y\"\n",
		`echo {} | curl -XPATCH --json @- $U`:                                                         "PATCH / [application/json] [] \"{}\\n\"\n",
		`echo x > f; curl -T f $U/d/; curl -G -d q=1 $U; curl -F a=b -F f=@f $U/form`:                 "PUT /d/f [] [] \"x\\n\"\nGET /?q=1 [] [] \"\"\nb f x\n",
		`curl -I $U/missing | head -1; curl -fsS $U/missing; echo $?`:                                 "HTTP/1.1 404 Not Found\r\ncurl: (22) The requested URL returned error: 404\n22\n",
		`curl -Ld x -o out -w '%{http_code} %{num_redirects}\n' $U/to?u=/b; cat out`:                  "200 1\nGET /b [] [] \"\"\n",
		`curl -sL $U/to?u=$OTHER; echo $?; curl $OTHER 2>&1 | grep -o -e --allow-net`:                 "7\n--allow-net\n",
		`curl -s -H 'Host: other.test' $U; echo $?; curl -s file:///etc/passwd; echo $?`:              "7\n1\n",
		`curl $U/private/check; curl -v $U/private/check 2>&1 | grep -c secret; curl $U/private/../x`: "true\n0\nGET /x [] [] \"\"\n",
		`curl -s --compressed $U/bomb > f; echo $?; curl -sm 0.05 $U/hang; echo $?`:                   "63\n28\n",
		`curl -s --retry 3 --retry-delay 0.001 -w '%{http_code}' $U/flaky`:                            "200",
		`wget -q $U/a.txt $U/a.txt; wget -qO- --post-data=x $U; wget -q $U/missing; echo $? *`:        "POST / [application/x-www-form-urlencoded] [] \"x\"\n8 a.txt a.txt.1\n",
		`curl -so .env $U; echo $?; curl -sd @.env $U 2>/dev/null; echo $?`:                           "23\n26\n",

		`curl --connect-timeout 0.2 -w '%{http_code}' $U/slow`:                                                                                                                  "200",
		`curl -sfI $U/missing | head -1; curl --compressed $U/deflate`:                                                                                                          "HTTP/1.1 404 Not Found\r\nplain",
		`curl -Lc jar $U/login; curl -b jar -b a=b $U/cookies; curl -b absent $U/cookies; tail -1 jar`:                                                                          "sid=1\nsid=1; a=b\n\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t1\n",
		`printf abc | tee f > digits; curl -C - -o f $U/digits; curl -fC - -o f $U/digits; wget -qc $U/digits; cat f digits; curl -sC 1 $U; echo " $?"`:                         "abc3456789abc3456789 33\n",
		`curl -OJ $U/digits; curl -sOJ $U/digits; echo $?; wget -q --content-disposition $U/digits; echo *`:                                                                     "23\nnamed named.1\n",
		`curl -k --url-query 'a=b c' $U; curl -s --proto =https $U; echo $?`:                                                                                                    "GET /?a=b+c [] [] \"\"\n1\n",
		`curl -o o -d ab -w '{"n":%{size_upload}} %%{x} %{filename_effective} %header{content-length} %{time_connect}\n%{onerror}no' $U/digits | sed 's/[0-9]*\.[0-9]\{6\}/T/'`: "{\"n\":2} %{x} o 10 T\n",

		`curl $U/hang`: "vsh: time limit of 2s reached\n",
	} {
		sh, err := vsh.New(vsh.Config{Commands: commands, Ignore: []string{".env"}, Env: []string{"U=" + allowed, "OTHER=" + other}})
		require.NoError(t, err)
		result, err := sh.Run(t.Context(), script, vsh.Merged(), vsh.Timeout(2*time.Second))
		require.NoError(t, errors.Join(err, sh.Close()))
		assert.Equal(t, want, result.Stdout, script)
	}
}

func TestRequestsAreJournaledWithoutCredentials(t *testing.T) {
	allowed, other := serve(t), serve(t)
	commands, err := Commands(Config{Allow: []string{allowed}, Credentials: []Credential{{allowed, http.Header{"X-Key": {"operator-key"}}}}})
	require.NoError(t, err)
	var journal bytes.Buffer
	rules, err := policy.New(policy.Rules{Journal: policy.NewJournal(&journal), Secrets: []string{"hunter2"}})
	require.NoError(t, err)
	sh, err := vsh.New(vsh.Config{Commands: commands, Policy: rules, Env: []string{"U=" + strings.Replace(allowed, "//", "//me:pw@", 1), "OTHER=" + other}})
	require.NoError(t, err)
	_, err = sh.Run(t.Context(), `curl -L "$U/to?u=$OTHER/x"; wget -O- --post-data=x "$U/hunter2?token=t"`)
	require.NoError(t, errors.Join(err, sh.Close()))

	_, outcome, _ := bytes.Cut(journal.Bytes(), []byte("\n"))
	var record policy.Record
	require.NoError(t, json.Unmarshal(outcome, &record))
	require.Len(t, record.Requests, 3)
	assert.Equal(t, proc.Request{Method: "GET", URL: allowed + "/to", Status: 302}, record.Requests[0])
	assert.Contains(t, record.Requests[1].Error, other+"/x is not allowed")
	assert.Equal(t, proc.Request{Method: "POST", URL: allowed + "/[REDACTED]", Status: 200}, record.Requests[2])
	assert.NotContains(t, journal.String(), "operator-key")
}

func TestRulesMatchTheParsedURL(t *testing.T) {
	n, err := newNetwork(Config{Allow: []string{"a.test", "GET *.b.test", "https://c.test/v1"}})
	require.NoError(t, err)
	for address, want := range map[string]bool{
		"https://A.test./x": true, "http://a.test:81": false, "http://a.test.evil.test": false, "http://a.test@evil.test": false, "http://xa.test": false,
		"http://x.b.test": true, "http://xb.test": false, "https://c.test/v1/x": true, "http://c.test/v1": false, "https://c.test/v10": false,
		"https://c.test/v1/%2e%2e/x": false, "https://c.test/v1/%252e%252e/x": false, "https://c.test/v1%2fx": false,
	} {
		u, err := url.Parse(address)
		require.NoError(t, err)
		assert.Equal(t, want, n.allows("GET", u), address)
	}
	assert.False(t, n.allows("POST", &url.URL{Scheme: "http", Host: "x.b.test"}))
	_, err = Commands(Config{Allow: []string{"ftp://a.test"}})
	assert.ErrorContains(t, err, "ftp://a.test")
}

func TestPrivateAddressesAreRefusedAtTheDial(t *testing.T) {
	n, err := newNetwork(Config{Allow: []string{"a.test", "10.0.0.7"}})
	require.NoError(t, err)
	dialed := errors.New("dialed")
	n.dial = func(context.Context, string, string) (net.Conn, error) { return nil, dialed }
	for address, want := range map[string]error{
		"203.0.113.5": dialed, "10.0.0.7": dialed, "10.0.0.8": errRefused, "127.0.0.1": errRefused, "169.254.1.1": errRefused, "0.0.0.0": errRefused,
		"::1": errRefused, "::ffff:192.168.0.1": errRefused, "fd00::1": errRefused, "64:ff9b::7f00:1": errRefused, "100.64.0.1": errRefused,
	} {
		n.lookup = func(context.Context, string, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr(address)}, nil
		}
		_, err := n.dialChecked(t.Context(), "tcp", "a.test:443")
		assert.ErrorIs(t, err, want, address)
	}
}
