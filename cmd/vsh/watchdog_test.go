package main

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/vsh/vsh/internal/kernel/budget"
)

func TestARunThatOutlastsItsLimitEndsTheProgram(t *testing.T) {
	breached, cancel := context.WithCancelCause(t.Context())
	cancel(&budget.Breach{Limit: budget.Memory, Max: 1 << 20})
	for want, ctx := range map[outcome]context.Context{
		{124, "", "vsh: time limit of 0.001s reached\n"}:  t.Context(),
		{137, "", "vsh: memory limit of 1 MiB reached\n"}: breached,
	} {
		var stderr strings.Builder
		status := make(chan int)
		stop := program{stderr: &stderr}.watch(ctx, time.Millisecond, func(n int) { status <- n })
		assert.Equal(t, want, outcome{status: <-status, stderr: stderr.String()})
		stop()
	}
}
