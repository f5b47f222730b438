package prompt

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
)

// A keyboard is the terminal's one reader. The editor and the runs take its input in turn, and a
// run gives back what it has not used, so that no key of the next command is lost.
type keyboard struct {
	chunks      chan []byte // an empty one is Ctrl-D
	interrupted bool
	ended       bool

	mu       sync.Mutex
	unread   []byte
	returned chan struct{}
}

func newKeyboard(terminal io.Reader) *keyboard {
	k := &keyboard{chunks: make(chan []byte), returned: make(chan struct{}, 1)}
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

// Unread puts keys back in front of the others.
func (k *keyboard) Unread(keys []byte) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.unread = slices.Concat(keys, k.unread)
	select {
	case k.returned <- struct{}{}:
	default:
	}
}

var errHungUp = errors.New("the terminal has hung up")

// read waits for keys until done is closed.
func (k *keyboard) read(b []byte, done <-chan struct{}) (int, error) {
	for {
		k.mu.Lock()
		n := copy(b, k.unread)
		k.unread = k.unread[n:]
		k.mu.Unlock()
		if n > 0 {
			return n, nil
		}
		select {
		case chunk, open := <-k.chunks:
			if !open {
				return 0, errHungUp
			} else if len(chunk) == 0 {
				return 0, io.EOF
			}
			k.mu.Lock()
			k.unread = append(k.unread, chunk...)
			k.mu.Unlock()
		case <-k.returned:
		case <-done:
			return 0, io.EOF
		}
	}
}

// runKeys is a run's standard input.
type runKeys struct {
	*keyboard
	run context.Context
}

func (k runKeys) Read(b []byte) (int, error) { return k.read(b, k.run.Done()) }

// editorKeys is the editor's input. The editor takes Ctrl-C for the end of input, so it is given an Enter instead.
type editorKeys struct{ *keyboard }

func (k *editorKeys) Read(b []byte) (int, error) {
	const ctrlC = 3
	n, err := k.read(b[:1], nil)
	if k.ended = err == errHungUp; n > 0 && b[0] == ctrlC {
		b[0], k.interrupted = '\r', true
	}
	return n, err
}
