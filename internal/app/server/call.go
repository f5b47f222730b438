package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/app/jsonc"
	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/internal/app/wire"
)

const (
	maxJSON = 8 << 20
	// leastRate is the bytes a second that a client must send or take on average.
	leastRate = 32 << 10
)

// A call is a request being answered. It is also its http.ResponseWriter, with time limits.
type call struct {
	*Server
	route   *route
	w       http.ResponseWriter
	r       *http.Request
	control *http.ResponseController
	ctx     context.Context
	cancel  context.CancelCauseFunc
	tenant  *tenant
	id      string       // of the shell
	labels  store.Labels // for the shell that it makes

	chosenID string // of a shell that the call is to make, if not a random one
	rpcID    any    // of an MCP request
	giveUp   time.Time
	working  bool
	admitted bool         // by its tenant's gate
	charged  atomic.Int64 // to its tenant's memory
	pace     pacer
	cleanups []func()
	writing  allowance
	status   int
	unsent   int64 // of an answer whose length was declared
	events   *events
	failure  *failure
}

func (s *Server) newCall(route *route, w http.ResponseWriter, r *http.Request) *call {
	c := &call{Server: s, route: route, w: w, r: r, control: http.NewResponseController(w), writing: allowance{most: s.config.ClientTimeout}}
	c.ctx, c.cancel = context.WithCancelCause(r.Context())
	if r.ContentLength != 0 { // net/http reads what a handler leaves
		_ = c.control.SetReadDeadline(time.Now().Add(s.config.ClientTimeout))
	}
	return c
}

func (c *call) onEnd(cleanup func()) { c.cleanups = append(c.cleanups, cleanup) }

func (c *call) end() {
	cleanups := c.cleanups
	c.cleanups = nil
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

// finish follows the answer, which a slow reader may have kept in memory for long.
func (c *call) finish() {
	c.end()
	if c.admitted {
		c.refund(c.charged.Load())
		c.tenant.gate.leave()
	}
}

const idLength = 26

func (c *call) setShell(id string) error {
	if len(id) != idLength || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") != "" {
		return errNoShell
	}
	c.id = id
	return nil
}

func (c *call) key() store.Key { return store.Key{Tenant: c.tenant.name, ID: c.id} }

// An allowance is how long a client may keep the server waiting. Moving bytes earns it back.
type allowance struct{ most, spent time.Duration }

func (a *allowance) within(setDeadline func(time.Time) error, move func() (int, error)) (int, error) {
	start := time.Now()
	_ = setDeadline(start.Add(a.most - a.spent))
	n, err := move()
	a.spent = max(0, a.spent+time.Since(start)-time.Duration(n)*time.Second/leastRate)
	return n, err
}

func (c *call) Header() http.Header { return c.w.Header() }

func (c *call) WriteHeader(status int) {
	c.status = status
	c.unsent, _ = strconv.ParseInt(c.Header().Get("Content-Length"), 10, 64)
	c.Header().Set("X-Content-Type-Options", "nosniff")
	c.w.WriteHeader(status)
}

func (c *call) Write(data []byte) (written int, err error) {
	if c.status == 0 {
		c.WriteHeader(http.StatusOK)
	}
	for part := range slices.Chunk(data, 64<<10) {
		c.unsent -= int64(len(part))
		if c.unsent == 0 {
			// No wait may follow the last byte, as a proxy then gives the connection to another tenant's request.
			c.pace.leaveTurn()
		}
		n, err := c.timed(func() (int, error) { return c.w.Write(part) })
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

func (c *call) Flush() { _, _ = c.timed(func() (int, error) { return 0, c.control.Flush() }) }

func (c *call) timed(write func() (int, error)) (int, error) {
	n, err := c.pace.transfer(func() (int, error) { return c.writing.within(c.control.SetWriteDeadline, write) })
	if _ = c.control.SetWriteDeadline(time.Time{}); err != nil {
		c.cancel(errGone)
	}
	return n, err
}

func (c *call) limitWrite() { _ = c.control.SetWriteDeadline(time.Now().Add(c.config.ClientTimeout)) }

// send ends the call's hold on its shell and slots, so that a slow reader keeps nobody waiting.
func (c *call) send(status int, contentType string, data []byte) error {
	c.end()
	if c.admitted {
		c.overdraw(int64(cap(data)))
	}
	c.Header().Set("Content-Type", contentType)
	c.WriteHeader(status)
	_, err := c.Write(data)
	return err
}

func (c *call) answer(status int, value any) error {
	return c.send(status, "application/json", encode(value))
}

func (c *call) done() error {
	c.WriteHeader(http.StatusNoContent)
	return nil
}

func encode(value any) []byte {
	var buffer bytes.Buffer
	_ = wire.Encode(&buffer, value) // none of the answers has a value that JSON lacks
	return buffer.Bytes()
}

// A body is a request's, within a size and a pace. Its errors are failures.
type body struct {
	c           *call
	reading     allowance
	limit, read int64
	err         error
}

func (c *call) body(limit int64) (*body, error) {
	b := &body{c: c, reading: allowance{most: c.config.ClientTimeout}, limit: limit}
	if c.r.ContentLength > limit {
		c.Header().Set("Connection", "close")
		return nil, tooLarge(limit)
	} else if c.r.ContentLength == 0 {
		b.err = io.EOF
	}
	return b, nil
}

// Read sets no deadline after the end, where net/http's own read watches for a disconnection.
func (b *body) Read(buffer []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	n, b.err = b.c.pace.transfer(func() (int, error) {
		return b.reading.within(b.c.control.SetReadDeadline, func() (int, error) { return b.c.r.Body.Read(buffer) })
	})
	switch b.read += int64(n); {
	case b.read > b.limit:
		n, b.err = 0, tooLarge(b.limit)
	case errors.Is(b.err, os.ErrDeadlineExceeded):
		b.err = errSlow
	case b.err != nil && b.err != io.EOF:
		b.err = badRequest("the body was cut short")
	}
	return n, b.err
}

// readJSON returns the body, which is charged as it comes.
func (c *call) readJSON() ([]byte, error) {
	b, err := c.body(maxJSON)
	if err != nil {
		return nil, err
	}
	size := int64(piece)
	if c.r.ContentLength >= 0 {
		size = min(size, c.r.ContentLength+1)
	}
	whole := &chargedBuffer{c: c}
	_, err = io.CopyBuffer(whole, b, make([]byte, size))
	if err != nil && (b.err == nil || b.err == io.EOF) { // many clients read no refusal before they have sent all
		c.refund(whole.charged)
		whole.text = bytes.Buffer{}
		_, _ = io.Copy(io.Discard, b)
	}
	return whole.text.Bytes(), err
}

// decode reads a JSON object, for which an empty body may stand.
func (c *call) decode(into any) error {
	data, err := c.readJSON()
	if err != nil {
		return err
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(into)
	mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case !utf8.Valid(data):
		return badRequest("the body is not UTF-8; upload other bytes as a file")
	case err == io.EOF:
		return nil
	case isMistyped && mistyped.Field == "":
		return badRequest("the body must be a JSON object")
	case isMistyped:
		return badRequest("%q must be %s, not %s", strings.TrimPrefix(mistyped.Field, "settings."), jsonc.Describe(mistyped.Type), mistyped.Value)
	case isSyntax || err == io.ErrUnexpectedEOF:
		at := int64(len(data))
		if isSyntax {
			at = syntax.Offset
		}
		return badRequest("malformed JSON at byte %d%s: %v", at, lastField(data), err)
	case err != nil:
		return badRequest("%.200s", strings.TrimPrefix(err.Error(), "json: "))
	case len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0:
		return badRequest("malformed JSON: there is more after the object")
	}
	return nil
}

// lastField names the field of an object at which the data stops being JSON.
func lastField(data []byte) (where string) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	for _, err := decoder.Token(); err == nil; err = decoder.Decode(new(json.RawMessage)) {
		token, _ := decoder.Token()
		name, isName := token.(string)
		if !isName {
			break
		}
		where = `, in or after "` + name[:min(len(name), 40)] + `"`
	}
	return where
}

// idempotencyKey returns the request's, or "".
func (c *call) idempotencyKey() (string, error) {
	key := c.r.Header.Get("Idempotency-Key")
	if len(key) > 255 || strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", badRequest("Idempotency-Key must be at most 255 characters of printable ASCII")
	}
	return key, nil
}
