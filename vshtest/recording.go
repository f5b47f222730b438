package vshtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

const recordingVersion = 1

// The headers of requests are not kept, as they hold credentials.
type exchange struct {
	Method      string      `json:"method"`
	URL         string      `json:"url"`
	RequestBody []byte      `json:"requestBody,omitempty"`
	Status      int         `json:"status"`
	Header      http.Header `json:"header"`
	Body        []byte      `json:"body"`
}

type recording struct {
	Version   int        `json:"version"`
	Exchanges []exchange `json:"exchanges"`

	mu   sync.Mutex
	t    testing.TB
	live http.RoundTripper // nil when it replays
}

// Recording returns a transport for curl.Config that answers from a file, each exchange once and
// in order, and fails the test on any other request. With -update it uses live and writes the file.
func Recording(t testing.TB, path string, live http.RoundTripper) http.RoundTripper {
	t.Helper()
	r := &recording{t: t}
	if updating() {
		r.Version, r.live = recordingVersion, live
		t.Cleanup(func() {
			data, err := json.MarshalIndent(r, "", "  ")
			if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, append(data, '\n'), 0o644)); err != nil {
				t.Errorf("vshtest: %v", err)
			}
		})
		return r
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), r)
	}
	if err == nil && r.Version != recordingVersion {
		err = fmt.Errorf("its version is %d, and this vsh reads %d", r.Version, recordingVersion)
	}
	if err != nil {
		t.Fatalf("vshtest: the recording %s: %v", path, err)
	}
	return r
}

func (r *recording) RoundTrip(request *http.Request) (_ *http.Response, err error) {
	e := exchange{Method: request.Method, URL: request.URL.Redacted()}
	if request.Body != nil {
		e.RequestBody, err = io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(e.RequestBody))
	}
	if err == nil && r.live != nil {
		err = r.record(&e, request)
	} else if err == nil {
		err = r.replay(&e)
	}
	if err != nil {
		return nil, err
	}
	return &http.Response{Proto: "HTTP/1.1", StatusCode: e.Status, Status: fmt.Sprint(e.Status, " ", http.StatusText(e.Status)),
		Header: e.Header, Body: io.NopCloser(bytes.NewReader(e.Body)), ContentLength: int64(len(e.Body))}, nil
}

func (r *recording) record(e *exchange, request *http.Request) error {
	response, err := r.live.RoundTrip(request)
	if err != nil {
		return err
	}
	e.Body, err = io.ReadAll(response.Body)
	e.Status, e.Header = response.StatusCode, response.Header
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Exchanges = append(r.Exchanges, *e)
	return errors.Join(err, response.Body.Close())
}

func (r *recording) replay(e *exchange) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.Exchanges, func(kept exchange) bool {
		return kept.Method == e.Method && kept.URL == e.URL && bytes.Equal(kept.RequestBody, e.RequestBody)
	})
	if i < 0 {
		r.t.Errorf("vshtest: %s %s is not in the recording", e.Method, e.URL)
		return errors.New("the test has no recording of this request")
	}
	*e = r.Exchanges[i]
	r.Exchanges = slices.Delete(r.Exchanges, i, i+1)
	return nil
}
