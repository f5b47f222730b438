// Package bridge serves package binding on a pair of pipes, for the Python package, whose child
// process it is. The two are released together, so the protocol is private and has no version.
//
// A message is a line of JSON, and then as many bytes as its "size" says. The parent sends calls,
// each with an id, and may cancel one. The child sends their answers, in any order, and events:
// a chunk of a run's output, which the parent acknowledges, and the start or the death of a command.
package bridge

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/vsh/vsh/internal/app/binding"
	"github.com/vsh/vsh/internal/app/spec"
)

type request struct {
	ID     int
	Handle int
	Method string // "cancel" and "acknowledge" are about the call that has the id
	Params json.RawMessage
	Stream bool // send a run's output as events
	Size   *int // nil if there is no data
}

type message map[string]any

// A connection lasts until the parent closes its end, as it does by dying.
type connection struct {
	table binding.Table

	writing sync.Mutex
	out     io.Writer

	mu    sync.Mutex
	calls map[int]*call
}

// A call is one that has not been answered yet.
type call struct {
	ctx          context.Context
	cancel       context.CancelFunc
	acknowledged chan struct{}
}

// Serve answers calls until in ends, and then closes all shells.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	c := &connection{out: out, calls: map[int]*call{}}
	defer c.table.Close()
	ctx, cancelAll := context.WithCancel(ctx)
	defer cancelAll()
	reader := bufio.NewReaderSize(in, 64<<10)
	for {
		r, data, err := readRequest(reader)
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading a call: %w", err)
		}
		c.accept(ctx, r, data)
	}
}

func readRequest(in *bufio.Reader) (r request, data []byte, err error) {
	line, err := in.ReadBytes('\n')
	if err != nil {
		return r, nil, err
	}
	if err := json.Unmarshal(line, &r); err != nil || r.Size == nil {
		return r, nil, err
	}
	data = make([]byte, max(*r.Size, 0))
	_, err = io.ReadFull(in, data)
	return r, data, err
}

// accept never waits, so that a cancellation can overtake the call that it is for.
func (c *connection) accept(ctx context.Context, r request, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	earlier := c.calls[r.ID]
	switch r.Method {
	case "cancel":
		if earlier != nil {
			earlier.cancel()
		}
	case "acknowledge":
		if earlier != nil && len(earlier.acknowledged) == 0 {
			earlier.acknowledged <- struct{}{}
		}
	default:
		started := &call{acknowledged: make(chan struct{}, 1)}
		started.ctx, started.cancel = context.WithCancel(ctx)
		c.calls[r.ID] = started
		go c.answer(started, r, data)
	}
}

func (c *connection) answer(started *call, r request, data []byte) {
	defer started.cancel()
	bound := &binding.Call{
		Context: started.ctx,
		Handle:  r.Handle,
		Method:  r.Method,
		Params:  r.Params,
		Data:    data,
		Caller:  parent{c, r.ID},
	}
	if r.Stream {
		bound.Stdout = stream{c, started, r.ID, "stdout"}
		bound.Stderr = stream{c, started, r.ID, "stderr"}
	}
	answer, err := c.table.Serve(bound)
	c.mu.Lock()
	delete(c.calls, r.ID)
	c.mu.Unlock()
	content, isBytes := answer.([]byte)
	switch {
	case err != nil:
		code, text := binding.Explain(err)
		c.send(message{"id": r.ID, "code": code, "error": text}, nil)
	case isBytes:
		c.send(message{"id": r.ID, "size": len(content)}, content)
	default:
		c.send(message{"id": r.ID, "result": answer}, nil)
	}
}

// send ignores a failure: the parent has then gone, and Serve is about to find that out.
func (c *connection) send(m message, data []byte) {
	line, err := json.Marshal(m)
	if err != nil {
		line, _ = json.Marshal(message{"id": m["id"], "code": "internal", "error": err.Error()})
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = c.out.Write(append(line, '\n'))
	if len(data) > 0 {
		_, _ = c.out.Write(data)
	}
}

// A stream sends one chunk at a time, so a script writes no faster than the parent reads.
type stream struct {
	connection *connection
	call       *call
	id         int
	name       string
}

func (s stream) Write(data []byte) (int, error) {
	s.connection.send(message{"id": s.id, "event": s.name, "size": len(data)}, data)
	select {
	case <-s.call.acknowledged:
		return len(data), nil
	case <-s.call.ctx.Done():
		return 0, s.call.ctx.Err()
	}
}

// A parent is the caller of the shell that the call with this id opened.
type parent struct {
	connection *connection
	opener     int
}

func (parent) Parts(spec.Spec) (spec.Parts, error) { return spec.Parts{}, nil }

func (parent) Content(_ context.Context, file binding.GivenFile) ([]byte, error) {
	return file.Data, nil
}

func (p parent) StartCommand(handle int, invocation binding.Invocation) (kill func()) {
	p.connection.send(message{"event": "command", "opener": p.opener, "process": handle, "invocation": invocation}, nil)
	return func() { p.connection.send(message{"event": "killed", "process": handle}, nil) }
}
