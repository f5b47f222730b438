package server

import (
	"slices"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/capture"
)

// An output is one of a run's streams. It keeps what the result will show, and sends all of it as
// events, in whole characters, if the client wants those.
type output struct {
	c         *call
	name      string
	kept      *capture.Buffer
	uncharged int // how much more of it would be kept
	partial   []byte
}

func (c *call) newOutput(name string, limit int) *output {
	return &output{c: c, name: name, kept: capture.New(limit), uncharged: limit}
}

func (o *output) Write(data []byte) (int, error) {
	const copies = 3 // the buffer has room to spare, and then there is the result's string
	growth := min(len(data), o.uncharged)
	o.uncharged -= growth
	if growth > 0 {
		if err := o.c.charge(copies * int64(growth)); err != nil {
			o.c.cancel(err)
			return 0, err
		}
	}
	_, _ = o.kept.Write(data)
	if o.c.events == nil {
		return len(data), nil
	}
	for part := range slices.Chunk(data, piece) {
		if err := o.send(part); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func (o *output) send(data []byte) error {
	text := append(o.partial, data...)
	end := len(text)
	for start := max(0, end-utf8.UTFMax+1); start < end; start++ {
		if !utf8.FullRune(text[start:]) {
			end = start
		}
	}
	err := o.c.events.text(o.name, string(text[:end]))
	o.partial = append(text[:0], text[end:]...)
	return err
}

func (o *output) finish() string {
	if len(o.partial) > 0 {
		_ = o.c.events.text(o.name, string(o.partial)) // a failure has cancelled the call
	}
	return o.kept.String()
}
