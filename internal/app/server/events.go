package server

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/vsh/vsh/internal/app/server/store"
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

// write sends parts as one message.
func (e *events) write(parts ...store.Data) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if header := e.c.Header(); e.c.status == 0 {
		header.Set("Content-Type", "text/event-stream")
		header.Set("Cache-Control", "no-store")
		header.Set("X-Accel-Buffering", "no")
	}
	defer e.c.Flush()
	for _, part := range parts {
		if _, err := part.WriteTo(e.c); err != nil {
			return err
		}
	}
	return nil
}

func (e *events) send(name string, value any) error {
	return e.sendText(name, store.Bytes(encode(value)))
}

// sendText sends a line of JSON.
func (e *events) sendText(name string, line store.Data) error {
	return e.write(store.Bytes("event: "+name+"\ndata: "), line, store.Bytes("\n"))
}

func (e *events) text(name, text string) error {
	for text != "" {
		end := endOfPiece(text)
		if err := e.send(name, map[string]string{"text": text[:end]}); err != nil {
			return err
		}
		text = text[end:]
	}
	return nil
}

// keepAlive sends comments until it is stopped, so that proxies do not cut a quiet run.
func (e *events) keepAlive() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var ticking sync.WaitGroup
	ticking.Go(func() { every(ctx, 15*time.Second, func(context.Context) { _ = e.write(store.Bytes(":\n\n")) }) })
	return func() {
		cancel()
		ticking.Wait()
	}
}
