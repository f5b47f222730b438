package curl

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"github.com/vsh/vsh/internal/kernel/loopback"
	"github.com/vsh/vsh/proc"
)

// A server that the shell itself runs is reached first, and needs no rule, as nothing leaves the shell.

const maxHeaderBytes = 256 << 10

// loopbackHosts returns the shell's own addresses that a URL names.
func loopbackHosts(u *url.URL) []string {
	if hostOf(u) == "localhost" {
		return []string{loopback.Localhost, loopback.Localhost6}
	}
	ip, err := netip.ParseAddr(hostOf(u))
	if err != nil || !loopback.IsLocal(string(ip.AsSlice())) {
		return nil
	}
	return []string{string(ip.Unmap().AsSlice())}
}

// dialLoopback returns nil if no process of the shell listens at the URL.
func dialLoopback(p *proc.Proc, u *url.URL) *proc.File {
	port, err := strconv.Atoi(cmp.Or(u.Port(), defaultPort(u.Scheme)))
	if err != nil {
		return nil
	}
	for _, host := range loopbackHosts(u) {
		family := loopback.Inet
		if len(host) == len(loopback.Localhost6) {
			family = loopback.Inet6
		}
		file := p.NewSocket(int(family), false)
		if file.Socket().Connect(loopback.Address{Host: host, Port: port}) == nil {
			return file
		}
		_ = file.Close()
	}
	return nil
}

// A socketConn is a socket of the shell as package tls wants it. Only its process's goroutine may use it.
type socketConn struct {
	net.Conn // nil: nothing asks for its addresses
	file     *proc.File
	patience func() time.Duration // how long the next read may wait
}

func (c socketConn) Read(b []byte) (int, error)     { return c.file.ReadWithin(b, c.patience()) }
func (c socketConn) Write(b []byte) (int, error)    { return c.file.WriteNoSignal(b) }
func (c socketConn) Close() error                   { return c.file.Close() }
func (socketConn) SetWriteDeadline(time.Time) error { return nil }

// sendInside makes a request of a server in the shell. Closing the response's body closes the socket.
func (t *transfer) sendInside(file *proc.File, request *http.Request) (_ *http.Response, err error) {
	defer func() {
		if err != nil {
			_ = file.Close()
		}
	}()
	var conn net.Conn = socketConn{file: file, patience: t.patience}
	if request.URL.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: request.URL.Hostname(), InsecureSkipVerify: t.insecure})
	}
	writeErr := request.Write(conn) // a server may answer, and close, before it has read it all
	limited := &io.LimitedReader{R: conn, N: maxHeaderBytes}
	reader := bufio.NewReader(limited)
	for {
		response, err := http.ReadResponse(reader, request)
		if _, isCertificate := errors.AsType[*tls.CertificateVerificationError](writeErr); isCertificate {
			return nil, writeErr
		}
		if err != nil {
			return nil, err
		}
		if response.StatusCode >= http.StatusOK || response.StatusCode == http.StatusSwitchingProtocols {
			limited.N = 2 * t.MaxResponse // with room for the framing of chunks
			response.Body = struct {
				io.Reader
				io.Closer
			}{response.Body, file}
			return response, nil
		}
	}
}

// patience returns how long a read may wait, on the shell's clock.
func (t *transfer) patience() time.Duration {
	patience := cmp.Or(t.quiet, proc.Forever)
	if t.timeout > 0 {
		patience = min(patience, t.timeout-t.p.Now().Sub(t.attemptStarted))
	}
	return patience
}
