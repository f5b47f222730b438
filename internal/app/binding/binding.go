// Package binding offers shells to another language, as numbered objects whose methods take JSON
// and bytes. The npm package reaches it through syscall/js, and the Python package through a pipe,
// so the two have the same methods and the same errors.
package binding

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"syscall"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/jsonc"
	"github.com/vsh/vsh/vfs"
)

// A Call is one request from the other language. Its answer is bytes, or a value for JSON.
type Call struct {
	Context context.Context
	Handle  int // of its object, or 0 for "openShell" and "openTools"
	Method  string
	Params  []byte // a JSON object
	Data    []byte // nil if there is none

	// Stdout and Stderr take a run's output as it is written, unless they are nil.
	Stdout, Stderr io.Writer
	// Caller gives a shell that is being opened what stays in the other language.
	Caller Caller
}

// A Table holds the open objects by their handles. It is safe for concurrent use.
type Table struct {
	mu      sync.Mutex
	objects map[int]object
	last    int
}

type object interface {
	serve(*Table, *Call) (any, error)
}

func (t *Table) add(o object) (handle int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.objects == nil {
		t.objects = map[int]object{}
	}
	t.last++
	t.objects[t.last] = o
	return t.last
}

func (t *Table) find(handle int) object {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.objects[handle]
}

func (t *Table) remove(handle int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.objects, handle)
}

// Serve answers a call, however long that takes. No panic passes it.
func (t *Table) Serve(c *Call) (answer any, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = codedError{"internal", fmt.Errorf("%v", fault)}
		}
	}()
	if c.Method == "openShell" || c.Method == "openTools" {
		return t.open(c)
	}
	if c.Method == "isComplete" {
		return isComplete(c)
	}
	target := t.find(c.Handle)
	switch {
	case target == nil && c.Method == "close":
		return nil, nil
	case target == nil:
		return nil, vsh.ErrClosed
	case c.Method == "close":
		t.remove(c.Handle)
	}
	return target.serve(t, c)
}

// Close closes every shell and set of tools.
func (t *Table) Close() {
	t.mu.Lock()
	objects := t.objects
	t.objects = nil
	t.mu.Unlock()
	for _, o := range objects {
		if closer, ok := o.(io.Closer); ok {
			_ = closer.Close() // nobody is left to tell
		}
	}
}

func (c *Call) decode(params any) error {
	decoder := json.NewDecoder(bytes.NewReader(c.Params))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(params)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.TrimPrefix(wrong.Field, "Spec.")
		return badRequest(fmt.Errorf("%s must be %s, not %s", field, jsonc.Describe(wrong.Type), wrong.Value))
	}
	if err != nil {
		return badRequest(errors.New(strings.Replace(err.Error(), "json: unknown field", "unknown option", 1)))
	}
	return nil
}

// A codedError has a code that does not follow from its cause.
type codedError struct {
	code string
	error
}

func (e codedError) Unwrap() error { return e.error }

// WithCode gives an error the code that Explain returns for it.
func WithCode(code string, err error) error { return codedError{code, err} }

// badRequest blames the caller for an error that has no other explanation.
func badRequest(err error) error {
	_, isCoded := errors.AsType[codedError](err)
	if isCoded || errors.Is(err, vsh.ErrBadState) {
		return err
	}
	return codedError{"bad_request", err}
}

// Explain returns an error's code and message. The codes are the HTTP server's, where that has the same error.
func Explain(err error) (code, message string) {
	return codeOf(err), strings.TrimPrefix(err.Error(), "vsh: ")
}

func codeOf(err error) string {
	coded, isCoded := errors.AsType[codedError](err)
	switch {
	case isCoded:
		return coded.code
	case errors.Is(err, vsh.ErrBadState):
		return "bad_state"
	case errors.Is(err, vsh.ErrClosed):
		return "closed"
	case errors.Is(err, context.Canceled):
		return "canceled"
	case errors.Is(err, vsh.ErrNothingToUndo):
		return "nothing_to_undo"
	case errors.Is(err, vfs.ErrConflict):
		return "conflict"
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, vfs.ErrNoChange):
		return "no_such_file"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return "denied"
	case errors.Is(err, syscall.ENOSPC):
		return "disk_full"
	}
	return "io"
}
