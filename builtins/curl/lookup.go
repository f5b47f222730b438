package curl

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
)

// RefusePrivate returns config's Transport with a check before each request: a name with a private
// address that is not itself allowed is refused. It is for a transport that cannot be told which
// address to dial, such as JavaScript's fetch, so a name could still change in between.
func RefusePrivate(config Config, lookup func(ctx context.Context, host string) ([]netip.Addr, error)) (http.RoundTripper, error) {
	n, err := newNetwork(config)
	if err != nil {
		return nil, err
	}
	return &checkedTransport{network: n, next: config.Transport, resolve: lookup}, nil
}

type checkedTransport struct {
	network *network
	next    http.RoundTripper
	resolve func(ctx context.Context, host string) ([]netip.Addr, error)
}

func (t *checkedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	host, port := request.URL.Hostname(), request.URL.Port()
	if port == "" {
		port = defaultPort(request.URL.Scheme)
	}
	addresses, err := t.resolve(request.Context(), host)
	if err != nil {
		return nil, &net.DNSError{Name: host}
	}
	for _, ip := range addresses {
		if !isPublic(ip.Unmap()) && !t.network.allowsAddress(ip.Unmap(), port) {
			return nil, fmt.Errorf("%s has a private address, which is %w; its operator can allow that address", host, errRefused)
		}
	}
	return t.next.RoundTrip(request)
}
