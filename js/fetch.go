//go:build js && git

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"strings"
	"syscall/js"

	"github.com/vsh/vsh/builtins/curl"
	"github.com/vsh/vsh/internal/app/spec"
)

// useFetch sends the requests that the network's rules allow through src/network.ts.
func useFetch(parts *spec.Parts, network spec.Network, hooks js.Value) (err error) {
	transport := fetcher{hooks}
	parts.Transport, err = curl.RefusePrivate(curl.Config{Allow: network.Allow, Transport: transport}, transport.lookup)
	return err
}

type fetcher struct{ hooks js.Value }

// lookup gives no address where JavaScript has no resolver.
func (f fetcher) lookup(ctx context.Context, host string) (addresses []netip.Addr, err error) {
	found, err := ask(ctx, f.hooks, "lookup", host)
	if err != nil {
		return nil, err
	}
	for text := range strings.FieldsSeq(found.String()) {
		address, err := netip.ParseAddr(text)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// lastExchange numbers the requests, which src/network.ts keeps until they are ended.
var lastExchange int

func (f fetcher) RoundTrip(request *http.Request) (*http.Response, error) {
	payload := js.Null()
	if request.Body != nil {
		data, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		payload = toJS(data)
	}
	ctx := request.Context()
	trace := httptrace.ContextClientTrace(ctx)
	if trace != nil && trace.GotConn != nil { // fetch does not tell when it has connected, so curl must not wait for that
		trace.GotConn(httptrace.GotConnInfo{})
	}
	address := *request.URL
	address.User = nil // fetch refuses it, and it is in a header already
	lastExchange++
	body := &fetchedBody{fetcher: f, ctx: ctx, id: lastExchange}
	answer, err := ask(ctx, f.hooks, "send", body.id, request.Method, address.String(), encode(request.Header), payload)
	if err != nil {
		_ = body.Close()
		if reason, ok := strings.CutPrefix(err.Error(), "unreachable: "); ok {
			return nil, &net.OpError{Op: "dial", Err: fmt.Errorf("%s", reason)}
		}
		return nil, err
	}
	return newResponse(answer.String(), body)
}

func newResponse(description string, body io.ReadCloser) (*http.Response, error) {
	var head struct {
		Status  int
		Headers [][2]string
	}
	if err := json.Unmarshal([]byte(description), &head); err != nil {
		return nil, err
	}
	response := &http.Response{
		Status:        fmt.Sprint(head.Status, " ", http.StatusText(head.Status)),
		StatusCode:    head.Status,
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        http.Header{},
		ContentLength: -1,
		Body:          body,
	}
	for _, header := range head.Headers {
		response.Header.Add(header[0], header[1])
	}
	if response.Header.Get("Content-Encoding") != "" { // fetch has undone it
		response.Header.Del("Content-Encoding")
		response.Header.Del("Content-Length")
	}
	return response, nil
}

// A fetchedBody takes one chunk at a time from JavaScript, so that the limit on a body's size holds.
type fetchedBody struct {
	fetcher
	ctx    context.Context
	id     int
	unread []byte
}

func (b *fetchedBody) Read(buffer []byte) (int, error) {
	for len(b.unread) == 0 {
		chunk, err := ask(b.ctx, b.hooks, "receive", b.id)
		if err != nil {
			return 0, err
		}
		if chunk.IsUndefined() {
			return 0, io.EOF
		}
		b.unread = toGo(chunk)
	}
	n := copy(buffer, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

func (b *fetchedBody) Close() error {
	_, err := ask(context.Background(), b.hooks, "end", b.id)
	return err
}
