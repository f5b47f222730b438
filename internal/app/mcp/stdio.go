package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vsh/vsh/tool"
)

// Serve speaks to one client, a message to a line, until its input or ctx ends. Calls that are still running are then cancelled.
func Serve(ctx context.Context, set *tool.Set, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	server := NewServer(set, nil)
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(call context.Context, method string, request sdk.Request) (sdk.Result, error) {
			call, stop := context.WithCancel(call)
			defer stop()
			defer context.AfterFunc(ctx, stop)()
			return next(call, method, request)
		}
	})
	c := &lines{out: out, incoming: make(chan jsonrpc.Message), closed: make(chan struct{}), answered: make(chan struct{}, 1), waiting: map[jsonrpc.ID]bool{}}
	go c.receive(in)
	if err := server.Run(ctx, c); err != nil && ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// lines is a stdio transport. The SDK's own ends the session at a malformed or very long line,
// and drops the answers to what a client sent just before it closed its output.
type lines struct {
	incoming chan jsonrpc.Message
	answered chan struct{}
	closed   chan struct{}
	once     sync.Once

	mu      sync.Mutex
	out     io.Writer
	waiting map[jsonrpc.ID]bool
}

func (c *lines) Connect(context.Context) (sdk.Connection, error) { return c, nil }
func (c *lines) SessionID() string                               { return "" }

func (c *lines) Close() error {
	c.once.Do(func() { close(c.closed) })
	return nil
}

func (c *lines) receive(in io.Reader) {
	defer close(c.incoming)
	for reader := bufio.NewReader(in); ; {
		line, err := readLine(reader)
		if message := c.decode(line); message != nil {
			select {
			case c.incoming <- message:
			case <-c.closed:
				return
			}
		}
		if err != nil {
			c.awaitAnswers()
			return
		}
	}
}

// readLine returns only the start of a line that is too long, which is then no message.
func readLine(reader *bufio.Reader) (line []byte, err error) {
	const maxLine = 128 << 20
	for err = bufio.ErrBufferFull; err == bufio.ErrBufferFull; {
		var part []byte
		if part, err = reader.ReadSlice('\n'); len(line) < maxLine {
			line = append(line, part...)
		}
	}
	return line, err
}

func (c *lines) decode(line []byte) jsonrpc.Message {
	if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) == 0 {
		return nil
	}
	message, err := jsonrpc.DecodeMessage(line)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		_, _ = io.WriteString(c.out, `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"a line must be one JSON-RPC message, of at most 128 MiB"}}`+"\n")
		return nil
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		c.waiting[request.ID] = true
	}
	return message
}

func (c *lines) awaitAnswers() {
	const grace = 1500 * time.Millisecond // clients wait 2 s before they send SIGTERM
	for deadline := time.After(grace); ; {
		c.mu.Lock()
		left := len(c.waiting)
		c.mu.Unlock()
		if left == 0 {
			return
		}
		select {
		case <-c.answered:
		case <-deadline:
			return
		}
	}
}

func (c *lines) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-c.incoming:
		if ok {
			return message, nil
		}
	case <-c.closed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return nil, io.EOF
}

func (c *lines) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err = c.out.Write(append(data, '\n'))
	if response, ok := message.(*jsonrpc.Response); ok {
		delete(c.waiting, response.ID)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
	return err
}
