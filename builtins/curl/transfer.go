package curl

import (
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

// A failure is a transfer's error, with curl's exit code for it.
type failure struct {
	code    int
	message string
}

const (
	badProtocol   = 1
	badURL        = 3
	unresolved    = 6
	cannotConnect = 7
	partialBody   = 18
	httpError     = 22
	cannotWrite   = 23
	cannotRead    = 26
	timedOut      = 28
	cannotResume  = 33
	manyRedirects = 47
	emptyReply    = 52
	receiveError  = 56
	badCert       = 60
	badEncoding   = 61
	tooLarge      = 63
)

func failf(code int, format string, args ...any) *failure {
	return &failure{code, fmt.Sprintf(format, args...)}
}

// A transfer is one URL to fetch, with its redirects and retries.
type transfer struct {
	*network
	p          *proc.Proc
	method     string
	keepMethod bool // a redirect does not turn it into GET
	url        *url.URL
	header     http.Header
	body       *string

	maxRedirects         int // negative if they are not followed
	retries              int
	retriesAfter         func(*failure) bool // besides a timeout and a passing HTTP error; may be nil
	retryDelay, retryFor time.Duration
	timeout, quiet       time.Duration // for all of an attempt, and for each wait
	connectTimeout       time.Duration
	protocols            []string // nil for both
	cookies              *jar     // may be nil
	offset               int64    // of a body that is resumed
	decompress           bool
	maxSize              int64
	insecure             bool // a server inside the shell may show any certificate
	onRequest            func(*http.Request)
	onResponse           func(*http.Response)

	ctx       context.Context
	cancel    context.CancelCauseFunc
	stop      func()
	response  *http.Response
	redirects int
	size      int64
	saved     string // the file that the body goes to
	started   time.Time
	times     milestones

	attemptStarted time.Time
	inside         bool  // the response comes from a process of the shell
	lastError      error // of sending
}

// milestones are the times from the start of a transfer to the steps of its last request.
type milestones struct {
	resolved, connected, secured, ready atomic.Int64 // the transport sets these on its own goroutines
	answered                            time.Duration
}

// trace notes the milestones, and ends a request that cannot connect in time.
func (t *transfer) trace(ctx context.Context) (_ context.Context, stop func() bool) {
	start, times, cancel := time.Now().Add(-t.p.Now().Sub(t.started)), &t.times, t.cancel
	note := func(step *atomic.Int64) { step.Store(int64(time.Since(start))) }
	limit := time.AfterFunc(cmp.Or(t.connectTimeout, proc.Forever), func() { cancel(context.DeadlineExceeded) })
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		ConnectStart:     func(string, string) { note(&times.resolved) },
		ConnectDone:      func(string, string, error) { note(&times.connected) },
		TLSHandshakeDone: func(tls.ConnectionState, error) { note(&times.secured) },
		GotConn: func(httptrace.GotConnInfo) {
			limit.Stop()
			note(&times.ready)
		},
	}), limit.Stop
}

func seconds(p *proc.Proc, o *proc.Options, name string) time.Duration {
	d, ok := units.Duration(o.Value(name, "0"))
	if !ok {
		p.Usagef("option %s: expected a proper numerical parameter", name)
	}
	return d
}

func (t *transfer) setURL(text string) *failure {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err == nil && (defaultPort(u.Scheme) == "" || t.protocols != nil && !slices.Contains(t.protocols, u.Scheme)) {
		return failf(badProtocol, "Protocol %q not supported", u.Scheme)
	} else if err != nil || u.Hostname() == "" || strings.Contains(text, " ") {
		return failf(badURL, "URL using bad/illegal format or missing URL")
	}
	if t.url = u.ResolveReference(u); t.url.Path == "" {
		t.url.Path = "/"
	}
	if password, _ := u.User.Password(); u.User != nil && t.header.Get("Authorization") == "" {
		t.setBasicAuth(u.User.Username(), password)
	}
	return nil
}

func (t *transfer) setBasicAuth(user, password string) {
	(&http.Request{Header: t.header}).SetBasicAuth(user, password)
}

// wait runs a call on the network, within the timeouts.
func (t *transfer) wait(call func()) {
	t.p.Blocking(func() { t.cancel(context.Canceled) }, func() {
		if t.quiet > 0 {
			defer time.AfterFunc(t.quiet, func() { t.cancel(context.DeadlineExceeded) }).Stop()
		}
		call()
	})
}

// close ends the current attempt.
func (t *transfer) close() {
	if t.cancel != nil {
		t.stop()
		t.cancel(nil)
	}
	if t.response != nil {
		_ = t.response.Body.Close()
	}
}

// open gets the final response, whose body is then to be read.
func (t *transfer) open() (f *failure) {
	method, address, header, body := t.method, t.url, t.header, t.body
	for attempt := 0; ; attempt++ {
		t.method, t.url, t.header, t.body, t.redirects = method, address, header.Clone(), body, 0
		f = t.follow()
		transient := f != nil && f.code == timedOut || t.retriesAfter != nil && t.retriesAfter(f) ||
			f == nil && slices.Contains([]int{408, 429, 500, 502, 503, 504}, t.response.StatusCode)
		if !transient || attempt >= t.retries || t.retryFor > 0 && t.p.Now().Sub(t.started) >= t.retryFor {
			return f
		}
		t.p.Sleep(cmp.Or(t.retryDelay, time.Second<<min(attempt, 9)))
	}
}

func (t *transfer) follow() *failure {
	t.close()
	t.attemptStarted = t.p.Now()
	parent, stop := context.WithTimeout(context.Background(), cmp.Or(t.timeout, proc.Forever))
	t.ctx, t.cancel = context.WithCancelCause(parent)
	for t.stop = stop; ; t.redirects++ {
		if f := t.exchange(); f != nil {
			return f
		}
		status := t.response.StatusCode
		next, err := t.response.Location()
		if t.maxRedirects < 0 || status/100 != 3 || err != nil {
			return nil
		} else if t.redirects == t.maxRedirects {
			return failf(manyRedirects, "Maximum (%d) redirects followed", t.maxRedirects)
		}
		if next.Scheme != t.url.Scheme || next.Host != t.url.Host {
			t.header.Del("Authorization")
			t.header.Del("Cookie")
		}
		if status == http.StatusSeeOther && t.method != http.MethodHead || status < http.StatusSeeOther && t.method == http.MethodPost {
			if t.header.Del("Content-Type"); !t.keepMethod {
				t.method = http.MethodGet
			}
			t.body = nil
		}
		if f := t.setURL(next.String()); f != nil {
			return f
		}
	}
}

func (t *transfer) exchange() *failure {
	if t.response != nil {
		_ = t.response.Body.Close()
	}
	var body io.Reader
	if t.response = nil; t.body != nil {
		body = strings.NewReader(*t.body)
	}
	ctx, stop := t.trace(t.ctx)
	defer stop()
	request, err := http.NewRequestWithContext(ctx, t.method, t.url.String(), body)
	if err != nil {
		return failf(badURL, "%v", err)
	}
	request.Header, request.Host = t.header.Clone(), cmp.Or(t.header.Get("Host"), request.URL.Host)
	if t.cookies != nil {
		t.cookies.addTo(request)
	}
	if t.onRequest != nil {
		t.onRequest(request)
	}
	t.p.Meter.Work(10_000)
	socket := dialLoopback(t.p, t.url)
	t.inside = socket != nil
	if t.inside {
		t.response, t.lastError = t.sendInside(socket, request)
	} else {
		t.wait(func() { t.response, t.lastError = t.send(t.p, request) })
	}
	if t.lastError != nil {
		return t.classify(t.lastError, emptyReply)
	}
	t.response.Request = request // without the operator's credentials
	if t.times.answered = t.p.Now().Sub(t.started); t.cookies != nil {
		t.cookies.take(t.url, t.response)
	}
	if t.onResponse != nil {
		t.onResponse(t.response)
	}
	return nil
}

func (t *transfer) classify(err error, cut int) *failure {
	var dns *net.DNSError
	var op *net.OpError
	var certificate *tls.CertificateVerificationError
	switch {
	case errors.Is(context.Cause(t.ctx), context.DeadlineExceeded) && !t.inside, errors.Is(err, os.ErrDeadlineExceeded):
		return failf(timedOut, "Operation timed out after %d milliseconds with %d bytes received", t.p.Now().Sub(t.started).Milliseconds(), t.size)
	case errors.Is(err, errRefused) && loopbackHosts(t.url) != nil:
		port := cmp.Or(t.url.Port(), defaultPort(t.url.Scheme))
		return failf(cannotConnect, "Failed to connect to %s port %s: nothing in this shell listens there, and outside it %v", t.url.Hostname(), port, err)
	case errors.Is(err, errRefused):
		return failf(cannotConnect, "%v", err)
	case errors.As(err, &dns):
		return failf(unresolved, "Could not resolve host: %s", t.url.Hostname())
	case errors.As(err, &certificate):
		return failf(badCert, "SSL certificate problem: %v (this sandbox always checks certificates)", certificate.Err)
	case errors.As(err, &op) && op.Op == "dial":
		return failf(cannotConnect, "Failed to connect to %s port %s: Couldn't connect to server", t.url.Hostname(), cmp.Or(t.url.Port(), defaultPort(t.url.Scheme)))
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum), errors.Is(err, zlib.ErrHeader), errors.Is(err, zlib.ErrChecksum):
		return failf(badEncoding, "Error while processing content unencoding")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return failf(cut, "%s", map[int]string{emptyReply: "Empty reply from server", partialBody: "transfer closed with outstanding read data remaining"}[cut])
	case op != nil: // its own text has the host's address
		err = op.Err
	}
	return failf(receiveError, "%v", err)
}

func (t *transfer) Read(b []byte) (n int, err error) {
	if t.inside {
		return t.response.Body.Read(b)
	}
	t.wait(func() { n, err = t.response.Body.Read(b) })
	return n, err
}

// copyTo writes the body.
func (t *transfer) copyTo(w io.Writer) *failure {
	limit, source := min(t.MaxResponse, cmp.Or(t.maxSize, t.MaxResponse)), io.Reader(t)
	oversized := failf(tooLarge, "Maximum file size exceeded: the response is over %d bytes", limit)
	if t.method == http.MethodHead {
		return nil
	} else if t.response.ContentLength > limit {
		return oversized
	}
	var err error
	if encoding := t.response.Header.Get("Content-Encoding"); t.decompress && encoding == "gzip" {
		source, err = gzip.NewReader(t)
	} else if t.decompress && encoding == "deflate" {
		source, err = zlib.NewReader(t)
	} else if t.decompress && encoding != "" && encoding != "identity" {
		return failf(badEncoding, "Unrecognized content encoding type")
	}
	if err != nil {
		return t.classify(err, partialBody)
	}
	in := t.p.NewInput(source, "")
	for chunk := in.Chunk(); len(chunk) > 0; chunk = in.Chunk() {
		if t.size += int64(len(chunk)); t.size > limit {
			return oversized
		} else if _, err := w.Write(chunk); err != nil {
			return failf(cannotWrite, "Failure writing output to destination: %s", proc.Reason(err))
		}
	}
	if err := in.Close(); err != nil {
		return t.classify(err, partialBody)
	}
	return nil
}

// headerLines gives a first line and headers. Go does not keep their order, so they are sorted.
func headerLines(first string, header http.Header, prefix, end string) string {
	text := prefix + first + end
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			text += prefix + name + ": " + value + end
		}
	}
	return text
}

// addHeader takes "Name: value". "Name:" removes the header, and "Name;" sends it empty.
func (t *transfer) addHeader(line string, defaults http.Header) {
	name, value, hasColon := strings.Cut(line, ":")
	if value = strings.TrimSpace(value); !hasColon {
		name = strings.TrimSuffix(name, ";")
	}
	if defaults.Del(name); value != "" || !hasColon && name != line {
		t.header.Add(name, value)
	} else if strings.EqualFold(name, "User-Agent") {
		t.header.Set(name, "")
	}
}
