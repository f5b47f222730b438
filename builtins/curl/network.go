// Package curl is the curl and wget commands, which reach only what the operator allows.
package curl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/vsh/vsh/proc"
)

// Config says what scripts may reach.
type Config struct {
	// Allow lists destinations: a domain, *.domain for those below it, or a URL prefix. Each may
	// follow methods, as in "GET,HEAD example.com". A domain without a port means 80 and 443.
	Allow []string
	// Push lists, in the same way, those of them that git may also push to.
	Push        []string
	Credentials []Credential
	// Transport sends the requests that the rules allow. If it is given, refusing private addresses is its job.
	Transport   http.RoundTripper
	MaxResponse int64              // bytes of one body, after decompression; 256 MiB by default
	OnRequest   func(proc.Request) // told of each, sent or refused; it may be called from several goroutines
}

// A Credential adds headers to the requests for a destination. Scripts never see them.
type Credential struct {
	Destination string // as in Config.Allow
	Header      http.Header
}

type network struct {
	Config
	allow, credentials, push []rule
	lookup                   func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial                     func(ctx context.Context, network, address string) (net.Conn, error)
	authority                func() (*authority, error)
}

// Commands returns curl and wget, for vsh.Config.Commands. They always reach the servers that the shell itself runs.
// If any destination is allowed, the commands also include the relay, through which Python and Node reach the same.
func Commands(config Config) (map[string]proc.Command, error) {
	n, err := newNetwork(config)
	if err != nil {
		return nil, err
	}
	commands := map[string]proc.Command{"curl": n.curl, "wget": n.wget}
	if len(n.allow) > 0 {
		commands[proc.RelayName] = n.relay
	}
	return commands, nil
}

func newNetwork(config Config) (*network, error) {
	n := &network{Config: config, lookup: net.DefaultResolver.LookupNetIP, dial: new(net.Dialer).DialContext}
	n.authority = sync.OnceValues(newAuthority)
	destinations := slices.Clone(config.Allow)
	for _, credential := range config.Credentials {
		destinations = append(destinations, credential.Destination)
	}
	for _, text := range destinations {
		r, err := parseRule(text)
		if err != nil {
			return nil, fmt.Errorf("destination %q: %w", text, err)
		}
		n.allow = append(n.allow, r)
	}
	n.allow, n.credentials = n.allow[:len(config.Allow)], n.allow[len(config.Allow):]
	if err := n.parsePushRules(); err != nil {
		return nil, err
	}
	if n.MaxResponse == 0 {
		n.MaxResponse = 256 << 20
	}
	if n.Transport == nil { // no proxy, and no connection that could outlive a shell
		n.Transport = &http.Transport{DialContext: n.dialChecked, DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: maxHeaderBytes}
	}
	return n, nil
}

type rule struct {
	methods                  []string
	scheme, host, port, path string
}

func parseRule(text string) (r rule, err error) {
	if methods, rest, ok := strings.Cut(strings.TrimSpace(text), " "); ok {
		r.methods, text = strings.Split(strings.ToUpper(methods), ","), rest
	}
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "//" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Scheme != "" && defaultPort(u.Scheme) == "" ||
		strings.Contains(strings.TrimPrefix(u.Hostname(), "*."), "*") {
		return r, errors.New("want a domain, *.domain or an http(s) URL prefix, optionally after methods")
	}
	r.scheme, r.host, r.port, r.path = u.Scheme, hostOf(u), u.Port(), strings.TrimSuffix(path.Clean("/"+u.Path), "/")
	return r, nil
}

func hostOf(u *url.URL) string { return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".") }

func defaultPort(scheme string) string {
	return map[string]string{"http": "80", "https": "443"}[scheme]
}

func (r rule) matches(method string, u *url.URL) bool {
	domain, below := strings.CutPrefix(r.host, "*")
	standard := defaultPort(u.Scheme)
	switch {
	case r.methods != nil && !slices.Contains(r.methods, method), r.scheme != "" && r.scheme != u.Scheme:
		return false
	case hostOf(u) != r.host && (!below || !strings.HasSuffix(hostOf(u), domain)), cmp.Or(u.Port(), standard) != cmp.Or(r.port, standard):
		return false
	}
	// Servers differ in how they climb, so a path that could be read as climbing matches no prefix.
	climbs := strings.Contains(u.Path, "..") || strings.Contains(strings.ToLower(u.Path), "%2e")
	return r.path == "" || !climbs && strings.HasPrefix(u.EscapedPath()+"/", (&url.URL{Path: r.path}).EscapedPath()+"/")
}

// errRefused marks what the rules, and not the network, have stopped.
var errRefused = errors.New("not allowed in this sandbox")

func (n *network) allows(method string, u *url.URL) bool {
	return slices.ContainsFunc(n.allow, func(r rule) bool { return r.matches(method, u) })
}

// send makes one request, following no redirect.
func (n *network) send(p *proc.Proc, request *http.Request) (response *http.Response, err error) {
	plain := *request.URL
	plain.User, plain.RawQuery, plain.Fragment = nil, "", ""
	defer func() {
		record := proc.Request{Method: request.Method, URL: plain.String()}
		if err != nil {
			record.Error = err.Error()
		} else {
			record.Status = response.StatusCode
		}
		if p.ReportRequest(record); n.OnRequest != nil {
			n.OnRequest(record)
		}
	}()
	if !n.allows(request.Method, request.URL) {
		return nil, fmt.Errorf("%s %s is %w; its operator can allow it with --allow-net", request.Method, &plain, errRefused)
	}
	if err := n.checkPush(request, &plain); err != nil {
		return nil, err
	}
	if request.Host != request.URL.Host { // one address can serve many sites
		return nil, fmt.Errorf("a Host header for another site is %w", errRefused)
	}
	request = request.Clone(request.Context())
	for i, r := range n.credentials {
		// A rule without a scheme is for TLS alone, or a script could have the secret sent in the clear. TRACE would echo it.
		if r.matches(request.Method, request.URL) && (r.scheme != "" || request.URL.Scheme == "https") && !strings.EqualFold(request.Method, http.MethodTrace) {
			for name, values := range n.Credentials[i].Header {
				request.Header[http.CanonicalHeaderKey(name)] = values
			}
		}
	}
	return n.Transport.RoundTrip(request)
}

// dialChecked connects to the very address that it has judged, so that a name cannot change in between.
func (n *network) dialChecked(ctx context.Context, _, address string) (net.Conn, error) {
	host, port, _ := net.SplitHostPort(address)
	addresses, err := n.lookup(ctx, "ip", host)
	if err != nil {
		return nil, &net.DNSError{Name: host} // the resolver's own error names the host's servers
	}
	for _, ip := range addresses {
		if ip = ip.Unmap(); isPublic(ip) || n.allowsAddress(ip, port) {
			var conn net.Conn
			if conn, err = n.dial(ctx, "tcp", net.JoinHostPort(ip.String(), port)); err == nil {
				return conn, nil
			}
		} else if err == nil {
			err = fmt.Errorf("%s has a private address, which is %w; its operator can allow that address with --allow-net", host, errRefused)
		}
	}
	return nil, cmp.Or(err, error(&net.DNSError{Name: host}))
}

func (n *network) allowsAddress(ip netip.Addr, port string) bool {
	return slices.ContainsFunc(n.allow, func(r rule) bool {
		allowed, err := netip.ParseAddr(r.host)
		return (err == nil && allowed.Unmap() == ip || r.host == "localhost" && ip.IsLoopback()) && (r.port == port || r.port == "" && (port == "80" || port == "443"))
	})
}

func isPublic(ip netip.Addr) bool {
	// Reserved and shared ranges, and those of IPv6 that stand for an IPv4 address.
	for prefix := range strings.FieldsSeq("0.0.0.0/8 100.64.0.0/10 192.0.0.0/24 198.18.0.0/15 240.0.0.0/4 ::/96 64:ff9b::/96 64:ff9b:1::/48 2001::/32 2002::/16 fec0::/10") {
		if netip.MustParsePrefix(prefix).Contains(ip.WithZone("")) {
			return false
		}
	}
	return ip.IsGlobalUnicast() && !ip.IsPrivate()
}
