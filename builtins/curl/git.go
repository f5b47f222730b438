package curl

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/vsh/vsh/proc"
)

// GitTransport returns what sends git's requests under the same rules, for git.Config.
// It follows the redirects of a GET, and the response's request has the final address.
func GitTransport(config Config) (func(*proc.Proc, *http.Request) (*http.Response, error), error) {
	n, err := newNetwork(config)
	if err != nil {
		return nil, err
	}
	return n.sendForGit, nil
}

func (n *network) sendForGit(p *proc.Proc, request *http.Request) (*http.Response, error) {
	t := &transfer{network: n, p: p, method: request.Method, header: request.Header, started: p.Now(), maxRedirects: 20}
	if request.Body != nil {
		var body strings.Builder
		if _, err := io.Copy(&body, request.Body); err != nil {
			return nil, err
		}
		t.body = new(body.String())
		t.maxRedirects = -1
	}
	fault := t.setURL(request.URL.String())
	if fault == nil {
		fault = t.open()
	}
	if fault != nil {
		t.close()
		return nil, errors.New(fault.message)
	}
	response := *t.response
	response.Body = gitBody{t}
	return &response, nil
}

// A gitBody is a response that ends at the limit on its size, or when its process does.
type gitBody struct{ t *transfer }

func (b gitBody) Read(data []byte) (int, error) {
	n, err := b.t.Read(data)
	b.t.size += int64(n)
	switch {
	case b.t.size > b.t.MaxResponse:
		return 0, fmt.Errorf("the response is over %d bytes", b.t.MaxResponse)
	case err != nil && err != io.EOF:
		return n, errors.New(b.t.classify(err, partialBody).message)
	}
	return n, err
}

func (b gitBody) Close() error {
	b.t.close()
	return nil
}

func (n *network) parsePushRules() error {
	for _, text := range n.Push {
		r, err := parseRule(text)
		if err != nil {
			return fmt.Errorf("destination %q: %w", text, err)
		}
		n.push = append(n.push, r)
	}
	return nil
}

// checkPush refuses the request that a git push makes, whichever command makes it, unless a rule allows that too.
func (n *network) checkPush(request *http.Request, plain *url.URL) error {
	const service = "git-receive-pack"
	if !strings.Contains(strings.ToLower(request.URL.Path), service) && request.URL.Query().Get("service") != service {
		return nil
	}
	if slices.ContainsFunc(n.push, func(r rule) bool { return r.matches(request.Method, request.URL) }) {
		return nil
	}
	return fmt.Errorf("a push to %s is %w; its operator can allow it with --allow-push", plain.Host, errRefused)
}
