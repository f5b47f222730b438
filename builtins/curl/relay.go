package curl

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/vsh/vsh/proc"
)

const relayUsage = proc.RelayName + ` [OPTION] HOST [PORT]
Answer an HTTP request on the socket that is standard input, by sending it to HOST if this sandbox allows that.
vsh starts this for programs that connect outward, such as Python.

      --allows       only report, by the status, whether any request could be allowed
      --certificate  only print the certificate by which it answers over TLS
`

// relay stands where the server would. It sees each request as curl's rules do, so it ends TLS itself.
func (n *network) relay(p *proc.Proc) error {
	o := p.Options(relayUsage)
	switch {
	case o.Has("certificate"):
		authority, err := n.authority()
		if err == nil {
			p.Stdout.Print(authority.pem)
		}
		return err
	case o.Has("allows") && len(o.Args) > 0:
		if !n.mayReach(o.Args[0], strings.Join(o.Args[1:], "")) {
			p.Status = 1
		}
		return nil
	case len(o.Args) != 2 || p.Descriptor(0).Socket() == nil:
		p.Usagef("a host, a port and a socket are needed")
	}
	conn, scheme := n.greet(p, o.Args[0])
	defer func() { _ = conn.Close() }()
	site := url.URL{Scheme: scheme, Host: strings.TrimSuffix(net.JoinHostPort(o.Args[0], o.Args[1]), ":"+defaultPort(scheme))}
	n.forward(p, conn, site)
	return nil
}

// mayReach reports whether a rule names a host, and a port unless that is empty.
func (n *network) mayReach(host, port string) bool {
	return slices.ContainsFunc(n.allow, func(r rule) bool {
		r.methods, r.path = nil, ""
		return slices.ContainsFunc([]string{"http", "https"}, func(scheme string) bool {
			return r.matches("", &url.URL{Scheme: scheme, Host: net.JoinHostPort(host, cmp.Or(port, r.port))})
		})
	})
}

// greet returns the connection, inside TLS if the client starts with that.
func (n *network) greet(p *proc.Proc, host string) (_ net.Conn, scheme string) {
	const handshakeRecord = 22
	var first [1]byte
	socket := p.Descriptor(0)
	p.WaitUntil(proc.Forever, func() bool {
		state := socket.Readiness()
		return state.Readable || state.HungUp || state.Failed
	})
	_, _, _ = socket.Socket().Receive(first[:], true) // the next read meets any error
	conn := socketConn{file: socket, patience: func() time.Duration { return proc.Forever }}
	if first[0] != handshakeRecord {
		return conn, "http"
	}
	return tls.Server(conn, &tls.Config{
		SessionTicketsDisabled: true,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			authority, err := n.authority()
			if err != nil {
				return nil, err
			}
			return authority.issue(host)
		},
	}), "https"
}

// forward answers one request. A client that goes away is no error.
func (n *network) forward(p *proc.Proc, conn net.Conn, site url.URL) {
	limited := &io.LimitedReader{R: conn, N: maxHeaderBytes}
	request, err := http.ReadRequest(bufio.NewReader(limited))
	if err != nil || !strings.HasPrefix(request.RequestURI, "/") {
		refuse(conn, http.StatusBadRequest, "only HTTP requests can leave this sandbox, and no proxy is used")
		return
	}
	if request.Header.Get("Expect") != "" {
		_, _ = io.WriteString(conn, "HTTP/1.1 100 Continue\r\n\r\n")
	}
	limited.N = n.MaxResponse
	t := &transfer{network: n, p: p, method: request.Method, header: endToEnd(request.Header), maxRedirects: -1, started: p.Now()}
	defer t.close()
	if request.ContentLength != 0 {
		body, err := readBody(p, request.Body)
		if err != nil {
			refuse(conn, http.StatusBadRequest, "the request's body is cut short, or too large for this sandbox")
			return
		}
		t.body = &body
	}
	if host := strings.TrimSuffix(request.Host, ":"+defaultPort(site.Scheme)); host != "" && !strings.EqualFold(host, site.Host) {
		t.header.Set("Host", host) // which is then refused
	}
	t.header.Set("User-Agent", request.Header.Get("User-Agent")) // or Go would send its own
	f := t.setURL(site.String() + request.RequestURI)
	if f == nil {
		f = t.open()
	}
	switch {
	case f == nil:
		t.passOn(conn, request)
	case errors.Is(t.lastError, errRefused):
		refuse(conn, http.StatusForbidden, f.message)
	default:
		refuse(conn, http.StatusBadGateway, f.message)
	}
}

func readBody(p *proc.Proc, body io.Reader) (string, error) {
	var text strings.Builder
	in := p.NewInput(body, "")
	for chunk := in.Chunk(); len(chunk) > 0; chunk = in.Chunk() {
		p.Meter.Reserve(2 * len(chunk))
		text.Write(chunk)
	}
	return text.String(), in.Close()
}

// endToEnd returns the headers without those that are about one connection.
func endToEnd(header http.Header) http.Header {
	header = header.Clone()
	for name := range strings.FieldsSeq("Connection Expect Keep-Alive Proxy-Authorization Proxy-Connection Te Trailer Upgrade") {
		header.Del(name)
	}
	return header
}

// passOn writes the response. One that fails midway is left short of its length or its last chunk, which clients notice.
func (t *transfer) passOn(conn net.Conn, request *http.Request) {
	response := http.Response{
		Status:        t.response.Status,
		StatusCode:    t.response.StatusCode,
		ProtoMajor:    1,
		ProtoMinor:    request.ProtoMinor,
		Header:        endToEnd(t.response.Header),
		ContentLength: t.response.ContentLength,
		Body:          http.MaxBytesReader(nil, io.NopCloser(t), t.MaxResponse),
		Close:         true,
		Request:       request,
	}
	if response.ContentLength < 0 {
		response.TransferEncoding = []string{"chunked"}
	}
	_ = response.Write(conn)
}

// refuse puts the reason in the status line, as that is what clients show.
func refuse(conn net.Conn, status int, reason string) {
	reason = strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || unicode.IsControl(r) {
			return '?'
		}
		return r
	}, reason)
	response := http.Response{
		Status:        strconv.Itoa(status) + " " + reason,
		StatusCode:    status,
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        http.Header{"Content-Type": {"text/plain"}},
		ContentLength: int64(len(reason) + 1),
		Body:          io.NopCloser(strings.NewReader(reason + "\n")),
		Close:         true,
	}
	_ = response.Write(conn)
}
