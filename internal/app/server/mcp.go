package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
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

// An MCP session is a stored shell and nothing more, so it survives restarts and moves between
// replicas. The SDK answers each request statelessly, into a buffer that is sent after the commit.
const sessionHeader = "Mcp-Session-Id"

func (h *hold) openTools(s settings, config vsh.Config) (err error) {
	if s.Limits.Output == 0 && h.tenant.terms.Limits.Output == 0 {
		config.Limits.Output = 0 // the dialect's own suits a model better
	}
	if config.Workspace == nil { // or a dialect might make a folder on the host
		config.Workspace = afero.NewMemMapFs()
	}
	if h.tools, err = tool.Open(s.Dialect, tool.Options{Shell: config, Overlay: true, Identity: h.c.caller().Identity}, nil); err != nil {
		return err
	}
	return h.tools.WithShell(func(sh *vsh.Shell) error {
		h.sh = sh
		return nil
	})
}

func (c *call) joinSession() error {
	if id := c.r.Header.Get(sessionHeader); id != "" {
		return c.setShell(id)
	}
	return badRequest("%s is missing; start with initialize, or use /v1/shells/{id}/mcp", sessionHeader)
}

func (c *call) mcp() error {
	b, err := c.body(maxJSON)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(b)
	if err != nil {
		return err
	}
	decoded, err := jsonrpc.DecodeMessage(data)
	request, isRequest := decoded.(*jsonrpc.Request)
	switch {
	case err != nil || !isRequest:
		return badRequest("the body must be one JSON-RPC request or notification")
	case c.id != "":
	case request.Method == "initialize":
		if err = c.createWith(settings{Dialect: cmp.Or(c.r.URL.Query().Get("dialect"), "vsh")}); err == nil {
			c.Header().Set(sessionHeader, c.id)
		}
	default:
		err = c.joinSession()
	}
	if err != nil {
		return err
	} else if !request.IsCall() {
		return c.notify(request)
	}
	c.rpcID = request.ID.Raw()
	changes, open := request.Method == "tools/call", c.view
	if changes {
		open = c.edit
	}
	h, err := open()
	if err != nil {
		return err
	} else if h.tools == nil {
		return fail(http.StatusConflict, "conflict", `the shell has no tools; make one with {"dialect": "vsh"}`)
	}
	h.touched = changes
	reply := c.exchange(h.tools, data)
	if changes {
		h.limitJobs()
		if err := h.commit("", nil); err != nil {
			return err
		}
	}
	maps.Copy(c.Header(), reply.header)
	return c.send(reply.status, reply.header.Get("Content-Type"), reply.Bytes())
}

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
	server := mcp.NewServer(tools)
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

// endSession keeps a shell that has pending changes, as clients end their sessions unasked.
func (c *call) endSession() error {
	if err := c.joinSession(); err != nil {
		return err
	}
	h, err := c.view()
	if err != nil {
		return err
	} else if len(h.sh.Changes()) > 0 {
		return c.done()
	}
	c.end()
	return c.delete()
}
