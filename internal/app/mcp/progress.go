package mcp

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vsh/vsh/tool"
)

const progressInterval = time.Second

// A Notifier sends the client a progress notification about the call that ctx belongs to.
type Notifier func(ctx context.Context, progress *sdk.ProgressNotificationParams) error

// reportProgress tells a client that asked for it, until stop is called, how many seconds the call
// has taken and what it last printed. Clients also take that as a reason not to time the call out.
func reportProgress(ctx context.Context, token any, notify Notifier) (_ context.Context, stop func()) {
	if token == nil {
		return ctx, func() {}
	}
	output := &tail{}
	ended := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		for start := time.Now(); ; {
			select {
			case <-ended:
				return
			case <-ticker.C:
			}
			elapsed := time.Since(start).Round(time.Millisecond)
			message := output.lastLine()
			if message == "" {
				message = fmt.Sprintf("running for %v", elapsed.Round(time.Second))
			}
			if notify(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: elapsed.Seconds(), Message: message}) != nil {
				return
			}
		}
	})
	return tool.WatchOutput(ctx, output), func() {
		close(ended)
		reporter.Wait() // none may follow the result
	}
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(data []byte) (int, error) {
	const most = 200
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, data[max(0, len(data)-most):]...)
	t.kept = append(t.kept[:0], t.kept[max(0, len(t.kept)-most):]...)
	return len(data), nil
}

// lastLine leaves out control characters, as clients print it on a terminal.
func (t *tail) lastLine() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := bytes.TrimSpace(t.kept)
	line := string(text[bytes.LastIndexAny(text, "\r\n")+1:])
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, line)
}
