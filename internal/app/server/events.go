package server

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/capture"
)

// events is an answer in server-sent events. Each has one line of JSON, so no output can forge another.
type events struct {
	mu sync.Mutex
	c  *call
}

func (c *call) offerEvents() {
	if strings.Contains(c.r.Header.Get("Accept"), "text/event-stream") {
		c.events = &events{c: c}
	}
}

func (e *events) write(format string, args ...any) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if header := e.c.Header(); e.c.status == 0 {
		header.Set("Content-Type", "text/event-stream")
		header.Set("Cache-Control", "no-store")
		header.Set("X-Accel-Buffering", "no")
	}
	_, err := fmt.Fprintf(e.c, format, args...)
	e.c.Flush()
	return err
}

func (e *events) send(name string, value any) error {
	return e.write("event: %s\ndata: %s\n", name, encode(value))
}

func (e *events) text(name, text string) error {
	if text == "" {
		return nil
	}
	return e.send(name, map[string]string{"text": text})
}

// keepAlive sends comments until it is stopped, so that proxies do not cut a quiet run.
func (e *events) keepAlive() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var ticking sync.WaitGroup
	ticking.Go(func() { every(ctx, 15*time.Second, func(context.Context) { _ = e.write(":\n\n") }) })
	return func() {
		cancel()
		ticking.Wait()
	}
}

// An output sends one of a run's streams in whole characters, and keeps what the result will show.
type output struct {
	events  *events
	name    string
	kept    *capture.Buffer
	partial []byte
}

func (e *events) output(name string, limit int) *output {
	return &output{events: e, name: name, kept: capture.New(limit)}
}

func (o *output) Write(data []byte) (int, error) {
	_, _ = o.kept.Write(data)
	text := append(o.partial, data...)
	end := len(text)
	for start := max(0, end-utf8.UTFMax+1); start < end; start++ {
		if !utf8.FullRune(text[start:]) {
			end = start
		}
	}
	err := o.events.text(o.name, string(text[:end]))
	o.partial = append(text[:0], text[end:]...)
	return len(data), err
}

func (o *output) finish() string {
	_ = o.events.text(o.name, string(o.partial)) // a failure has cancelled the call
	return o.kept.String()
}
