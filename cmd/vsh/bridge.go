package main

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/vsh/vsh/internal/app/bridge"
)

// bridge is the child process of the Python package.
func (p program) bridge(ctx context.Context, args []string) int {
	if len(args) > 0 || isTerminal(p.stdin) {
		return p.fail(2, errors.New("vsh bridge is started by the Python package vsh-sandbox, and is of no use by hand"))
	}
	// With SIGPIPE caught, a parent that has gone is an error of a write, and the shells can still be closed.
	ctx, stop := untilSignal(ctx, brokenPipe)
	defer stop()
	if err := bridge.Serve(ctx, lifeline{p.stdin}, p.stdout); err != nil {
		return p.fail(1, err)
	}
	return 0
}

// A lifeline is input whose end means that the parent has gone. The program then ends soon, even if a shell will not close.
type lifeline struct{ io.Reader }

func (l lifeline) Read(b []byte) (int, error) {
	n, err := l.Reader.Read(b)
	if err != nil && exit != nil {
		time.AfterFunc(3*time.Second, func() { exit(1) })
	}
	return n, err
}
