package prompt

import (
	"context"
	"io"
)

// A keyboard is the terminal's one reader. The editor and the runs take its input in turn, so
// that a read which a run left behind cannot swallow the next command.
type keyboard struct {
	chunks      chan []byte // an empty one is Ctrl-D
	unread      []byte
	interrupted bool
	ended       bool
}

func newKeyboard(terminal io.Reader) *keyboard {
	k := &keyboard{chunks: make(chan []byte)}
	go func() {
		defer close(k.chunks)
		for ends := 0; ends < 100; ends++ { // a terminal that has hung up gives nothing but ends
			buffer := make([]byte, 4096)
			n, err := terminal.Read(buffer)
			if err != nil && err != io.EOF {
				return
			} else if k.chunks <- buffer[:n]; n > 0 {
				ends = 0
			}
		}
	}()
	return k
}

// runKeys is a run's standard input. The shell reads it with room for a whole chunk.
type runKeys struct {
	*keyboard
	run context.Context
}

func (k runKeys) Read(b []byte) (int, error) {
	select {
	case chunk := <-k.chunks:
		if len(chunk) > 0 {
			return copy(b, chunk), nil
		}
	case <-k.run.Done():
	}
	return 0, io.EOF
}

// editorKeys is the editor's input. The editor takes Ctrl-C for the end of input, so it is given an Enter instead.
type editorKeys struct{ *keyboard }

func (k *editorKeys) Read(b []byte) (int, error) {
	const ctrlC = 3
	if len(k.unread) == 0 {
		var open bool
		if k.unread, open = <-k.chunks; len(k.unread) == 0 {
			k.ended = !open
			return 0, io.EOF
		}
	}
	if b[0], k.unread = k.unread[0], k.unread[1:]; b[0] == ctrlC {
		b[0], k.interrupted = '\r', true
	}
	return 1, nil
}
