//go:build js

package main

import (
	"context"
	"errors"
	"syscall/js"
)

// ask calls one of the services of src/options.ts, and waits for its promise or for the end of ctx.
func ask(ctx context.Context, hooks js.Value, service string, args ...any) (js.Value, error) {
	answers := make(chan []js.Value, 1)
	var report js.Func
	report = js.FuncOf(func(_ js.Value, answer []js.Value) any {
		report.Release()
		answers <- answer
		return nil
	})
	hooks.Call("ask", service, args, report)
	select {
	case answer := <-answers:
		value, failure := answer[0], answer[1]
		if !failure.IsUndefined() {
			return js.Undefined(), errors.New(failure.String())
		}
		return value, nil
	case <-ctx.Done():
		return js.Undefined(), ctx.Err()
	}
}
