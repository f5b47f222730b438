//go:build js

// Command vsh-js is the WebAssembly half of the npm package. src/runtime.ts is its only caller.
package main

import (
	"context"
	"encoding/json"
	"io"
	"runtime/debug"
	"syscall/js"

	"github.com/vsh/vsh/internal/app/binding"
)

func main() {
	debug.SetGCPercent(200)
	var table binding.Table
	cancels := map[int]context.CancelFunc{} // there is one thread and no preemption, so it needs no lock
	start := js.FuncOf(func(_ js.Value, args []js.Value) any {
		request := args[0]
		id := request.Get("id").Int()
		ctx, cancel := context.WithCancel(context.Background())
		cancels[id] = cancel
		call := newCall(ctx, request)
		go func() {
			defer cancel()
			defer delete(cancels, id)
			answer(&table, call, request)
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

func newCall(ctx context.Context, request js.Value) *binding.Call {
	hooks := request.Get("hooks")
	return &binding.Call{
		Context: ctx,
		Handle:  request.Get("handle").Int(),
		Method:  request.Get("method").String(),
		Params:  []byte(request.Get("params").String()),
		Data:    toGo(request.Get("data")),
		Stdout:  streamTo(hooks.Get("stdout")),
		Stderr:  streamTo(hooks.Get("stderr")),
		Caller:  caller{hooks},
	}
}

func answer(table *binding.Table, call *binding.Call, request js.Value) {
	value, err := table.Serve(call)
	data, isBytes := value.([]byte)
	switch {
	case err != nil:
		code, message := binding.Explain(err)
		request.Call("reject", code, message)
	case isBytes:
		request.Call("resolve", toJS(data))
	default:
		request.Call("resolve", encode(value))
	}
}

type stream struct{ hook js.Value }

func streamTo(hook js.Value) io.Writer {
	if !hook.Truthy() {
		return nil
	}
	return stream{hook}
}

func (s stream) Write(data []byte) (int, error) {
	s.hook.Invoke(toJS(data))
	return len(data), nil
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
