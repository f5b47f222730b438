package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/kernel/budget"
)

// grace is how long a run may take to unwind after a limit.
const grace = 300 * time.Millisecond

// exit ends the process. It is nil in tests, which share theirs.
var exit func(status int)

// hasNothingToKeep reports whether the output, which is streamed, is all that a run leaves.
func (s *settings) hasNothingToKeep() bool {
	return !s.json && !s.shows() && !s.commit && s.state == "" && s.config.Limits.Output == 0 && s.config.Policy == nil
}

// watch ends the program if a run goes on past its time limit, or past the breach that ends ctx:
// a goroutine cannot be stopped within one long operation, or a write that nobody reads.
func (p program) watch(ctx context.Context, timeout time.Duration, exit func(int)) (stop func()) {
	cancel, ended := func() {}, make(chan struct{})
	if timeout = cmp.Or(timeout, vsh.DefaultLimits().Timeout); timeout > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, &budget.Breach{Limit: budget.Time, Max: int64(timeout)})
	}
	forget := context.AfterFunc(ctx, func() {
		breach, ok := errors.AsType[*budget.Breach](context.Cause(ctx))
		if !ok {
			return
		}
		select {
		case <-ended:
		case <-time.After(grace):
			if p.note("%v", breach); breach.Limit == budget.Time {
				exit(124)
			} else {
				exit(137)
			}
		}
	})
	return func() {
		forget()
		close(ended)
		cancel()
	}
}
