//go:build js

// Command vsh-js is the WebAssembly half of the npm package. src/runtime.ts is its only caller.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"strings"
	"syscall"
	"syscall/js"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

// A call is one request from JavaScript.
type call struct {
	ctx    context.Context
	method string
	target any
	params string   // JSON
	data   []byte   // the request's bytes
	hooks  js.Value // functions, none of which throws
}

// There is one thread and no preemption, so these need no lock.
var (
	objects    map[int]any
	lastHandle int
)

func register(object any) int {
	lastHandle++
	objects[lastHandle] = object
	return lastHandle
}

func main() {
	debug.SetGCPercent(200)
	objects = map[int]any{}
	cancels := map[int]context.CancelFunc{}
	start := js.FuncOf(func(_ js.Value, args []js.Value) any {
		request := args[0]
		id, handle := request.Get("id").Int(), request.Get("handle").Int()
		ctx, cancel := context.WithCancel(context.Background())
		cancels[id] = cancel
		c := &call{ctx, request.Get("method").String(), objects[handle], request.Get("params").String(), toGo(request.Get("data")), request.Get("hooks")}
		if c.method == "close" {
			delete(objects, handle)
		}
		go func() {
			defer cancel()
			defer delete(cancels, id)
			c.answer(request)
		}()
		return nil
	})
	cancel := js.FuncOf(func(_ js.Value, args []js.Value) any {
		if cancel := cancels[args[0].Int()]; cancel != nil {
			cancel()
		}
		return nil
	})
	js.Global().Call("ready", start, cancel)
	select {}
}

func (c *call) answer(request js.Value) {
	defer func() {
		if fault := recover(); fault != nil {
			request.Call("reject", "internal", fmt.Sprint(fault))
		}
	}()
	value, err := c.dispatch()
	if err != nil {
		request.Call("reject", codeOf(err), strings.TrimPrefix(err.Error(), "vsh: "))
	} else if data, isBytes := value.([]byte); isBytes {
		request.Call("resolve", toJS(data))
	} else {
		request.Call("resolve", encode(value))
	}
}

func (c *call) dispatch() (any, error) {
	switch target := c.target.(type) {
	case *vsh.Shell:
		return c.onShell(target)
	case toolSet:
		return c.onTools(target)
	case *process:
		return target.serve(c)
	}
	switch c.method {
	case "create", "load", "openTools":
		return c.open()
	case "close":
		return nil, nil
	}
	return nil, vsh.ErrClosed
}

type argumentError struct{ error }

func (e argumentError) Unwrap() error { return e.error }

func (c *call) decode(params any) error {
	decoder := json.NewDecoder(strings.NewReader(c.params))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(params)
	if wrong := (*json.UnmarshalTypeError)(nil); errors.As(err, &wrong) {
		return argumentError{fmt.Errorf("%s cannot be this %s", wrong.Field, wrong.Value)}
	} else if err != nil {
		return argumentError{errors.New(strings.Replace(err.Error(), "json: unknown field", "unknown option", 1))}
	}
	return nil
}

// codeOf names an error as the HTTP server does, where that has the same one.
func codeOf(err error) string {
	switch {
	case errors.Is(err, vsh.ErrBadState):
		return "bad_state"
	case errors.As(err, new(loadError)):
		return "load_failed"
	case errors.As(err, new(argumentError)):
		return "bad_request"
	case errors.Is(err, vsh.ErrClosed):
		return "closed"
	case errors.Is(err, context.Canceled):
		return "canceled"
	case errors.Is(err, vfs.ErrConflict):
		return "conflict"
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, vfs.ErrNoChange):
		return "no_such_file"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return "denied"
	case errors.Is(err, syscall.ENOSPC):
		return "disk_full"
	}
	return "io"
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func toGo(array js.Value) []byte {
	if array.IsUndefined() {
		return nil
	}
	data := make([]byte, array.Length())
	js.CopyBytesToGo(data, array)
	return data
}

func toJS(data []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}
