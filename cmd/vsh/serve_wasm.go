package main

import (
	"context"
	"errors"
)

func (p program) serve(context.Context, []string) int {
	return p.fail(2, errors.New("serve cannot work in WebAssembly, which has no sockets to listen on"))
}
