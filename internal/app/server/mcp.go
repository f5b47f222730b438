package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/afero"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/mcp"
	"github.com/vsh/vsh/tool"
)

// The SDK answers each request statelessly, into a buffer that is sent after the commit. Only
// tools/call takes the shell's turn, so no other request waits for a call or holds one up.

var errNoTools = fail(http.StatusConflict, "conflict", `the shell has no tools; make one with {"dialect": "vsh"}`)

func (h *hold) openTools(s settings, config vsh.Config) (err error) {
	if s.Limits.Output == 0 && h.tenant.terms.Limits.Output == 0 {
		config.Limits.Output = 0 // the dialect's own suits a model better
	}
	if config.Workspace == nil { // or a dialect might make a folder on the host
		config.Workspace = afero.NewMemMapFs()
	}
	options := tool.Options{Shell: config, Overlay: true, Offline: h.tenant.terms.IsOffline(), Identity: h.c.caller().Identity}
	if h.tools, err = tool.Open(s.Dialect, options, nil); err != nil {
		return err
	}
	return h.tools.WithShell(func(sh *vsh.Shell) error {
		h.sh = sh
		return nil
	})
}

// checkOrigin refuses a request that a page of another site has made, as the protocol requires.
func (c *call) checkOrigin() error {
	if http.NewCrossOriginProtection().Check(c.r) != nil {
		return fail(http.StatusForbidden, "forbidden", "the request comes from a page of another origin")
	}
	return nil
}

func (c *call) mcp() error {
	if err := c.checkOrigin(); err != nil {
		return err
	}
	data, err := c.readJSON()
	if err != nil {
		return err
	}
	decoded, err := jsonrpc.DecodeMessage(data)
	request, isRequest := decoded.(*jsonrpc.Request)
	if err != nil || !isRequest {
		return badRequest("the body must be one JSON-RPC request or notification")
	}
	if err := c.findSession(request.Method); err != nil {
		return err
	}
	if !request.IsCall() {
		return c.notify(request)
	}
	c.rpcID = request.ID.Raw()
	answer := c.answerAside
	if request.Method == "tools/call" {
		answer = c.callTool
	}
	reply, err := answer(request.Method, data)
	if c.status != 0 {
		return c.endStream(reply, err)
	}
	if err != nil {
		return err
	}
	maps.Copy(c.Header(), reply.header)
	return c.send(reply.status, reply.header.Get("Content-Type"), reply.Bytes())
}

// answerAside answers what needs only the shell's settings.
func (c *call) answerAside(method string, data []byte) (*bufferedReply, error) {
	record, err := c.record()
	if err != nil {
		return nil, storeFailure(err)
	}
	var s settings
	if err := json.Unmarshal(record.Settings, &s); err != nil {
		return nil, err
	}
	if s.Dialect == "" {
		return nil, errNoTools
	}
	blank := &hold{resident: &resident{}, c: c}
	defer blank.unload()
	if method == "tools/list" {
		if err := blank.start(record); err != nil {
			return nil, err
		}
	}
	return c.exchange(blank.tools, data), nil
}

func (c *call) callTool(_ string, data []byte) (*bufferedReply, error) {
	h, err := c.edit()
	if err != nil {
		return nil, err
	}
	if h.tools == nil {
		return nil, errNoTools
	}
	h.touched = true
	reply := c.exchange(h.tools, data)
	h.limitJobs()
	return reply, h.commit("", nil)
}

// sendProgress turns the answer into a stream of events, which every client must accept.
func (c *call) sendProgress(_ context.Context, progress *sdk.ProgressNotificationParams) error {
	if c.events == nil {
		c.events = &events{c: c}
	}
	return c.events.send("message", map[string]any{"jsonrpc": "2.0", "method": "notifications/progress", "params": progress})
}

// endStream sends the result after notifications. It is too late for an HTTP error.
func (c *call) endStream(reply *bufferedReply, err error) error {
	if err == nil {
		c.end()
		return c.events.send("message", json.RawMessage(reply.Bytes()))
	}
	if c.ctx.Err() != nil {
		err = context.Cause(c.ctx)
	}
	c.end()
	c.failure = explain(err)
	problem := map[string]any{"code": jsonrpc.CodeInternalError, "message": c.failure.Message}
	if errors.Is(err, errWithdrawn) {
		problem["code"] = codeCancelled
	}
	return c.events.send("message", map[string]any{"jsonrpc": "2.0", "id": c.rpcID, "error": problem})
}

const codeCancelled = -32800

// notify needs no turn with the shell, which the request to be cancelled has.
func (c *call) notify(request *jsonrpc.Request) error {
	var params struct {
		RequestID any `json:"requestId"`
	}
	if request.Method == "notifications/cancelled" && json.Unmarshal(request.Params, &params) == nil {
		if id, err := jsonrpc.MakeID(params.RequestID); err == nil && id.IsValid() {
			r := c.cache.enter(c.key())
			defer c.cache.leave(r)
			c.cache.interrupt(r, errWithdrawn, id.Raw())
		}
	}
	c.WriteHeader(http.StatusAccepted)
	return nil
}

type bufferedReply struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *bufferedReply) Header() http.Header    { return r.header }
func (r *bufferedReply) WriteHeader(status int) { r.status = status }

// exchange has the SDK answer one request. No tool is at work once it returns.
func (c *call) exchange(tools *tool.Set, data []byte) *bufferedReply {
	var working sync.Mutex
	server := mcp.NewServer(tools, c.sendProgress)
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			working.Lock()
			defer working.Unlock()
			if err := c.ctx.Err(); err != nil {
				return nil, err
			}
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(c.ctx, cancel)()
			return next(ctx, method, request)
		}
	})
	request, reply := c.r.WithContext(c.ctx), &bufferedReply{header: http.Header{}, status: http.StatusOK}
	request.Body = io.NopCloser(bytes.NewReader(data))
	// A page that rebinds a name has no token, and a proxy on loopback passes on a public Host.
	options := &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: maxJSON}
	sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options).ServeHTTP(reply, request)
	working.Lock()
	defer working.Unlock()
	return reply
}
